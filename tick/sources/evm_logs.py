"""Logs over any range of blocks, in requests that fit the provider and a budget.

scan = await log_reader(sources, chain).read(LogQuery(token, [topic]), range(head + 1))
"""

import asyncio
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from cachetools import TTLCache

from tick.config.chain import Chain
from tick.domain.unread import TIMED_OUT, Unread
from tick.sources.clock import now
from tick.sources.evm_log_refusals import Refusal, refusal_of, stated_span, suggested_last_block
from tick.sources.evm_mined_logs import RAW_LOGS, mined_in
from tick.sources.evm_mined_logs import MinedLog as MinedLog
from tick.sources.hub import Sources
from tick.sources.jsonrpc import NODE, JsonRpc
from tick.sources.on_chain import OnChain
from tick.sources.transport import UpstreamError, misshapen

_BETTER_NODE = "The operator can name an RPC node that serves more logs."
NARROW_NODE = Unread(f"{NODE} serves too few blocks of logs at a time", _BETTER_NODE)
NO_OLD_LOGS = Unread(f"{NODE} does not serve old logs", _BETTER_NODE)
TOO_BUSY = Unread("there are more logs than one check reads", "Check it elsewhere too.")
UNSETTLED_BLOCKS = 256
"""The newest blocks of a kept scan are read again: they may have been replaced, or served by a
node that lagged. Ethereum's blocks are final at a quarter of this depth."""
_AT_ONCE = 8
_PIECES = 4
_USUAL_SPAN = 10_000
_PAUSE_SECONDS = 0.5
_REMEMBER_SECONDS = 600
# Nodes that drop old logs keep about ten thousand blocks.
_RECENT_BLOCKS = 8_000


@dataclass(frozen=True)
class LogQuery:
    address: str | Collection[str] | None
    """One emitter, any of several, or any at all."""
    topics: Sequence[bytes | Sequence[bytes] | None] = ()
    """At each position: one topic, any of several, or any at all."""

    @property
    def shape(self) -> tuple[bool, bool]:
        """What a provider's limit on blocks depends on."""
        return not self.address, any(len(_listed(topic)) > 1 for topic in self.topics)

    def over(self, blocks: range) -> dict[str, Any]:
        topics = [["0x" + each.hex() for each in _listed(topic)] for topic in self.topics]
        emitters = [self.address] if isinstance(self.address, str) else sorted(self.address or ())
        return ({"address": _fewest(emitters)} if emitters else {}) | {
            "topics": [_fewest(choices) for choices in topics],
            "fromBlock": hex(blocks[0]),
            "toBlock": hex(blocks[-1]),
        }


@dataclass(frozen=True)
class LogBudget:
    requests: int = 40
    seconds: float = 3
    logs: int = 30_000
    """It goes no further once this many are in hand."""


@dataclass(frozen=True)
class LogScan:
    logs: Sequence[MinedLog]
    """In the chain's order."""
    unread: Sequence[range] = ()
    """Exactly the blocks that were not read, oldest first."""
    cause: Unread | None = None
    """Why, whenever there are any and the caller did not have `enough`."""


