"""Reduces a transaction to its token transfers, and marks those shaped like an x402 payment."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tick.chains.solana.addresses import TOKEN_PROGRAMS
from tick.chains.solana.history.transaction import ParsedTransaction
from tick.chains.solana.history.transfers import TokenMove, token_moves
from tick.chains.solana.rpc.transaction import RawTransaction

_TRANSFER_CHECKED = b"\x0c"
_APPROVALS = (b"\x04", b"\x0d")


class DigestTransfer(NamedTuple):
    mint: str
    sender: str
    recipient: str
    amount: int
    is_payment: bool


@dataclass(frozen=True, slots=True)
class Digest:
    """The little that the seller screen keeps of a transaction, so that thousands can be cached."""

    signature: str
    place: tuple[int, int]
    """The slot, and the transaction's index in it."""
    time: int
    moves: tuple[DigestTransfer, ...]
    delegated: tuple[str, ...]
    """The token accounts on which the transaction approved a delegate."""


def digest_of(raw: RawTransaction) -> Digest:
    transaction = ParsedTransaction(raw)
    signature, slot, time = transaction.stamp
    # In an x402 payment the facilitator signs first and pays the fee. The buyer signs the transfer.
    buyers = transaction.signers[1:]
    moves = tuple(
        DigestTransfer(
            m.mint, m.sender, m.recipient, m.received, m.sender in buyers and _is_top_level(m)
        )
        for m in (*token_moves(transaction), *_to_oneself(transaction))
        if m.sender and m.recipient and m.received
    )
    delegated = tuple(
        call.accounts[0]
        for call in transaction.calls
        if call.program in TOKEN_PROGRAMS and call.data[:1] in _APPROVALS and call.accounts
    )
    return Digest(signature, (slot, raw.transaction_index or 0), time, moves, delegated)


def _is_top_level(move: TokenMove) -> bool:
    return move.call is not None and move.call.parent is None


def _to_oneself(transaction: ParsedTransaction) -> Iterator[TokenMove]:
    """Yield transfers between one owner's accounts. They change no owner's balance, but a seller
    who tests its own service makes them."""
    for call in transaction.instructions:
        if call.program in TOKEN_PROGRAMS and call.data[:1] == _TRANSFER_CHECKED:
            source, target = (transaction.holdings.get(call.account(at) or "") for at in (0, 2))
            if source and target and source.owner == target.owner:
                amount = call.number(1)
                yield TokenMove(source.mint, source.owner, source.owner, amount, amount, call)
