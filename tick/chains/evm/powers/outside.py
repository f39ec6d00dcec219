"""Nominates the ways to change code that is not the token's own: what it delegates to, and the
contracts that a transfer consults."""

import asyncio
from collections.abc import Awaitable, Iterable
from dataclasses import replace

from tick.chains.evm.powers.bytecode.flow import Flow, OutCall, Test
from tick.chains.evm.powers.bytecode.places import fields
from tick.chains.evm.powers.bytecode.terms import ORIGIN, THIS, Term, Value, leaves
from tick.chains.evm.powers.candidate import Nominee, Site
from tick.chains.evm.powers.contract import KEYED_ADDRESSES, Contract, is_delegation, is_fixed
from tick.chains.evm.powers.guards import Access
from tick.chains.evm.powers.ledger import Ledger, Leg
from tick.chains.evm.powers.loading import Contracts, address_of, resolve
from tick.chains.evm.powers.revert_conditions import Gates
from tick.chains.evm.powers.setters import levers
from tick.chains.evm.powers.taxes import Taxes
from tick.domain.power import PowerKind

_DESTROYS = "destroy this token's code"
_CONSULTED = {
    PowerKind.RESTRICT: "block holders' transfers through a contract that each transfer consults",
    PowerKind.RAISE_TAX: "raise the tax through a contract that each transfer consults",
}
_DEEPEST = 3
_MOST_CALLS = 4


class Outside:
    def __init__(self, contracts: Contracts) -> None:
        self._contracts = contracts

    async def nominees(self, ledger: Ledger, gates: Gates, taxes: Taxes) -> list[Nominee]:
        token = ledger.token
        charging = {leaf.args[0] for each in taxes.amounts for leaf in leaves(each, "reply")}
        deciding = {call for leg in ledger.legs for call in _deciding(ledger, gates, leg)}
        charging, deciding = (
            {call for call in calls if call.target not in ledger.keepers}
            for calls in (charging, deciding)
        )
        upgrades, restrictions, raises = await asyncio.gather(
            gathered(
                [self.replacing(token, PowerKind.UPGRADE, 0)]
                + [self._steering(token, each, PowerKind.UPGRADE, 0) for each in ledger.keepers]
            ),
            self._consulting(token, deciding | charging, PowerKind.RESTRICT, 0),
            self._consulting(token, charging, PowerKind.RAISE_TAX, 0),
        )
        consulted = [replace(n, action=_CONSULTED[n.kind]) for n in restrictions + raises]
        # Whoever keeps the balances can do anything with them.
        kept_outside = token.has_state and any(token.world().exact(k) != 0 for k in ledger.keepers)
        unseen = (PowerKind.MINT, PowerKind.SEIZE, PowerKind.RESTRICT) if kept_outside else ()
        return upgrades + consulted + [Nominee(kind) for kind in unseen]

    async def replacing(self, contract: Contract, kind: PowerKind, depth: int) -> list[Nominee]:
        """The ways to have the contract run other code, or none."""
        access = Access(contract)
        found = [
            Nominee(kind, Site(contract, access, flow, nodes), _DESTROYS)
            for flow, live in contract.live.items()
            if (nodes := [node for node in live if node.ending and node.ending.destroys])
        ]
        delegations = [reach for reach in contract.reaches if is_delegation(reach.call)]
        found += [
            Nominee(kind, Site(contract, access, flow, nodes))
            for flow, nodes, call in delegations
            if not is_fixed(call)
        ]
        targets = {reach.call.target for reach in delegations if is_fixed(reach.call)}
        return found + await gathered(self._steering(contract, t, kind, depth) for t in targets)

    async def _steering(
        self, contract: Contract, target: Value, kind: PowerKind, depth: int
    ) -> list[Nominee]:
        """The ways to change which address `target` is."""
        access = Access(contract)
        found = [
            Nominee(kind, Site(contract, access, change.flow, change.nodes))
            for part in fields(target)
            for change in contract.changes(part)
        ]
        calls = {leaf.args[0] for leaf in leaves(target, "reply")}
        return found + await self._consulting(contract, calls, kind, depth)

    async def _consulting(
        self, contract: Contract, calls: set[OutCall], kind: PowerKind, depth: int
    ) -> list[Nominee]:
        """The ways to change what these calls answer."""
        distinct = {(call.target, call.selector) for call in calls if is_fixed(call)}
        if distinct and (depth >= _DEEPEST or len(distinct) > _MOST_CALLS):
            return [Nominee(kind)]
        return await gathered(
            way
            for target, selector in distinct
            for way in (
                self._steering(contract, target, kind, depth + 1),
                self._answering(contract, target, selector, kind, depth + 1),
            )
        )

    async def _answering(
        self, asker: Contract, target: Value, selector: Value, kind: PowerKind, depth: int
    ) -> list[Nominee]:
        address = (
            await resolve(self._contracts.snapshot, asker, target) if asker.has_state else None
        )
        if address is None or not isinstance(selector, int):
            return [Nominee(kind)]
        if address < KEYED_ADDRESSES.low:
            return []
        other = await self._contracts.load(address_of(address))
        if other is None or other.is_opaque:
            return [Nominee(kind)]
        flow = other.function(selector) or other.flows[0]
        found = await asyncio.to_thread(_setters_behind, other, flow, kind)
        onward = {r.call for r in other.reaches if r.flow is flow and not is_delegation(r.call)}
        return found + await gathered(
            [self.replacing(other, kind, depth), self._consulting(other, onward, kind, depth)]
        )


def _setters_behind(contract: Contract, flow: Flow, kind: PowerKind) -> list[Nominee]:
    access = Access(contract)
    used: list[Value] = [test.condition for test in flow.tests if not access.guard(test)]
    used += [ending.returned or 0 for ending in flow.endings.values()]
    return [
        Nominee(kind, Site(contract, access, change.flow, change.nodes))
        for part in {part for each in used for part in fields(each)}
        for change in levers(contract, access, part, [flow])
    ]


def _deciding(ledger: Ledger, gates: Gates, leg: Leg) -> set[OutCall]:
    """Calls that are told who is trading and can sway the transfer, or that say yes or no to it.
    A token that sells its tax calls a router too, but about nobody."""
    parties = {leg.sender, leg.recipient, ORIGIN}
    stops = {gate.test for gate in gates.all if gate.leg == leg}
    made = {reach.call for reach in ledger.token.reaches if reach.flow is leg.flow}
    found = set()
    for test in leg.flow.tests:
        for leaf in leaves(test.condition, "reply", "success"):
            call = leaf.args[0]
            if call not in made or call.target is THIS or is_delegation(call):
                continue
            told = any(parties & leaves(each) or each in parties for each in call.arguments)
            if leaf.op == "success":
                found |= {call} if told and test in stops else set()
            elif told or (test in stops and _is_verdict(test, leaf, leg)):
                found.add(call)
    return found


def _is_verdict(test: Test, reply: Term, leg: Leg) -> bool:
    """As opposed to the compiler's checks on the shape of a reply."""
    condition = test.condition
    is_flag = condition is reply or (condition.op == "pack" and leaves(condition) == {reply})
    return is_flag or (condition.op == "lt" and leg.amount in condition.args)


async def gathered(ways: Iterable[Awaitable[list[Nominee]]]) -> list[Nominee]:
    return [nominee for found in await asyncio.gather(*ways) for nominee in found]
