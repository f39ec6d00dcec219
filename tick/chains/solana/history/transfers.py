"""Extracts a transaction's token movements and SOL transfers.

The instructions give their order and parties. Where the balances disagree on an amount, the
balances win.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from solders.pubkey import Pubkey

from tick.chains.solana.addresses import SYSTEM_PROGRAM, TOKEN_PROGRAMS, WRAPPED_SOL
from tick.chains.solana.history.transaction import AccountBalance, ParsedTransaction, ProgramCall
from tick.chains.solana.venues.catalog import BY_PROGRAM
from tick.domain.history import Transfer
from tick.domain.quote import NATIVE

# By token instruction: the positions of its source and destination accounts. The authority comes
# after them.
_MOVE_INSTRUCTIONS: dict[bytes, tuple[int | None, int | None]] = {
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

# By system instruction: the position of its recipient. Creating an account pays it too.
_RECIPIENT_POSITION = {b"\x00\0\0\0": 1, b"\x02\0\0\0": 1, b"\x0b\0\0\0": 2}
_CREATE, _OWNER = b"\0\0\0\0", slice(20, 52)


@dataclass(eq=False, slots=True)
class TokenMove:
    """A transfer, mint or burn. A mint has no sender, and a burn has no recipient."""

    mint: str
    sender: str | None
    recipient: str | None
    sent: int
    received: int
    """Less than `sent` if the mint takes a transfer fee."""
    call: ProgramCall | None = None
    """The token program's call, or None for a movement that only the balances show."""
    by_program: bool = False
    """True if a program authorised it, and not a signer of the transaction."""
    held: int = 0
    """The source account's balance before the transaction."""


def token_moves(transaction: ParsedTransaction) -> list[TokenMove]:
    replay = _Replay(transaction)
    for call in transaction.calls:
        if call.program in TOKEN_PROGRAMS and call.accounts:
            replay.run(call)
    replay.reconcile()
    return [move for move in replay.moves if move.sent and move.sender != move.recipient]


class _Replay:
    """Replays a transaction's token instructions, and then corrects them by its balances."""

    def __init__(self, transaction: ParsedTransaction) -> None:
        self._transaction = transaction
        self._holdings = transaction.holdings
        self._balances = defaultdict(int, {key: h.before for key, h in self._holdings.items()})
        self._arrivals: defaultdict[str, list[TokenMove]] = defaultdict(list)
        self.moves: list[TokenMove] = []

    def run(self, call: ProgramCall) -> None:
        data, account = call.data, call.accounts[0]
        tag = data[:2] if data[:2] in _MOVE_INSTRUCTIONS else data[:1]
        if tag in _MOVE_INSTRUCTIONS and len(call.accounts) > 2:
            self._move(call, tag)
        elif tag == _OPEN and len(call.accounts) > 2:
            self._open(account, call.accounts[1], call.accounts[2])
        elif tag in _OPEN_WITH_OWNER and len(data) >= 33 and len(call.accounts) > 1:
            self._open(account, call.accounts[1], str(Pubkey(data[1:33])))
        elif data.startswith(_NEW_OWNER) and len(data) >= 35 and account in self._holdings:
            # Handing over the account moves its tokens without a transfer.
            holding, new_owner = self._holdings[account], str(Pubkey(data[3:35]))
            amount = max(self._balances[account], 0)
            self.moves.append(
                TokenMove(holding.mint, holding.owner, new_owner, amount, amount, call)
            )
            holding.former_owners += (holding.owner,)
            holding.owner = new_owner

    def reconcile(self) -> None:
        """Account for the balance changes that no instruction explains.

        Wrapped SOL is left out, because its balances also follow its accounts' lamports.
        """
        gaps: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for key, holding in self._holdings.items():
            if holding.mint != WRAPPED_SOL and (gap := holding.after - self._balances[key]):
                gaps[holding.mint][key] = gap
        for mint, by_account in gaps.items():
            if max(by_account.values()) < 0:
                by_account = {key: self._deduct_fee(key, gap) for key, gap in by_account.items()}
            for source, target, amount in _pair_off(by_account):
                sender, recipient = (key and self._holdings[key].owner for key in (source, target))
                unsigned = sender is not None and sender not in self._transaction.signers
                self.moves.append(
                    TokenMove(mint, sender, recipient, amount, amount, None, unsigned)
                )

    def _deduct_fee(self, account: str, gap: int) -> int:
        """Deduct an account's shortfall from what it received, as a fee.

        Return what remains of it.
        """
        arrivals = self._arrivals[account]
        sizes = [move.sent for move in arrivals]
        fee = min(-gap, sum(sizes))
        for move, part in zip(arrivals, apportion(fee, sizes), strict=True):
            move.received -= part
        return gap + fee

    def _open(self, account: str, mint: str, owner: str) -> None:
        """Record a new token account. One that is closed again is in neither list of balances."""
        self._holdings.setdefault(account, AccountBalance(mint, owner)).owner = owner

    def _move(self, call: ProgramCall, tag: bytes) -> None:
        places = _MOVE_INSTRUCTIONS[tag]
        source, target = (None if at is None else call.accounts[at] for at in places)
        sides = [self._holdings[key] for key in (source, target) if key in self._holdings]
        if len(sides) < 2 - places.count(None) or sides[0].mint != sides[-1].mint:
            return
        amount = call.number(len(tag))
        move = TokenMove(sides[0].mint, None, None, amount, amount, call)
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


