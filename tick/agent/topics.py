"""Which checks and figures a question asks about. These read users, not the model."""

import re

_CHECKS = {
    "sell": r"sell(?!\w* tax)|sold(?! ?\?)|honey ?pot|exit|cash out|get out|round.?trip",
    "tax": r"tax|\bfees?\b",
    "mint": r"\bmint|inflat|print more|create more",
    "seize": r"seiz|delegate|take (my|the|your)|burn my|confiscat|steal",
    "restrict": r"freez|frozen|black.?list|paus|\bblock(ed)? |hook|restrict",
    "upgrade": r"upgrad|proxy|renounc|change the (code|contract|rules)",
    "liquidity": r"liquid|\blp\b|locked|\bpools?\b|depth",
    "concentration": r"who holds|holders?|bubble|linked|whale"
    r"|concentrat|distribut|who owns|top.?(10|ten)|owners",
    "impersonation": r"fake|\breal\b|official|copy|imperson|genuine",
    "bundle": r"bundl|snip|insider|launch",
    "dev": r"\bdevs?\b|developer|deployer|creator|team|who (made|created)",
    "wash": r"\bwash|(fake|real) volume|volume (is )?(fake|real)",
    "approvals": r"approv|allowance|revoke",
    "delegation": r"delegation|7702",
    "poisoning": r"poison|look-?alike",
    "drain": r"drain|sweep",
    "sanctions": r"sanction|ofac",
}
_POWERS = ("mint", "seize", "restrict", "upgrade")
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
_RISK = re.compile(r"safe|legit|scam|\brug|risky|dangerous|honey ?pot|exposed|^check")
_DRAINED = re.compile(
    r"\b(i|we|my [\w ]{1,20}?)('ve)? (\w+ )?(was|were|got|been|is|are|getting) (just |being )?"
    r"(drained|hacked|stolen|swept|emptied|compromised|phished)|(drained|hacked|emptied|stole) my"
)
_UNKNOWNS = re.compile(r"(not|n't)( be| you)? (check|read)|unknown|not yet|missing")
_ADVICE = re.compile(
    r"(should|shall) (i|we)( \w+)? (buy|ape|invest|sell|hold|get in|long|short)"
    r"|worth (buying|investing|it|a buy)|good (buy|investment|entry|time to)|buy or (not|sell)"
    r"|(would|do) you (buy|recommend)|will (it|this|\S+) (moon|pump|go up|rise)|price prediction"
)


def checks_asked(words: str) -> list[str]:
    asked = [check_id for check_id, rule in _CHECKS.items() if re.search(rule, words)]
    if re.search(r"control|authorit|powers?\b|admin|\bowner\b", words) and not asked:
        return list(_POWERS)
    return asked


def figures_asked(words: str) -> list[str]:
    return [key for key, rule in _FIGURES.items() if re.search(rule, words)]


def asks_what_is_unknown(words: str) -> bool:
    return bool(_UNKNOWNS.search(words))


def asks_for_advice(words: str) -> bool:
    return bool(_ADVICE.search(words))


def asks_of_risk(words: str) -> bool:
    return bool(_RISK.search(words))


def asks_for_a_search(words: str) -> bool:
    return bool(
        re.search(r"search|find|look (up|for)|candidates|busca|cherch|such[e ]|\u641c", words)
    )


def says_drained(words: str) -> bool:
    return bool(_DRAINED.search(words))
