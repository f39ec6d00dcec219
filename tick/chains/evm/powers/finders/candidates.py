"""Lists the powers that the code gives and the state does not rule out, other than settings."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass

from tick.chains.evm.powers.bytecode.cpu_budget import compute
from tick.chains.evm.powers.bytecode.flow import BranchCondition, Ending, FlowGraph, Node
from tick.chains.evm.powers.bytecode.state import digest
from tick.chains.evm.powers.bytecode.storage_layout import fields
from tick.chains.evm.powers.bytecode.terms import ADDRESS, Term, Value, leaves
from tick.chains.evm.powers.candidate import Candidate, PowerSite
from tick.chains.evm.powers.contract import Contract
from tick.chains.evm.powers.controllers import trusted_contracts
from tick.chains.evm.powers.finders.external_code import ExternalCode
from tick.chains.evm.powers.finders.mints import Mints
from tick.chains.evm.powers.finders.required_calls import RequiredCalls
from tick.chains.evm.powers.finders.seizures import Seizures
from tick.chains.evm.powers.guards import Access
from tick.chains.evm.powers.loading import ContractLoader
from tick.chains.evm.powers.sale_inputs import SaleInputs
from tick.chains.evm.powers.token_model import TokenModel, summed
from tick.domain.power import PowerKind

_SMALL_KEYS = (*range(16), 0xDEAD)
# An array of fewer items is too short to reach a hashed slot.
_MOST_ITEMS = 1 << 200


@dataclass(frozen=True)
class Suspicions:
    candidates: list[Candidate]
    paid_mints: set[FlowGraph]
    """The functions that mint only against a payment."""
    burns_pool: bool
    """Whether transfers can burn a part of the pool that no caller chooses."""
    has_rules: bool
    """Whether transfers depend on more than balances and allowances."""


async def find_candidates(
    loader: ContractLoader, inputs: SaleInputs, access: Access, pools: frozenset[int]
) -> Suspicions:
    model, reverts = inputs.model, inputs.reverts
    routers = {int(each, 16) for each in trusted_contracts(loader.snapshot.chain)}
    mints, seizures = Mints(model, access), Seizures(model, access, pools, routers)

    def in_token() -> tuple[list[Candidate], bool]:
        own = [*mints.candidates(), *seizures.candidates(), *_unanalysed(model, access, inputs)]
        live = model.token.live
        stuck = not any(live[flow].keys() & model.balance_endings(flow) for flow in model.transfers)
        return own, bool(reverts.rules) or stuck

    own, has_rules = await compute(in_token)
    consulted, relied_on = await asyncio.gather(
        ExternalCode(loader).candidates(model, reverts),
        RequiredCalls(loader, pools).candidates(model, reverts),
    )
    return Suspicions(own + consulted + relied_on, mints.paid, seizures.burns_pool, has_rules)


def _unanalysed(model: TokenModel, access: Access, inputs: SaleInputs) -> Iterator[Candidate]:
    """Yield candidates for whatever could not be analysed, which is never ruled out."""
    token = model.token
    if token.is_opaque:
        yield from map(Candidate, PowerKind)
    elif not any(map(model.balance_endings, model.transfers)):
        yield from (Candidate(kind) for kind in PowerKind if kind is not PowerKind.UPGRADE)
    elif inputs.reads_the_world:
        yield Candidate(PowerKind.RESTRICT)
    balances = {field.variable[0] for field in model.balances}
    sensitive = {
        PowerKind.MINT: balances,
        PowerKind.SEIZE: balances,
        PowerKind.RESTRICT: inputs.declared_slots - {each[0] for each in model.variables},
    }
    for flow, live in token.live.items():
        if nodes := [node for node in live if node.ending and _may_write(node.ending, inputs)]:
            yield Candidate(PowerKind.RESTRICT, PowerSite(token, access, flow, nodes))
        if nodes := _writing_past_an_array(token, flow):
            yield from (Candidate(k, PowerSite(token, access, flow, nodes)) for k in sensitive)
        if nodes := [node for node in live if node.ending and model.rewinds(node.ending)]:
            site = PowerSite(token, access, flow, nodes)
            yield from (Candidate(kind, site) for kind in (PowerKind.MINT, PowerKind.SEIZE))
        for kind, slots in sensitive.items():
            if (live or not flow.endings) and flow.missed & slots:
                yield Candidate(kind, PowerSite(token, access, flow, list(flow.endings)))


def _writing_past_an_array(token: Contract, flow: FlowGraph) -> list[Node]:
    """Return the endings that write at an index which someone chooses and nothing bounds. Slots
    wrap around, so such an index reaches every one of them."""

    def is_chosen(value: Value) -> bool:
        scalars = (field for field in fields(value) if len(field.variable) == 1)
        written = (change.value for field in scalars for change in token.changes(field))
        return any(leaves(each, "argument") for each in (value, *written))

    def bounds(index: Value, branch: BranchCondition) -> bool:
        if branch.condition.op != "lt":
            return False
        low, high = branch.condition.args[:: 1 if branch.holds else -1]
        return not leaves(index).isdisjoint(leaves(low)) and (
            token.env_ever.interval(high).high < _MOST_ITEMS or not is_chosen(high)
        )

    by_slot: dict[Value, list[Node]] = {}
    for node in token.live[flow]:
        for slot, _ in node.ending.writes if node.ending else ():
            by_slot.setdefault(slot, []).append(node)
    return [
        node
        for slot, nodes in by_slot.items()
        for index in summed(slot)
        if isinstance(index, Term) and index.op != "hash"
        if token.env_ever.interval(index).high >= _MOST_ITEMS and is_chosen(index)
        if flow.can_reach(nodes, lambda branch: not bounds(index, branch))  # noqa: B023
        for node in nodes
    ]


def _may_write(ending: Ending, inputs: SaleInputs) -> bool:
    """Return whether a chosen key can select an entry that a sale reads at a precomputed slot."""
    if not inputs.precomputed_slots:
        return False
    return any(
        key.bits != ADDRESS
        or any(digest(n, variable[0]) in inputs.precomputed_slots for n in _SMALL_KEYS)
        for variable, keys in (write.location for write in ending.writes)
        if variable not in inputs.model.variables and len(keys) == 1
        for key in leaves(keys[0], "argument")
    )
