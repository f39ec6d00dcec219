"""The rule, on any chain, that tells liquidity that has migrated from liquidity that was pulled."""

from collections.abc import Awaitable, Callable, Iterable
from typing import NamedTuple

from tick.domain.holders import Holder
from tick.domain.liquidity import WITHDRAWN_TO_LEFT
from tick.domain.unread import Unread, UnreadableError

TokenMovement = tuple[int, str, str | None, str | None]
"""A transfer's block, transaction, sender and recipient."""
_LEAST_BUYS = 2


class Withdrawal(NamedTuple):
    """The withdrawal that emptied a pool."""

    block: int
    tokens: int


async def is_new_market(
    contract: Holder,
    withdrawal: Withdrawal,
    read_transfers: Callable[[], Awaitable[tuple[Iterable[TokenMovement], Unread | None]]],
    *,
    has_money: Callable[[], Awaitable[bool]] | None,
) -> bool:
    """Return whether a contract has replaced the emptied pool as the token's market.

    It must hold a real part of what was withdrawn, and have been traded with since. If
    `read_transfers` reports a gap that could hide such trades, this raises UnreadableError.

    `has_money` says whether the contract can also pay sellers. It is None on Solana, where a
    program may keep its quote asset in any account.
    """
    if contract.balance * WITHDRAWN_TO_LEFT < withdrawal.tokens:
        return False
    transfers, gap = await read_transfers()
    if _is_traded_with(contract.address, withdrawal.block, transfers):
        return has_money is None or await has_money()
    if gap:
        raise UnreadableError.of(gap)
    return False


def _is_traded_with(contract: str, since: int, transfers: Iterable[TokenMovement]) -> bool:
    """Return whether the contract has both received and sold tokens since that block. A vesting
    contract only pays out, and a staking contract only pays back those who paid in earlier."""
    stakers, buys, is_paid = set(), set(), False
    for block, transaction, sender, recipient in transfers:
        if block < since:
            if recipient == contract:
                stakers.add(sender)
        elif recipient == contract:
            is_paid = True
        elif sender == contract and recipient not in stakers:
            buys.add(transaction)
    return is_paid and len(buys) >= _LEAST_BUYS
