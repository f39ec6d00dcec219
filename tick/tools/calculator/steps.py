"""Sorts formulas into the order in which they run in each period."""

import ast
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter

from tick.domain import display
from tick.tools.calculator.limits import FormulaError
from tick.tools.calculator.series import STATISTICS
from tick.tools.calculator.syntax import name_of, operands, parse

CLOCK = frozenset({"period", "periods"})
# Rough costs, counted in additions.
_FUNCTION_COSTS = {"ln": 30, "log10": 30, "exp": 30, "sqrt": 5, "stdev": 10, "median": 5, "npv": 3}
_POWER, _IRR_PER_FLOW = 10, 200


@dataclass
class Step:
    """A formula, or an expression inside one whose value is needed from every period."""

    name: str
    formula: str
    tree: ast.expr
    needs: list[str] = field(default_factory=list)
    """Names whose value in the same period it reads."""
    recalls: list[str] = field(default_factory=list)
    """Names whose values in earlier periods it reads."""
    last_only: bool = False
    """Rests on `irr` over the periods, which has no value until all the flows are in."""
    cost: int = 0
    """The rough cost of running it for one period."""


def series_of(call: ast.Call) -> int | None:
    """Return which argument the call reads across periods, if any. `max(a)` does; `max(a, b)` does
    not."""
    function, count = name_of(call.func), len(call.args)
    if function == "prev" or (count == 1 and (function in STATISTICS or function == "irr")):
        return 0
    return 1 if function == "npv" and count == 2 else None


def ordered_steps(formulas: Mapping[str, str], inputs: Collection[str]) -> list[Step]:
    known = {*formulas, *inputs, *CLOCK}
    steps: dict[str, Step] = {}
    for name, text in formulas.items():
        try:
            steps |= {step.name: step for step in _split(Step(name, name, parse(text)), known)}
        except FormulaError as error:
            raise error.within(name) from None
    try:
        order = TopologicalSorter({name: step.needs for name, step in steps.items()}).static_order()
        ordered = [steps[name] for name in order if name in steps]
    except CycleError as error:
        ring = list(dict.fromkeys(steps[name].formula for name in reversed(error.args[1])))
        path = " needs ".join(f"“{name}”" for name in [*ring, ring[0]])
        why = f"a cycle, since {path}. For last period's value write prev(name, first)"
        raise FormulaError("circular_formulas", why).within(ring[0]) from None
    _mark_last_only(ordered)
    return ordered


def _split(step: Step, known: Collection[str]) -> Iterator[Step]:
    """Yield the step, and one more for each series in it, so that the series has a value even in a
    period whose `if` skips the call that reads it."""
    pending = [step.tree]
    while pending:
        node = pending.pop()
        step.cost += _cost(node)
        children = list(operands(node))
        if isinstance(node, ast.Name):
            step.needs.append(_known(node.id, known))
        elif isinstance(node, ast.Call) and (position := series_of(node)) is not None:
            series = children.pop(position)
            if isinstance(series, ast.Name):
                name = _known(series.id, known)
            else:
                name = f"{step.name}#{len(step.recalls)}"
                node.args[position] = ast.Name(name)
                yield from _split(Step(name, step.formula, series), known)
            step.recalls.append(name)
            step.last_only |= name_of(node.func) == "irr"
            if name_of(node.func) != "prev":
                step.needs.append(name)
        pending += children
    yield step


def _cost(node: ast.expr) -> int:
    if isinstance(node, ast.Call):
        function = name_of(node.func)
        return (_IRR_PER_FLOW if function == "irr" else _FUNCTION_COSTS.get(function, 1)) * len(
            node.args
        )
    is_power = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow)
    return _POWER if is_power else 1


def _known(name: str, known: Collection[str]) -> str:
    if name in known:
        return name
    close = get_close_matches(name.lower(), known, 1)
    hint = f". The nearest is “{close[0]}”" if close else ""
    raise FormulaError("unknown_name", f"{display.quoted(name)} is no input or formula{hint}")


def _mark_last_only(steps: list[Step]) -> None:
    late: set[str] = set()
    for step in steps:
        step.last_only |= not late.isdisjoint(step.needs)
        if step.last_only:
            late.add(step.name)
    for step in steps:
        if not late.isdisjoint(step.recalls):
            why = "irr has a value only in the last period, so it cannot be read across periods"
            raise FormulaError("invalid_formula", why).within(step.formula)
