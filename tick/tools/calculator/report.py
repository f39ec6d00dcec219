"""Runs every scenario and writes the result, with all that a receipt needs to repeat it."""

from collections.abc import Iterator, Mapping
from decimal import Decimal

from tick.domain import display
from tick.domain.figure import Figure, Subject, Unit
from tick.domain.result import Row, ToolResult
from tick.domain.sentence import Sentence
from tick.tools.calculator.arithmetic import REPORTED, WORKING, exact_text
from tick.tools.calculator.calculation import BASE, Calculation
from tick.tools.calculator.evaluation import Columns, evaluate
from tick.tools.calculator.figures import (
    assumption,
    input_figure,
    key_of,
    name_figure,
    result_figure,
)

_OPENINGS = {
    "user": "Your own numbers",
    "assumed": "Assumed, not looked up",
    "carried": "Carried over from earlier assumptions",
}
_METHOD = (
    f"Decimal arithmetic to {WORKING.prec} digits, reported to {REPORTED.prec}. The figures are "
    "the last period's values. The caller wrote the formulas: Tick worked them out and did not "
    "check that they fit the question. Nothing was read from a chain or a market."
)


def calculate(tool: str, calculation: Calculation, stop_at: float) -> ToolResult:
    """Run every scenario and build the result. `stop_at` is on the monotonic clock."""
    last: dict[str, dict[str, Decimal]] = {}
    data = {"formulas": list(_formula_rows(calculation)), "inputs": list(_input_rows(calculation))}
    for scenario in calculation.scenarios:
        columns = evaluate(calculation, scenario, stop_at)
        last[scenario] = {name: column[-1] for name, column in columns.items()}
        data[key_of(scenario, "table")] = _table(columns, calculation.periods)
    results = {
        key_of(scenario, name): result_figure(calculation, scenario, name, last[scenario][name])
        for name in dict.fromkeys([main_formula(calculation), *calculation.formulas])
        for scenario in calculation.scenarios
    }
    return ToolResult.build(
        tool,
        Subject(kind="calculation"),
        headline=headline(calculation, results),
        notes=list(notes(calculation, last)),
        figures=results,
        data=data,
        method=_METHOD,
    )


def _formula_rows(calculation: Calculation) -> Iterator[Row]:
    """List the formulas as plain strings, not figures, so that an answer cannot cite them."""
    for name, text in calculation.formulas.items():
        yield {
            "name": name,
            "formula": display.printable(text, len(text)),
            "unit": calculation.units.get(name, Unit.NUMBER).value,
        }


def _input_rows(calculation: Calculation) -> Iterator[Row]:
    for scenario_name, scenario in calculation.scenarios.items():
        for name, given in scenario.own_inputs.items():
            yield {
                "scenario": None if scenario_name == BASE else scenario_name,
                "name": name,
                "value": f"{given.value:f}",
                "unit": "fraction" if given.is_fraction else given.unit.value,
                "origin": given.origin,
                "key": given.key,
            }


def _table(columns: Columns, periods: int) -> list[Row]:
    rows: list[Row] = [{"period": str(period)} for period in range(1, periods + 1)]
    for name, column in columns.items():
        cells = [None] * (periods - len(column)) + [exact_text(value) for value in column]
        for row, cell in zip(rows, cells, strict=True):
            row[name] = cell
    return rows


class _Slots:
    """Collects the figures of one sentence while its template is written."""

    def __init__(self) -> None:
        self._figures: dict[str, Figure] = {}

    def figure(self, key: str, figure: Figure) -> str:
        self._figures[key] = figure
        return f"{{{key}}}"

    def name(self, name: str) -> str:
        return self.figure(f"calc.name.{name}", name_figure(name))

    def sentence(self, template: str) -> Sentence:
        return Sentence(template=template, figures=self._figures)


def main_formula(calculation: Calculation) -> str:
    """Return the last formula that no other formula reads."""
    read = {
        name
        for step in calculation.steps
        for name in (*step.needs, *step.recalls)
        if name != step.formula
    }
    return (
        [name for name in calculation.formulas if name not in read] or list(calculation.formulas)
    )[-1]


def headline(calculation: Calculation, results: Mapping[str, Figure]) -> Sentence:
    main, slots = main_formula(calculation), _Slots()
    keys = {scenario: key_of(scenario, main) for scenario in calculation.scenarios}
    values = [
        slots.figure(key, results[key])
        + ("" if scenario == BASE else f" in scenario {slots.name(scenario)}")
        for scenario, key in keys.items()
    ]
    basis = " on assumptions" if any(results[key].assumed for key in keys.values()) else ""
    return slots.sentence(f"Calculated{basis}: {slots.name(main)} comes to {'; '.join(values)}.")


def notes(
    calculation: Calculation, last: Mapping[str, Mapping[str, Decimal]]
) -> Iterator[Sentence]:
    """Yield the sentences that list the assumptions. `last` holds each scenario's results, and a
    scenario lists only the inputs that it replaces."""
    bases = [
        (basis, last[name][formula])
        for name, scenario in calculation.scenarios.items()
        for formula, basis in scenario.bases.items()
    ]
    used = {name for basis, _ in bases for name in basis.inputs}
    for scenario in calculation.scenarios:
        yield from _input_notes(calculation, scenario, used)
    if constants := sorted({value for basis, last in bases for value in basis.constants(last)}):
        slots = _Slots()
        listed = "; ".join(
            slots.figure(f"calc.constant.{position}", assumption("constant in a formula", value))
            for position, value in enumerate(constants, 1)
        )
        yield slots.sentence(f"Assumed in the formulas: {listed}.")
    if any(basis.on_periods for basis, _ in bases):
        count = assumption("number of periods", Decimal(calculation.periods), Unit.COUNT)
        slots = _Slots()
        yield slots.sentence(
            f"Assumed number of periods: {slots.figure('calc.run.periods', count)}."
        )
    if any(basis.cancels for basis, _ in bases):
        yield Sentence.of("A formula cancels a value against itself, so its result is assumed.")


def _input_notes(calculation: Calculation, scenario: str, used: set[str]) -> Iterator[Sentence]:
    own = calculation.scenarios[scenario].own_inputs
    for origin, opening in _OPENINGS.items():
        slots = _Slots()
        listed = "; ".join(
            f"{slots.name(name)} "
            + slots.figure(key_of(scenario, name), input_figure(calculation, scenario, name))
            for name, given in own.items()
            if name in used and given.origin == origin
        )
        if listed:
            where = "" if scenario == BASE else f", in scenario {slots.name(scenario)}"
            yield slots.sentence(f"{opening}{where}: {listed}.")
