"""Rows whose figures belong to one market or token of several."""

from collections.abc import Mapping

from tick.domain.figure import Figure, Subject
from tick.domain.result import Row


def row_about(subject: Subject, cells: Mapping[str, Figure | str | bool | None]) -> Row:
    return {
        key: cell.about(subject) if isinstance(cell, Figure) else cell
        for key, cell in cells.items()
    }
