"""One RPC node as a source of logs: its calls, and the limits that it has shown."""

import asyncio
from dataclasses import dataclass
from itertools import cycle
from math import ceil, inf
from typing import Any

from cachetools import TTLCache
from pydantic import SecretStr, TypeAdapter

from tick.chains.evm.rpc.calls import ZERO_ADDRESS, Quantity
from tick.chains.evm.rpc.logs.query import RAW_LOGS, UNSETTLED_BLOCKS, LogQuery, QueryShape
from tick.chains.evm.rpc.logs.refusals import LogDialect, Refusal, refusal_of, stated_span
from tick.config.chain import Chain, LogLimits
from tick.sources.deadline import now
from tick.sources.errors import UpstreamError
from tick.sources.jsonrpc import JsonRpc
from tick.sources.transport import Transport

NARROWING = 4
"""A range that is refused with no stated limit is cut to one part in this many."""
SHARED_GROUP = "logs"
"""Concurrent scans share the batches of this group. No state read travels in them."""
_GROUPS = 64
_ANY_SPAN = 2**48
_USUAL_SPAN = 10_000
_USUAL_ADDRESSES = 9
_AILING_SECONDS = 30
_SAME_BATCH_SECONDS = 0.001

REMEMBER_SECONDS = 600
BLOCK_NUMBER: TypeAdapter[int] = TypeAdapter(Quantity)
# Nodes that drop old logs keep five to ten thousand blocks.
_USUAL_DEPTH = 5_000
_ROUNDS = 8
# The edge is found to within this fraction of its depth. As much again is left as a margin,
# since the edge moves with the head.
_PRECISION = 200


@dataclass(frozen=True)
class Plan:
    """How to put a query to a node: as these calls, over at most `span` blocks each."""

    parts: list[LogQuery]
    span: int

    def calls(self, blocks: int) -> int:
        return len(self.parts) * ceil(blocks / self.span)


