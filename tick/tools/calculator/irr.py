"""The internal rate of return: a scan for every crossing, then bisection."""

from collections.abc import Callable, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Decimal, localcontext
from functools import cache
from itertools import pairwise

from tick.tools.calculator.arithmetic import ONE, ZERO, add
from tick.tools.calculator.limits import FormulaError, check_clock

_PRECISION = Decimal("1e-48")


def irr(flows: Sequence[Decimal], stop_at: float) -> Decimal:
    """Flows that change sign more than once can have several rates. A single one above zero is
    the one that is meant; otherwise picking one would be a guess."""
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
