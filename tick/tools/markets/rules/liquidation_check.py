"""Checks how close an account's positions are to being liquidated."""

from collections.abc import Sequence

from tick.domain.check import Check, CheckKind, Confidence, Severity
from tick.domain.figure import METHOD, Figure
from tick.domain.perp_account import PerpPosition
from tick.domain.unread import Unread

# A large coin can move by the caution level in a bad day, and by the high level in a bad hour.
CAUTION_PERCENT = 10
HIGH_PERCENT = 3

LIQUIDATION = CheckKind(
    "liquidation",
    "distance to liquidation",
    "The smallest price move that reaches a position's liquidation price, other prices staying "
    f"still. Caution under {CAUTION_PERCENT}%, high under "
    f"{HIGH_PERCENT}%.",
    topic=r"(near|close to|far from|risk of|away from) (being )?liquidat\w+|liquidation risk",
    thresholds={
        f"liquidation_distance_{level}": Figure.percent(
            f"Distance to liquidation {level} level", percent, METHOD
        )
        for level, percent in (("caution", CAUTION_PERCENT), ("high", HIGH_PERCENT))
    },
)


def check_liquidation(positions: Sequence[PerpPosition], unread: Unread | None) -> Check:
    """Judge the position nearest to liquidation. `unread` says why there may be more positions."""
    priced = [
        (distance, position.liquidation_price, position)
        for position in positions
        if (distance := position.liquidation_distance) is not None and position.liquidation_price
    ]
    if not priced:
        if unread:
            return LIQUIDATION.unknown(unread)
        if positions:
            return LIQUIDATION.not_applicable(
                "Hyperliquid gives no liquidation price for any of these positions."
            )
        return LIQUIDATION.not_applicable("There are no open positions.")

    distance, price, position = min(priced, key=lambda entry: entry[0])
    near = distance < CAUTION_PERCENT
    side, move = ("short", "rise") if position.size < 0 else ("long", "fall")
    template = (
        f"The position nearest to liquidation is the {{nearest_market}} {side}: "
        f"a {move} of {{liquidation_distance}}, to {{liquidation_price}}, would reach it."
    )
    source = position.source
    figures = {
        "liquidation_distance": Figure.percent(
            "Nearest distance to liquidation", distance, source
        ).flagged(near),
        "nearest_market": Figure.name("Market nearest to liquidation", position.market, source),
        "liquidation_price": Figure.usd("Nearest liquidation price", price, source, precise=True),
    }
    if near:
        high = distance < HIGH_PERCENT
        severity = Severity.HIGH if high else Severity.CAUTION
        return LIQUIDATION.found(severity, Confidence.PROVEN, template, figures)
    if unread:
        return LIQUIDATION.unknown(unread, template, figures)
    return LIQUIDATION.clear(template, figures)
