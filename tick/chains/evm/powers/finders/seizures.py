"""Finds the functions that take tokens from a holder without consent."""

from collections.abc import Iterator
from functools import cache, partial

from tick.chains.evm.identify import is_burn
from tick.chains.evm.powers.arguments import NEGATIVE, numeric_words
from tick.chains.evm.powers.bytecode.flow import BranchCondition, Ending, FlowGraph, Node, Write
from tick.chains.evm.powers.bytecode.intervals import exactly
from tick.chains.evm.powers.bytecode.storage_layout import (
    ANYWHERE,
    StorageField,
    fields,
    load,
    locate,
)
from tick.chains.evm.powers.bytecode.terms import (
    CALLER,
    SIGNED,
    THIS,
    Value,
    leaves,
    subterms,
)
from tick.chains.evm.powers.candidate import Candidate, PowerSite
from tick.chains.evm.powers.contract import BLOCK, TIME, calls_in, is_fixed
from tick.chains.evm.powers.controllers import PERMIT2
from tick.chains.evm.powers.effects.harms import DRAINS_POOL, MOST_POOL_BURN, REVIVES, SEIZES
from tick.chains.evm.powers.guards import Access, shows_consent
from tick.chains.evm.powers.loading import address_of
from tick.chains.evm.powers.token_model import SOME_BALANCE, TokenModel, difference, direction
from tick.chains.evm.rpc.abi import Function
from tick.domain.power import PowerKind

_SYNC = int.from_bytes(Function("sync()").selector)
_ONE_PERCENT = 10**30


