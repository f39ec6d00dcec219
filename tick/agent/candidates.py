"""The candidates of a token search. Code lists them, and only the user chooses one."""

import re
from collections.abc import Iterator

from tick.agent.ledger import Piece, ToolRun
from tick.agent.phrasing import Phrasing
from tick.domain.figure import Figure, Subject

SEARCH = "token_search"
PLACES = ("first", "second", "third", "fourth", "fifth")
_PLACE = re.compile(
    rf"(?:^|\bthe |\bcheck )(?:({'|'.join(PLACES)})|([1-5])(?:st|nd|rd|th))"
    r"(?: one| token| candidate|$)"
    r"|^(?:check )?(?:number |no\.? ?|#)?([1-5])$"
)
_THE_ONLY_ONE = re.compile(
    r"(yes|(check|is) (it|that|this))\b|(check |is )?the (one on \w+|\w+ one)"
)
_TOLD = {"liquidity_usd": ", liquidity ", "age": ", at least "}


def listed(search: ToolRun) -> list[Subject]:
    cells = (row["address"] for row in search.result.data.get("candidates", [])[: len(PLACES)])
    return [cell.subject for cell in cells if isinstance(cell, Figure) and cell.subject]


def candidate_lines(search: ToolRun, phrasing: Phrasing) -> Iterator[list[Piece]]:
    for number, (place, token) in enumerate(zip(PLACES, listed(search), strict=False), 1):
        row = search.result.data["candidates"][number - 1]
        line: list[Piece] = [f"{place.capitalize()}: ", *phrasing.name_of(token)]
        for column, words in _TOLD.items():
            if (name := f"candidates.{number}.{column}") in search.figures:
                line += [words, search.entry(name), " old" if column == "age" else ""]
        marks = {"official": ", the issuer's own", "copycat": ", bearing another token's name"}
        yield [*line, *(words for mark, words in marks.items() if row[mark]), "."]


def chosen(search: ToolRun, words: str, chain: str | None) -> Subject | None:
    """Return the candidate that the user picks: by its place in the list, by its chain, or as "it"
    when there is only one."""
    tokens = listed(search)
    if match := _PLACE.search(words):
        index = PLACES.index(match[1]) if match[1] else int(match[2] or match[3]) - 1
        return tokens[index] if index < len(tokens) else None
    fitting = [token for token in tokens if chain in (None, token.chain)]
    is_meant = _THE_ONLY_ONE.match(words)
    return fitting[0] if len(fitting) == 1 and is_meant else None
