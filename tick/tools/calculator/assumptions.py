"""Finds the assumptions that each formula rests on, through every formula that it reads.

A literal is an assumption unless it only converts a unit. `rate / 100` and `1 - fee` are plain;
`price + 100`, `tax > 12` and `1 + 1 + 1` bring in a number of the author's choosing.
"""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from tick.domain.figure import Unit
from tick.tools.calculator.inputs import Input
from tick.tools.calculator.percent_scale import Scales, factors, terms
from tick.tools.calculator.steps import CLOCK, Step
from tick.tools.calculator.syntax import literal, name_of, operands

UNIT_FACTORS = frozenset(
    [Decimal("0.01"), *map(Decimal, [1, 7, 12, 24, 52, 60, 100, 365, 3_600, 8_760, 10_000, 86_400])]
)


@dataclass
class Literals:
    scales: Scales
    assumed: set[Decimal] = field(default_factory=set)
    fallbacks: set[Decimal] = field(default_factory=set)
    """The 0 or 1 of `max(gain, 0)`: plain, unless it turns out to be the result itself."""
    cancels: bool = False
    """Whether a value cancels itself, as in `tax / tax`, which makes a constant with no literal."""
    _shapes: dict[ast.expr, tuple[str, bool]] = field(default_factory=dict)

    def read(self, node: ast.expr) -> None:
        if (value := literal(node)) is not None:
            self.assumed.add(value)
            return
        parts, plain = self._parts(node)
        variables = [part for part in parts if self._varies(part)]
        for part in parts:
            if variables and (value := literal(part)) in plain:
                plain = plain - {value}
            else:
                self.read(part)

    def _parts(self, node: ast.expr) -> tuple[list[ast.expr], frozenset[Decimal | None]]:
        """The node's operands, and the literals that are plain among them, once each."""
        parts = operands(node)
        match node:
            case ast.BinOp(op=ast.Mult() | ast.Div()):
                return self._chain(list(factors(node))), UNIT_FACTORS
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                return self._chain(list(terms(node))), self._whole(node)
            case ast.BinOp(op=ast.Pow(), right=ast.BinOp(op=ast.Div()) as root) if (
                literal(root.left) == 1 and literal(root.right) in UNIT_FACTORS
            ):
                return parts[:1], frozenset()
            case ast.BinOp(op=ast.Pow() | ast.Mod() | ast.FloorDiv()):
                return parts, UNIT_FACTORS & {literal(node.right)}
            case ast.Compare():
                return parts, frozenset(map(Decimal, (0, 1)))
            case ast.Call() if name_of(node.func) == "round" and literal(parts[-1]) is not None:
                return parts[:1], frozenset()
            case ast.Call() if name_of(node.func) not in ("prev", "min", "max"):
                return parts, frozenset()
            case ast.Call() | ast.IfExp():
                plain = frozenset(value for value in map(literal, parts) if value in (0, 1))
                self.fallbacks.update(value for value in plain if value is not None)
                return parts, plain
        return parts, frozenset()

    def _chain(self, parts: list[tuple[ast.expr, int]]) -> list[ast.expr]:
        signed = {(self._shape(part)[0], sign) for part, sign in parts if self._varies(part)}
        self.cancels |= any((shape, -sign) in signed for shape, sign in signed)
        return [part for part, _ in parts]

    def _whole(self, total: ast.expr) -> frozenset[Decimal | None]:
        """Return the 1 or 100 that a rate may be added to or taken from. An amount has none."""
        scale = self.scales.of(total)
        if scale.kind in ("money", "count"):
            return frozenset()
        return frozenset({Decimal(100 if scale.points > 0 else 1)})

    def _varies(self, node: ast.expr) -> bool:
        return self._shape(node)[1]

    def _shape(self, node: ast.expr) -> tuple[str, bool]:
        """Return a text that equal expressions share, and whether the expression holds a name."""
        if node not in self._shapes:
            parts = [self._shape(operand) for operand in operands(node)]
            match node:
                case ast.Name(id=head) | ast.Call(func=ast.Name(id=head)):
                    pass
                case ast.Constant():
                    head = str(literal(node))
                case _:
                    marks = getattr(node, "ops", [getattr(node, "op", node)])
                    head = " ".join(type(mark).__name__ for mark in marks)
            self._shapes[node] = (
                f"{head}({','.join(text for text, _ in parts)})",
                isinstance(node, ast.Name) or any(varies for _, varies in parts),
            )
        return self._shapes[node]


@dataclass(frozen=True)
class Basis:
    inputs: Mapping[str, Input]
    literals: frozenset[Decimal]
    fallbacks: frozenset[Decimal]
    cancels: bool
    on_periods: bool
    """Whether it depends on the count of periods, which is the caller's choice like any other
    number."""

    def constants(self, result: Decimal) -> frozenset[Decimal]:
        return self.literals | (self.fallbacks & {result})

    def assumed(self, result: Decimal) -> bool:
        return (
            not self.inputs
            or any(given.assumed for given in self.inputs.values())
            or bool(self.constants(result))
            or self.cancels
            or self.on_periods
        )


def bases(
    steps: Sequence[Step], inputs: Mapping[str, Input], units: Mapping[str, Unit]
) -> dict[str, Basis]:
    scales = Scales(steps, inputs, units)
    by_name = {step.name: step for step in steps}
    reads = {step.name: {*step.needs, *step.recalls} for step in steps}
    literals = {step.name: Literals(scales) for step in steps}
    for step in steps:
        literals[step.name].read(step.tree)

    def basis(formula: str) -> Basis:
        reached = _reached(formula, reads)
        own = [literals[name] for name in reached if name in by_name]
        return Basis(
            inputs={name: given for name, given in inputs.items() if name in reached},
            literals=frozenset().union(*(found.assumed for found in own)),
            fallbacks=frozenset().union(*(found.fallbacks for found in own)),
            cancels=any(found.cancels for found in own),
            on_periods=any(
                by_name[name].recalls if name in by_name else name in CLOCK and name not in inputs
                for name in reached
            ),
        )

    return {step.name: basis(step.name) for step in steps if step.name == step.formula}


def _reached(start: str, reads: Mapping[str, set[str]]) -> set[str]:
    reached, pending = {start}, [start]
    while pending:
        new = reads.get(pending.pop(), set()) - reached
        reached |= new
        pending += new
    return reached
