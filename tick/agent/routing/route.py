"""Routing's decision."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from tick.agent.calls import Wanted
from tick.agent.ledger import Finding
from tick.domain.sentence import Sentence


class Kind(StrEnum):
    SECRET = "secret"
    CHECK = "check"
    CONVERSATION = "conversation"
    UNCLEAR = "unclear"
    OPEN = "open"
    """The rules cannot tell, or only guess; a model may do better with its tools."""


@dataclass(frozen=True)
class Route:
    kind: Kind
    words: str = ""
    """The message in lower case, without its addresses."""
    wanted: Sequence[Wanted] = ()
    reused: Sequence[Finding] = ()
    remarks: Sequence[Sentence] = ()
    """What code must say, whoever writes the rest."""
    name: str | None = None
    """The name or ticker that it asks about, in place of an address."""
    unread: bool = False
    """Nothing in it points to the earlier results, which are kept at hand only for a model."""
