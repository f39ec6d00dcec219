"""Refuses formulas that are plainly out by a factor of 100.

A cited percentage is 5 and a typed "5%" is 0.05. What is known of each value's scale is carried
through the formulas; a value of which nothing is known is never objected to."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from tick.domain.figure import Unit
from tick.tools.calculator.inputs import Input
from tick.tools.calculator.limits import FormulaError
from tick.tools.calculator.steps import Step
from tick.tools.calculator.syntax import literal, name_of, operands


@dataclass(frozen=True)
class Scale:
    """What is known of a value's unit, such as that it is money or runs from 0 to 100."""

    points: int = 0
    """How many more percentages from 0 to 100 were multiplied in than divided out."""
    kind: Literal["money", "count", "fraction"] | None = None
    hundreds: bool = False
    """A multiple of 100, such as 36500: dividing by it converts a percentage."""
    typed_percent: bool = False


_OF_UNIT = {
    Unit.PERCENT: Scale(points=1),
    Unit.USD: Scale(kind="money"),
    Unit.AMOUNT: Scale(kind="money"),
    Unit.COUNT: Scale(kind="count"),
    Unit.SECONDS: Scale(kind="count"),
}
_UNDIVIDED = "it uses a percentage, which runs from 0 to 100, as a fraction. Divide that by 100"


def terms(node: ast.expr, sign: int = 1) -> Iterator[tuple[ast.expr, int]]:
    """Yield each term of a sum with its sign, however the sum is bracketed."""
    match node:
        case ast.BinOp(op=ast.Add() | ast.Sub() as op):
            yield from terms(node.left, sign)
            yield from terms(node.right, -sign if isinstance(op, ast.Sub) else sign)
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as unary):
            yield from terms(node.operand, -sign if isinstance(unary, ast.USub) else sign)
        case _:
            yield node, sign


def factors(node: ast.expr, power: int = 1) -> Iterator[tuple[ast.expr, int]]:
    """Yield each factor of a product with its power, which is -1 for a divisor."""
    match node:
        case ast.BinOp(op=ast.Mult() | ast.Div() as op):
            yield from factors(node.left, power)
            yield from factors(node.right, -power if isinstance(op, ast.Div) else power)
        case _:
            yield node, power


class Scales:
    """Works out the `Scale` of each formula, and raises FormulaError where two do not fit."""

    def __init__(
        self, steps: Sequence[Step], inputs: Mapping[str, Input], units: Mapping[str, Unit]
    ) -> None:
        self._named = {name: _of_input(given) for name, given in inputs.items()}
        self._seen: dict[ast.expr, Scale] = {}
        used = {name for step in steps for name in (*step.needs, *step.recalls)}
        for step in steps:
            try:
                scale = self.of(step.tree)
                self._named[step.name] = _declared(scale, units.get(step.name), step.name in used)
            except FormulaError as error:
                raise error.within(step.formula) from None

    def of(self, node: ast.expr) -> Scale:
        if node not in self._seen:
            self._seen[node] = self._derive(node)
        return self._seen[node]

    def _derive(self, node: ast.expr) -> Scale:
        match node:
            case ast.Name(id=name):
                return self._named.get(name, Scale())
            case ast.BinOp(op=ast.Mult() | ast.Div()):
                return self._product(list(factors(node)))
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                if literal(node.left) == 1 and self.of(node.right).points > 0:
                    raise FormulaError("percent_scale", _UNDIVIDED)
        if (value := literal(node)) is not None:
            return _of_number(value)
        scales = [self.of(operand) for operand in operands(node)]
        match node:
            case ast.BinOp(op=ast.Add() | ast.Sub()) | ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                return _common_scale(scales)
            case ast.BinOp(op=ast.Pow()) if scales[0].kind == "fraction":
                return Scale(kind="fraction")
            case ast.IfExp():
                return _common_scale(scales[1:])
            case ast.Call():
                return _of_call(name_of(node.func), scales)
        return Scale()

    def _product(self, parts: list[tuple[ast.expr, int]]) -> Scale:
        above = [self.of(node) for node, power in parts if power > 0]
        below = [self.of(node) for node, power in parts if power < 0]
        points = sum(scale.points for scale in above) - sum(scale.points for scale in below)
        by_hundred = any(literal(node) == 100 and power < 0 for node, power in parts)
        if by_hundred and points <= 0 and any(scale.typed_percent for scale in above):
            raise FormulaError(
                "percent_scale",
                "an input typed as 5% is already 0.05. Leave out the division by 100, or give "
                "the input as a plain number",
            )
        points -= sum(scale.hundreds and scale.points <= 0 for scale in below)
        money = sum(power for node, power in parts if self.of(node).kind == "money")
        hundreds = any(scale.hundreds for scale in above)
        if money > 0:
            return Scale(points, "money")
        kinds = {self.of(node).kind for node, _ in parts if literal(node) is None}
        is_ratio = kinds and kinds <= {"money", "fraction"} and money == 0 and points <= 0
        return Scale(points, "fraction" if is_ratio and not hundreds else None, hundreds)


def _of_number(value: Decimal) -> Scale:
    if value == Decimal("0.01"):
        return Scale(points=-1)
    top, bottom = value.as_integer_ratio()
    return Scale(hundreds=bottom == 1 and top != 0 and top % 100 == 0)


def _of_input(given: Input) -> Scale:
    if given.is_fraction:
        return Scale(kind="fraction", typed_percent=True)
    return _OF_UNIT.get(given.unit) or _of_number(given.value)


def _of_call(function: str, arguments: list[Scale]) -> Scale:
    if function == "irr":
        return Scale(kind="fraction")
    if function == "npv":
        if arguments[0].points > 0:
            raise FormulaError("percent_scale", _UNDIVIDED)
        return _common_scale(arguments[1:])
    if function in ("sqrt", "ln", "log10", "exp"):
        return Scale()
    return _common_scale(arguments[:1] if function == "round" else arguments)


def _common_scale(scales: list[Scale]) -> Scale:
    """Return the scale of a value that may be any one of these, as the result of `max` is."""
    points = max(scale.points for scale in scales)
    kind = next((scale.kind for scale in scales if scale.kind), None)
    if points > 0 and any(scale.kind == "fraction" for scale in scales):
        raise FormulaError("percent_scale", _UNDIVIDED)
    return Scale(points, kind)


def _declared(scale: Scale, unit: Unit | None, is_used: bool) -> Scale:
    if unit is Unit.PERCENT:
        if scale.kind == "fraction":
            raise FormulaError(
                "percent_scale",
                "it gives a fraction, and a percent result runs from 0 to 100. Multiply it by 100",
            )
    elif scale.points > 0 and (
        unit in (Unit.USD, Unit.AMOUNT) or (scale.kind == "money" and not is_used)
    ):
        raise FormulaError("percent_scale", _UNDIVIDED)
    return _OF_UNIT.get(unit or Unit.NUMBER) or replace(scale, typed_percent=False)
