"""Where a token trades."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tick.chains.evm.look import Look
from tick.chains.evm.pricing import Prices, prices_with, stock_tokens, usual_prices
from tick.chains.evm.survey import distinct, read_survey, together
from tick.chains.evm.venues.venue import Found, Pool
from tick.chains.shared_reads import once
from tick.domain.unread import Unread, UnreadableError
from tick.sources.evm_logs import log_reader

NATIVE_DECIMALS = 18
ESTABLISHED_USD = 5_000
"""Of backing. With this much a token has a market, whatever other pools it has or had."""
# Below this backing no pool can take a usual trade, so an unfunded launch stands for the market.
_FUNDED = 1_000
# The part of the supply that marks a pool as the launch's own, and not a stranger's.
_LAUNCH_PERCENT = 10
_UNPRICED = Unread("the asset that it trades against has no dollar price here")


@dataclass(frozen=True)
class Market(Prices):
    pools: Sequence[Pool]
    """The token's pools, the best first, emptied ones too, without those that have a trap's fee.
    The quote asset is the native coin, a stablecoin, an official stock token or a pinned asset."""
    traps: Sequence[Pool]
    supply: int
    unread: Unread | None = None
    """Set where a better pool may exist that could not be read."""

    @property
    def live(self) -> list[Pool]:
        """Without those that hold only the specks that a withdrawal leaves."""
        return [pool for pool in self.pools if self.weight(pool, pool.depth) >= 1]


@once
async def _usual_market(look: Look) -> Market:
    survey, _ = await asyncio.gather(read_survey(look), usual_prices(look))
    return await _ranked(look, survey.found, survey.supply)


@once
async def read_whole_market(look: Look) -> Market:
    usual = await _usual_market(look)
    snapshot, survey = await look.snapshot(), await read_survey(look)
    in_vaults = [v for v in look.venues if v.vault and survey.in_vaults[v.vault]]
    factories = [v for v in look.venues if not v.vault and not _is_established(usual)]
    if look.address in look.chain.quote_assets or not (in_vaults or factories):
        return usual
    extra, unlisted = await _extra_quotes(look)
    logs = log_reader(look.sources, look.chain)
    quotes = {*look.chain.quote_assets, *extra} - {look.address}
    vaulted, made = await asyncio.gather(
        together(venue.search(snapshot, logs, look.address, quotes) for venue in in_vaults),
        together(venue.search(snapshot, logs, look.address, extra) for venue in factories if extra),
    )
    pools = distinct([*survey.found.pools, *vaulted.pools, *made.pools])
    if pools == survey.found.pools and not (made.unread or unlisted or survey.hides_more(pools)):
        return usual
    hidden = (unlisted or vaulted.unread) if survey.hides_more(pools) else None
    market = await _ranked(look, Found(pools, survey.found.unread or hidden), survey.supply)
    if _is_established(market):
        return market
    return replace(market, unread=market.unread or made.unread or unlisted)


@once
async def read_market(look: Look) -> Market:
    """It waits for logs only where they could show a better pool."""
    market, survey = await _usual_market(look), await read_survey(look)
    if not _is_established(market) or survey.hides_more(survey.found.pools):
        return await read_whole_market(look)
    return market


async def _ranked(look: Look, found: Found, supply: int) -> Market:
    prices = await prices_with(look, {pool.quote for pool in found.pools if not pool.is_trap})
    valued = {*look.chain.quote_assets, *prices.unit_usd}
    real = [pool for pool in found.pools if not pool.is_trap]
    pools = [pool for pool in real if pool.quote in valued]
    if all(prices.weight(pool) < _FUNDED for pool in pools):
        pools = [_as_launch(pool, supply) for pool in pools]
    pools.sort(key=lambda pool: -prices.weight(pool, pool.depth))
    unpriced = sum(pool.tokens for pool in real if pool.quote not in valued)
    unread = _UNPRICED if unpriced > sum(pool.tokens for pool in pools) else None
    traps = [pool for pool in found.pools if pool.is_trap]
    return Market(prices.coin_pools, prices.unit_usd, pools, traps, supply, found.unread or unread)


def _as_launch(pool: Pool, supply: int) -> Pool:
    """Launchpads open a pool with tokens alone, which can be bought and then sold back."""
    if pool.is_curve or not supply or 100 * pool.tokens < _LAUNCH_PERCENT * supply:
        return pool
    return replace(pool, depth=max(pool.depth, int(pool.tokens * pool.price)))


def _is_established(market: Market) -> bool:
    return any(pool.is_curve or market.weight(pool) >= ESTABLISHED_USD for pool in market.pools)


async def _extra_quotes(look: Look) -> tuple[set[str], Unread | None]:
    pinned = {asset.address for asset in look.chain.pinned}
    known = {*look.chain.quote_assets, look.address}
    try:
        return {*pinned, *await stock_tokens(look.sources, look.chain)} - known, None
    except UnreadableError as error:
        return pinned - known, error.unread
