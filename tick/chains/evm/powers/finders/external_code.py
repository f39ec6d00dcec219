"""Finds ways to change the code that a token delegates to, or consults during a transfer."""

import asyncio
from collections.abc import Awaitable, Iterable
from dataclasses import replace

from tick.chains.evm.powers.bytecode.cpu_budget import compute
from tick.chains.evm.powers.bytecode.flow import BranchCondition, ExternalCall, FlowGraph
from tick.chains.evm.powers.bytecode.storage_layout import fields
from tick.chains.evm.powers.bytecode.terms import ORIGIN, THIS, Term, Value, leaves
from tick.chains.evm.powers.candidate import Candidate, PowerSite
from tick.chains.evm.powers.contract import POSSIBLE_SENDERS, Contract, is_delegation, is_fixed
from tick.chains.evm.powers.guards import Access, privileged_writes
from tick.chains.evm.powers.loading import ContractLoader, address_of, resolve
from tick.chains.evm.powers.revert_conditions import RevertConditions
from tick.chains.evm.powers.token_model import TokenMethod, TokenModel
from tick.domain.power import PowerKind

_DESTROYS = "destroy this token's code"
_CONSULTED = {
    PowerKind.RESTRICT: "block holders' transfers through a contract that each transfer consults",
    PowerKind.RAISE_TAX: "raise the tax through a contract that each transfer consults",
}
_DEEPEST = 3
_MOST_CALLS = 4


class ExternalCode:
    """Finds upgrades, and changes to the contracts whose replies decide a transfer or its tax."""

    def __init__(self, loader: ContractLoader) -> None:
        self._loader = loader

    async def candidates(self, model: TokenModel, reverts: RevertConditions) -> list[Candidate]:
        token = model.token
        charging = {
            leaf.args[0]
            for each in model.taxed_amounts
            for leaf in leaves(each, "reply")
            if leaf.args[0].target is not THIS
        }
        deciding = {
            call for method in model.transfer_methods for call in _deciding(model, reverts, method)
        }
        charging, deciding = (
            {call for call in calls if call.target not in model.balance_contracts}
            for calls in (charging, deciding)
        )
        upgrades, restrictions, raises = await asyncio.gather(
            gather_candidates(
                [self.code_changes(token, PowerKind.UPGRADE, 0)]
                + [
                    self._target_changes(token, each, PowerKind.UPGRADE, 0)
                    for each in model.balance_contracts
                ]
            ),
            self._reply_changes(token, deciding | charging, PowerKind.RESTRICT, 0),
            self._reply_changes(token, charging, PowerKind.RAISE_TAX, 0),
        )
        consulted = [replace(n, action=_CONSULTED[n.kind]) for n in restrictions + raises]
        # A contract that keeps the balances can do anything with them.
        kept_outside = token.has_state and any(
            token.env_now().exact(k) != 0 for k in model.balance_contracts
        )
        unseen = (PowerKind.MINT, PowerKind.SEIZE, PowerKind.RESTRICT) if kept_outside else ()
        return upgrades + consulted + [Candidate(kind) for kind in unseen]

    async def code_changes(
        self, contract: Contract, kind: PowerKind, depth: int
    ) -> list[Candidate]:
        """Find the ways to make the contract run other code, or to destroy it."""
        access = Access(contract)
        found = [
            Candidate(kind, PowerSite(contract, access, flow, nodes), _DESTROYS)
            for flow, live in contract.live.items()
            if (nodes := [node for node in live if node.ending and node.ending.destroys])
        ]
        delegations = [
            reachable for reachable in contract.reachable_calls if is_delegation(reachable.call)
        ]
        found += [
            Candidate(kind, PowerSite(contract, access, flow, nodes))
            for flow, nodes, call in delegations
            if not is_fixed(call)
        ]
        targets = {reachable.call.target for reachable in delegations if is_fixed(reachable.call)}
        return found + await gather_candidates(
            self._target_changes(contract, t, kind, depth) for t in targets
        )

    async def _target_changes(
        self, contract: Contract, target: Value, kind: PowerKind, depth: int
    ) -> list[Candidate]:
        """Find the ways to change the address that `target` evaluates to."""
        access = Access(contract)
        found = [
            Candidate(kind, PowerSite(contract, access, change.flow, change.nodes))
            for field in fields(target)
            for change in contract.changes(field)
        ]
        calls = {leaf.args[0] for leaf in leaves(target, "reply")}
        return found + await self._reply_changes(contract, calls, kind, depth)

    async def _reply_changes(
        self, contract: Contract, calls: set[ExternalCall], kind: PowerKind, depth: int
    ) -> list[Candidate]:
        """Find the ways to change what these calls return."""
        distinct = {(c.target, c.selector, _is_about_others(c)) for c in calls if is_fixed(c)}
        if distinct and (depth >= _DEEPEST or len(distinct) > _MOST_CALLS):
            return [Candidate(kind)]
        return await gather_candidates(
            search
            for target, selector, about_others in distinct
            for search in (
                self._target_changes(contract, target, kind, depth + 1),
                self._callee_changes(contract, target, selector, about_others, kind, depth + 1),
            )
        )

    async def _callee_changes(
        self,
        asker: Contract,
        target: Value,
        selector: Value,
        about_others: bool,
        kind: PowerKind,
        depth: int,
    ) -> list[Candidate]:
        """Find the ways to change what the current callee returns, from within that callee."""
        address = await resolve(self._loader.snapshot, asker, target) if asker.has_state else None
        if address is None or not isinstance(selector, int):
            return [Candidate(kind)]
        if address < POSSIBLE_SENDERS.low:
            return []
        other = await self._loader.load(address_of(address))
        if other is None and kind is PowerKind.RESTRICT:
            return [Candidate(kind, account=address_of(address))]
        if other is None or other.is_opaque:
            return [Candidate(kind)]
        flow = other.function(selector) or other.flows[0]
        found = await compute(_setters_behind, other, flow, kind)
        if about_others and await compute(_reads_a_changing_entry, other, flow):
            found.append(Candidate(kind))
        onward = {
            r.call for r in other.reachable_calls if r.flow is flow and not is_delegation(r.call)
        }
        return found + await gather_candidates(
            [self.code_changes(other, kind, depth), self._reply_changes(other, onward, kind, depth)]
        )