def sol_transfers(transaction: ParsedTransaction, pools: set[str]) -> Iterator[Transfer]:
    """Yield the plain SOL transfers, leaving out rent, wrapping and payments to or from `pools`."""
    unexplained, rent_accounts = Counter(transaction.gains), set(transaction.holdings)
    for call in transaction.calls:
        if call.program != SYSTEM_PROGRAM or not (place := _RECIPIENT_POSITION.get(call.data[:4])):
            continue
        recipient, lamports = call.account(place), call.number(4)
        if recipient and call.data[:4] == _CREATE and any(call.data[_OWNER]):
            rent_accounts.add(recipient)
        if not recipient or recipient in rent_accounts or recipient == call.accounts[0]:
            continue
        unexplained[call.accounts[0]] += lamports
        unexplained[recipient] -= lamports
        in_trade = any(caller.program in BY_PROGRAM for caller in call.callers())
        if lamports and not in_trade and pools.isdisjoint((recipient, call.accounts[0])):
            yield Transfer(*transaction.stamp, NATIVE, call.accounts[0], recipient, lamports)
    if not pools:
        yield from _transfers_in_balances(transaction, unexplained, rent_accounts)


def _transfers_in_balances(
    transaction: ParsedTransaction, unexplained: Counter[str], rent_accounts: set[str]
) -> Iterator[Transfer]:
    """Yield the SOL transfers that only the balances show.

    A program can pay out of its own account, and wrapped SOL can be unwrapped to a stranger.
    """
    changes: Counter[str] = Counter()
    for key, gain in unexplained.items():
        holding = transaction.holdings.get(key)
        if gain < 0 or key not in rent_accounts:
            changes[holding.owner if holding else key] += gain
    for sender, recipient, lamports in _pair_off(changes):
        if sender and recipient:
            yield Transfer(*transaction.stamp, NATIVE, sender, recipient, lamports)


def apportion(total: int, weights: Sequence[int]) -> list[int]:
    """Split `total` in proportion to the weights, without losing a unit to rounding."""
    whole = sum(weights) or 1
    marks = [total * weight // whole for weight in accumulate(weights, initial=0)]
    return [upper - lower for lower, upper in pairwise(marks)]


def _pair_off(changes: Mapping[str, int]) -> Iterator[tuple[str | None, str | None, int]]:
    """Match losses with gains, largest first, and yield (loser, gainer, amount).

    A party is None where one side runs out.
    """
    left = dict(changes)
    losers = sorted((key for key in left if left[key] < 0), key=left.__getitem__)
    gainers = sorted((key for key in left if left[key] > 0), key=lambda key: -left[key])
    for gainer in gainers:
        while losers and left[gainer]:
            loser = losers[0]
            amount = min(left[gainer], -left[loser])
            yield loser, gainer, amount
            left[gainer] -= amount
            left[loser] += amount
            if not left[loser]:
                del losers[0]
        if left[gainer]:
            yield None, gainer, left[gainer]
    for loser in losers:
        yield loser, None, -left[loser]
