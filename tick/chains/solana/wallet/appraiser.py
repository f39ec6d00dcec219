"""Prices a Solana wallet's tokens in the pools of Tick's own venues."""

import asyncio
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction

from tick.chains.solana.addresses import WRAPPED_SOL, associated_account
from tick.chains.solana.discovery import find_pools
from tick.chains.solana.extensions import Extension, why_transfers_fail
from tick.chains.solana.market import PricedPool, QuoteAssetPrice, ranked_pools, read_sol_price
from tick.chains.solana.probe import SolanaProbe
from tick.chains.solana.rpc.client import SolanaRpc
from tick.chains.solana.simulation.transfers import SimulatedTransfer, can_transfer
from tick.chains.solana.sol_price import SolPrice, dollars_per_unit, pinned_pool
from tick.chains.solana.stock_token import state_in
from tick.chains.solana.token_context import attempt
from tick.chains.solana.venues import pump_curve, pumpswap
from tick.chains.solana.venues.catalog import read_pools
from tick.chains.solana.venues.pool import Pool
from tick.chains.solana.wallet.day_ago import growth_in_pool
from tick.config.chain import Chain
from tick.domain.holding import EMPTY_POOL_USD, NO_MARKET, Price, PriceBasis, PriceResult, Worthless
from tick.domain.token import Token
from tick.domain.unread import Unread
from tick.sources.base import Sources

# Most tokens in wallets began there, and each has one address to look at.
_SCREENED_VENUES = (pump_curve.VENUE, pumpswap.VENUE)
_NFT = Unread("it is an NFT, which Tick does not price", "Look it up on a marketplace.")


class SolanaAppraiser:
    # A mint, its name and its two pools are four accounts, and a request takes a hundred.
    concurrency = 96
    max_screened = 1_000
    prefers_aggregator = True

    def __init__(self, chain: Chain, sources: Sources, wallet: str) -> None:
        self._chain, self._sources, self._wallet = chain, sources, wallet
        self._rpc = SolanaRpc(sources, always_batch=True)
        self._looks: dict[str, SolanaProbe] = {}
        self._best: dict[str, Pool] = {}
        self._sol = self._context(WRAPPED_SOL)
        self._sol_growth: asyncio.Task[Fraction | Unread | None] | None = None

    async def cash_price(self, asset: str) -> Price:
        price = self._sources.client(SolPrice).per_lamport
        unit, snapshot = await asyncio.gather(
            price() if asset == WRAPPED_SOL else dollars_per_unit(self._sol, asset),
            self._sol.snapshot(),
        )
        return Price(snapshot.source, PriceBasis.CASH, unit)

    async def screen(self, token: str, amount: int) -> tuple[Token, PriceResult]:
        context = self._context(token)
        addresses = [key for venue in _SCREENED_VENUES for key in venue.derived(token, WRAPPED_SOL)]
        facts, accounts = await asyncio.gather(context.token(), self._rpc.accounts(addresses))
        extensions = (await context.mint()).extensions
        if why_transfers_fail(extensions):
            is_forever = Extension.NON_TRANSFERABLE in extensions
            return facts, Worthless.UNSELLABLE if is_forever else Worthless.FROZEN
        if (facts.supply, facts.decimals) == (1, 0):
            return facts, _NFT
        found = await read_pools(self._rpc, await context.subject(), accounts.found)
        pools = [await self._valued(pool) for pool in found.pools]
        return facts, await self._price(context, pools, amount) or found.unread or NO_MARKET

    async def multiplier(self, token: str) -> Decimal:
        if Extension.SCALED_AMOUNT not in (await self._context(token).mint()).extensions:
            return Decimal(1)
        return state_in(await self._context(token).snapshot()).multiplier.current

    async def sell(self, token: str, amount: int) -> PriceResult:
        context = self._context(token)
        screened = self._best.get(token)
        pools = [await self._valued(screened)] if screened else []
        if (
            price := await self._price(context, pools or await ranked_pools(context), amount)
        ) is None:
            return (await find_pools(context)).unread or NO_MARKET
        return Worthless.UNSELLABLE if await self._is_refused(context, amount) else price

    async def day_growth(self, asset: str) -> Fraction | None:
        if asset == WRAPPED_SOL:
            self._sol_growth = self._sol_growth or attempt(self._growth_of_sol())
            growth = await asyncio.shield(self._sol_growth)
            return None if isinstance(growth, Unread) else growth
        if (pool := self._best.get(asset)) is None:
            return None
        own = await growth_in_pool(self._context(asset), pool)
        if own is None or pool.quote.mint in self._chain.stablecoins:
            return own
        sol = await self.day_growth(WRAPPED_SOL) if pool.quote.mint == WRAPPED_SOL else None
        return sol and sol * own

    def close(self) -> None:
        if self._sol_growth:
            self._sol_growth.cancel()
        for context in self._looks.values():
            context.close()

    def _context(self, mint: str) -> SolanaProbe:
        if mint not in self._looks:
            self._looks[mint] = SolanaProbe(self._chain, self._sources, mint, None)
            self._looks[mint].rpc = self._rpc
        return self._looks[mint]

    async def _valued(self, pool: Pool) -> PricedPool:
        if (quote := pool.quote.mint) in self._chain.stablecoins:
            return PricedPool(pool, QuoteAssetPrice(await dollars_per_unit(self._sol, quote)))
        return PricedPool(pool, await read_sol_price(self._sol) if quote == WRAPPED_SOL else None)

    async def _price(
        self, context: SolanaProbe, pools: Iterable[PricedPool], amount: int
    ) -> Price | None:
        """In the pool that pays most, which is remembered."""
        funded = [v for v in pools if (v.backing or 0) >= EMPTY_POOL_USD and not v.is_trap]
        if not funded:
            return None
        sent, source = (await context.transfer_fee()).net(amount), (await context.snapshot()).source
        offers = []
        for valued in funded:
            pool, unit = valued.pool, valued.worth.per_unit if valued.worth else Fraction()
            paid = pool.formula.sell(sent) if pool.formula and pool.trading else None
            basis = PriceBasis.ESTIMATED if paid is None else PriceBasis.QUOTED
            out = pool.price * sent if paid is None else paid
            offers.append((Price(source, basis, out * unit / amount, valued.backing), pool))
        price, self._best[context.address] = max(offers, key=lambda offer: offer[0].usd(amount))
        return price

    async def _is_refused(self, context: SolanaProbe, amount: int) -> bool:
        """A hook can refuse this wallet alone, and a freeze authority can freeze the pool."""
        mint, vault = await context.mint(), self._best[context.address].token.vault
        hook = mint.extensions.field(Extension.TRANSFER_HOOK, "program")
        if not (vault and (hook or mint.freeze_authority)):
            return False
        account = associated_account(self._wallet, context.address, mint.program)
        move = SimulatedTransfer(account, self._wallet, vault, amount)
        return await attempt(can_transfer(context, move)) is False

    async def _growth_of_sol(self) -> Fraction | None:
        pools = (await pinned_pool(self._rpc)).pools
        return await growth_in_pool(self._sol, pools[0]) if pools else None
