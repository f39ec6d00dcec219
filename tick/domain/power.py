"""The powers that someone has over a token's holders, such as minting or freezing."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from tick.domain.check import Confidence
from tick.domain.figure import Figure, Source
from tick.domain.unread import Unread

HIGH_TAX = 10
"""A tax that cannot be raised to this percentage is not reported as a power."""


class PowerKind(StrEnum):
    MINT = "mint"
    SEIZE = "seize"
    RESTRICT = "restrict"
    UPGRADE = "upgrade"
    RAISE_TAX = "raise_tax"


class ControllerKind(StrEnum):
    """Who holds a power. Each value can be the subject of a sentence."""

    ANYONE = "anyone"
    WALLET = "a plain wallet"
    MULTISIG = "a multisig"
    TIMELOCK = "a timelock"
    CONTRACT = "a contract"
    PROGRAM = "a program"
    UNKNOWN = "an unidentified controller"


@dataclass(frozen=True)
class Controller:
    kind: ControllerKind
    address: str | None = None


UNIDENTIFIED = Controller(ControllerKind.UNKNOWN)


@dataclass(frozen=True)
class Power:
    kind: PowerKind
    action: str
    """Words written by Tick that follow "can", such as "freeze any holder's account"."""
    controller: Controller
    confidence: Confidence
    limited: bool = False
    """Whether it is at most a caution, as when it cannot take, trap or dilute anyone's tokens."""


@dataclass(frozen=True)
class Condition:
    """A restriction that is already in force, such as a pause, a hook or an unreadable rule."""

    kind: PowerKind
    statement: str
    """A sentence written by Tick, with a `{key}` for each of `figures`."""
    blocks_holders: bool
    confidence: Confidence = Confidence.PROVEN
    harmless: bool = False
    """Whether it is only information, and no warning."""
    figures: Mapping[str, Figure] = field(default_factory=dict)


@dataclass(frozen=True)
class Powers:
    source: Source
    found: tuple[Power, ...] = ()
    conditions: tuple[Condition, ...] = ()
    unread: Mapping[PowerKind, Unread] = field(default_factory=dict)
    """The kinds of power that were not ruled out because a read failed."""


def gravest(powers: Iterable[Power]) -> tuple[Power, ...]:
    """Keep the gravest power of each kind and controller.

    A power with an unidentified controller is dropped if one of its kind has a known controller.
    """
    kept: dict[tuple[PowerKind, Controller], Power] = {}
    for power in sorted(powers, key=lambda p: (p.confidence is not Confidence.PROVEN, p.limited)):
        kept.setdefault((power.kind, power.controller), power)
    named = {kind for kind, controller in kept if controller != UNIDENTIFIED}
    return tuple(p for p in kept.values() if p.controller != UNIDENTIFIED or p.kind not in named)
