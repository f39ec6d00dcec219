"""What a sale would do to a token's price, worked out from a result's figures.

Those that answer a question in the chat take the percentage that it holds, if any.
Each assumes that the main pool keeps a constant product and that nobody else trades."""

from collections.abc import Iterator, Mapping
from decimal import Decimal

from tick.domain.amounts import rounded
from tick.domain.figure import METHOD, USER, Figure
from tick.domain.sentence import Sentence

Figures = Mapping[str, Figure]
_USUAL_FALLS = (2, 10)
_GROUPS = {
    "top10_share": "the top 10 owners",
    "bundle_held": "the linked early buyers",
    "dev_held": "the dev and its recipients",
}
_ESTIMATE = Sentence.of("That is an estimate from the main pool's reserves, before tax and fees.")
_NO_SIZE = Sentence.of("Tell me the size in dollars, tokens or the chain's coin, and I'll try it.")
_NO_POOL = Sentence.of("Tick cannot work that out, as it read no priced pool for this token.")


def sale_figures(figures: Figures, usd: Decimal) -> dict[str, Figure]:
    """Return the fall and the proceeds of selling tokens that are now worth this much."""
    if (reserve := _reserve_usd(figures)) is None:
        return {}
    source, proceeds = figures["pool_reserve_share"].source, usd * reserve / (reserve + usd)
    return {
        "size_usd": Figure.usd("Size of your trade", usd, USER),
        "size_sale_fall": Figure.percent("Price fall on your sale", _fall(usd, reserve), source),
        "size_proceeds": Figure.usd("Proceeds before tax and fees", rounded(proceeds, 2), source),
    }


def own_sale(figures: Figures, fall: Decimal | None) -> Iterator[Sentence]:
    """Say what the asker's sale would do or, if it has no size, how much can be sold."""
    if "size_sale_fall" not in figures:
        yield from [_NO_SIZE] * bool(_reserve_usd(figures) and "size_usd" not in figures)
        yield from most_sellable(figures, fall)
        return
    yield Sentence.of(
        "Selling {size} would cut the price by about {fall}, and bring in about {proceeds} before "
        "tax and fees.",
        size=figures["size_usd"],
        fall=figures["size_sale_fall"],
        proceeds=figures["size_proceeds"],
    )


def most_sellable(figures: Figures, fall: Decimal | None) -> Iterator[Sentence]:
    """Say how much can be sold before the price falls by this percentage, or by the usual ones."""
    if (reserve := _reserve_usd(figures)) is None:
        yield _NO_POOL
        return
    for percent in [fall] if fall and 0 < fall < 100 else map(Decimal, _USUAL_FALLS):
        most = rounded(reserve * (1 / (1 - percent / 100).sqrt() - 1), 2)
        yield Sentence.of(
            "Selling about {most} would cut the price by {fall}.",
            most=Figure.usd("Size of the sale", most, figures["pool_reserve_share"].source),
            fall=Figure.percent("Price fall", percent, USER if percent == fall else METHOD),
        )
    yield _ESTIMATE


def group_sales(figures: Figures, _: Decimal | None) -> Iterator[Sentence]:
    reserve = figures.get("pool_reserve_share")
    held = [key for key in _GROUPS if key in figures and Decimal(figures[key].value)]
    if not (reserve and Decimal(reserve.value)):
        yield _NO_POOL
        return
    for key in held:
        fall = _fall(Decimal(figures[key].value), Decimal(reserve.value))
        yield Sentence.of(
            f"If {_GROUPS[key]} sold their {{held}}, the price would fall by about {{fall}}.",
            held=figures[key],
            fall=Figure.percent("Price fall if they sold", fall, reserve.source),
        )
    yield _ESTIMATE if held else Sentence.of("Tick read no holders' shares to work that out from.")


def break_even(figures: Figures, down: Decimal | None) -> Iterator[Sentence]:
    """Say what rise makes good a round trip's costs and, if given, a percentage already lost."""
    if down and 0 < abs(down) < 100:
        yield Sentence.of(
            "After a fall of {down}, it takes a rise of {rise} to get back to your price.",
            down=Figure.percent("Your loss", abs(down), USER),
            rise=Figure.percent("Rise to get back", _rise(abs(down)), USER),
        )
    loss = figures.get("round_trip_loss")
    if not loss or Decimal(loss.value) >= 100:
        yield Sentence.of(
            "Tick could not sell it in a test, so it cannot say what rise breaks even."
        )
        return
    yield Sentence.of(
        "Buying and selling again costs {loss}, so the price must rise about {rise} above what "
        "you paid for you to break even, before gas. Tick does not know what you paid.",
        loss=loss,
        rise=Figure.percent("Rise to break even", _rise(Decimal(loss.value)), loss.source),
    )


def _reserve_usd(figures: Figures) -> Decimal | None:
    share, value = figures.get("pool_reserve_share"), figures.get("market_value_usd")
    return (Decimal(share.value) * Decimal(value.value) / 100 or None) if share and value else None


def _fall(sold: Decimal, reserve: Decimal) -> Decimal:
    return round(100 * (1 - (reserve / (reserve + sold)) ** 2), 6)


def _rise(lost: Decimal) -> Decimal:
    return round(100 * lost / (100 - lost), 6)
