"""What a model may pass to a tool: nothing that it made up or chose for the user."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from tick.agent.candidates import SEARCH
from tick.agent.guard.draft import KEY
from tick.agent.ledger import Entry, Ledger
from tick.agent.topics import asks_for_a_search
from tick.config.chain import Chain
from tick.domain.errors import InputError
from tick.domain.figure import Figure, Unit
from tick.pasted.addresses import find_addresses


@dataclass(frozen=True)
class Voucher:
    ledger: Ledger
    given: Collection[Entry]
    """What the user wrote."""
    words: str
    chains: Collection[Chain]

    def __call__(self, tool: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments, with values in place of keys."""
        if tool == SEARCH and not asks_for_a_search(self.words):
            raise InputError(
                "search_not_asked", "The user asked for no search. Ask for the token's address."
            )
        return {
            name: self._vouched(self._resolved(value)) if isinstance(value, str) else value
            for name, value in arguments.items()
        }

    def _resolved(self, value: str) -> str:
        if not (entry := (key := KEY.fullmatch(value)) and self.ledger.citable(key[1])):
            return value
        figure = entry.figure
        return {Unit.PERCENT: "{}%", Unit.USD: "${}"}.get(figure.unit, "{}").format(figure.value)

    def _vouched(self, value: str) -> str:
        folded = unicodedata.normalize("NFKC", value).strip().lower()
        if ".eth" in folded and folded not in {entry.figure.value for entry in self.given}:
            raise InputError("name_not_given", "The user did not give that ENS name. Ask the user.")
        for pasted in find_addresses(value).addresses:
            self._vouch_for(pasted.address)
        return value

    def _vouch_for(self, address: str) -> None:
        given = (entry.figure for entry in self.given)
        if _holds(given, address) or any(chain.pinned_asset(address) for chain in self.chains):
            return
        tools = {f.call.tool for f in self.ledger.findings if _holds(f.figures.values(), address)}
        if tools == {SEARCH}:
            message = "That address is a search's candidate, which the user has not chosen."
            raise InputError("candidate_not_chosen", f"{message} Ask which one they mean.")
        if not tools:
            message = "That address came neither from the user nor from a result."
            raise InputError("address_not_given", f"{message} Ask the user.")


def _holds(figures: Iterable[Figure], address: str) -> bool:
    return any((figure.unit, figure.value) == (Unit.ADDRESS, address) for figure in figures)
