"""What a wallet's assets would sell for. A counterfeit or unsellable one is worth nothing, and
one without a price is unknown."""

import asyncio
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from tick.chains.registry import Chains
from tick.domain.amounts import share
from tick.domain.holding import NO_MARKET, Appraisal, Basis, Price, PriceResult, Worthless
from tick.domain.quote import NATIVE, Quote
from tick.sources.base import Sources
from tick.sources.deadline import Deadline
from tick.tools.shared.quotes import Quoter, has_aggregator
from tick.tools.wallet.locate import Wallet
from tick.tools.wallet.screening import Screening

_SCREENING_SHARE = 0.5
_MOST_SOLD, _MOST_QUOTED, _AT_ONCE = 40, 6, 6
# A search is costly, and seldom finds a pool that an index lacks or one for a heap of airdrops.
_MOST_SEARCHED, _FEW_SEARCHED, _HEAP = 12, 3, 50
_LEAST_SOLD_USD, _LEAST_QUOTED_USD = 1, 20
# Beyond this part of its pool, a sale may fetch more across the pools that an aggregator knows.
_LARGE_PART = Fraction(1, 20)


async def read_prices(
    chains: Chains, sources: Sources, wallet: Wallet, amounts: Mapping[str, int], deadline: Deadline
) -> dict[str, Appraisal]:
    """`amounts` has the most that matters of each asset, the likeliest to have value first. Every
    asset gets an entry, and NATIVE too; `Appraisal.usd` then values any amount of it."""
    with closing(Pricing(chains, sources, wallet, deadline)) as pricing:
        return await pricing.appraise(amounts)


class Pricing:
    def __init__(
        self, chains: Chains, sources: Sources, wallet: Wallet, deadline: Deadline
    ) -> None:
        chain = wallet.chain
        self._chains, self._sources, self._chain, self._deadline = chains, sources, chain, deadline
        self._own = wallet.probe.appraiser()
        soon = Deadline.after(deadline.seconds_left * _SCREENING_SHARE)
        self._screening = Screening(chains, sources, chain, self._own, soon)

    async def appraise(self, amounts: Mapping[str, int]) -> dict[str, Appraisal]:
        """All are screened. Then the largest are sold in full, and some without a market are
        searched for."""
        amounts = {asset: max(amount, 1) for asset, amount in amounts.items()}
        found = await self._screening.read(amounts)
        values = {
            asset: each.price.usd(amounts[asset])
            for asset, each in found.items()
            if isinstance(each.price, Price) and each.price.basis is not Basis.CASH
        }
        largest = sorted(values, key=values.__getitem__, reverse=True)[:_MOST_SOLD]
        largest = [asset for asset in largest if values[asset] >= _LEAST_SOLD_USD]
        quoted = {asset for asset in largest[:_MOST_QUOTED] if values[asset] >= _LEAST_QUOTED_USD}
        unlisted = [asset for asset, each in found.items() if each.price == NO_MARKET]
        is_unlikely = len(unlisted) > _HEAP or self._screening.asked.issuperset(unlisted)
        searched = unlisted[: _FEW_SEARCHED if is_unlikely else _MOST_SEARCHED]
        places = asyncio.Semaphore(_AT_ONCE)

        async def sell(asset: str) -> None:
            async with places:
                coin = found[NATIVE].price if asset in quoted else None
                price = await self._sold(asset, amounts[asset], found[asset], coin)
                found[asset] = replace(found[asset], price=price)

        await asyncio.gather(*map(sell, [*largest, *searched]))
        return found

    async def day_change(self, asset: str, deadline: Deadline) -> Decimal | None:
        """Of an appraised asset's dollar price, in percent."""
        if asset in self._chain.stablecoins:
            return Decimal(0)
        priced = self._chain.wrapped_native or asset if asset == NATIVE else asset
        listed = self._screening.listed.get(priced)
        if listed and listed.change is not None and listed.change > -100:
            return listed.change
        growth = await deadline.read(self._own.day_growth(priced))
        if not (isinstance(growth, Fraction) and growth):
            return None
        return share(growth.numerator - growth.denominator, growth.denominator)

    def close(self) -> None:
        self._own.close()

    async def _sold(
        self, asset: str, amount: int, known: Appraisal, coin: PriceResult | None
    ) -> PriceResult:
        """With the coin's price, an aggregator may be asked. A failure leaves what was known."""
        screened = known.price
        is_estimate = isinstance(screened, Price) and screened.basis is Basis.ESTIMATED
        asks_first = is_estimate and self._own.prefers_aggregator
        if asks_first and (quoted := await self._quoted(asset, amount, coin, is_net=True)):
            return quoted
        own = await self._deadline.read(self._own.sell(asset, amount))
        # An issuer's asset that one pool refuses has other ways out.
        if isinstance(own, Worthless):
            return screened if known.asset and known.asset.pinned else own
        if known.asset:
            own = self._screening.with_index(own, known.asset)
        if not isinstance(own, Price):
            if not isinstance(screened, Price):
                return own
            own = screened
        if asks_first or own.basis is Basis.PARTLY_SOLD:
            return own
        is_exact = own.basis is not Basis.ESTIMATED
        if is_exact and own.unit_usd * amount < _LARGE_PART * (own.depth_usd or 0):
            return own
        # A simulated sale has paid the tax, of which a quote may know nothing.
        quoted = await self._quoted(asset, amount, coin, is_net=own.basis is not Basis.SOLD)
        return quoted if quoted and (not is_exact or quoted.unit_usd > own.unit_usd) else own

    async def _quoted(
        self, asset: str, amount: int, coin: PriceResult | None, *, is_net: bool
    ) -> Price | None:
        """`is_net` takes a quote that does not state the token's tax as net of it."""
        if not (isinstance(coin, Price) and has_aggregator(self._sources, self._chain)):
            return None
        quoter = Quoter(self._sources, self._chains, self._chain, self._deadline)
        quote = await self._deadline.read(quoter.quote(asset, NATIVE, amount))
        if not isinstance(quote, Quote) or (quote.tax is None and not is_net):
            return None
        return Price(quote.source, Basis.QUOTED, coin.unit_usd * quote.amount_out / amount)
