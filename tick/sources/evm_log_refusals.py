"""Why a node refused to give logs. Providers tell it only in words, each in its own."""

import re
from enum import Enum, auto

from tick.sources.jsonrpc import RpcError
from tick.sources.transport import UpstreamError


class Refusal(Enum):
    BUSY = auto()
    TOO_MANY_LOGS = auto()
    TOO_MANY_BLOCKS = auto()
    TOO_OLD = auto()
    OTHER = auto()


# In order: a refusal for the number of logs may go on to mention block ranges.
_WORDS = {
    Refusal.BUSY: r"limiting requests|rate.?limit|request (limit|rate)|too many requests"
    r"|per second",
    Refusal.TOO_MANY_LOGS: r"logs matched|response size|more than [\d,]+ (results|logs)"
    r"|max results|too many (results|logs)|response (is )?too (big|large)|too large an answer"
    r"|query timeout",
    Refusal.TOO_MANY_BLOCKS: r"narrow the block range|max(imum)? (block )?range|\d+k? block range"
    r"|range (is )?too (large|wide)|limited to (a )?\d|ranges over \d",
    Refusal.TOO_OLD: r"prun(ed|ing)|archive|histor(y|ical)",
}
_STATED_SPAN = re.compile(
    r"(?:only|range:?|up to an?|limited to(?: a)?|ranges over) (\d[\d,]{0,14})(k?)\b", re.IGNORECASE
)
_SUGGESTED_RANGE = re.compile(r"\[0x[\da-f]+, ?(0x[\da-f]+)\]", re.IGNORECASE)


def refusal_of(error: UpstreamError) -> Refusal:
    words = _words(error)
    matching = (kind for kind, sign in _WORDS.items() if re.search(sign, words, re.IGNORECASE))
    return next(matching, Refusal.OTHER)


def stated_span(error: UpstreamError) -> int | None:
    """The most blocks that the node says one request may cover."""
    stated = _STATED_SPAN.search(_words(error))
    return int(stated[1].replace(",", "")) * (1000 if stated[2] else 1) if stated else None


def suggested_last_block(error: UpstreamError) -> int | None:
    """Where the node says that a request with the same first block should end."""
    suggested = _SUGGESTED_RANGE.search(_words(error))
    return int(suggested[1], 16) if suggested else None


def _words(error: UpstreamError) -> str:
    return f"{error.said} {error.data}"[:1000] if isinstance(error, RpcError) else str(error)
