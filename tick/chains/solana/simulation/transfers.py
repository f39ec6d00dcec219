"""Simulates a holder's transfer, which is the part of a sale that a token can refuse."""

import struct
from typing import NamedTuple

from solders.instruction import AccountMeta, Instruction
from solders.message import Message
from solders.pubkey import Pubkey
from solders.transaction import Transaction

from tick.chains.shared_reads import once
from tick.chains.solana import holdings
from tick.chains.solana.addresses import SYSTEM_PROGRAM
from tick.chains.solana.exchanges import EXCHANGES
from tick.chains.solana.extensions import Extension
from tick.chains.solana.rpc.client import Simulation
from tick.chains.solana.simulation.hook_accounts import Hook, read_hook
from tick.chains.solana.token_context import TokenContext, attempt
from tick.domain.unread import Unread, UnreadableError

_TRANSFER_CHECKED = 12
_FROZEN, _NON_TRANSFERABLE, _PAUSED = 17, 37, 67
_REFUSALS = [{"Custom": code} for code in (_FROZEN, _NON_TRANSFERABLE, _PAUSED)]
_NO_PROGRAM = ["UnsupportedProgramId", "AccountNotExecutable"]
_NO_FEE = (
    "AccountNotFound",
    "InsufficientFundsForFee",
    "InvalidAccountForFee",
    "InsufficientFundsForRent",
)
_INCONCLUSIVE = "the simulated transfers failed for a reason that is not the token's"


class Move(NamedTuple):
    """Between token accounts."""

    source: str
    owner: str
    to: str
    amount: int


async def can_transfer(context: TokenContext, *moves: Move) -> bool:
    """Whether all go through, in one transaction. A failure that is not the token's doing
    raises."""
    hook = await transfer_hook(context)
    transfers = [await _instruction(context, hook, move) for move in moves]
    outcome = await _simulate(context, transfers, moves[0].owner)
    if any(name in str(outcome.err) for name in _NO_FEE):
        outcome = await _simulate(context, transfers, await _sponsor(context))
    if outcome.err is None:
        return True
    if _is_refusal(outcome, hook):
        return False
    raise UnreadableError(_INCONCLUSIVE)


@once
async def transfer_hook(context: TokenContext) -> Hook | None:
    program = (await context.mint()).extensions.field(Extension.TRANSFER_HOOK, "program")
    return await read_hook(context.rpc, program, context.address) if program else None


async def _instruction(context: TokenContext, hook: Hook | None, move: Move) -> Instruction:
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
async def _sponsor(context: TokenContext) -> str:
    """Any wallet with SOL can stand as the payer, since nothing is signed."""
    top = await attempt(holdings.largest(context))
    owners = [] if isinstance(top, Unread) else [each.owner for each in top.accounts.values()]
    found = (await context.rpc.accounts([*EXCHANGES, *owners], head=1)).found
    wallets = [key for key, it in found.items() if it.owner == SYSTEM_PROGRAM and not it.data]
    if not wallets:
        raise UnreadableError("no wallet was found that could pay for a simulated transfer")
    return max(wallets, key=lambda key: found[key].lamports)


def _is_refusal(outcome: Simulation, hook: Hook | None) -> bool:
    match outcome.err:
        case {"InstructionError": [_, error]} if error in _REFUSALS:
            return True
        case {"InstructionError": [_, error]} if hook:
            failed = f"Program {hook.program} failed"
            return error in _NO_PROGRAM or any(it.startswith(failed) for it in outcome.logs or ())
    return False
