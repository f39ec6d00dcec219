"""Prepares a result for a language model, which must never read untrusted text from a chain."""

import re
from typing import Any

from tick.domain.figure import Evidence, Figure, Subject, Unit
from tick.domain.result import ToolResult

WITHHELD = "[name withheld]"
_PLAIN_WORD = re.compile(r"(?:[a-z]{1,5}:)?[A-Za-z][A-Za-z0-9]{0,9}")


def plain_word(text: str) -> str:
    """Return the name if it is too short and plain to hold an instruction, else a placeholder."""
    return text if _PLAIN_WORD.fullmatch(text) else WITHHELD


def with_names_withheld(result: ToolResult) -> ToolResult:
    scrubbed: ToolResult = _scrubbed(result)
    return scrubbed


def as_text(result: ToolResult) -> str:
    subject = result.subject
    about = [result.stamp and f"{result.stamp}:", subject.name, subject.address]
    opening = " ".join(filter(None, [*about, subject.chain and f"on {subject.chain}"]))
    cited = {key for wording in (*result.checks, result.headline) for key in wording.figures}
    lines = [
        opening,
        *map(str, (result.headline, *result.notes)),
        *(f"- [{check.severity or check.status}] {check.summary}" for check in result.checks),
        *(f"{f.label}: {f.display}" for key, f in result.figures.items() if key not in cited),
        f"Read at {result.as_of.isoformat()}. {result.method}",
    ]
    return "\n".join(filter(None, lines))


def _is_hostile(name: str | None) -> bool:
    return name is not None and plain_word(name) == WITHHELD


def _scrubbed(value: Any) -> Any:
    """Copy a value with its untrusted names withheld. Figures without any are not copied."""
    match value:
        case Figure():
            if value.unit is Unit.NAME and _is_hostile(value.value):
                value = value.model_copy(update={"value": WITHHELD, "display": WITHHELD})
            if value.subject and _is_hostile(value.subject.name):
                value = value.about(_scrubbed(value.subject))
        case Subject() if _is_hostile(value.name):
            return value.model_copy(update={"name": WITHHELD})
        case Evidence():
            return value.model_copy(update=_scrubbed(dict(value)))
        case list():
            return [_scrubbed(item) for item in value]
        case dict():
            return {name: _scrubbed(item) for name, item in value.items()}
    return value
