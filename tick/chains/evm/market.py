"""Where a token trades."""

import asyncio
from collections.abc import Awaitable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from tick.chains.evm.history.transfer_scan import newest_transfers, pool_logs
from tick.chains.evm.pricing import Prices, prices_with, stock_tokens, usual_prices
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.logs.query import is_limit
from tick.chains.evm.token_context import TokenContext
from tick.chains.evm.venues.pool_logs import PoolLogs
from tick.chains.evm.venues.venue import FoundPools, Pool, PoolHints, Venue
from tick.chains.shared_reads import once
from tick.domain.unread import Unread, UnreadableError
from tick.sources.dexscreener import DexScreener

NATIVE_DECIMALS = 18
ESTABLISHED_USD = 5_000
"""Of backing. With this much a token has a market, whatever other pools it has or had."""
# Below this backing no pool can take a usual trade, so an unfunded launch stands for the market.
_FUNDED = 1_000
# The part of the supply that marks a pool as the launch's own, and not a stranger's.
_LAUNCH_PERCENT = 10
_START_SECONDS, _INDEX_SECONDS = 0.5, 1.5
# Up to this many assets, asking each factory about each costs less than its logs.
_FEW_QUOTES = 20
_UNPRICED = Unread(
    "the asset that it trades against has no dollar price here", "Check it elsewhere too."
)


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


