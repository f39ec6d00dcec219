"""Which of a seller's payers spend one private wallet's money, and so count as one."""

from collections import defaultdict
from collections.abc import Container, Iterable
from decimal import Decimal

from tick.domain.activity import PartyKind
from tick.domain.seller import Funders, StablecoinTransfer, Statement
from tick.domain.unread import Unread
from tick.tools.shared.rules.links import Groups, Link, Reason
from tick.tools.x402.rules.routes import deals_with_the_public, total

_NOT_TRACED = Unread("the seller has more payers than one check traces", "Check it elsewhere too.")


def main_funding(
    received: Statement, spent: Decimal, seller: str
) -> StablecoinTransfer | Unread | None:
    """The largest transfer to a wallet. None where it mostly spent older money, or the seller's."""
    if received.unread and not received.is_sample:
        return received.unread
    moves = [move for move in received.moves if move.sender not in (seller, move.recipient)]
    if 2 * total(moves) > spent:
        return max(moves, key=lambda move: move.usd)
    return received.unread


def is_hub(kind: PartyKind, sent: Statement, circle: Container[str]) -> bool | Unread:
    """However busy, a funder whose money mostly goes to the payers' circle is its backer."""
    if sent.unread and not sent.is_sample:
        return sent.unread
    inside = total(move for move in sent.moves if move.recipient in circle)
    return deals_with_the_public(kind, sent, circle) and 2 * inside <= total(sent.moves)


class Backers:
    def __init__(self, funders: Funders) -> None:
        self._funders, self._groups = funders, Groups()
        self._groups.add(
            Link(funder, wallet, Reason.STABLECOIN_FUNDING)
            for wallet, funder in funders.items()
            if isinstance(funder, str)
        )

    def grouped(self, payers: Iterable[str]) -> list[list[str]]:
        groups = defaultdict(list)
        for payer in payers:
            groups[self._groups.of(payer)].append(payer)
        return list(groups.values())

    def why_untraced(self, payer: str) -> Unread | None:
        """None if both hops were read, or the first one ends the trail."""
        funder = self._funders.get(payer, _NOT_TRACED)
        last = self._funders.get(funder, _NOT_TRACED) if isinstance(funder, str) else funder
        return last if isinstance(last, Unread) else None
