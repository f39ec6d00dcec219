"""Where one transaction's tokens started and ended, whatever routers passed them on."""

from collections import defaultdict
from collections.abc import Container, Iterable
from typing import NamedTuple

from tick.chains.evm.history.moves import Move

# More than any router needs. It keeps the work linear in a transaction built to be slow.
_MOST_HANDS = 4


class Route(NamedTuple):
    origin: str
    recipient: str
    amount: int
    left: int
    arrived: int
    """With `left`, the places of its first and last logs in the block."""
    hands: tuple[str, ...] = ()
    """Who got it and passed it on."""


def routes_of(moves: Iterable[Move], ends: Container[str]) -> list[Route]:
    """What one of `ends` sends is never what it has just been sent."""
    ended: list[Route] = []
    held: dict[str, list[Route]] = defaultdict(list)
    for move in moves:
        sender, recipient, rest = move.sender, move.recipient, move.amount
        if sender == recipient:
            continue
        parts, lots = [], held.get(sender, [])
        while rest and lots:
            lot = lots.pop()
            amount = min(rest, lot.amount)
            hands = (*lot.hands, sender)
            parts.append(Route(lot.origin, recipient, amount, lot.left, move.order, hands))
            rest -= amount
            if lot.amount > amount:
                lots.append(lot._replace(amount=lot.amount - amount))
        if rest:
            parts.append(Route(sender, recipient, rest, move.order, move.order))
        for part in parts:
            stays = recipient in ends or len(part.hands) == _MOST_HANDS
            (ended if stays else held[recipient]).append(part)
    ended += (lot for lots in held.values() for lot in lots)
    return sorted(ended, key=lambda route: route.arrived)
