"""A trader's account on a perpetual futures exchange, and the measure of its performance."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import pairwise

from tick.domain.amounts import percent_change
from tick.domain.figure import Source

_YEAR = timedelta(days=365)
# A gain on less than a dollar was made with money that came and went between two samples.
_LEAST_CAPITAL_USD = 1
_FEWEST_STEPS_FOR_VOLATILITY = 5


@dataclass(frozen=True)
class PerpPosition:
    source: Source
    market: str
    """The market's name, which is untrusted text."""
    size: Decimal
    """The size in coins, negative for a short."""
    entry: Decimal | None
    value_usd: Decimal
    unrealized_usd: Decimal
    return_on_margin: Decimal
    leverage: int
    isolated: bool | None
    """None for a kind of margin that Tick does not know."""
    liquidation_price: Decimal | None
    """None if the exchange gives no liquidation price."""
    funding_paid_usd: Decimal | None
    """The funding paid since the position was opened, negative if it was received."""

    @property
    def mark(self) -> Decimal:
        return self.value_usd / abs(self.size)

    @property
    def liquidation_distance(self) -> Decimal | None:
        """The move against the position, in percent, that reaches its liquidation price."""
        if not (self.liquidation_price and self.mark):
            return None
        move = percent_change(self.mark, self.liquidation_price)
        return max(Decimal(0), move if self.size < 0 else -move)


@dataclass(frozen=True)
class DexAccount:
    source: Source
    dex: str
    equity_usd: Decimal
    withdrawable_usd: Decimal
    positions: Sequence[PerpPosition]


@dataclass(frozen=True)
class SpotBalance:
    source: Source
    coin: str
    """The coin's name, which is untrusted text."""
    amount: Decimal
    usd: Decimal | None


@dataclass(frozen=True)
class Fills:
    """Totals over the latest perp fills."""

    source: Source
    count: int
    since: datetime | None
    cut_off: bool
    volume_usd: Decimal
    closed_pnl_usd: Decimal
    """The realised profit before fees and funding."""
    fees: dict[str, Decimal]
    """The fees by token, net of rebates."""
    liquidated: int


@dataclass(frozen=True)
class BridgeTotals:
    """Deposits and withdrawals through the exchange's bridge, without transfers inside it."""

    source: Source
    deposited_usd: Decimal
    withdrawn_usd: Decimal


@dataclass(frozen=True)
class EquitySample:
    time: datetime
    value_usd: Decimal
    pnl_usd: Decimal
    """The cumulative profit up to this time."""


@dataclass(frozen=True)
class Performance:
    """An account's record over a period. A percentage is None if the capital at work is unknown."""

    source: Source
    pnl_usd: Decimal
    total_return: Decimal | None = None
    drawdown: Decimal | None = None
    volatility: Decimal | None = None
    """The annualised volatility."""


def measure_performance(source: Source, samples: Sequence[EquitySample]) -> Performance | None:
    """Return time-weighted figures, in which a withdrawal is no drawdown and a deposit no gain."""
    if len(samples) < 2:
        return None
    pnl = samples[-1].pnl_usd - samples[0].pnl_usd
    steps = _step_returns(samples)
    if not steps:
        return Performance(source, pnl)
    index = peak = Decimal(1)
    drawdown = Decimal(0)
    for step in steps:
        index *= 1 + step
        peak = max(peak, index)
        drawdown = max(drawdown, 1 - index / peak)
    seconds = (samples[-1].time - samples[0].time) // timedelta(seconds=1)
    volatility = None
    if seconds > 0 and len(steps) >= _FEWEST_STEPS_FOR_VOLATILITY:
        # Realised variance, which needs no even spacing of the samples.
        variance = sum((step * step for step in steps), Decimal(0))
        volatility = 100 * (variance * int(_YEAR.total_seconds()) / seconds).sqrt()
    return Performance(source, pnl, 100 * (index - 1), 100 * drawdown, volatility)


def _step_returns(samples: Sequence[EquitySample]) -> list[Decimal]:
    steps = []
    for start, end in pairwise(samples):
        gain = end.pnl_usd - start.pnl_usd
        # A deposit counts from the start of its step and a withdrawal from the end.
        capital = max(start.value_usd, end.value_usd - gain)
        if capital >= _LEAST_CAPITAL_USD:
            steps.append(max(gain / capital, Decimal(-1)))
        elif abs(gain) >= _LEAST_CAPITAL_USD:
            return []
    return steps
