"""Tells English words, including the jargon of crypto, from others."""

from collections import Counter
from functools import cache

import regex

from tick.prompts import data

_EVERYDAY = 4_000


@cache
def form(name: str) -> "regex.Pattern[str]":
    """Return one of the forms of words in `prompts/guard.toml`."""
    return regex.compile("".join(data("guard")["forms"][name]))


def is_english(word: str) -> bool:
    """Return whether a lower-case word is English or crypto jargon."""
    return word in _ranks() or bool(form("jargon").fullmatch(word))


def is_everyday(word: str) -> bool:
    """Return whether it is among the commonest English words."""
    return _ranks().get(word, _EVERYDAY) < _EVERYDAY


@cache
def _ranks() -> dict[str, int]:
    from spellchecker import SpellChecker

    uses = Counter(SpellChecker(language="en").word_frequency.dictionary).most_common()
    return {word: min(rank, _EVERYDAY) for rank, (word, _) in enumerate(uses)}
