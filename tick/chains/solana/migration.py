"""Whether withdrawn liquidity has gone to a market that Tick does not read."""

from collections.abc import Iterable

from tick.chains.migration import TokenMovement, Withdrawal, is_new_market
from tick.chains.solana.holders import read_holders
from tick.chains.solana.token_context import TokenContext
from tick.domain.history import History, LiquidityChange, sender_and_recipient
from tick.domain.holders import HolderKind


async def has_migrated(context: TokenContext, history: History) -> bool:
    """Return whether the largest withdrawal went to a market that Tick does not read."""
    changes = [event for event in history.events if isinstance(event, LiquidityChange)]
    largest = min(changes, key=lambda change: change.amount, default=None)
    if largest is None or largest.amount >= 0:
        return False
    transfers = [
        (event.block, event.transaction, *sender_and_recipient(event))
        for event in history.events
        if not isinstance(event, LiquidityChange)
    ]

    async def read_transfers() -> tuple[Iterable[TokenMovement], None]:
        return transfers, None

    withdrawal = Withdrawal(largest.block, -largest.amount)
    for holder in (await read_holders(context)).largest:
        if holder.kind is HolderKind.CONTRACT and await is_new_market(
            holder, withdrawal, read_transfers, has_money=None
        ):
            return True
    return False