class LogNode:
    def __init__(self, chain: Chain, transport: Transport, url: SecretStr) -> None:
        self._guesses = guesses = chain.log_limits if url == chain.rpc_url[0] else LogLimits()
        self._rpc = JsonRpc(chain, transport, LogDialect(), [url])
        (self._node,) = self._rpc.nodes
        self._groups = cycle(range(_GROUPS))
        history_rpc = JsonRpc(chain, transport, LogDialect(), [url], "log history")
        probes = max(5, min(chain.batch_size, 25) - 1)
        self.history = LogHistory(history_rpc, guesses.depth, probes)
        self._spans: TTLCache[QueryShape, int | None] = TTLCache(8, REMEMBER_SECONDS)
        self._limits: TTLCache[Refusal, int] = TTLCache(4, REMEMBER_SECONDS)
        self._timeouts: TTLCache[None, float] = TTLCache(1, _AILING_SECONDS, now)
        self._tests: dict[QueryShape, asyncio.Task[None]] = {}
        self._has_served = False
        self._reported_head = -1
        self._head_call: tuple[str, float, asyncio.Task[int | None]] | None = None

    def own_group(self) -> str:
        """Return a batch group for calls that should hold up no other scan."""
        return f"{SHARED_GROUP} {next(self._groups)}"

    @property
    def batch_size(self) -> int:
        return self._node.batch_size

    @property
    def is_limiting(self) -> bool:
        return self._node.scheduler.limiter.refusals_in_a_row > 0

    @property
    def is_ailing(self) -> bool:
        return now() < self._node.unhealthy_until

    def mark_ailing(self) -> None:
        self._node.unhealthy_until = now() + _AILING_SECONDS

    @property
    def limits_addresses(self) -> bool:
        return self._guesses.addresses is not None

    @property
    def needs_address(self) -> bool:
        return Refusal.NEEDS_ADDRESS in self._limits

    @property
    def serves_no_logs(self) -> bool:
        return Refusal.NOT_OFFERED in self._limits and not self._has_served

    @property
    def timely_span(self) -> float:
        """A span that should not time out, where a wider one has just done so."""
        return self._timeouts.get(None, inf)

    def note_timeout(self, blocks: range) -> None:
        self._timeouts[None] = min(self.timely_span, max(1, len(blocks) // NARROWING))

    def span(self, shape: QueryShape) -> int | None:
        guesses = self._guesses
        guess = guesses.span
        if shape.addresses == "none":
            guess = guesses.span_without_address or guess
        elif shape != ("one", False):
            guess = guesses.span_with_lists or guess
        return self._spans.get(shape, guess)

    def plan(self, query: LogQuery, blocks: int, most_parts: int, widest: float) -> Plan | None:
        """Return the way to read this many blocks in the fewest calls, if any fits."""
        most_addresses = self._limits.get(Refusal.TOO_MANY_ADDRESSES, self._guesses.addresses)
        ways = [(most_addresses, False)]
        if len(query.addresses) <= most_parts:
            ways += [(1, False)]
        if query.topic_combinations <= most_parts:
            ways += [(addresses, True) for addresses, _ in ways]
        widest = int(min(widest, _ANY_SPAN))
        splits = (query.split(addresses, single_topics=single) for addresses, single in ways)
        plans = (
            Plan(parts, min(widest, *(self.span(each.shape) or widest for each in parts)))
            for parts in splits
            if len(parts) <= most_parts
        )
        return min(plans, key=lambda plan: (plan.calls(blocks), len(plan.parts)), default=None)

    async def logs(self, group: str, query: LogQuery, blocks: range) -> list[Any] | UpstreamError:
        """Make one call, and learn the limit that a refusal shows."""
        try:
            raw = await self._rpc.call("eth_getLogs", [query.over(blocks)], RAW_LOGS, group=group)
        except UpstreamError as error:
            self._learn(query, blocks, error)
            return error
        self._has_served = True
        return raw

    def may_lack(self, block: int) -> bool:
        """Return whether to ask for the head too. Without batches that costs a request."""
        if self.batch_size == 1 and block <= self._reported_head:
            return False
        return block > self.history.head - UNSETTLED_BLOCKS

    def head_beside(self, group: str) -> asyncio.Task[int | None]:
        """Ask for the head in the batch that is forming, and so of the backend that serves it.
        Some nodes answer for blocks beyond their head with no logs and no error."""
        call = self._head_call
        if not call or call[0] != group or now() - call[1] >= _SAME_BATCH_SECONDS:
            call = self._head_call = group, now(), asyncio.create_task(self._head(group))
        return call[2]

    async def test_guess(self, plan: Plan, last: int) -> None:
        """Try twice a guessed span, so that no guess keeps blocks unread for good."""
        query, span = plan.parts[0], plan.span
        if span == self.span(query.shape) and query.shape not in self._spans and last > span:
            self._spans[query.shape] = span
            self._tests[query.shape] = asyncio.create_task(
                self._try_wider(query, range(last + 1)[-2 * span :])
            )
        if test := self._tests.get(query.shape):
            await asyncio.shield(test)

    async def _try_wider(self, query: LogQuery, blocks: range) -> None:
        if not isinstance(await self.logs(SHARED_GROUP, query, blocks), UpstreamError):
            self._spans[query.shape] = None

    async def _head(self, group: str) -> int | None:
        try:
            head = await self._rpc.call("eth_blockNumber", [], BLOCK_NUMBER, group=group)
        except UpstreamError:
            return None
        self._reported_head, self.history.head = head, max(self.history.head, head)
        return head

    def _learn(self, query: LogQuery, blocks: range, error: UpstreamError) -> None:
        count = len(query.addresses)
        match refusal := refusal_of(error):
            case Refusal.TOO_MANY_BLOCKS if len(blocks) > 1:
                known = self.span(query.shape) or len(blocks)
                guess = min(max(1, len(blocks) // NARROWING), _USUAL_SPAN)
                if known >= len(blocks):
                    self._spans[query.shape] = true_span(error, blocks) or guess
                elif stated := true_span(error, blocks):
                    self._spans[query.shape] = stated
            case Refusal.BLOCKED | Refusal.TOO_MANY_ADDRESSES if count > _USUAL_ADDRESSES:
                known = self._limits.get(Refusal.TOO_MANY_ADDRESSES, _USUAL_ADDRESSES)
                self._limits[Refusal.TOO_MANY_ADDRESSES] = known
            case Refusal.TOO_MANY_ADDRESSES if count > 1:
                self._limits[refusal] = count // 2
            case Refusal.NEEDS_ADDRESS if not count:
                self._limits[refusal] = 1
            case Refusal.NOT_OFFERED:
                self._limits[refusal] = 1


def true_span(error: UpstreamError, refused: range) -> int | None:
    """Return the stated limit on blocks. Some providers state none, or one above the real one."""
    stated = stated_span(error)
    return stated if stated and stated < len(refused) else None


class LogHistory:
    def __init__(self, rpc: JsonRpc, guess: int | None, probes: int) -> None:
        self._rpc, self._probes = rpc, probes
        self.head = 0
        """The node's newest block, as last seen."""
        self.depth = guess
        """Blocks behind the head that have logs. None where no end is known."""
        self._measured_until = 0.0
        self._search: asyncio.Task[UpstreamError | None] | None = None

    @property
    def oldest(self) -> int:
        return 0 if self.depth is None else max(0, self.head - self.depth)

    @property
    def is_measured(self) -> bool:
        """Whether `depth` is what the node showed lately, and not a guess."""
        return now() < self._measured_until

    def note_refusal(self, block: int) -> None:
        """Fall back to a guess where the node refuses a block that it was thought to hold."""
        if block >= self.oldest:
            self.depth = min(_USUAL_DEPTH, max(0, self.head - block) // 2)
            self._measured_until = 0

    async def measure(self) -> None:
        """Find the edge. Concurrent callers share one search, which outlasts them."""
        if not self._search or self._search.done():
            self._search = asyncio.create_task(self._measure())
        if error := await asyncio.shield(self._search):
            raise error

    async def _measure(self) -> UpstreamError | None:
        try:
            self.depth = await self._find_depth()
        except UpstreamError as error:
            return error
        self._measured_until = now() + REMEMBER_SECONDS
        return None

    async def _find_depth(self) -> int | None:
        guess, head = self.depth or _USUAL_DEPTH, self.head
        depths = [guess // 8, *_between(guess - 1, 2 * guess, self._probes - 4), 2 * guess]
        blocks = sorted({0, *(max(0, head - depth) for depth in (*depths, 16 * guess))})
        reported, answers = await asyncio.gather(
            self._rpc.call("eth_blockNumber", [], BLOCK_NUMBER), self._probe(blocks)
        )
        self.head = head = max(head, reported)
        refused, held = -1, head
        for _ in range(_ROUNDS):
            refused = max([refused, *(block for block, kept in answers.items() if not kept)])
            held = min([held, *(block for block in answers if block > refused)])
            if held - refused <= max(1, (head - held) // _PRECISION):
                break
            depths = _between(head - held, head - refused, self._probes)
            answers = await self._probe([head - depth for depth in depths])
        return None if held == 0 else head - held - (head - held) // _PRECISION

    async def _probe(self, blocks: list[int]) -> dict[int, bool]:
        return dict(zip(blocks, await asyncio.gather(*map(self._holds, blocks)), strict=True))

    async def _holds(self, block: int) -> bool:
        query = LogQuery(ZERO_ADDRESS).over(range(block, block + 1))
        try:
            await self._rpc.call("eth_getLogs", [query], RAW_LOGS)
        except UpstreamError as error:
            if refusal_of(error) not in (Refusal.TOO_OLD, Refusal.BEHIND):
                raise
            return refusal_of(error) is Refusal.BEHIND
        return True


def _between(low: int, high: int, count: int) -> list[int]:
    """Return up to `count` depths strictly between two, evenly spaced by ratio."""
    if high - low - 1 <= count:
        return list(range(low + 1, high))
    ratio = high / (low + 1)
    steps = (int((low + 1) * ratio ** (step / (count + 1))) for step in range(1, count + 1))
    return sorted({min(depth, high - 1) for depth in steps})
