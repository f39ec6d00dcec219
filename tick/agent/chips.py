"""The next questions that the narrator offers. Each is one that it can answer."""

from collections.abc import Sequence

from tick.agent import candidates, topics
from tick.agent.guard.draft import MOST_FOLLOW
from tick.agent.ledger import Finding
from tick.agent.routing.route import Route
from tick.domain.check import Status

_STARTERS = ("What can you do?", "What is a honeypot?", "What do the stamps mean?")
_BY_CHECK = {
    "sell": "Can I sell it?",
    "concentration": "Who holds it?",
    "mint": "Who controls it?",
    "liquidity": "Is the liquidity locked?",
}
_BY_WALLET_TOOL = {
    "wallet_risk": "Is it exposed?",
    "wallet_holdings": "What does it hold?",
    "wallet_flows": "Where did the money go?",
    "wallet_events": "What happened this week?",
}
_LONGEST_TICKER = 12


def opening_chips(route: Route) -> list[str]:
    if route.name and route.name.isalpha() and len(route.name) <= _LONGEST_TICKER:
        return [f"Search for {route.name.upper()}"]
    if topics.asks_of_own_wallet(route.words):
        return []
    return [starter for starter in _STARTERS if starter.lower()[:-1] != route.words]


def chips_after(evidence: Sequence[Finding], words: str) -> list[str]:
    result, asked = evidence[0].result, topics.checks_asked(words)
    follow = []
    if result.tool == candidates.SEARCH:
        places = candidates.PLACES[: len(candidates.listed(evidence[0]))]
        follow = [f"Check the {place} one" for place in places]
    elif result.subject.kind == "wallet":
        ran = {finding.result.tool for finding in evidence}
        follow = [line for tool, line in _BY_WALLET_TOOL.items() if tool not in ran]
    elif result.subject.kind == "token":
        told = {*asked, *(check.id for check in result.warnings[:1])}
        decided = {check.id for check in result.checks if check.status is not Status.UNKNOWN}
        follow = [line for topic, line in _BY_CHECK.items() if topic in decided - told]
    if result.stamp and result.unknown_core and not topics.asks_what_is_unknown(words):
        follow.insert(MOST_FOLLOW - 1, "What was not checked?")
    return follow[:MOST_FOLLOW]
