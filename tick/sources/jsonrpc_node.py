"""Batching for one JSON-RPC node: calls that are made together, or wait together, share a batch."""

import asyncio
import json
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Any

from tick.sources.deadline import now
from tick.sources.errors import RateLimitError, UpstreamError
from tick.sources.jsonrpc_protocol import NODE, Dialect, RpcError, results_in
from tick.sources.limiter import Priority
from tick.sources.scheduler import current_priority, is_background
from tick.sources.transport import Reply, Request, Transport, Upstream

PlainParams = Sequence[Any] | Mapping[str, Any]
Params = PlainParams | Callable[[], PlainParams]
"""A function is evaluated only when the call is sent."""
# A timer, unlike call_soon, also catches the calls of tasks that were started just now.
_GATHER_SECONDS = 0.001
# A rate-limited node's batch gathers for this share of a round trip, which is capped at this.
_GATHER_SHARE, _SLOW_REPLY_SECONDS = 0.1, 0.2
# A sale's next step is ready this soon after its last, and other reads wait to share its request.
_NEXT_STEP_SECONDS = 0.02
# nginx takes a mebibyte by default, and anvil and geth only a few.
_MOST_BATCH_BYTES = 1_000_000
_REMEMBER_SECONDS = 600
# An outage looks like a limit on calls, so a batch size that a 429 suggests is soon tried again.
_GUESS_SECONDS = 5


@dataclass(eq=False)
class _Call:
    method: str
    params: Params
    dialect: Dialect
    priority: Priority = field(default_factory=current_priority)
    context: Context = field(default_factory=copy_context)
    """Carries the call's deadline and priority to the task that sends its batch."""
    outcome: asyncio.Future[Any] = field(default_factory=asyncio.Future)
    """The result or an `UpstreamError`, set as a value because nobody may be left to await it."""

    @cached_property
    def size(self) -> int:
        """About how many bytes it takes, or zero if it is built only when it is sent."""
        return 0 if callable(self.params) else len(json.dumps(self.params))


@dataclass
class _Queue:
    calls: list[_Call] = field(default_factory=list)
    sender: asyncio.Task[None] | None = None
    """The task that waits for a slot to send the next batch."""
    priority: Priority = Priority.BACKGROUND
    in_flight: set[asyncio.Task[None]] = field(default_factory=set)
    """The senders whose batches have been sent and not yet answered. No question waits for
    background work, so its batches are left out."""
    sale_answered: float = -math.inf
    """When the last batch that held a step of a sale ended."""


class _EmptyBatchError(Exception):
    """Every caller gave up. Raised so that the unused slot does not count as accepted."""


