"""Whether withdrawn liquidity has gone to a market that Tick does not read."""

from tick.chains.new_market import is_new_market
from tick.chains.solana.holders import read_holders
from tick.chains.solana.token_context import TokenContext
from tick.domain.history import History, LiquidityChange, sender_and_recipient
from tick.domain.holders import HolderKind
from tick.domain.liquidity import WITHDRAWN_TO_LEFT


async def has_migrated(context: TokenContext, history: History) -> bool:
    """A program holds a real part of the largest withdrawal, and has been traded with since."""
    changes = [event for event in history.events if isinstance(event, LiquidityChange)]
    withdrawal = min(changes, key=lambda change: change.amount, default=None)
    if withdrawal is None or withdrawal.amount >= 0:
        return False
    moves = [
        (event.block, event.transaction, *sender_and_recipient(event))
        for event in history.events
        if not isinstance(event, LiquidityChange)
    ]
    return any(
        is_new_market(holder.address, withdrawal.block, moves)
        for holder in (await read_holders(context)).largest
        if holder.kind is HolderKind.CONTRACT
        and holder.balance * WITHDRAWN_TO_LEFT >= -withdrawal.amount
    )
