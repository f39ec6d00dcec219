"""False alarms of the poisoning check on honest wallets, each with a thousand random payees and as
many strangers who sent it dust.

python -m evals.poisoning.false_alarms [BOOKS]
"""

import random
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from decimal import Decimal

from solders.pubkey import Pubkey

from tick.domain.activity import Activity, WalletTransaction, WalletTransfer
from tick.domain.check import Check
from tick.domain.figure import METHOD
from tick.tools.wallet.rules.poisoning import poisoning_of
from tick.tools.wallet.rules.poisoning_check import check_poisoning

PAYEES = 1_000
ADDRESSES: dict[str, Callable[[random.Random], str]] = {
    "hex": lambda chance: "0x" + chance.randbytes(20).hex(),
    "base58": lambda chance: str(Pubkey(chance.randbytes(32))),
}
_WALLET = "wallet"


def payment(payee: str) -> WalletTransaction:
    return WalletTransaction("", 0, 0, [WalletTransfer("dollar", 100, False, payee)], _WALLET)


def dust(stranger: str) -> WalletTransaction:
    return WalletTransaction("", 0, 0, [WalletTransfer("dollar", 1, True, stranger)], stranger)


def judged(transactions: Sequence[WalletTransaction]) -> Check:
    activity = Activity(_WALLET, METHOD, 0, 0, transactions)
    return check_poisoning(poisoning_of(activity, lambda leg: Decimal(leg.amount)))


def alarms(family: str, books: int) -> Counter[str]:
    """Count the address books that end with each severity."""
    chance, address = random.Random(family), ADDRESSES[family]
    checks = (
        judged([make(address(chance)) for make in (payment, dust) for _ in range(PAYEES)])
        for _ in range(books)
    )
    return Counter(check.severity or check.status for check in checks)


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 2_000
    for name in ADDRESSES:
        found = alarms(name, count)
        print(f"{name}: of {count} books, {found['high']} high and {found['info']} information")
