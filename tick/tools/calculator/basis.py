"""What each formula rests on, through every formula that it reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from tick.domain.figure import Unit
from tick.tools.calculator.inputs import Input
from tick.tools.calculator.literals import Literals
from tick.tools.calculator.percent_scale import Scales
from tick.tools.calculator.steps import CLOCK, Step


@dataclass(frozen=True)
class Basis:
    inputs: Mapping[str, Input]
    literals: frozenset[Decimal]
    fallbacks: frozenset[Decimal]
    cancels: bool
    on_periods: bool
    """The count of periods is the caller's choice, like any other number."""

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
