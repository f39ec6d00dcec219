"""A number as a person types it: "$1,500.50", "5%", "2k", "1 500,00"."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from tick.domain import display
from tick.domain.errors import InputError

MAX_LENGTH = 120

_SCALES = {
    **dict.fromkeys(("k", "thousand"), 3),
    **dict.fromkeys(("m", "mm", "mn", "million"), 6),
    **dict.fromkeys(("b", "bn", "billion"), 9),
    **dict.fromkeys(("t", "trillion"), 12),
}
_MARKS = {"Pd": "-", "Pf": "'"}
_TYPED = re.compile(
    rf"""
    (?P<sign>[-+])?\ ?
    (?P<currency>(?:us)?\$|usd)?\ ?
    (?(sign)|(?P<late_sign>[-+])?)
    (?P<digits>[.,]?\d(?:[\d.,'_ ]*\d)?\.?)
    (?:e(?P<exponent>[-+]?\d{{1,3}}))?\ ?
    (?P<scale>{"|".join(_SCALES)})?\ ?
    (?:(?P<dollars>\$|usd|dollars?)
      |(?(currency)|(?:(?P<percent>%|per\ ?cent|pct)|(?P<basis_points>bps?))))?
    """,
    re.VERBOSE | re.ASCII,
)
_PLAIN = re.compile(r"(?P<whole>\d*)(?:\.(?P<fraction>\d*))?")
_BELOW_ONE = re.compile(r"(?P<whole>0?),(?P<fraction>\d+)")
_GROUPED = re.compile(
    r"(?P<whole>[1-9]\d{0,2}(?P<mark>[,.'_ ])\d{3}(?:(?P=mark)\d{3})*)"
    r"(?:(?!(?P=mark))[.,](?P<fraction>\d*))?"
)
_LAKHS = re.compile(r"(?P<whole>[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(?P<fraction>\d*))?")
# A decimal needs no last zero, so "1.500" may well be a thousand and a half. "1.125" is a decimal.
_POINT_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d\d0")


@dataclass(frozen=True)
class TypedNumber:
    value: Decimal
    """Exact. A percentage keeps its scale: "5%" is 5."""
    unit: Literal["usd", "percent"] | None


def parse_number(text: str) -> TypedNumber:
    """Parse a typed number, or raise InputError: `ambiguous_number`, `invalid_number` or
    `number_too_long`."""
    if len(text) > MAX_LENGTH:
        raise InputError("number_too_long", f"A number has at most {MAX_LENGTH} characters.")
    typed = _TYPED.fullmatch("".join(map(_folded, display.printable(text))).strip().lower())
    if not typed:
        raise _invalid(text)
    percent = bool(typed["percent"] or typed["basis_points"])
    digits = _ungrouped(typed["digits"], text, point_is_decimal=percent or bool(typed["exponent"]))
    sign = typed["sign"] or typed["late_sign"] or ""
    power = int(typed["exponent"] or 0) + _SCALES.get(typed["scale"], 0)
    # Built from text, since arithmetic would round to the caller's context.
    value = Decimal(f"{sign}{digits}e{power - 2 if typed['basis_points'] else power}")
    if percent:
        return TypedNumber(value, "percent")
    return TypedNumber(value, "usd" if typed["currency"] or typed["dollars"] else None)


def _folded(character: str) -> str:
    """Apply NFKC to a character, except where it would read ten squared as 102."""
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    if unicodedata.decomposition(character).startswith(("<wide>", "<small>")):
        return unicodedata.normalize("NFKC", character)
    if character == "\N{MINUS SIGN}":
        return "-"
    return _MARKS.get(unicodedata.category(character), character)


def _ungrouped(digits: str, text: str, *, point_is_decimal: bool) -> str:
    if _POINT_OR_THOUSANDS.fullmatch(digits) and not point_is_decimal:
        decimal, thousands = digits.rstrip("0").rstrip("."), digits.replace(".", "")
        raise _ambiguous(text, f"it may mean {decimal} or {thousands}. Write one of those")
    for form in (_PLAIN, _BELOW_ONE, _GROUPED, _LAKHS):
        if parts := form.fullmatch(digits):
            return "0" + re.sub(r"\D", "", parts["whole"]) + "." + (parts["fraction"] or "")
    if re.fullmatch(r"\d+,\d+", digits):
        decimal = digits.replace(",", ".")
        raise _ambiguous(text, f"its comma does not mark thousands. For a decimal write {decimal}")
    raise _invalid(text)


def _ambiguous(text: str, why: str) -> InputError:
    return InputError("ambiguous_number", f"{display.quoted(text)} is ambiguous: {why}.")


def _invalid(text: str) -> InputError:
    return InputError(
        "invalid_number",
        f"{display.quoted(text)} is not a number. Write one such as 1500.50, $1,500, 2k or 5%.",
    )
