"""Reads a result's rows, in which any cell may be absent."""

from collections.abc import Iterable, Mapping
from decimal import Decimal

from tick.domain.figure import Figure
from tick.domain.result import Row

MOST_ROWS = 100
CUT = "Only the first rows are shown. The receipt holds them all."


def figure(row: Row, key: str) -> Figure | None:
    cell = row.get(key)
    return cell if isinstance(cell, Figure) else None


def figures(cells: Mapping[str, object], keys: Iterable[str]) -> list[Figure]:
    return [cell for key in keys if isinstance(cell := cells.get(key), Figure)]


def word(row: Row, key: str) -> str | None:
    cell = row.get(key)
    return cell if isinstance(cell, str) else None


def size(cell: Figure | None) -> Decimal:
    """Return a figure's value for drawing, where a value that was not read takes no room."""
    return Decimal(cell.value) if cell else Decimal(0)


def fraction(part: Decimal, whole: Decimal) -> float:
    """Return the ratio as a float. It divides first, since either value may be too large for
    one."""
    return float(part / whole) if whole else 0.0
