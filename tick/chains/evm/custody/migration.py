"""Whether withdrawn liquidity has gone to a market that Tick does not read."""

import asyncio

from tick.chains.evm import erc20
from tick.chains.evm.buyers import latest_moves
from tick.chains.evm.custody.removal import Removal
from tick.chains.evm.holders import read_holders
from tick.chains.evm.identify import claimed_assets
from tick.chains.evm.look import Look
from tick.chains.evm.market import ESTABLISHED_USD, Market
from tick.domain.holders import Holder, HolderKind
from tick.domain.liquidity import BUYS_OF_A_NEW_MARKET, WITHDRAWN_TO_LEFT
from tick.domain.unread import UnreadableError
from tick.sources.dexscreener import DexScreener

# Of the tokens withdrawn. Whatever its design, a market keeps its tokens in some contract.
_LEAST_PERCENT = 1
_MOST_CONTRACTS = 8
_LEAST_USD = 100


async def has_migrated(look: Look, market: Market, removal: Removal) -> bool:
    """It raises where a failed read leaves that open."""
    holders, least = await read_holders(look), removal.tokens * _LEAST_PERCENT // 100
    read = {look.address, *(pool.address for pool in (*market.pools, *market.traps))}
    contracts = [
        holder
        for holder in holders.largest
        if holder.kind in (HolderKind.CONTRACT, HolderKind.POOL)
        and holder.address not in read
        and holder.balance > least
    ][:_MOST_CONTRACTS]
    gone_usd = int(2 * market.weight(removal.pool, removal.quote))
    enough_usd = max(_LEAST_USD, min(gone_usd // WITHDRAWN_TO_LEFT, ESTABLISHED_USD))
    trading = (_trades(look, market, each, removal, enough_usd) for each in contracts)
    if any(await asyncio.gather(*trading)):
        return True
    unseen = holders.unread if holders.unseen_each > least else None
    # An index alone proves nothing: it may yet show the emptied pool as it was.
    if (contracts or unseen) and await _listed_usd(look) >= enough_usd:
        return True
    if unseen:
        raise UnreadableError(unseen.cause, unseen.remedy)
    return False


async def _trades(
    look: Look, market: Market, contract: Holder, removal: Removal, enough_usd: int
) -> bool:
    """A pair with money in it, or a vault that has since been both paid and bought from."""
    snapshot, address = await look.snapshot(), contract.address
    assets = await claimed_assets(snapshot.node, address, snapshot.block)
    if assets and look.address in assets:
        (other,) = set(assets) - {look.address}
        held = await snapshot.view(other, erc20.BALANCE_OF, address) or 0
        usd = market.usd(other, 2 * held)
        return held > 0 if usd is None else usd >= enough_usd
    if contract.balance * WITHDRAWN_TO_LEFT < removal.tokens:
        return False
    moves, outage = await latest_moves(look)
    since = [move for move in moves if move.block >= removal.block]
    buys = {move.transaction for move in since if move.sender == address}
    if len(buys) >= BUYS_OF_A_NEW_MARKET and any(move.recipient == address for move in since):
        return True
    if outage:
        raise UnreadableError(outage.cause, outage.remedy)
    return False


async def _listed_usd(look: Look) -> int:
    index = look.sources.client(DexScreener)
    listing = await index.listing(look.chain, look.address) if index.available else None
    return int(listing.liquidity_usd or 0) if listing else 0
