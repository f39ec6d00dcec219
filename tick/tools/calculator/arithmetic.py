"""The operators, and the functions of plain values. All run under `WORKING`."""

import ast
import operator
from collections.abc import Callable
from decimal import (
    ROUND_CEILING,
    ROUND_FLOOR,
    ROUND_HALF_EVEN,
    ROUND_HALF_UP,
    Context,
    Decimal,
    DivisionByZero,
    InvalidOperation,
    Overflow,
    Underflow,
)

from tick.tools.calculator import limits
from tick.tools.calculator.limits import FormulaError

ZERO, ONE = Decimal(0), Decimal(1)
WORKING = Context(
    prec=60,
    rounding=ROUND_HALF_EVEN,
    Emin=limits.SMALLEST_EXPONENT,
    Emax=limits.LARGEST_EXPONENT,
    traps=[DivisionByZero, InvalidOperation, Overflow, Underflow],
)
# Rounding errors stay in the twenty digits that are worked with and never reported.
REPORTED = Context(prec=40, rounding=ROUND_HALF_EVEN, traps=[])
_NOISE_DIGITS = 45
RANGE = f"numbers run from 1e{limits.SMALLEST_EXPONENT} to under 1e{limits.LARGEST_EXPONENT + 1}"


def in_range(value: Decimal) -> bool:
    return not value or limits.SMALLEST_EXPONENT <= value.adjusted() <= limits.LARGEST_EXPONENT


def shifted(value: Decimal, places: int) -> Decimal:
    """Multiply a number by a power of ten, at the working precision whatever its size."""
    return value.scaleb(places, Context(prec=WORKING.prec))


def exact_text(value: Decimal) -> str:
    """Write a value in full. Very small ones keep their exponent, or a table would be mostly
    zeros."""
    if not value:
        return "0"
    value = value.normalize(REPORTED)
    return f"{value:f}" if value.adjusted() > -20 else f"{value:e}"


def add(left: Decimal, right: Decimal) -> Decimal:
    """Add two values. What is left when rounded values cancel becomes zero, so that a repaid loan
    owes 0 and not 3e-55."""
    total = left + right
    if total.adjusted() < left.adjusted() - _NOISE_DIGITS and (_rounded(left) or _rounded(right)):
        return ZERO
    return total


def subtract(left: Decimal, right: Decimal) -> Decimal:
    return add(left, -right)


def _rounded(value: Decimal) -> bool:
    return len(value.as_tuple().digits) >= WORKING.prec - 5


def _divide(left: Decimal, right: Decimal) -> Decimal:
    if not right:
        raise FormulaError("division_by_zero", "division by zero")
    return left / right


def _power(base: Decimal, exponent: Decimal) -> Decimal:
    if not base and exponent <= 0:
        return _divide(ONE, base) if exponent else ONE
    if base < 0 and exponent != exponent.to_integral_value():
        raise FormulaError("undefined_result", "a negative number has no fractional power")
    return base**exponent


def _settled(value: Decimal) -> Decimal:
    return REPORTED.plus(value) if _rounded(value) else value


def _floor(value: Decimal) -> Decimal:
    return _settled(value).to_integral_value(ROUND_FLOOR)


def _remainder(left: Decimal, right: Decimal) -> Decimal:
    """Return the remainder with the divisor's sign, as Python and spreadsheets do and Decimal does
    not."""
    times = _floor(_divide(left, right))
    if times.adjusted() >= REPORTED.prec:
        raise FormulaError("number_out_of_range", "the number is too large for a remainder")
    return subtract(left, right * times)


def _round(value: Decimal, places: Decimal = ZERO) -> Decimal:
    if places != places.to_integral_value() or abs(places) > REPORTED.prec:
        raise FormulaError(
            "undefined_result", f"round takes a whole number of places, up to {REPORTED.prec}"
        )
    return _settled(value).scaleb(places).to_integral_value(ROUND_HALF_UP).scaleb(-places)


def _sqrt(value: Decimal) -> Decimal:
    if value < 0:
        raise FormulaError("undefined_result", "a negative number has no square root")
    return value.sqrt()


def _positive(value: Decimal) -> Decimal:
    if value <= 0:
        raise FormulaError("undefined_result", "only a number above zero has a logarithm")
    return value


def _comparison(holds: Callable[[Decimal, Decimal], bool]) -> Callable[..., Decimal]:
    return lambda left, right: ONE if holds(subtract(left, right), ZERO) else ZERO


OPERATORS: dict[type[ast.AST], Callable[..., Decimal]] = {
    ast.Add: add,
    ast.Sub: subtract,
    ast.Mult: operator.mul,
    ast.Div: _divide,
    ast.FloorDiv: lambda left, right: _floor(_divide(left, right)),
    ast.Mod: _remainder,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: lambda value: ZERO if value else ONE,
    ast.Eq: _comparison(operator.eq),
    ast.NotEq: _comparison(operator.ne),
    ast.Lt: _comparison(operator.lt),
    ast.LtE: _comparison(operator.le),
    ast.Gt: _comparison(operator.gt),
    ast.GtE: _comparison(operator.ge),
}

FUNCTIONS: dict[str, Callable[..., Decimal]] = {
    "abs": abs,
    "round": _round,
    "floor": _floor,
    "ceil": lambda value: _settled(value).to_integral_value(ROUND_CEILING),
    "sqrt": _sqrt,
    "ln": lambda value: _positive(value).ln(),
    "log10": lambda value: _positive(value).log10(),
    "exp": Decimal.exp,
}
