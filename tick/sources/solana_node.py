"""Every call to the Solana node, kept within its plan and counted in Helius's credits."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from aiolimiter import AsyncLimiter
from pydantic import TypeAdapter

from tick.config.chain import SOLANA
from tick.sources.hub import Sources
from tick.sources.jsonrpc import NODE, JsonRpc, RpcError
from tick.sources.solana_plan import DAS_METHODS, FREE_RATE, SCAN, credits_for, lower_rates
from tick.sources.transport import Reply, Request, Transport, UpstreamError

T = TypeVar("T")
NEEDS_HELIUS = "The operator can set HELIUS_API_KEY, which a free account gives."

# A plan can be upgraded or refilled while Tick runs.
_REMEMBER_SECONDS = 300
# Requests do not arrive as evenly as they leave.
_WINDOW_SECONDS = 1.05
_NO_SUCH_METHOD, _NOT_ON_PLAN = -32601, -32403


class NotOfferedError(UpstreamError):
    def __init__(self) -> None:
        super().__init__(f"{NODE} does not offer that read", NEEDS_HELIUS)


class _OutOfCreditsError(UpstreamError):
    def __init__(self) -> None:
        super().__init__(
            f"the plan of {NODE} has no credits left", "The operator can buy more or wait for new."
        )


class Credits:
    """By method, since Tick started: what Helius would charge, whoever the provider is."""

    def __init__(self, _sources: Sources) -> None:
        self.requests: Counter[str] = Counter()
        self.spent: Counter[str] = Counter()

    def charge(self, method: str, transactions: int = 0) -> None:
        self.requests[method] += 1
        self.spent[method] += credits_for(method, transactions)


class _Window:
    """At most `rate` requests in any second. A bucket's burst would let twice that through."""

    def __init__(self, rate: float) -> None:
        size = max(1, int(rate))
        self._free = asyncio.Semaphore(size)
        self._seconds = _WINDOW_SECONDS * size / rate

    async def enter(self) -> None:
        await self._free.acquire()
        asyncio.get_running_loop().call_later(self._seconds, self._free.release)


class _Pace:
    def __init__(self, rate: float) -> None:
        self._all = _Window(rate)
        das, scans = map(_Window, lower_rates(rate))
        self._lower = {SCAN: scans, **dict.fromkeys(DAS_METHODS, das)}
        self._next_in_bulk = asyncio.Lock()
        burst = max(1, rate / 5)
        self._evenly = AsyncLimiter(burst, burst / rate)

    async def wait(self, method: str, *, bulk: bool) -> None:
        """Bulk reads are spread evenly and queue one at a time, so another read waits for at
        most one of them."""
        if lower := self._lower.get(method):
            await lower.enter()
        if bulk:
            async with self._next_in_bulk:
                await self._evenly.acquire()
                await self._all.enter()
        else:
            await self._all.enter()


class _Screened(Transport):
    """Picks out the refusals that a retry would only repeat."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    async def fetch(
        self, request: Request, parse: Callable[[Reply], T], *, cache_seconds: float = 0
    ) -> T:
        def screened(reply: Reply) -> T:
            if reply.status == 429 and b"max usage reached" in reply.body.lower():
                raise _OutOfCreditsError
            throttled = reply.status == 429 and b"for a specific RPC call" in reply.body
            # The public endpoint says this of any method that is over its rate, but of this one
            # however seldom it is asked.
            if throttled and "getTokenLargestAccounts" in (request.body or ""):
                raise NotOfferedError
            return parse(reply)

        return await self._transport.fetch(request, screened, cache_seconds=cache_seconds)


class SolanaNode:
    def __init__(self, sources: Sources) -> None:
        chain = sources.settings.chains[SOLANA]
        self._rpc = JsonRpc(chain, _Screened(sources.transport))
        self._credits = sources.client(Credits)
        self.rate = chain.requests_per_second
        """Requests a second; zero for a node with no known limit."""
        self._pace = _Pace(self.rate) if self.rate else None
        self._refused_until: dict[str, float] = {}
        self._spent_until = 0.0

    def offers(self, method: str) -> bool:
        """True until the node has refused it."""
        return self._refused_until.get(method, 0) <= time.monotonic()

    def remember_refusal(self, method: str) -> None:
        self._refused_until[method] = time.monotonic() + _REMEMBER_SECONDS

    async def call(
        self,
        method: str,
        params: Sequence[Any] | Mapping[str, Any],
        shape: TypeAdapter[T],
        *,
        alone: bool = False,
        bulk: bool = False,
        transactions: Callable[[T], int] = lambda _: 0,
    ) -> T:
        """`bulk` marks one of many reads that a first verdict does not wait for. `transactions`
        counts those in the result, where they are charged for."""
        paced = self._pace is not None
        await self._turn(method, bulk=bulk)
        try:
            result = await self._rpc.call(method, params, shape, alone=alone)
        except UpstreamError as error:
            if not paced and error.unread.cause.endswith("is limiting requests"):
                self._assume_free_plan()
                return await self.call(
                    method, params, shape, alone=alone, bulk=bulk, transactions=transactions
                )
            raise self._learned(method, error) from None
        self._credits.charge(method, transactions(result))
        return result

    async def _turn(self, method: str, *, bulk: bool) -> None:
        self._raise_if_refused(method)
        if self._pace:
            await self._pace.wait(method, bulk=bulk)
            self._raise_if_refused(method)

    def _raise_if_refused(self, method: str) -> None:
        if self._spent_until > time.monotonic():
            raise _OutOfCreditsError
        if not self.offers(method):
            raise NotOfferedError

    def _assume_free_plan(self) -> None:
        """The operator's own URL comes without a rate, and has turned out to have one."""
        if self._pace is None:
            self.rate, self._pace = FREE_RATE, _Pace(FREE_RATE)
            asyncio.get_running_loop().call_later(_REMEMBER_SECONDS, self._assume_no_limit)

    def _assume_no_limit(self) -> None:
        self.rate, self._pace = 0, None

    def _learned(self, method: str, error: UpstreamError) -> UpstreamError:
        if isinstance(error, RpcError) and error.code in (_NO_SUCH_METHOD, _NOT_ON_PLAN):
            error = NotOfferedError()
        if isinstance(error, NotOfferedError):
            self.remember_refusal(method)
        if isinstance(error, _OutOfCreditsError):
            self._spent_until = time.monotonic() + _REMEMBER_SECONDS
        return error
