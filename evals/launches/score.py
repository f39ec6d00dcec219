"""Runs token_report on generated launches, and counts where it agrees with the truth."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from evals.launches.generator import launch
from evals.launches.reader import FixtureReader
from tick.domain.check import Check, Status

_ALIKE = "bundle, or funded alike"
_CHECKS = {
    "bundle": "bundle",
    _ALIKE: "bundle",
    "dev exit": "dev",
    "dev exit, airdrop aside": "dev",
    "wash": "wash",
}


@dataclass
class Score:
    """The counts for one question. An unknown check counts as not found."""

    found: int = 0
    false_alarms: list[int] = field(default_factory=list)
    missed: Counter[str] = field(default_factory=Counter)
    """Misses, counted by the tactic that escaped the check."""
    wrongly_cleared: int = 0
    unknown: int = 0

    @property
    def precision(self) -> float:
        return self.found / (self.found + len(self.false_alarms) or 1)

    @property
    def recall(self) -> float:
        return self.found / (self.found + self.missed.total() or 1)


async def score(seeds: Iterable[int]) -> dict[str, Score]:
    scores = {question: Score() for question in _CHECKS}
    for seed in seeds:
        case = launch(seed)
        checks = {
            check.id: check
            for check in (await FixtureReader(case.fixture).run("token_report")).checks
        }
        for question, tally in scores.items():
            check, truth = checks[_CHECKS[question]], case.truth[question]
            tally.unknown += check.status is Status.UNKNOWN
            said = _says_so(check) or (question == _ALIKE and "alike_share" in check.figures)
            if said and truth:
                tally.found += 1
            elif said:
                tally.false_alarms.append(seed)
            elif truth:
                tally.missed[case.tactics.get(check.id, "airdrop")] += 1
                tally.wrongly_cleared += check.status is Status.CLEAR
    return scores


def _says_so(check: Check) -> bool:
    """Return whether the check found the behaviour. The dev check's warning of a large holding is
    not an exit."""
    return any(figure.bad and key != "dev_held" for key, figure in check.figures.items())
