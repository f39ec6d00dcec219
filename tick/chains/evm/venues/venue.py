"""What every venue and pool can be asked."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from typing import Protocol

from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.hook import Hook
from tick.config.chain import Chain
from tick.sources.evm_calls import Call, Log

TRADE_GAS = 5_000_000
"""Several times what a token needs that swaps its tax and pays dividends inside a sale."""


@dataclass(frozen=True)
class Fill:
    """A swap as the pool saw it: after the tax on the way in, before the tax on the way out."""

    amount_in: int
    amount_out: int
    """Of a sale, what the wallet was paid, after any hook's cut."""
    levy: Decimal = Decimal(0)
    """Percent that a hook or a launch's creator took beside the pool's fee. It is a tax that no
    balance of the token shows, and is already out of `amount_out`."""


@dataclass(frozen=True)
class Pool(ABC):
    """A pool at one block, seen from `token`. The native coin goes by its wrapped address."""

    venue: str
    address: str
    """What holds its tokens. All v4 pools share the PoolManager's."""
    token: str
    quote: str
    depth: int
    """Raw units of the quote asset, for sizing trades: what sellers could take out or, for a
    launch that buyers have yet to fund, its virtual reserve. Zero for an emptied pool."""
    price: Fraction
    """Raw units of the quote asset for one raw unit of the token."""
    fee: Decimal
    """Percent of each swap."""
    hook: Hook | None = field(default=None, kw_only=True)

    def other(self, asset: str) -> str:
        return self.quote if asset == self.token else self.token

    def price_impact(self, sell: str, fill: Fill) -> Decimal:
        """Percent by which a swap fell short of the pool's price, its fee aside."""
        rate = self.price if sell == self.token else 1 / self.price
        ideal = fill.amount_in * rate * (1 - Fraction(self.fee) / 100)
        return Decimal(int(max(Fraction(0), 1 - fill.amount_out / ideal) * 10**8)).scaleb(-6)

    @abstractmethod
    async def amount_out(self, snapshot: Snapshot, sell: str, amount: int) -> int:
        """What the pool pays for `amount` of either of its assets, before any tax."""

    @abstractmethod
    def approvals(self, wallet: str, sell: str, amount: int) -> list[Call]:
        """What a wallet sends before it can swap."""

    @abstractmethod
    def swap(self, wallet: str, sell: str, amount: int) -> Call:
        """A swap as a wallet would send it, at any price and tolerant of tax. Where the quote
        asset is the wrapped native coin, the wallet pays and is paid in the coin itself."""

    @abstractmethod
    def fill(self, sell: str, logs: Sequence[Log]) -> Fill | None:
        """The wallet's own swap among the logs of `swap`."""


class Venue(Protocol):
    name: str

    async def pools(self, snapshot: Snapshot, token: str, quote: str) -> Sequence[Pool]:
        """Its pools between two assets, emptied ones too."""

    async def has_pool(self, snapshot: Snapshot, address: str, assets: tuple[str, str]) -> bool:
        """Whether the venue itself vouches for a contract that claims to be this pool."""


def venues_of(chain: Chain) -> list[Venue]:
    return [
        import_module(f"tick.chains.evm.venues.{entry.kind}").VENUE(entry, chain)
        for entry in chain.venues
    ]
