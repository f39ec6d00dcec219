"""Runs one scenario, period by period."""

import ast
import threading
from collections import deque
from decimal import Decimal, DecimalException, localcontext

from simpleeval import SimpleEval  # type: ignore[import-untyped]

from tick.tools.calculator.arithmetic import FUNCTIONS, OPERATORS, RANGE, WORKING
from tick.tools.calculator.calculation import Calculation
from tick.tools.calculator.limits import FormulaError, check_clock
from tick.tools.calculator.series import STATISTICS, Values, irr, present_values
from tick.tools.calculator.steps import Step, series_of
from tick.tools.calculator.syntax import name_of

Columns = dict[str, list[Decimal]]
# SimpleEval's constructor swaps the process's warning filters, which is not thread-safe.
_CONSTRUCTOR = threading.Lock()


def evaluate(calculation: Calculation, scenario: str, stop_at: float) -> Columns:
    """Return each formula's value in every period. One that uses `irr` has only the last
    period's."""
    run = _Run(calculation, scenario, stop_at)
    try:
        with localcontext(WORKING):
            for period in range(1, calculation.periods + 1):
                run.advance(period)
        return {name: run.columns[name] for name in calculation.formulas}
    finally:
        # The evaluator refers to itself, so the values would otherwise wait for the collector.
        vars(run).clear()


class _Run:
    def __init__(self, calculation: Calculation, scenario: str, stop_at: float) -> None:
        self._model, self._scenario, self._stop_at = calculation, scenario, stop_at
        self._period = 0
        self._values = {"periods": Decimal(calculation.periods)} | {
            name: given.value for name, given in calculation.scenarios[scenario].inputs.items()
        }
        self.columns: Columns = {step.name: [] for step in calculation.steps}
        self._recalled = {
            n for step in calculation.steps for n in step.recalls
        } - self.columns.keys()
        self.columns |= {name: [] for name in self._recalled}
        self._running: dict[ast.Call, tuple[Decimal | None, Values, int]] = {}
        with _CONSTRUCTOR:
            self._evaluator = SimpleEval(OPERATORS, {}, self._values)
        self._evaluator.nodes[ast.Call] = self._call

    def advance(self, period: int) -> None:
        self._period = period
        self._values["period"] = Decimal(period)
        for name in self._recalled:
            self.columns[name].append(self._values[name])
        for step in self._model.steps:
            if period == self._model.periods or not step.last_only:
                self._values[step.name] = value = self._step(step)
                self.columns[step.name].append(value)

    def _step(self, step: Step) -> Decimal:
        try:
            check_clock(self._stop_at)
            return self._value(step.tree)
        except DecimalException:
            fault = FormulaError("number_out_of_range", f"a value is too large or small: {RANGE}")
        except FormulaError as error:
            fault = error
        where = f" in period {self._period}" if self._model.periods > 1 else ""
        if self._scenario:
            where += f" in scenario “{self._scenario}”"
        raise fault.within(step.formula, where)

    def _value(self, node: ast.expr) -> Decimal:
        value: Decimal = self._evaluator.eval("", previously_parsed=node)
        return value

    def _call(self, call: ast.Call) -> Decimal:
        function = name_of(call.func)
        if (position := series_of(call)) is not None:
            return self._across_periods(call, self.columns[name_of(call.args[position])])
        arguments = [self._value(argument) for argument in call.args]
        if function in FUNCTIONS:
            return FUNCTIONS[function](*arguments)
        if function == "irr":
            return irr(arguments, self._stop_at)
        rate = arguments.pop(0) if function == "npv" else None
        return deque(_statistic(function, rate, arguments), maxlen=1)[0]

    def _across_periods(self, call: ast.Call, column: list[Decimal]) -> Decimal:
        function = name_of(call.func)
        if function == "prev":
            return column[self._period - 2] if self._period > 1 else self._value(call.args[1])
        if function == "irr":
            return irr(column, self._stop_at)
        if function == "stdev" and self._model.periods == 1:
            raise FormulaError("undefined_result", "stdev needs two or more periods or values")
        rate = self._value(call.args[0]) if function == "npv" else None
        if call not in self._running:
            self._running[call] = rate, _statistic(function, rate, column), 0
        first_rate, statistic, taken = self._running[call]
        if rate != first_rate:
            raise FormulaError("undefined_result", "npv needs the same rate in every period")
        for _ in range(self._period - taken - 1):
            check_clock(self._stop_at)
            next(statistic)
        self._running[call] = rate, statistic, self._period
        return next(statistic)


def _statistic(function: str, rate: Decimal | None, values: list[Decimal]) -> Values:
    """Return a running statistic, which also reads what is appended to `values` later."""
    return (
        STATISTICS[function](iter(values)) if rate is None else present_values(rate, iter(values))
    )
