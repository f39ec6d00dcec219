"""One holding's figures."""

from tick.domain.figure import METHOD, Figure, Source, Subject
from tick.domain.holding import Price
from tick.domain.quote import NATIVE
from tick.tools.wallet.rules.portfolio import Portfolio, Position
from tick.tools.wallet.rules.profit import Profit


def name_of(position: Position) -> Figure:
    """The address stands in for a symbol that is missing."""
    asset, address = position.appraisal.asset, position.balance.asset
    if asset and asset.symbol:
        # Only Tick's or the operator's own symbols go unquoted.
        made = Figure.words if asset.source == METHOD else Figure.name
        return _about(position, made("Holding", asset.symbol, asset.source))
    return _about(position, Figure.address("Holding", address, METHOD))


def figures_of(
    position: Position, portfolio: Portfolio, profit: Profit | None, source: Source
) -> dict[str, Figure]:
    """Those that are known, by their names in a row. `source` is that of its balance."""
    asset, price, usd = position.appraisal.asset, position.appraisal.price, position.usd
    priced = price.source if isinstance(price, Price) else source
    contribution = portfolio.contribution(position)
    figures = {}
    if position.balance.asset != NATIVE:
        figures["token"] = Figure.address("Token", position.balance.asset, source)
    figures["name"] = name_of(position)
    if asset:
        figures["amount"] = Figure.amount("Amount", asset.shown(position.balance.amount), source)
    if usd is not None:
        figures["value_usd"] = Figure.usd("Sale value", usd, priced)
        figures["weight"] = Figure.percent("Weight", portfolio.weight(position), priced)
    if position.change is not None and contribution is not None:
        figures["change_24h"] = Figure.percent("Price change in a day", position.change, priced)
        label = "Percentage points of the day's return"
        figures["contribution"] = Figure.percent(label, contribution, priced)
    if profit:
        figures["profit_usd"] = Figure.usd("Profit or loss", profit.usd, source)
    return {key: _about(position, figure) for key, figure in figures.items()}


def _about(position: Position, figure: Figure) -> Figure:
    asset, address = position.appraisal.asset, position.balance.asset
    symbol = asset.symbol if asset else None
    at = None if address == NATIVE else address
    return figure.about(Subject(kind="token", chain=position.chain, address=at, name=symbol))
