"""A result for another program's model, which must never read text from a chain."""

import re
from typing import Any

from tick.domain.figure import Unit
from tick.domain.result import ToolResult

WITHHELD = "[name withheld]"
_PLAIN_WORD = re.compile(r"(?:[a-z]{1,5}:)?[A-Za-z][A-Za-z0-9]{0,9}")


def plain_word(text: str) -> str:
    """A name that is too short to hold an instruction, or a placeholder."""
    return text if _PLAIN_WORD.fullmatch(text) else WITHHELD


def with_names_withheld(result: ToolResult) -> ToolResult:
    return ToolResult.model_validate(_scrubbed(result.model_dump(exclude_computed_fields=True)))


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


def _scrubbed(value: Any) -> Any:
    if isinstance(value, list):
        return [_scrubbed(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {name: _scrubbed(item) for name, item in value.items()}
    if fields.get("unit") is Unit.NAME and plain_word(fields["value"]) == WITHHELD:
        fields |= {"value": WITHHELD, "display": WITHHELD}
    if fields.keys() >= {"kind", "chain", "address"} and isinstance(fields.get("name"), str):
        fields["name"] = plain_word(fields["name"])
    return fields