@dataclass(frozen=True)
class PoolDiscovery:
    found: FoundPools
    supply: int
    in_vaults: Mapping[str, int]

    def hides_more(self, pools: Sequence[Pool]) -> bool:
        """Whether the vaults hold more of the token outside these pools than the real ones do."""
        seen = sum(pool.tokens for pool in pools if pool.address in self.in_vaults)
        real = sum(pool.tokens for pool in pools if not pool.is_trap)
        # Rounding leaves specks behind in an emptied pool.
        return sum(self.in_vaults.values()) - seen > max(real, self.supply // 10**6)


@once
async def read_market(context: TokenContext) -> Market:
    """It waits for logs only where they could show a better pool."""
    market, whole = await asyncio.gather(_usual_market(context), _whole_if_hidden(context))
    return whole or (market if _is_established(market) else await read_whole_market(context))


@once
async def read_whole_market(context: TokenContext) -> Market:
    if context.address in context.chain.quote_assets:
        return await _usual_market(context)
    vaulted, made = await asyncio.gather(_vaulted(context), _made(context))
    usual, survey = await _usual_market(context), await discover_pools(context)
    pools = distinct([*survey.found.pools, *vaulted.pools, *made.pools])
    if pools == survey.found.pools and not (made.unread or survey.hides_more(pools)):
        return usual
    hidden = vaulted.unread if survey.hides_more(pools) else None
    market = await _ranked(context, FoundPools(pools, survey.found.unread or hidden), survey.supply)
    if _is_established(market):
        return market
    return replace(market, unread=market.unread or made.unread)


@once
async def discover_pools(context: TokenContext) -> PoolDiscovery:
    snapshot, token = await context.snapshot(), context.address
    quotes = [quote for quote in context.chain.quote_assets if quote != token]
    vaults = [venue.vault for venue in context.venues if venue.vault]
    launched = [venue.launched(snapshot, token) for venue in context.venues]
    paired = [venue.pools(snapshot, token, quote) for venue in context.venues for quote in quotes]
    found, supply, held = await asyncio.gather(
        together(map(as_found, [*launched, *paired])),
        snapshot.view(token, erc20.TOTAL_SUPPLY),
        asyncio.gather(*(snapshot.view(token, erc20.BALANCE_OF, vault) for vault in vaults)),
    )
    # The vault's stablecoins back other tokens' pools, and hide no market of their own.
    counted = (0 if token in context.chain.quote_assets else amount or 0 for amount in held)
    return PoolDiscovery(found, supply or 0, dict(zip(vaults, counted, strict=True)))


@once
async def _usual_market(context: TokenContext) -> Market:
    survey, _ = await asyncio.gather(discover_pools(context), usual_prices(context))
    return await _ranked(context, survey.found, survey.supply)


@once
async def _vaulted(context: TokenContext) -> FoundPools:
    """It waits for no price, which saves a token that trades only in a vault a round trip."""
    survey = await discover_pools(context)
    venues = [venue for venue in context.venues if venue.vault and survey.in_vaults[venue.vault]]
    if not venues:
        return FoundPools()
    extra, unlisted = await _extra_quotes(context)
    quotes, logs = {*context.chain.quote_assets, *extra}, pool_logs(context)

    def is_hidden(*parts: FoundPools) -> bool:
        return survey.hides_more(distinct(p for part in (survey.found, *parts) for p in part.pools))

    # The sale waits for a hidden pool, so that search does not wait long for the token's start.
    first = logs.waiting_at_most(_START_SECONDS) if is_hidden() else logs
    found = await _search(context, first, venues, quotes)
    if is_hidden(found):
        wider = logs if found.unread else logs.from_genesis()
        searches = [_search(context, wider, venues, quotes), _named(context, venues, quotes)]
        found = await together(searches)
    if is_hidden(found) and is_limit(found.unread):
        snapshot = await context.snapshot()
        guessed = await together(
            as_found(v.guess(snapshot, context.address, quotes)) for v in venues
        )
        found = replace(found, pools=distinct([*found.pools, *guessed.pools]))
    return replace(found, unread=unlisted or found.unread)


async def _named(context: TokenContext, venues: Sequence[Venue], quotes: set[str]) -> FoundPools:
    snapshot, logs = await context.snapshot(), pool_logs(context)
    listed, transfers = await asyncio.gather(_listed_pools(context), newest_transfers(context))
    leads = PoolHints(listed, transfers)
    named = (venue.follow(snapshot, logs, context.address, quotes, leads) for venue in venues)
    return await together(map(as_found, named))


async def _listed_pools(context: TokenContext) -> Sequence[str]:
    index, listing = context.sources.client(DexScreener), None
    with suppress(UnreadableError, TimeoutError):
        async with asyncio.timeout(_INDEX_SECONDS):
            listing = (
                await index.listing(context.chain, context.address) if index.available else None
            )
    return listing.pools if listing else ()


async def _made(context: TokenContext) -> FoundPools:
    """By factories, against other assets than the usual ones."""
    if _is_established(await _usual_market(context)):
        return FoundPools()
    snapshot, survey = await context.snapshot(), await discover_pools(context)
    # Its market is then probably in a vault, and finding it saves these searches.
    vaulted = await _vaulted(context) if survey.hides_more(survey.found.pools) else FoundPools()
    if _is_established(await _ranked(context, vaulted, survey.supply)):
        return FoundPools()
    extra, unlisted = await _extra_quotes(context)
    venues = [venue for venue in context.venues if not venue.vault]
    if len(extra) > _FEW_QUOTES:
        found = await _search(
            context, pool_logs(context).waiting_at_most(_START_SECONDS), venues, extra
        )
    else:
        asked = (
            venue.pools(snapshot, context.address, quote) for venue in venues for quote in extra
        )
        found = await together(map(as_found, asked))
    return replace(found, unread=found.unread or unlisted)


async def _search(
    context: TokenContext, logs: PoolLogs, venues: Sequence[Venue], quotes: set[str]
) -> FoundPools:
    snapshot = await context.snapshot()
    return await together(venue.search(snapshot, logs, context.address, quotes) for venue in venues)


async def _whole_if_hidden(context: TokenContext) -> Market | None:
    survey = await discover_pools(context)
    return await read_whole_market(context) if survey.hides_more(survey.found.pools) else None


async def _ranked(context: TokenContext, found: FoundPools, supply: int) -> Market:
    prices = await prices_with(context, {pool.quote for pool in found.pools if not pool.is_trap})
    valued = {*context.chain.quote_assets, *prices.unit_usd}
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


async def _extra_quotes(context: TokenContext) -> tuple[set[str], Unread | None]:
    pinned = {asset.address for asset in context.chain.pinned}
    known = {*context.chain.quote_assets, context.address}
    try:
        return {*pinned, *await stock_tokens(context.sources, context.chain)} - known, None
    except UnreadableError as error:
        return pinned - known, error.unread


async def as_found(reading: Awaitable[Sequence[Pool]]) -> FoundPools:
    return FoundPools(await reading)


async def together(readings: Iterable[Awaitable[FoundPools]]) -> FoundPools:
    """One venue's failure leaves the others' pools."""

    async def attempt(reading: Awaitable[FoundPools]) -> FoundPools:
        try:
            return await reading
        except UnreadableError as error:
            return FoundPools(unread=error.unread)

    parts = await asyncio.gather(*map(attempt, readings))
    unread = next((part.unread for part in parts if part.unread), None)
    return FoundPools(distinct(pool for part in parts for pool in part.pools), unread)


def distinct(pools: Iterable[Pool]) -> list[Pool]:
    """The first account of each: a launchpad knows its pool better than a search does."""
    by_id: dict[str, Pool] = {}
    for pool in pools:
        by_id.setdefault(pool.id, pool)
    return list(by_id.values())
