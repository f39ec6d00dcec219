"""A transaction with its account indexes resolved, and its instructions as a tree of calls."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from base58 import b58decode_int

from tick.chains.solana.addresses import SYSTEM_PROGRAM, TOKEN_PROGRAMS
from tick.chains.solana.rpc.transaction import Instruction, RawTransaction

_LEAF_PROGRAMS = (SYSTEM_PROGRAM, *TOKEN_PROGRAMS)
_MAX_CALL_DEPTH = 9


@dataclass(eq=False)
class ProgramCall:
    program: str
    accounts: list[str]
    encoded: str
    parent: "ProgramCall | None" = None
    children: list["ProgramCall"] = field(default_factory=list)

    @cached_property
    def data(self) -> bytes:
        # Three times as fast as b58decode, which takes the number apart one byte at a time.
        number = b58decode_int(digits := self.encoded.lstrip("1"))
        return number.to_bytes(len(self.encoded) - len(digits) + (number.bit_length() + 7) // 8)

    def number(self, offset: int) -> int:
        """Read the u64 at this offset of the instruction's data."""
        return int.from_bytes(self.data[offset : offset + 8], "little")

    def account(self, position: int) -> str | None:
        return self.accounts[position] if position < len(self.accounts) else None

    def walk(self) -> Iterator["ProgramCall"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def callers(self) -> Iterator["ProgramCall"]:
        """Yield the calls that led to this one, innermost first."""
        call = self.parent
        while call:
            yield call
            call = call.parent


@dataclass(slots=True)
class AccountBalance:
    """A token account's balance before and after the transaction."""

    mint: str
    owner: str
    before: int = 0
    after: int = 0
    former_owners: tuple[str, ...] = ()
    """The owners who handed the account to another during this transaction."""


class ParsedTransaction:
    def __init__(self, raw: RawTransaction) -> None:
        self.raw = raw
        self.keys = raw.keys
        message = raw.transaction.message
        self.signers = self.keys[: message.header.num_required_signatures]
        inner = {group.index: group.instructions for group in raw.meta.inner_instructions or ()}
        self.instructions = [
            self._tree(outer, inner.get(index, []))
            for index, outer in enumerate(message.instructions)
        ]
        self.calls = [call for outer in self.instructions for call in outer.walk()]
        self.holdings = self._holdings()

    @property
    def stamp(self) -> tuple[str, int, int]:
        """The signature, slot and time, which are the first fields of every event."""
        return self.raw.signature, self.raw.slot, self.raw.block_time

    @cached_property
    def gains(self) -> dict[str, int]:
        """Each account's change in lamports, not counting the network's fee."""
        meta = self.raw.meta
        balances = zip(self.keys, meta.pre_balances, meta.post_balances, strict=True)
        gains = {key: after - before for key, before, after in balances}
        gains[self.keys[0]] += meta.fee
        return gains

    def _tree(self, outer: Instruction, inner: list[Instruction]) -> ProgramCall:
        stack = [self._call(outer)]
        for instruction in inner:
            call = self._call(instruction)
            # Old transactions give no stack heights. There, a transfer belongs to the last program.
            guess = min(len(stack) + (stack[-1].program not in _LEAF_PROGRAMS), 3)
            height = instruction.stack_height or (guess if call.program in _LEAF_PROGRAMS else 2)
            del stack[min(max(height - 1, 1), _MAX_CALL_DEPTH) :]
            call.parent = stack[-1]
            call.parent.children.append(call)
            stack.append(call)
        return stack[0]

    def _call(self, instruction: Instruction) -> ProgramCall:
        accounts = [self.keys[index] for index in instruction.accounts]
        return ProgramCall(self.keys[instruction.program_id_index], accounts, instruction.data)

    def _holdings(self) -> dict[str, AccountBalance]:
        """Collect the token accounts, each under the owner that it had first."""
        found: dict[str, AccountBalance] = {}
        for balance in self.raw.meta.pre_token_balances:
            key, amount = self.keys[balance.account_index], balance.ui_token_amount.amount
            found[key] = AccountBalance(balance.mint, balance.owner or key, before=amount)
        for balance in self.raw.meta.post_token_balances:
            key = self.keys[balance.account_index]
            holding = found.setdefault(key, AccountBalance(balance.mint, balance.owner or key))
            holding.after = balance.ui_token_amount.amount
        return found
