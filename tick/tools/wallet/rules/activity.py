"""What the rules share about a wallet's activity: how far back it was read, and its value."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache

from tick.domain.activity import Activity, TransferKind, WalletTransfer
from tick.domain.figure import Figure
from tick.domain.holding import NO_MARKET, Appraisal
from tick.domain.unread import Unread

DAY = 86_400
# A read that does not reach this far back clears nothing.
LEAST_WINDOW = 7 * DAY

Worth = Callable[[WalletTransfer], Decimal]
"""In dollars at today's price; nothing for an asset that has none."""


@dataclass(frozen=True)
class Window:
    words: str
    """Opens a sentence."""
    figures: dict[str, Figure]
    too_short: Unread | None = None


def moment(label: str, time: int, activity: Activity) -> Figure:
    return Figure.time(label, datetime.fromtimestamp(time, UTC), activity.source)


def window_of(activity: Activity, part: TransferKind, key: str) -> Window:
    if not (gap := activity.gap_in(part)):
        return Window("In the wallet's whole history", {})
    figures = {key: moment("Read in full since", gap.until, activity)}
    if gap.until <= activity.now - LEAST_WINDOW:
        return Window(f"Since {{{key}}}, as far back as was read in full", figures)
    return Window(f"In what was read, which is whole only since {{{key}}}", figures, gap.unread)


class Valuation:
    def __init__(self, appraisals: Mapping[str, Appraisal]) -> None:
        self.appraisals = appraisals
        self.usd = cache(lambda asset, amount: appraisals[asset].usd(amount))

    def worth(self, leg: WalletTransfer) -> Decimal:
        """Nothing for what has no price."""
        return (leg.asset in self.appraisals and self.usd(leg.asset, leg.amount)) or Decimal(0)

    def failure(self, assets: Iterable[str]) -> Unread | None:
        """Why one of these, which may have a market, has no price."""
        prices = (self.appraisals[asset].price for asset in assets)
        return next((p for p in prices if isinstance(p, Unread) and p != NO_MARKET), None)


def assets_in(activity: Activity) -> dict[str, int]:
    """Each with its largest amount. Those that the wallet chose to move come first, since anyone
    can put the others into its history."""
    largest: dict[str, int] = {}
    for tx in sorted(activity.transactions, key=lambda d: (d.signer != activity.wallet, -d.time)):
        for leg in tx.legs:
            largest[leg.asset] = max(leg.amount, largest.get(leg.asset, 0))
    return largest
