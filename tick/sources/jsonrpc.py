"""JSON-RPC with failover: a call that one node fails at, or is slow with, goes to the next."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from pydantic import SecretStr, TypeAdapter

from tick.config.chain import Chain
from tick.sources.deadline import now
from tick.sources.errors import UpstreamError
from tick.sources.jsonrpc_node import Params, RpcNode
from tick.sources.jsonrpc_protocol import NODE as NODE
from tick.sources.jsonrpc_protocol import Dialect
from tick.sources.jsonrpc_protocol import RpcError as RpcError
from tick.sources.scheduler import retried
from tick.sources.transient_failures import record_failure, track_request
from tick.sources.transport import Transport, Upstream, malformed_reply

T = TypeVar("T")
# A call that takes longer than this is also sent to the next node.
_HEDGE_SECONDS = 1
# A node that failed is asked last for this long.
_UNHEALTHY_SECONDS = 30
_CATCH_UP_SECONDS = 0.2


@dataclass
class _Call:
    method: str
    params: Params
    shape: TypeAdapter[Any]
    group: str | None
    is_answered: bool = False
    outcome: Any = None
    """The answer or, until there is one, the most informative failure."""

    @property
    def is_refused(self) -> bool:
        return isinstance(self.outcome, UpstreamError) and self.outcome.lasting


class JsonRpc:
    """A client for a chain's nodes. All clients of one URL share its batches and scheduler."""

    def __init__(
        self,
        chain: Chain,
        transport: Transport,
        dialect: Dialect | None = None,
        urls: Sequence[SecretStr] | None = None,
        group: str = "",
    ) -> None:
        """`urls` replaces the chain's `rpc_url`, and `group` is the default group of its calls."""
        self._dialect, self._group = dialect or Dialect(), group
        self.nodes = [
            _node_at(url, chain, transport) for url in (chain.rpc_url if urls is None else urls)
        ]

    async def call(
        self,
        method: str,
        params: Params,
        shape: TypeAdapter[T],
        *,
        alone: bool = False,
        group: str = "",
    ) -> T:
        """Call a method, and validate its result against `shape`.

        Calls share a batch only within their `group`, so that slow methods delay no plain read. A
        call that is `alone` is not batched."""
        call = _Call(method, params, shape, None if alone else group or self._group)
        with track_request():
            if len(self.nodes) == 1:
                await self._ask(self.nodes[0], call)
            else:
                await self._ask_in_order(call)
            if isinstance(call.outcome, UpstreamError):
                raise call.outcome
            if not call.is_answered:
                raise UpstreamError("no RPC node answered")
        result: T = call.outcome
        return result

    async def _ask_in_order(self, call: _Call) -> None:
        """Try the nodes, healthy ones first.

        Once one has refused the call for good, the others get only a moment to answer it."""
        asking: set[asyncio.Task[None]] = set()

        async def wait(seconds: float | None) -> None:
            done, _ = await asyncio.wait(asking, timeout=seconds, return_when="FIRST_COMPLETED")
            asking.difference_update(done)
            for ask in done:
                ask.result()

        were_healthy = not any(map(_unhealthy_until, self.nodes))
        try:
            for node in sorted(self.nodes, key=_unhealthy_until):
                if not call.is_answered:
                    asking.add(ask := asyncio.create_task(self._ask(node, call)))
                    await wait(_HEDGE_SECONDS)
                    if not (ask.done() or call.is_answered):
                        node.unhealthy_until = now() + _UNHEALTHY_SECONDS
            while asking and not (call.is_answered or call.is_refused):
                await wait(None)
            if asking and were_healthy and not call.is_answered:
                await wait(_HEDGE_SECONDS)
            if not call.is_answered and any(map(_unhealthy_until, self.nodes)):
                # The failing node may answer next time, so no result that lacks this is cached.
                record_failure()
        finally:
            for ask in asking:
                ask.cancel()

    async def _ask(self, node: RpcNode, call: _Call) -> None:
        outcome: Any
        try:
            result = await retried(partial(self._attempt, node, call))
            if result is None and self._dialect.may_be_lag(call.method):
                await asyncio.sleep(_CATCH_UP_SECONDS)
                result = await retried(partial(self._attempt, node, call))
            outcome, is_answer = call.shape.validate_python(result), True
        except RpcError as error:
            outcome, is_answer = error, self._dialect.is_answer(error)
            error.lasting = is_answer or (error.retry_in is None and self._dialect.is_limit(error))
        except UpstreamError as error:
            outcome, is_answer = error, False
        except ValueError:
            outcome, is_answer = malformed_reply(NODE), False
        if not (is_answer or outcome.lasting):
            node.unhealthy_until = now() + _UNHEALTHY_SECONDS
        if not call.is_answered and (is_answer or not call.is_refused):
            call.is_answered, call.outcome = is_answer, outcome

    async def _attempt(self, node: RpcNode, call: _Call) -> Any:
        try:
            return await node.call(call.method, call.params, self._dialect, call.group)
        except RpcError as error:
            if not self._dialect.is_answer(error) and self._dialect.is_lag(error):
                error.retry_in = 0
            raise


def _node_at(url: SecretStr, chain: Chain, transport: Transport) -> RpcNode:
    upstream = Upstream(
        NODE,
        url.get_secret_value(),
        chain.requests_per_second,
        chain.rate_window_seconds,
        chain.concurrent_requests,
        name=chain.name,
    )
    if (key := (chain.name, upstream)) not in transport.nodes:
        transport.nodes[key] = RpcNode(upstream, transport, chain.batch_size)
    node: RpcNode = transport.nodes[key]
    return node


def _unhealthy_until(node: RpcNode) -> float:
    return node.unhealthy_until if node.unhealthy_until > now() else 0
