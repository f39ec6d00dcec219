"""Decides when a figure needs its own label, or its owner's name, printed beside it."""

from collections.abc import Sequence

import regex

from tick.agent.guard.assurances import assurance_faults
from tick.agent.ledger import Entry
from tick.domain.figure import USER, Subject, Unit

_CLAUSE_BREAK = regex.compile(
    r"[,;:()\u2013\u2014]| - |\b(?:and|but|while|whereas|or|not|unlike|than|versus|vs)\b"
)
_FILLER = frozenset({"a", "an", "the", "of", "in", "on", "to", "for", "by", "per", "at", "share"})
_SAME_MEANING = {
    "sale": "sell",
    "sold": "sell",
    "bought": "buy",
    "purchase": "buy",
    "lose": "loss",
    "lost": "loss",
    "ten": "10",
}


def is_named(entry: Entry, before: str, after: str | None) -> bool:
    """Whether the figure's clause says what it measures. `after` is None when another figure
    follows with no break, since the words between may belong to either."""
    figure = entry.figure
    if figure.assumed or figure.source == USER:
        return False
    if figure.unit is Unit.NAME:
        # A token called SAFE or 100X must read as a name.
        return figure.value.isalpha() and not any(assurance_faults(figure.value.lower(), ()))
    if entry.finding and entry.key == entry.finding.key("address") and not before.strip():
        return True
    near = _CLAUSE_BREAK.split(before.rstrip(" :("))[-1]
    clause = _stems(f"{near} {_CLAUSE_BREAK.split(after or '')[0]}")
    own = _stems(figure.label)
    siblings = entry.finding.result.figures.values() if entry.finding else ()
    others = (_stems(sibling.label) for sibling in siblings if sibling.unit is not Unit.NAME)
    return own <= clause and not any(other <= clause and not other <= own for other in others)


def ends_its_clause(after: str) -> bool:
    return bool(_CLAUSE_BREAK.search(after))


def names_only(subject: Subject, among: Sequence[Subject], words: str, cited: list[Entry]) -> bool:
    """Whether the sentence so far names this subject and no other that the answer is about."""
    values = {entry.figure.value for entry in cited} | set(regex.findall(r"\w+", words))
    named = {other.identity for other in among if values & {other.address, other.name}}
    return named == {subject.identity}


def _stems(text: str) -> frozenset[str]:
    words = (_SAME_MEANING.get(word, word) for word in regex.findall(r"\w+", text.lower()))
    stems = (regex.sub(r"(?<=\w{3})(?:ing|ed|es|(?<!s)s|e)$", "", word) for word in words)
    return frozenset(_SAME_MEANING.get(stem, stem) for stem in stems) - {"shar"} - _FILLER
