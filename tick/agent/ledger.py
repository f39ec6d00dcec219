"""Every figure that an answer may show, by key. Nothing else can become a number on screen."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property

from tick.domain.answer import Call, Mention
from tick.domain.check import Check
from tick.domain.figure import METHOD, Figure, Subject
from tick.domain.result import ToolResult
from tick.domain.sentence import Wording
from tick.domain.unread import for_users

# A tax or an authority can change with any block.
EVIDENCE_SECONDS = 30
KEY = re.compile(r"\{\{\s*([^{}\s]{1,80})\s*\}\}")


@dataclass(frozen=True)
class LedgerEntry:
    key: str
    figure: Figure
    tool_run: "ToolRun | None" = None
    """The run that gave the figure. None for the user's figures, thresholds and code's remarks."""

    @property
    def subject(self) -> Subject | None:
        return self.figure.subject or (self.tool_run.result.subject if self.tool_run else None)


Piece = str | LedgerEntry
"""A part of a sentence: text, or a figure."""


def shown(pieces: Iterable[Piece], *, keys: bool = True) -> str:
    """Write a sentence with each figure as `{{key}}`, as the model must, or else as displayed."""
    form = "{{{{{0.key}}}}}" if keys else "{0.figure.display}"
    return "".join(piece if isinstance(piece, str) else form.format(piece) for piece in pieces)


@dataclass(frozen=True, eq=False)
class ToolRun:
    """A tool call that gave a result."""

    call: Call
    result: ToolResult
    earlier: bool
    """Whether it ran in an earlier turn."""

    @cached_property
    def figures(self) -> Mapping[str, Figure]:
        """Every figure in the result, by name. They are found by walking the result, so that no
        tool can forget to register one."""
        cells = {
            f"{table}.{number}.{column}": cell
            for table, rows in self.result.data.items()
            for number, row in enumerate(rows, 1)
            for column, cell in row.items()
            if isinstance(cell, Figure)
        }
        return address_of(self.result.subject) | self.result.figures | cells

    @cached_property
    def mention(self) -> Mention:
        call = self.call
        return Mention(subject=self.result.subject, tool=call.tool, arguments=call.arguments)

    @property
    def has_expired(self) -> bool:
        age = datetime.now(UTC) - self.result.as_of
        return self.earlier and age.total_seconds() > EVIDENCE_SECONDS

    def entry(self, name: str) -> LedgerEntry:
        return LedgerEntry(self.key(name), self.figures[name], self)

    def key(self, name: str) -> str:
        return f"{self.call.id}.{name}"

    def check_key(self, check: Check) -> str:
        return self.key(f"check_{check.id}")

    def say(self, wording: Wording) -> list[Piece]:
        """Split one of this result's sentences into text and keyed figures."""
        return _pieces(wording, self.call.id, self)

    def figure_line(self, name: str) -> list[Piece]:
        return [f"{self.figures[name].label}: ", self.entry(name), "."]


@dataclass
class Ledger:
    tool_runs: list[ToolRun] = field(default_factory=list)
    """Every run, oldest first, including those that a later run replaced."""
    _others: dict[str, LedgerEntry] = field(default_factory=dict)

    def record(self, call: Call, *, earlier: bool = False) -> ToolRun | None:
        if call.result is None:
            return None
        self.tool_runs.append(ToolRun(call, call.result, earlier))
        return self.tool_runs[-1]

    def add(self, prefix: str, figures: Mapping[str, Figure]) -> list[LedgerEntry]:
        entries = [LedgerEntry(f"{prefix}.{name}", figure) for name, figure in figures.items()]
        self._others |= {entry.key: entry for entry in entries}
        return entries

    def remark(self, wording: Wording, rests_on: ToolRun | None = None) -> list[Piece]:
        """Register the figures of a code-written sentence that is in no result, and split it."""
        prefix = f"remark{len(self._others)}"
        self.add(prefix, wording.figures)
        return _pieces(wording, prefix, rests_on)

    @property
    def current(self) -> list[ToolRun]:
        """The newest run for each tool and subject."""
        return list({_dedup_key(tool_run): tool_run for tool_run in self.tool_runs}.values())

    def entry(self, key: str) -> LedgerEntry | None:
        call_id, _, name = key.partition(".")
        runs = (run for run in self.tool_runs if run.call.id == call_id and name in run.figures)
        return next((run.entry(name) for run in runs), self._others.get(key))

    def citable(self, key: str) -> LedgerEntry | None:
        """Return the entry, unless its figure has since been read again."""
        entry = self.entry(key)
        return entry if entry and entry.tool_run in (None, *self.current) else None

    def check(self, key: str) -> tuple[ToolRun, Check] | None:
        checks = ((run, check) for run in self.current for check in run.result.checks)
        return next(((run, check) for run, check in checks if run.check_key(check) == key), None)


def address_of(subject: Subject) -> dict[str, Figure]:
    label = f"{subject.kind.capitalize()} address"
    return {"address": Figure.address(label, subject.address, METHOD)} if subject.address else {}


def _pieces(wording: Wording, prefix: str, run: ToolRun | None) -> list[Piece]:
    return [
        for_users(part)
        if isinstance(part, str)
        else LedgerEntry(f"{prefix}.{part[0]}", part[1], run)
        for part in wording.parts()
    ]


def _dedup_key(tool_run: ToolRun) -> tuple[object, ...]:
    """Return a key that is equal for two runs if the later one replaces the earlier."""
    result = tool_run.result
    about = result.subject.identity if result.stamp else repr(tool_run.call.arguments)
    return result.tool, about, tool_run.call.arguments.get("size_usd")
