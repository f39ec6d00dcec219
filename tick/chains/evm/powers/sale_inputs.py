"""Lists all that a sale depends on: storage, the clock, and the world outside the token."""

from collections.abc import Iterator
from functools import cache

from propcache import cached_property

from tick.chains.evm.powers.bytecode.flow import FlowGraph
from tick.chains.evm.powers.bytecode.intervals import Interval
from tick.chains.evm.powers.bytecode.state import digest
from tick.chains.evm.powers.bytecode.storage_layout import (
    LEAST_HASH,
    NEARBY,
    StorageField,
    Variable,
    fields,
    locate,
)
from tick.chains.evm.powers.bytecode.terms import (
    CALLER,
    ORIGIN,
    SIGNED,
    THIS,
    WORD,
    Term,
    Value,
    leaves,
    subterms,
    term,
)
from tick.chains.evm.powers.contract import BLOCK, TIME, calls_in
from tick.chains.evm.powers.effects.harness import DEAD_ADDRESS
from tick.chains.evm.powers.revert_conditions import (
    RevertCondition,
    RevertConditions,
    is_overflow_check,
)
from tick.chains.evm.powers.token_model import TokenModel
from tick.chains.evm.rpc import erc20

# What a block's builder or a transaction's sender decides, and no trial varies.
_UNVARIED = ("gasprice", "basefee", "coinbase", "prevrandao", "blockhash", "gaslimit")
_ACCOUNT_STATE = ("balance", "extcodesize", "extcodehash")
_OWN_COIN = {term("selfbalance"), term("balance", THIS)}
_GAS_PRICES = {term(op): Interval(0, 10**15) for op in ("gasprice", "basefee")}
# Operations whose outcome no boundary value predicts.
_SCRAMBLING = {"mod", "hash", "xor", "byte", "shr", "shl", "exp", "mulmod", "addmod"}
# With signed arithmetic, a huge value is a negative one.
_SCRAMBLING |= SIGNED
_NARROW_TOPS = (0xFF, 0xFFFF, 0xFFFFFF)
HIGH_RATES = (50, 500, 5_000, 50_000)
"""Half of each usual denominator."""
_BALANCE_OF = int.from_bytes(erc20.BALANCE_OF.selector)
_MOST_NUMBERS = 14
_SECONDS_PER_BLOCK = 12


