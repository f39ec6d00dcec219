"""One provider of Solana's RPC, and what its replies show of its plan."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

import httpx
from pydantic import TypeAdapter

from tick.chains.solana.rpc.plan import DAS_METHODS, HISTORY, SCAN, credits_for, lower_rates
from tick.config.chain import Chain
from tick.sources.clock import now
from tick.sources.errors import RateLimitError, SpentError, UpstreamError
from tick.sources.jsonrpc import NODE, JsonRpc, RpcError
from tick.sources.jsonrpc_dialect import Dialect
from tick.sources.jsonrpc_node import Params, PlainParams
from tick.sources.limiter import Limiter, Priority
from tick.sources.scheduler import Scheduler, scheduled
from tick.sources.transport import Reply, Transport, header_number

T = TypeVar("T")
NEEDS_HELIUS = "That takes a HELIUS_API_KEY with credits left, which the operator can get for free."

REMEMBER_SECONDS = 300
"""A plan can be upgraded or refilled while Tick runs."""
ONE_CHECK_SECONDS = 8
"""How long a refusal is remembered that may be an outage."""
_NO_SUCH_METHOD, _NOT_ON_PLAN = -32601, -32403
# With a request or its parameters refused, a key left out of an index, and no history kept.
_LIMITS = (_NO_SUCH_METHOD, _NOT_ON_PLAN, -32600, -32602, -32010, -32011)
# The public endpoint's headers give its limits, but not the seconds over which it counts.
_PUBLIC_WINDOW = 10
_NEVER_PUBLIC = "getTokenLargestAccounts"
# A header tells a method's limit only once it has been called, and these come in bursts.
_PUBLIC_LIMITS = {"getTransaction": 10, "getSignaturesForAddress": 10, SCAN: 10}


class NotOfferedError(UpstreamError):
    lasting = True

    def __init__(self) -> None:
        super().__init__(f"{NODE} does not offer that read", NEEDS_HELIUS)


class _Solana(Dialect):
    def __init__(self, remember_refusal: Callable[[str], None]) -> None:
        self._remember_refusal = remember_refusal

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
        if b"for a specific RPC call" in reply.body:
            limit = header_number(reply.headers, "x-ratelimit-method-limit")
            if limit == 0 or (limit is None and methods == [_NEVER_PUBLIC]):
                raise NotOfferedError
            raise RateLimitError(NODE, reply.retry_after(), of_method=True)

    def learn_limits(self, scheduler: Scheduler, method: str, headers: httpx.Headers) -> None:
        if not (limit := header_number(headers, "x-ratelimit-method-limit")):
            return
        if headers.get("x-ratelimit-tier") == "free":
            # Solana's public endpoint, where asking for these would only cost a round trip.
            for never_served in (_NEVER_PUBLIC, HISTORY):
                self._remember_refusal(never_served)
        limiters = scheduler.method_limiters
        for name, usual in _PUBLIC_LIMITS.items():
            if name not in limiters or limiters[name].window < _PUBLIC_WINDOW:
                limiters[name] = Limiter(usual / _PUBLIC_WINDOW, _PUBLIC_WINDOW)
        limiter = limiters.setdefault(method, Limiter())
        limiter.set_rate(limit / _PUBLIC_WINDOW, _PUBLIC_WINDOW)
        if (remaining := header_number(headers, "x-ratelimit-method-remaining")) is not None:
            limiter.set_remaining(remaining)
        of_all = header_number(headers, "x-ratelimit-rps-limit")
        if of_all and not scheduler.limiter.rate:
            scheduler.limiter.set_rate(of_all / _PUBLIC_WINDOW, _PUBLIC_WINDOW)
        # It counts each call of a batch, where the limiter counted one request.
        if (remaining := header_number(headers, "x-ratelimit-rps-remaining")) is not None:
            scheduler.limiter.set_remaining(remaining)


class Provider:
    def __init__(self, chain: Chain, transport: Transport) -> None:
        self._rpc = JsonRpc(chain, transport, _Solana(self.remember_refusal))
        self._schedulers = [node.scheduler for node in self._rpc.nodes]
        self._refused_until: dict[str, float] = {}
        for scheduler in self._schedulers if chain.requests_per_second else ():
            das, scans = map(Limiter, lower_rates(chain.requests_per_second))
            scheduler.method_limiters |= {SCAN: scans, **dict.fromkeys(DAS_METHODS, das)}

    @property
    def rate(self) -> float:
        return self._schedulers[0].limiter.rate if self._schedulers else 0

    def allowance(self, method: str) -> float:
        allowances = (scheduler.allowance(method) for scheduler in self._schedulers)
        return max(allowances, default=math.inf) if self.offers(method) else 0

    def offers(self, method: str) -> bool:
        return self._refused_until.get(method, 0) <= now()

    def remember_refusal(self, method: str, seconds: float = REMEMBER_SECONDS) -> None:
        self._refused_until[method] = now() + seconds

    async def call(
        self, method: str, params: Params, shape: TypeAdapter[T], *, alone: bool, priority: Priority
    ) -> T:
        def params_if_offered() -> PlainParams:
            # The refusal may have come while this call was waiting for its turn.
            self._raise_if_refused(method)
            return params() if callable(params) else params

        self._raise_if_refused(method)
        try:
            with scheduled(priority=priority if priority >= Priority.BULK else None):
                # A refusal of one method must not fail a batch that others are in.
                return await self._rpc.call(
                    method, params_if_offered, shape, alone=alone, group=method
                )
        except UpstreamError as error:
            raise self._learned(method, error) from None

    def _raise_if_refused(self, method: str) -> None:
        if not self.offers(method):
            raise NotOfferedError

    def _learned(self, method: str, error: UpstreamError) -> UpstreamError:
        if isinstance(error, RpcError) and error.code in (_NO_SUCH_METHOD, _NOT_ON_PLAN):
            error = NotOfferedError()
        if isinstance(error, NotOfferedError):
            self.remember_refusal(method)
        return error
