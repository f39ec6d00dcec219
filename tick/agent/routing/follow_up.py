"""A question about what the conversation was last about."""

import re
from collections.abc import Sequence

from tick.agent import topics
from tick.agent.calls import CALLS_A_ROUND, Wanted
from tick.agent.ledger import Finding
from tick.agent.phrasing import has_expired
from tick.agent.routing.deeper import deeper
from tick.agent.routing.other_subject import has_a_strange_word
from tick.agent.routing.reading import Reading
from tick.agent.routing.route import Kind, Route
from tick.agent.routing.tool_choice import token_call, wallet_call, wallet_calls

_REFERS_BACK = re.compile(
    r"\b(it|its|this|that|they|them|these|those|token|coin|wallet|both|why|more|details?|explain"
    r"|really|sure|else|ok|okay|good|bad|better|worse|verdict|stamp|summary)\b|^(so|and|how|what|)$"
)


def named_in(words: str, shown: Sequence[Finding]) -> list[Finding]:
    names = set(re.findall(r"\w+", words))
    return [found for found in shown if (found.result.subject.name or "").lower() in names]


def follow_up(reading: Reading, shown: Sequence[Finding]) -> Route:
    words, chain = reading.words, reading.chain
    on_chain = [finding for finding in shown if chain and finding.result.subject.chain == chain]
    subject = shown[0].result.subject
    if chain and not on_chain and subject.address and subject.kind in ("token", "wallet"):
        ask = token_call if subject.kind == "token" else wallet_call
        return Route(Kind.CHECK, words, [ask(subject.address, chain, words)])
    if chain and not on_chain and subject.kind in ("seller", "agent"):
        call = shown[0].call
        return Route(Kind.CHECK, words, [Wanted(call.tool, call.arguments | {"chain": chain})])
    about = on_chain or named_in(words, shown) or shown
    names = re.findall(r"\w+", " ".join(f.result.subject.name or "" for f in shown).lower())
    is_doubtful = subject.kind == "token" and not chain and has_a_strange_word(words, names)
    further = [] if is_doubtful else deeper(words, about)[:CALLS_A_ROUND]
    if further and subject.kind == "wallet":
        # A verdict stays in view, and so stays fresh; holdings or flows are not told twice.
        about = [finding for finding in about if finding.result.stamp]
    elif further and subject.kind != "token":
        about = []
    is_understood = further or on_chain or _is_understood(words, about)
    kind = Kind.CHECK if is_understood and not is_doubtful else Kind.OPEN
    about = about[: CALLS_A_ROUND - len(further)]
    again = topics.asks_again(words)
    stale = [
        finding
        for finding in about
        if finding.result.subject.kind != "calculation" and (again or has_expired(finding))
    ]
    wanted = [*map(_same_call, stale), *further]
    reused = [found for found in about if found not in stale]
    return Route(kind, words, wanted, reused, unread=kind is Kind.OPEN)


def _is_understood(words: str, about: Sequence[Finding]) -> bool:
    rules = (topics.checks_asked, topics.figures_asked, topics.asks_again, topics.asks_of_risk)
    return bool(
        any(rule(words) for rule in (*rules, topics.asks_what_is_unknown, topics.asks_for_advice))
        or _REFERS_BACK.search(words)
        or named_in(words, about)
        or wallet_calls("", None, words)
        or any(topics.figures_named(words, finding.result.figures) for finding in about)
    )


def _same_call(finding: Finding) -> Wanted:
    """Pinned to the chain where it was found, so that the subject stays the same."""
    subject = finding.result.subject
    pinned = {"chain": subject.chain} if subject.chain and subject.kind == "token" else {}
    return Wanted(finding.call.tool, finding.call.arguments | pinned, fresh=True)
