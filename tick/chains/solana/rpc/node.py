"""Every call to the Solana node, counted in Helius's credits. While those are spent, calls go
where they would without a key."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from pydantic import TypeAdapter

from tick.chains.solana.rpc.plan import FUNDED_BY, credits_for
from tick.chains.solana.rpc.provider import NEEDS_HELIUS as NEEDS_HELIUS
from tick.chains.solana.rpc.provider import ONE_CHECK_SECONDS, REMEMBER_SECONDS, Provider
from tick.chains.solana.rpc.provider import NotOfferedError as NotOfferedError
from tick.config.chain import SOLANA, Chain
from tick.config.settings import Settings, load_settings
from tick.domain.unread import Unread
from tick.sources.clock import now
from tick.sources.errors import SpentError
from tick.sources.hub import Sources
from tick.sources.jsonrpc_node import Params
from tick.sources.limiter import Priority
from tick.sources.scheduler import scheduled

T = TypeVar("T")


class Credits:
    """By method, since Tick started: what Helius would charge, whoever the provider is."""

    def __init__(self, sources: Sources) -> None:
        self._transport = sources.transport
        self.spent: Counter[str] = Counter()

    def charge(self, method: str, transactions: int = 0) -> None:
        self.spent[method] += (cost := credits_for(method, transactions))
        # The transport took the least that the call could cost before it was made.
        if rest := cost - credits_for(method):
            self._transport.meter.credits_spent(SOLANA, rest)
            if take := self._transport.budgets.get(SOLANA):
                take(rest)


class SolanaNode:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._main = Provider(sources.settings.chains[SOLANA], sources.transport)
        self._credits = sources.client(Credits)
        self._spent: tuple[float, Unread] | None = None
        """Until when the main provider is left alone, and why."""

    @property
    def rate(self) -> float:
        """Requests a second; zero for a node with no known limit."""
        return self._provider().rate

    def allowance(self, method: str, seconds: float | None = None) -> float:
        """How many more calls of it can be sent within the deadline, and within these seconds;
        infinite with no limit."""
        in_all = self._provider().allowance(method)
        if seconds is None:
            return in_all
        with scheduled(deadline=now() + seconds):
            return min(in_all, self._provider().allowance(method))

    def offers(self, method: str) -> bool:
        """True until the node has refused it."""
        return self._provider().offers(method) and not (method == FUNDED_BY and self._why_spent())

    def remember_refusal(self, method: str, seconds: float = REMEMBER_SECONDS) -> None:
        self._provider().remember_refusal(method, seconds)

    async def call(
        self,
        method: str,
        params: Params,
        shape: TypeAdapter[T],
        *,
        alone: bool = False,
        priority: Priority = Priority.VERDICT,
        transactions: Callable[[T], int] = lambda _: 0,
    ) -> T:
        """`transactions` counts those in the result, where they are charged for."""
        if not (spent := self._why_spent()):
            try:
                result = await self._main.call(
                    method, params, shape, alone=alone, priority=priority
                )
            except SpentError as error:
                spent = error.unread
                seconds = REMEMBER_SECONDS if self._spare else ONE_CHECK_SECONDS
                self._spent = now() + seconds, spent
            else:
                self._credits.charge(method, transactions(result))
                return result
        if self._spare is None:
            raise SpentError(spent.cause, spent.remedy)
        return await self._spare.call(method, params, shape, alone=alone, priority=priority)

    def _why_spent(self) -> Unread | None:
        return self._spent[1] if self._spent and self._spent[0] > now() else None

    def _provider(self) -> Provider:
        return (self._why_spent() and self._spare) or self._main

    @cached_property
    def _spare(self) -> Provider | None:
        chain = without_helius(self._sources.settings)
        return Provider(chain, self._sources.transport) if chain.rpc_url else None


def without_helius(settings: Settings) -> Chain:
    """Solana on the operator's other nodes, or else on the built-in one. It has no node where
    Helius is not in use, and a name of its own, which no budget has."""
    chain, helius = settings.chains[SOLANA], settings.sources["helius"].url
    if not helius or settings.budget_of(SOLANA) != "helius":
        return chain.model_copy(update={"rpc_url": ()})
    prefix = helius.get_secret_value()
    urls = tuple(url for url in chain.rpc_url if not url.get_secret_value().startswith(prefix))
    if not urls:
        chain = load_settings({"builtin": settings.builtin}, helius_api_key="").chains[SOLANA]
    return chain.model_copy(update={"name": f"{SOLANA}_spare", "rpc_url": urls or chain.rpc_url})
