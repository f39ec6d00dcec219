"""What a check's file is made of: a `Rule` that says who runs it, and its thresholds."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Generic, TypeVar

from tick.domain.check import Check, CheckKind, Severity
from tick.domain.figure import METHOD, Figure

Facts = TypeVar("Facts")


@dataclass(frozen=True)
class Rule(Generic[Facts]):
    """Tells the tools to run a check. Declare one at the top level of `rules/NAME_check.py`."""

    kind: CheckKind
    run: Callable[[Facts], Check]
    """A pure function of what the tool has read."""
    tools: tuple[str, ...]
    """The names of the tools that run it."""
    order: int
    """Its place among a result's checks, lowest first."""
    core: bool | Callable[[Facts], bool] = True
    """Whether the subject can be LOOKS OK only once this check has an answer."""

    def is_core(self, facts: Facts) -> bool:
        return self.core if isinstance(self.core, bool) else self.core(facts)


@dataclass(frozen=True)
class Threshold:
    """The percentages above which a share is a caution or a high finding."""

    label: str
    caution: int
    high: int
    high_includes_limit: bool = False

    def severity(self, percent: Decimal) -> Severity | None:
        if percent > self.high or (self.high_includes_limit and percent == self.high):
            return Severity.HIGH
        return Severity.CAUTION if percent > self.caution else None

    def figures(self, key: str) -> dict[str, Figure]:
        """Return both levels as the figures `KEY_caution` and `KEY_high`."""
        name = self.label.capitalize()
        return {
            f"{key}_{level}": Figure.percent(f"{name} {level} level", value, METHOD)
            for level, value in (("caution", self.caution), ("high", self.high))
        }
