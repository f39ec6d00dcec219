"""Checks that the words beside a figure leave its unit alone, and say what it measures."""

from collections.abc import Sequence
from decimal import Decimal

import regex

from tick.agent.english import form
from tick.agent.guard.draft import GuardError
from tick.agent.ledger import LedgerEntry
from tick.domain.figure import USER, Figure, Subject, Unit
from tick.prompts import data

_WITH_WORDS = (Unit.PERCENT, Unit.USD, Unit.SECONDS, Unit.AMOUNT, Unit.COUNT)
NUMERIC = (*_WITH_WORDS, Unit.NUMBER)
_BEFORE_A_NOUN = regex.compile(r"^$|\b(?:of|for|in|on|than) $")
_LABELS = data("guard")["labels"]


def without_doubled_units(before: str, entry: LedgerEntry, after: str) -> tuple[str, str]:
    """Return the words on each side of a figure, without a sign or unit that the figure carries
    itself. Raise GuardError for a different unit or a scale. `after` ends in FIGURE if another
    numeric figure comes next."""
    figure, prefix = entry.figure, form("prefix").search(before)
    assert prefix is not None  # The pattern matches the empty string.
    sign, currency = prefix["sign"], (prefix["currency"] or "").upper()
    if figure.unit in NUMERIC:
        is_dollars = figure.unit is Unit.USD and regex.search(r"\$|USD", currency)
        is_turned = sign and (sign != "+") != (Decimal(figure.value) < 0)
        rest = _without_suffix(figure, after)
        if rest is not None and (is_dollars or not currency) and not is_turned:
            return before[: prefix.start()], rest
    elif figure.unit is Unit.NAME or not currency:
        return before[: len(before) - len(currency)], after
    raise GuardError(
        f"{{{{{entry.key}}}}} carries its own sign and unit ({figure.unit}). "
        "Put no sign, unit, scale or second key against it."
    )


def _without_suffix(figure: Figure, after: str) -> str | None:
    """Return None if the words after the figure change it."""
    for unit, suffix in ((u, found[0]) for u in _WITH_WORDS if (found := form(u).match(after))):
        is_noun = unit in (Unit.AMOUNT, Unit.COUNT)
        is_same = unit is not Unit.SECONDS or suffix[1:].rstrip("s") in figure.display
        if figure.unit is unit and is_same and not is_noun:
            return _without_suffix(figure, after[len(suffix) :])
        # Nouns, not signs: they stay, on a figure that has no unit of its own.
        is_bare = figure.unit in (Unit.COUNT, Unit.NUMBER) and unit not in (Unit.PERCENT, Unit.USD)
        if not (is_bare or (is_noun and figure.unit is unit)):
            return None
    return None if form("scale").match(after) else after


def is_named(entry: LedgerEntry, before: str, after: str, *, is_last: bool) -> bool:
    """Whether the figure's clause says what it measures. Where another figure follows with no
    break, the words between may belong to either, and do not count."""
    figure, run = entry.figure, entry.tool_run
    if figure.assumed or figure.source == USER:
        return False
    if figure.unit is Unit.NAME:
        # A token called SAFE or 100X must read as a name.
        return figure.value.isalpha() and bool(_BEFORE_A_NOUN.search(before))
    if run and entry.key == run.key("address") and not before.strip():
        return True
    near, *further = form("label_break").split(after)
    lead = form("label_break").split(before.rstrip(" :("))[-1]
    clause, own = _stems(f"{lead} {near if further or is_last else ''}"), _stems(figure.label)
    siblings = run.result.figures.values() if run else ()
    others = (_stems(sibling.label) for sibling in siblings if sibling.unit is not Unit.NAME)
    return own <= clause and not any(other <= clause and not other <= own for other in others)


def only_names(sentence: str, cited: Sequence[LedgerEntry]) -> bool:
    """Return whether the sentence says no more than its figures' labels do."""
    own = _stems(" ".join(entry.figure.label for entry in cited))
    return bool(cited) and _stems(sentence) <= own.union(_LABELS["linking"])


def needs_owner(
    entry: LedgerEntry, subjects: Sequence[Subject], words: str, cited: Sequence[LedgerEntry]
) -> bool:
    """Whether it must be said whose the figure is. Of several subjects, `words`, the sentence so
    far, must name its own and no other."""
    subject, figure = entry.subject, entry.figure
    if subject is None or subject.kind == "calculation" or figure.source == USER:
        return False
    if figure.unit in (Unit.NAME, Unit.ADDRESS) and figure.value in (subject.name, subject.address):
        return False
    among = {s.identity: s for s in (*subjects, *(e.figure.subject for e in cited)) if s}
    values = {each.figure.value for each in cited} | set(regex.findall(r"\w+", words))
    named = {identity for identity, other in among.items() if values & {other.address, other.name}}
    return len(among) > 1 and named != {subject.identity}


def _stems(text: str) -> set[str]:
    words = (_LABELS["same"].get(word, word) for word in regex.findall(r"\w+", text.lower()))
    stems = (regex.sub(r"(?<=\w{3})(?:ing|ed|es|(?<!s)s|e)$", "", word) for word in words)
    return {_LABELS["same"].get(stem, stem) for stem in stems}.difference(_LABELS["filler"])
