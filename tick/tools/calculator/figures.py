"""A calculation's figures and their keys.

Results and inputs are keyed `balance` and `low.balance`. Every other key has three parts, so no
name that a caller chooses can take it."""

from decimal import Decimal

from tick.domain.figure import Figure, Source, Unit
from tick.tools.calculator.arithmetic import REPORTED, shifted
from tick.tools.calculator.labels import measure_words, scenario_words
from tick.tools.calculator.model import BASE, Model

_ASSUMED = Source(upstream="assumption")


def key_of(scenario: str, name: str) -> str:
    return name if scenario == BASE else f"{scenario}.{name}"


def result_figure(model: Model, scenario: str, name: str, value: Decimal) -> Figure:
    basis = model.scenarios[scenario].bases[name]
    times = [
        given.figure.source.time
        for given in basis.inputs.values()
        if given.figure and given.figure.source.time
    ]
    # A result is as old as the oldest reading in it.
    source = Source(upstream="calculator", time=min(times, default=None))
    words = measure_words(name, list(model.formulas).index(name), "result")
    unit = model.units.get(name, Unit.NUMBER)
    label = f"Calculated {words}{_in_scenario(model, scenario)}"
    to_the_cent = unit is Unit.USD and 1 <= value.copy_abs() < 1_000
    figure = _figure(label, REPORTED.plus(value), unit, source, precise=not to_the_cent)
    return figure.model_copy(update={"assumed": basis.assumed(value)})


def input_figure(model: Model, scenario: str, name: str) -> Figure:
    """For an assumption or the user's own number, which keeps its label."""
    given = model.scenarios[scenario].inputs[name]
    if given.figure and not given.assumed:
        return given.figure
    words = measure_words(name, list(model.scenarios[BASE].inputs).index(name), "input")
    value = shifted(given.value, 2 if given.is_fraction else 0)
    return assumption(words + _in_scenario(model, scenario), value, given.unit)


def assumption(words: str, value: Decimal, unit: Unit = Unit.NUMBER) -> Figure:
    figure = _figure(f"Assumed {words}", value, unit, _ASSUMED, precise=True)
    return figure.model_copy(update={"assumed": True})


def name_figure(name: str) -> Figure:
    figure = Figure.name("Assumed name in a calculation", name, _ASSUMED)
    return figure.model_copy(update={"assumed": True})


def _in_scenario(model: Model, scenario: str) -> str:
    if scenario == BASE:
        return ""
    return ", " + scenario_words(scenario, list(model.scenarios).index(scenario) - 1)


def _figure(label: str, value: Decimal, unit: Unit, source: Source, *, precise: bool) -> Figure:
    if unit is Unit.PERCENT:
        return Figure.percent(label, value, source, precise=value.adjusted() > -12)
    if unit is Unit.USD:
        return Figure.usd(label, value, source, precise=precise)
    if unit is Unit.AMOUNT:
        return Figure.amount(label, value, source, precise=precise)
    if unit is Unit.COUNT and value == value.to_integral_value():
        return Figure.count(label, int(value), source)
    return Figure.number(label, value, source)
