"""Validates a request and prepares it to run. Whatever can be refused without running is refused
here."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from tick.domain import display
from tick.domain.errors import InputError
from tick.domain.figure import Unit
from tick.tools.calculator import limits
from tick.tools.calculator.assumptions import Basis, bases
from tick.tools.calculator.inputs import Cited, Input, read_input
from tick.tools.calculator.limits import FormulaError
from tick.tools.calculator.steps import Step, ordered_steps
from tick.tools.calculator.syntax import KEYWORDS

BASE = ""
"""The scenario in which no input is replaced."""
UNITS = (Unit.USD, Unit.PERCENT, Unit.AMOUNT, Unit.COUNT, Unit.NUMBER)
_UNIT_NAMES = {"$": Unit.USD, "%": Unit.PERCENT, **{unit.value: unit for unit in UNITS}}
_NAME = re.compile(rf"[A-Za-z][A-Za-z0-9_]{{0,{limits.NAME_LENGTH - 1}}}")


@dataclass(frozen=True)
class Scenario:
    own_inputs: Mapping[str, Input]
    inputs: Mapping[str, Input]
    bases: Mapping[str, Basis]


@dataclass(frozen=True)
class Calculation:
    formulas: Mapping[str, str]
    steps: list[Step]
    periods: int
    units: Mapping[str, Unit]
    scenarios: Mapping[str, Scenario]
    operations: int


def build_calculation(
    *,
    inputs: Mapping[str, str],
    formulas: Mapping[str, str],
    periods: int,
    scenarios: Mapping[str, Mapping[str, str]],
    units: Mapping[str, str],
    cited: Cited | None,
    stop_at: float,
) -> Calculation:
    _check_names(inputs, formulas, scenarios)
    known_units = {name: _unit(name, unit, {*inputs, *formulas}) for name, unit in units.items()}
    base = {
        name: read_input(name, text, cited, known_units.get(name)) for name, text in inputs.items()
    }
    if sum(min(len(text), limits.FORMULA_LENGTH) for text in formulas.values()) > (
        limits.TOTAL_LENGTH
    ):
        why = f"it is the longest of formulas that total over {limits.TOTAL_LENGTH:,} characters"
        longest = max(formulas, key=lambda name: len(formulas[name]))
        raise FormulaError("calculation_too_large", why).within(longest)
    steps = ordered_steps(formulas, inputs)
    operations = _operations(steps, periods * (1 + len(scenarios)))
    built = {BASE: Scenario(base, base, bases(steps, base, known_units))}
    for scenario, changes in scenarios.items():
        try:
            limits.check_clock(stop_at)
            own = {name: _replacement(name, text, base, cited) for name, text in changes.items()}
            built[scenario] = Scenario(own, base | own, bases(steps, base | own, known_units))
        except InputError as error:
            raise InputError(error.code, f"Scenario “{scenario}”: {error}") from None
    return Calculation(formulas, steps, periods, known_units, built, operations)


def _check_names(
    inputs: Collection[str], formulas: Collection[str], scenarios: Collection[str]
) -> None:
    for kind, names in (("Input", inputs), ("Formula", formulas), ("Scenario", scenarios)):
        for name in names:
            if not _NAME.fullmatch(name):
                why = (
                    "a name is a letter and then letters, digits or underscores, "
                    f"{limits.NAME_LENGTH} at most"
                )
            elif name in KEYWORDS or name == "period":
                why = "that name has a meaning of its own in formulas"
            elif kind == "Formula" and name in inputs:
                why = "an input has the same name"
            else:
                continue
            raise InputError("invalid_name", f"{kind} {display.quoted(name)}: {why}.")


def _unit(name: str, unit: str, known: Collection[str]) -> Unit:
    if name not in known:
        raise InputError("unknown_name", f"Units: {display.quoted(name)} is no input or formula.")
    if found := _UNIT_NAMES.get(unit.strip().lower()):
        return found
    raise InputError("invalid_unit", f"The unit of “{name}” must be one of {', '.join(UNITS)}.")


def _replacement(name: str, text: str, base: Mapping[str, Input], cited: Cited | None) -> Input:
    if name not in base:
        raise InputError(
            "unknown_name", f"{display.quoted(name)} is no input, and only inputs can be replaced."
        )
    return read_input(name, text, cited, None, replaces=base[name])


def _operations(steps: list[Step], rounds: int) -> int:
    operations = sum(step.cost for step in steps) * rounds
    kept = {step.name for step in steps} | {name for step in steps for name in step.recalls}
    for what, count, limit in (
        ("values", len(kept) * rounds, limits.VALUES),
        ("operations", operations, limits.OPERATIONS),
    ):
        if count > limit:
            why = (
                f"it is the largest in a calculation of {count:,} {what}, and the limit is "
                f"{limit:,}. Use fewer formulas, periods or scenarios"
            )
            costliest = max(steps, key=lambda step: step.cost)
            raise FormulaError("calculation_too_large", why).within(costliest.formula)
    return operations
