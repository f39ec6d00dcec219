"""Where a model's figures and tool arguments may come from, besides the results: the user's own
messages, and the checks' thresholds."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from tick.agent.candidates import SEARCH
from tick.agent.ledger import KEY, Ledger, LedgerEntry, ToolRun
from tick.agent.routing.message import ParsedMessage
from tick.config.chain import Chain
from tick.domain.errors import InputError
from tick.domain.figure import USER, Figure, Unit
from tick.domain.perp import EXCHANGE
from tick.pasted.addresses import find_addresses
from tick.prompts import data
from tick.tools.check_registry import threshold_figures

_FEATURES = {"token": "token launch", "market": "markets", "wallet": "wallet", "seller": "x402"}


def users_figures(parsed: ParsedMessage) -> dict[str, Figure]:
    """Return the addresses, names and numbers in a message, labelled as the user's."""
    figures = {}
    for number, given in enumerate(parsed.pasted.addresses, 1):
        figures[f"address_{number}"] = Figure.address("Your address", given.address, USER)
    for number, name in enumerate(parsed.ens_names, 1):
        figures[f"ens_{number}"] = Figure.name("Your name", name, USER)
    for place, (typed, _) in parsed.numbers.items():
        make, own = (
            Figure.usd if typed.unit == "usd" else Figure.percent,
            ("Your figure", typed.value, USER),
        )
        figures[f"number_{place}"] = make(*own, precise=True) if typed.unit else Figure.number(*own)
    return figures


@cache
def thresholds() -> dict[str, dict[str, Figure]]:
    """By the kind of subject that they judge."""
    return {kind: threshold_figures(*features.split()) for kind, features in _FEATURES.items()}


def enter_thresholds(evidence: Sequence[ToolRun], ledger: Ledger) -> list[LedgerEntry]:
    """All become citable. Those that bear on the evidence are returned, to be shown to a model."""
    subjects = (tool_run.result.subject for tool_run in evidence)
    kinds = {"market" if subject.chain == EXCHANGE else subject.kind for subject in subjects}
    kinds |= {"seller"} if "agent" in kinds else set()
    entered = {kind: ledger.add("method", figures) for kind, figures in thresholds().items()}
    return [entry for kind in entered if kind in kinds or not kinds for entry in entered[kind]]


@dataclass(frozen=True)
class ArgumentProvenance:
    """Checks that a model's tool arguments came from the user or from an earlier result."""

    ledger: Ledger
    given: Collection[Figure]
    """The figures in the user's own messages."""
    may_search: bool
    chains: Collection[Chain]

    def __call__(self, tool: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Return the arguments with each key replaced by its value, or raise InputError."""
        if tool == SEARCH and not self.may_search:
            raise _refusal("search_not_asked")
        return {k: self._checked(v) if isinstance(v, str) else v for k, v in arguments.items()}

    def _checked(self, value: str) -> str:
        if entry := (key := KEY.fullmatch(value)) and self.ledger.citable(key[1]):
            form = {Unit.PERCENT: "{}%", Unit.USD: "${}"}.get(entry.figure.unit, "{}")
            value = form.format(entry.figure.value)
        folded = unicodedata.normalize("NFKC", value).strip().lower()
        if ".eth" in folded and folded not in {figure.value for figure in self.given}:
            raise _refusal("name_not_given")
        for address in (pasted.address for pasted in find_addresses(value).addresses):
            if _holds(self.given, address) or any(c.pinned_asset(address) for c in self.chains):
                continue
            runs = (run for run in self.ledger.tool_runs if _holds(run.figures.values(), address))
            if (tools := {run.call.tool for run in runs}) <= {SEARCH}:
                raise _refusal("candidate_not_chosen" if tools else "address_not_given")
        return value


def _holds(figures: Iterable[Figure], address: str) -> bool:
    return any((figure.unit, figure.value) == (Unit.ADDRESS, address) for figure in figures)


def _refusal(code: str) -> InputError:
    return InputError(code, data("phrases")["to_the_model"][code])
