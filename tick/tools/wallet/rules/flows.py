"""Whom a wallet's money came from and went to."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from tick.domain.activity import Activity, WalletTransaction, WalletTransfer
from tick.tools.wallet.rules.activity import Worth


@dataclass(slots=True)
class Flow:
    party: str | None
    """None for mints, burns and payers that the chain does not show."""
    first: int
    last: int
    usd: Decimal = Decimal(0)
    transfers: int = 0


def is_trade(tx: WalletTransaction, wallet: str, worth: Worth) -> bool:
    """Unsigned, it must pay: a thief who leaves a worthless token behind has made no trade."""
    traded = [leg for leg in tx.legs if leg.is_trade]
    got = sum(worth(leg) for leg in traded if leg.is_inflow)
    gave = sum(worth(leg) for leg in traded if not leg.is_inflow)
    return bool(traded) and (tx.signer == wallet or 0 < gave < 2 * got)


def payments(
    activity: Activity, worth: Worth
) -> Iterator[tuple[WalletTransaction, WalletTransfer]]:
    for tx in activity.transactions:
        traded = is_trade(tx, activity.wallet, worth)
        yield from ((tx, leg) for leg in tx.legs if not (traded and leg.is_trade))


def sum_flows(activity: Activity, worth: Worth) -> tuple[list[Flow], list[Flow]]:
    """Sources and destinations, largest first. What has no worth makes no flow."""
    sources: dict[str | None, Flow] = {}
    destinations: dict[str | None, Flow] = {}
    for tx, leg in payments(activity, worth):
        if usd := worth(leg):
            found = sources if leg.is_inflow else destinations
            flow = found.setdefault(leg.counterparty, Flow(leg.counterparty, tx.time, tx.time))
            flow.usd, flow.transfers, flow.last = flow.usd + usd, flow.transfers + 1, tx.time
    return _largest_first(sources.values()), _largest_first(destinations.values())


def _largest_first(found: Iterable[Flow]) -> list[Flow]:
    return sorted(found, key=lambda flow: -flow.usd)
