"""Builds the sentences and the failure result that the market tools share."""

from collections.abc import Mapping, Sequence
from string import ascii_lowercase

from tick.domain.check import Check, CheckKind, Severity
from tick.domain.figure import Figure, Subject
from tick.domain.result import ToolResult
from tick.domain.sentence import Sentence
from tick.domain.unread import Unread


def sentence_from(template: str, figures: Mapping[str, Figure]) -> Sentence:
    """Return a sentence with only those figures that the template names."""
    named = {key: figure for key, figure in figures.items() if f"{{{key}}}" in template}
    return Sentence(template=template, figures=named)


def listed(key: str, figures: list[Figure]) -> tuple[str, dict[str, Figure]]:
    """Return a template such as "{key_a}, {key_b} and {key_c}", and the figures for its slots."""
    slots = {
        f"{key}_{mark}": figure for mark, figure in zip(ascii_lowercase, figures, strict=False)
    }
    *most, last = (f"{{{slot}}}" for slot in slots)
    return (f"{', '.join(most)} and {last}" if most else last), slots


def with_warning(answer: Sentence, checks: Sequence[Check]) -> Sentence:
    """Add the worst warning to a headline, which is the only sentence that is always shown. A high
    finding goes before the answer, and a caution after it."""
    warnings = [check for check in checks if check.is_warning]
    worst = max(warnings, key=lambda check: check.severity is Severity.HIGH, default=None)
    if worst is None or worst.template in answer.template:
        return answer
    first, second = (worst, answer) if worst.severity is Severity.HIGH else (answer, worst)
    template = f"{first.template} {second.template}"
    return Sentence(template=template, figures=answer.figures | worst.figures)


def outage(tool: str, subject: Subject, kind: CheckKind, unread: Unread) -> ToolResult:
    """Return the result of a tool that could read nothing."""
    check = kind.unknown(unread)
    return ToolResult.build(
        tool,
        subject,
        checks=[check],
        core=[check.id],
        headline=Sentence.of(check.template),
        method="Nothing could be read, so there are no figures.",
    )
