"""What happened when Tick tried to buy a token and sell it again. Percents run to 100."""

from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum

from tick.domain.figure import Source
from tick.domain.unread import Unread

TRIAL_USD = 100


@dataclass(frozen=True)
class Trial:
    """Where and at what size the trade was tried."""

    source: Source
    venue: str
    pool: str
    size: Decimal
    """In dollars, unless `coin` is set."""
    coin: str | None = None
    """The native coin's symbol, where it has no dollar price and so measures the size."""
    reduced: bool = False
    """The pool is too thin for the usual size."""
    limited: bool = False
    """A buy of the usual size failed, and this smaller one worked."""


class Scenario(StrEnum):
    """Each value reads as the opening of a sentence."""

    HOUR = "an hour after the buy"
    DAY = "a day after the buy"
    MONTH = "a month after the buy"
    ANOTHER_BUY = "after another wallet's buy"
    REPEATED = "after selling a part"
    LARGER = "with a larger buy"
    HOLDERS = "for real holders"


LATER = (Scenario.HOUR, Scenario.DAY, Scenario.MONTH)


@dataclass(frozen=True)
class ScenarioResult:
    """The sale once more, where a trap that passes the usual test would spring."""

    occasion: Scenario
    left_share: Decimal
    """Of the tokens bought, those still in the wallet."""
    sold_share: Decimal
    """Of those left. Zero where every sale failed."""
    loss: Decimal | None


@dataclass(frozen=True)
class PoolHook:
    """Code that Tick does not know, which runs inside each swap of the pool."""

    address: str
    alters_amounts: bool
    """If not, it can only refuse a swap."""


@dataclass(frozen=True)
class HoldersTried:
    """A sample of real holders, without the dev, its wallets and the pools."""

    source: Source
    tried: int
    """Zero where none was found. One whose simulation shows nothing is not counted."""
    failed: int
    """Of `tried`, the frozen ones included."""
    frozen: int = 0
    """Of `failed`, those whom the chain's own record shows as frozen."""
    example: str | None = None
    """One of those that failed."""
    only_transfers: bool = False
    """A transfer was simulated in place of a sale."""
    emptied: int = 0
    """Of `failed`, those whose tokens vanished with no transfer on record."""


@dataclass(frozen=True)
class RecentSales:
    source: Source
    sellers: int
    """Different wallets, independent of the dev, that sold in the latest trades read."""


@dataclass(frozen=True, kw_only=True)
class HolderEvidence:
    """What real wallets show, beside the trial. None is not looked for."""

    holders: HoldersTried | Unread | None = None
    recent_sales: RecentSales | Unread | None = None


@dataclass(frozen=True)
class RoundTrip(HolderEvidence):
    trial: Trial
    loss: Decimal
    """With tax and pool fees, without gas."""
    tax: Decimal | None
    """Of the buy and the sale together. None where it could not be told from the rest."""
    pool_fee: Decimal
    """Of each swap."""
    price_impact: Decimal
    """Of the buy. Selling straight back reverses it, so it is no part of the loss."""
    sold_share: Decimal = Decimal(100)
    """Of the tokens bought, where selling all of them failed."""
    transfer_failed: bool = False
    executed: bool = True
    """False where the amounts come from the pool's own formula. Only real wallets clear that."""
    gap: Unread | None = None
    """Something unread that could hide a trap, and so keeps the sale from clearing."""
    levy: Decimal = Decimal(0)
    """What a pool's hook or a launch's creator kept, of the buy and the sale together."""
    left_share: Decimal = Decimal(100)
    """Of the tokens bought, those still in the wallet when it came to sell."""
    retrials: tuple[ScenarioResult, ...] = ()
    delayed: bool = False
    """The sale failed soon after the buy. These figures are of one an hour later."""
    same_block_failed: bool = False
    hook: PoolHook | None = None
    avoided_hook: PoolHook | None = None
    """Of a deeper pool that was not judged, since anyone can open a pool on any token."""
    by_contract: bool = False
    """The node cannot simulate transactions, so a contract made both trades within one call."""


@dataclass(frozen=True)
class Quoted(HolderEvidence):
    """An aggregator's price for a buy and for selling it back. Only real wallets clear that."""

    source: Source
    aggregator: str
    """Code-written: "Jupiter"."""
    size: Decimal
    """In dollars."""
    loss: Decimal
    """With tax and pool fees, without the aggregator's own fee or the price impact it reports."""
    gap: Unread | None = None
    includes_impact: bool = False
    """It reports no price impact, so a thin pool alone can explain any loss."""


@dataclass(frozen=True)
class SaleFailed(HolderEvidence):
    """Buying works and getting out does not."""

    trial: Trial
    reason: str
    """A code-written clause: "selling the same tokens failed"."""


@dataclass(frozen=True)
class BuyFailed(HolderEvidence):
    """It shows nothing about selling: trading may not be open yet."""

    trial: Trial


@dataclass(frozen=True)
class NoPool(HolderEvidence):
    source: Source
    venues: tuple[str, ...]
    """The names of those that were read."""
    only_empty: bool = False
    """There is a pool, with next to nothing in it."""


@dataclass(frozen=True)
class Unpriced(HolderEvidence):
    """The round trip could not be read, though real wallets may still show a trap."""

    unread: Unread


@dataclass(frozen=True)
class Unwrapped(HolderEvidence):
    """The chain's wrapped coin was made from the coin, and turned back into it."""

    source: Source


@dataclass(frozen=True)
class TransfersBlocked:
    """The token's own state stops every transfer, so no trade needs trying."""

    source: Source
    reason: str
    """A code-written clause: "transfers are paused"."""


Sale = (
    RoundTrip | Quoted | SaleFailed | BuyFailed | NoPool | Unpriced | Unwrapped | TransfersBlocked
)