class Seizures:
    def __init__(
        self, model: TokenModel, access: Access, pools: frozenset[int], routers: set[int]
    ) -> None:
        self._routers = routers
        self._model = model
        self._token = model.token
        self._access = access
        self._pools = pools
        self.burns_pool = False
        """Whether transfers make a scheduled burn, which only trials can bound. Listing the
        candidates sets it."""

    def candidates(self) -> Iterator[Candidate]:
        for flow, live in self._token.live.items():
            losses: dict[Value, list[Node]] = {}
            for node in live:
                for holder in self._losers(node.ending) if node.ending else ():
                    losses.setdefault(holder, []).append(node)
            for node, holder in self._credited_less_than_nothing(flow):
                if node in live and node not in losses.setdefault(holder, []):
                    losses[holder].append(node)
            for holder, nodes in losses.items():
                yield from self._candidates_for(flow, holder, nodes)
            approves = partial(self._approves_another, flow)
            if nodes := [n for n in live if n.ending and any(map(approves, n.ending.writes))]:
                yield Candidate(PowerKind.SEIZE, PowerSite(self._token, self._access, flow, nodes))

    def _credited_less_than_nothing(self, flow: FlowGraph) -> Iterator[tuple[Node, Value]]:
        """Yield the holders whose balance falls if the function is given a negative amount."""
        model, token = self._model, self._token
        if model.counts_shares or not (nodes := model.balance_endings(flow)):
            return
        held = dict.fromkeys((*model.balances, *model.supply), exactly(SOME_BALANCE))
        amounts = dict.fromkeys(numeric_words(flow), exactly(NEGATIVE))
        env = token.env_future(token.field_bounds | held, amounts)
        for node in flow.reached(env.allows).keys() & nodes:
            for update in model.balance_updates(flow.endings[node]):
                if env.interval(update.new).high < env.interval(update.old).low:
                    yield node, update.holder

    def _approves_another(self, flow: FlowGraph, write: Write) -> bool:
        """Return whether the caller is made to approve a spender that it did not name, other than
        the contract that it asks this function to deposit with."""
        variable, keys = write.location
        if variable not in self._model.allowances or keys[:1] != (CALLER,) or write.word == 0:
            return False
        spender = keys[-1]
        is_trade = any(method.flow is flow for method in self._model.sale_calls)
        if (
            spender in (CALLER, THIS)
            or leaves(spender, "argument", "memory")
            or _is_spending(write.word, load(write.slot))
            or (not is_trade and any(call.target == spender for call in calls_in(flow)))
        ):
            return False
        return self._token.env_ever.exact(spender) not in {0, *self._routers, *self._pools}

    def _candidates_for(
        self, flow: FlowGraph, holder: Value, nodes: list[Node]
    ) -> Iterator[Candidate]:
        account = self._token.env_now().exact(holder)
        is_burned = isinstance(holder, int) and is_burn(address_of(holder))
        is_pool = account in self._pools or any(
            call.target == holder and call.selector == _SYNC for call in calls_in(flow)
        )
        if not (is_pool or is_burned or self._is_anyone(holder)):
            return

        @cache
        def without_consent(branch: BranchCondition) -> bool:
            agreed = shows_consent(branch, holder, self._token.env_ever, self._is_forgeable)
            agreed = agreed or _is_permit2(branch) or self._is_relayed(branch)
            return (
                self._token.env_ever.allows(branch)
                and not agreed
                and not self._is_empty(branch, holder)
            )

        reached = flow.reached(without_consent)
        if forced := [node for node in nodes if node in reached]:
            site = PowerSite(self._token, self._access, flow, forced, without_consent)
            if is_pool and self._is_scheduled_burn(site, amounts := self._debits(site, holder)):
                self.burns_pool = True
                if any(map(self._is_large, amounts)):
                    yield Candidate(PowerKind.SEIZE, action=DRAINS_POOL.action)
            else:
                harm = DRAINS_POOL if is_pool else REVIVES if is_burned else SEIZES
                yield Candidate(PowerKind.SEIZE, site, harm.action, harm.limited)

    def _is_forgeable(self, entry: StorageField, position: int) -> bool:
        """Return whether others can write the holder's entry.

        Allowances count only through `approve`, since forging one elsewhere is itself reported as a
        seizure.
        """
        approval = self._model.approval
        return any(
            value != 0
            and write.location.keys[position] is not CALLER
            and not _is_spending(value, entry.of(load(write.slot)))
            and not any(leaves(branch.condition, "signer") for branch in flow.branches)
            for flow, _, write, value in self._token.changes(entry)
            if entry.variable not in self._model.allowances or (approval and flow is approval.flow)
            if position < len(write.location.keys)
        )

    def _debits(self, site: PowerSite, holder: Value) -> set[Value]:
        endings = (site.flow.endings[node] for node in site.nodes)
        updates = (each for ending in endings for each in self._model.balance_updates(ending))
        return {each for update in updates if update.holder == holder for each in -update.change}

    def _is_scheduled_burn(self, site: PowerSite, amounts: set[Value]) -> bool:
        """Return whether this is a periodic burn of a fixed part of the pool, within transfers."""
        used_fields = {field for each in amounts for field in fields(each)}
        return (
            site.flow in self._model.transfers
            and not site.is_reached(lambda b: leaves(b.condition).isdisjoint((TIME, BLOCK)))
            and not any(leaves(each, "argument") for each in amounts)
            and not any(
                self._is_settable(field) for field in used_fields if len(field.variable) == 1
            )
        )

    def _is_large(self, amount: Value) -> bool:
        held = dict.fromkeys(self._model.balances, exactly(100 * _ONE_PERCENT))
        return (self._token.env_now(stored=held).exact(amount) or 0) > MOST_POOL_BURN * _ONE_PERCENT

    def _is_relayed(self, branch: BranchCondition) -> bool:
        """Return whether this is a meta-transaction: the token calls itself for a signer."""
        is_self_call = branch.condition.op == "eq" and {*branch.condition.args} == {CALLER, THIS}
        return (
            branch.holds
            and is_self_call
            and all(
                any(leaves(each.condition, "signer") for each in flow.branches)
                for flow, _, call in self._token.reachable_calls
                if call.opcode == "call"
                and (call.target is THIS or not (is_fixed(call) or isinstance(call.selector, int)))
            )
        )

    def _is_empty(self, branch: BranchCondition, holder: Value) -> bool:
        if branch.holds or branch.condition.op != "load":
            return False
        variable, keys = locate(branch.condition.args[0])
        return keys == (holder,) and variable in self._model.variables

    def _losers(self, ending: Ending) -> Iterator[Value]:
        """Yield the holders whose balance may fall, or whose allowance may rise."""
        updates = self._model.balance_updates(ending)
        debited = {each for update in updates for each in -update.change}
        for update in updates:
            # A recipient gets what the sender lost, less shares of that amount as fees.
            amounts = {leaf for e in debited & {*+update.change} for leaf in leaves(e, "argument")}
            is_taxed = amounts and all(amounts & leaves(each) for each in -update.change)
            is_signed = any(each.op in SIGNED for each in subterms(update.change))
            if update.overwrites or is_signed or (direction(update.change) < 0 and not is_taxed):
                yield update.holder
        for write in ending.writes:
            variable, keys = write.location
            if variable == ANYWHERE:
                yield from keys[:1]
            elif variable in self._model.allowances and write.word != 0:
                change = difference(write.word, load(write.slot))
                if load(write.slot) not in leaves(write.word) or direction(change) > 0:
                    yield from keys[:1]

    def _is_anyone(self, holder: Value) -> bool:
        """Return whether it can be any holder: not the caller, a signer, or a fixed account."""
        if holder in (CALLER, THIS) or leaves(holder, "signer"):
            return False
        if leaves(holder, "argument", "memory", "reply", "origin"):
            return True
        return any(len(field.variable) > 1 or self._can_name(field) for field in fields(holder))

    def _can_name(self, field: StorageField) -> bool:
        """Return whether someone can put any holder there, without handing it that control."""

        def bypasses(branch: BranchCondition) -> bool:
            guard = self._access.guard(branch)
            is_own = guard and field in fields(guard.required)
            return self._token.env_ever.allows(branch) and not is_own

        return any(
            leaves(change.value, "argument") and change.flow.can_reach(change.nodes, bypasses)
            for change in self._token.changes(field)
        )

    def _is_settable(self, field: StorageField) -> bool:
        return any(leaves(change.value, "argument") for change in self._token.changes(field))


def _is_spending(new: Value, old: Value) -> bool:
    return bool(leaves(new) & leaves(old)) and direction(difference(new, old)) < 0


def _is_permit2(branch: BranchCondition) -> bool:
    """Solady lets Permit2 spend for every holder, which it does only with their signature."""
    return (
        branch.holds
        and branch.condition.op == "eq"
        and branch.condition.args == (CALLER, int(PERMIT2, 16))
    )
