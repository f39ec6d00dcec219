"""Runs every scenario and writes the result, with all that a receipt needs to repeat it."""

from collections.abc import Iterator
from decimal import Decimal

from tick.domain import display
from tick.domain.figure import Subject, Unit
from tick.domain.result import Row, ToolResult
from tick.tools.calculator.arithmetic import REPORTED, WORKING, exact_text
from tick.tools.calculator.evaluation import Columns, evaluate
from tick.tools.calculator.figures import key_of, result_figure
from tick.tools.calculator.model import BASE, Model
from tick.tools.calculator.sentences import headline, main_formula, notes

_METHOD = (
    f"Decimal arithmetic to {WORKING.prec} digits, reported to {REPORTED.prec}. The figures are "
    "the last period's values. The caller wrote the formulas: Tick worked them out and did not "
    "check that they fit the question. Nothing was read from a chain or a market."
)


def calculate(tool: str, model: Model, stop_at: float) -> ToolResult:
    """`stop_at` is on the monotonic clock."""
    last: dict[str, dict[str, Decimal]] = {}
    data = {"formulas": list(_formula_rows(model)), "inputs": list(_input_rows(model))}
    for scenario in model.scenarios:
        columns = evaluate(model, scenario, stop_at)
        last[scenario] = {name: column[-1] for name, column in columns.items()}
        data[key_of(scenario, "table")] = _table(columns, model.periods)
    results = {
        key_of(scenario, name): result_figure(model, scenario, name, last[scenario][name])
        for name in dict.fromkeys([main_formula(model), *model.formulas])
        for scenario in model.scenarios
    }
    return ToolResult.build(
        tool,
        Subject(kind="calculation"),
        headline=headline(model, results),
        notes=list(notes(model, last)),
        figures=results,
        data=data,
        method=_METHOD,
    )


def _formula_rows(model: Model) -> Iterator[Row]:
    """Names and formulas are plain strings, not figures, so that an answer cannot cite them."""
    for name, text in model.formulas.items():
        yield {
            "name": name,
            "formula": display.printable(text, len(text)),
            "unit": model.units.get(name, Unit.NUMBER).value,
        }


def _input_rows(model: Model) -> Iterator[Row]:
    for scenario_name, scenario in model.scenarios.items():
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
