"""How far back a node keeps logs, found by asking for single blocks in a few batches."""

import asyncio

from pydantic import TypeAdapter

from tick.chains.evm.rpc.calls import ZERO_ADDRESS, Quantity
from tick.chains.evm.rpc.log_query import LogQuery
from tick.chains.evm.rpc.log_refusals import Refusal, refusal_of
from tick.chains.evm.rpc.mined_logs import RAW_LOGS
from tick.sources.deadline import now
from tick.sources.errors import UpstreamError
from tick.sources.jsonrpc import JsonRpc

REMEMBER_SECONDS = 600
BLOCK_NUMBER: TypeAdapter[int] = TypeAdapter(Quantity)
# Nodes that drop old logs keep five to ten thousand blocks.
_USUAL_DEPTH = 5_000
_ROUNDS = 8
# The edge is found to within this fraction of its depth. As much again is left as a margin,
# since the edge moves with the head.
_PRECISION = 200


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
