"""Compares what Tick said of each token with what execution showed."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import mean, median

from evals.powers.truth import TRAP
from tick.domain.check import Check, Severity
from tick.domain.power import ControllerKind
from tick.domain.result import ToolResult

POWERS = ("mint", "seize", "restrict", "tax", "upgrade")
_GRADES = ("proved", "possible", "unknown", "clear")
_NOT_SOLD = "It could not be sold"
_CLAIM = re.compile(rf"({'|'.join(ControllerKind)})( \([^)]*\))? (can|may be able to) ", re.I)


@dataclass(frozen=True)
class Case:
    name: str
    shown: dict[str, str]
    """The powers that a call shows, each with that call."""
    result: ToolResult
    seconds: float | None
    """Processor time, if the code was new to Tick."""
    is_plain: bool

    def check(self, power: str) -> Check:
        return next(check for check in self.result.checks if check.id == power)

    def grade(self, power: str) -> str:
        """Grade Tick on a power that was shown. A tax of everything also stops a sale."""
        checks = ("restrict", "tax") if power == "restrict" else (power,)
        grades = [_grade(self.check(each)) for each in checks]
        return "proved" if "proved" in grades else grades[0]

    @property
    def is_flagged(self) -> bool:
        return self.result.stamp == "FLAGGED"

    @property
    def is_false_trap(self) -> bool:
        return TRAP not in self.shown and self.check("sell").summary.startswith(_NOT_SOLD)

    @property
    def doubts(self) -> list[str]:
        """The checks that warn without proof, or could not tell."""
        return [power for power in POWERS if _is_doubt(self.check(power))]

    @property
    def proofs(self) -> list[str]:
        return [power for power in POWERS if _grade(self.check(power)) == "proved"]

    def faults(self) -> Iterator[str]:
        for power, call in self.shown.items():
            if power == TRAP:
                if not self.is_flagged:
                    yield f"{self.name}: is not flagged, but traps holders"
            elif (grade := self.grade(power)) != "proved":
                yield f"{self.name}: {power} is {grade}, but {call} shows it"
        if self.is_false_trap:
            yield f"{self.name}: a holder sold, but: {self.check('sell').summary}"
        for power in () if self.shown else self.doubts:
            yield f"{self.name}: {power} is doubted: {self.check(power).summary}"
        for power in () if self.shown else self.proofs:
            yield f"{self.name}: {power} is proved by Tick alone: {self.check(power).summary}"


def _verbs(check: Check) -> set[str]:
    """Return how the check speaks of powers. A rule in force, or today's tax, is not one."""
    return {claim[3] for claim in _CLAIM.finditer(check.summary)}


def _grade(check: Check) -> str:
    if verbs := _verbs(check):
        return "proved" if "can" in verbs else "possible"
    if check.status == "unknown":
        return "unknown"
    warns = (Severity.HIGH,) if check.id == "tax" else (Severity.HIGH, Severity.CAUTION)
    return "possible" if check.severity in warns else "clear"


def _is_doubt(check: Check) -> bool:
    unproved = check.confidence == "possible" or _verbs(check) == {"may be able to"}
    return check.status == "unknown" or (unproved and check.severity is not Severity.INFO)


def report(cases: list[Case]) -> Iterator[str]:
    counts = {
        power: Counter(case.grade(power) for case in cases if power in case.shown)
        for power in POWERS
    }
    yield "| Power | Shown by a call | Proved | Possible | Unknown | Clear |"
    yield "|---|---|---|---|---|---|"
    for power, count in (counts | {"all": sum(counts.values(), Counter())}).items():
        if total := count.total():
            cells = " | ".join(str(count[grade]) for grade in _GRADES[1:])
            yield f"| {power} | {total} | {_share(count['proved'], total)} | {cells} |"
    if traps := [case for case in cases if TRAP in case.shown]:
        flagged = sum(case.is_flagged for case in traps)
        yield f"\nOf {len(traps)} cases in which a holder cannot sell, {flagged} are flagged."
    false_traps = sum(case.is_false_trap for case in cases)
    yield f"\nIn {false_traps} cases in which a holder can sell, Tick says that it could not."
    without = [case for case in cases if not case.shown]
    proved = [case for case in without if case.proofs]
    doubted = [case for case in without if case.doubts and not case.proofs]
    yield (
        f"\nOf {len(without)} cases in which no call shows a power, "
        f"{_share(len(doubted), len(without))} are doubted. "
        f"In {len(proved)} others Tick proved one."
    )
    timed = sorted(case.seconds for case in cases if case.seconds is not None)
    plain = [case.seconds for case in cases if case.is_plain and case.seconds is not None]
    if plain:
        slowest = mean(timed[-max(1, len(timed) // 10) :])
        yield (
            f"Processor time: {median(plain):.2f} s for a plain token, {median(timed):.2f} s for "
            f"the median, and {slowest:.2f} s on average for the slowest tenth "
            f"({slowest / median(plain):.1f} times a plain token's)."
        )


def _share(part: int, whole: int) -> str:
    return f"{part} ({part / whole:.1%})" if whole else "0"
