"""Reads a calculation's inputs. Each is a cited figure or an assumption."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from tick.domain import display
from tick.domain.errors import InputError
from tick.domain.figure import USER, Figure, Unit
from tick.domain.typed_number import parse_number
from tick.tools.calculator.arithmetic import RANGE, in_range, shifted

Cited = Callable[[str], Figure | None]
_KEY = re.compile(r"\s*\{\{\s*([\w.]{1,120})\s*\}\}\s*", re.ASCII)
_NUMERIC = {Unit.PERCENT, Unit.USD, Unit.AMOUNT, Unit.COUNT, Unit.NUMBER, Unit.SECONDS}


@dataclass(frozen=True)
class Input:
    value: Decimal
    """The value that formulas are given."""
    unit: Unit
    is_fraction: bool = False
    """A percentage that formulas get as 0.05, not as 5."""
    key: str | None = None
    figure: Figure | None = None

    @property
    def assumed(self) -> bool:
        return self.figure is None or self.figure.assumed

    @property
    def origin(self) -> str:
        if self.figure is None:
            return "assumed"
        if self.figure.assumed:
            return "carried"
        return "user" if self.figure.source.upstream == USER.upstream else "cited"


def read_input(
    name: str, text: str, cited: Cited | None, unit: Unit | None, replaces: Input | None = None
) -> Input:
    """Parse one input. A scenario's percentage takes the scale of the input that it `replaces`,
    since the same formulas read both."""
    try:
        key = _KEY.fullmatch(text)
        figure = _figure(key[1], cited) if key else None
        value, own_unit = (Decimal(figure.value), figure.unit) if figure else _typed(text)
        unit = replaces.unit if replaces else unit
        if unit and Unit.NUMBER not in (unit, own_unit) and unit is not own_unit:
            raise InputError("invalid_unit", f"its unit is {own_unit}, not {unit}.")
        if replaces and replaces.unit is Unit.PERCENT:
            is_fraction = replaces.is_fraction
        else:
            is_fraction = own_unit is Unit.PERCENT and not figure
        value = shifted(value, -2 if is_fraction and own_unit is Unit.PERCENT else 0)
        if not in_range(value):
            raise InputError("number_out_of_range", f"{RANGE}.")
    except InputError as error:
        raise InputError(error.code, f"Input “{name}”: {error}") from None
    shown_in = unit if unit and own_unit is Unit.NUMBER else own_unit
    return Input(value, shown_in, is_fraction, key[1] if key else None, figure)


def _typed(text: str) -> tuple[Decimal, Unit]:
    if "{{" in text:
        raise InputError(
            "invalid_number", "give one {{key}} with nothing around it. Sums go in formulas."
        )
    number = parse_number(text)
    return number.value, Unit(number.unit or Unit.NUMBER)


def _figure(key: str, cited: Cited | None) -> Figure:
    if cited is None:
        raise InputError("unknown_key", "a {{key}} works only in a chat. Give a number.")
    figure = cited(key)
    if figure is None:
        raise InputError("unknown_key", f"no figure has the key {display.quoted(key)}.")
    if figure.unit not in _NUMERIC:
        raise InputError("invalid_number", f"the figure {display.quoted(key)} is not a number.")
    return figure
