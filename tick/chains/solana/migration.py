"""Whether withdrawn liquidity has gone to a market that Tick does not read."""

from tick.chains.solana.holders import read_holders
from tick.chains.solana.look import Look
from tick.domain.history import Event, History, LiquidityChange, Trade, Transfer
from tick.domain.holders import HolderKind
from tick.domain.liquidity import BUYS_OF_A_NEW_MARKET, WITHDRAWN_TO_LEFT


async def has_migrated(look: Look, history: History) -> bool:
    """A program holds a real part of the largest withdrawal, and has been bought from since."""
    changes = [event for event in history.events if isinstance(event, LiquidityChange)]
    withdrawal = min(changes, key=lambda change: change.amount, default=None)
    if withdrawal is None or withdrawal.amount >= 0:
        return False
    since = [event for event in history.events if event.block >= withdrawal.block]
    return any(
        len({event.transaction for event in since if _payer(event) == holder.address})
        >= BUYS_OF_A_NEW_MARKET
        for holder in (await read_holders(look)).largest
        if holder.kind is HolderKind.CONTRACT
        and holder.balance * WITHDRAWN_TO_LEFT >= -withdrawal.amount
    )


def _payer(event: Event) -> str | None:
    if isinstance(event, Trade):
        return event.pool if event.is_buy else None
    return event.sender if isinstance(event, Transfer) else None
