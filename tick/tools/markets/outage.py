"""The result of a market tool that could read nothing."""

from tick.domain.check import CheckKind
from tick.domain.figure import Subject
from tick.domain.result import ToolResult
from tick.domain.sentence import Sentence
from tick.domain.unread import Unread


def outage(tool: str, subject: Subject, kind: CheckKind, unread: Unread) -> ToolResult:
    check = kind.unknown(unread)
    return ToolResult.build(
        tool,
        subject,
        checks=[check],
        core=[check.id],
        headline=Sentence.of(check.template),
        method="Nothing could be read, so there are no figures.",
    )
