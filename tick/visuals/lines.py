"""Values over time, on one scale that always holds zero."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

from tick.domain.figure import Figure
from tick.domain.result import ToolResult
from tick.domain.visual import Line, Lines
from tick.visuals.cells import figures, fraction, size

Points = Sequence[tuple[int, Decimal]]
_MOST_STRETCHES = 100


def scaled(named: Sequence[tuple[Figure | str, Figure, Points]]) -> tuple[list[Line], float]:
    """Scale each named series to the unit square. Return the lines and the height of zero."""
    xs, ys = zip(*(point for *_, points in named for point in points), strict=True)
    left, low = min(xs), min([Decimal(0), *ys])
    width, height = max(xs) - left, max([Decimal(0), *ys]) - low
    lines = [
        Line(
            name=name,
            last=last,
            points=[((x - left) / (width or 1), fraction(y - low, height)) for x, y in own],
        )
        for name, last, own in named
    ]
    return lines, fraction(-low, height)


def thinned(xs: Sequence[int], ys: Sequence[Decimal]) -> Points:
    """Thin a series to its ends and each stretch's lowest and highest points, so that no spike is
    lost."""
    step = -(-len(ys) // _MOST_STRETCHES)
    kept = {0, len(ys) - 1}
    for start in range(0, len(ys), step):
        stretch = ys[start : start + step]
        kept |= {start + stretch.index(min(stretch)), start + stretch.index(max(stretch))}
    return sorted((xs[place], ys[place]) for place in kept)


def funding_history(result: ToolResult) -> Lines | None:
    pairs = (figures(row, ("time", "rate")) for row in result.data["funding"])
    paid = [pair for pair in pairs if len(pair) == 2]
    if len(paid) < 2:
        return None
    rates = [rate for _, rate in paid]
    times = [int(datetime.fromisoformat(time.value).timestamp()) for time, _ in paid]
    lines, zero = scaled([("Latest", rates[-1], thinned(times, list(map(size, rates))))])
    return Lines(
        title="Funding",
        subject=result.subject,
        caption=f"{rates[-1].label}. Above the dotted line longs pay shorts; below it, shorts pay.",
        lines=lines,
        zero=zero,
        marks=[
            ("Highest", max(rates, key=size)),
            ("Lowest", min(rates, key=size)),
            ("From", paid[0][0]),
            ("To", paid[-1][0]),
        ],
    )
