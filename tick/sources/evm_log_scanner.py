"""One scan for logs: which blocks to ask which source for next, and what to do on a refusal."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from math import ceil, inf
from typing import Any

from tick.domain.unread import TIMED_OUT, Unread, UnreadableError
from tick.sources.blockscout_logs import BlockscoutLogs
from tick.sources.clock import now
from tick.sources.evm_log_coverage import Coverage, without
from tick.sources.evm_log_node import NARROWING, SHARED_GROUP, LogNode, Plan, true_span
from tick.sources.evm_log_query import (
    NARROW_NODE,
    NEEDS_ADDRESS,
    NO_LOGS,
    NO_OLD_LOGS,
    TOO_BUSY,
    UNSETTLED_BLOCKS,
    LogBudget,
    LogQuery,
    LogScan,
    is_limit,
)
from tick.sources.evm_log_refusals import Refusal, refusal_of, suggested_last_block
from tick.sources.jsonrpc import NODE
from tick.sources.setbacks import count_setback, counting_setbacks, watched
from tick.sources.transport import UpstreamError

_FEW_RANGES = 4
_BATCHES_AT_ONCE = 3
_LOGS_PER_ROUND = 10_000
_ATTEMPTS = 3
_PAUSE_SECONDS = 0.25
_PATIENCE_SECONDS = 1
_BEHIND = Unread(f"{NODE} is behind the chain")


@dataclass
class _NodeState:
    """What one scan has found out about a node that need not hold for other scans."""

    group: str = SHARED_GROUP
    widest: float = inf
    ranges: int | None = None
    """The most ranges to ask for at once, until one is answered."""
    oldest: int = 0
    has_measured: bool = False
    failed_rounds: set[int] = field(default_factory=set)
    resume_at: float = 0
    failure: Unread | None = None
    """Why it is asked no more."""


@dataclass
class _Request:
    blocks: range
    node: LogNode | None = None
    """None unless it is a node's calls for logs."""
    calls: int = 0
    overdue_at: float = inf
    is_overdue: bool = False
    """Its blocks may be asked for again, though its answer is still welcome."""


