"""Functions of a series: statistics, present value and the internal rate of return.

The statistics take one value at a time, so that no period rereads the earlier ones.
"""

import heapq
from collections.abc import Callable, Iterator, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Decimal, localcontext
from functools import cache
from itertools import accumulate, pairwise

from tick.tools.calculator.arithmetic import ONE, ZERO, add, subtract
from tick.tools.calculator.limits import FormulaError, check_clock

_PRECISION = Decimal("1e-48")
Values = Iterator[Decimal]


def _mean(values: Values) -> Values:
    return (total / count for count, total in enumerate(accumulate(values, add), 1))


def _median(values: Values) -> Values:
    lower: list[Decimal] = []  # Negated, to keep the largest on top.
    upper: list[Decimal] = []
    for value in values:
        heapq.heappush(upper, -heapq.heappushpop(lower, -value))
        if len(upper) > len(lower):
            heapq.heappush(lower, -heapq.heappop(upper))
        yield -lower[0] if len(lower) > len(upper) else subtract(upper[0], lower[0]) / 2


def _stdev(values: Values) -> Values:
    """Yield the sample standard deviation so far, by Welford's method."""
    mean = squares = ZERO
    for count, value in enumerate(values, 1):
        gap = subtract(value, mean)
        mean += gap / count
        squares += gap * gap * (count - 1) / count
        yield (squares / (count - 1)).sqrt() if count > 1 else ZERO


def present_values(rate: Decimal, flows: Values) -> Values:
    """Yield the present value so far. As in a spreadsheet, the first flow is one period away."""
    if rate <= -1:
        raise FormulaError("undefined_result", "npv needs a rate above -1")
    total, discount = ZERO, ONE
    for flow in flows:
        discount /= 1 + rate
        total = add(total, flow * discount)
        yield total


STATISTICS: dict[str, Callable[[Values], Values]] = {
    "sum": lambda values: accumulate(values, add),
    "min": lambda values: accumulate(values, min),
    "max": lambda values: accumulate(values, max),
    "mean": _mean,
    "median": _median,
    "stdev": _stdev,
}


def irr(flows: Sequence[Decimal], stop_at: float) -> Decimal:
    """Return the internal rate of return, by a scan for every crossing and then bisection.

    Flows that change sign more than once can have several rates. A single one above zero is taken
    as the one meant; otherwise there is no answer.
    """
    if not min(flows) < 0 < max(flows):
        raise FormulaError("undefined_result", "irr needs a negative flow and a positive one")

    def sign_at(growth: Decimal) -> Decimal:
        check_clock(stop_at)
        worth = ZERO
        for flow in flows[:-1]:
            worth = worth * growth + flow
        return add(worth * growth, flows[-1]).compare(ZERO)

    with localcontext(Emin=MIN_EMIN, Emax=MAX_EMAX):
        signs = [(growth, sign_at(growth)) for growth in _growths()]
        crossings = [(growth, growth) for growth, sign in signs if not sign]
        crossings += [(low, high) for (low, a), (high, b) in pairwise(signs) if a * b < 0]
        crossings = [crossing for crossing in crossings if crossing[1] > 1] or crossings
        if len(crossings) != 1:
            count = "more than one" if crossings else "no"
            raise FormulaError(
                "undefined_result", f"these flows have {count} rate of return. Use npv instead"
            )
        return (_bisect(sign_at, *crossings[0]) - 1).quantize(_PRECISION)


@cache
def _growths() -> list[Decimal]:
    """Values of 1 + rate from a billionth to a billion, closest together near a rate of zero."""
    above = [1 + Decimal("1.25") ** step / 10_000 for step in range(136)]
    return [*(1 / growth for growth in reversed(above)), ONE, *above]


def _bisect(sign_at: Callable[[Decimal], Decimal], low: Decimal, high: Decimal) -> Decimal:
    at_low = sign_at(low)
    while high - low > _PRECISION / 10:
        middle = (low + high) / 2
        sign = sign_at(middle)
        if not sign:
            return middle
        low, high = (middle, high) if sign == at_low else (low, middle)
    return low