class LogReader:
    def __init__(self, chain: Chain, sources: Sources) -> None:
        self.rpc = JsonRpc(chain, sources.transport)
        self._spans: TTLCache[object, int] = TTLCache(maxsize=4, ttl=_REMEMBER_SECONDS)

    async def read(
        self,
        query: LogQuery,
        blocks: range,
        budget: LogBudget = LogBudget(),
        *,
        oldest_first: bool = False,
        enough: Callable[[LogScan], bool] | None = None,
    ) -> LogScan:
        """Newest blocks first, by default. It never raises for a failed read: look at `unread`.
        `enough` is shown the scan so far, and may end it."""
        return await _Reading(self, query, blocks, budget, oldest_first).run(enough)

    def span(self, query: LogQuery) -> int | None:
        """The provider's limit on the blocks of one request, if it has shown one."""
        return self._spans.get(query.shape)

    def learn(self, query: LogQuery, refused: range, stated: int | None) -> bool:
        """Whether it had to guess. Some providers state no limit, or one far above the real one."""
        is_guess = not stated or stated >= len(refused)
        guess = min(max(1, len(refused) // _PIECES), _USUAL_SPAN)
        span = guess if is_guess else stated or guess
        self._spans[query.shape] = min(span, self.span(query) or span)
        return is_guess


def log_reader(sources: Sources, chain: Chain) -> LogReader:
    """One for each chain, so that what it learns of the provider is shared."""
    return sources.client(OnChain(LogReader, chain.name))


class _Reading:
    def __init__(
        self,
        reader: LogReader,
        query: LogQuery,
        blocks: range,
        budget: LogBudget,
        oldest_first: bool,
    ) -> None:
        self._reader, self._query, self._blocks, self._budget = reader, query, blocks, budget
        self._oldest_first = oldest_first
        self._waiting = [blocks] if blocks else []
        self._counts: dict[range, int] = {}
        self._decoded: dict[range, asyncio.Task[list[MinedLog] | None]] = {}
        """Off the event loop, and outside the budget's time: no answer that came is dropped."""
        self._requests = 0
        self._at_once = _AT_ONCE
        self._is_guessing = False
        """A guess at the provider's limit is tried with one request, to spare the budget."""
        self._resume_at = 0.0
        self._cause: Unread | None = None

    async def run(self, enough: Callable[[LogScan], bool] | None) -> LogScan:
        flights: set[asyncio.Task[None]] = set()
        end = now() + self._budget.seconds
        try:
            while True:
                at_once = 1 if self._is_guessing else self._at_once
                while len(flights) < at_once and (blocks := self._next()):
                    flights.add(asyncio.create_task(self._fetch(blocks)))
                if not flights:
                    return await self._scan(self._cause or NARROW_NODE)
                landed, flights = await asyncio.wait(
                    flights, timeout=end - now(), return_when=asyncio.FIRST_COMPLETED
                )
                for flight in landed:
                    flight.result()
                if enough and enough(scan := await self._scan(None)):
                    return scan
                if now() >= end:
                    return await self._scan(self._cause or TIMED_OUT)
        finally:
            for flight in flights:
                flight.cancel()

    def _next(self) -> range | None:
        if not self._waiting or self._requests >= self._budget.requests:
            return None
        oldest = self._oldest_first
        blocks = (min if oldest else max)(self._waiting, key=lambda blocks: blocks.start)
        counts = [(read.start < blocks.start, count) for read, count in self._counts.items()]
        # A hole near the end that matters is still filled, though logs beyond it came first.
        nearer = sum(count for is_older, count in counts if is_older == oldest)
        if max(nearer, sum(count for _, count in counts) // 2) >= self._budget.logs:
            self._cause = TOO_BUSY
            return None
        self._requests += 1
        self._waiting.remove(blocks)
        span = self._reader.span(self._query) or len(blocks)
        taken, rest = (blocks[:span], blocks[span:]) if oldest else (blocks[-span:], blocks[:-span])
        self._waiting += filter(None, [rest])
        return taken

    async def _fetch(self, blocks: range) -> None:
        await asyncio.sleep(self._resume_at - now())
        try:
            raw = await self._reader.rpc.call(
                "eth_getLogs", [self._query.over(blocks)], RAW_LOGS, alone=True
            )
        except UpstreamError as error:
            again = self._after_refusal(blocks, error)
            self._waiting += filter(None, again)
        else:
            self._is_guessing, self._counts[blocks] = False, len(raw)
            self._decoded[blocks] = asyncio.create_task(asyncio.to_thread(mined_in, blocks, raw))

    def _after_refusal(self, blocks: range, error: UpstreamError) -> list[range]:
        """The ranges to ask for in its place."""
        match refusal_of(error):
            case Refusal.BUSY:
                self._cause = Unread(f"{NODE} is limiting requests")
                self._at_once = max(1, self._at_once // 2)
                self._resume_at = now() + (error.retry_in or _PAUSE_SECONDS)
                return [blocks]
            case Refusal.TOO_MANY_BLOCKS if len(blocks) > 1:
                self._is_guessing = self._reader.learn(self._query, blocks, stated_span(error))
                return [blocks]
            case Refusal.TOO_MANY_LOGS:
                self._cause = TOO_BUSY
                # Large answers ahead: fewer at once bound the memory that they take.
                self._at_once = min(self._at_once, _PIECES)
                return _pieces(blocks, suggested_last_block(error), oldest_first=self._oldest_first)
            case Refusal.TOO_OLD:
                self._cause = NO_OLD_LOGS
                self._waiting = [each for each in self._waiting if each.start > blocks.start]
                is_newest = blocks.stop == self._blocks.stop and len(blocks) > _RECENT_BLOCKS
                return [blocks[-_RECENT_BLOCKS:]] if is_newest else []
            case _:
                self._cause = error.unread
                self._waiting = []
                return []

    async def _scan(self, cause: Unread | None) -> LogScan:
        landed = sorted(self._decoded, key=lambda blocks: blocks.start)
        read = {each: logs for each in landed if (logs := await self._decoded[each]) is not None}
        if len(read) < len(landed):
            cause = misshapen(NODE).unread
        starts = [self._blocks.start, *(blocks.stop for blocks in read)]
        stops = [*(blocks.start for blocks in read), self._blocks.stop]
        unread = tuple(filter(None, map(range, starts, stops)))
        logs = [log for found in read.values() for log in found]
        return LogScan(logs, unread, cause if unread else None)


def _pieces(blocks: range, suggested_last: int | None, *, oldest_first: bool) -> list[range]:
    """Smallest at the end that is read first, so that it yields logs in few round trips."""
    if len(blocks) == 1:
        return []
    if oldest_first and suggested_last is not None and suggested_last in blocks[:-1]:
        sizes = [blocks.index(suggested_last) + 1]
    else:
        sizes = [max(1, len(blocks) // _PIECES**power) for power in range(1, _PIECES)]
    cuts = sorted(
        {0, len(blocks), *(size if oldest_first else len(blocks) - size for size in sizes)}
    )
    return [blocks[start:stop] for start, stop in pairwise(cuts)]


def _listed(topic: bytes | Sequence[bytes] | None) -> Sequence[bytes]:
    return [topic] if isinstance(topic, bytes) else topic or []


def _fewest(choices: list[str]) -> str | list[str] | None:
    return choices[0] if len(choices) == 1 else choices or None
