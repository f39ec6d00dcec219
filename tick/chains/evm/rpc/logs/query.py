"""A request for logs, its budget, and its result."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, Field, TypeAdapter

from tick.chains.evm.rpc.calls import Log, Quantity
from tick.domain.unread import Unread
from tick.sources.jsonrpc import NODE

_SAMPLE = 10

UNSETTLED_BLOCKS = 256
"""The newest blocks of a kept scan are read again: they may have been replaced, or served by a
node that lagged. Ethereum's blocks are final at a quarter of this depth."""

ARCHIVE_NODE = "The operator can set rpc_url to an archive node."
_BETTER_NODE = "The operator can set rpc_url to a node without that limit."
NARROW_NODE = Unread(f"{NODE} serves too few blocks of logs at a time", _BETTER_NODE)
NO_OLD_LOGS = Unread(f"{NODE} does not serve old logs", ARCHIVE_NODE)
NEEDS_ADDRESS = Unread(f"{NODE} does not search the logs of all contracts at once", _BETTER_NODE)
NO_LOGS = Unread(f"{NODE} refuses to serve these logs", _BETTER_NODE)
TOO_BUSY = Unread("there are more logs than one check reads", "Check it elsewhere too.")
_LIMITS = {each.cause for each in (NARROW_NODE, NO_OLD_LOGS, NEEDS_ADDRESS, NO_LOGS, TOO_BUSY)}


class MinedLog(Log):
    block: Quantity = Field(alias="blockNumber")
    transaction: str = Field(alias="transactionHash")
    index: Quantity = Field(alias="logIndex")
    position: Quantity = Field(default=0, alias="transactionIndex")
    time: Annotated[Quantity, Field(lt=2**36)] | None = Field(default=0, alias="blockTimestamp")
    """Zero or None where the node does not give it."""
    removed: bool | None = False


_LOGS = TypeAdapter(list[MinedLog])


def _sampled(logs: list[Any]) -> list[Any]:
    """Validate a sample, which detects a node with another log shape. Validating all is slow."""
    _LOGS.validate_python(logs[:_SAMPLE])
    return logs


RAW_LOGS: TypeAdapter[list[Any]] = TypeAdapter(Annotated[list[Any], AfterValidator(_sampled)])


def mined_in(blocks: range, raw: list[Any]) -> list[MinedLog] | None:
    """Decode and sort the logs of `blocks`. Returns None if any of them is malformed."""
    try:
        logs = _LOGS.validate_python(raw)
    except ValueError:
        return None
    kept = (log for log in logs if log.block in blocks and not log.removed)
    return sorted(kept, key=lambda log: (log.block, log.index))


def is_limit(unread: Unread | None) -> bool:
    """Return whether a scan's cause is a standing limit, which a second scan would meet again."""
    return unread is not None and unread.cause in _LIMITS


class QueryShape(NamedTuple):
    """What a node's limit on the blocks of one call depends on."""

    addresses: Literal["none", "one", "several"]
    topic_lists: bool


@dataclass(frozen=True)
class LogQuery:
    address: str | Collection[str] | None
    """One emitter, any of several, or any at all."""
    topics: Sequence[bytes | Sequence[bytes] | None] = ()
    """At each position: one topic, any of several, or any at all."""

    @property
    def addresses(self) -> list[str]:
        return [self.address] if isinstance(self.address, str) else sorted({*(self.address or ())})

    @property
    def topic_choices(self) -> list[list[bytes]]:
        listed = ([topic] if isinstance(topic, bytes) else topic or () for topic in self.topics)
        return [list(dict.fromkeys(choices)) for choices in listed]

    @property
    def topic_combinations(self) -> int:
        return prod(len(choices) or 1 for choices in self.topic_choices)

    @property
    def is_selective(self) -> bool:
        """Whether it filters by an indexed argument, and so is likely to match few logs."""
        return any(self.topic_choices[1:])

    @property
    def shape(self) -> QueryShape:
        count, lists = len(self.addresses), self.topic_combinations > 1
        return QueryShape("several" if count > 1 else "one" if count else "none", lists)

    def split(self, addresses: int | None, *, single_topics: bool) -> list["LogQuery"]:
        """Return queries that together match the same logs, with at most `addresses` each."""
        named = self.addresses
        size = addresses or len(named) or 1
        groups = [named[start : start + size] for start in range(0, len(named), size)] or [[]]
        filters: Iterable[Sequence[bytes | Sequence[bytes] | None]] = [self.topics]
        if single_topics:
            filters = product(*(choices or [b""] for choices in self.topic_choices))
        return [
            LogQuery(group, [topic or None for topic in topics])
            for topics, group in product(filters, groups)
        ]

    def over(self, blocks: range) -> dict[str, Any]:
        topics = [["0x" + each.hex() for each in choices] for choices in self.topic_choices]
        return ({"address": _fewest(self.addresses)} if self.address else {}) | {
            "topics": [_fewest(choices) for choices in topics],
            "fromBlock": hex(blocks[0]),
            "toBlock": hex(blocks[-1]),
        }


@dataclass(frozen=True)
class LogBudget:
    requests: int = 40
    """HTTP requests to the nodes, where a batch is one, and as many again to Blockscout."""
    seconds: float = 3
    logs: int = 30_000
    """The scan goes no further once this many are in hand."""
    calls: int = 100
    """`eth_getLogs` calls that the nodes answer."""
    group: str | None = None
    """Scans share batches, unless they name a group to keep their calls apart from slower ones."""


@dataclass(frozen=True)
class LogScan:
    logs: Sequence[MinedLog]
    """All the logs of the blocks that were read, in the chain's order."""
    unread: Sequence[range] = ()
    """Exactly the blocks that were not read, oldest first."""
    cause: Unread | None = None
    """Why, whenever there are any and the caller did not have `enough`."""
    partial: Sequence[MinedLog] = ()
    """Logs found in unread blocks, where only some of a list's values were answered."""


def _fewest(choices: list[str]) -> str | list[str] | None:
    return choices[0] if len(choices) == 1 else choices or None
