"""A transaction's token moves, and which of them have the form of an x402 payment."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tick.chains.solana.addresses import TOKEN_PROGRAMS
from tick.chains.solana.history.transaction import ParsedTransaction
from tick.chains.solana.history.transfers import TokenMove, token_moves
from tick.chains.solana.rpc.transaction import RawTransaction

_TRANSFER_CHECKED = b"\x0c"
_APPROVALS = (b"\x04", b"\x0d")


class TokenMovement(NamedTuple):
    mint: str
    sender: str
    recipient: str
    amount: int
    is_payment: bool


@dataclass(frozen=True, slots=True)
class Digest:
    signature: str
    place: tuple[int, int]
    time: int
    moves: tuple[TokenMovement, ...]
    delegated: tuple[str, ...]
    """The token accounts that it let someone else spend from."""


def digest_of(raw: RawTransaction) -> Digest:
    transaction = ParsedTransaction(raw)
    signature, slot, time = transaction.stamp
    # The buyer signs a plain transfer, and the facilitator, who comes first, pays the fee.
    buyers = transaction.signers[1:]
    moves = tuple(
        TokenMovement(
            m.mint, m.sender, m.recipient, m.received, m.sender in buyers and _is_outermost(m)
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


def _is_outermost(move: TokenMove) -> bool:
    return move.call is not None and move.call.parent is None


def _to_oneself(transaction: ParsedTransaction) -> Iterator[TokenMove]:
    """These change no owner's balance, but a seller who tries its own service makes them."""
    for call in transaction.instructions:
        if call.program in TOKEN_PROGRAMS and call.data[:1] == _TRANSFER_CHECKED:
            source, target = (transaction.holdings.get(call.account(at) or "") for at in (0, 2))
            if source and target and source.owner == target.owner:
                amount = call.number(1)
                yield TokenMove(source.mint, source.owner, source.owner, amount, amount, call)
