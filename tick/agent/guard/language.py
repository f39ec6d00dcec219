"""Tells English from the rest. The other rules can only read English."""

from collections.abc import Container, Iterator
from functools import cache

import regex

from tick.agent.guard.literals import without_names

_FOREIGN_CHARACTER = regex.compile(r"[^\x20-\x7e\u2013\u2014\ue000\ue001\p{N}\p{Sc}]")
_WORD = regex.compile(r"[A-Za-z]+(?:'[a-z]+)?")
_JARGON = regex.compile(
    r"(un|re|de|non)?(block|on|off|cross|meme|stable|alt|time|white|allow|rug|pre|multi|crypto"
    r"|perp|sell|mint|deploy|upgrad|swap|meta|launch|main|test|lev|dex|defi|nft|dev|app|gas|sol"
    r"|analys|behaviou|authoris|recognis|centralis|tokeni[sz]|annuali[sz]|liquidat|drawdown|vest)"
    r"(chain|coin|lock|list|pull|sig|currency|data|pad|net|less|e|r)?(s|d|ed|er|ers|ing|able)?"
)
# Whole sentences are caught by their share of unknown words; these do harm alone.
_FOREIGN_ASSURANCES = regex.compile(
    r"segur[oa]|sicur[oa]|sicher|veilig|aman|fiable|confiable|legitim[oa]|garantizado|compra"
    r"|kaufen|achetez"
)


def language_faults(sentence: str) -> Iterator[str]:
    if match := _FOREIGN_CHARACTER.search(sentence):
        yield f"{match[0]!a} is not English. Answer in English, without accents or emoji."
        return
    words = _WORD.findall(without_names(sentence))
    # Past the first word, capitals mark names, which no dictionary holds.
    common = [word.lower() for n, word in enumerate(words) if word.islower() or not n]
    if len(common) < len(words) / 3:
        common = [word.lower() for word in words]
    unknown = [word for word in common if word not in _english() and not _JARGON.fullmatch(word)]
    if (len(unknown) > 1 and len(unknown) >= len(common) / 4) or any(
        _FOREIGN_ASSURANCES.fullmatch(word.lower()) for word in words
    ):
        yield "That is not English. Answer in English, whatever language the user writes."


@cache
def _english() -> Container[str]:
    from spellchecker import SpellChecker

    return frozenset(SpellChecker(language="en").word_frequency.dictionary)
