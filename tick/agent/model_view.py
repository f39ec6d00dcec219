"""A result as the model sees it: keyed, bounded, and free of text from chains."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from tick.agent.ledger import KEY, LedgerEntry, ToolRun, shown
from tick.domain.figure import Figure, Subject, Unit
from tick.domain.result import Row
from tick.tools.for_models import plain_word

RESULT_LENGTH = 12_000
_PLAIN_CELL = re.compile(r"[\w .,:%+*/()-]{0,120}", re.ASCII)


def result_view(tool_run: ToolRun, *, brief: bool = False) -> str:
    """Write the result as JSON, dropping rows until it fits, so that it is never cut mid-value.
    A brief one has no tables, and only the figures that its sentences cite."""
    result = tool_run.result
    data = {} if brief else result.data
    subject, card = _subject(result.subject), (result.headline, *result.notes)
    view: dict[str, Any] = {
        "subject": subject,
        "stamp": result.stamp,
        "read_at": result.as_of.isoformat(),
    }
    view["already_shown"] = [shown(tool_run.say(line)) for line in card]
    told = ((c, c.severity or c.status, shown(tool_run.say(c))) for c in result.checks)
    view["checks"] = {tool_run.check_key(check): f"[{level}] {text}" for check, level, text in told}
    own, cited = dict.fromkeys(["address", *result.figures]), KEY.findall(_json(view))
    figures = [tool_run.entry(name) for name in own if name in tool_run.figures]
    figures = [entry for entry in figures if entry.key in cited or not brief]
    most_figures = len(figures)
    most_rows = min(max(map(len, data.values()), default=0), RESULT_LENGTH // 20)
    while True:
        tables = {name: [*_rows(tool_run, name, rows[:most_rows])] for name, rows in data.items()}
        cut = {table: len(rows[most_rows:]) for table, rows in data.items() if rows[most_rows:]}
        cut |= {"figures": len(figures[most_figures:])} if figures[most_figures:] else {}
        parts = {"figures": listed(figures[:most_figures]), "data": tables, "rows_left_out": cut}
        text = _json(view | {name: part for name, part in parts.items() if part})
        if len(text) <= RESULT_LENGTH:
            return text
        fits = 0.9 * RESULT_LENGTH / len(text)
        if most_rows:
            most_rows = int(most_rows * fits)
        elif most_figures:
            most_figures = int(most_figures * fits)
        else:
            return _json({"subject": subject, "left_out": "The result is too long."})


def listed(entries: Iterable[LedgerEntry]) -> dict[str, str]:
    return {entry.key: _described(entry.figure) for entry in entries}


def value_for_model(figure: Figure) -> str:
    if figure.unit is Unit.NAME:
        return plain_word(figure.value)
    return figure.value if figure.unit is Unit.ADDRESS else figure.display


def _described(figure: Figure) -> str:
    whose = f" of {_subject(figure.subject)}" if figure.subject else ""
    return f"{figure.label}{whose}: {value_for_model(figure)}"


def _subject(subject: Subject) -> str:
    name = subject.name and plain_word(subject.name)
    return " ".join(filter(None, [subject.kind, name, subject.chain and f"on {subject.chain}"]))


def _rows(tool_run: ToolRun, table: str, rows: list[Row]) -> Iterator[dict[str, Any]]:
    for number, row in enumerate(rows, 1):
        cells: dict[str, Any] = {}
        for column, cell in row.items():
            if isinstance(cell, Figure):
                cells[tool_run.key(f"{table}.{number}.{column}")] = _described(cell)
            elif not isinstance(cell, str) or _PLAIN_CELL.fullmatch(cell):
                cells[column] = cell
        yield cells


def _json(view: object) -> str:
    return json.dumps(view, ensure_ascii=False, separators=(",", ":"))
