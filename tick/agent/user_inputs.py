"""Enters what the user wrote into the ledger, labelled as theirs."""

import re
from contextlib import suppress

from tick.agent.ledger import Entry, Ledger
from tick.agent.routing.reading import Reading
from tick.domain.errors import InputError
from tick.domain.figure import USER, Figure
from tick.domain.typed_number import parse_number

_MOST_NUMBERS = 40
_NUMBER = re.compile(
    r"(?<![\w.,-])-?\$?\.?\d(?:[\d.,]*\d)?(?:[kmb]\b| ?(?:thousand|million|billion)\b)?"
    r"(?: ?(?:%|percent\b|dollars\b))?(?!\w)",
    re.IGNORECASE,
)
_LABEL = "Your figure"


def enter_given(reading: Reading, prefix: str, ledger: Ledger) -> list[Entry]:
    figures = {
        f"address_{number}": Figure.address("Your address", given.address, USER)
        for number, given in enumerate(reading.pasted.addresses, 1)
    }
    for number, name in enumerate(reading.ens_names, 1):
        figures[f"ens_{number}"] = Figure.name("Your name", name, USER)
    for number, text in enumerate(_NUMBER.findall(reading.text)[:_MOST_NUMBERS], 1):
        # An ambiguous number gets no key, so the model can only ask about it.
        with suppress(InputError):
            typed = parse_number(text)
            if typed.unit is None:
                figure = Figure.number(_LABEL, typed.value, USER)
            else:
                make = Figure.usd if typed.unit == "usd" else Figure.percent
                figure = make(_LABEL, typed.value, USER, precise=True)
            figures[f"number_{number}"] = figure
    return ledger.add(prefix, figures)
