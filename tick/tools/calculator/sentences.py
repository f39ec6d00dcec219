"""The main result, and the assumptions that every answer shows."""

from collections.abc import Iterator, Mapping
from decimal import Decimal

from tick.domain.figure import Figure, Unit
from tick.domain.sentence import Sentence
from tick.tools.calculator.figures import assumption, input_figure, key_of, name_figure
from tick.tools.calculator.model import BASE, Model

_OPENINGS = {
    "user": "Your own numbers",
    "assumed": "Assumed, not looked up",
    "carried": "Carried over from earlier assumptions",
}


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


def main_formula(model: Model) -> str:
    """The last one that no other formula reads."""
    read = {
        name
        for step in model.steps
        for name in (*step.needs, *step.recalls)
        if name != step.formula
    }
    return ([name for name in model.formulas if name not in read] or list(model.formulas))[-1]


def headline(model: Model, results: Mapping[str, Figure]) -> Sentence:
    main, slots = main_formula(model), _Slots()
    keys = {scenario: key_of(scenario, main) for scenario in model.scenarios}
    values = [
        slots.figure(key, results[key])
        + ("" if scenario == BASE else f" in scenario {slots.name(scenario)}")
        for scenario, key in keys.items()
    ]
    basis = " on assumptions" if any(results[key].assumed for key in keys.values()) else ""
    return slots.sentence(f"Calculated{basis}: {slots.name(main)} comes to {'; '.join(values)}.")


def notes(model: Model, last: Mapping[str, Mapping[str, Decimal]]) -> Iterator[Sentence]:
    """`last` holds each scenario's results. A scenario lists only the inputs that it replaces."""
    bases = [
        (basis, last[name][formula])
        for name, scenario in model.scenarios.items()
        for formula, basis in scenario.bases.items()
    ]
    used = {name for basis, _ in bases for name in basis.inputs}
    for scenario in model.scenarios:
        yield from _input_notes(model, scenario, used)
    if constants := sorted({value for basis, last in bases for value in basis.constants(last)}):
        slots = _Slots()
        listed = "; ".join(
            slots.figure(f"calc.constant.{position}", assumption("constant in a formula", value))
            for position, value in enumerate(constants, 1)
        )
        yield slots.sentence(f"Assumed in the formulas: {listed}.")
    if any(basis.on_periods for basis, _ in bases):
        count = assumption("number of periods", Decimal(model.periods), Unit.COUNT)
        slots = _Slots()
        yield slots.sentence(
            f"Assumed number of periods: {slots.figure('calc.run.periods', count)}."
        )
    if any(basis.cancels for basis, _ in bases):
        yield Sentence.of("A formula cancels a value against itself, so its result is assumed.")


def _input_notes(model: Model, scenario: str, used: set[str]) -> Iterator[Sentence]:
    own = model.scenarios[scenario].own_inputs
    for origin, opening in _OPENINGS.items():
        slots = _Slots()
        listed = "; ".join(
            f"{slots.name(name)} "
            + slots.figure(key_of(scenario, name), input_figure(model, scenario, name))
            for name, given in own.items()
            if name in used and given.origin == origin
        )
        if listed:
            where = "" if scenario == BASE else f", in scenario {slots.name(scenario)}"
            yield slots.sentence(f"{opening}{where}: {listed}.")
