"""Finds ways to make an external call fail that a transfer depends on.

Examples are the router call that sells the token's tax, and the payment of the proceeds.
"""

import asyncio
from collections.abc import Iterable, Iterator
from dataclasses import replace

from tick.chains.evm.identify import is_wallet_code
from tick.chains.evm.powers.bytecode.cpu_budget import compute
from tick.chains.evm.powers.bytecode.flow import BranchCondition, ExternalCall, FlowGraph
from tick.chains.evm.powers.bytecode.storage_layout import fields
from tick.chains.evm.powers.bytecode.terms import THIS, Value, leaves
from tick.chains.evm.powers.candidate import Candidate, PowerSite
from tick.chains.evm.powers.contract import POSSIBLE_SENDERS, Contract, is_delegation, is_fixed
from tick.chains.evm.powers.controllers import shared_wallet_kind, trusted_contracts
from tick.chains.evm.powers.effects.harms import REFUSES
from tick.chains.evm.powers.finders.external_code import ExternalCode, gather_candidates
from tick.chains.evm.powers.guards import Access, privileged_writes
from tick.chains.evm.powers.loading import ContractLoader, address_of, resolve
from tick.chains.evm.powers.revert_conditions import RevertConditions
from tick.chains.evm.powers.token_model import TokenModel
from tick.chains.evm.rpc.abi import Function
from tick.domain.power import ControllerKind, PowerKind

_BLOCKS = "block sales through an address that the token calls or pays during a transfer"
# The router pays the fourth argument of these, and fails if that account refuses.
_SALES_FOR_COIN = {
    int.from_bytes(Function(f"{name}(uint256,uint256,address[],address,uint256)").selector)
    for name in ("swapExactTokensForETH", "swapExactTokensForETHSupportingFeeOnTransferTokens")
}
_DEEPEST = 2
_MOST_CALLEES = 8


class RequiredCalls:
    def __init__(self, loader: ContractLoader, pools: frozenset[int]) -> None:
        self._loader = loader
        self._trusted = {*trusted_contracts(loader.snapshot.chain), *map(address_of, pools)}

    async def candidates(self, model: TokenModel, reverts: RevertConditions) -> list[Candidate]:
        # Control of a contract that keeps the balances is reported as an upgrade.
        failures = {
            g.branch for g in reverts.all if model.balance_contracts.isdisjoint(_callees(g.branch))
        }
        found = await self._call_failures(model.token, model.transfers, failures, 0)
        return [each if each.account else replace(each, action=_BLOCKS) for each in found]

    async def _call_failures(
        self, contract: Contract, flows: list[FlowGraph], failures: set[BranchCondition], depth: int
    ) -> list[Candidate]:
        """Find ways to make the calls of `flows` fail. `failures` are their reverting branches."""
        calls = {call for branch in failures for call in _calls(branch)}
        targets = {target for branch in failures for target in _callees(branch)}
        found = await compute(lambda: list(_target_setters(contract, flows, targets)))
        if not contract.has_state or depth >= _DEEPEST:
            return found
        callees: dict[Value, set[Value]] = {}
        for call in calls:
            callees.setdefault(call.target, set()).add(call.selector)
            if call.selector in _SALES_FOR_COIN and call.arguments[3:4] not in ((), (THIS,)):
                callees.setdefault(call.arguments[3], set()).add(0)
        if len(callees) > _MOST_CALLEES:
            return [*found, Candidate(PowerKind.RESTRICT)]
        return found + await gather_candidates(
            self._callee_reverts(contract, target, selectors, depth)
            for target, selectors in callees.items()
        )

    async def _callee_reverts(
        self, caller: Contract, target: Value, selectors: set[Value], depth: int
    ) -> list[Candidate]:
        """Find ways to make the current callee revert."""
        snapshot = self._loader.snapshot
        word = await resolve(snapshot, caller, target)
        if word is None or word < POSSIBLE_SENDERS.low or word in caller.dead_addresses:
            return []
        address = address_of(word)
        if address in self._trusted or snapshot.chain.pinned_asset(address):
            return []
        code, shared = await asyncio.gather(
            snapshot.code(address), shared_wallet_kind(snapshot, address)
        )
        if is_wallet_code(code) or shared in (ControllerKind.WALLET, ControllerKind.MULTISIG):
            # Its keys can give it any code: a plain wallet's by EIP-7702, a Safe's by an upgrade.
            return [Candidate(PowerKind.RESTRICT, action=REFUSES.action, account=address)]
        if not (callee := await self._loader.load(address)):
            return []
        if callee.is_opaque:
            return [Candidate(PowerKind.RESTRICT)]
        named = (callee.function(each) if isinstance(each, int) else None for each in selectors)
        flows = [each for flow in named for each in ([flow] if flow else _fallbacks(callee))]
        failures = {branch for flow in flows for branch in _failures(callee, flow)}
        switches = await compute(lambda: list(_switches(callee, flows, failures)))
        code_changes = ExternalCode(self._loader).code_changes(
            callee, PowerKind.RESTRICT, depth + 1
        )
        return switches + await gather_candidates(
            [code_changes, self._call_failures(callee, flows, failures, depth + 1)]
        )


def _calls(branch: BranchCondition) -> Iterator[ExternalCall]:
    calls = (leaf.args[0] for leaf in leaves(branch.condition, "success", "reply"))
    return (c for c in calls if c and is_fixed(c) and not is_delegation(c) and c.target is not THIS)


def _callees(branch: BranchCondition) -> set[Value]:
    """Return the targets that a branch checks. Even in `try`, a call to no code reverts."""
    sized = {leaf.args[0] for leaf in leaves(branch.condition, "extcodesize")}
    return sized | {call.target for call in _calls(branch)}


def _target_setters(
    contract: Contract, flows: list[FlowGraph], targets: Iterable[Value]
) -> Iterator[Candidate]:
    """Find the setters that can point one of the targets at another address."""
    access = Access(contract)
    for field in {field for target in targets for field in fields(target)}:
        for flow, nodes, _, value in privileged_writes(contract, access, field, flows):
            if leaves(value, "argument", "memory", "caller", "origin"):
                yield Candidate(PowerKind.RESTRICT, PowerSite(contract, access, flow, nodes))


def _switches(
    callee: Contract, flows: list[FlowGraph], failures: set[BranchCondition]
) -> Iterator[Candidate]:
    """Find the callee's settings that make it revert, ignoring its accounting for callers."""
    access = Access(callee)
    branches = (branch for branch in failures if not access.guard(branch.opposite))
    for field in {field for branch in branches for field in fields(branch.condition)}:
        for flow, nodes, _, value in privileged_writes(callee, access, field, flows):
            site = PowerSite(callee, access, flow, nodes)
            if field not in fields(value) and (field.is_flag or not site.is_open):
                yield Candidate(PowerKind.RESTRICT, site)


def _failures(contract: Contract, flow: FlowGraph) -> Iterator[BranchCondition]:
    live = contract.live[flow]
    for node in live:
        for branch, successor in node.edges:
            if branch and successor not in live and contract.env_ever.allows(branch):
                yield branch


def _fallbacks(contract: Contract) -> list[FlowGraph]:
    return [flow for flow in contract.flows if flow.selector is None]
