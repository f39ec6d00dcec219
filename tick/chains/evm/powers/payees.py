"""Nominates the ways to make a call fail that a transfer cannot do without, such as the sale of
the token's tax through a router, or the payment of what that fetched."""

import asyncio
from collections.abc import Iterable, Iterator
from dataclasses import replace

from tick.chains.evm.powers.bytecode.effort import bounded_effort
from tick.chains.evm.powers.bytecode.flow import Flow, OutCall, Test
from tick.chains.evm.powers.bytecode.places import fields
from tick.chains.evm.powers.bytecode.terms import THIS, Value, leaves
from tick.chains.evm.powers.candidate import Nominee, Site
from tick.chains.evm.powers.contract import KEYED_ADDRESSES, Contract, is_delegation, is_fixed
from tick.chains.evm.powers.controllers import shared_wallet_kind
from tick.chains.evm.powers.guards import Access
from tick.chains.evm.powers.ledger import Ledger
from tick.chains.evm.powers.loading import Contracts, address_of, resolve
from tick.chains.evm.powers.outside import Outside, gathered
from tick.chains.evm.powers.revert_conditions import Gates
from tick.chains.evm.powers.setters import levers
from tick.domain.power import PowerKind

_BLOCKS = "block sales through an address that the token calls or pays during a transfer"
_DEEPEST = 2
_MOST_CALLEES = 8


class Payees:
    def __init__(self, contracts: Contracts, pools: frozenset[int]) -> None:
        self._contracts = contracts
        chain = contracts.snapshot.chain
        routers = (getattr(venue, "router", None) for venue in chain.venues)
        self._trusted = {*routers, chain.wrapped_native, *map(address_of, pools)}

    async def nominees(self, ledger: Ledger, gates: Gates) -> list[Nominee]:
        # What a keeper of the balances can do is an upgrade.
        failures = {g.test for g in gates.all if ledger.keepers.isdisjoint(_callees(g.test))}
        found = await self._relying(ledger.token, ledger.transfers, failures, 0)
        return [replace(each, action=_BLOCKS, needs_takings=True) for each in found]

    async def _relying(
        self, contract: Contract, flows: list[Flow], failures: set[Test], depth: int
    ) -> list[Nominee]:
        """`failures` are the tests after which the flows cannot succeed."""
        calls = {call for test in failures for call in _calls(test)}
        targets = {target for test in failures for target in _callees(test)}
        found = await _worked_out(_swaps(contract, flows, targets))
        if not contract.has_state or depth >= _DEEPEST:
            return found
        callees: dict[Value, set[Value]] = {}
        for call in calls:
            callees.setdefault(call.target, set()).add(call.selector)
        if len(callees) > _MOST_CALLEES:
            return [*found, Nominee(PowerKind.RESTRICT)]
        return found + await gathered(
            self._refusing(contract, target, selectors, depth)
            for target, selectors in callees.items()
        )

    async def _refusing(
        self, caller: Contract, target: Value, selectors: set[Value], depth: int
    ) -> list[Nominee]:
        """The ways to make the present callee refuse. Any kind of wallet takes a payment."""
        snapshot = self._contracts.snapshot
        word = await resolve(snapshot, caller, target)
        if word is None or word < KEYED_ADDRESSES.low:
            return []
        address = address_of(word)
        if address in self._trusted or snapshot.chain.pinned_asset(address):
            return []
        code, shared = await asyncio.gather(
            snapshot.code(address), shared_wallet_kind(snapshot, address)
        )
        if (
            not code
            or (shared and selectors == {0})
            or not (callee := await self._contracts.load(address))
        ):
            return []
        if callee.is_opaque:
            return [Nominee(PowerKind.RESTRICT)]
        named = (callee.function(each) if isinstance(each, int) else None for each in selectors)
        flows = [each for flow in named for each in ([flow] if flow else _fallbacks(callee))]
        failures = {test for flow in flows for test in _failures(callee, flow)}
        switches = await _worked_out(_switches(callee, flows, failures))
        replacing = Outside(self._contracts).replacing(callee, PowerKind.RESTRICT, depth + 1)
        return switches + await gathered(
            [replacing, self._relying(callee, flows, failures, depth + 1)]
        )


async def _worked_out(nominees: Iterator[Nominee]) -> list[Nominee]:
    return await asyncio.to_thread(bounded_effort()(lambda: list(nominees)))


def _calls(test: Test) -> Iterator[OutCall]:
    calls = (leaf.args[0] for leaf in leaves(test.condition, "success", "reply"))
    return (c for c in calls if c and is_fixed(c) and not is_delegation(c) and c.target is not THIS)


def _callees(test: Test) -> set[Value]:
    """Even within `try`, a call to an address without code fails."""
    sized = {leaf.args[0] for leaf in leaves(test.condition, "extcodesize")}
    return sized | {call.target for call in _calls(test)}


def _swaps(contract: Contract, flows: list[Flow], targets: Iterable[Value]) -> Iterator[Nominee]:
    access = Access(contract)
    for part in {part for target in targets for part in fields(target)}:
        for flow, nodes, _, value in levers(contract, access, part, flows):
            if leaves(value, "argument", "memory", "caller", "origin"):
                yield Nominee(PowerKind.RESTRICT, Site(contract, access, flow, nodes))


def _switches(callee: Contract, flows: list[Flow], failures: set[Test]) -> Iterator[Nominee]:
    """Settings of its own, as opposed to the books that it keeps for anyone who calls."""
    access = Access(callee)
    tests = (test for test in failures if not access.guard(test.opposite))
    for part in {part for test in tests for part in fields(test.condition)}:
        for flow, nodes, _, value in levers(callee, access, part, flows):
            site = Site(callee, access, flow, nodes)
            if part not in fields(value) and (part.is_flag or not site.is_open):
                yield Nominee(PowerKind.RESTRICT, site)


def _failures(contract: Contract, flow: Flow) -> Iterator[Test]:
    live = contract.live[flow]
    for node in live:
        for test, beyond in node.edges:
            if test and beyond not in live and contract.ever.allows(test):
                yield test


def _fallbacks(contract: Contract) -> list[Flow]:
    return [flow for flow in contract.flows if flow.selector is None]
