"""Rows whose figures belong to one market or token of several."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from tick.domain.figure import Figure, Subject
from tick.domain.result import Row

T = TypeVar("T")
# Ten milliseconds of the widest rows.
_MOST_ON_THE_LOOP = 100


async def rows_of(items: Sequence[T], row: Callable[[T], Row]) -> list[Row]:
    rows = map(row, items)
    return list(rows) if len(items) <= _MOST_ON_THE_LOOP else await asyncio.to_thread(list, rows)


def row_about(subject: Subject, cells: Mapping[str, Figure | str | bool | None]) -> Row:
    return {
        key: cell.about(subject) if isinstance(cell, Figure) else cell
        for key, cell in cells.items()
    }
