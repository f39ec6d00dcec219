"""An ERC-8004 agent, as its registries have it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from tick.domain.figure import Source
from tick.domain.history import Funding
from tick.domain.seller import Statement
from tick.domain.unread import Unread


@dataclass(frozen=True)
class Agent:
    id: int
    owner: str
    wallet: str | None
    """Where it is paid. A change of owner clears it."""
    uri: str
    """Hostile, and never fetched."""
    source: Source


@dataclass(frozen=True)
class Registration:
    age: int
    """Seconds."""
    registrant: str | None
    """None where it lies before the logs that were read, so that `age` is only the least."""


@dataclass(frozen=True, slots=True)
class Rating:
    reviewer: str
    tag: str
    """Hostile. Each tag has a scale of its own."""
    value: Decimal


@dataclass(frozen=True)
class Feedback:
    ratings: Sequence[Rating]
    """Without the revoked ones."""
    unread_reviewers: int


@dataclass(frozen=True)
class Reviews:
    """Feedback, with what can tie its authors to the agent."""

    feedback: Feedback
    insiders: frozenset[str]
    """The owner, the agent's wallet and whoever registered it."""
    funding: Mapping[str, Funding | Unread | None]
    """Of reviewers and insiders, and of their funders."""
    paid_by_insiders: Sequence[Statement]
