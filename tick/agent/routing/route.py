"""The result of routing: the kind of message, and the tools to run for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from tick.agent.calls import ToolRequest
from tick.agent.ledger import ToolRun
from tick.domain.sentence import Sentence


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
    words: str = ""
    """The message in lower case, without its addresses."""
    requests: Sequence[ToolRequest] = ()
    reused: Sequence[ToolRun] = ()
    remarks: Sequence[Sentence] = ()
    """What code must say, whoever writes the rest."""
    name: str | None = None
    """The name or ticker that it asks about, in place of an address."""
    is_unrelated: bool = False
    """The message does not refer to the earlier results, which are kept only for a model to use."""
