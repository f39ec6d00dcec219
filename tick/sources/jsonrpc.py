"""JSON-RPC to a chain's nodes. Calls made together travel as one batch, and what one node fails
at or is slow with goes to the next."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import TypeAdapter

from tick.config.chain import Chain
from tick.sources.clock import now
from tick.sources.jsonrpc_dialect import Dialect
from tick.sources.jsonrpc_replies import NODE as NODE
from tick.sources.jsonrpc_replies import RpcError as RpcError
from tick.sources.jsonrpc_replies import results_in
from tick.sources.setbacks import watched
from tick.sources.transport import Reply, Request, Transport, Upstream, UpstreamError, misshapen

T = TypeVar("T")
# How long a node has a request to itself, and how long one that failed is asked last.
_PATIENCE_SECONDS = 1
_AILING_SECONDS = 30


@dataclass
class _Call:
    method: str
    params: Sequence[Any] | Mapping[str, Any]
    shape: TypeAdapter[Any]
    outcome: asyncio.Future[Any]
    failure: UpstreamError | None = None
    """The most telling so far."""

    @property
    def is_refused(self) -> bool:
        return self.failure is not None and self.failure.lasting

    def settle(self, outcome: Any) -> None:
        if not self.outcome.done():
            self.outcome.set_result(outcome)


class JsonRpc:
    def __init__(self, chain: Chain, transport: Transport, dialect: Dialect | None = None) -> None:
        self._transport = transport
        self._dialect = dialect or Dialect()
        self._nodes = [
            Upstream(NODE, url.get_secret_value(), chain.requests_per_second, name=chain.name)
            for url in chain.rpc_url
        ]
        self._batch_size = chain.batch_size
        self._waiting: list[_Call] = []
        self._flights: set[asyncio.Task[None]] = set()

    async def call(
        self,
        method: str,
        params: Sequence[Any] | Mapping[str, Any],
        shape: TypeAdapter[T],
        *,
        alone: bool = False,
    ) -> T:
        """`alone` keeps a slow or large call from holding up a batch."""
        loop = asyncio.get_running_loop()
        call = _Call(method, params, shape, loop.create_future())
        if alone:
            self._launch([call])
        else:
            if not self._waiting:
                # A timer, unlike call_soon, also catches the calls of tasks started just now.
                loop.call_later(0.001, self._flush)
            self._waiting.append(call)
        with watched():
            result: T = await call.outcome
            if isinstance(result, UpstreamError):
                raise result
        return result

    def _flush(self) -> None:
        calls = [call for call in self._waiting if not call.outcome.done()]
        self._waiting = []
        for start in range(0, len(calls), self._batch_size):
            self._launch(calls[start : start + self._batch_size])

    def _launch(self, calls: list[_Call]) -> None:
        flight = asyncio.create_task(self._fly(calls))
        self._flights.add(flight)
        flight.add_done_callback(self._flights.discard)

        def drop_if_unwanted(_: object) -> None:
            if all(call.outcome.done() for call in calls):
                flight.cancel()

        for call in calls:
            call.outcome.add_done_callback(drop_if_unwanted)

    async def _fly(self, calls: list[_Call]) -> None:
        """A refusal by a node that works is not held back for one that does not."""
        asking: set[asyncio.Task[None]] = set()
        try:
            for node in sorted(self._nodes, key=self._ailing_until):
                ailing = self._ailing_until(node)
                if due := [c for c in calls if not (c.outcome.done() or (ailing and c.is_refused))]:
                    asking.add(ask := asyncio.create_task(self._ask(node, due)))
                    await asyncio.wait([ask], timeout=_PATIENCE_SECONDS)
                    if not ask.done():
                        self._ails(node)
            while asking:
                for call in calls:
                    if call.is_refused:
                        call.settle(call.failure)
                done, asking = await asyncio.wait(asking, return_when=asyncio.FIRST_COMPLETED)
                for ask in done:
                    ask.result()
        finally:
            for ask in asking:
                ask.cancel()
            for call in calls:
                call.settle(call.failure or UpstreamError("no RPC node answered"))

    async def _ask(self, node: Upstream, calls: list[_Call]) -> None:
        try:
            results = await self._exchange(node, calls)
        except UpstreamError as error:
            results = [error] * len(calls)
        if results is None:
            await asyncio.gather(*(self._ask(node, [call]) for call in calls))
            return
        for call, result in zip(calls, results, strict=True):
            outcome = _validated(call.shape, result)
            is_answer = not isinstance(outcome, UpstreamError)
            if isinstance(outcome, RpcError):
                is_answer = self._dialect.is_answer(outcome)
                outcome.lasting = is_answer or self._dialect.is_limit(outcome)
            if is_answer:
                call.settle(outcome)
            else:
                call.failure = call.failure if call.is_refused else outcome
                if not outcome.lasting:
                    self._ails(node)

    async def _exchange(self, node: Upstream, calls: list[_Call]) -> list[Any] | None:
        messages = [
            {"jsonrpc": "2.0", "id": number, "method": call.method, "params": call.params}
            for number, call in enumerate(calls)
        ]
        body = json.dumps(messages if len(calls) > 1 else messages[0], separators=(",", ":"))
        methods = [call.method for call in calls]

        def parse(reply: Reply) -> list[Any] | None:
            self._dialect.screen(methods, reply)
            return results_in(reply, len(calls))

        cost = max(1, sum(map(self._dialect.cost, methods)))
        return await self._transport.fetch(Request(node, body=body, cost=cost), parse)

    def _ails(self, node: Upstream) -> None:
        self._transport.ailing_until[node] = now() + _AILING_SECONDS

    def _ailing_until(self, node: Upstream) -> float:
        until = self._transport.ailing_until.get(node, 0)
        return until if until > now() else 0


def _validated(shape: TypeAdapter[T], result: Any) -> T | UpstreamError:
    if isinstance(result, UpstreamError):
        return result
    try:
        return shape.validate_python(result)
    except ValueError:
        return misshapen(NODE)
