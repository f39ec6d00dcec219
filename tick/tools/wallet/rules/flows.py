"""Tells a wallet's payments from its trades, and sums the payments by counterparty."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from tick.domain.activity import Activity, WalletTransaction, WalletTransfer
from tick.tools.wallet.rules.activity import UsdValue


@dataclass(slots=True)
class CounterpartyFlow:
    party: str | None
    """None for mints, burns and payers that the chain does not show."""
    first: int
    last: int
    usd: Decimal = Decimal(0)
    count: int = 0


def is_trade(tx: WalletTransaction, wallet: str, usd_of: UsdValue) -> bool:
    """Return whether the transaction is a trade.

    If the wallet did not sign it, it must get back over half of what it gave: a thief who leaves a
    worthless token behind has made no trade.
    """
    traded = [transfer for transfer in tx.transfers if transfer.is_trade]
    got = sum(usd_of(transfer) for transfer in traded if transfer.is_inflow)
    gave = sum(usd_of(transfer) for transfer in traded if not transfer.is_inflow)
    return bool(traded) and (tx.signer == wallet or 0 < gave < 2 * got)


def payments(
    activity: Activity, usd_of: UsdValue
) -> Iterator[tuple[WalletTransaction, WalletTransfer]]:
    for tx in activity.transactions:
        traded = is_trade(tx, activity.wallet, usd_of)
        yield from ((tx, t) for t in tx.transfers if not (traded and t.is_trade))


def sum_flows(
    activity: Activity, usd_of: UsdValue
) -> tuple[list[CounterpartyFlow], list[CounterpartyFlow]]:
    """Return the sources and the destinations, largest first. Worthless transfers are skipped."""
    sources: dict[str | None, CounterpartyFlow] = {}
    destinations: dict[str | None, CounterpartyFlow] = {}
    for tx, transfer in payments(activity, usd_of):
        if usd := usd_of(transfer):
            found = sources if transfer.is_inflow else destinations
            flow = found.setdefault(
                transfer.counterparty, CounterpartyFlow(transfer.counterparty, tx.time, tx.time)
            )
            flow.usd, flow.count, flow.last = flow.usd + usd, flow.count + 1, tx.time
    return _largest_first(sources.values()), _largest_first(destinations.values())


def _largest_first(found: Iterable[CounterpartyFlow]) -> list[CounterpartyFlow]:
    return sorted(found, key=lambda flow: -flow.usd)
