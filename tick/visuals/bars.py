"""Parts of a whole: a portfolio's weights, and where a wallet's money came from and went."""

from decimal import Decimal

from tick.domain.figure import Figure
from tick.domain.result import Row, ToolResult
from tick.domain.visual import Bar, BarGroup, Bars
from tick.visuals.cells import CUT, MOST_ROWS, figure, figures, fraction, size, word

_OF_A_FLOW = ("exchange", "share", "transfers", "last")
_WHOLE = Decimal(100)
_DIRECTIONS = {"sources": "Money in, from", "destinations": "Money out, to"}


def bar(name: Figure | str, value: Figure | None, longest: Decimal) -> Bar:
    length = min(1.0, fraction(abs(size(value)), longest))
    return Bar(name=name, value=value, length=length, negative=size(value) < 0)


def weights(result: ToolResult) -> Bars:
    rows = result.data["holdings"]
    details = ("token", "amount", "value_usd", "change_24h", "contribution", "profit_usd")
    bars = [
        _of_row(row, ("name", "token"), "weight", _WHOLE, details, "mark")
        for row in rows[:MOST_ROWS]
    ]
    return Bars(
        title="Portfolio",
        subject=result.subject,
        caption=CUT if rows[MOST_ROWS:] else "",
        groups=[BarGroup(title="Share of the portfolio's value", bars=bars)],
    )


def flows(result: ToolResult) -> Bars:
    """Draw money in and money out on one scale, so that they can be compared."""
    sides = {title: result.data.get(name, []) for name, title in _DIRECTIONS.items()}
    longest = max(size(figure(row, "value_usd")) for rows in sides.values() for row in rows)
    return Bars(
        title="Flows",
        subject=result.subject,
        caption=CUT if any(rows[MOST_ROWS:] for rows in sides.values()) else "",
        groups=[
            BarGroup(
                title=title,
                bars=[
                    _of_row(row, ("address", "kind"), "value_usd", longest, _OF_A_FLOW, "kind")
                    for row in rows[:MOST_ROWS]
                ],
            )
            for title, rows in sides.items()
            if rows
        ],
    )


def _of_row(
    row: Row,
    names: tuple[str, ...],
    value: str,
    longest: Decimal,
    details: tuple[str, ...],
    tag: str,
) -> Bar:
    name = next(filter(None, map(row.get, names)), None)
    more = {
        "chain": word(row, "chain"),
        "tags": [each for each in [word(row, tag)] if each and each != name],
        "details": [each for each in figures(row, details) if each is not name],
    }
    named = name if isinstance(name, Figure | str) else "Unnamed"
    return bar(named, figure(row, value), longest).model_copy(update=more)
