"""A calculation's figures and their keys.

Results and inputs are keyed `balance` and `low.balance`. Every other key has three parts, so no
name that a caller chooses can take it."""

from decimal import Decimal

from tick.domain.display import letters
from tick.domain.figure import Figure, Source, Unit
from tick.tools.calculator.arithmetic import REPORTED, shifted
from tick.tools.calculator.calculation import BASE, Calculation

# A label is shown as Tick's own words, and a name such as `safe_to_buy` is a claim. So a name
# reaches a label only if it is made of these neutral nouns, and is otherwise given a letter.
_MEASURES = """
    after amount annual apr apy asset assets average balance before break breakeven budget burn buy
    cac capital carry cash change churn collateral compound contribution cost costs cumulative
    customer customers daily day days debt discount dividend earnings ebitda entry equity even exit
    expense expenses fee fees final fixed flow funding future gain gross growth held hold hourly
    hours impact impermanent income initial interest investment irr leverage lifetime liquidation
    loan loss lp ltv maintenance margin month monthly months net notional npv operating paid payback
    payment per period pnl pool position premium present price principal proceeds profit quantity
    rate ratio received remaining return revenue roi runway sale sales savings sell share size
    slippage sold spend stake start supply tax tokens total unit units usd users value variable
    volatility volume weekly weeks year yearly years yield
"""
_CASES = """
    average base bear best bull case conservative down downside expected flat high low medium mid
    optimistic pessimistic realistic stress up upside worst
"""
_MEASURE_WORDS, _CASE_WORDS = frozenset(_MEASURES.split()), frozenset(_CASES.split())
_ACRONYMS = frozenset(
    {"apr", "apy", "cac", "ebitda", "irr", "lp", "ltv", "npv", "pnl", "roi", "usd"}
)
_ASSUMED = Source(upstream="assumption")


def key_of(scenario: str, name: str) -> str:
    return name if scenario == BASE else f"{scenario}.{name}"


def result_figure(calculation: Calculation, scenario: str, name: str, value: Decimal) -> Figure:
    basis = calculation.scenarios[scenario].bases[name]
    times = [
        given.figure.source.time
        for given in basis.inputs.values()
        if given.figure and given.figure.source.time
    ]
    # A result is as old as the oldest reading in it.
    source = Source(upstream="calculator", time=min(times, default=None))
    words = measure_words(name, list(calculation.formulas).index(name), "result")
    unit = calculation.units.get(name, Unit.NUMBER)
    label = f"Calculated {words}{_in_scenario(calculation, scenario)}"
    to_the_cent = unit is Unit.USD and 1 <= value.copy_abs() < 1_000
    figure = _figure(label, REPORTED.plus(value), unit, source, precise=not to_the_cent)
    return figure.model_copy(update={"assumed": basis.assumed(value)})


def input_figure(calculation: Calculation, scenario: str, name: str) -> Figure:
    """Make the figure of an input that is an assumption, or the user's own number with its
    label."""
    given = calculation.scenarios[scenario].inputs[name]
    if given.figure and not given.assumed:
        return given.figure
    words = measure_words(name, list(calculation.scenarios[BASE].inputs).index(name), "input")
    value = shifted(given.value, 2 if given.is_fraction else 0)
    return assumption(words + _in_scenario(calculation, scenario), value, given.unit)


def assumption(words: str, value: Decimal, unit: Unit = Unit.NUMBER) -> Figure:
    figure = _figure(f"Assumed {words}", value, unit, _ASSUMED, precise=True)
    return figure.model_copy(update={"assumed": True})


def name_figure(name: str) -> Figure:
    figure = Figure.name("Assumed name in a calculation", name, _ASSUMED)
    return figure.model_copy(update={"assumed": True})


def _in_scenario(calculation: Calculation, scenario: str) -> str:
    if scenario == BASE:
        return ""
    return ", " + scenario_words(scenario, list(calculation.scenarios).index(scenario) - 1)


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


def measure_words(name: str, position: int, noun: str) -> str:
    return _words(name, _MEASURE_WORDS) or f"{noun} {letters(position)}"


def scenario_words(name: str, position: int) -> str:
    words = _words(name, _CASE_WORDS)
    return f"{words} scenario" if words else f"scenario {letters(position)}"


def _words(name: str, neutral: frozenset[str]) -> str | None:
    words = name.split("_")
    if not neutral.issuperset(words):
        return None
    return " ".join(word.upper() if word in _ACRONYMS else word for word in words)
