"""Simulates a holder's transfer, which is the part of a sale that a token can refuse.

If the mint has a transfer hook, the extra accounts that the hook requires are resolved first.
"""

import struct
from collections.abc import Sequence
from hashlib import sha256
from typing import Any, NamedTuple

from construct import (
    Bytes,
    Const,
    Flag,
    GreedyBytes,
    GreedyRange,
    Int8ul,
    Int32ul,
    OneOf,
    Padding,
    Prefixed,
    PrefixedArray,
    Struct,
    Switch,
)
from solders.instruction import AccountMeta, Instruction
from solders.message import Message
from solders.pubkey import Pubkey
from solders.transaction import Transaction

from tick.chains.shared_reads import once
from tick.chains.solana.addresses import EXCHANGES, SYSTEM_PROGRAM, derive, key_bytes
from tick.chains.solana.extensions import Extension
from tick.chains.solana.holder_accounts import largest_accounts
from tick.chains.solana.layout import parse
from tick.chains.solana.rpc.client import Simulation, SolanaRpc
from tick.chains.solana.token_context import TokenContext, attempt
from tick.domain.unread import Unread, UnreadableError

EXECUTE = sha256(b"spl-transfer-hook-interface:execute").digest()[:8]
# More extra accounts than this would not fit a transaction.
_MAX_EXTRAS = 24
# A seed's offset and length are one byte each, so it lies within these first bytes.
_HEAD_BYTES = 512
_FIXED, _DERIVED, _STORED, _DERIVED_ELSEWHERE = 0, 1, 2, 128
_LITERAL, _IN_CALL, _KEY_OF, _IN_ACCOUNT = 1, 2, 3, 4
_STORED_IN_CALL = 1
_LONGEST_SEED, _MAX_SEEDS = 32, 15

_EXTRA = Struct("kind" / Int8ul, "config" / Bytes(32), Padding(1), "writable" / Flag)
_LIST = Struct(Const(EXECUTE), Padding(4), "extras" / PrefixedArray(Int32ul, _EXTRA))
_SEED_FIELDS = {
    _LITERAL: Prefixed(Int8ul, GreedyBytes),
    _IN_CALL: Bytes(2),
    _KEY_OF: Bytes(1),
    _IN_ACCOUNT: Bytes(3),
}
_SEEDS = GreedyRange(
    Struct(
        "kind" / OneOf(Int8ul, tuple(_SEED_FIELDS)),
        "fields" / Switch(lambda seed: seed.kind, _SEED_FIELDS),
    )
)

_TRANSFER_CHECKED = 12
_FROZEN, _NON_TRANSFERABLE, _PAUSED = 17, 37, 67
_REFUSALS = [{"Custom": code} for code in (_FROZEN, _NON_TRANSFERABLE, _PAUSED)]
_NO_PROGRAM = ["UnsupportedProgramId", "AccountNotExecutable"]
_FEE_ERRORS = (
    "AccountNotFound",
    "InsufficientFundsForFee",
    "InvalidAccountForFee",
    "InsufficientFundsForRent",
)
_INCONCLUSIVE = "the simulated transfers failed for a reason that is not the token's"


def list_address(program: str, mint: str) -> str:
    return derive(program, b"extra-account-metas", key_bytes(mint))


class TransferHook:
    """Resolves the extra accounts that a mint's transfer hook lists for every transfer."""

    def __init__(self, rpc: SolanaRpc, program: str, listed_at: str, extras: Sequence[Any]) -> None:
        self.program = program
        self._rpc = rpc
        self._list_address = listed_at
        self._extras = extras

    async def accounts(self, transfer: Sequence[str], amount: int) -> list[AccountMeta]:
        """Return the extra accounts. `transfer` is the source, mint, destination and owner."""
        keys, call = [*transfer, self._list_address], EXECUTE + amount.to_bytes(8, "little")
        metas = []
        for extra in self._extras:
            try:
                keys.append(await self._resolve(extra.kind, extra.config, keys, call))
            except (IndexError, ValueError):
                raise _unresolved() from None
            metas.append((keys[-1], extra.writable))
        metas += [(self.program, False), (self._list_address, False)]
        return [AccountMeta(Pubkey.from_string(key), False, writable) for key, writable in metas]

    async def _resolve(self, kind: int, config: bytes, keys: list[str], call: bytes) -> str:
        if kind == _FIXED:
            return str(Pubkey.from_bytes(config))
        if kind == _STORED:
            in_call = config[0] == _STORED_IN_CALL
            data = call if in_call else await self._data(keys[config[1]])
            return str(Pubkey.from_bytes(_part(data, config[1 if in_call else 2], 32)))
        if kind != _DERIVED and kind < _DERIVED_ELSEWHERE:
            raise _unresolved()
        program = self.program if kind == _DERIVED else keys[kind - _DERIVED_ELSEWHERE]
        seeds = [await self._seed(s.kind, s.fields, keys, call) for s in _SEEDS.parse(config)]
        if len(seeds) > _MAX_SEEDS or any(len(seed) > _LONGEST_SEED for seed in seeds):
            raise _unresolved()
        return derive(program, *seeds)

    async def _seed(self, kind: int, fields: bytes, keys: list[str], call: bytes) -> bytes:
        if kind == _LITERAL:
            return fields
        if kind == _IN_CALL:
            return _part(call, *fields)
        key = keys[fields[0]]
        return key_bytes(key) if kind == _KEY_OF else _part(await self._data(key), *fields[1:])

    async def _data(self, address: str) -> bytes:
        account = (await self._rpc.accounts([address], head=_HEAD_BYTES)).found.get(address)
        return account.data if account else b""