def _is_about_others(call: ExternalCall) -> bool:
    """Return whether it asks about something, but not about a party to the transfer."""
    named = (leaves(each, "argument", "caller", "origin") for each in call.arguments)
    return bool(call.arguments) and not any(named)


def _reads_a_changing_entry(contract: Contract, flow: FlowGraph) -> bool:
    """Whoever such an entry belongs to can set it, as with a balance or an allowance."""
    read = {field for ending in flow.endings.values() for field in fields(ending.returned or 0)}
    return any(contract.changes(field) for field in read if len(field.variable) > 1)


def _setters_behind(contract: Contract, flow: FlowGraph, kind: PowerKind) -> list[Candidate]:
    access = Access(contract)
    used: list[Value] = [branch.condition for branch in flow.branches if not access.guard(branch)]
    used += [ending.returned or 0 for ending in flow.endings.values()]
    return [
        Candidate(kind, PowerSite(contract, access, change.flow, change.nodes))
        for field in {field for each in used for field in fields(each)}
        for change in privileged_writes(contract, access, field, [flow])
    ]


def _deciding(
    model: TokenModel, reverts: RevertConditions, method: TokenMethod
) -> set[ExternalCall]:
    """Return the external calls that can decide a transfer.

    Such a call is passed a party's address, or returns a yes or no. The router call by which a
    token sells its tax does neither.
    """
    parties = {method.sender, method.recipient, ORIGIN}
    stops = {revert.branch for revert in reverts.all if revert.method == method}
    made = {
        reachable.call for reachable in model.token.reachable_calls if reachable.flow is method.flow
    }
    found = set()
    for branch in method.flow.branches:
        for leaf in leaves(branch.condition, "reply", "success"):
            call = leaf.args[0]
            if call not in made or call.target is THIS or is_delegation(call):
                continue
            names_party = any(parties & leaves(each) or each in parties for each in call.arguments)
            is_asked = (
                call.opcode == "staticcall"
                and THIS not in call.arguments
                and bool(model.taxed_amounts)
            )
            if leaf.op == "success":
                found |= {call} if names_party and branch in stops else set()
            elif names_party or (
                (branch in stops or is_asked) and _is_verdict(branch, leaf, method)
            ):
                found.add(call)
    return found


def _is_verdict(branch: BranchCondition, reply: Term, method: TokenMethod) -> bool:
    """Return whether a branch uses the reply as a yes or no, and not just checks its encoding."""
    condition = branch.condition
    is_flag = condition is reply or (condition.op == "pack" and leaves(condition) == {reply})
    return is_flag or (condition.op == "lt" and method.amount in condition.args)


async def gather_candidates(searches: Iterable[Awaitable[list[Candidate]]]) -> list[Candidate]:
    return [candidate for found in await asyncio.gather(*searches) for candidate in found]
