"""Locates a token's balances, allowances and supply, and how each call changes balances."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from propcache import cached_property

from tick.chains.evm.powers.bytecode.flow import Ending, FlowGraph, Node
from tick.chains.evm.powers.bytecode.intervals import IntervalEnv, anything, exactly
from tick.chains.evm.powers.bytecode.program import TRANSFER_FROM
from tick.chains.evm.powers.bytecode.storage_layout import (
    StorageField,
    Variable,
    fields,
    load,
    locate,
)
from tick.chains.evm.powers.bytecode.terms import (
    CALLER,
    WORD,
    Term,
    Value,
    leaves,
    signed,
    subterms,
)
from tick.chains.evm.powers.contract import Contract
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.abi import Function

SOME_BALANCE = 10**12
"""What each holder has in a sample call."""
_MOST_TERMS = 200
# A smaller constant is a rounding or a decoy beside the real amount.
_LEAST_FIXED_AMOUNT = 1 << 40
LinearSum = Counter[Value]
"""A linear combination: each term's coefficient, with the constant under the key 1."""


class BalanceUpdate(NamedTuple):
    """A write to one holder's balance."""

    holder: Value
    slot: Value
    change: LinearSum
    overwrites: bool
    """Whether the new balance is independent of the old one."""
    old: Value
    new: Value


class TokenMethod(NamedTuple):
    """An ERC-20 function that a sale calls, with the terms for its parties and amount."""

    flow: FlowGraph
    sender: Value
    recipient: Value
    amount: Value