async def _read_hook(rpc: SolanaRpc, program: str, mint: str) -> TransferHook:
    address = list_address(program, mint)
    head = 16 + _EXTRA.sizeof() * _MAX_EXTRAS
    account = (await rpc.accounts([address], head=head)).found.get(address)
    if account is None:
        return TransferHook(rpc, program, address, ())
    if listed := parse(_LIST, account.data):
        return TransferHook(rpc, program, address, listed.extras)
    raise _unresolved()


def _part(data: bytes, start: int, length: int) -> bytes:
    if start + length > len(data):
        raise _unresolved()
    return data[start : start + length]


def _unresolved() -> UnreadableError:
    return UnreadableError(
        "the accounts that its transfer hook needs could not be worked out",
        "Check it elsewhere before you trade.",
    )


class SimulatedTransfer(NamedTuple):
    """A transfer between two token accounts, signed by `owner`."""

    source: str
    owner: str
    to: str
    amount: int


async def can_transfer(context: TokenContext, *moves: SimulatedTransfer) -> bool:
    """Return whether all the transfers succeed in one transaction.

    A failure that the token did not cause raises UnreadableError.
    """
    hook = await _transfer_hook(context)
    transfers = [await _instruction(context, hook, move) for move in moves]
    outcome = await _simulate(context, transfers, moves[0].owner)
    if any(name in str(outcome.err) for name in _FEE_ERRORS):
        outcome = await _simulate(context, transfers, await _fee_payer(context))
    if outcome.err is None:
        return True
    if _is_refusal(outcome, hook):
        return False
    raise UnreadableError(_INCONCLUSIVE)


@once
async def _transfer_hook(context: TokenContext) -> TransferHook | None:
    program = (await context.mint()).extensions.field(Extension.TRANSFER_HOOK, "program")
    return await _read_hook(context.rpc, program, context.address) if program else None


async def _instruction(
    context: TokenContext, hook: TransferHook | None, move: SimulatedTransfer
) -> Instruction:
    mint, (source, owner, to, amount) = await context.mint(), move
    keys = (source, context.address, to, owner)
    metas = [AccountMeta(Pubkey.from_string(k), k == owner, k in (source, to)) for k in keys]
    metas += await hook.accounts(keys, amount) if hook else []
    data = struct.pack("<BQB", _TRANSFER_CHECKED, amount, mint.decimals)
    return Instruction(Pubkey.from_string(mint.program), data, metas)


async def _simulate(context: TokenContext, transfers: list[Instruction], payer: str) -> Simulation:
    message = Message(transfers, Pubkey.from_string(payer))
    return await context.rpc.simulate(bytes(Transaction.new_unsigned(message)))


@once
async def _fee_payer(context: TokenContext) -> str:
    """Find a wallet to pay the fee. Any with SOL will do, since a simulation needs no signature."""
    top = await attempt(largest_accounts(context))
    owners = [] if isinstance(top, Unread) else [each.owner for each in top.accounts.values()]
    found = (await context.rpc.accounts([*EXCHANGES, *owners], head=1)).found
    wallets = [key for key, it in found.items() if it.owner == SYSTEM_PROGRAM and not it.data]
    if not wallets:
        raise UnreadableError("no wallet was found that could pay for a simulated transfer")
    return max(wallets, key=lambda key: found[key].lamports)


def _is_refusal(outcome: Simulation, hook: TransferHook | None) -> bool:
    match outcome.err:
        case {"InstructionError": [_, error]} if error in _REFUSALS:
            return True
        case {"InstructionError": [_, error]} if hook:
            failed = f"Program {hook.program} failed"
            return error in _NO_PROGRAM or any(it.startswith(failed) for it in outcome.logs or ())
    return False
