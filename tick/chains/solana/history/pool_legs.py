"""Finds the moves that are a pool's: swaps, and changes of liquidity."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tick.chains.solana.addresses import WRAPPED_SOL, can_have_a_private_key
from tick.chains.solana.history.moves import Move
from tick.chains.solana.history.pump_events import PumpEvents
from tick.chains.solana.history.transaction import Call, Transaction
from tick.chains.solana.venues import meteora_damm_v1, pump_curve, pumpswap
from tick.chains.solana.venues.catalog import VENUES
from tick.chains.solana.venues.venue import anchor_call

VENUE_OF_PROGRAM = {venue.program: venue for venue in VENUES}
_EMPTYING_A_CURVE = tuple(map(anchor_call, ("migrate", "migrate_v2", "withdraw")))
# More than the rent that an escrow takes or gives back.
_LEAST_LAMPORTS_PAID = 10**7


@dataclass(eq=False, slots=True)
class Leg:
    """Tokens between a pool and whoever dealt with it, who may be a router."""

    move: Move
    pool: str
    party: str
    outgoing: bool
    """Out of the pool."""
    is_trade: bool
    quote: str | None = None
    quote_amount: int | None = None

    @property
    def amount(self) -> int:
        return self.move.received if self.outgoing else self.move.sent


class PoolLegs:
    def __init__(self, transaction: Transaction, moves: list[Move]) -> None:
        self._transaction = transaction
        self._direct: defaultdict[Call | None, list[Move]] = defaultdict(list)
        venues = [call for call in transaction.calls if call.program in VENUE_OF_PROGRAM]
        for move in moves:
            self._direct[move.call.parent if move.call else next(iter(venues), None)].append(move)
        self.legs: list[Leg] = []
        self.claimed: set[Move] = set()
        """The legs, and the fees that came with them."""
        self.pools: dict[str, str] = {}
        """By the owner of its vaults."""
        for instruction in transaction.instructions:
            self._visit(instruction)

    def _visit(self, call: Call) -> list[Move]:
        """Innermost calls first. Gives the moves that are left for its caller to explain."""
        moves = [left for child in call.children for left in self._visit(child)]
        moves += self._direct.get(call, ())
        transfers = [move for move in moves if move.sender and move.recipient]
        if call.program == meteora_damm_v1.VENUE.program and transfers and call.accounts:
            self._in_shared_vaults(call.accounts[0], transfers)
        elif call.program in VENUE_OF_PROGRAM:
            self._in_venue(call, moves, transfers)
        else:
            self._in_unknown_program(transfers)
        return [move for move in moves if move not in self.claimed]

    def _in_shared_vaults(self, pool: str, transfers: list[Move]) -> None:
        """Each token of such a pool lies in a vault of its own, which other pools use too."""
        first = transfers[0]
        pays_in = not first.by_program or transfers[-1].recipient == first.sender
        into = [move for move in transfers if pays_in and move.sender == first.sender]
        out = [move for move in transfers if move not in into]
        if not self._swap(pool, into, out):
            self._add(pool, into, out, is_trade=False)
        self.claimed.update(transfers)

    def _in_venue(self, call: Call, moves: list[Move], transfers: list[Move]) -> None:
        for owner in self._vault_owners(call, moves, transfers):
            pool = self.pools[owner] = self._pool_behind(call, owner, moves)
            into, out = _through(owner, transfers)
            if self._swap(pool, into, out):
                self.claimed.update(transfers)
            elif call.program == pump_curve.PROGRAM and not call.data.startswith(_EMPTYING_A_CURVE):
                self._on_curve(pool, into, out)
            else:
                self._add(pool, into, out, is_trade=False)

    def _vault_owners(self, call: Call, moves: list[Move], transfers: list[Move]) -> list[str]:
        parties = list(dict.fromkeys(p for m in moves for p in (m.sender, m.recipient) if p))
        if authority := VENUE_OF_PROGRAM[call.program].authority:
            return [authority] if authority in parties else []
        if call.program == pumpswap.PROGRAM:
            return [owner for owner in call.accounts[:1] if owner in parties]
        if call.program == pump_curve.PROGRAM:
            curves = {pump_curve.curve_address(mint) for mint in {move.mint for move in moves}}
            return [party for party in parties if party in curves]
        # On the other venues a swap starts with the trader's payment.
        paying = dict.fromkeys(m.sender for m in transfers if m.by_program and m.sender)
        first = transfers[0].sender if transfers else None
        swapping = [p for p in paying if p != first and any(m.recipient == p for m in transfers)]
        derived = [party for party in parties if not can_have_a_private_key(party)]
        return swapping or sorted(derived, key=self._wealth)[-1:]

    def _wealth(self, owner: str) -> int:
        """A pool holds more than a program that brings it liquidity or takes some away."""
        held = self._transaction.holdings.values()
        return sum(each.before + each.after for each in held if each.owner == owner)

    def _pool_behind(self, call: Call, owner: str, moves: list[Move]) -> str:
        """Where one authority owns all vaults, the pool is the first state that it writes."""
        if owner != VENUE_OF_PROGRAM[call.program].authority:
            return owner
        transaction = self._transaction
        others = {*transaction.read_only, *transaction.signers, *transaction.holdings, owner}
        others.update(holding.mint for holding in transaction.holdings.values())
        others.update(party for move in moves for party in (move.sender, move.recipient) if party)
        return next((key for key in call.accounts if key not in others), owner)

    def _in_unknown_program(self, moves: list[Move]) -> None:
        """A pool pays out of what it already held. So may a router, but that ends up as it was
        and is itself a party to a pool."""
        payouts = [move for move in moves if move.by_program and move.held >= move.sent]
        payouts.sort(key=lambda move: (not self._drains(move), move is moves[0]))
        for pool in dict.fromkeys(str(move.sender) for move in payouts):
            if any(leg.party == pool for leg in self.legs):
                continue
            free = [move for move in moves if move not in self.claimed]
            into, out = _through(pool, free)
            # An order book may keep each side in a vault that owns itself.
            takers = {move.recipient for move in out}
            into = into or [m for m in free if m.sender in takers and self._is_vault(m.recipient)]
            if self._swap(pool, into, out):
                self.claimed.update(into, out)
        for move in moves:
            if move not in self.claimed:
                self._against_sol(move)

    def _drains(self, move: Move) -> bool:
        held = self._transaction.holdings.values()
        own = (each for each in held if (each.owner, each.mint) == (move.sender, move.mint))
        return 2 * sum(each.before - each.after for each in own) > move.sent

    def _is_vault(self, owner: str | None) -> bool:
        return owner in self._transaction.holdings

    def _against_sol(self, move: Move) -> None:
        """A launch curve of another maker: a program's account whose SOL goes the other way."""
        gains, signers = self._transaction.gains, self._transaction.signers
        sender, recipient = str(move.sender), str(move.recipient)
        if move.mint == WRAPPED_SOL:
            return
        if move.by_program and gains.get(sender, 0) > _LEAST_LAMPORTS_PAID:
            self._leg(Leg(move, sender, recipient, True, True, WRAPPED_SOL, gains[sender]))
        elif recipient not in signers and gains.get(recipient, 0) < -_LEAST_LAMPORTS_PAID:
            self._leg(Leg(move, recipient, sender, False, True, WRAPPED_SOL, -gains[recipient]))

    def _swap(self, pool: str, into: list[Move], out: list[Move]) -> bool:
        # Whatever else leaves the pool is a fee, and may be in either token.
        paid = {move.mint for move in into}
        bought = max((m for m in out if m.mint not in paid), key=_size, default=None)
        if not bought or not into:
            return False
        sold = max(into, key=_size)
        self._leg(Leg(sold, pool, str(sold.sender), False, True, bought.mint, bought.received))
        self._leg(Leg(bought, pool, str(bought.recipient), True, True, sold.mint, sold.sent))
        return True

    def _on_curve(self, curve: str, into: list[Move], out: list[Move]) -> None:
        for leg in self._add(curve, into, out, is_trade=True):
            lamports = self._pump.take(leg.move.mint, leg.move.sent, is_buy=leg.outgoing)
            leg.quote, leg.quote_amount = (WRAPPED_SOL, lamports) if lamports else (None, None)

    @cached_property
    def _pump(self) -> PumpEvents:
        return PumpEvents(self._transaction)

    def _add(self, pool: str, into: list[Move], out: list[Move], *, is_trade: bool) -> list[Leg]:
        legs = [Leg(move, pool, str(move.sender), False, is_trade) for move in into]
        legs += (Leg(move, pool, str(move.recipient), True, is_trade) for move in out)
        for leg in legs:
            self._leg(leg)
        return legs

    def _leg(self, leg: Leg) -> None:
        self.legs.append(leg)
        self.claimed.add(leg.move)


def _through(owner: str, moves: list[Move]) -> Iterator[list[Move]]:
    yield [move for move in moves if move.recipient == owner]
    yield [move for move in moves if move.sender == owner]


def _size(move: Move) -> int:
    return move.sent
