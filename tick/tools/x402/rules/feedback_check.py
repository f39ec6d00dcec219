"""Whether an agent's reviewers are its own. Feedback costs only gas, and needs no purchase."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from statistics import median

from tick.domain.check import Check, CheckKind, Confidence, Severity
from tick.domain.figure import Figure, Source
from tick.domain.history import Funding
from tick.domain.unread import Unread
from tick.domain.x402 import Feedback, Rating, WalletTransfers
from tick.tools.shared.rules.funding_graph import FundingGraph, LinkReason, WalletGroups, WalletLink

FEEDBACK = CheckKind(
    id="feedback",
    title="feedback",
    about="Which of an ERC-8004 agent's reviewers are linked to its owner, wallet or registrant: "
    "first funded by one within two hops, first funded by the same private wallet, or sent "
    "stablecoins by one. Their ratings are left out, and reviewers with one private funder count "
    "once. Caution when that removes most reviewers, information when it removes any. It does "
    "not change the stamp.",
    topic=r"(linked|fake|independent|genuine) (reviews?|reviewers?|feedback)",
)
_NOT_TRACED = Unread("the agent has more reviewers than one check reads", "Check it elsewhere too.")


@dataclass(frozen=True)
class Reviews:
    """Feedback, with what can tie its authors to the agent."""

    feedback: Feedback
    insiders: frozenset[str]
    """The owner, the agent's wallet and whoever registered it."""
    funding: Mapping[str, Funding | Unread | None]
    """Of reviewers and insiders, and of their funders."""
    paid_by_insiders: Sequence[WalletTransfers]


class ReviewerLink(StrEnum):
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
        self._graph = FundingGraph(reviews.funding, _NOT_TRACED, reviews.insiders)
        self._insiders_funders = {
            f for insider in reviews.insiders for f in self._graph.funders(insider)[:1]
        }
        self._paid = {m.recipient for each in reviews.paid_by_insiders for m in each.moves}
        self.all = list(dict.fromkeys(rating.reviewer for rating in reviews.feedback.ratings))
        self.ties = {each: tie for each in self.all if (tie := self._tie(each))}
        unlinked = [each for each in self.all if each not in self.ties]
        groups = WalletGroups()
        groups.add(
            WalletLink(funder, each, LinkReason.COIN_FUNDING)
            for each in unlinked
            for funder in self._graph.funders(each)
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

    def _tie(self, reviewer: str) -> ReviewerLink | None:
        funders, insiders = self._graph.funders(reviewer), self._reviews.insiders
        if reviewer in insiders:
            return ReviewerLink.INSIDER
        if not insiders.isdisjoint(funders):
            return ReviewerLink.FUNDED
        if not self._insiders_funders.isdisjoint([reviewer, *funders]):
            return ReviewerLink.SAME_FUNDER
        return ReviewerLink.PAID if reviewer in self._paid else None

    def _why_untraced(self, reviewer: str) -> Unread | None:
        # The insiders' funders matter only if the reviewer has a funder to share with them.
        insiders = self._reviews.insiders if self._graph.funders(reviewer) else ()
        reads = [self._graph.why_untraced(reviewer), *map(self._graph.funder, insiders)]
        reads += [each.unread for each in self._reviews.paid_by_insiders]
        return next((read for read in reads if isinstance(read, Unread)), None)


def _grouped(ratings: Iterable[Rating], key: Callable[[Rating], str]) -> dict[str, list[Rating]]:
    groups = defaultdict(list)
    for rating in ratings:
        groups[key(rating)].append(rating)
    return groups


def _mean(ratings: list[Rating]) -> Decimal:
    return sum((rating.value for rating in ratings), Decimal(0)) / len(ratings)


def check_feedback(reviewers: Reviewers | Unread, source: Source) -> Check:
    if isinstance(reviewers, Unread):
        return FEEDBACK.unknown(reviewers)
    count, unread = len(reviewers.all), reviewers.unread
    if not count:
        return (
            FEEDBACK.unknown(unread) if unread else FEEDBACK.not_applicable("It has no feedback.")
        )
    voices = len(set(reviewers.voice.values()))
    is_mostly_linked = 2 * voices < count
    linked = Figure.count("Linked reviewers", len(reviewers.ties), source)
    figures = {
        "reviewers": Figure.count("Reviewers read", count, source),
        "linked_reviewers": linked.flagged(2 * len(reviewers.ties) > count),
        "counted_reviewers": Figure.count("Reviewers counted", voices, source),
    }
    said = "Reviewers read: {reviewers}, of whom {linked_reviewers} proved linked to the agent."
    if voices < len(reviewers.voice):
        said += " Some of the rest share a funder, so they count as {counted_reviewers}."
    if unread and not is_mostly_linked:
        return FEEDBACK.unknown(unread, said, figures)
    if unread:
        said += f" More may be linked: {unread.cause}."
    if voices == count:
        return FEEDBACK.clear(said, figures)
    severity = Severity.CAUTION if is_mostly_linked else Severity.INFO
    return FEEDBACK.found(severity, Confidence.PROVEN, said, figures)
