"""Nominates the functions that take tokens from someone who did not agree to it."""

from collections.abc import Iterator
from functools import cache

from tick.chains.evm.powers.bytecode.flow import Ending, Flow, Node, Test
from tick.chains.evm.powers.bytecode.places import ANYWHERE, Field, fields, load, place
from tick.chains.evm.powers.bytecode.terms import CALLER, THIS, Value, leaves
from tick.chains.evm.powers.candidate import Nominee, Site
from tick.chains.evm.powers.contract import calls_in
from tick.chains.evm.powers.guards import Access, shows_consent
from tick.chains.evm.powers.ledger import Ledger, difference, direction
from tick.chains.evm.rpc.abi import Function
from tick.domain.power import PowerKind

_SYNC = int.from_bytes(Function("sync()").selector)
_PERMIT2 = 0x000000000022D473030F116DDEE9F6B43AC78BA3
_DRAINS = "take or burn the tokens in the pool"


class Seizures:
    def __init__(self, ledger: Ledger, access: Access, pools: frozenset[int]) -> None:
        self._ledger = ledger
        self._token = ledger.token
        self._access = access
        self._pools = pools

    def nominees(self) -> Iterator[Nominee]:
        for flow, live in self._token.live.items():
            losses: dict[Value, list[Node]] = {}
            for node in live:
                for holder in self._losers(node.ending) if node.ending else ():
                    losses.setdefault(holder, []).append(node)
            for holder, nodes in losses.items():
                yield from self._nominated(flow, holder, nodes)

    def _nominated(self, flow: Flow, holder: Value, nodes: list[Node]) -> Iterator[Nominee]:
        is_pool = self._token.world().exact(holder) in self._pools or any(
            call.target == holder and call.selector == _SYNC for call in calls_in(flow)
        )
        if not is_pool and not self._is_anyone(holder):
            return

        @cache
        def unasked(test: Test) -> bool:
            agreed = shows_consent(test, holder, self._is_forgeable)
            agreed = agreed or _is_permit2(test) or self._is_relayed(test)
            return self._token.ever.allows(test) and not agreed and not self._is_empty(test, holder)

        reached = flow.reached(unasked)
        if forced := [node for node in nodes if node in reached]:
            site = Site(self._token, self._access, flow, forced, unasked)
            if not (is_pool and self._is_scheduled_burn(site, holder)):
                yield Nominee(PowerKind.SEIZE, site, _DRAINS if is_pool else "", victim=holder)

    def _is_forgeable(self, entry: Field, position: int) -> bool:
        """Someone else can write the holder's entry. Forging an allowance is itself a seizure."""
        approval = self._ledger.approval
        return any(
            value != 0
            and write.place.keys[position] is not CALLER
            and not _is_spending(value, entry.of(load(write.slot)))
            and not any(leaves(test.condition, "signer") for test in flow.tests)
            for flow, _, write, value in self._token.changes(entry)
            if entry.variable not in self._ledger.allowances or (approval and flow is approval.flow)
            if position < len(write.place.keys)
        )

    def _is_scheduled_burn(self, site: Site, pool: Value) -> bool:
        """Some tokens burn a set part of the pool now and then, within any transfer."""
        moves = (m for node in site.nodes for m in self._ledger.moves(site.flow.endings[node]))
        amounts = {each for move in moves if move.holder == pool for each in -move.change}
        parts = {part for each in amounts for part in fields(each)}
        return (
            site.flow in self._ledger.transfers
            and not any(leaves(each, "argument") for each in amounts)
            and not any(self._is_settable(part) for part in parts if len(part.variable) == 1)
        )

    def _is_relayed(self, test: Test) -> bool:
        """A meta-transaction: the token calls itself for whoever signed."""
        is_self_call = test.condition.op == "eq" and {*test.condition.args} == {CALLER, THIS}
        return (
            test.holds
            and is_self_call
            and all(
                any(leaves(each.condition, "signer") for each in flow.tests)
                for flow, _, call in self._token.reaches
                if call.target is THIS and call.opcode == "call"
            )
        )

    def _is_empty(self, test: Test, holder: Value) -> bool:
        if test.holds or test.condition.op != "load":
            return False
        variable, keys = place(test.condition.args[0])
        return keys == (holder,) and variable in self._ledger.variables

    def _losers(self, ending: Ending) -> Iterator[Value]:
        for move in self._ledger.moves(ending):
            if move.overwrites or direction(move.change) < 0:
                yield move.holder
        for write in ending.writes:
            variable, keys = write.place
            if variable == ANYWHERE:
                yield from keys[:1]
            elif variable in self._ledger.allowances and write.word != 0:
                change = difference(write.word, load(write.slot))
                if load(write.slot) not in leaves(write.word) or direction(change) > 0:
                    yield from keys[:1]

    def _is_anyone(self, holder: Value) -> bool:
        """Not the caller, a signer, the token, or one of the project's own fixed accounts."""
        if holder in (CALLER, THIS) or leaves(holder, "signer"):
            return False
        if leaves(holder, "argument", "memory", "reply", "origin"):
            return True
        # An address that can be set to any holder, unless whoever it names is given control.
        owners = self._access.owner_fields(self._ledger.transfers)
        return any(
            len(part.variable) > 1 or (self._is_settable(part) and part not in owners)
            for part in fields(holder)
        )

    def _is_settable(self, part: Field) -> bool:
        return any(leaves(change.value, "argument") for change in self._token.changes(part))


def _is_spending(new: Value, old: Value) -> bool:
    return bool(leaves(new) & leaves(old)) and direction(difference(new, old)) < 0


def _is_permit2(test: Test) -> bool:
    """Solady lets Permit2 spend for every holder, which it does only with their signature."""
    return test.holds and test.condition.op == "eq" and test.condition.args == (CALLER, _PERMIT2)
