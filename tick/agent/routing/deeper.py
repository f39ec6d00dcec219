"""Calls for what a question asks and the results so far do not hold."""

from collections.abc import Sequence

from tick.agent import topics
from tick.agent.calls import Wanted
from tick.agent.ledger import Finding
from tick.agent.routing.tool_choice import call_on, wallet_calls
from tick.domain.check import Status
from tick.domain.perp import EXCHANGE
from tick.domain.result import ToolResult

_OWN_TOOL = {"bundle": "bundle_check", "dev": "dev_check", "wash": "wash_check"}
_MAPS_HOLDERS = {"token_holders", "token_report"}


def deeper(words: str, about: Sequence[Finding]) -> list[Wanted]:
    """Nothing, unless all the results are about one token or wallet."""
    subjects = {finding.result.subject.identity for finding in about}
    if len(subjects) != 1:
        return []
    subject = about[0].result.subject
    kind, chain, address = subject.kind, subject.chain, subject.address
    if not address or kind == "market" or chain == EXCHANGE:
        return []
    if kind == "token":
        tools = _token_tools(words, [finding.result for finding in about])
        return [call_on(tool, address, chain) for tool in tools]
    ran = [(finding.call.tool, finding.call.arguments.get("hours")) for finding in about]
    # "Is it legit?" after a seller's check is about its sales, and not about its approvals.
    asked = wallet_calls(address, chain, words, by_risk=kind == "wallet")
    return [one for one in asked if (one.tool, one.arguments.get("hours")) not in ran]


def _token_tools(words: str, results: Sequence[ToolResult]) -> list[str]:
    ran = {result.tool for result in results}
    if "token_report" in ran:
        return []
    if topics.asks_for_a_report(words):
        return ["token_report"]
    read = {c.id for r in results for c in r.checks if c.status is not Status.NOT_APPLICABLE}
    asked = topics.checks_asked(words)
    tools = [_OWN_TOOL[topic] for topic in asked if topic in _OWN_TOOL and topic not in read]
    if "concentration" in asked and not ran & _MAPS_HOLDERS:
        tools.append("token_holders")
    elif not any(result.unknown_core or "sell" in read for result in results) and not tools:
        tools = ["token_risk"] if topics.asks_of_risk(words) or set(asked) - read else []
    return [tool for tool in tools if tool not in ran]
