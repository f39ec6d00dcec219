"""Where a token keeps its balances, and how each ending of a call moves them."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tick.chains.evm.powers.bytecode.flow import Ending, Flow, Node
from tick.chains.evm.powers.bytecode.places import Field, Variable, fields, load, place
from tick.chains.evm.powers.bytecode.program import TRANSFER_FROM
from tick.chains.evm.powers.bytecode.terms import CALLER, Term, Value, leaves, signed, subterms
from tick.chains.evm.powers.contract import Contract
from tick.chains.evm.powers.ranges import World, anything, exactly
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.abi import Function

_MOST_TERMS = 200
# A smaller constant is a rounding or a decoy beside the real amount.
_LEAST_FIXED_AMOUNT = 1 << 40
Sum = Counter[Value]
"""Terms with their factors, and under the key one the constant."""


class Move(NamedTuple):
    holder: Value
    slot: Value
    change: Sum
    overwrites: bool
    """The new balance does not depend on the old one."""
    old: Value
    new: Value


class Leg(NamedTuple):
    """`transfer` or `transferFrom`, or another call that a sale makes."""

    flow: Flow
    sender: Value
    recipient: Value
    amount: Value


@dataclass(frozen=True, eq=False)
class Ledger:
    token: Contract

    def returned(self, getter: Function) -> list[Value]:
        flow = self.token.function(getter)
        return [ending.returned or 0 for ending in flow.endings.values()] if flow else []

    @cached_property
    def balances(self) -> dict[Field, int]:
        """With the position of the holder among the keys."""
        flow = self.token.function(erc20.BALANCE_OF)
        return {
            Field(place(leaf.args[0]).variable, mask): index
            for value in self.returned(erc20.BALANCE_OF)
            if flow and isinstance(value, Term)
            for leaf, mask in value.leaves
            if leaf.op == "load" and mask.bit_count() > 8
            for index, key in enumerate(place(leaf.args[0]).keys[:2])
            if flow.words[0] in leaves(key)
        }

    @cached_property
    def allowances(self) -> set[Variable]:
        read = (part.variable for each in self.returned(erc20.ALLOWANCE) for part in fields(each))
        return {variable for variable in read if len(variable) > 1}

    @cached_property
    def variables(self) -> set[Variable]:
        roots = {part.variable[0] for part in self.balances}
        lengths = {(root, 0) for root in roots}
        return {part.variable for part in self.balances} | lengths | self.allowances

    @cached_property
    def keepers(self) -> set[Value]:
        """Other contracts that `balanceOf` may ask."""
        replies = (leaves(each, "reply") for each in self.returned(erc20.BALANCE_OF))
        return {leaf.args[0].target for found in replies for leaf in found}

    @cached_property
    def supply(self) -> set[Field]:
        return {part for each in self.returned(erc20.TOTAL_SUPPLY) for part in fields(each)}

    @cached_property
    def scales(self) -> set[Field]:
        """What else goes into every balance, such as the rate of a reflection token."""
        read = (part for each in self.returned(erc20.BALANCE_OF) for part in fields(each))
        return {part for part in read if len(part.variable) == 1}

    @cached_property
    def counts_shares(self) -> bool:
        return any(each.op in ("mul", "div") for each in subterms(self.returned(erc20.BALANCE_OF)))

    @cached_property
    def legs(self) -> list[Leg]:
        direct, indirect = map(self.token.function, (erc20.TRANSFER, TRANSFER_FROM))
        legs = [Leg(direct, CALLER, *direct.words)] if direct else []
        return legs + ([Leg(indirect, *indirect.words)] if indirect else [])

    @cached_property
    def transfers(self) -> list[Flow]:
        return [leg.flow for leg in self.legs]

    @cached_property
    def approval(self) -> Leg | None:
        flow = self.token.function(erc20.APPROVE)
        return Leg(flow, CALLER, *flow.words) if flow else None

    @cached_property
    def sale_calls(self) -> dict[Leg, list[Node]]:
        """All that a sale asks of the token, each with the endings that let it go on."""
        calls = {leg: self.moving(leg.flow) for leg in self.legs}
        for leg, nodes in calls.items():
            calls[leg] = [node for node in nodes if leg.flow.endings[node].returned != 0] or nodes
        if self.approval:
            calls[self.approval] = [
                node
                for node, ending in self.approval.flow.endings.items()
                if any(write.place.variable in self.allowances for write in ending.writes)
            ]
        if getter := self.token.function(erc20.BALANCE_OF):
            calls[Leg(getter, getter.words[0], getter.words[0], 0)] = list(getter.endings)
        return calls

    def moving(self, flow: Flow) -> list[Node]:
        return [node for node, ending in flow.endings.items() if self.moves(ending)]

    def moves(self, ending: Ending) -> list[Move]:
        if ending not in self._moves:
            self._moves[ending] = self._moves_in(ending)
        return self._moves[ending]

    @cached_property
    def _moves(self) -> dict[Ending, list[Move]]:
        return {}

    def _moves_in(self, ending: Ending) -> list[Move]:
        moves = []
        zeroed = World(anything, dict.fromkeys(ending.zero, exactly(0)))
        for part, position in self.balances.items():
            for write in ending.writes:
                if (value := write.to(part)) is None or len(write.place.keys) <= position:
                    continue
                holder = write.place.keys[position]
                before = [
                    part.of(leaf) if leaf.op == "load" else leaf
                    for leaf in leaves(value, "load", "reply")
                    if self._is_balance(leaf, part, holder)
                ]
                # A history of balances appends the new one beside the old.
                appends = len(write.place.keys) > position + 1
                old = before[0] if before else 0 if appends else part.of(load(write.slot))
                change = difference(value, old)
                for each in change if ending.zero else ():
                    change[each] *= zeroed.exact(each) != 0
                overwrites = not before and not appends
                # A reflection token keeps a second copy of some balances, which it sets anew.
                if not (overwrites and len(self.balances) > 1 and not leaves(value, "argument")):
                    moves.append(Move(holder, write.slot, change, overwrites, old, value))
        return moves

    def _is_balance(self, leaf: Term, part: Field, holder: Value) -> bool:
        """It may be one that `balanceOf` inherits from a parent token."""
        if leaf.op == "reply":
            return leaf.args[0].target in self.keepers and holder in leaf.args[0].arguments
        variable, keys = place(leaf.args[0])
        return variable == part.variable and keys[self.balances[part] :][:1] == (holder,)


def summed(value: Value, factor: int = 1) -> Sum:
    total: Sum = Counter()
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


def difference(new: Value, old: Value) -> Sum:
    change = summed(new)
    change.subtract(summed(old))
    return change


def direction(change: Sum) -> int:
    """The sign of its simplest term: a fee is worked out from the amount that it comes off."""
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
