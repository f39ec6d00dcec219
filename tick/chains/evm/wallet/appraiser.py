"""Prices an EVM wallet's tokens in the pools of Tick's own venues."""

import asyncio
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from tick.chains.evm.market import discover_pools, read_market
from tick.chains.evm.pricing import Prices, usual_prices
from tick.chains.evm.rpc import erc20
from tick.chains.evm.token_context import TokenContext, read_metadata
from tick.chains.evm.venues.venue import Pool, venues_of
from tick.chains.evm.wallet.context import WalletContext
from tick.chains.evm.wallet.day_ago import growth_in_a_day
from tick.chains.evm.wallet.exits import Seller, can_send
from tick.domain.figure import Source
from tick.domain.holding import EMPTY_POOL_USD, NO_MARKET, Price, PriceBasis, PriceResult, Worthless
from tick.domain.quote import NATIVE
from tick.domain.token import Token
from tick.domain.unread import UnreadableError

_MOST_POOLS = 3


class EvmAppraiser:
    # A token takes a few round trips in sequence, and all share the call that asks the venues.
    concurrency = 25
    max_screened = 200
    prefers_aggregator = False

    def __init__(self, context: WalletContext) -> None:
        chain, snapshot = context.chain, context.snapshot
        self._wallet = context.address
        self._coin = TokenContext(NATIVE, chain, context.sources, venues_of(chain), snapshot)
        self._looks: dict[str, TokenContext] = {}
        self._best: dict[str, Pool] = {}

    async def cash_price(self, asset: str) -> Price:
        if (unit := (await usual_prices(self._coin)).unit_usd.get(asset)) is None:
            raise UnreadableError(
                "the chain's coin has no dollar price here", "Check it elsewhere."
            )
        return Price((await self._coin.snapshot()).source, PriceBasis.CASH, unit)

    async def screen(self, token: str, amount: int) -> tuple[Token, PriceResult]:
        context = await self._context(token)
        snapshot = await context.snapshot()
        facts, survey, prices, held = await asyncio.gather(
            read_metadata(context),
            discover_pools(context),
            usual_prices(self._coin),
            snapshot.view(token, erc20.BALANCE_OF, self._wallet, multicall=True),
        )
        if pools := self._funded(prices, survey.found.pools):
            return facts, _estimate(facts.source, prices, pools[0])
        # A token may let only its own pool move it. Spam shows a vault what it shows everyone.
        in_vault = survey.hides_more(survey.found.pools) and held not in survey.in_vaults.values()
        may_have_pool = in_vault or survey.found.unread
        if held and not may_have_pool and not await can_send(snapshot, token, self._wallet, held):
            return facts, Worthless.UNSELLABLE
        return facts, survey.found.unread or NO_MARKET

    async def multiplier(self, token: str) -> Decimal:
        """A stock token's multiplier is in its price, and its balances never change."""
        return Decimal(1)

    async def sell(self, token: str, amount: int) -> PriceResult:
        context = await self._context(token)
        market, snapshot = await asyncio.gather(read_market(context), context.snapshot())
        if not (pools := self._funded(market, market.pools)):
            return market.unread or NO_MARKET
        estimate = _estimate(snapshot.source, market, pools[0])
        return await Seller(context, market, self._wallet).sell(
            pools[:_MOST_POOLS], amount, estimate
        )

    async def day_growth(self, asset: str) -> Fraction | None:
        if asset == self._coin.chain.wrapped_native:
            return await growth_in_a_day(self._coin, None)
        pool = self._best.get(asset)
        return await growth_in_a_day(self._coin, pool) if pool else None

    def close(self) -> None:
        for context in (self._coin, *self._looks.values()):
            context.close()

    async def _context(self, token: str) -> TokenContext:
        coin, snapshot = self._coin, await self._coin.snapshot()
        context = TokenContext(token, coin.chain, coin.sources, coin.venues, snapshot)
        return self._looks.setdefault(token, context)

    def _funded(self, prices: Prices, pools: Sequence[Pool]) -> list[Pool]:
        """Deepest first, which is remembered."""
        real = (pool for pool in pools if pool.quote in prices.unit_usd and not pool.is_trap)
        funded = [pool for pool in real if prices.weight(pool) >= EMPTY_POOL_USD]
        funded.sort(key=prices.weight, reverse=True)
        self._best.update((pool.token, pool) for pool in funded[:1])
        return funded


def _estimate(source: Source, prices: Prices, pool: Pool) -> Price:
    unit = pool.price * prices.unit_usd[pool.quote]
    return Price(source, PriceBasis.ESTIMATED, unit, prices.weight(pool))
