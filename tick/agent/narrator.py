"""Writes the answer without a model, from the same results."""

from collections.abc import Iterator, Sequence

from tick.agent import knowledge, topics
from tick.agent.ledger import Entry, Finding, Piece
from tick.agent.phrasing import Body, Phrasing, joined
from tick.agent.routing.route import Kind, Route
from tick.domain.check import Check, Status
from tick.domain.figure import Figure, Unit
from tick.pasted.secrets import Secret

_EXPOSED = (
    "Tick did not keep it or pass it on, but treat it as exposed: move your funds to a new wallet "
    "with a new seed phrase. To check something, paste only a public address."
)
SECRET_REPLIES = {
    Secret.SEED_PHRASE: f"That message holds what looks like a seed phrase. {_EXPOSED}",
    Secret.PRIVATE_KEY: f"That message holds what looks like a private key. {_EXPOSED}",
    Secret.KEY_OR_HASH: (
        "That long string could be a private key or a transaction's hash, so Tick withheld it: "
        "it was not kept or passed on. If it is a key, treat it as exposed and move your funds "
        "to a new wallet. To check a token, paste its address or a link to it."
    ),
}
_NO_ADVICE = (
    "Tick does not advise buying or selling. It can find traps in a token, but it cannot tell "
    "what the price will do, and a token with no trap can still lose all its value."
)
_NEEDS_AN_ADDRESS = (
    "Anyone can copy a token's name or ticker, so Tick needs the address. Paste it, or a link "
    "from an explorer, DexScreener or pump.fun."
)
_CANNOT_ANSWER = (
    "I can't answer that here. Paste a token's address or a link to it and I'll check it, or ask "
    "what I can do."
)
_STARTERS = ("What can you do?", "What is a honeypot?", "What do the stamps mean?")
_FOLLOW_UPS = {
    "sell": "Can I sell it?",
    "concentration": "Who holds it?",
    "mint": "Who controls it?",
    "liquidity": "Is the liquidity locked?",
}
_FIRST_FACTS = ("round_trip_loss", "sell_tax", "buy_tax", "liquidity_usd", "top10_share", "supply")
_MORE_WARNINGS = 3
_LONGEST_TICKER = 12


def narrate(route: Route, evidence: Sequence[Finding], phrasing: Phrasing) -> Body:
    advice: list[list[Piece]] = [[_NO_ADVICE]] if topics.asks_for_advice(route.words) else []
    if not evidence:
        lines = [*advice, _without_evidence(route, phrasing)]
        follow = [starter for starter in _STARTERS if starter.lower()[:-1] != route.words]
        if route.name and route.name.isalpha() and len(route.name) <= _LONGEST_TICKER:
            follow = [f"Search for {route.name.upper()}"]
        return Body(joined(lines), follow=follow)
    lines = advice
    # Of several results on one subject, the last was fetched for this very question.
    latest = {finding.result.subject.identity: finding for finding in evidence}
    for finding in latest.values():
        if said := joined(_about(finding, "" if advice else route.words)):
            owner = phrasing.name_of(finding.result.subject) if len(latest) > 1 else []
            lines.append([*owner, ": ", *said] if owner else said)
    facts = [entry for finding in latest.values() for entry in _facts(finding, route.words)]
    return Body(joined(lines), evidence, facts, _follow_ups(evidence[0], route.words))


def _without_evidence(route: Route, phrasing: Phrasing) -> list[Piece]:
    if route.remarks or route.wanted or route.kind is Kind.CHECK:
        return []
    if route.kind is Kind.UNCLEAR or route.name:
        return [_NEEDS_AN_ADDRESS]
    if known := knowledge.look_up(route.words):
        titles = ", ".join(chain.title for chain in phrasing.chains.values() if chain.rpc_url)
        return phrasing.remark(known.say, chains=Figure.words("Chains read", titles or "no chain"))
    return [_CANNOT_ANSWER]


def _about(finding: Finding, words: str) -> Iterator[list[Piece]]:
    result = finding.result
    asked, shown = topics.checks_asked(words), str(result.headline)
    checks = [check for check in result.checks if check.id in asked]
    figures = topics.figures_asked(words) if result.stamp and not checks else []
    if topics.asks_what_is_unknown(words) and result.unknown_core:
        yield from _unknowns(result.checks)
    elif checks or figures:
        yield from (finding.say(check) for check in checks if check.summary not in shown)
        read = [finding.entries[finding.key(key)] for key in figures if key in result.figures]
        for entry in read:
            yield [f"{entry.figure.label}: ", entry, "."]
        if figures and not read:
            yield ["Tick did not read that for this token."]
    else:
        yield from _overview(finding)


def _overview(finding: Finding) -> Iterator[list[Piece]]:
    """What the headline leaves out: further warnings, the trade, and how to close the gaps."""
    result = finding.result
    shown = str(result.headline)
    more = [check for check in result.warnings if check.summary not in shown]
    yield from (finding.say(check) for check in more[:_MORE_WARNINGS])
    if rest := more[_MORE_WARNINGS:]:
        yield [f"Also found: {', '.join(check.title for check in rest)}."]
    if not result.warnings:
        quiet = [c for c in result.checks if c.status is Status.FOUND and c.summary not in shown]
        quiet += [c for c in result.checks if c.status is Status.CLEAR and c.id in ("sell", "tax")]
        yield from (finding.say(check) for check in quiet[:_MORE_WARNINGS])
    if result.stamp != "FLAGGED":
        untold = [check for check in result.checks if check.cause and check.cause not in shown]
        yield from _unknowns(untold)


def _unknowns(checks: Sequence[Check]) -> Iterator[list[Piece]]:
    by_cause: dict[tuple[str, str | None], list[str]] = {}
    for check in checks:
        if check.cause:
            by_cause.setdefault((check.cause, check.remedy), []).append(check.title)
    for (cause, remedy), titles in by_cause.items():
        subject = (
            f"{', '.join(titles[:-1])} and {titles[-1]} are" if titles[1:] else f"{titles[0]} is"
        )
        yield [f"{subject[0].upper()}{subject[1:]} unknown: {cause}. {remedy}"]


def _facts(finding: Finding, words: str) -> list[Entry]:
    result = finding.result
    asked = topics.checks_asked(words)
    keys = [key for check in result.checks if check.id in asked for key in check.figures]
    keys += _FIRST_FACTS if result.stamp else result.figures
    entries = [finding.entries[finding.key(key)] for key in keys if key in result.figures]
    return [entry for entry in entries if entry.figure.unit not in (Unit.NAME, Unit.WORDS)]


def _follow_ups(finding: Finding, words: str) -> list[str]:
    result = finding.result
    asked = topics.checks_asked(words)
    decided = {check.id for check in result.checks if check.status is not Status.UNKNOWN}
    follow = [line for topic, line in _FOLLOW_UPS.items() if topic in decided - set(asked)]
    if result.unknown_core and not topics.asks_what_is_unknown(words):
        follow.insert(2, "What was not checked?")
    return follow[:3]
