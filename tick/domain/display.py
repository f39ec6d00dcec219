"""Formats values for people. A value is rounded here, once, and nowhere else.

A number is within half of its last digit shown, so no zero is ever padding. A duration is rounded
down."""

from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Context, Decimal

import regex

from tick.domain.amounts import WIDE, rounded

NAME_LENGTH = 32
_SCALES = (("T", 12), ("B", 9), ("M", 6))
_SMALLEST, _LARGEST = Decimal("1e-18"), Decimal("1e18")
_SPANS = (("year", 365 * 86_400), ("day", 86_400), ("hour", 3_600), ("minute", 60))
# Controls, direction overrides and zero-width characters can rewrite a terminal or a sentence.
_UNPRINTABLE = regex.compile(r"[\p{C}\p{Default_Ignorable_Code_Point}]")
_QUOTES = regex.compile(r"[\p{Quotation_Mark}--']", regex.VERSION1)


def percent(value: Decimal, *, precise: bool = False) -> str:
    """Format a percentage, never as 100% for less than all, nor as 0% for more than nothing."""
    size = value.copy_abs()
    if size >= _LARGEST:
        return f"{number(value)}%"
    if precise:
        shown = _significant(value, max(6, size.adjusted() + 1))
    elif 0 < size < Decimal("0.1"):
        return "<0.1%" if value > 0 else ">-0.1%"
    else:
        shown = rounded(value, 2 if size < 10 else 1)
    if abs(shown) == 100 and size < 100:
        return ">99.9%" if value > 0 else "<-99.9%"
    return f"{_trimmed(shown)}%"


def usd(value: Decimal, *, precise: bool = False) -> str:
    digits = number(value.copy_abs(), precise=precise)
    if digits[-2:-1] == ".":
        digits += "0"
    return f"{'-' if value < 0 else ''}${digits}"


def number(value: Decimal, *, precise: bool = False) -> str:
    size = value.copy_abs()
    if size and not _SMALLEST <= size < _LARGEST:
        return f"{_significant(value, 3).normalize():e}"
    if precise:
        return _trimmed(rounded(value, 2) if size >= 1_000 else _significant(value, 6))
    if size < 1:
        return _trimmed(_significant(value, 3))
    if size < Decimal("999999.5"):
        return _trimmed(rounded(value, 2 if size < 10_000 else 0))
    # There is no suffix past trillions, so all of those are shown.
    short = _significant(value, max(3, size.adjusted() - 11))
    suffix, power = next(scale for scale in _SCALES if short.adjusted() >= scale[1])
    return _trimmed(short.scaleb(-power)) + suffix


def duration(seconds: Decimal) -> str:
    name, span = next((span for span in _SPANS if seconds >= 2 * span[1]), ("second", 1))
    whole = int(seconds) // span
    if seconds and not whole:
        return "<1 second"
    return f"{whole:,} {name}{'' if whole == 1 else 's'}"


def moment(time: datetime) -> str:
    return time.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC")


def address(text: str) -> str:
    """Shorten an address to six characters at each end, as look-alikes match three or four."""
    head = 8 if text.startswith("0x") else 6
    return text if len(text) <= head + 8 else f"{text[:head]}…{text[-6:]}"


def letters(index: int) -> str:
    """Label a position in a list without digits: A to Z, then AA."""
    before, last = divmod(index, 26)
    return (letters(before - 1) if before else "") + chr(ord("A") + last)


def printable(text: str, length: int = 200) -> str:
    """Make untrusted text one short line, with nothing that a terminal or a page would act on."""
    line = _UNPRINTABLE.sub("", " ".join(text[: length * 4].split()))
    return line if len(line) <= length else line[: length - 1] + "…"


def quoted(text: str) -> str:
    """Quote an untrusted name, replacing inner quotes so that it cannot end its own quotation."""
    return "“" + _QUOTES.sub("'", printable(text, NAME_LENGTH)) + "”"


def _significant(value: Decimal, digits: int) -> Decimal:
    return Context(prec=digits, rounding=ROUND_HALF_UP).plus(value)


def _trimmed(value: Decimal) -> str:
    return f"{value.normalize(WIDE):,f}" if value else "0"
