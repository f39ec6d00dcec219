"""What a conversation's answers may rest on, read from its turns as they were saved."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from evals.chat.numerals import numerals
from tick.agent.method import thresholds
from tick.pasted.addresses import find_addresses

Json = dict[str, Any]


@dataclass(frozen=True)
class Quantity:
    label: str
    value: Decimal
    unit: str | None


@dataclass
class Grounds:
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
        else:
            self.quantities.append(Quantity(figure["label"], Decimal(value), unit))

    def add_time(self, time: str) -> None:
        self.times.add(f"{datetime.fromisoformat(time).astimezone(UTC):%Y-%m-%d %H:%M}")

    def add_text(self, label: str, text: str) -> None:
        self.texts.append(text)
        bare = re.sub(r"\w{20,}|\w+…\w+|\w*[a-zA-Z]\d\w*", "", text)
        self.quantities += [Quantity(label, each.value, each.unit) for each in numerals(bare)]


def grounds_of(turns: Sequence[Json]) -> Grounds:
    """Nothing is taken from an answer, whose own account of its figures is what is in doubt."""
    grounds = Grounds()
    for key, figure in (each for kind in thresholds().values() for each in kind.items()):
        grounds.add_figure(figure.model_dump(mode="json"))
        grounds.displays[f"method.{key}"] = figure.display
    for turn in turns:
        grounds.add_text("Your figure", turn["message"])
        pasted = find_addresses(turn["message"])
        grounds.texts += [given.address for given in pasted.addresses]
        for problem in pasted.problems:
            grounds.add_text("Fault in an address", problem.sentence.text)
        for call in turn["calls"]:
            if call["error"]:
                grounds.add_text("Refusal", call["error"]["message"])
            else:
                _add_result(grounds, call["id"], call["result"])
    return grounds


def _add_result(grounds: Grounds, call_id: str, result: Json) -> None:
    grounds.add_time(result["as_of"])
    for part in _objects(result):
        if {"label", "value", "unit"} <= part.keys():
            grounds.add_figure(part)
        elif {"kind", "address", "name"} <= part.keys():
            grounds.texts += [t for t in (part["address"], part["name"]) if isinstance(t, str)]
    cells = {
        f"{table}.{number}.{column}": cell
        for table, rows in result["data"].items()
        for number, row in enumerate(rows, 1)
        for column, cell in row.items()
        if isinstance(cell, dict)
    }
    for key, figure in (result["figures"] | cells).items():
        grounds.displays[f"{call_id}.{key}"] = figure["display"]


def _objects(value: Any) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _objects(item)
