"""The two-hop funding graph, the rules for what is a hub, and groups of linked wallets.

Wallets that share a funder probably share an owner, unless the funder is a *hub*: an exchange, a
bridge, a faucet or any other wallet that pays the public. A launch's buyers, a seller's payers and
an agent's reviewers are all linked this way. A first funding says whether its funder is busy
(`FundingGraph.is_hub`). Stablecoin flows are judged by what the wallet sent (`is_hub_funder`,
`is_hub_payee`).
"""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from enum import StrEnum

from tick.domain.activity import PartyKind
from tick.domain.history import Funding
from tick.domain.unread import Unread
from tick.domain.x402 import StablecoinTransfer, TransferHistory, total_usd

PUBLIC_PAYEES = 25
"""A wallet that pays this many wallets outside the group under study serves the public."""


class FundingGraph:
    """Answers who funded a wallet, up to two hops back and never through a hub.

    `traced` has an entry for each wallet that was looked up: its first `Funding`, or the address
    of a funder already known to be no hub, or None if it has no funder, or why the read failed.
    `not_traced` is the cause to give for any other wallet. `insiders` are the wallets under
    suspicion, such as a token's dev or an agent's owner.
    """

    def __init__(
        self,
        traced: Mapping[str, Funding | str | Unread | None],
        not_traced: Unread,
        insiders: Set[str] = frozenset(),
    ) -> None:
        self._traced, self._not_traced, self._insiders = traced, not_traced, insiders

    def is_hub(self, funding: Funding) -> bool:
        """Return whether the funder is an exchange, or is busy and neither an insider nor first
        funded by one."""
        if funding.funder_is_exchange:
            return True
        further = self._traced.get(funding.funder)
        behind = {funding.funder, further.funder if isinstance(further, Funding) else None}
        return funding.funder_is_busy and self._insiders.isdisjoint(behind)

    def funder(self, wallet: str) -> str | Unread | None:
        """Return the wallet's funder, or None if it has none or was funded by a hub."""
        funding = self._traced.get(wallet, self._not_traced)
        if isinstance(funding, Funding):
            return None if self.is_hub(funding) else funding.funder
        return funding

    def funders(self, wallet: str) -> list[str]:
        """Return the wallet's funder and then that funder's, as far as they are known."""
        return [hop for hop in self._two_hops(wallet) if isinstance(hop, str)]

    def why_untraced(self, wallet: str) -> Unread | None:
        """Return why a hop is unknown, or None if the trail was read to its end."""
        last = self._two_hops(wallet)[-1]
        return last if isinstance(last, Unread) else None

    def _two_hops(self, wallet: str) -> list[str | Unread | None]:
        first = self.funder(wallet)
        return [first, self.funder(first)] if isinstance(first, str) else [first]


def is_hub_funder(kind: PartyKind, sent: TransferHistory, group: Container[str]) -> bool | Unread:
    """Return whether a wallet that sent stablecoins to `group` is a hub. However busy it is, it is
    not one if most of what it sends goes to that group."""
    if sent.unread and not sent.is_sample:
        return sent.unread
    to_group = total_usd(each for each in sent.transfers if each.recipient in group)
    return _serves_public(kind, sent, group) and 2 * to_group <= total_usd(sent.transfers)


def is_hub_payee(
    kind: PartyKind | None,
    sent: TransferHistory,
    group: Container[str],
    received: Sequence[StablecoinTransfer],
    passed_on: Sequence[StablecoinTransfer],
) -> bool:
    """Return whether a wallet that `received` an insider's stablecoins is a hub.

    However busy it is, it is the insider's distributor and no hub if it mostly spends the
    insider's money, or if most of its spending is what it `passed_on` to `group` and the insider
    paid for most of that.
    """
    if (sent.unread and not sent.is_sample) or not _serves_public(kind, sent, group):
        return False
    if not sent.transfers:
        return True
    spent, to_group = total_usd(sent.transfers), total_usd(passed_on)
    # A sample covers only recent spending, so compare it with the income of the same period.
    start = min(each.position for each in sent.transfers) if sent.is_sample else (0, 0)
    if 2 * total_usd(each for each in received if each.position >= start) > spent:
        return False
    return not (2 * to_group > spent and 2 * total_usd(received) > to_group)


def _serves_public(kind: PartyKind | None, sent: TransferHistory, group: Container[str]) -> bool:
    strangers = {each.recipient for each in sent.transfers if each.recipient not in group}
    return (
        kind is PartyKind.BUSY
        or len(strangers) >= PUBLIC_PAYEES
        or (kind is PartyKind.CONTRACT and sent.is_sample)
    )


class LinkReason(StrEnum):
    COIN_FUNDING = "first funded in the native coin"
    STABLECOIN_FUNDING = "first funded in a stablecoin"
    TRANSFER = "direct transfer"
    ONE_TRANSACTION = "traded in one transaction"
    CONSOLIDATION = "consolidation"


@dataclass(frozen=True, slots=True)
class WalletLink:
    """Evidence that two wallets have one owner."""

    source: str
    """The funder or the sender, if the link has a direction."""
    target: str
    reason: LinkReason


class WalletGroups:
    """A union-find over wallets. A wallet with no link is a group by itself."""

    def __init__(self) -> None:
        self.links: list[WalletLink] = []
        self._parents: dict[str, str] = {}

    def add(self, links: Iterable[WalletLink]) -> None:
        for link in links:
            self.links.append(link)
            self._join(link.source, link.target)

    def joined(self, ties: Iterable[tuple[str, str]]) -> "WalletGroups":
        """Return a copy of the groups in which these pairs are linked too."""
        wider = WalletGroups()
        wider._parents = dict(self._parents)
        for tie in ties:
            wider._join(*tie)
        return wider

    def of(self, wallet: str) -> str:
        """Return the wallet that represents this wallet's group."""
        parents = self._parents
        while (parent := parents.get(wallet, wallet)) != wallet:
            # Skipping a generation keeps the paths short.
            parents[wallet] = parents.get(parent, parent)
            wallet = parents[wallet]
        return wallet

    def members(self) -> dict[str, list[str]]:
        """Return the members of each group that has a link, by its representative."""
        members = {root: [root] for root in map(self.of, self._parents)}
        for wallet in self._parents:
            members[self.of(wallet)].append(wallet)
        return members

    def totals(self, amounts: Mapping[str, int]) -> Counter[str]:
        """Sum the wallets' amounts by group."""
        totals = Counter[str]()
        for wallet, amount in amounts.items():
            totals[self.of(wallet)] += amount
        return totals

    def _join(self, one: str, other: str) -> None:
        if (root := self.of(one)) != (other_root := self.of(other)):
            self._parents[other_root] = root
