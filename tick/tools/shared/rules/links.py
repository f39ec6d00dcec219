"""Ties between wallets, and the groups that they make."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum


class Reason(StrEnum):
    COIN_FUNDING = "first funded in the native coin"
    STABLECOIN_FUNDING = "first funded in a stablecoin"
    TRANSFER = "direct transfer"
    ONE_TRANSACTION = "traded in one transaction"
    CONSOLIDATION = "consolidation"


@dataclass(frozen=True, slots=True)
class Link:
    source: str
    """The funder or the sender, where there is one."""
    target: str
    reason: Reason


class Groups:
    """Disjoint sets of wallets. One without a link is a group by itself."""

    def __init__(self) -> None:
        self.links: list[Link] = []
        self._parents: dict[str, str] = {}

    def add(self, links: Iterable[Link]) -> None:
        for link in links:
            self.links.append(link)
            self._join(link.source, link.target)

    def joined(self, ties: Iterable[tuple[str, str]]) -> "Groups":
        """What the groups would be if these pairs were linked too."""
        wider = Groups()
        wider._parents = dict(self._parents)
        for tie in ties:
            wider._join(*tie)
        return wider

    def of(self, wallet: str) -> str:
        """One member, the same for the whole group."""
        parents = self._parents
        while (parent := parents.get(wallet, wallet)) != wallet:
            # Skipping a generation keeps the paths short.
            parents[wallet] = parents.get(parent, parent)
            wallet = parents[wallet]
        return wallet

    def members(self) -> dict[str, list[str]]:
        """Of each group that has a link."""
        members = {root: [root] for root in map(self.of, self._parents)}
        for wallet in self._parents:
            members[self.of(wallet)].append(wallet)
        return members

    def totals(self, amounts: Mapping[str, int]) -> Counter[str]:
        """Each wallet's amount, summed by group."""
        totals = Counter[str]()
        for wallet, amount in amounts.items():
            totals[self.of(wallet)] += amount
        return totals

    def _join(self, one: str, other: str) -> None:
        if (root := self.of(one)) != (other_root := self.of(other)):
            self._parents[other_root] = root
