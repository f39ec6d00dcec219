"""Whether withdrawn liquidity has gone to a market that Tick does not read."""

import asyncio

from tick.chains.evm.custody.removal import Removal
from tick.chains.evm.holders import read_holders
from tick.chains.evm.identify import claimed_assets
from tick.chains.evm.market import ESTABLISHED_USD, Market
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.logs.query import is_limit
from tick.chains.evm.simulation.holder_sample import latest_moves
from tick.chains.evm.token_context import TokenContext
from tick.chains.new_market import is_new_market
from tick.domain.holders import Holder, HolderKind
from tick.domain.liquidity import WITHDRAWN_TO_LEFT
from tick.domain.unread import UnreadableError
from tick.sources.dexscreener import DexScreener

# Of the tokens withdrawn. Whatever its design, a market keeps its tokens in some contract.
_LEAST_PERCENT = 1
_MOST_CONTRACTS = 8
_LEAST_USD = 100


async def has_migrated(context: TokenContext, market: Market, removal: Removal) -> bool:
    """It raises where a failed read leaves that open."""
    holders, least = await read_holders(context), removal.tokens * _LEAST_PERCENT // 100
    read = {context.address, *(pool.address for pool in (*market.pools, *market.traps))}
    contracts = [
        holder
        for holder in holders.largest
        if holder.kind in (HolderKind.CONTRACT, HolderKind.POOL)
        and holder.address not in read
        and holder.balance > least
    ][:_MOST_CONTRACTS]
    gone_usd = int(2 * market.weight(removal.pool, removal.quote))
    enough_usd = max(_LEAST_USD, min(gone_usd // WITHDRAWN_TO_LEFT, ESTABLISHED_USD))
    trading = (_trades(context, market, each, removal, enough_usd) for each in contracts)
    if any(await asyncio.gather(*trading)):
        return True
    unseen = holders.unread if holders.unseen_each > least else None
    # An index alone proves nothing: it may yet show the emptied pool as it was.
    if (contracts or unseen) and await _listed_usd(context) >= enough_usd:
        return True
    if unseen:
        raise UnreadableError.of(unseen)
    return False


async def _trades(
    context: TokenContext, market: Market, contract: Holder, removal: Removal, enough_usd: int
) -> bool:
    """A pair with money in it, or a vault with money that has since been traded with."""
    snapshot, address = await context.snapshot(), contract.address
    assets = await claimed_assets(snapshot.node, address, snapshot.block)
    if assets and context.address in assets:
        (other,) = set(assets) - {context.address}
        held = await snapshot.view(other, erc20.BALANCE_OF, address) or 0
        usd = market.usd(other, 2 * held)
        return held > 0 if usd is None else usd >= enough_usd
    if contract.balance * WITHDRAWN_TO_LEFT < removal.tokens:
        return False
    moves, outage = await latest_moves(context)
    parties = ((move.block, move.transaction, move.sender, move.recipient) for move in moves)
    if is_new_market(address, removal.block, parties):
        return await _has_money(context, market, address, enough_usd)
    if outage and not is_limit(outage):
        raise UnreadableError.of(outage)
    return False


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
