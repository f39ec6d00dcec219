"""A calculation's main result in each scenario: a line over its periods, or else a bar."""

from decimal import Decimal

from tick.domain.figure import Figure
from tick.domain.result import Row, ToolResult
from tick.domain.visual import BarGroup, Bars, Lines
from tick.visuals.bars import bar
from tick.visuals.cells import size
from tick.visuals.lines import Points, scaled, thinned

_TABLE = "table"


def scenarios(result: ToolResult) -> Lines | Bars | None:
    main = next(iter(result.figures))
    named: list[tuple[Figure | str, Figure, Points]] = []
    for key, rows in result.data.items():
        scenario, _, kind = key.rpartition(".")
        if kind == _TABLE:
            name = result.figures[f"calc.name.{scenario}"] if scenario else "Base case"
            last = result.figures[key.removesuffix(_TABLE) + main]
            named.append((name, last, _points(rows, main)))
    measure = result.figures[main].label
    basis = " It rests on assumptions." if any(last.assumed for _, last, _ in named) else ""
    if all(len(points) > 1 for *_, points in named):
        lines, zero = scaled(named)
        return Lines(
            title="Scenarios" if named[1:] else "Projection",
            subject=result.subject,
            caption=f"{measure}, from the first period to the last.{basis}",
            lines=lines,
            zero=zero,
            marks=[],
        )
    if not named[1:]:
        return None
    longest = max(abs(size(last)) for _, last, _ in named)
    return Bars(
        title="Scenarios",
        subject=result.subject,
        caption=basis.strip(),
        groups=[BarGroup(title=measure, bars=[bar(n, last, longest) for n, last, _ in named])],
    )


def _points(rows: list[Row], column: str) -> Points:
    """Return a column's points. One that uses `irr` is empty before its last period."""
    values = [Decimal(cell) for row in rows if isinstance(cell := row.get(column), str)]
    return thinned(range(len(rows) - len(values), len(rows)), values)
