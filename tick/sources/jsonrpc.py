"""JSON-RPC to a chain's nodes. Calls made together travel as one batch."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from pydantic import TypeAdapter

from tick.config.chain import Chain
from tick.sources.transport import Reply, Request, Transport, Upstream, UpstreamError, misshapen

T = TypeVar("T")
NODE = "the RPC node"


class RpcError(UpstreamError):
    """The node's own refusal of one call. `said` and `data` are for matching, never for showing:
    a node may echo its URL, and a contract writes its own revert reason."""

    def __init__(self, code: int, said: str, data: Any = None) -> None:
        super().__init__(f"{NODE} refused the request")
        self.code = code
        self.said = said
        self.data = data


@dataclass(frozen=True)
class _Call:
    method: str
    params: Sequence[Any] | Mapping[str, Any]
    outcome: asyncio.Future[Any]


class JsonRpc:
    def __init__(self, chain: Chain, transport: Transport) -> None:
        self._transport = transport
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
        call = _Call(method, params, loop.create_future())
        if alone:
            self._launch([call])
        else:
            if not self._waiting:
                # A timer, unlike call_soon, also catches the calls of tasks started just now.
                loop.call_later(0.001, self._flush)
            self._waiting.append(call)
        result = await call.outcome
        if isinstance(result, UpstreamError):
            raise result
        try:
            return shape.validate_python(result)
        except ValueError:
            raise misshapen(NODE) from None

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
            if all(call.outcome.cancelled() for call in calls):
                flight.cancel()

        for call in calls:
            call.outcome.add_done_callback(drop_if_unwanted)

    async def _fly(self, calls: list[_Call]) -> None:
        for call, result in zip(calls, await self._exchange(calls), strict=True):
            if not call.outcome.done():
                call.outcome.set_result(result)

    async def _exchange(self, calls: list[_Call]) -> list[Any]:
        """Each call's result or UpstreamError, from the first node that answers."""
        messages = [
            {"jsonrpc": "2.0", "id": number, "method": call.method, "params": call.params}
            for number, call in enumerate(calls)
        ]
        body = json.dumps(messages if len(calls) > 1 else messages[0], separators=(",", ":"))
        failure = UpstreamError("no RPC node is configured")
        for node in self._nodes:
            try:
                results = await self._transport.fetch(
                    Request(node, body=body), partial(_results, len(calls))
                )
            except UpstreamError as error:
                failure = error
                continue
            if results is None:
                singles = await asyncio.gather(*(self._exchange([call]) for call in calls))
                return [single[0] for single in singles]
            return results
        return [failure] * len(calls)


def _results(count: int, reply: Reply) -> list[Any] | None:
    """In the order asked; None where the node refuses batches."""
    # Some gateways send a call's own error under an HTTP error status.
    if reply.status in (401, 402, 429) or b'"jsonrpc"' not in reply.body:
        reply.raise_for_status()
    body = reply.json()
    if isinstance(body, dict):
        result = _result(body)
        return None if count > 1 else [result]
    by_id = {message["id"]: _result(message) for message in body}
    if count > 1 and by_id.keys() != set(range(count)):
        return None
    return [by_id[number] for number in range(count)]


def _result(message: dict[str, Any]) -> Any:
    if "error" not in message or message["error"] is None:
        return message["result"]
    error = message["error"]
    if error["code"] == 429:
        raise UpstreamError(f"{NODE} is limiting requests", retry_in=0)
    return RpcError(int(error["code"]), str(error.get("message", "")), error.get("data"))
