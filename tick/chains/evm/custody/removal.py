"""Detects that a token's main pool was emptied, and whether its liquidity moved elsewhere."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from operator import attrgetter

from tick.chains.evm.holders import read_holders
from tick.chains.evm.identify import claimed_assets
from tick.chains.evm.market import ESTABLISHED_USD, Market
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.logs.query import is_limit
from tick.chains.evm.simulation.holder_sales import latest_transfers
from tick.chains.evm.token_context import TokenContext
from tick.chains.evm.venues.pool_logs import LpChange
from tick.chains.evm.venues.venue import Pool
from tick.chains.migration import TokenMovement, Withdrawal, is_new_market
from tick.domain.holders import Holder, HolderKind
from tick.domain.liquidity import WITHDRAWN_TO_LEFT
from tick.domain.unread import Unread, UnreadableError
from tick.sources.dexscreener import DexScreener

# A market of any design keeps its tokens in some contract. One that holds less than this share of
# the withdrawn tokens is ignored.
_LEAST_PERCENT_MOVED = 1
_MOST_CONTRACTS = 8
_LEAST_USD = 100
# Anyone can fill a pool with borrowed coins and empty it, but a share of the token is hard to get.
_LEAST_PERCENT_OF_SUPPLY = 5


@dataclass(frozen=True)
class Removal:
    pool: Pool
    block: int
    """The block of the largest withdrawal."""
    tokens: int
    quote: int
    """Raw units, like `tokens`. Zero if the logs do not give the amount."""


def removal_of(market: Market, pool: Pool, changes: Sequence[LpChange]) -> Removal | None:
    """Return the removal, if this pool was the token's main market and has been emptied."""
    tokens, quote = (_withdrawn(changes, attrgetter(side)) for side in ("tokens", "quote"))
    elsewhere = sum(other.tokens for other in market.pools if other.id != pool.id)
    was_the_market = tokens > elsewhere and 100 * tokens >= _LEAST_PERCENT_OF_SUPPLY * market.supply
    emptied = quote > WITHDRAWN_TO_LEFT * pool.backing or pool not in market.live
    if not (was_the_market and emptied):
        return None
    return Removal(pool, min(changes, key=attrgetter("tokens")).block, tokens, quote)


def _withdrawn(changes: Sequence[LpChange], amount: Callable[[LpChange], int]) -> int:
    """Return the fall from the pool's peak to its last level. Levels are taken at the end of each
    block, so that liquidity added and removed within one block does not count."""
    by_block: Counter[int] = Counter()
    for change in changes:
        by_block[change.block] += amount(change)
    levels = list(accumulate((by_block[block] for block in sorted(by_block)), initial=0))
    return max(levels) - levels[-1]


async def has_migrated(context: TokenContext, market: Market, removal: Removal) -> bool:
    """Return whether the liquidity went to a market that Tick does not read. Raise UnreadableError
    if a failed read leaves that open."""
    holders, least = await read_holders(context), removal.tokens * _LEAST_PERCENT_MOVED // 100
    known = {context.address, *(pool.address for pool in (*market.pools, *market.traps))}
    contracts = [
        holder
        for holder in holders.largest
        if holder.kind in (HolderKind.CONTRACT, HolderKind.POOL)
        and holder.address not in known
        and holder.balance > least
    ][:_MOST_CONTRACTS]
    gone_usd = int(2 * market.weight(removal.pool, removal.quote))
    enough_usd = max(_LEAST_USD, min(gone_usd // WITHDRAWN_TO_LEFT, ESTABLISHED_USD))
    trading = (_is_market(context, market, each, removal, enough_usd) for each in contracts)
    if any(await asyncio.gather(*trading)):
        return True
    unseen = holders.unread if holders.unseen_each > least else None
    # An indexer alone proves nothing, since it may still show the pool as it was before the
    # removal.
    if (contracts or unseen) and await _listed_usd(context) >= enough_usd:
        return True
    if unseen:
        raise UnreadableError.of(unseen)
    return False


async def _is_market(
    context: TokenContext, market: Market, contract: Holder, removal: Removal, enough_usd: int
) -> bool:
    """Return whether the contract is a funded pair, or a funded vault that has since been traded
    with."""
    snapshot, address = await context.snapshot(), contract.address
    assets = await claimed_assets(snapshot.node, address, snapshot.block)
    if assets and context.address in assets:
        (other,) = set(assets) - {context.address}
        held = await snapshot.view(other, erc20.BALANCE_OF, address) or 0
        usd = market.usd(other, 2 * held)
        return held > 0 if usd is None else usd >= enough_usd

    async def read_transfers() -> tuple[Iterable[TokenMovement], Unread | None]:
        transfers, gap = await latest_transfers(context)
        movements = [
            (each.block, each.transaction, each.sender, each.recipient) for each in transfers
        ]
        return movements, None if is_limit(gap) else gap

    return await is_new_market(
        contract,
        Withdrawal(removal.block, removal.tokens),
        read_transfers,
        has_money=partial(_has_money, context, market, address, enough_usd),
    )


async def _has_money(context: TokenContext, market: Market, vault: str, enough_usd: int) -> bool:
    snapshot, assets = await context.snapshot(), context.chain.quote_assets
    coins, tokens = await asyncio.gather(
        snapshot.node.balance(vault, snapshot.block),
        asyncio.gather(*(snapshot.view(asset, erc20.BALANCE_OF, vault) for asset in assets)),
    )
    held = [(context.chain.wrapped_native or "", coins), *zip(assets, tokens, strict=True)]
    values = (market.usd(asset, 2 * amount) for asset, amount in held if amount)
    return any(usd is None or usd >= enough_usd for usd in values)


async def _listed_usd(context: TokenContext) -> int:
    index = context.sources.client(DexScreener)
    listing = await index.listing(context.chain, context.address) if index.available else None
    return int(listing.liquidity_usd or 0) if listing else 0
