"""A candidate: a power that the code appears to give, before any simulation."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from propcache import cached_property

from tick.chains.evm.powers.bytecode.flow import BranchCondition, FlowGraph, Node, Passable
from tick.chains.evm.powers.bytecode.terms import Term
from tick.chains.evm.powers.contract import Contract
from tick.chains.evm.powers.guards import Access, Guard
from tick.domain.power import Controller, PowerKind


class Step(NamedTuple):
    """A call to a function, with concrete values for the arguments that matter."""

    flow: FlowGraph
    pinned: Mapping[Term, int]


@dataclass(frozen=True)
class PowerSite:
    """The nodes of a function's graph at which a power takes effect."""

    contract: Contract
    access: Access
    flow: FlowGraph
    nodes: list[Node]
    passable: Passable | None = None
    """Which branches count on the way there. By default, all that can ever be taken."""

    @cached_property
    def is_open(self) -> bool:
        """Whether anyone can get there, without passing a guard."""
        if self.passable is None:
            return self.access.is_open(self.flow, self.nodes) or not self.nodes
        return self.is_reached(self.access.unguarded) or not self.nodes

    @cached_property
    def guards(self) -> list[Guard]:
        way = self.flow.branches_before(self.nodes, self._is_allowed)
        found = dict.fromkeys(filter(None, map(self.access.guard, way)))
        return sorted(found, key=lambda guard: guard.is_list)

    def is_reached(self, passable: Passable) -> bool:
        way = self.flow.between(self.flow.endings, lambda t: self._is_allowed(t) and passable(t))
        return not set(self.nodes).isdisjoint(way)

    def _is_allowed(self, branch: BranchCondition) -> bool:
        return (self.passable or self.contract.env_ever.allows)(branch)


@dataclass(frozen=True)
class Candidate:
    kind: PowerKind
    site: PowerSite | None = None
    """None where the code could not be read well enough to name a function."""
    action: str = ""
    """Replaces the kind's usual description."""
    limited: bool = False
    account: str | None = None
    """Who holds a power that needs no function of the token."""
    shown_by: Controller | None = None
    """Set if a simulation showed it with no planted state, and no call to the token's functions."""
    partners: tuple[FlowGraph, ...] = ()
    """Other functions whose settings it needs, as when capped fees add up."""
