"""Whether a mint can be sold: a priced round trip, and what real wallets show."""

import asyncio
from dataclasses import replace

from tick.chains.solana.conditions import why_transfers_fail
from tick.chains.solana.discovery import VENUE_NAMES, find_pools
from tick.chains.solana.history.token_history import TokenPast
from tick.chains.solana.market import Valued, ranked_pools
from tick.chains.solana.powers import unread_extensions
from tick.chains.solana.simulation.holder_simulation import read_witnesses
from tick.chains.solana.simulation.round_trip import by_aggregator, by_formula
from tick.chains.solana.token_context import TokenContext, attempt
from tick.domain.sale import (
    TEST_BUY_USD,
    BuyFailed,
    NoPool,
    Quoted,
    RoundTrip,
    Sale,
    TransfersBlocked,
    Unpriced,
)
from tick.domain.unread import Unread

_Priced = RoundTrip | Quoted | BuyFailed | NoPool | Unpriced
_EMPTY_USD = 1
_QUOTE_SECONDS = 3


async def try_sale(context: TokenContext, past: TokenPast) -> Sale:
    extensions = (await context.mint()).extensions
    if reason := why_transfers_fail(extensions):
        return TransfersBlocked((await context.snapshot()).source, reason)
    priced, seen = await asyncio.gather(attempt(_price(context)), read_witnesses(context, past))
    sale = Unpriced(priced) if isinstance(priced, Unread) else priced
    if isinstance(sale, RoundTrip | Quoted):
        sale = replace(sale, gap=seen.gap or unread_extensions(extensions))
    return replace(sale, holders=seen.holders, recent_sales=seen.recent_sales)


async def _price(context: TokenContext) -> _Priced:
    ranked, source = await ranked_pools(context), (await context.snapshot()).source
    fee = await context.transfer_fee()
    live = [valued for valued in ranked if not _is_empty(valued)]
    if live and (priced := by_formula(live[0], fee, source)):
        return priced
    quoted = await attempt(
        by_aggregator(context, live[0].backing if live else None), _QUOTE_SECONDS
    )
    if isinstance(quoted, Quoted):
        return quoted
    for valued in live[1:]:
        usable = not valued.is_trap and (valued.backing or 0) >= TEST_BUY_USD
        if usable and isinstance(priced := by_formula(valued, fee, source), RoundTrip):
            return priced
    if live:
        return Unpriced(quoted)
    if unread := (await find_pools(context)).unread:
        return Unpriced(unread)
    return NoPool(source, VENUE_NAMES, only_empty=bool(ranked))


def _is_empty(valued: Valued) -> bool:
    """A new curve holds nothing yet, and still sells and buys back."""
    pool, backing = valued.pool, valued.backing
    if pool.is_curve:
        return False
    return pool.redeemed or not pool.quote.reserve or (backing is not None and backing < _EMPTY_USD)
