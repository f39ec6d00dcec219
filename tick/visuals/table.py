"""Draws any other rows as a table: approvals, pools, markets, positions, stocks, candidates."""

from tick.domain.result import Row, ToolResult
from tick.domain.visual import Column, Table, TableRow
from tick.visuals.cells import CUT, MOST_ROWS, figure, word

_TITLES = {
    "dev_wallets": "Dev",
    "dev_launches": "Other launches",
    "washers": "Wash traders",
    "spot": "Spot balances",
}
# Flags that are news only when they are raised.
_ALARMS = {
    "removed": "Liquidity removed",
    "avoid": "Avoid this pool",
    "copycat": "Copies another token's name",
}
_RISKS: dict[str | None, str] = {"high": "High risk", "caution": "Caution"}


def table(result: ToolResult, name: str) -> Table | None:
    rows = result.data[name][:MOST_ROWS]
    filled = {key for row in rows for key, cell in row.items() if cell is not None}
    in_order = dict.fromkeys(key for row in rows for key in row)
    keys = [key for key in in_order if key in filled and key not in _ALARMS]
    if not keys:
        return None
    return Table(
        title=_TITLES.get(name) or _in_words(name),
        subject=result.subject,
        caption=CUT if result.data[name][MOST_ROWS:] else "",
        columns=[_column(key, rows) for key in keys],
        rows=[
            TableRow(cells=list(map(row.get, keys)), chain=word(row, "chain"), alarms=_alarms(row))
            for row in rows
        ],
    )


def _column(key: str, rows: list[Row]) -> Column:
    labels = {cell.label for row in rows if (cell := figure(row, key))}
    mixed = len(labels) > 1
    return Column(title=_in_words(key) if mixed or not labels else labels.pop(), mixed=mixed)


def _alarms(row: Row) -> list[str]:
    raised = [words for key, words in _ALARMS.items() if row.get(key) is True]
    return raised + list(filter(None, [_RISKS.get(word(row, "risk"))]))


def _in_words(key: str) -> str:
    return key.removesuffix("_usd").replace("_", " ").replace("pnl", "profit").capitalize()
