"""Plain payments in SOL."""

from collections import Counter
from collections.abc import Iterator

from tick.chains.solana.addresses import SYSTEM_PROGRAM
from tick.chains.solana.history.apportion import pair_off
from tick.chains.solana.history.pool_legs import VENUE_OF_PROGRAM
from tick.chains.solana.history.transaction import Transaction
from tick.domain.history import Transfer
from tick.domain.quote import NATIVE

# By instruction: where its recipient is. Creating an account pays it like a transfer.
_PAYING = {b"\x00\0\0\0": 1, b"\x02\0\0\0": 1, b"\x0b\0\0\0": 2}
_CREATE, _OWNER = b"\0\0\0\0", slice(20, 52)


def payments(transaction: Transaction, pools: set[str]) -> Iterator[Transfer]:
    """Rent and wrapping are none. `pools` are those that the transaction dealt with."""
    unexplained, rented = Counter(transaction.gains), set(transaction.holdings)
    for call in transaction.calls:
        if call.program != SYSTEM_PROGRAM or not (place := _PAYING.get(call.data[:4])):
            continue
        recipient, lamports = call.account(place), call.number(4)
        if recipient and call.data[:4] == _CREATE and any(call.data[_OWNER]):
            rented.add(recipient)
        if not recipient or recipient in rented or recipient == call.accounts[0]:
            continue
        unexplained[call.accounts[0]] += lamports
        unexplained[recipient] -= lamports
        in_trade = any(caller.program in VENUE_OF_PROGRAM for caller in call.callers())
        if lamports and not in_trade and pools.isdisjoint((recipient, call.accounts[0])):
            yield Transfer(*transaction.stamp, NATIVE, call.accounts[0], recipient, lamports)
    if not pools:
        yield from _unannounced(transaction, unexplained, rented)


def _unannounced(
    transaction: Transaction, unexplained: Counter[str], rented: set[str]
) -> Iterator[Transfer]:
    """A program can pay out of its own account, and wrapped SOL can be unwrapped to a stranger."""
    changes: Counter[str] = Counter()
    for key, gain in unexplained.items():
        holding = transaction.holdings.get(key)
        if gain < 0 or key not in rented:
            changes[holding.owner if holding else key] += gain
    for sender, recipient, lamports in pair_off(changes):
        if sender and recipient:
            yield Transfer(*transaction.stamp, NATIVE, sender, recipient, lamports)