class SaleInputs:
    def __init__(self, model: TokenModel, supply: int) -> None:
        self.model, self._token = model, model.token
        self.reverts = RevertConditions(model, supply)
        self.numbers = cache(self._numbers)

    @cached_property
    def flows(self) -> list[FlowGraph]:
        """The functions that a sale runs, with those that they call on the token itself."""
        flows = [method.flow for method in self.model.sale_calls]
        own = {call.selector for flow in flows for call in calls_in(flow) if call.target is THIS}
        called = (self._token.function(each) for each in own if isinstance(each, int))
        return list(dict.fromkeys([*flows, *filter(None, called)]))

    @cached_property
    def declared_slots(self) -> set[int]:
        return {slot for flow in self.flows for slot in flow.read}

    @cached_property
    def conditions(self) -> set[Term]:
        """The conditions of the branches that can still go either way."""
        live = self._token.live
        allows = self._token.env_future(self._token.field_bounds, _GAS_PRICES).allows
        met = {branch for flow in self.flows for node in live[flow] for branch, _ in node.edges}
        return {each.condition for each in met if each and allows(each) and allows(each.opposite)}

    @cached_property
    def amounts(self) -> set[Value]:
        """What a sale writes to balances and allowances, and what its functions return."""
        endings = [n.ending for flow in self.flows for n in self._token.live[flow] if n.ending]
        writes = {write for ending in endings for write in ending.writes}
        written = (w.word for w in writes if w.location.variable in self.model.variables)
        return {*written, *(ending.returned or 0 for ending in endings)}

    @cached_property
    def amount_variables(self) -> set[Variable]:
        return {field.variable for each in self.amounts for field in fields(each)}

    @cached_property
    def rates(self) -> set[StorageField]:
        model = self.model
        used = {field for each in model.taxed_amounts for field in fields(each)} - model.scales
        return {field for field in used if field.variable not in model.variables}

    @cached_property
    def tells_recipients(self) -> bool:
        """Whether a transfer to a pool may differ from one to a wallet."""
        for method in self.model.transfer_methods:
            for each in subterms(
                b.condition for b in method.flow.branches if b.condition in self.conditions
            ):
                keys = (
                    locate(each.args[0]).keys
                    if each.op == "load" and each not in self.funds
                    else ()
                )
                if method.recipient in (each.args if each.op == "eq" else keys):
                    return True
        return False

    @cached_property
    def leaves(self) -> set[Term]:
        return {leaf for each in (*self.conditions, *self.amounts) for leaf in leaves(each)}

    @cached_property
    def used_fields(self) -> set[StorageField]:
        used = {*self.conditions, *self.amounts}
        used.update(
            key for leaf in self.leaves if leaf.op == "load" for key in locate(leaf.args[0]).keys
        )
        return {field for each in used for field in fields(each)}

    @cached_property
    def read_by_list(self) -> set[Variable]:
        """The mappings that a sale reads for each account on a stored list."""
        return {
            variable
            for variable, keys in (locate(e.args[0]) for e in self.leaves if e.op == "load")
            for key in keys
            for item in leaves(key, "load")
            if (place := locate(item.args[0]).keys) and not any(map(leaves, place))
        }

    @cached_property
    def timed_fields(self) -> set[StorageField]:
        """The fields that a sale compares or combines with the clock."""
        timed = (
            e for e in (*self.conditions, *self.amounts) if not leaves(e).isdisjoint((TIME, BLOCK))
        )
        return {field for each in timed for field in fields(each)}

    @property
    def is_timed(self) -> bool:
        return not self.leaves.isdisjoint((TIME, BLOCK))

    @cached_property
    def deadlines(self) -> list[int]:
        """The seconds from now to each moment that the sale compares the clock with."""
        block = self._token.block
        clocks = {
            TIME: (block.timestamp, 1),
            BLOCK: (block.l1_number or block.number, _SECONDS_PER_BLOCK),
        }
        return sorted(
            {
                (moment + 1 - now) * pace
                for leaf, (now, pace) in clocks.items()
                for moment in self._compared([c for c in self.conditions if leaf in leaves(c)])
                if now < moment < now + 10**9 // pace
            }
        )

    @cached_property
    def sizes(self) -> set[Value]:
        return {method.amount for method in self.model.transfer_methods}

    @cached_property
    def is_sized(self) -> bool:
        """Whether an amount is compared with more than its sender's balance and allowance."""
        return any(
            not self.sizes.isdisjoint(leaves(each))
            and not (each.op == "lt" and each.args[0] in self.funds and each.args[1] in self.sizes)
            for each in self.conditions
        )

    @cached_property
    def funds(self) -> set[Term]:
        """The reads of balances and allowances."""
        loads = (leaf for leaf in self.leaves if leaf.op == "load")
        return {leaf for leaf in loads if locate(leaf.args[0]).variable in self.model.variables}

    @cached_property
    def scrambled(self) -> set[Term]:
        """The inputs that a sale hashes, takes a remainder of or cuts up."""
        found = set[Term]()
        # A narrow sum is cut to its type only after a check that it fits.
        tests = (branch.condition for flow in self.flows for branch in flow.branches)
        checked = {t.args[1] for t in tests if t.op == "lt" and t.args[0] in _NARROW_TOPS}
        for each in subterms([*self.conditions, *self.amounts]):
            is_hidden_guard = each.op == "hash" and leaves(each) <= {CALLER, ORIGIN}
            if each.op in _SCRAMBLING and not is_hidden_guard:
                found |= leaves(each)
            elif each.op == "pack" and each.bits.bit_count() < 32:
                cut = (
                    base
                    for base in each.operands()
                    if base.op != "load"
                    and base.bits > 1
                    and not (base in checked and each.bits in _NARROW_TOPS)
                )
                found.update(leaf for base in cut for leaf in leaves(base))
        return found

    @cached_property
    def scrambled_variables(self) -> set[Variable]:
        return {field.variable for leaf in self.scrambled for field in fields(leaf)}

    @cached_property
    def loop_lengths(self) -> set[StorageField]:
        return {
            f for flow in self.flows for each in flow.loop_bounds for f in fields(each.condition)
        }

    @cached_property
    def reads_the_world(self) -> bool:
        """Whether a sale depends on something that no trial varies."""
        callees = {call.target for flow in self.flows for call in calls_in(flow)}
        accounts = {leaf.args[0] for leaf in self.leaves if leaf.op in _ACCOUNT_STATE}
        parties = {each for m in self.model.transfer_methods for each in (m.sender, m.recipient)}
        return (
            any(leaf.op in _UNVARIED for leaf in self.leaves)
            or any(not self._is_party(each) for each in accounts - callees - {THIS})
            or any(leaf.op == "balance" and leaf.args[0] is not THIS for leaf in self.leaves)
            or (self.reads_own_coin and not callees)
            or self._balance_depends_on_asker
            or any(map(self._weighs_a_reply, self.conditions))
            or any(map(self._needs_outside_funds, self.reverts.all))
            or not self._deciding.isdisjoint(self.scrambled & {TIME, BLOCK, ORIGIN, *parties})
        )

    @property
    def _balance_depends_on_asker(self) -> bool:
        getter = self._token.function(erc20.BALANCE_OF)
        nodes = self._token.live[getter] if getter else ()
        used = [
            branch.condition
            for node in nodes
            for branch, _ in node.edges
            if branch and branch.condition in self.conditions
        ]
        return any(
            leaves(each, "caller", "origin")
            for each in (*used, *self.model.returned(erc20.BALANCE_OF))
        )

    def _weighs_a_reply(self, condition: Term) -> bool:
        """Return whether it compares another contract's answer, such as a pool's reserve, with a
        threshold. The limits with which an answer is decoded are none."""
        sides = condition.args if condition.op in ("lt", "slt") else ()
        for side, other in (sides, sides[::-1]) if sides else ():
            if any(map(self._is_outside_fact, leaves(side, "reply"))):
                bound = self._token.env_now().exact(other)
                if fields(other) if bound is None else not _is_round(bound):
                    return True
        return False

    def _needs_outside_funds(self, revert: RevertCondition) -> bool:
        """Return whether a sale fails by some balance in another token, which anyone can raise."""
        return any(
            call.selector == _BALANCE_OF
            and call.target not in {THIS, *self.model.balance_contracts}
            for call in (leaf.args[0] for leaf in leaves(revert.branch.condition, "reply"))
        ) and not is_overflow_check(revert.branch.condition)

    def _is_outside_fact(self, reply: Term) -> bool:
        """The contracts that keep the balances or set the tax are followed into their code."""
        call, model = reply.args[0], self.model
        return (
            bool(call)
            and call.opcode == "staticcall"
            and THIS not in (call.target, *call.arguments)
            and call.target not in model.balance_contracts
            and not any(reply in leaves(each) for each in model.taxed_amounts)
        )

    @cached_property
    def precomputed_slots(self) -> set[int]:
        """The entries of mappings that a sale reads at a slot which the compiler hashed."""
        written = {slot for flow in self._token.flows for slot in flow.written}
        keys = (0, int(DEAD_ADDRESS, 16), *self._token.named_accounts)
        accounting = {digest(key, each[0]) for each in self.model.variables for key in keys}
        hashed = {
            f.variable[0]
            for f in self.used_fields
            if len(f.variable) == 1 and f.variable[0] >= LEAST_HASH
        }
        return {
            slot
            for slot in hashed - accounting
            if all(abs(slot - each) > NEARBY for each in written)
        }

    @cached_property
    def _deciding(self) -> set[Term]:
        return {
            leaf for each in (*self.conditions, *self.model.taxed_amounts) for leaf in leaves(each)
        }

    @cached_property
    def makes_calls(self) -> bool:
        live = self._token.live
        return any(node.calls for flow in self.model.transfers for node in live[flow])

    @property
    def reads_own_coin(self) -> bool:
        paid = (call.value for flow in self.flows for call in calls_in(flow))
        return not _OWN_COIN.isdisjoint(self.leaves.union(*map(leaves, paid)))

    @property
    def coin_bounds(self) -> set[int]:
        """The amounts that a sale compares the token's own coins with."""
        return set(self._compared([each for each in self.conditions if _OWN_COIN & leaves(each)]))

    def bounds(self, field: StorageField) -> set[int]:
        """Return the numbers that a sale compares a field with, and their neighbours."""
        env, found = self._token.env_now(), set[int]()
        for each in subterms(c for c in self.conditions if field in fields(c)):
            for side, other in (
                (each.args, each.args[::-1]) if each.op in ("lt", "slt", "eq") else ()
            ):
                if (
                    field in fields(side) - fields(other)
                    and (bound := env.exact(other)) is not None
                ):
                    found |= {bound - 1, bound, bound + 1}
        return found

    def _numbers(self, field: StorageField) -> list[int]:
        """Return the values of a field at which a sale may change: boundaries, and high rates."""
        conditions = [each for each in self.conditions if field in fields(each)]
        amounts = [each for each in self.amounts if field in fields(each)]
        env, found = self._token.env_now(), self.bounds(field)
        for each in subterms([*conditions, *amounts]):
            if (
                each.op in ("div", "mod")
                and field in fields(each.args[0])
                and (divisor := env.exact(each.args[1]))
            ):
                found.update([divisor // 2] if each.op == "div" else [divisor - 1, divisor])
        found.update(HIGH_RATES if field in self.rates else ())
        if field in self.model.scales and (today := self._token.stored(field).exact):
            # The extremes of what all balances are scaled by only make them unreadable.
            found.update((today // 2, 2 * today))
        keys = (
            key for leaf in self.leaves if leaf.op == "load" for key in locate(leaf.args[0]).keys
        )
        if field.mask.bit_count() != 160 and any(field in fields(key) for key in keys):
            found.update(range(8))
        top = min(field.mask >> field.shift, WORD >> 8)
        return sorted(number for number in found if 0 < number <= top)[:_MOST_NUMBERS]

    def _compared(self, conditions: list[Term]) -> Iterator[int]:
        env = self._token.env_now()
        for each in subterms(conditions):
            for side in each.args if each.op in ("lt", "slt", "eq") else ():
                if (bound := env.exact(side)) is not None:
                    yield bound

    def _is_party(self, account: Value) -> bool:
        return bool(leaves(account, "argument", "caller", "origin"))


def _is_round(number: int) -> bool:
    """Return whether it is a power of two, or one less."""
    return min(number.bit_count(), (number + 1).bit_count()) <= 1
