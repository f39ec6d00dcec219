"""Works out a token's tax rate from what a transfer delivered."""

from collections.abc import Sequence
from decimal import Decimal

from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.calls import Log
from tick.domain.amounts import share

_MOST_PLACES = 6


def tax_rate(kept: int, amount: int) -> Decimal:
    """Return the roundest percentage that explains `kept`. Tokens round each part of a tax to a
    whole unit, so plain division would turn 10% into 9.9999%, which has a lower severity."""
    slack = min(max(1, amount // 10**4), 8) + amount // 10**9
    # Tokens that count in shares lose a unit or two on every transfer.
    if kept <= 0 or kept < slack:
        return Decimal(0)
    if kept >= amount:
        return Decimal(100)
    exact = share(kept, amount)
    for places in range(_MOST_PLACES + 1):
        rate = round(exact, places)
        if rate < 100 and abs(rate * amount / 100 - kept) < slack:
            return rate
    return exact


def delivered(
    token: str, sender: str, recipient: str, sent: int, arrived: int, logs: Sequence[Log]
) -> int:
    """Return what arrived, less what a reflection token paid back out of the same transfer's tax.
    The token's own log may raise a measured tax, but can never lower or invent one."""
    declared: int = sum(
        amount
        for source, target, amount in erc20.TRANSFERRED.emitted(token, logs)
        if (source, target) == (sender, recipient)
    )
    taxed = tax_rate(sent - arrived, sent) > 0
    return min(arrived, declared) if taxed and declared else arrived
