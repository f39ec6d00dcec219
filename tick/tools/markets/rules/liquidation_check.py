"""How close an account's positions are to being liquidated."""

from collections.abc import Sequence

from tick.domain.check import Check, CheckKind, Confidence, Severity
from tick.domain.figure import Figure
from tick.domain.perp_account import Position
from tick.domain.unread import Unread
from tick.tools.markets.rules import thresholds

LIQUIDATION = CheckKind(
    "liquidation",
    "distance to liquidation",
    "The smallest price move that reaches a position's liquidation price, other prices staying "
    f"still. Caution under {thresholds.LIQUIDATION_CAUTION_PERCENT}%, high under "
    f"{thresholds.LIQUIDATION_HIGH_PERCENT}%.",
    topic=r"(near|close to|far from|risk of|away from) (being )?liquidat\w+|liquidation risk",
)


def check_liquidation(positions: Sequence[Position], unread: Unread | None) -> Check:
    """`unread` says why there may be more positions."""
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
    near = distance < thresholds.LIQUIDATION_CAUTION_PERCENT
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
        high = distance < thresholds.LIQUIDATION_HIGH_PERCENT
        severity = Severity.HIGH if high else Severity.CAUTION
        return LIQUIDATION.found(severity, Confidence.PROVEN, template, figures)
    if unread:
        return LIQUIDATION.unknown(unread, template, figures)
    return LIQUIDATION.clear(template, figures)
