"""Finds the functions that create tokens."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import product

from tick.chains.evm.powers.arguments import NEGATIVE, numeric_words
from tick.chains.evm.powers.bytecode.flow import (
    BranchCondition,
    Ending,
    ExternalCall,
    FlowGraph,
    Node,
    Write,
)
from tick.chains.evm.powers.bytecode.intervals import Interval, IntervalEnv, exactly
from tick.chains.evm.powers.bytecode.program import TRANSFER_FROM
from tick.chains.evm.powers.bytecode.storage_layout import (
    ANYWHERE,
    LEAST_HASH,
    NEARBY,
    StorageField,
    fields,
    load,
    locate,
)
from tick.chains.evm.powers.bytecode.terms import (
    CALL_VALUE,
    CALLER,
    THIS,
    WORD,
    Value,
    leaves,
    signed,
    subterms,
)
from tick.chains.evm.powers.candidate import Candidate, PowerSite
from tick.chains.evm.powers.contract import calls_in, is_fixed
from tick.chains.evm.powers.effects.harms import SELLS_NEW
from tick.chains.evm.powers.guards import Access
from tick.chains.evm.powers.token_model import (
    SOME_BALANCE,
    BalanceUpdate,
    LinearSum,
    TokenModel,
    difference,
    direction,
)
from tick.chains.evm.rpc import erc20
from tick.domain.power import PowerKind

_TRANSFER_FROM, _TRANSFER, _BALANCE_OF = (
    int.from_bytes(each.selector) for each in (TRANSFER_FROM, erc20.TRANSFER, erc20.BALANCE_OF)
)
_MOST_LISTS = 4
_AMOUNTS = (10**6, 1 << 128, 1 << 255, NEGATIVE)
_MOST_WRAPPING = 8


class Mints:
    def __init__(self, model: TokenModel, access: Access) -> None:
        self._model = model
        self._token = model.token
        self._access = access
        self._sample = cache(self._sample_of)
        self.paid: set[FlowGraph] = set()
        """The functions that mint only against a payment. Listing the candidates fills it."""

    def candidates(self) -> Iterator[Candidate]:
        for flow, live in self._token.live.items():
            endings = {node: node.ending for node in live if node.ending and node.ending.writes}
            yield from self._mints(flow, endings)

    def _mints(self, flow: FlowGraph, endings: dict[Node, Ending]) -> Iterator[Candidate]:
        creating = [node for node, ending in endings.items() if self._creates(flow, node, ending)]
        creating = self._below_cap(flow, _consistent(flow, creating))
        pulling = [node for node in flow.nodes if any(map(_is_payment, node.calls))]
        unpaid = flow.reached(self._token.env_ever.allows, avoiding=pulling) if creating else {}
        free = [node for node in creating if node in unpaid and not self._is_bought(endings[node])]
        if free:
            yield Candidate(PowerKind.MINT, self._site(flow, free))
        elif creating:
            self.paid.add(flow)
            if not self._is_redeemable() or self._has_settable_terms(flow, endings, creating):
                yield Candidate(
                    PowerKind.MINT, self._site(flow, creating), SELLS_NEW.action, limited=True
                )

    def _below_cap(self, flow: FlowGraph, creating: list[Node]) -> list[Node]:
        """Drop the nodes that a supply cap rules out, if nothing can lower the supply."""
        token, supply = self._token, self._model.supply
        changes = ((field, change) for field in supply for change in token.changes(field))
        if not creating or any(_growth(field, change.write) <= 0 for field, change in changes):
            return creating
        amounts = dict.fromkeys(numeric_words(flow), Interval(1, 1 << 200))
        capped = token.env_future(
            token.field_bounds | {field: token.stored(field) for field in supply}, amounts
        )
        reached = flow.reached(lambda t: capped.allows(t) or supply.isdisjoint(fields(t.condition)))
        return [node for node in creating if node in reached]

    def _creates(self, flow: FlowGraph, node: Node, ending: Ending) -> bool:
        """Return whether this ending can leave holders with more tokens in total."""
        updates = self._model.balance_updates(ending)
        if self._writes_raw_slot(ending) or (
            any(update.overwrites for update in updates) and self._lends(flow)
        ):
            return True
        if any(update.slot in ending.stale for update in updates if direction(update.change) > 0):
            # In a transfer to oneself, the credit overwrites the debit.
            holders = {update.holder for update in updates}
            return len(updates) > 1 and flow.can_reach([node], lambda b: not _parts(holders, b))
        debits = [update for update in updates if direction(update.change) < 0]
        if any(self._can_underflow(flow, node, update) for update in debits):
            return True
        # Changes that seem to cancel out may not, if one is cut to a narrower type.
        is_even = not any(any(update.change.values()) for update in updates)
        if (debits or is_even) and self._credits_more(flow, node, updates):
            return True
        if self._model.counts_shares and debits:
            return False
        total: LinearSum = Counter()
        for update in updates:
            total.update(update.change)
        set_freely = any(update.overwrites and +update.change for update in updates)
        if set_freely and all(update.overwrites for update in debits) and len(updates) == 1:
            return True
        return direction(total) > 0 and not self._releases(ending)

    def _lends(self, flow: FlowGraph) -> bool:
        """Return whether it mints, calls out and burns. A borrower can move the tokens in between,
        so burning what is left of them repays nothing."""
        supply = {field.variable for field in self._model.supply}
        return any(not is_fixed(call) for call in calls_in(flow)) and any(
            write.location.variable in supply
            and not any(difference(write.word, load(write.slot)).values())
            for ending in flow.endings.values()
            for write in ending.writes
        )

    def _credits_more(self, flow: FlowGraph, node: Node, updates: list[BalanceUpdate]) -> bool:
        """Return whether the function credits more than it debits, also by overflow."""
        counts_shares = self._model.counts_shares
        for amount in _AMOUNTS[:1] if counts_shares else (*_AMOUNTS, *_wrapping(updates)):
            sample, reached = self._sample(flow, amount)
            given, taken = Counter[object](), Counter[object]()
            for update in updates if node in reached else ():
                old, new = sample.exact(update.old), sample.exact(update.new)
                if old is None or new is None:
                    return False
                # A debit from a mapping that the sample leaves empty underflows.
                change = signed(new - old & WORD) if counts_shares else new - old
                # Shares and tokens are kept in different mappings, and are compared separately.
                mapping = counts_shares and locate(update.slot).variable
                (given if change > 0 else taken)[mapping] += abs(change)
            # Up to 1% more may be rounding.
            mappings = +taken if counts_shares else given
            # Only some accounts have a second record in tokens, so its debits can be incomplete.
            least = amount * counts_shares
            if any(100 * given[each] > 101 * max(least, taken[each]) for each in mappings):
                return True
        return False

    def _sample_of(self, flow: FlowGraph, amount: int) -> tuple[IntervalEnv, dict[Node, None]]:
        """Return sample values for a call between funded holders, and the nodes it reaches."""
        pinned = dict.fromkeys(numeric_words(flow), amount)
        unset = {field: exactly(0) for field in self._token.read_fields if len(field.variable) > 1}
        # An amount that an earlier call put aside can be as large as one that is passed now.
        updates = (u for end in flow.endings.values() for u in self._model.balance_updates(end))
        credited = {each for update in updates for each in +update.change}
        aside = (each for each in credited if each in leaves(each, "load"))
        unset |= {f: exactly(amount) for each in aside for f in fields(each) if f in unset}
        held = {
            field: exactly(SOME_BALANCE)
            for field in ({} if self._model.counts_shares else unset)
            for balance in self._model.balances
            if field.variable == balance.variable and field.shift == balance.shift
        }
        sample, loose = self._token.env_now(pinned, unset | held), self._token.env_now(pinned, held)
        # The caller may be on any list, but balance checks use the sample's amounts.
        envs = {t: sample if held.keys() & fields(t.condition) else loose for t in flow.branches}
        return sample, flow.reached(lambda branch: envs[branch].allows(branch))

    def _can_underflow(self, flow: FlowGraph, node: Node, debit: BalanceUpdate) -> bool:
        """Return whether an unchecked debit can underflow, which leaves a huge balance."""
        taken = [each for each in debit.change if debit.change[each] < 0]
        balance = load(debit.slot)
        asked = (leaf.args[0] for each in taken for leaf in leaves(each, "reply"))
        is_part = any(balance in leaves(each) for each in taken) or any(
            call.target is THIS and call.selector == _BALANCE_OF and debit.holder in call.arguments
            for call in asked
        )
        if debit.overwrites or is_part:
            return False
        if self._model.counts_shares or len(self._model.balances) > 1:
            return False
        variables = {field.variable for field in self._model.balances}

        def unchecked(branch: BranchCondition) -> bool:
            if len(next(iter(variables))) > 2:
                return not variables & {field.variable for field in fields(branch.condition)}
            return balance not in leaves(branch.condition)

        return flow.can_reach(
            [node], lambda branch: unchecked(branch) and self._token.env_ever.allows(branch)
        )

    def _releases(self, ending: Ending) -> bool:
        """Return whether the credit comes from the holder's other entry, like a locked balance."""
        if any(_growth(field, w) > 0 for field in self._model.supply for w in ending.writes):
            return False
        gains = {update.holder: update.change for update in self._model.balance_updates(ending)}
        for write in ending.writes:
            variable, keys = write.location
            if variable not in self._model.variables and keys and keys[0] in gains:
                change = difference(write.word, load(write.slot))
                change.update(gains[keys[0]])
                if not any(change.values()):
                    return self._is_paid_for(StorageField(variable, WORD))
        return False

    def _is_paid_for(self, entry: StorageField) -> bool:
        """Return whether every increase of this entry is matched by a decrease elsewhere."""
        for flow, nodes, write, value in self._token.changes(entry):
            if value != 0 and (_growth(entry, write) >= 0 or load(write.slot) not in leaves(value)):
                changes = (
                    difference(other.word, load(other.slot))
                    for other in flow.endings[nodes[0]].writes
                    if load(other.slot) in leaves(other.word)
                )
                if all(direction(change) >= 0 for change in changes):
                    return False
        return True

    def _is_bought(self, ending: Ending) -> bool:
        gains = [each for update in self._model.balance_updates(ending) for each in +update.change]
        return bool(gains) and all(CALL_VALUE in leaves(each) for each in gains)

    def _has_settable_terms(
        self, flow: FlowGraph, endings: dict[Node, Ending], creating: list[Node]
    ) -> bool:
        """Return whether someone can choose the price, or the asset that pays it."""
        terms = [call.target for call in calls_in(flow) if _is_payment(call)]
        updates = (u for node in creating for u in self._model.balance_updates(endings[node]))
        terms += (each for update in updates for each in +update.change)
        return any(
            leaves(change.value, "argument") and field not in fields(change.value)
            for field in {field for each in terms for field in fields(each)}
            for change in self._token.changes(field)
            if not self._access.is_open(change.flow, change.nodes)
        )

    def _is_redeemable(self) -> bool:
        """Return whether anyone can burn tokens for payment, as with a wrapped coin or a vault."""
        for flow, nodes, call in self._token.reachable_calls:
            pays = call.value != 0 or (call.selector == _TRANSFER and is_fixed(call))
            if pays and self._access.is_open(flow, nodes):
                updates = (self._model.balance_updates(ending) for ending in flow.endings.values())
                if any(each and all(direction(m.change) < 0 for m in each) for each in updates):
                    return True
        return False

    def _writes_raw_slot(self, ending: Ending) -> bool:
        """Return whether it writes a slot that the caller picks, or a hashed one never read.

        Either can be a balance whose slot was computed beforehand.
        """
        for write in ending.writes:
            variable = write.location.variable
            if variable == ANYWHERE:
                return True
            if len(variable) == 1 and variable[0] >= LEAST_HASH and self._is_unread(variable[0]):
                return write.word != 0 if isinstance(write.word, int) else write.word.op != "pack"
        return False

    def _is_unread(self, slot: int) -> bool:
        return all(abs(read - slot) > NEARBY for flow in self._token.flows for read in flow.read)

    def _site(self, flow: FlowGraph, nodes: list[Node]) -> PowerSite:
        return PowerSite(self._token, self._access, flow, nodes)


