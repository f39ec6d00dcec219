"""Return, drawdown and volatility from an account's history, without its deposits."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import pairwise

from tick.domain.figure import Source

_YEAR = timedelta(days=365)
# A gain on less than a dollar was made with money that came and went between two samples.
_LEAST_CAPITAL_USD = 1
_FEWEST_STEPS_FOR_VOLATILITY = 5


@dataclass(frozen=True)
class Sample:
    time: datetime
    value_usd: Decimal
    pnl_usd: Decimal
    """Cumulative."""


@dataclass(frozen=True)
class Performance:
    """Percentages are None where the samples do not show what capital was at work."""

    source: Source
    pnl_usd: Decimal
    total_return: Decimal | None = None
    drawdown: Decimal | None = None
    volatility: Decimal | None = None
    """Annualised."""


def measure(source: Source, samples: Sequence[Sample]) -> Performance | None:
    """Time-weighted, so that a withdrawal is no drawdown and a deposit no gain."""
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


def _step_returns(samples: Sequence[Sample]) -> list[Decimal]:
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
