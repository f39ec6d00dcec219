"""Registers the addresses and numbers in a user's message as figures labelled as theirs."""

import re
from contextlib import suppress

from tick.agent.ledger import Ledger, LedgerEntry
from tick.agent.routing.message import ParsedMessage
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


def register_user_inputs(parsed: ParsedMessage, prefix: str, ledger: Ledger) -> list[LedgerEntry]:
    figures = {
        f"address_{number}": Figure.address("Your address", given.address, USER)
        for number, given in enumerate(parsed.pasted.addresses, 1)
    }
    for number, name in enumerate(parsed.ens_names, 1):
        figures[f"ens_{number}"] = Figure.name("Your name", name, USER)
    for number, text in enumerate(_NUMBER.findall(parsed.text)[:_MOST_NUMBERS], 1):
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
