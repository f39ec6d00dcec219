"""A price from the first source that has one: an aggregator, then the venues that Tick reads."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from decimal import Decimal

from tick.chains.registry import Chains
from tick.config.chain import Chain
from tick.domain.amounts import share
from tick.domain.quote import NoRoute, Quote
from tick.domain.unread import Unread, UnreadableError
from tick.sources.base import Sources
from tick.sources.deadline import Deadline
from tick.sources.jupiter import Jupiter
from tick.sources.zerox import ZeroX

_Provider = Callable[[str, str, int], Awaitable[Quote | Unread]]

# 0x gives no price impact, so it is measured against a trade this many times smaller.
_SMALLER_BY = 100
# In fewer raw units than this, rounding would pass for price impact.
_LEAST_MEASURABLE = 10_000


def has_aggregator(sources: Sources, chain: Chain) -> bool:
    on_jupiter = chain.family == "solana" and sources.client(Jupiter).available
    return on_jupiter or sources.client(ZeroX).available


class Quoter:
    """For one question. A source that failed once is not asked again."""

    def __init__(self, sources: Sources, chains: Chains, chain: Chain, deadline: Deadline) -> None:
        self._chain, self._deadline = chain, deadline
        self._zerox = sources.client(ZeroX)
        self._providers: list[_Provider] = []
        if chain.family == "solana" and sources.client(Jupiter).available:
            self._providers.append(sources.client(Jupiter).quote)
        if self._zerox.available:
            self._providers.append(self._through_zerox)
        if chain.rpc_url:
            self._providers.append(chains.reader(chain).quote)
        self._failed: dict[_Provider, Unread] = {}
        self.passed_over: list[Unread] = []
        """Why earlier sources gave no price for the latest quote."""

    async def quote(self, sell: str, buy: str, amount: int) -> Quote:
        """Raises UnreadableError with each source's reason."""
        self.passed_over = []
        for provider in self._providers:
            if provider in self._failed:
                self.passed_over.append(self._failed[provider])
                continue
            answer: Quote | Unread = await self._deadline.read(provider(sell, buy, amount))
            if isinstance(answer, Quote):
                if answer.amount_out and answer.amount_in:
                    return answer
                answer = NoRoute("the amount is too small to buy anything", "Try a larger one.")
            elif not isinstance(answer, NoRoute):
                self._failed[provider] = answer
            self.passed_over.append(answer)
        if not self.passed_over:
            raise UnreadableError(
                "this Tick has no node or aggregator for the chain", "The operator can name one."
            )
        causes = dict.fromkeys(why.cause for why in self.passed_over)
        remedies = dict.fromkeys(why.remedy for why in self.passed_over)
        transient = any(why.transient for why in self.passed_over)
        raise UnreadableError.of(
            Unread(", and ".join(causes), " ".join(remedies), transient=transient)
        )

    async def _through_zerox(self, sell: str, buy: str, amount: int) -> Quote | Unread:
        sizes = [amount]
        if amount // _SMALLER_BY >= _LEAST_MEASURABLE:
            sizes.append(amount // _SMALLER_BY)
        quote, *others = await asyncio.gather(
            *(self._deadline.read(self._zerox.quote(self._chain, sell, buy, n)) for n in sizes)
        )
        small = others[0] if others else None
        if not (isinstance(quote, Quote) and isinstance(small, Quote)):
            return quote
        if small.amount_out < _LEAST_MEASURABLE or not 0 < small.amount_in < quote.amount_in:
            return quote
        got = share(quote.amount_out * small.amount_in, small.amount_out * quote.amount_in)
        return replace(quote, price_impact=max(Decimal(0), 100 - got))
