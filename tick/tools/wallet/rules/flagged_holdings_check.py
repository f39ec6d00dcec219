"""How much of a wallet's value is in tokens that fail the token checks."""

from decimal import Decimal

from tick.domain.check import Check, CheckKind, Confidence, Severity
from tick.domain.figure import Figure, Source
from tick.domain.unread import Unread

# Below this, losing all of it costs about what an ordinary bad day does.
CAUTION_PERCENT = 10
FLAGGED_HOLDINGS = CheckKind(
    "flagged_holdings",
    "value in flagged tokens",
    "The share of a portfolio's value in tokens with a high finding on their sale, tax or powers. "
    "The largest tokens on each chain are checked; the coin and issuers' assets count as not "
    f"flagged. Caution from {CAUTION_PERCENT}%, and information below. Unknown where none is "
    "flagged but a token worth a dollar or more went unchecked, or holdings are missing.",
    topic=r"flagged (tokens?|holdings?)",
)


def check_flagged_holdings(
    flagged: Decimal, largest: Figure | None, unchecked: Unread | None, source: Source
) -> Check:
    """`flagged` is percent of the whole portfolio, and `largest` names the largest such token."""
    if largest:
        is_much = flagged >= CAUTION_PERCENT
        part = Figure.percent("Share of value in flagged tokens", flagged, source)
        return FLAGGED_HOLDINGS.found(
            Severity.CAUTION if is_much else Severity.INFO,
            Confidence.PROVEN,
            "{flagged_part} of the portfolio's value is in tokens that Tick's checks flag. The "
            "largest is {largest_flagged}.",
            {"flagged_part": part.flagged(is_much), "largest_flagged": largest},
        )
    if unchecked:
        return FLAGGED_HOLDINGS.unknown(unchecked)
    return FLAGGED_HOLDINGS.clear(
        "No holding that has a price is flagged for its sale, tax or powers."
    )
