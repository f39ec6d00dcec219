"""Which of an agent's reviewers are tied to it or to each other, and what the rest say."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from statistics import median

from tick.domain.agent import Rating, Reviews
from tick.domain.history import Funding
from tick.domain.unread import Unread
from tick.tools.shared.rules.links import Groups, Link, Reason

_NOT_TRACED = Unread("the agent has more reviewers than one check reads", "Check it elsewhere too.")


class Tie(StrEnum):
    INSIDER = "the agent's own wallet"
    FUNDED = "funded by the agent's side"
    SAME_FUNDER = "same funder as the agent's side"
    PAID = "paid by the agent's side"


@dataclass(frozen=True)
class Score:
    tag: str
    voices: int
    counted: Decimal | None
    """The median voice's. One absurd value would own a mean."""
    raw: Decimal
    """The mean of all ratings, as the registry sums them up."""


class Reviewers:
    def __init__(self, reviews: Reviews) -> None:
        self._reviews = reviews
        self._backers = {f for insider in reviews.insiders for f in self._funders(insider)[:1]}
        self._paid = {m.recipient for each in reviews.paid_by_insiders for m in each.moves}
        self.all = list(dict.fromkeys(rating.reviewer for rating in reviews.feedback.ratings))
        self.ties = {each: tie for each in self.all if (tie := self._tie(each))}
        unlinked = [each for each in self.all if each not in self.ties]
        groups = Groups()
        groups.add(
            Link(funder, each, Reason.COIN_FUNDING)
            for each in unlinked
            for funder in self._funders(each)
        )
        self.voice = {each: groups.of(each) for each in unlinked}
        """Reviewers whose money has one private source speak with one voice."""
        self.untraced = {each: why for each in unlinked if (why := self._why_untraced(each))}

    @property
    def unread(self) -> Unread | None:
        fallback = _NOT_TRACED if self._reviews.feedback.unread_reviewers else None
        return next(iter(self.untraced.values()), fallback)

    def scores(self) -> list[Score]:
        """One for each tag, since their scales differ. That with the most voices comes first."""
        scores = []
        for tag, ratings in _grouped(self._reviews.feedback.ratings, lambda r: r.tag).items():
            counted = (rating for rating in ratings if rating.reviewer in self.voice)
            votes = list(map(_mean, _grouped(counted, lambda r: self.voice[r.reviewer]).values()))
            scores.append(Score(tag, len(votes), median(votes) if votes else None, _mean(ratings)))
        return sorted(scores, key=lambda score: -score.voices)

    def _tie(self, reviewer: str) -> Tie | None:
        funders, insiders = self._funders(reviewer), self._reviews.insiders
        if reviewer in insiders:
            return Tie.INSIDER
        if not insiders.isdisjoint(funders):
            return Tie.FUNDED
        if not self._backers.isdisjoint([reviewer, *funders]):
            return Tie.SAME_FUNDER
        return Tie.PAID if reviewer in self._paid else None

    def _funders(self, wallet: str) -> list[str]:
        """Its first funder and that one's, up to an exchange or a hub."""
        first = self._private_funder(wallet)
        return list(filter(None, [first, first and self._private_funder(first)]))

    def _private_funder(self, wallet: str) -> str | None:
        funding = self._reviews.funding.get(wallet)
        if not isinstance(funding, Funding) or funding.funder_is_exchange:
            return None
        further = self._reviews.funding.get(funding.funder)
        behind = {funding.funder, further.funder if isinstance(further, Funding) else None}
        is_hub = funding.funder_is_busy and self._reviews.insiders.isdisjoint(behind)
        return None if is_hub else funding.funder

    def _why_untraced(self, reviewer: str) -> Unread | None:
        funder = self._private_funder(reviewer)
        hops = [reviewer, funder, *self._reviews.insiders] if funder else [reviewer]
        reads = [self._reviews.funding.get(each, _NOT_TRACED) for each in hops]
        reads += [each.unread for each in self._reviews.paid_by_insiders]
        return next((read for read in reads if isinstance(read, Unread)), None)


def _grouped(ratings: Iterable[Rating], key: Callable[[Rating], str]) -> dict[str, list[Rating]]:
    groups = defaultdict(list)
    for rating in ratings:
        groups[key(rating)].append(rating)
    return groups


def _mean(ratings: list[Rating]) -> Decimal:
    return sum((rating.value for rating in ratings), Decimal(0)) / len(ratings)
