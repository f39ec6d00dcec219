"""Helpers for tables whose rows are each about a different market or token."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from tick.domain.figure import Figure, Subject
from tick.domain.result import Row

T = TypeVar("T")
# Building this many of the widest rows takes about ten milliseconds.
_MOST_ON_THE_LOOP = 100


async def rows_of(items: Sequence[T], row: Callable[[T], Row]) -> list[Row]:
    """Build one row for each item, in a thread if there are enough to block the event loop."""
    rows = map(row, items)
    return list(rows) if len(items) <= _MOST_ON_THE_LOOP else await asyncio.to_thread(list, rows)


def row_about(subject: Subject, cells: Mapping[str, Figure | str | bool | None]) -> Row:
    """Return a row whose figures are marked as being about `subject`."""
    return {
        key: cell.about(subject) if isinstance(cell, Figure) else cell
        for key, cell in cells.items()
    }
