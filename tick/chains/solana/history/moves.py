"""Every move of a token in a transaction. Instructions give their order and parties, and the
balances have the last word on amounts."""

from collections import defaultdict
from dataclasses import dataclass

from solders.pubkey import Pubkey

from tick.chains.solana.addresses import TOKEN_PROGRAMS, WRAPPED_SOL
from tick.chains.solana.history.apportion import apportion, pair_off
from tick.chains.solana.history.transaction import Call, Holding, Transaction

# By instruction: where its source and destination are among its accounts. An authority follows.
_MOVES: dict[bytes, tuple[int | None, int | None]] = {
    b"\x03": (0, 1),
    b"\x0c": (0, 2),
    b"\x1a\x01": (0, 2),
    b"\x07": (None, 1),
    b"\x0e": (None, 1),
    b"\x08": (0, None),
    b"\x0f": (0, None),
}
_OPEN, _OPEN_WITH_OWNER = b"\x01", (b"\x10", b"\x12")
_NEW_OWNER = b"\x06\x02\x01"


@dataclass(eq=False, slots=True)
class Move:
    mint: str
    sender: str | None
    recipient: str | None
    sent: int
    received: int
    """Less than was sent where the mint takes a fee."""
    call: Call | None = None
    """The token program's; None for a move that only the balances show."""
    by_program: bool = False
    """No signer of the transaction allowed it."""
    held: int = 0
    """What its source held before the transaction."""


def token_moves(transaction: Transaction) -> list[Move]:
    replay = _Replay(transaction)
    for call in transaction.calls:
        if call.program in TOKEN_PROGRAMS and call.accounts:
            replay.run(call)
    replay.reconcile()
    return [move for move in replay.moves if move.sent and move.sender != move.recipient]


class _Replay:
    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._holdings = transaction.holdings
        self._balances = defaultdict(int, {key: h.before for key, h in self._holdings.items()})
        self._arrivals: defaultdict[str, list[Move]] = defaultdict(list)
        self.moves: list[Move] = []

    def run(self, call: Call) -> None:
        data, account = call.data, call.accounts[0]
        tag = data[:2] if data[:2] in _MOVES else data[:1]
        if tag in _MOVES and len(call.accounts) > 2:
            self._move(call, tag)
        elif tag == _OPEN and len(call.accounts) > 2:
            self._open(account, call.accounts[1], call.accounts[2])
        elif tag in _OPEN_WITH_OWNER and len(data) >= 33 and len(call.accounts) > 1:
            self._open(account, call.accounts[1], str(Pubkey(data[1:33])))
        elif data.startswith(_NEW_OWNER) and len(data) >= 35 and account in self._holdings:
            # Handing over the account moves its tokens without a transfer.
            holding, heir = self._holdings[account], str(Pubkey(data[3:35]))
            amount = max(self._balances[account], 0)
            self.moves.append(Move(holding.mint, holding.owner, heir, amount, amount, call))
            holding.former_owners += (holding.owner,)
            holding.owner = heir

    def reconcile(self) -> None:
        """Wrapped SOL is left out: its balances also follow its accounts' lamports."""
        gaps: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for key, holding in self._holdings.items():
            if holding.mint != WRAPPED_SOL and (gap := holding.after - self._balances[key]):
                gaps[holding.mint][key] = gap
        for mint, by_account in gaps.items():
            if max(by_account.values()) < 0:
                by_account = {key: self._less_fee(key, gap) for key, gap in by_account.items()}
            for source, target, amount in pair_off(by_account):
                sender, recipient = (key and self._holdings[key].owner for key in (source, target))
                unsigned = sender is not None and sender not in self._transaction.signers
                self.moves.append(Move(mint, sender, recipient, amount, amount, None, unsigned))

    def _less_fee(self, account: str, gap: int) -> int:
        """Takes a shortfall off what arrived. Gives what that does not explain."""
        arrivals = self._arrivals[account]
        sizes = [move.sent for move in arrivals]
        fee = min(-gap, sum(sizes))
        for move, part in zip(arrivals, apportion(fee, sizes), strict=True):
            move.received -= part
        return gap + fee

    def _open(self, account: str, mint: str, owner: str) -> None:
        """One that is closed again in the same transaction is in neither list of balances."""
        self._holdings.setdefault(account, Holding(mint, owner)).owner = owner

    def _move(self, call: Call, tag: bytes) -> None:
        places = _MOVES[tag]
        source, target = (None if at is None else call.accounts[at] for at in places)
        sides = [self._holdings[key] for key in (source, target) if key in self._holdings]
        if len(sides) < 2 - places.count(None) or sides[0].mint != sides[-1].mint:
            return
        amount = call.number(len(tag))
        move = Move(sides[0].mint, None, None, amount, amount, call)
        if source:
            authority = call.accounts[max(places[1] or 1, 1) + 1 :]
            move.sender, move.held = sides[0].owner, sides[0].before
            move.by_program = not any(key in self._transaction.signers for key in authority)
            self._balances[source] -= amount
        if target:
            move.recipient = sides[-1].owner
            self._balances[target] += amount
            self._arrivals[target].append(move)
        self.moves.append(move)
