"""Finds which token movements of a transaction are swaps or changes of liquidity.

A pool is proven by an instruction that Tick knows, or by its derived address. Under any other
instruction a swap is still recognised by its shape, but its pool is only a guess.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tick.chains.solana.addresses import WRAPPED_SOL, can_have_a_private_key
from tick.chains.solana.history.pump_events import PumpEvents
from tick.chains.solana.history.transaction import ParsedTransaction, ProgramCall
from tick.chains.solana.history.transfers import TokenMove
from tick.chains.solana.venues import meteora_damm_v1, pump_curve, pumpswap
from tick.chains.solana.venues.catalog import BY_PROGRAM
from tick.chains.solana.venues.venue import instruction_discriminator

_EMPTYING_A_CURVE = tuple(map(instruction_discriminator, ("migrate", "migrate_v2", "withdraw")))
_MULTI_HOP = instruction_discriminator("multi_hop_swap")
# PumpSwap's multi-hop swap has sixteen fixed accounts, then five for each hop, of which the third
# is the hop's pool or curve.
_HOPS = slice(18, None, 5)
# A payment must exceed the rent that an escrow takes or gives back.
_MIN_LAMPORTS_PAID = 10**7


@dataclass(eq=False, slots=True)
class PoolLeg:
    """One side of a swap or a liquidity change, between a pool and a party that may be a router."""

    move: TokenMove
    pool: str
    party: str
    outgoing: bool
    """True if the tokens leave the pool."""
    is_trade: bool
    amount: int
    quote: str | None = None
    quote_amount: int | None = None
    is_guess: bool = False


class PoolLegs:
    def __init__(self, transaction: ParsedTransaction, moves: list[TokenMove]) -> None:
        self._transaction = transaction
        self._direct: defaultdict[ProgramCall | None, list[TokenMove]] = defaultdict(list)
        venues = [call for call in transaction.calls if call.program in BY_PROGRAM]
        for move in moves:
            self._direct[move.call.parent if move.call else next(iter(venues), None)].append(move)
        self.legs: list[PoolLeg] = []
        self.claimed: set[TokenMove] = set()
        """The movements that are explained: the legs, and the fees that came with them."""
        self.pools: dict[str, str] = {}
        """The proven pools, by the owner of their vaults."""
        for instruction in transaction.instructions:
            self._visit(instruction)

    def _visit(self, call: ProgramCall) -> list[TokenMove]:
        """Classify a call's movements, inner calls first. Return those left for its caller."""
        moves = [left for child in call.children for left in self._visit(child)]
        moves += self._direct.get(call, ())
        # In a multi-hop swap tokens pass from pool to curve, so the hops are classified together.
        if not moves or _is_multi_hop(call.parent):
            return moves
        transfers = [move for move in moves if move.sender and move.recipient]
        parties = list(dict.fromkeys(p for m in moves for p in (m.sender, m.recipient) if p))
        named = [pool for pool in _named_pools(call) if pool not in self._transaction.signers]
        if call.program == meteora_damm_v1.VENUE.program and transfers and named:
            self._classify_in_shared_vaults(named[0], transfers)
        elif pools := _proven_pools(call, named, parties, moves):
            self._classify_in_venue(call, pools, transfers)
        else:
            self._classify_in_unknown_program(transfers)
        return [move for move in moves if move not in self.claimed]

    def _classify_in_shared_vaults(self, pool: str, transfers: list[TokenMove]) -> None:
        """Classify a Meteora DAMM v1 call, whose pools share one vault for each token."""
        first = transfers[0]
        pays_in = not first.by_program or transfers[-1].recipient == first.sender
        into = [move for move in transfers if pays_in and move.sender == first.sender]
        out = [move for move in transfers if move not in into]
        if not self._add_swap(pool, into, out):
            self._add_liquidity_legs(pool, into, out)
        self.claimed.update(transfers)

    def _classify_in_venue(
        self, call: ProgramCall, pools: dict[str, str], transfers: list[TokenMove]
    ) -> None:
        self.pools |= pools
        first = len(self.legs)
        on_curve = call.program == pump_curve.PROGRAM and not call.data.startswith(
            _EMPTYING_A_CURVE
        )
        for owner, pool in pools.items():
            into, out = _in_and_out(owner, transfers)
            if self._add_swap(pool, into, out):
                self.claimed.update(transfers)
            elif on_curve or _is_multi_hop(call):
                self._add_curve_trades(pool, into, out)
            else:
                self._add_liquidity_legs(pool, into, out)
        # A payment from one pool of a route to the next counts as the trader's buy and sale.
        ends = (party for move in transfers for party in (move.sender, move.recipient))
        if trader := next((party for party in ends if party not in pools), None):
            for leg in self.legs[first:]:
                leg.party = trader if leg.party in pools else leg.party

    def _classify_in_unknown_program(self, moves: list[TokenMove]) -> None:
        """Guess the swaps under a program that Tick does not know.

        A pool pays out of what it already held. A router may too, but its balance ends where it
        began, and it is itself a party to a pool.
        """
        first = len(self.legs)
        payouts = [m for m in moves if m.by_program and m.held >= m.sent and _is_pda(m.sender)]
        payouts.sort(key=lambda move: (not self._drains(move), move is moves[0]))
        for pool in dict.fromkeys(str(move.sender) for move in payouts):
            if any(leg.party == pool for leg in self.legs):
                continue
            free = [move for move in moves if move not in self.claimed]
            into, out = _in_and_out(pool, free)
            # An order book may keep each side in a vault that owns itself.
            takers = {move.recipient for move in out}
            into = into or [m for m in free if m.sender in takers and self._is_vault(m.recipient)]
            if self._add_swap(pool, into, out):
                self.claimed.update(into, out)
        for move in moves:
            if move not in self.claimed:
                self._guess_curve_trade(move)
        for leg in self.legs[first:]:
            leg.is_guess = True

    def _drains(self, move: TokenMove) -> bool:
        """Return whether the sender's balance fell by more than half of what it sent."""
        held = self._transaction.holdings.values()
        own = (each for each in held if (each.owner, each.mint) == (move.sender, move.mint))
        return 2 * sum(each.before - each.after for each in own) > move.sent

    def _is_vault(self, owner: str | None) -> bool:
        return owner in self._transaction.holdings

    def _guess_curve_trade(self, move: TokenMove) -> None:
        """Recognise a trade on an unknown launch curve.

        That is a program's account whose SOL moves the opposite way to the tokens.
        """
        gains, sender, recipient = self._transaction.gains, str(move.sender), str(move.recipient)
        if move.mint == WRAPPED_SOL:
            return
        if gains.get(sender, 0) > _MIN_LAMPORTS_PAID and _is_pda(sender):
            self._add_trade(sender, [move], WRAPPED_SOL, gains[sender], outgoing=True)
        elif gains.get(recipient, 0) < -_MIN_LAMPORTS_PAID and _is_pda(recipient):
            self._add_trade(recipient, [move], WRAPPED_SOL, -gains[recipient], outgoing=False)

    def _add_swap(self, pool: str, into: list[TokenMove], out: list[TokenMove]) -> bool:
        """Record a swap if one token enters the pool and another leaves it. Return whether so."""
        # Whatever else leaves the pool is a fee, and may be in either token.
        paid = {move.mint for move in into}
        bought = max(
            _grouped([m for m in out if m.mint not in paid]), key=_total_sent, default=None
        )
        if not bought or not into:
            return False
        sold = max(_grouped(into), key=_total_sent)
        self._add_trade(pool, sold, bought[0].mint, sum(m.received for m in bought), outgoing=False)
        self._add_trade(pool, bought, sold[0].mint, _total_sent(sold), outgoing=True)
        return True

    def _add_curve_trades(self, curve: str, into: list[TokenMove], out: list[TokenMove]) -> None:
        for moves, is_buy in ((into, False), (out, True)):
            for parts in _grouped(moves):
                lamports = (
                    self._pump_events.take(parts[0].mint, _total_sent(parts), is_buy=is_buy) or None
                )
                self._add_trade(
                    curve, parts, WRAPPED_SOL if lamports else None, lamports, outgoing=is_buy
                )

    @cached_property
    def _pump_events(self) -> PumpEvents:
        return PumpEvents(self._transaction)

    def _add_trade(
        self,
        pool: str,
        parts: list[TokenMove],
        quote: str | None,
        paid: int | None,
        *,
        outgoing: bool,
    ) -> None:
        party = str(parts[0].recipient if outgoing else parts[0].sender)
        amount = sum(move.received for move in parts) if outgoing else _total_sent(parts)
        self.legs.append(PoolLeg(parts[0], pool, party, outgoing, True, amount, quote, paid))
        self.claimed.update(parts)

    def _add_liquidity_legs(self, pool: str, into: list[TokenMove], out: list[TokenMove]) -> None:
        """Record the movements as changes of liquidity."""
        self.legs += (
            PoolLeg(move, pool, str(move.sender), False, False, move.sent) for move in into
        )
        self.legs += (PoolLeg(m, pool, str(m.recipient), True, False, m.received) for m in out)
        self.claimed.update(into, out)


