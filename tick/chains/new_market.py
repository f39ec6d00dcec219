"""Whether a contract acts as a token's market once its pool is emptied, on any chain."""

from collections.abc import Iterable

_BUYS = 2


def is_new_market(
    contract: str, emptied_in: int, moves: Iterable[tuple[int, str, str | None, str | None]]
) -> bool:
    """Since that block it has been both paid and bought from. Vesting only pays out, and staking
    pays back those who had paid in. `moves` are blocks, transactions, senders and recipients."""
    stakers, buys, is_paid = set(), set(), False
    for block, transaction, sender, recipient in moves:
        if block < emptied_in:
            if recipient == contract:
                stakers.add(sender)
        elif recipient == contract:
            is_paid = True
        elif sender == contract and recipient not in stakers:
            buys.add(transaction)
    return is_paid and len(buys) >= _BUYS
