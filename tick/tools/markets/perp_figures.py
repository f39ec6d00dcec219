"""The figures of one listed perp market."""

from tick.domain.figure import Figure
from tick.domain.perp import Perp


def perp_figures(perp: Perp) -> dict[str, Figure]:
    """In the order that a reader wants them."""
    source = perp.source
    figures = {"mark_price": Figure.usd("Mark price", perp.mark, source, precise=True)}
    if perp.day_change is not None:
        figures["day_change"] = Figure.percent("Change in a day", perp.day_change, source)
    return figures | {
        "funding_apr": Figure.percent("Funding a year", perp.funding_apr, source),
        "open_interest_usd": Figure.usd("Open interest", perp.open_interest_usd, source),
        "volume_usd": Figure.usd("Volume in a day", perp.volume_usd, source),
        "funding_hourly": Figure.percent(
            "Funding an hour", perp.hourly_funding, source, precise=True
        ),
        "max_leverage": Figure.count("Highest leverage", perp.max_leverage, source),
        "market": Figure.name("Market", perp.name, source),
    }