def _is_multi_hop(call: ProgramCall | None) -> bool:
    return bool(call and call.program == pumpswap.PROGRAM and call.data.startswith(_MULTI_HOP))


def _named_pools(call: ProgramCall) -> list[str]:
    """Return the pools that an instruction names, or none if Tick does not know it."""
    if _is_multi_hop(call):
        return call.accounts[_HOPS]
    positions = venue.pool_account if (venue := BY_PROGRAM.get(call.program)) else {}
    named = (call.account(at) for at, tags in positions.items() if call.data.startswith(tags))
    return [pool for pool in named if pool]


def _proven_pools(
    call: ProgramCall, named: list[str], parties: list[str], moves: list[TokenMove]
) -> dict[str, str]:
    """Return the proven pools that took part in a call, by the owner of their vaults."""
    venue = BY_PROGRAM.get(call.program)
    if venue and venue.authority:
        pool = next((each for each in named if each not in parties), venue.authority)
        return {venue.authority: pool} if venue.authority in parties else {}
    if call.program == pump_curve.PROGRAM:
        named = [pump_curve.curve_address(mint) for mint in dict.fromkeys(m.mint for m in moves)]
    return {pool: pool for pool in named if pool in parties and _is_pda(pool)}


def _is_pda(owner: str | None) -> bool:
    """Return whether the owner is a program-derived address. Only such an address is a pool."""
    return owner is not None and not can_have_a_private_key(owner)


def _in_and_out(owner: str, moves: list[TokenMove]) -> Iterator[list[TokenMove]]:
    """Yield the movements into the owner, and then those out of it."""
    yield [move for move in moves if move.recipient == owner]
    yield [move for move in moves if move.sender == owner]


def _grouped(moves: list[TokenMove]) -> list[list[TokenMove]]:
    """Group movements by token and parties.

    The buy that completes a curve may come in two parts.
    """
    groups = defaultdict(list)
    for move in moves:
        groups[move.mint, move.sender, move.recipient].append(move)
    return list(groups.values())


def _total_sent(parts: list[TokenMove]) -> int:
    return sum(move.sent for move in parts)
