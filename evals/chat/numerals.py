"""Finds the numbers in a text, each with the range of values that its digits allow."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_LARGE = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_SCALES = {"k": 3, "m": 6, "b": 9, "t": 12} | _LARGE
_WORDS = {word: value for value, word in enumerate(_SMALL.split())}
_WORDS |= {word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)}
_WORDS |= {"hundred": 100} | {word: 10**power for word, power in _LARGE.items()}
_SPANS = {"second": 1, "minute": 60, "hour": 3_600, "day": 86_400, "year": 365 * 86_400}
# "One" is mostly a pronoun.
_SPELLED = "|".join(word if word != "one" else r"one(?= percent| dollar)" for word in _WORDS)
_NUMERAL = re.compile(
    r"(?P<bound>[<>])?(?P<minus>(?<![\w%])[-\N{MINUS SIGN}])?(?P<dollar>\$)?"
    r"(?:(?P<digits>(?:\d+(?:,\d{3})*(?:\.\d+)?|(?<![\w.])\.\d+)(?:e[+-]?\d{1,3})?)"
    rf"|\b(?P<word>{_SPELLED})s?\b)"
    rf"(?:(?P<scale>[kmbt]| (?:{'|'.join(_LARGE)}))\b)?"
    r"(?:(?P<percent> ?%| percent\b)|(?P<dollars> dollars?\b)"
    rf"| (?P<span>{'|'.join(_SPANS)})s?\b)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Numeral:
    text: str
    start: int
    end: int
    value: Decimal
    step: Decimal
    """The place of its last digit."""
    unit: str | None
    bound: str | None
    span: int | None
    """Seconds in the unit of time that follows it."""

    def could_be(self, value: Decimal, unit: str | None) -> bool:
        """Whether that value would be written so. `unit` is None where it is not known."""
        if self.unit and unit and self.unit != unit:
            return False
        if unit == "seconds" and self.span:
            value /= self.span
            if not self.bound:
                return self.value <= value < self.value + self.step
        elif unit == "seconds":
            return False
        if self.bound:
            beyond = self.value - value if self.bound == "<" else value - self.value
            return value != 0 and 0 < beyond <= self.step
        # "Fell 3%" carries its sign in the verb.
        return abs((value if self.value < 0 else abs(value)) - self.value) <= self.step / 2


def numerals(text: str) -> Iterator[Numeral]:
    for match in _NUMERAL.finditer(text):
        digits = match["digits"]
        value = Decimal(digits.replace(",", "") if digits else _WORDS[match["word"].lower()])
        exponent = int(value.as_tuple().exponent)
        scale = _SCALES.get((match["scale"] or "").strip().lower(), 0)
        # Before a scale, as in "421,000T", zeros past the third digit only hold places.
        if scale and not exponent and digits:
            figures = digits.replace(",", "")
            exponent = max(0, len(figures) - max(3, len(figures.rstrip("0"))))
        is_usd = match["dollar"] or match["dollars"]
        yield Numeral(
            match[0],
            *match.span(),
            value.scaleb(scale) * (-1 if match["minus"] else 1),
            Decimal(1).scaleb(exponent + scale),
            "percent" if match["percent"] else "usd" if is_usd else None,
            match["bound"],
            _SPANS.get((match["span"] or "").lower()),
        )
