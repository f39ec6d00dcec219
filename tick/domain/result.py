"""What every tool returns."""

from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import Self

from tick.domain.check import Check, Confidence, Severity
from tick.domain.figure import Evidence, Figure, Subject
from tick.domain.sentence import Sentence, Wording
from tick.domain.stamp import Stamp, stamp_of, unknown_core

Row = dict[str, Figure | str | bool | None]
"""A table's row. A plain string is a code-written word or exact number, and cannot be cited."""


class ToolResult(Evidence):
    tool: str
    subject: Subject
    stamp: Stamp | None
    complete: bool
    """False on an early result, which a later one replaces."""
    unknown_core: list[str]
    as_of: datetime
    headline: Sentence
    notes: list[Sentence]
    """What the reader must be told, whoever writes the rest of the answer."""
    checks: list[Check]
    figures: dict[str, Figure]
    data: dict[str, list[Row]]
    method: str

    def __hash__(self) -> int:
        """Allow a result as a cache key. Pydantic's own hash fails on the lists."""
        return hash((self.tool, self.subject, self.as_of))

    @property
    def warnings(self) -> list[Check]:
        return _warnings(self.checks)

    @classmethod
    def build(
        cls,
        tool: str,
        subject: Subject,
        *,
        method: str,
        checks: Sequence[Check] = (),
        core: Collection[str] = (),
        headline: Sentence | None = None,
        notes: Sequence[Sentence] = (),
        figures: Mapping[str, Figure] | None = None,
        data: Mapping[str, list[Row]] | None = None,
        complete: bool = True,
    ) -> Self:
        """Build a result, deriving its stamp and, unless one is given, its headline.

        `figures` go in the order that a reader wants them. Those of the checks and sentences are
        added."""
        unknown = unknown_core(checks, core)
        headline = headline or _headline(checks, unknown)
        return cls(
            tool=tool,
            subject=subject,
            stamp=stamp_of(subject, checks, core, complete=complete),
            complete=complete,
            unknown_core=unknown,
            as_of=datetime.now(UTC).replace(microsecond=0),
            headline=headline,
            notes=list(notes),
            checks=list(checks),
            figures=_merged(figures or {}, [*checks, headline, *notes]),
            data=dict(data or {}),
            method=method,
        )


def _warnings(checks: Sequence[Check]) -> list[Check]:
    """Return the warnings, worst first. Equal ones keep the tool's order."""
    return sorted(
        (check for check in checks if check.is_warning),
        key=lambda check: (
            check.severity is not Severity.HIGH,
            check.confidence is not Confidence.PROVEN,
        ),
    )


def _headline(checks: Sequence[Check], unknown: Sequence[str]) -> Sentence:
    warnings = _warnings(checks)
    titles = {check.id: check.title for check in checks}
    unchecked = ", ".join(titles.get(check_id, check_id) for check_id in unknown)
    if warnings:
        opening = warnings[0].template
    elif not unknown:
        opening = "The checks found nothing to warn of."
    elif len(unknown) < len(checks):
        opening = "No warning so far, but that is not a clearance."
    else:
        opening = "Nothing could be checked."
    return Sentence(
        template=f"{opening} Not checked: {unchecked}." if unknown else opening,
        figures=warnings[0].figures if warnings else {},
    )


def _merged(own: Mapping[str, Figure], wordings: Sequence[Wording]) -> dict[str, Figure]:
    merged = dict(own)
    for wording in wordings:
        for key, figure in wording.figures.items():
            earlier = merged.get(key, figure)
            if (earlier.value, earlier.unit) != (figure.value, figure.unit):
                raise ValueError(f"two different figures are keyed {key!r}")
            merged[key] = figure if figure.bad else earlier
    return merged
