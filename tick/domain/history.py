"""What happened to a token and to the wallets around it. Amounts are raw units, times are
Unix seconds, and every address is an owner, never a token account."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from tick.domain.figure import Source
from tick.domain.liquidity import Liquidity
from tick.domain.unread import Unread

BUSY_TRANSACTIONS = 1_000
"""Exchanges and bridges pass it within days; a person, or a launch's paymaster, hardly ever."""


@dataclass(frozen=True, slots=True)
class Event:
    transaction: str
    block: int
    time: int


@dataclass(frozen=True, slots=True)
class Transfer(Event):
    """A plain move: no leg of a trade, a tax or a liquidity change."""

    asset: str
    """A token's address, or NATIVE."""
    sender: str | None
    """None for a mint."""
    recipient: str | None
    """None for a burn."""
    amount: int


@dataclass(frozen=True, slots=True)
class Trade(Event):
    trader: str
    """Whose tokens they are: not a router, a sponsor or a fee payer."""
    pool: str
    is_buy: bool
    amount: int
    quote: str | None
    quote_amount: int | None
    pool_is_guessed: bool = False
    """Only the shape of the swap says that `pool` is one, and anyone can stage that."""


@dataclass(frozen=True, slots=True)
class LiquidityChange(Event):
    provider: str
    pool: str
    amount: int
    """Of the token; negative when withdrawn."""


@dataclass(frozen=True, slots=True)
class Launch(Event):
    """The token's creation."""

    token: str
    deployer: str
    """The wallet behind it: not a factory, a bundler or a fee recipient."""
    is_exact: bool = True
    """False where its first transfer stands for a creation that could not be found."""


@dataclass(frozen=True)
class History:
    source: Source
    events: Sequence[Transfer | Trade | LiquidityChange]
    """In the chain's order, from successful transactions only."""
    unread_between: tuple[int, int] | None = None
    """The times between which a bounded scan read nothing. It reads from the launch forward
    and from the head backward; one that never reached the launch has zero as its first time."""
    unread: Unread | None = None
    """Why the scan left that gap, and what would close it."""


@dataclass(frozen=True, slots=True)
class Funding(Event):
    """A wallet's first money, dust aside, in the native coin or a stablecoin."""

    wallet: str
    funder: str
    asset: str
    amount: int
    usd: Decimal | None
    funder_is_exchange: bool
    funder_is_busy: bool
    """It deals with so many wallets that paying two of them links nothing, unless it is the dev."""


@dataclass(frozen=True)
class EarlierLaunch:
    """Another token by the same dev."""

    launch: Launch
    symbol: str | None
    dev_sold: tuple[Decimal, Decimal] | None
    """Percent of supply: the least, and the most that what was not read allows."""
    liquidity: Liquidity | Unread


def ends_of(event: Trade | Transfer) -> tuple[str | None, str | None]:
    """Whom the tokens left, and whom they reached."""
    if isinstance(event, Transfer):
        return event.sender, event.recipient
    return (event.pool, event.trader) if event.is_buy else (event.trader, event.pool)
