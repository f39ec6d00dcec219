"""What someone can do to a token's holders, and who."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from tick.domain.check import Confidence
from tick.domain.figure import Figure, Source
from tick.domain.unread import Unread

HIGH_TAX = 10
"""Percent. A tax that cannot be raised this far is no power."""


class PowerKind(StrEnum):
    MINT = "mint"
    SEIZE = "seize"
    RESTRICT = "restrict"
    UPGRADE = "upgrade"
    RAISE_TAX = "raise_tax"


class ControllerKind(StrEnum):
    """Each value reads as the subject of a sentence."""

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


@dataclass(frozen=True)
class Power:
    kind: PowerKind
    action: str
    """Code-written, to follow "can": "freeze any holder's account"."""
    controller: Controller
    confidence: Confidence
    limited: bool = False
    """It cannot take, trap or dilute anyone's tokens, so it is never more than a caution."""


@dataclass(frozen=True)
class Condition:
    """Something already in force, whoever set it: a pause, a hook, a rule Tick cannot read."""

    kind: PowerKind
    statement: str
    """A code-written sentence, with a `{key}` for each of `figures`."""
    blocks_holders: bool
    confidence: Confidence = Confidence.PROVEN
    harmless: bool = False
    """Worth knowing, but no warning."""
    figures: Mapping[str, Figure] = field(default_factory=dict)


@dataclass(frozen=True)
class Powers:
    source: Source
    found: tuple[Power, ...] = ()
    conditions: tuple[Condition, ...] = ()
    unread: Mapping[PowerKind, Unread] = field(default_factory=dict)
    """Kinds that were not ruled out because a read failed."""
