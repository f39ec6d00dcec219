"""The result of routing: what was asked about what, and the tools to run for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum

from tick.agent.calls import ToolRequest
from tick.agent.ledger import ToolRun
from tick.agent.routing.conversation import Conversation
from tick.agent.routing.intents import UNSURE, Asked, Intent
from tick.agent.routing.message import ParsedMessage
from tick.domain.answer import Mention
from tick.domain.result import ToolResult
from tick.domain.sentence import Sentence
from tick.domain.watch import Watcher

_IN_DETAIL = ("report", "compare", "seller", "agent")


class RouteKind(StrEnum):
    SECRET = "secret"
    CHECK = "check"
    CONVERSATION = "conversation"
    UNCLEAR = "unclear"
    OPEN = "open"
    """The rules cannot tell, or only guess; a model may do better with its tools."""


@dataclass(frozen=True)
class Route:
    kind: RouteKind
    parsed: ParsedMessage
    about: Sequence[Mention] = ()
    """What "it" means from now on."""
    asked: Asked | None = None
    """None where the message has no question that Tick could answer."""
    requests: Sequence[ToolRequest] = ()
    reused: Sequence[ToolRun] = ()
    remarks: Sequence[Sentence] = ()
    """What code must say, whoever writes the rest."""
    reply: str = ""
    """The narrator's whole answer, where no result is to be shown."""
    chips: Sequence[str] = ()
    is_certain: bool = False
    """Nothing in the message could be about another subject."""
    fresh: bool = False
    """The user asked for it to be read again."""

    def intent(self, kind: str | None = None) -> Intent:
        """Return what is asked of this kind of subject, by default of the first one's kind."""
        kind = kind or next((mention.subject.kind for mention in self.about), None)
        return self.asked.intent(kind) if self.asked else UNSURE

    @property
    def is_plain_check(self) -> bool:
        """Whether only a verdict was asked for, so that a model needs no more than its checks."""
        intent = self.intent()
        return self.kind is RouteKind.CHECK and intent.verdict and intent.name not in _IN_DETAIL

    def clears(self, result: ToolResult) -> bool:
        """Return whether this result's LOOKS OK or PASSED would answer what was asked."""
        kind = result.subject.kind
        intent = self.intent(kind)
        return self.is_certain and intent.verdict and intent.fits(kind)


@dataclass(frozen=True)
class Question:
    """A message that has been accepted and routed, in its conversation."""

    message: str = field(repr=False)
    """As it was sent. Only `route.parsed.message` may be stored or sent to a model."""
    conversation: Conversation
    route: Route
    watcher: Watcher | None = None
    """None where the asker cannot be sent alerts."""
    asked_at: datetime = field(default_factory=lambda: datetime.now(UTC))
