"""One provider of Solana's RPC, and what its refusals show of its plan."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any, TypeVar

from pydantic import TypeAdapter

from tick.config.chain import Chain
from tick.sources.clock import now
from tick.sources.jsonrpc import NODE, JsonRpc, RpcError
from tick.sources.jsonrpc_dialect import Dialect
from tick.sources.solana_pace import Lane, Pace
from tick.sources.solana_plan import FREE_RATE, credits_for
from tick.sources.transport import Reply, SpentError, Transport, UpstreamError

T = TypeVar("T")
_Params = Sequence[Any] | Mapping[str, Any]
Params = _Params | Callable[[], _Params]
"""A function is called when the call's turn has come."""
NEEDS_HELIUS = "That takes a HELIUS_API_KEY with credits left, which the operator can get for free."

REMEMBER_SECONDS = 300
"""A plan can be upgraded or refilled while Tick runs."""
ONE_CHECK_SECONDS = 8
"""How long a refusal is remembered that may be an outage."""
_NEVER_PUBLIC = "getTokenLargestAccounts"
_NO_SUCH_METHOD, _NOT_ON_PLAN = -32601, -32403
# With a request or its parameters refused, a key left out of an index, and no history kept.
_LIMITS = (_NO_SUCH_METHOD, _NOT_ON_PLAN, -32600, -32602, -32010, -32011)


class NotOfferedError(UpstreamError):
    lasting = True

    def __init__(self) -> None:
        super().__init__(f"{NODE} does not offer that read", NEEDS_HELIUS)


class _HasARateError(UpstreamError):
    def __init__(self) -> None:
        super().__init__(f"{NODE} is limiting requests")


class _Plan(Dialect):
    """Prices each call, and picks out the refusals that a retry would only repeat."""

    def __init__(self, is_paced: Callable[[], bool]) -> None:
        self._is_paced = is_paced

    def cost(self, method: str) -> int:
        return credits_for(method)

    def is_limit(self, error: RpcError) -> bool:
        return error.code in _LIMITS

    def screen(self, methods: Sequence[str], reply: Reply) -> None:
        if reply.status != 429:
            return
        if b"max usage reached" in reply.body.lower():
            raise SpentError(
                f"the plan of {NODE} has no credits left",
                "The operator can buy more or wait for new.",
            )
        of_one_method = b"for a specific RPC call" in reply.body
        # The public endpoint says this of any method that is over its rate, but of this one
        # however seldom it is asked.
        if of_one_method and methods == [_NEVER_PUBLIC]:
            raise NotOfferedError
        says_when = "retry-after" in reply.headers
        if of_one_method and says_when:
            # Its wait of ten seconds is too long for this call, and does not bind the others.
            raise UpstreamError(f"{NODE} is limiting requests")
        if not says_when and not self._is_paced():
            raise _HasARateError


class Provider:
    def __init__(self, chain: Chain, transport: Transport) -> None:
        self._rpc = JsonRpc(chain, transport, _Plan(lambda: self._pace is not None))
        self.rate = chain.requests_per_second
        self._pace = Pace(self.rate) if self.rate else None
        self._refused_until: dict[str, float] = {}

    def offers(self, method: str) -> bool:
        return self._refused_until.get(method, 0) <= now()

    def remember_refusal(self, method: str, seconds: float = REMEMBER_SECONDS) -> None:
        self._refused_until[method] = now() + seconds

    async def call(
        self, method: str, params: Params, shape: TypeAdapter[T], *, alone: bool, lane: Lane
    ) -> T:
        pace = self._pace
        self._raise_if_refused(method)
        if pace and not self.offers(_NEVER_PUBLIC):
            pace.limit_like_the_public_endpoint()
        try:
            async with pace.turn(method, lane) if pace else nullcontext():
                self._raise_if_refused(method)
                sent = params() if callable(params) else params
                return await self._rpc.call(method, sent, shape, alone=alone)
        except _HasARateError:
            self._assume_free_plan()
            # The node's count of this second is full.
            await asyncio.sleep(1)
            return await self.call(method, params, shape, alone=alone, lane=lane)
        except UpstreamError as error:
            raise self._learned(method, error) from None

    def _raise_if_refused(self, method: str) -> None:
        if not self.offers(method):
            raise NotOfferedError

    def _assume_free_plan(self) -> None:
        """The operator's own URL comes without a rate, and has turned out to have one."""
        if self._pace is None:
            self.rate, self._pace = FREE_RATE, Pace(FREE_RATE)
            asyncio.get_running_loop().call_later(REMEMBER_SECONDS, self._assume_no_limit)

    def _assume_no_limit(self) -> None:
        self.rate, self._pace = 0, None

    def _learned(self, method: str, error: UpstreamError) -> UpstreamError:
        if isinstance(error, RpcError) and error.code in (_NO_SUCH_METHOD, _NOT_ON_PLAN):
            error = NotOfferedError()
        if isinstance(error, NotOfferedError):
            self.remember_refusal(method)
        return error