class Scanner:
    def __init__(
        self,
        nodes: Sequence[LogNode],
        index: BlockscoutLogs,
        query: LogQuery,
        blocks: range,
        budget: LogBudget,
        oldest_first: bool,
    ) -> None:
        self._index, self._query = index, query
        self._budget, self._oldest_first = budget, oldest_first
        self._nodes = {node: _NodeState() for node in nodes}
        self._coverage = Coverage(blocks)
        self._open: dict[asyncio.Task[None], _Request] = {}
        self._cuts: set[int] = set()
        """Blocks at which a range must start, since a wider one had too many logs."""
        self._too_busy: list[range] = []
        self._requests_left = self._index_requests_left = budget.requests
        self._calls_left = budget.calls
        self._round = 0
        self._is_dense = False
        """Answers are large, so each range travels alone and only a few at once."""
        self._index_failure: Unread | None = None
        self._outage: Unread | None = None
        """The last failure that may pass, unless an answer has come since."""
        self._limit: Unread | None = None
        """A limit that is known to keep the scan from finishing."""

    async def run(self, enough: Callable[[LogScan], bool] | None) -> LogScan:
        end, answers = now() + self._budget.seconds, 0
        try:
            while without(self._coverage.blocks, self._coverage.counts):
                self._send(batches=1 if enough or not answers else _BATCHES_AT_ONCE)
                if not self._open:
                    return await self._finish(self._cause())
                wake_at = min(end, *(request.overdue_at for request in self._open.values()))
                with watched():
                    done, _ = await asyncio.wait(
                        self._open, timeout=wake_at - now(), return_when=asyncio.FIRST_COMPLETED
                    )
                for task in done:
                    self._open.pop(task)
                    task.result()
                answers, earlier = len(self._coverage.counts), answers
                if enough and answers > earlier and enough(scan := await self._coverage.scan(None)):
                    return scan
                if now() >= end:
                    return await self._finish(self._cause_of_timeout())
                self._notice_overdue()
            return await self._finish(None)
        finally:
            for task in self._open:
                task.cancel()

    def _send(self, batches: int) -> None:
        """Start a round of calls to one node, and ask for what no node can give elsewhere."""
        waiting = [r for r in self._open.values() if r.node and not r.is_overdue]
        if self._is_dense or not waiting:
            self._round += 1
            self._send_to_node(batches, at_most=_FEW_RANGES - len(waiting))
        for blocks in self._pending():
            if self._has_enough_logs(blocks):
                self._limit = TOO_BUSY
            elif self._can_use_index():
                # A node that can finish the newer blocks leaves the index only the older.
                starts = [self._held(node, blocks).start for node in self._able_to_finish(blocks)]
                is_asked = any(not request.node for request in self._open.values())
                if not is_asked and (older := range(blocks.start, min([blocks.stop, *starts]))):
                    self._start(self._read_index(older), _Request(older))
            else:
                self._measure_history(blocks)

    def _send_to_node(self, batches: int, at_most: int) -> None:
        if not (choice := self._choose()):
            return
        node, plan = choice
        state, parts = self._nodes[node], len(plan.parts)
        # One place in the batch is for the head.
        room = min(self._allowance(node), max(parts, batches * node.batch_size - 1))
        requests_each = ceil(parts / node.batch_size)
        count = self._most_ranges(state)
        if self._is_dense:
            room, count = self._allowance(node), min(at_most, self._requests_left // requests_each)
        if not (ranges := self._next_ranges(node, plan.span, min(count, room // parts))):
            return
        can_finish = all(self._can_finish(node, blocks) for blocks in self._pending())
        if not can_finish and not self._can_use_index():
            self._limit = self._limit or NARROW_NODE
            last = ranges[0][-1]
            self._start(node.test_guess(plan.parts[0], last), _Request(range(0), node))
        batched = ceil(len(ranges) * parts / node.batch_size)
        self._requests_left -= len(ranges) * requests_each if self._is_dense else batched
        patience = max(_PATIENCE_SECONDS, self._budget.seconds / 2)
        if len(self._nodes) > 1:
            patience = min(_PATIENCE_SECONDS, self._budget.seconds / 2)
        for blocks in ranges:
            self._calls_left -= parts
            overdue_at = inf if self._is_dense else max(now(), state.resume_at) + patience
            request = _Request(blocks, node, parts, overdue_at)
            self._start(self._read_node(node, plan, request, self._round), request)

    def _choose(self) -> tuple[LogNode, Plan] | None:
        """Pick for the nearest blocks the first node that can finish them, else the cheapest."""
        for blocks in self._pending():
            plans = {node: plan for node in self._nodes if (plan := self._plan(node, blocks))}
            if self._can_use_index() and not self._is_near_head(blocks):
                plans = {node: plans[node] for node in self._able_to_finish(blocks)}
            ranks = [
                (node.is_ailing, not self._can_finish(node, blocks), node, plan)
                for node, plan in plans.items()
            ]
            if ranks:
                best = min(ranks, key=lambda r: (*r[:2], r[1] and len(r[3].parts) / r[3].span))
                return best[2:]
        return None

    def _most_ranges(self, state: _NodeState) -> int:
        if state.ranges:
            return state.ranges
        counts = self._coverage.counts.values()
        if not counts and not self._query.is_selective:
            return _FEW_RANGES
        most_logs = min(self._budget.logs, _LOGS_PER_ROUND)
        peak = max(counts, default=0)
        return max(_FEW_RANGES, most_logs // peak) if peak else self._budget.calls

    def _next_ranges(self, node: LogNode, span: int, count: int) -> list[range]:
        ranges: list[range] = []
        for blocks in self._pending():
            rest = self._held(node, blocks)
            if self._can_use_index() and not self._can_finish(node, blocks):
                # The index may lag, so the node still reads the newest blocks.
                rest = rest[-span:] if self._is_near_head(blocks) else range(0)
            while rest and len(ranges) < count and not self._has_enough_logs(rest):
                ranges.append(rest[:span] if self._oldest_first else rest[-span:])
                rest = rest[span:] if self._oldest_first else rest[:-span]
        return ranges

    def _pending(self) -> list[range]:
        """Return the blocks that are neither read nor being read, nearest first."""
        asked = (request.blocks for request in self._open.values() if not request.is_overdue)
        pending = []
        for gap in without(
            self._coverage.blocks, [*self._coverage.counts, *self._too_busy, *asked]
        ):
            edges = sorted({gap.start, gap.stop, *(cut for cut in self._cuts if cut in gap)})
            pending += list(map(range, edges, edges[1:]))
        return pending if self._oldest_first else pending[::-1]

    def _held(self, node: LogNode, blocks: range) -> range:
        return range(max(blocks.start, node.history.oldest, self._nodes[node].oldest), blocks.stop)

    def _refusal(self, node: LogNode) -> Unread | None:
        """Return why the node is not to be asked for any of the blocks."""
        if node.needs_address and not self._query.address:
            return NEEDS_ADDRESS
        is_spare = node is not next(iter(self._nodes))
        return NO_LOGS if is_spare and node.serves_no_logs else self._nodes[node].failure

    def _plan(self, node: LogNode, blocks: range) -> Plan | None:
        if self._refusal(node) or not (held := self._held(node, blocks)):
            return None
        widest = int(min(self._nodes[node].widest, len(self._coverage.blocks)))
        return node.plan(self._query, len(held), self._allowance(node), widest)

    def _allowance(self, node: LogNode) -> int:
        return min(self._calls_left, self._requests_left * node.batch_size)

    def _can_finish(self, node: LogNode, blocks: range) -> bool:
        held, plan = self._held(node, blocks), self._plan(node, blocks)
        return not held or (plan is not None and plan.calls(len(held)) <= self._allowance(node))

    def _able_to_finish(self, blocks: range) -> list[LogNode]:
        return [n for n in self._nodes if self._held(n, blocks) and self._can_finish(n, blocks)]

    def _is_near_head(self, blocks: range) -> bool:
        head = max(node.history.head for node in self._nodes)
        return blocks.stop == self._coverage.blocks.stop and blocks.stop > head - UNSETTLED_BLOCKS

    def _can_use_index(self) -> bool:
        is_usable = self._index.client.available and not self._index_failure
        return is_usable and self._index.can_serve(self._query, self._index_requests_left)

    def _has_enough_logs(self, blocks: range) -> bool:
        """A hole near the end that matters is still filled, though logs beyond it came first."""
        counts = self._coverage.counts
        nearer = (
            n for read, n in counts.items() if (read.start < blocks.start) == self._oldest_first
        )
        return max(sum(nearer), sum(counts.values()) // 2) >= self._budget.logs

    def _measure_history(self, blocks: range) -> None:
        """Give no blocks up for a mere guess at how far back a node's logs go."""
        for node, state in self._nodes.items():
            is_guess = blocks.start < node.history.oldest and not node.history.is_measured
            if is_guess and not state.has_measured and not self._refusal(node):
                state.has_measured = True
                self._start(self._measure(node), _Request(range(0)))

    def _start(self, work: Coroutine[Any, Any, None], request: _Request) -> None:
        # A refusal that the scan works around is no setback. `_finish` counts those that last.
        with counting_setbacks():
            self._open[asyncio.create_task(work)] = request

    async def _measure(self, node: LogNode) -> None:
        try:
            await node.history.measure()
        except UpstreamError as error:
            self._outage = self._outage if error.lasting else error.unread

    async def _read_index(self, blocks: range) -> None:
        try:
            pages = self._index.pages(self._query, blocks, self._index_requests_left)
            async for answered, logs, requests in pages:
                self._index_requests_left -= requests
                self._coverage.add(answered, logs)
        except UnreadableError as error:
            # A refusal of the key or its plan comes back as the remedy for the node's limit.
            self._index_failure = None if error.lasting else error.unread

    async def _read_node(self, node: LogNode, plan: Plan, request: _Request, round_: int) -> None:
        state, blocks, alone = self._nodes[node], request.blocks, self._is_dense
        if (pause := state.resume_at - now()) > 0:
            await asyncio.sleep(pause)
        group = node.own_group() if alone else state.group
        head_call = node.head_beside(group) if node.may_lack(blocks[-1]) else None
        answers = await asyncio.gather(*(node.logs(group, part, blocks) for part in plan.parts))
        head = await asyncio.shield(head_call) if head_call else None
        raw = [log for each in answers if not isinstance(each, UpstreamError) for log in each]
        if errors := [each for each in answers if isinstance(each, UpstreamError)]:
            self._calls_left += request.calls
            self._coverage.add_raw(range(0), blocks, raw)
            for error in {refusal_of(error): error for error in errors}.values():
                self._after_refusal(node, blocks, error, round_, alone=alone)
            return
        served = blocks if head is None else range(blocks.start, min(blocks.stop, head + 1))
        self._coverage.add_raw(served, blocks, raw)
        self._is_dense |= len(raw) * _FEW_RANGES > _LOGS_PER_ROUND
        state.ranges, self._outage = None, None
        if request.is_overdue:
            state.widest = max(state.widest, plan.span)
        if served != blocks:
            self._retry_later(node, _BEHIND, round_)

    def _after_refusal(
        self, node: LogNode, blocks: range, error: UpstreamError, round_: int, *, alone: bool
    ) -> None:
        """The blocks are pending again. Change whatever would get them refused again."""
        state, count = self._nodes[node], len(self._query.addresses)
        match refusal_of(error):
            case Refusal.BEHIND:
                state.failure = _BEHIND
            case Refusal.TOO_MANY_BLOCKS if len(blocks) > 1:
                # A guess at the limit is tried with one range, to spare the node.
                state.ranges = None if true_span(error, blocks) else 1
            case Refusal.TIMED_OUT if len(blocks) > 1:
                self._outage = TIMED_OUT
                self._narrow(node, blocks)
            case Refusal.BATCH_TOO_LARGE if not alone:
                self._is_dense = True
            case Refusal.TOO_MANY_LOGS | Refusal.BATCH_TOO_LARGE:
                self._is_dense, self._limit = True, TOO_BUSY
                self._cuts |= self._cuts_of(blocks, suggested_last_block(error))
                self._too_busy += [blocks] if len(blocks) == 1 else []
            case Refusal.TOO_OLD if state.has_measured and node.history.is_measured:
                # This backend holds less than the one that has just shown the edge.
                if blocks.start >= node.history.oldest:
                    lost = len(blocks) // (2 if state.oldest else 16)
                    state.oldest = max(state.oldest, blocks.start + max(1, lost))
            case Refusal.TOO_OLD:
                node.history.note_refusal(blocks.start)
                state.oldest = max(state.oldest, blocks.start + 1)
            case Refusal.NEEDS_ADDRESS if not count:
                pass
            case Refusal.TOO_MANY_ADDRESSES if count > 1:
                pass
            case Refusal.BLOCKED:
                # Another scan's query in the same batch may be what was blocked.
                state.group = node.own_group()
                blocked = Unread(f"{NODE} blocked the request")
                self._retry_later(node, blocked, round_, pause=0)
            case Refusal.NOT_OFFERED:
                state.failure = NO_LOGS
            case _:
                state.failure = error.unread

    def _retry_later(
        self, node: LogNode, cause: Unread, round_: int, pause: float = _PAUSE_SECONDS
    ) -> None:
        state = self._nodes[node]
        state.failed_rounds.add(round_)
        state.resume_at, self._outage = now() + pause * len(state.failed_rounds), cause
        if len(state.failed_rounds) >= _ATTEMPTS:
            state.failure = cause

    def _narrow(self, node: LogNode, blocks: range) -> None:
        """Ask for less at a time, in batches that hold up no other scan."""
        state = self._nodes[node]
        state.widest = min(state.widest, max(1, len(blocks) // NARROWING))
        state.ranges, state.group = _FEW_RANGES, node.own_group()

    def _notice_overdue(self) -> None:
        """Ask again for blocks that have had no answer: of a spare node, or in narrower ranges."""
        late = defaultdict(list)
        for request in self._open.values():
            if request.node and request.overdue_at <= now():
                request.is_overdue, request.overdue_at = True, inf
                self._calls_left += request.calls
                request.calls = 0
                late[request.node].append(request.blocks)
        for node, ranges in late.items():
            node.mark_ailing()
            spares = (each for each in self._nodes if not each.is_ailing)
            if not node.is_limiting and not any(self._plan(spare, ranges[0]) for spare in spares):
                self._narrow(node, max(ranges, key=len))

    def _cuts_of(self, blocks: range, suggested_last: int | None) -> set[int]:
        """Smallest at the end that is read first, so that it yields logs in few round trips."""
        if self._oldest_first and suggested_last is not None and suggested_last in blocks[:-1]:
            return {blocks.start, suggested_last + 1, blocks.stop}
        sizes = (max(1, len(blocks) // NARROWING**power) for power in range(1, NARROWING))
        cuts = (blocks.start + size if self._oldest_first else blocks.stop - size for size in sizes)
        return {blocks.start, *cuts, blocks.stop}

    def _cause(self) -> Unread:
        """Return why blocks are left, now that there is nothing more to ask."""
        refusals = [self._refusal(node) for node in self._nodes]
        failures = (*refusals, self._index_failure, self._outage)
        outages = [each for each in failures if each and not is_limit(each)]
        pending = self._pending()
        if not pending or self._has_enough_logs(pending[0]):
            return TOO_BUSY
        if outages or self._index_failure:
            return next(iter(outages), TOO_BUSY)
        serving = [node for node, refusal in zip(self._nodes, refusals, strict=True) if not refusal]
        if not serving:
            return refusals[0] or NO_LOGS
        if not any(self._held(node, blocks) for node in serving for blocks in pending):
            return NO_OLD_LOGS
        return TOO_BUSY if self._is_dense else NARROW_NODE

    def _cause_of_timeout(self) -> Unread:
        """More time helps no scan that was being answered, and only had too much to ask."""
        is_stalled = any(request.is_overdue for request in self._open.values())
        if self._outage or is_stalled or not self._coverage.counts:
            return self._outage or TIMED_OUT
        if self._is_dense:
            return TOO_BUSY
        return self._limit or TIMED_OUT

    async def _finish(self, cause: Unread | None) -> LogScan:
        if cause and self._index.can_serve(self._query, self._budget.requests):
            cause = self._index.client.offered_for(cause)
        scan = await self._coverage.scan(cause)
        if scan.cause and not is_limit(scan.cause):
            count_setback()
        return scan