def _wrapping(updates: list[BalanceUpdate]) -> list[int]:
    """Return the least amounts that wrap around when the updates add, multiply or narrow them."""
    parts = list(subterms(update.new for update in updates))
    widths = {256, *(each.bits.bit_length() for each in parts if each.op == "pack")}
    factors = {1, 2, *(factor for each in parts for factor in each.factors)}
    factors.update(-times for update in updates for times in update.change.values())
    amounts = {-(-(1 << width) // factor) for width in widths for factor in factors if factor > 0}
    return sorted(each for each in amounts if SOME_BALANCE < each <= WORD)[:_MOST_WRAPPING]


def _consistent(flow: FlowGraph, nodes: list[Node]) -> list[Node]:
    """Drop the nodes that need an account to be both on a list and off it."""
    tests = {branch.condition for branch in flow.branches} if nodes else set()
    lists = [
        each
        for each in tests
        if each.op == "pack" and all(f.is_flag and len(f.variable) > 1 for f in fields(each))
        if leaves(each) == leaves(each, "load")
    ]
    if not 0 < len(lists) <= _MOST_LISTS:
        return nodes
    reached: set[Node] = set()
    for sides in product((True, False), repeat=len(lists)):
        barred = set(map(BranchCondition, lists, sides))
        reached.update(flow.reached(lambda branch: branch not in barred))  # noqa: B023
    return [node for node in nodes if node in reached]


def _growth(field: StorageField, write: Write) -> int:
    """Return the sign of the field's change, or zero if the write is to something else."""
    value = write.to(field)
    return 0 if value is None else direction(difference(value, field.of(load(write.slot))))


def _is_payment(call: ExternalCall) -> bool:
    return call.selector == _TRANSFER_FROM and is_fixed(call) and call.arguments[:1] == (CALLER,)


def _parts(holders: set[Value], branch: BranchCondition) -> bool:
    """Return whether the branch is taken only if two of the holders differ."""
    return branch.condition.op == "eq" and not branch.holds and {*branch.condition.args} <= holders
