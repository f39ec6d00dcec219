"""Every figure that an answer may show, by key. Nothing else can become a number on screen."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tick.domain.answer import Call
from tick.domain.check import Check
from tick.domain.figure import METHOD, Figure, Subject
from tick.domain.memo import kept_with
from tick.domain.result import ToolResult
from tick.domain.sentence import Wording


@dataclass(frozen=True)
class Entry:
    key: str
    figure: Figure
    finding: "Finding | None" = None
    """None for the user's own figures, method figures and those of code's remarks."""

    @property
    def subject(self) -> Subject | None:
        return self.figure.subject or (self.finding.result.subject if self.finding else None)


Piece = str | Entry
"""Words, or a figure."""


@dataclass(frozen=True, eq=False)
class Finding:
    """A call's result as the ledger sees it."""

    call: Call
    result: ToolResult
    earlier: bool
    """From an earlier turn."""

    @property
    def figures(self) -> Mapping[str, Figure]:
        """Found by walking the result, so that no tool can forget to register one."""
        return kept_with(self.result, "figures", lambda: dict(self._walk()))

    def entry(self, name: str) -> Entry:
        return Entry(self.key(name), self.figures[name], self)

    def key(self, name: str) -> str:
        return f"{self.call.id}.{name}"

    def check_key(self, check: Check) -> str:
        return self.key(f"check_{check.id}")

    def say(self, wording: Wording) -> list[Piece]:
        """One of this result's own sentences."""
        return [
            part if isinstance(part, str) else Entry(self.key(part[0]), part[1], self)
            for part in wording.parts()
        ]

    def _walk(self) -> Iterator[tuple[str, Figure]]:
        subject = self.result.subject
        if subject.address:
            label = f"{subject.kind.capitalize()} address"
            yield "address", Figure.address(label, subject.address, METHOD)
        yield from self.result.figures.items()
        for table, rows in self.result.data.items():
            for number, row in enumerate(rows, 1):
                for column, cell in row.items():
                    if isinstance(cell, Figure):
                        yield f"{table}.{number}.{column}", cell


class Ledger:
    def __init__(self) -> None:
        self.findings: list[Finding] = []
        """Oldest first, with those that a later run replaced."""
        self._others: dict[str, Entry] = {}

    def record(self, call: Call, *, earlier: bool = False) -> Finding | None:
        if call.result is None:
            return None
        self.findings.append(Finding(call, call.result, earlier))
        return self.findings[-1]

    def add(self, prefix: str, figures: Mapping[str, Figure]) -> list[Entry]:
        entries = keyed(prefix, figures)
        self.include(entries)
        return list(entries.values())

    def include(self, entries: Mapping[str, Entry]) -> None:
        self._others |= entries

    def remark(self, wording: Wording) -> list[Piece]:
        """A sentence by code that belongs to no result."""
        prefix = f"remark{len(self._others)}"
        self.add(prefix, wording.figures)
        return [
            part if isinstance(part, str) else self._others[f"{prefix}.{part[0]}"]
            for part in wording.parts()
        ]

    @property
    def current(self) -> list[Finding]:
        """The newest answer to each question that was put to a tool."""
        return list({_question(finding): finding for finding in self.findings}.values())

    def entry(self, key: str) -> Entry | None:
        call_id, _, name = key.partition(".")
        for finding in self.findings:
            if finding.call.id == call_id:
                return finding.entry(name) if name in finding.figures else None
        return self._others.get(key)

    def citable(self, key: str) -> Entry | None:
        """What a model may cite: not a figure that has since been read again."""
        entry = self.entry(key)
        return entry if entry and (not entry.finding or entry.finding in self.current) else None

    def check(self, key: str) -> tuple[Finding, Check] | None:
        for finding in self.current:
            for check in finding.result.checks:
                if finding.check_key(check) == key:
                    return finding, check
        return None


def keyed(prefix: str, figures: Mapping[str, Figure]) -> dict[str, Entry]:
    entries = (Entry(f"{prefix}.{name}", figure) for name, figure in figures.items())
    return {entry.key: entry for entry in entries}


def _question(finding: Finding) -> tuple[object, ...]:
    result = finding.result
    about = result.subject.identity if result.stamp else repr(finding.call.arguments)
    return result.tool, about
