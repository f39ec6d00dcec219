"""From the party that dealt with a pool to the wallets whose tokens they were."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from tick.chains.solana.history.apportion import apportion
from tick.chains.solana.history.moves import Move
from tick.chains.solana.history.pool_legs import Leg, PoolLegs
from tick.chains.solana.history.transaction import Call, Transaction
from tick.domain.history import Trade

# A router's cut is at most one part in this many.
_FEE_PARTS = 40


def trades(
    transaction: Transaction, moves: list[Move], found: PoolLegs
) -> Iterator[tuple[Move, Trade]]:
    """Adds the moves to and from routers, and their fees, to `found.claimed`."""
    routes: defaultdict[tuple[Call | None, str, str, bool], list[Leg]] = defaultdict(list)
    for leg in found.legs:
        if leg.is_trade:
            routes[_instruction(leg.move), leg.move.mint, leg.party, leg.outgoing].append(leg)
    for (instruction, mint, party, is_buy), legs in routes.items():
        in_route = [move for move in moves if instruction and _instruction(move) is instruction]
        free = [
            move
            for move in in_route
            if move.mint == mint and move.sender and move.recipient and move not in found.claimed
        ]
        weights = [leg.amount for leg in legs]
        total = sum(weights)
        if party in transaction.signers:
            shares, used = _less_fees(party, total, free, is_buy=is_buy)
        else:
            shares, used = _behind_router(party, total, free, is_buy=is_buy)
            if not used and (instruction, mint, party, not is_buy) in routes:
                # Only a step on the way, taken for whoever set the route going.
                shares = {next(_signed_by(in_route), party): total}
        found.claimed.update(used)
        yield from _split(transaction, legs, shares)


def _less_fees(
    party: str, total: int, free: list[Move], *, is_buy: bool
) -> tuple[dict[str, int], list[Move]]:
    fees = [move for move in free if move.sender == party]
    cut = sum(move.sent for move in fees)
    if cut * _FEE_PARTS > total:
        return {party: total}, []
    return {party: total - cut if is_buy else total + cut}, fees


def _behind_router(
    router: str, total: int, free: list[Move], *, is_buy: bool
) -> tuple[dict[str, int], list[Move]]:
    """It is a router if about as much passed between it and others as between it and the pool."""
    passed = [move for move in free if (move.sender if is_buy else move.recipient) == router]
    shares: Counter[str] = Counter()
    for move in passed:
        shares[str(move.recipient if is_buy else move.sender)] += (
            move.received if is_buy else move.sent
        )
    if not 4 * total <= 5 * shares.total() <= 6 * total or not shares:
        return {router: total}, []
    fees = [] if is_buy else [move for move in free if move.sender == router]
    if sum(move.sent for move in fees) * _FEE_PARTS > total:
        fees = []
    [(main, most)] = shares.most_common(1)
    only_fees_beside = is_buy and (shares.total() - most) * _FEE_PARTS <= total
    return {main: most} if only_fees_beside else shares, passed + fees


def _split(
    transaction: Transaction, legs: list[Leg], shares: dict[str, int]
) -> Iterator[tuple[Move, Trade]]:
    """Each trader gets a part of each pool's leg."""
    weights = [leg.amount for leg in legs]
    amounts = [apportion(share, weights) for share in shares.values()]
    for position, leg in enumerate(legs):
        quotes = apportion(leg.quote_amount or 0, list(shares.values()))
        for trader, parts, paid in zip(shares, amounts, quotes, strict=True):
            quote_amount = None if leg.quote_amount is None else paid
            if amount := parts[position]:
                trade = Trade(
                    *transaction.stamp,
                    trader,
                    leg.pool,
                    leg.outgoing,
                    amount,
                    leg.quote,
                    quote_amount,
                    pool_is_guessed=leg.is_guess,
                )
                yield leg.move, trade


def _signed_by(moves: list[Move]) -> Iterator[str]:
    return (move.sender for move in moves if move.sender and not move.by_program)


def _instruction(move: Move) -> Call | None:
    """The transaction's own instruction under which it happened."""
    return move.call and [move.call, *move.call.callers()][-1]
