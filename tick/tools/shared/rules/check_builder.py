"""A check that is put together from several findings."""

from collections.abc import Mapping
from dataclasses import dataclass

from tick.domain.check import Check, CheckKind, Confidence, Severity
from tick.domain.figure import Figure
from tick.domain.unread import Unread


@dataclass(frozen=True)
class _Said:
    template: str
    figures: Mapping[str, Figure]
    severity: Severity | None
    confidence: Confidence

    @property
    def weight(self) -> tuple[int, bool]:
        """Only a warning moves ahead of what was said before it."""
        rank = self.severity.rank if self.severity else 0
        return rank, rank > 0 and self.confidence is Confidence.PROVEN


class CheckBuilder:
    def __init__(self) -> None:
        self._said: list[_Said] = []
        self.gap: Unread | None = None

    def say(
        self,
        template: str,
        figures: Mapping[str, Figure] | None = None,
        severity: Severity | None = None,
        confidence: Confidence = Confidence.PROVEN,
    ) -> None:
        self._said.append(_Said(template, figures or {}, severity, confidence))

    def check(self, kind: CheckKind, over_gap: Severity = Severity.CAUTION) -> Check:
        """The worst finding opens it. One milder than `over_gap` leaves it unknown if there is
        a gap, and a graver one still tells of the gap."""
        said = sorted(self._said, key=lambda each: each.weight, reverse=True)
        template = " ".join(each.template for each in said)
        figures = {key: figure for each in said for key, figure in each.figures.items()}
        unknown = self.gap and kind.unknown(self.gap, template, figures)
        for each in said:
            if each.severity and (unknown is None or each.severity.rank >= over_gap.rank):
                template = unknown.template if unknown else template
                return kind.found(each.severity, each.confidence, template, figures)
        return unknown or kind.clear(template, figures)
