"""Early buyers who act together. Timing alone is sniping: a bundle needs a link."""

from collections import Counter, defaultdict
from collections.abc import Collection, Set
from dataclasses import dataclass

from tick.domain.figure import Source
from tick.domain.history import Transfer
from tick.domain.holders import HolderKind
from tick.domain.unread import Unread
from tick.tools.launch.rules.flow import follow
from tick.tools.launch.rules.fresh_wallets import alike_ties, relay_ties, second_hops, third_hop
from tick.tools.launch.rules.funders import why_untraced
from tick.tools.launch.rules.opening import Opening
from tick.tools.launch.rules.record import Record
from tick.tools.shared.rules.definitions import MATERIAL, SPLIT_WALLETS
from tick.tools.shared.rules.links import Groups, Reason
from tick.tools.token.rules.unread_markets import UNREAD_MARKET

_OUTLETS = (HolderKind.EXCHANGE, HolderKind.POOL, HolderKind.MARKET)


@dataclass(frozen=True)
class Position:
    """Of some wallets and those that they passed tokens to. Burned and locked are in neither."""

    held: int
    sold: int

    @property
    def total(self) -> int:
        return self.held + self.sold


@dataclass(frozen=True)
class Bundles:
    source: Source
    supply: int
    opening: Opening
    bundled: Set[str]
    dev_linked: Set[str]
    """The part of `bundled` that is in the dev's group."""
    position: Position
    suspected: Set[str]
    """`bundled`, and the buyers whose money came through pass-through wallets."""
    suspected_position: Position
    alike: Set[str]
    """`suspected`, and the buyers who were only funded alike."""
    alike_position: Position
    early_position: Position
    """Of all early buyers, linked or not."""
    at_most: int | None
    """What `suspected_position` could come to if all that is unread were linked; None for
    no bound."""
    unread: Unread | None


def find_bundles(record: Record, opening: Opening, groups: Groups, no_launch: Unread) -> Bundles:
    dev_linked, others = _bundled(record, opening, groups)
    bundled = dev_linked.union(others, _splitters(record, opening, groups))
    wider = groups.joined(relay_ties(record, opening.bought))
    suspected = bundled.union(*_bundled(record, opening, wider))
    loosest = wider.joined(alike_ties(record, opening.bought))
    alike = suspected.union(*_bundled(record, opening, loosest))
    position, early = _position_of(record, bundled), _position_of(record, opening.bought)
    widest = position if suspected == bundled else _position_of(record, suspected)
    doubts = _doubtful_buyers(record, opening)
    unread = next(iter(doubts.values()), None)
    # A small unread buyer can make a bundle of a larger one, but only by being a material part.
    unseen = sum(record.activity.bought[buyer] for buyer in doubts) * 100 // MATERIAL
    at_most = min(early.total, widest.total + unseen)
    # Any one buyer might be the dev's.
    if dev_unread := why_untraced(record, record.dev) if record.dev else no_launch:
        at_most, unread = early.total, unread or dev_unread
    if elsewhere := _bought_elsewhere(record, opening):
        at_most, unread = at_most + elsewhere if opening.buys else record.supply, UNREAD_MARKET
    return Bundles(
        record.source,
        record.supply,
        opening,
        bundled,
        dev_linked,
        position,
        suspected,
        widest,
        alike,
        widest if alike == suspected else _position_of(record, alike),
        early,
        at_most if opening.is_read else None,
        unread if opening.is_read else record.why_partial,
    )


def _position_of(record: Record, wallets: Collection[str]) -> Position:
    if not wallets:
        return Position(0, 0)
    flow = follow(record, wallets)
    # What left a wallet unseen was sold or is held elsewhere, and counts either way.
    gone = flow.net_sold + sum(flow.ended[kind] for kind in _OUTLETS)
    strayed = sum(n for wallet, n in flow.strayed(record).items() if wallet in record.balances)
    return Position(flow.holdings(record).total() + flow.pooled.total() + strayed, gone)


def _bundled(record: Record, opening: Opening, groups: Groups) -> tuple[set[str], set[str]]:
    """The early buyers in the dev's group, and those in any other that is a bundle."""
    by_group: dict[str, list[str]] = defaultdict(list)
    for buyer in opening.bought:
        by_group[groups.of(buyer)].append(buyer)
    with_dev = set(by_group.pop(groups.of(record.dev), []) if record.dev else [])
    bundles = (buyers for buyers in by_group.values() if _is_bundle(record, buyers))
    return with_dev, set().union(*bundles)


def _doubtful_buyers(record: Record, opening: Opening) -> dict[str, Unread]:
    """The early buyers whose links may have been missed, largest first."""
    doubts = {}
    relayed = second_hops(record, opening.bought)
    for buyer, _ in opening.bought.most_common():
        if unread := why_untraced(record, buyer):
            doubts[buyer] = unread
        elif buyer in relayed and isinstance(third := third_hop(record, relayed[buyer]), Unread):
            doubts[buyer] = third
        elif not record.is_explained(buyer):
            doubts[buyer] = record.why_partial
    return doubts


def _bought_elsewhere(record: Record, opening: Opening) -> int:
    """What possible markets paid out by the end of the opening."""
    if not (markets := record.markets):
        return 0
    events = record.activity.events
    paid = (each for each in events if isinstance(each, Transfer) and each.sender in markets)
    return sum(each.amount for each in paid if opening.end is None or each.time <= opening.end)


def _is_bundle(record: Record, buyers: list[str]) -> bool:
    """A whale with a speck attached is still one buyer."""
    amounts = [record.activity.bought[buyer] for buyer in buyers]
    return (sum(amounts) - max(amounts)) * 100 >= MATERIAL * sum(amounts) > 0


def _splitters(record: Record, opening: Opening, groups: Groups) -> list[str]:
    """Early buyers who spread most of what they bought over several linked wallets."""
    wallets, amounts = Counter[str](), Counter[str]()
    for link in groups.links:
        if link.reason is Reason.TRANSFER and link.source in opening.bought:
            wallets[link.source] += 1
            amounts[link.source] += record.activity.moves[link.source, link.target]
    return [
        buyer
        for buyer, count in wallets.items()
        if count >= SPLIT_WALLETS and amounts[buyer] * 2 > record.activity.bought[buyer]
    ]