@dataclass(frozen=True, eq=False)
class TokenModel:
    """A token's accounting, inferred from what its ERC-20 getters read."""

    token: Contract

    def returned(self, getter: Function) -> list[Value]:
        """Return the terms that a getter can return."""
        flow = self.token.function(getter)
        return [ending.returned or 0 for ending in flow.endings.values()] if flow else []

    @cached_property
    def balances(self) -> dict[StorageField, int]:
        """The fields that hold balances, each with the holder's position among its keys."""
        flow = self.token.function(erc20.BALANCE_OF)
        return {
            StorageField(locate(leaf.args[0]).variable, mask): index
            for value in self.returned(erc20.BALANCE_OF)
            if flow and isinstance(value, Term)
            for leaf, mask in value.leaves
            if leaf.op == "load" and mask.bit_count() > 8
            for index, key in enumerate(locate(leaf.args[0]).keys[:2])
            if flow.words[0] in leaves(key)
        }

    @cached_property
    def balance_slots(self) -> set[int]:
        """The declared slots that `balanceOf` reads."""
        getter = self.token.function(erc20.BALANCE_OF)
        return getter.read if getter else set()

    @cached_property
    def allowances(self) -> set[Variable]:
        read = (field.variable for each in self.returned(erc20.ALLOWANCE) for field in fields(each))
        return {variable for variable in read if len(variable) > 1}

    @cached_property
    def variables(self) -> set[Variable]:
        """The accounting variables: balances, the lengths of their checkpoints, and allowances."""
        roots = {field.variable[0] for field in self.balances}
        lengths = {(root, 0) for root in roots}
        return {field.variable for field in self.balances} | lengths | self.allowances

    @cached_property
    def balance_contracts(self) -> set[Value]:
        """The other contracts that `balanceOf` may get its result from."""
        replies = (leaves(each, "reply") for each in self.returned(erc20.BALANCE_OF))
        return {leaf.args[0].target for found in replies for leaf in found}

    @cached_property
    def supply(self) -> set[StorageField]:
        return {field for each in self.returned(erc20.TOTAL_SUPPLY) for field in fields(each)}

    @cached_property
    def scales(self) -> set[StorageField]:
        """The scalar fields that go into every balance, such as a reflection token's rate."""
        read = (field for each in self.returned(erc20.BALANCE_OF) for field in fields(each))
        return {field for field in read if len(field.variable) == 1}

    @cached_property
    def counts_shares(self) -> bool:
        """Whether `balanceOf` scales a stored number, as reflection and rebasing tokens do."""
        return any(each.op in ("mul", "div") for each in subterms(self.returned(erc20.BALANCE_OF)))

    @cached_property
    def transfer_methods(self) -> list[TokenMethod]:
        direct, indirect = map(self.token.function, (erc20.TRANSFER, TRANSFER_FROM))
        transfer_methods = [TokenMethod(direct, CALLER, *direct.words)] if direct else []
        return transfer_methods + ([TokenMethod(indirect, *indirect.words)] if indirect else [])

    @cached_property
    def transfers(self) -> list[FlowGraph]:
        return [method.flow for method in self.transfer_methods]

    @cached_property
    def approval(self) -> TokenMethod | None:
        flow = self.token.function(erc20.APPROVE)
        return TokenMethod(flow, CALLER, *flow.words) if flow else None

    @cached_property
    def sale_calls(self) -> dict[TokenMethod, list[Node]]:
        """The token's functions that a sale calls, each with the endings that mean success."""
        calls = {method: self.balance_endings(method.flow) for method in self.transfer_methods}
        for method, nodes in calls.items():
            calls[method] = [
                node for node in nodes if method.flow.endings[node].returned != 0
            ] or nodes
        if self.approval:
            calls[self.approval] = [
                node
                for node, ending in self.approval.flow.endings.items()
                if any(write.location.variable in self.allowances for write in ending.writes)
            ]
        if getter := self.token.function(erc20.BALANCE_OF):
            calls[TokenMethod(getter, getter.words[0], getter.words[0], 0)] = list(getter.endings)
        return calls

    @cached_property
    def taxed_amounts(self) -> set[Value]:
        """The terms in the debit and the credit of the transfers in which the two differ."""
        found: set[Value] = set()
        for flow, sender, recipient, _ in self.transfer_methods:
            for node in self.token.live[flow]:
                updates = self.balance_updates(node.ending) if node.ending else ()
                changes = {update.holder: update.change for update in updates}
                debit, credit = changes.get(sender, Counter()), changes.get(recipient, Counter())
                if any(debit[each] + credit[each] for each in (*debit, *credit)):
                    found.update(each for side in (debit, credit) for each in side if side[each])
        return found

    def balance_word(self, holder: str, amount: int) -> tuple[int, int] | None:
        """Return the slot and the word that give `holder` this balance.

        It solves `balanceOf` for the word, so it also works for a token that counts in shares.
        """
        token, getter = self.token, self.token.function(erc20.BALANCE_OF)
        if getter is None or not isinstance(argument := getter.words[0], Term):
            return None
        asked = {argument: int(holder, 16)}
        empty = {field: exactly(0) for field in token.read_fields if len(field.variable) > 1}
        reached = getter.reached(token.env_now(asked, empty).allows)
        for node, ending in getter.endings.items():
            value = ending.returned if node in reached and ending.returned else 0
            for entry in leaves(value, "load"):
                slot = token.env_now(asked).exact(entry.args[0])
                if slot is None or argument not in locate(entry.args[0]).keys:
                    continue
                for probe in (1 << 88, 1 << 160, 1 << 250):
                    shown = token.env_now({entry: probe}, empty).exact(value)
                    if shown and shown > 10**3:
                        return slot, min(probe * amount // shown, WORD)
        return None

    def balance_endings(self, flow: FlowGraph) -> list[Node]:
        """Return the function's endings that change a balance."""
        return [node for node, ending in flow.endings.items() if self.balance_updates(ending)]

    def resets_scale(self, flow: FlowGraph) -> bool:
        """Return whether it sets the rate of all balances anew, and so takes what they gained."""
        return any(
            change.flow is flow and field not in fields(change.value)
            for field in self.scales
            for change in self.token.changes(field)
        )

    def rewinds(self, ending: Ending) -> bool:
        """Return whether it changes which checkpoint is a balance, other than by adding one."""
        lengths = self.variables - self.allowances - {field.variable for field in self.balances}
        changes = (
            difference(w.word, load(w.slot))
            for w in ending.writes
            if w.location.variable in lengths
        )
        return any(-change for change in changes)

    def balance_updates(self, ending: Ending) -> list[BalanceUpdate]:
        if ending not in self._updates:
            self._updates[ending] = self._updates_in(ending)
        return self._updates[ending]

    @cached_property
    def _updates(self) -> dict[Ending, list[BalanceUpdate]]:
        return {}

    def _updates_in(self, ending: Ending) -> list[BalanceUpdate]:
        updates = []
        zeroed = IntervalEnv(anything, dict.fromkeys(ending.zero, exactly(0)))
        for field, position in self.balances.items():
            for write in ending.writes:
                if (value := write.to(field)) is None or len(write.location.keys) <= position:
                    continue
                holder = write.location.keys[position]
                before = [
                    field.of(leaf) if leaf.op == "load" else leaf
                    for leaf in leaves(value, "load", "reply")
                    if self._is_balance(leaf, field, holder)
                ]
                # A checkpointed balance appends the new value after the old.
                appends = len(write.location.keys) > position + 1
                old = before[0] if before else 0 if appends else field.of(load(write.slot))
                change = difference(value, old)
                for each in change if ending.zero else ():
                    change[each] *= zeroed.exact(each) != 0
                overwrites = not before and (value == 0 or not appends)
                if not (overwrites and self._is_a_copy(value)):
                    updates.append(
                        BalanceUpdate(holder, write.slot, change, overwrites, old, value)
                    )
        return updates

    def _is_a_copy(self, value: Value) -> bool:
        """Return whether it can be a reflection token's second record of a balance, which is
        worked out from nothing but what `balanceOf` reads."""
        return (
            len(self.balances) > 1
            and not leaves(value, "argument")
            and all(field.variable[0] in self.balance_slots for field in fields(value))
        )

    def _is_balance(self, leaf: Term, field: StorageField, holder: Value) -> bool:
        """Return whether a leaf is the holder's balance, perhaps one read from a parent token."""
        if leaf.op == "reply":
            return (
                leaf.args[0].target in self.balance_contracts and holder in leaf.args[0].arguments
            )
        variable, keys = locate(leaf.args[0])
        return variable == field.variable and keys[self.balances[field] :][:1] == (holder,)


def summed(value: Value, factor: int = 1) -> LinearSum:
    """Flatten additions, subtractions and constant factors into a linear combination."""
    total: LinearSum = Counter()
    waiting = [(value, factor)]
    for count, (each, factor) in enumerate(waiting):
        if isinstance(each, int):
            total[1] += factor * signed(each)
        elif count > _MOST_TERMS:
            total[each] += factor
        elif each.op in ("add", "sub"):
            a, b = each.args
            waiting += [(a, factor), (b, factor if each.op == "add" else -factor)]
        elif each.op == "mul" and isinstance(each.args[1], int):
            waiting.append((each.args[0], factor * signed(each.args[1])))
        elif _is_narrowing(each):
            waiting.append((each.args[1][0], factor))
        else:
            total[each] += factor
    return total


def difference(new: Value, old: Value) -> LinearSum:
    change = summed(new)
    change.subtract(summed(old))
    return change


def direction(change: LinearSum) -> int:
    """Return the sign of a change. Its simplest term decides, as a fee derives from the amount."""
    depths = {each: each.depth for each in change if isinstance(each, Term) and change[each]}
    factors = [change[each] for each in depths if depths[each] == min(depths.values())]
    if not factors or abs(change[1]) > _LEAST_FIXED_AMOUNT:
        factors = [change[1]]
    return max((factor > 0) - (factor < 0) for factor in factors)


def _is_narrowing(value: Term) -> bool:
    if value.op != "pack" or value.args[0] or len(value.args) != 2:
        return False
    base, shift, mask = value.args[1]
    return bool(base.op != "load" and not shift and mask & 1)