class RpcNode:
    def __init__(self, upstream: Upstream, transport: Transport, batch_size: int) -> None:
        self._upstream, self._transport = upstream, transport
        self.scheduler = transport.scheduler(upstream)
        self._batch_size = self._learned_batch_size = batch_size
        self._learned_until = 0.0
        self._queues: defaultdict[str, _Queue] = defaultdict(_Queue)
        self._senders: set[asyncio.Task[None]] = set()
        self.unhealthy_until = 0.0
        """A node that has failed is asked last until this time."""

    @property
    def batch_size(self) -> int:
        return self._learned_batch_size if now() < self._learned_until else self._batch_size

    async def call(self, method: str, params: Params, dialect: Dialect, group: str | None) -> Any:
        """Make one attempt, batched with other calls of its group, or alone if that is None."""
        call = _Call(method, params, dialect)
        async with self.scheduler.method_slot(method):
            if group is None or self.batch_size == 1:
                await self._send_batch([call])
            else:
                queue = self._queues[group]
                queue.calls.append(call)
                if queue.sender is None or call.priority < queue.priority:
                    self._start_sender(queue, call, gather=True)
            if isinstance(result := await call.outcome, UpstreamError):
                raise result
        return result

    def _start_sender(self, queue: _Queue, first: _Call, *, gather: bool) -> None:
        if queue.sender:
            queue.sender.cancel()
        sending = self._send_next(queue, gather)
        queue.sender = asyncio.create_task(sending, context=first.context.copy())
        queue.priority = first.priority
        self._senders.add(queue.sender)
        queue.sender.add_done_callback(self._senders.discard)

    async def _send_next(self, queue: _Queue, gather: bool) -> None:
        if gather:
            await self._gather(queue)
        batch: list[_Call] = []
        try:
            await self._send_batch(batch, lambda: batch.extend(self._take(queue)))
        finally:
            if batch and batch[0].priority is Priority.SALE:
                queue.sale_answered = now()
            # The sender was cancelled, or has a bug. Either way nobody must wait for ever.
            _settle(batch, UpstreamError(f"{NODE} did not answer"))

    async def _gather(self, queue: _Queue) -> None:
        """Wait for more calls to join the batch.

        Where requests are limited it waits longer, and first for the batch that is under way, as
        in Nagle's algorithm: reads that have fallen out of step then share requests again.
        """
        limiter, seconds = self.scheduler.limiter, _GATHER_SECONDS
        if limiter.rate and limiter.fastest_reply < math.inf:
            round_trip = min(limiter.fastest_reply, _SLOW_REPLY_SECONDS)
            seconds = max(seconds, round_trip * _GATHER_SHARE)
            if queue.priority > Priority.SALE:
                if queue.in_flight:
                    await asyncio.wait(queue.in_flight, timeout=2 * round_trip)
                if now() < queue.sale_answered + _NEXT_STEP_SECONDS:
                    seconds = max(seconds, _NEXT_STEP_SECONDS)
        await asyncio.sleep(seconds)

    def _take(self, queue: _Queue) -> list[_Call]:
        """Remove the most urgent calls from the queue, and leave the rest to a new sender."""
        calls = sorted(
            (call for call in queue.calls if not call.outcome.done()), key=lambda c: c.priority
        )
        totals = accumulate(call.size for call in calls[: self.batch_size])
        count = max(1, sum(total <= _MOST_BATCH_BYTES for total in totals))
        batch, queue.calls = calls[:count], calls[count:]
        sender, queue.sender = queue.sender, None
        if sender and not is_background():
            queue.in_flight.add(sender)
            sender.add_done_callback(queue.in_flight.discard)
        if queue.calls:
            self._start_sender(queue, queue.calls[0], gather=False)

        def drop_if_unwanted(_: object) -> None:
            if sender and all(call.outcome.cancelled() for call in batch):
                sender.cancel()

        for call in batch:
            call.outcome.add_done_callback(drop_if_unwanted)
        return batch

    async def _send_batch(
        self, batch: list[_Call], fill: Callable[[], None] = lambda: None
    ) -> bool:
        """Send a batch, halving it if it is refused, and return whether it went as one.

        `fill` adds the calls once a slot is free, so that those that arrive meanwhile can join."""
        try:
            async with self.scheduler.slot():
                fill()
                if not batch:
                    raise _EmptyBatchError
                if not (refusal := await self._exchange(batch)):
                    return True
        except _EmptyBatchError:
            return True
        except UpstreamError as error:
            if not batch:
                fill()
            elif isinstance(error, RateLimitError) and self.scheduler.limiter.refusals_in_a_row > 1:
                # A node that counts each call can never accept a batch larger than its rate.
                self._learn_batch_size(len(batch) // 2, _GUESS_SECONDS)
            _settle(batch, error)
            return True
        halves = batch[: len(batch) // 2], batch[len(batch) // 2 :]
        whole = await asyncio.gather(*map(self._send_batch, halves))
        if all(whole) and not any(map(_has_failed, batch)):
            # No call was at fault, so the size was, unless the node only failed for a moment.
            seconds = _GUESS_SECONDS if refusal.is_outage else _REMEMBER_SECONDS
            self._learn_batch_size(len(halves[1]), seconds)
        return False

    async def _exchange(self, batch: list[_Call]) -> RpcError | None:
        """Send the batch and settle its calls, or return the node's refusal of it."""
        messages = [
            {
                "jsonrpc": "2.0",
                "id": number,
                "method": call.method,
                "params": call.params() if callable(call.params) else call.params,
            }
            for number, call in enumerate(batch)
        ]
        body = json.dumps(messages if len(batch) > 1 else messages[0], separators=(",", ":"))
        dialect, methods = batch[0].dialect, [call.method for call in batch]

        def parse(reply: Reply) -> list[Any] | RpcError:
            dialect.screen(methods, reply)
            return results_in(reply, len(batch))

        results = await self._transport.send(
            Request(self._upstream, body=body, cost=max(1, sum(map(dialect.cost, methods)))),
            parse,
            lambda headers: dialect.learn_limits(self.scheduler, methods[-1], headers),
        )
        if isinstance(results, RpcError):
            return results
        for call, result in zip(batch, results, strict=True):
            _settle([call], result)
        if limited := next((each for each in results if isinstance(each, RateLimitError)), None):
            raise limited
        return None

    def _learn_batch_size(self, size: int, seconds: float) -> None:
        if size:
            self._learned_batch_size = min(size, self.batch_size)
            self._learned_until = now() + seconds


def _settle(calls: Sequence[_Call], outcome: Any) -> None:
    for call in calls:
        if not call.outcome.done():
            call.outcome.set_result(outcome)


def _has_failed(call: _Call) -> bool:
    if call.outcome.cancelled():
        return True
    result = call.outcome.result()
    return isinstance(result, UpstreamError) and not (
        isinstance(result, RpcError) and call.dialect.is_answer(result)
    )
