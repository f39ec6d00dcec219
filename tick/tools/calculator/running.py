"""Sums and statistics that take one value at a time, so that no period rereads the earlier ones."""

import heapq
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import accumulate

from tick.tools.calculator.arithmetic import ONE, ZERO, add, subtract
from tick.tools.calculator.limits import FormulaError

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
    """Of a sample, by Welford's method."""
    mean = squares = ZERO
    for count, value in enumerate(values, 1):
        gap = subtract(value, mean)
        mean += gap / count
        squares += gap * gap * (count - 1) / count
        yield (squares / (count - 1)).sqrt() if count > 1 else ZERO


def present_values(rate: Decimal, flows: Values) -> Values:
    """As in a spreadsheet, the first flow is one period away."""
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
