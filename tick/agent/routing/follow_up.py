"""Routes a question about the subject that the conversation was last about."""

import re
from collections.abc import Sequence

from tick.agent import topics
from tick.agent.calls import CALLS_A_ROUND, ToolRequest
from tick.agent.ledger import ToolRun
from tick.agent.phrasing import has_expired
from tick.agent.routing.message import ParsedMessage
from tick.agent.routing.names import has_a_strange_word
from tick.agent.routing.route import Route, RouteKind
from tick.agent.routing.tool_choice import missing_requests, token_call, wallet_call, wallet_calls

_REFERS_BACK = re.compile(
    r"\b(it|its|this|that|they|them|these|those|token|coin|wallet|both|why|more|details?|explain"
    r"|really|sure|else|ok|okay|good|bad|better|worse|verdict|stamp|summary)\b|^(so|and|how|what|)$"
)


def named_in(words: str, shown: Sequence[ToolRun]) -> list[ToolRun]:
    names = set(re.findall(r"\w+", words))
    return [found for found in shown if (found.result.subject.name or "").lower() in names]


def follow_up(parsed: ParsedMessage, shown: Sequence[ToolRun]) -> Route:
    words, chain = parsed.words, parsed.chain
    on_chain = [tool_run for tool_run in shown if chain and tool_run.result.subject.chain == chain]
    subject = shown[0].result.subject
    if chain and not on_chain and subject.address and subject.kind in ("token", "wallet"):
        ask = token_call if subject.kind == "token" else wallet_call
        return Route(RouteKind.CHECK, words, [ask(subject.address, chain, words)])
    if chain and not on_chain and subject.kind in ("seller", "agent"):
        call = shown[0].call
        return Route(
            RouteKind.CHECK, words, [ToolRequest(call.tool, call.arguments | {"chain": chain})]
        )
    about = on_chain or named_in(words, shown) or shown
    names = re.findall(r"\w+", " ".join(f.result.subject.name or "" for f in shown).lower())
    is_doubtful = subject.kind == "token" and not chain and has_a_strange_word(words, names)
    further = [] if is_doubtful else missing_requests(words, about)[:CALLS_A_ROUND]
    if further and subject.kind == "wallet":
        # A verdict stays in view, and so stays fresh; holdings or flows are not told twice.
        about = [tool_run for tool_run in about if tool_run.result.stamp]
    elif further and subject.kind != "token":
        about = []
    is_understood = further or on_chain or _is_understood(words, about)
    kind = RouteKind.CHECK if is_understood and not is_doubtful else RouteKind.OPEN
    about = about[: CALLS_A_ROUND - len(further)]
    again = topics.asks_again(words)
    stale = [
        tool_run
        for tool_run in about
        if tool_run.result.subject.kind != "calculation" and (again or has_expired(tool_run))
    ]
    requests = [*map(_same_call, stale), *further]
    reused = [found for found in about if found not in stale]
    return Route(kind, words, requests, reused, is_unrelated=kind is RouteKind.OPEN)


def _is_understood(words: str, about: Sequence[ToolRun]) -> bool:
    rules = (topics.checks_asked, topics.figures_asked, topics.asks_again, topics.asks_of_risk)
    return bool(
        any(rule(words) for rule in (*rules, topics.asks_what_is_unknown, topics.asks_for_advice))
        or _REFERS_BACK.search(words)
        or named_in(words, about)
        or wallet_calls("", None, words)
        or any(topics.figures_named(words, tool_run.result.figures) for tool_run in about)
    )


def _same_call(tool_run: ToolRun) -> ToolRequest:
    """Repeat a call on the chain where its subject was found, so that the subject stays the
    same."""
    subject = tool_run.result.subject
    pinned = {"chain": subject.chain} if subject.chain and subject.kind == "token" else {}
    return ToolRequest(tool_run.call.tool, tool_run.call.arguments | pinned, fresh=True)
