"""A question about what the conversation was last about."""

import re
from collections.abc import Sequence

from tick.agent import topics
from tick.agent.calls import CALLS_A_ROUND, Wanted
from tick.agent.ledger import Finding
from tick.agent.phrasing import has_expired
from tick.agent.routing.reading import Reading
from tick.agent.routing.route import Kind, Route
from tick.agent.routing.tool_choice import call_on, token_call, wallet_call, wallet_tool_asked
from tick.domain.check import Status

AGAIN = re.compile(r"again|re-?check|refresh|update|\bnow\b|retry|changed")
_DEEPER = {"bundle": "bundle_check", "dev": "dev_check", "wash": "wash_check"}
_MAPS_HOLDERS = {"token_holders", "token_report"}


def named_in(words: str, shown: Sequence[Finding]) -> list[Finding]:
    names = set(re.findall(r"\w+", words))
    return [found for found in shown if (found.result.subject.name or "").lower() in names]


def follow_up(reading: Reading, shown: Sequence[Finding]) -> Route:
    words, chain = reading.words, reading.chain
    on_chain = [finding for finding in shown if chain and finding.result.subject.chain == chain]
    subject = shown[0].result.subject
    if chain and not on_chain and subject.address and subject.kind in ("token", "wallet"):
        call = token_call if subject.kind == "token" else wallet_call
        return Route(Kind.CHECK, words, [call(subject.address, chain, words)])
    about = on_chain or named_in(words, shown) or shown
    deeper = _deeper(words, about)[:CALLS_A_ROUND]
    if deeper and subject.kind == "wallet":
        return Route(Kind.CHECK, words, deeper)
    about = about[: CALLS_A_ROUND - len(deeper)]
    again = bool(AGAIN.search(words))
    stale = [
        finding
        for finding in about
        if finding.result.subject.kind != "calculation" and (again or has_expired(finding))
    ]
    wanted = [*map(_same_call, stale), *deeper]
    return Route(Kind.CHECK, words, wanted, [found for found in about if found not in stale])


def _deeper(words: str, about: Sequence[Finding]) -> list[Wanted]:
    """Calls for what the question asks and the results so far do not hold."""
    subject = about[0].result.subject
    results = [f.result for f in about if f.result.subject.identity == subject.identity]
    if len(results) < len(about) or not subject.address:
        return []
    ran = {result.tool for result in results}
    if subject.kind == "wallet":
        tool = wallet_tool_asked(words) or ("wallet_risk" if topics.asks_of_risk(words) else None)
        return (
            [wallet_call(subject.address, subject.chain, words)] if tool and tool not in ran else []
        )
    if subject.kind != "token":
        return []
    read = {c.id for r in results for c in r.checks if c.status is not Status.NOT_APPLICABLE}
    asked = topics.checks_asked(words)
    tools = [_DEEPER[topic] for topic in asked if topic in _DEEPER and topic not in read]
    if "report" in words:
        tools = ["token_report"]
    elif "concentration" in asked and not ran & _MAPS_HOLDERS:
        tools.append("token_holders")
    elif not any(result.unknown_core or "sell" in read for result in results) and not tools:
        tools = ["token_risk"] if topics.asks_of_risk(words) or set(asked) - read else []
    return [call_on(tool, subject.address, subject.chain) for tool in tools if tool not in ran]


def _same_call(finding: Finding) -> Wanted:
    """Pinned to the chain where it was found, so that the subject stays the same."""
    subject = finding.result.subject
    pinned = {"chain": subject.chain} if subject.chain and subject.kind == "token" else {}
    return Wanted(finding.call.tool, finding.call.arguments | pinned, fresh=True)
