"""The numbers and names that an answer may cite, read from the saved turns, and a parser of the
numbers in a text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from tick.agent.provenance import thresholds
from tick.pasted.addresses import find_addresses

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
Json = dict[str, Any]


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
        """Return whether the value could be written as this numeral. `unit` is None where it is
        unknown."""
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
    """Find the numbers in a text, each with the range of values that its digits allow."""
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


@dataclass(frozen=True)
class Quantity:
    label: str
    value: Decimal
    unit: str | None


@dataclass
class Evidence:
    quantities: list[Quantity] = field(default_factory=list)
    times: set[str] = field(default_factory=set)
    """To the minute, in UTC."""
    texts: list[str] = field(default_factory=list)
    """The user's messages, and the names and addresses in results."""
    displays: dict[str, str] = field(default_factory=dict)
    """By the key under which a model may cite each."""

    def add_figure(self, figure: Json) -> None:
        unit, value = figure["unit"], figure["value"]
        if unit == "time":
            self.add_time(value)
        elif unit in ("address", "name", "words"):
            self.texts += [value, figure["display"]]
            # An id is kept as words, and shown as a number.
            if unit == "words" and value.isdecimal():
                self.quantities.append(Quantity(figure["label"], Decimal(value), None))
        else:
            self.quantities.append(Quantity(figure["label"], Decimal(value), unit))

    def add_time(self, time: str) -> None:
        self.times.add(f"{datetime.fromisoformat(time).astimezone(UTC):%Y-%m-%d %H:%M}")

    def add_text(self, label: str, text: str) -> None:
        self.texts.append(text)
        bare = re.sub(r"\w{20,}|\w+…\w+|\w*[a-zA-Z]\d\w*", "", text)
        self.quantities += [Quantity(label, each.value, each.unit) for each in numerals(bare)]


def evidence_of(turns: Sequence[Json]) -> Evidence:
    """Collect the evidence from messages and tool results only, since the answers are what is
    audited."""
    evidence = Evidence()
    for key, figure in (each for kind in thresholds().values() for each in kind.items()):
        evidence.add_figure(figure.model_dump(mode="json"))
        evidence.displays[f"method.{key}"] = figure.display
    for turn in turns:
        evidence.add_text("Your figure", turn["message"])
        pasted = find_addresses(turn["message"])
        evidence.texts += [given.address for given in pasted.addresses]
        for problem in pasted.problems:
            evidence.add_text("Fault in an address", problem.sentence.text)
        for call in turn["calls"]:
            if call["error"]:
                evidence.add_text("Refusal", call["error"]["message"])
            else:
                _add_result(evidence, call["id"], call["result"])
    return evidence


def _add_result(evidence: Evidence, call_id: str, result: Json) -> None:
    evidence.add_time(result["as_of"])
    for part in _objects(result):
        if {"label", "value", "unit"} <= part.keys():
            evidence.add_figure(part)
        elif {"kind", "address", "name"} <= part.keys():
            evidence.texts += [t for t in (part["address"], part["name"]) if isinstance(t, str)]
    cells = {
        f"{table}.{number}.{column}": cell
        for table, rows in result["data"].items()
        for number, row in enumerate(rows, 1)
        for column, cell in row.items()
        if isinstance(cell, dict)
    }
    for key, figure in (result["figures"] | cells).items():
        evidence.displays[f"{call_id}.{key}"] = figure["display"]


def _objects(value: Any) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _objects(item)
