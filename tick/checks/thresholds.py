"""Where a figure becomes a warning. Each is also a figure that an answer can cite."""

from dataclasses import dataclass
from decimal import Decimal

from tick.domain.check import Severity
from tick.domain.figure import METHOD, Figure


@dataclass(frozen=True)
class Threshold:
    """Percentages, above which a share is caution or high."""

    label: str
    caution: int
    high: int
    high_includes_limit: bool = False

    def severity(self, percent: Decimal) -> Severity | None:
        if percent > self.high or (self.high_includes_limit and percent == self.high):
            return Severity.HIGH
        return Severity.CAUTION if percent > self.caution else None


# Two pool fees and a small tax stay under the first; past the second a trade cannot pay.
ROUND_TRIP_LOSS = Threshold("round-trip loss", caution=8, high=30)
# Ten percent is a common trap setting, so the limit itself is high.
TAX = Threshold("tax", caution=1, high=10, high_includes_limit=True)
# With a majority, ten owners set the price.
CONCENTRATION = Threshold("top 10 share", caution=50, high=80)
# Below this, an ordinary sale moves the price by several percent.
THIN_LIQUIDITY_USD = 10_000


def method_figures() -> dict[str, Figure]:
    figures = {
        "liquidity_caution": Figure.usd("Liquidity caution level", THIN_LIQUIDITY_USD, METHOD)
    }
    shares = {"round_trip_loss": ROUND_TRIP_LOSS, "tax": TAX, "top10_share": CONCENTRATION}
    for key, threshold in shares.items():
        for level, value in (("caution", threshold.caution), ("high", threshold.high)):
            label = f"{threshold.label.capitalize()} {level} level"
            figures[f"{key}_{level}"] = Figure.percent(label, value, METHOD)
    return figures
