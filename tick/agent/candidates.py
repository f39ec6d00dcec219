"""The candidates of a token search. Code lists them, and only the user chooses one."""

from collections.abc import Iterator

from tick.agent.ledger import Piece, ToolRun
from tick.agent.phrasing import Phrasing
from tick.domain.figure import Figure, Subject

SEARCH = "token_search"
_PLACES = ("first", "second", "third", "fourth", "fifth")
_TOLD = {"liquidity_usd": ", liquidity ", "age": ", at least "}
_MARKS = {"official": ", the issuer's own", "copycat": ", bearing another token's name"}


def listed(search: ToolRun) -> list[Subject]:
    cells = (row["address"] for row in search.result.data.get("candidates", [])[: len(_PLACES)])
    return [cell.subject for cell in cells if isinstance(cell, Figure) and cell.subject]


def chips(count: int | None = None) -> list[str]:
    return [f"Check the {place} one" for place in _PLACES[:count]]


def candidate_lines(search: ToolRun, phrasing: Phrasing) -> Iterator[list[Piece]]:
    for at, token in enumerate(listed(search)):
        row = search.result.data["candidates"][at]
        line: list[Piece] = [f"{_PLACES[at].capitalize()}: ", *phrasing.name_of(token)]
        for column, words in _TOLD.items():
            if (name := f"candidates.{at + 1}.{column}") in search.figures:
                line += [words, search.entry(name), " old" if column == "age" else ""]
        yield [*line, *(words for mark, words in _MARKS.items() if row[mark]), "."]
