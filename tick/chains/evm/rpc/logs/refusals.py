"""Why a node refused to give logs. Providers tell it only in words, each in its own."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from tick.sources.errors import UpstreamError
from tick.sources.jsonrpc import RpcError
from tick.sources.jsonrpc_protocol import Dialect
from tick.sources.transport import Reply


class Refusal(Enum):
    BEHIND = auto()
    """The backend has not reached the range's last block."""
    TIMED_OUT = auto()
    BATCH_TOO_LARGE = auto()
    NEEDS_ADDRESS = auto()
    TOO_MANY_ADDRESSES = auto()
    BLOCKED = auto()
    """A firewall turned the whole HTTP request away, as PublicNode's does for ten addresses."""
    TOO_MANY_LOGS = auto()
    TOO_MANY_BLOCKS = auto()
    TOO_OLD = auto()
    NOT_OFFERED = auto()
    OTHER = auto()


# In order: a refusal for the number of logs may go on to mention block ranges.
_WORDS = {
    Refusal.BEHIND: r"header not found|beyond (the )?(current )?head|unknown block|block not found"
    r"|(after|greater than) (the )?(last|latest)|is behind",
    Refusal.TIMED_OUT: r"timed? ?out|deadline exceeded|did not answer in time",
    Refusal.BATCH_TOO_LARGE: r"response (is )?too (big|large)|too large an answer",
    Refusal.NEEDS_ADDRESS: r"specify an address|address(es)? (is |are )?required",
    Refusal.TOO_MANY_ADDRESSES: r"too many addresses|max(imum)? addresses",
    Refusal.BLOCKED: r"request blocked",
    Refusal.TOO_MANY_LOGS: r"logs matched|response size|more than [\d,]+ (results|logs)"
    r"|max results|too many (results|logs)",
    Refusal.TOO_MANY_BLOCKS: r"narrow the block range|max(imum)? (block )?range|\d+k? block range"
    r"|range (is )?too (large|wide)|limited to (a )?\d|ranges over \d",
    Refusal.TOO_OLD: r"prun(ed|ing)|archive|histor(y|ical)",
    # BNB Chain's own endpoints refuse all logs with "limit exceeded".
    Refusal.NOT_OFFERED: r"^limit exceeded|method.{0,60}(not |disabled)|unsupported",
}
_STATED_SPAN = re.compile(
    r"(?:only|range:?|up to an?|limited to(?: a)?|ranges over) (\d[\d,]{0,14})(k?)\b", re.IGNORECASE
)
_SUGGESTED_RANGE = re.compile(r"\[0x[\da-f]+, ?(0x[\da-f]+)\]", re.IGNORECASE)


class LogDialect(Dialect):
    def screen(self, methods: Sequence[str], reply: Reply) -> None:
        """Keep the words of a 403 that is about the query, and is no block of the client."""
        if reply.status == 403 and b'"jsonrpc"' not in reply.body:
            error = RpcError(reply.status, reply.body[:200].decode(errors="replace"))
            if refusal_of(error) in (Refusal.BLOCKED, Refusal.TOO_OLD):
                error.lasting = True
                raise error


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
    return f"{error.message} {error.data}"[:1000] if isinstance(error, RpcError) else str(error)
