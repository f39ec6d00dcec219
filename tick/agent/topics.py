"""Finds which checks and figures a user's question asks about."""

import re
from collections.abc import Mapping
from functools import cache

from tick.domain.figure import Figure
from tick.tools.check_registry import check_kinds

# "Has the dev sold?" does not ask for a test sale, nor "is the volume real?" about copycats.
_OVERRULED_BY = {"sell": ("dev", "bundle"), "impersonation": ("wash", "payers", "feedback")}
POWERS = ("mint", "seize", "restrict", "upgrade")
_FIGURES = {
    "supply": r"supply|how many tokens",
    "name": r"\bname|called",
    "symbol": r"symbol|ticker",
    "decimals": r"decimals",
    "price_usd": r"price|worth|cost",
    "market_value_usd": r"market ?(cap|value)|\bmcap\b|\bfdv\b|worth",
    "age": r"how old|\bage\b|when was",
    "volume_usd": r"volume",
}
_RISK = re.compile(r"safe|legit|scam|\brug|risk|dangerous|honey ?pot|exposed|^check( it)?$")
_OWN_WALLET = re.compile(
    r"^(is|check|scan) my (wallet|address|account)|\bam i exposed"
    r"|\bmy (approvals|allowances|portfolio|holdings)"
)
_SEARCH = re.compile(
    r"\b(search|find(?! out)|look (\w+ )?up|look for|candidates|busca\w*|(re)?cherche[rz]?"
    r"|suche?)\b|\u641c"
)
_REPORT = re.compile(
    r"(full|a|the|token|risk) report|^report( on| for|$)|everything|in depth|deep dive"
)
_DRAINED = re.compile(
    r"\b(i|we|my [\w ]{1,20}?)('ve)? (\w+ )?(was|were|got|been|is|are|getting) (just |being )?"
    r"(drained|hacked|stolen|swept|emptied|compromised|phished)|(drained|hacked|emptied|stole) my"
)
_AGAIN = re.compile(r"again\b|re-?check|refresh|update|\bnow\b|retry|changed")
_TELLS_NO_FIGURE_APART = {
    "what",
    "with",
    "from",
    "that",
    "this",
    "each",
    "token",
    "tokens",
    "found",
}
_UNKNOWNS = re.compile(r"(not|n't)( be| you)? (check|read)|unknown|not yet|missing")
_ADVICE = re.compile(
    r"(should|shall) (i|we)( \w+)? (buy|ape|invest|sell|hold|get in|long|short)"
    r"|worth (buying|investing|it|a buy)|good (buy|investment|entry|time to)|buy or (not|sell)"
    r"|(would|do) you (buy|recommend)|will (it|this|\S+) (moon|pump|go up|rise)|price prediction"
)


@cache
def _questions() -> dict[str, re.Pattern[str]]:
    return {kind.id: re.compile(kind.question) for kind in check_kinds().values() if kind.question}


def checks_asked(words: str) -> list[str]:
    asked = [check_id for check_id, rule in _questions().items() if rule.search(words)]
    if re.search(r"control|authorit|powers?\b|admin|\bowner\b", words) and not asked:
        return list(POWERS)
    return [one for one in asked if set(asked).isdisjoint(_OVERRULED_BY.get(one, ()))]


def figures_asked(words: str) -> list[str]:
    return [key for key, rule in _FIGURES.items() if re.search(rule, words)]


def figures_named(words: str, figures: Mapping[str, Figure]) -> list[str]:
    """Return the keys of the figures whose labels share the most words with the question."""
    asked = set(re.findall(r"[a-z]{4,}", words)) - _TELLS_NO_FIGURE_APART
    shared = {key: len(asked & set(f.label.lower().split())) for key, f in figures.items()}
    most = max(shared.values(), default=0)
    return [key for key, count in shared.items() if count and count == most]


def asks_again(words: str) -> bool:
    return bool(_AGAIN.search(words))


def asks_what_is_unknown(words: str) -> bool:
    return bool(_UNKNOWNS.search(words))


def asks_for_advice(words: str) -> bool:
    return bool(_ADVICE.search(words))


def asks_of_risk(words: str) -> bool:
    return bool(_RISK.search(words))


def asks_for_a_search(words: str) -> bool:
    return bool(_SEARCH.search(words))


def asks_for_a_report(words: str) -> bool:
    return bool(_REPORT.search(words))


def asks_for_a_sum(words: str) -> bool:
    return bool(re.search(r"\$\d|(?<![\w-])\d.* \$?\d|calculate|compound", words))


def asks_of_own_wallet(words: str) -> bool:
    return bool(_OWN_WALLET.search(words)) or says_drained(words)


def says_drained(words: str) -> bool:
    return bool(_DRAINED.search(words))
