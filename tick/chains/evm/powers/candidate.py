"""A power that the code appears to give, before it is tried."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tick.chains.evm.powers.bytecode.flow import Flow, Node, Passable, Test
from tick.chains.evm.powers.bytecode.terms import Term, Value
from tick.chains.evm.powers.contract import Contract
from tick.chains.evm.powers.guards import Access, Guard
from tick.domain.power import PowerKind

ACTIONS = {
    PowerKind.MINT: "create more tokens",
    PowerKind.SEIZE: "take or burn a holder's tokens",
    PowerKind.RESTRICT: "block or limit holders' transfers",
    PowerKind.UPGRADE: "replace this token's code",
    PowerKind.RAISE_TAX: "raise the tax to a high level",
}


class Step(NamedTuple):
    """A call, by the words that matter."""

    flow: Flow
    pinned: Mapping[Term, int]


@dataclass(frozen=True)
class Site:
    """The places in a function where a power takes effect."""

    contract: Contract
    access: Access
    flow: Flow
    nodes: list[Node]
    passable: Passable | None = None
    """The ways there that count, if not all."""

    @cached_property
    def is_open(self) -> bool:
        """To anyone."""
        return self.is_reached(self.access.unguarded) or not self.nodes

    @cached_property
    def guards(self) -> list[Guard]:
        way = self.flow.tests_before(self.nodes, self._counts)
        found = dict.fromkeys(filter(None, map(self.access.guard, way)))
        return sorted(found, key=lambda guard: guard.is_list)

    def is_reached(self, passable: Passable) -> bool:
        way = self.flow.between(self.flow.endings, lambda t: self._counts(t) and passable(t))
        return not set(self.nodes).isdisjoint(way)

    def _counts(self, test: Test) -> bool:
        return (self.passable or self.contract.ever.allows)(test)


@dataclass(frozen=True)
class Nominee:
    kind: PowerKind
    site: Site | None = None
    """None where the code could not be read well enough to name a function."""
    action: str = ""
    """If not the kind's usual one."""
    limited: bool = False
    victim: Value | None = None
    """The term that names whom it is done to."""
    sized: bool = False
    """It may hinder only large transfers."""
    needs_takings: bool = False
    """It shows only while the token holds enough of its own tax to sell."""
    plans: Sequence[Sequence[Step]] = ()
    """Calls worked out beforehand, in place of guessed arguments."""
