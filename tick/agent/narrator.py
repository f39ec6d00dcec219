"""Writes the answer and the suggested questions without a model, from the same results."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from tick.agent import candidates, knowledge, topics
from tick.agent.guard.draft import MOST_FOLLOW
from tick.agent.ledger import LedgerEntry, Piece, ToolRun
from tick.agent.phrasing import AnswerBody, Phrasing, joined
from tick.agent.routing.route import Route, RouteKind
from tick.agent.verdict_history import changes, verdicts_of
from tick.domain.check import Check, Status
from tick.domain.figure import Figure, Unit
from tick.domain.sentence import Wording
from tick.domain.stamp import Stamp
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
_NEEDS_AN_ADDRESS = (
    "Anyone can copy a token's name or ticker, so Tick needs the address. Paste it, or a link "
    "from an explorer, DexScreener or pump.fun."
)
_NEEDS_A_SUBJECT = (
    "Paste the address of the token or wallet, or a link from an explorer, DexScreener or pump.fun."
)
_NEEDS_A_WALLET = (
    "Paste the wallet's public address or ENS name, and I'll check it. Never share its seed phrase."
)
_NEEDS_A_SWAP = "For a swap's price, write the amount and both sides: swap AMOUNT SOL for USDC."
_NEEDS_A_MODEL = "I can't do sums in this chat: that takes a model, and none is answering."
_CANNOT_ANSWER = (
    "I can't answer that here. Paste a token's or wallet's address, or ask what I can do."
)
_CANNOT_FOLLOW = (
    "I can't answer that here. Ask in English about the last result, or paste the address of "
    "another token or wallet."
)
_SWAP = re.compile(r"\b(swap|quote|convert)\b|how (much|many) .*\bget\b")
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
_NO_ADVICE = (
    "Tick does not advise buying or selling. It can find traps in a token, but it cannot tell "
    "what the price will do, and a token with no trap can still lose all its value."
)
_NO_POWERS = "Nobody can mint more, take or freeze a holder's tokens, or replace the code."
_NOT_A_CHECK = "That is market data, not a check for traps. To check a token, paste its address."
_WHICH = "Which one should I check? Say its place in the list, or paste its address."
_UNCHANGED = "I read it again, and no check's outcome has changed."
_FIRST_FACTS = (
    *("round_trip_loss", "sell_tax", "buy_tax", "liquidity_usd", "top10_share"),
    *("market_value_usd", "supply"),
)
_WORTH_TELLING = ("sell", "liquidity", "concentration", "approvals", "drain", "sanctions")
_MOST_TOLD = 3


def narrate(route: Route, evidence: Sequence[ToolRun], phrasing: Phrasing) -> AnswerBody:
    words = route.words
    lines: list[list[Piece]] = [[_NO_ADVICE]] if topics.asks_for_advice(words) else []
    if not evidence or route.is_unrelated:
        follow = chips_after(evidence, words) if evidence else opening_chips(route)
        return AnswerBody(joined([*lines, reply_to(route, phrasing)]), follow=follow)
    each = verdicts_of(evidence, phrasing.ledger)
    asked, facts = "" if lines else words, list[LedgerEntry]()
    on_a_topic = topics.checks_asked(words) or topics.figures_asked(words)
    only_again = topics.asks_again(words) and not on_a_topic
    for verdict in each:
        # Of several results on one subject, the last was fetched for this very question.
        tool_run = max(verdict.tool_runs, key=evidence.index)
        if only_again and verdict.replaced and not changes(verdict):
            said: list[Piece] = [_UNCHANGED]
        else:
            said = joined(_about(tool_run, asked, alone=len(each) == 1))
        lines.append(
            [*phrasing.name_of(verdict.subject), ": ", *said] if said and each[1:] else said
        )
        facts += _facts(tool_run, words)
    return AnswerBody(joined(lines), evidence, facts, chips_after(evidence, words))


def _about(tool_run: ToolRun, words: str, *, alone: bool) -> Iterator[list[Piece]]:
    result = tool_run.result
    asked = topics.checks_asked(words)
    checks = [check for check in result.checks if check.id in asked]
    if result.tool == candidates.SEARCH:
        yield [_WHICH] if candidates.listed(tool_run)[1:] else []
    elif topics.asks_what_is_unknown(words) and result.unknown_core:
        yield from _unknowns(result.checks)
    elif result.stamp and topics.asks_for_a_report(words):
        told = [check for check in result.checks if check.status is not Status.NOT_APPLICABLE]
        yield from (tool_run.say(check) for check in told if _is_untold(check, tool_run))
    elif checks:
        yield from (tool_run.say(check) for check in checks if _is_untold(check, tool_run))
    elif result.subject.kind == "market" and tool_run.earlier and topics.asks_of_risk(words):
        yield [_NOT_A_CHECK]
    elif figures := list(_figures(tool_run, words)):
        yield from figures
    else:
        yield from _overview(tool_run, alone=alone)


def _figures(tool_run: ToolRun, words: str) -> Iterator[list[Piece]]:
    result = tool_run.result
    if result.subject.kind == "token":
        keys = topics.figures_asked(words)
        if keys and not result.figures.keys() & keys:
            yield ["Tick did not read that for this token."]
    else:
        keys = topics.figures_named(words, result.figures) if tool_run.earlier else []
    for key in [key for key in keys if key in result.figures][:_MOST_TOLD]:
        yield [f"{result.figures[key].label}: ", tool_run.entry(key), "."]


def _overview(tool_run: ToolRun, *, alone: bool) -> Iterator[list[Piece]]:
    """Say what the headline leaves out: further warnings, the clear checks, and why the first
    unknown check is unknown."""
    result = tool_run.result
    more = [check for check in result.warnings if _is_untold(check, tool_run)]
    yield from (tool_run.say(check) for check in more[:_MOST_TOLD])
    if rest := more[_MOST_TOLD:]:
        yield [f"Also found: {', '.join(check.title for check in rest)}."]
    if result.stamp is Stamp.FLAGGED:
        return
    # Of a wallet that was never used, every check is clear and says nothing.
    if alone and (result.stamp is Stamp.LOOKS_OK or result.subject.kind == "token"):
        yield from _clear_checks(tool_run)
    untold = [c for c in result.checks if c.cause and not _was_told(c.cause, tool_run)]
    untold.sort(key=lambda check: check.id not in result.unknown_core)
    yield from islice(_unknowns(untold), 1 if result.unknown_core and result.stamp else None)


def _clear_checks(tool_run: ToolRun) -> Iterator[list[Piece]]:
    result = tool_run.result
    quiet = [c for c in result.checks if not c.is_warning and _is_untold(c, tool_run)]
    clear = {check.id: check for check in quiet if check.status is Status.CLEAR}
    told = [clear[check_id] for check_id in _WORTH_TELLING if check_id in clear]
    # Beside a warning, a list of what is well would read as an excuse.
    for check in told[:1] if result.warnings else told:
        yield tool_run.say(_first_sentence(check) if check.id == "sell" else check)
    if result.warnings:
        return
    if "sell" not in clear and "tax" in clear:
        yield tool_run.say(clear["tax"])
    yield from (tool_run.say(check) for check in quiet if check.status is Status.FOUND)
    # A clear check with figures tells of a power that exists and is held by nobody, or is capped.
    if all(power in clear and not clear[power].figures for power in topics.POWERS):
        yield [_NO_POWERS]


def _first_sentence(check: Check) -> Wording:
    opening, stop, _ = check.template.partition(". ")
    return Wording(template=opening + stop.strip(), figures=check.figures)


def _is_untold(check: Check, tool_run: ToolRun) -> bool:
    return not _was_told(check.summary, tool_run)


def _was_told(text: str, tool_run: ToolRun) -> bool:
    return any(text in str(line) for line in (tool_run.result.headline, *tool_run.result.notes))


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


def _facts(tool_run: ToolRun, words: str) -> list[LedgerEntry]:
    result = tool_run.result
    asked = topics.checks_asked(words)
    keys = [key for check in result.checks if check.id in asked for key in check.figures]
    keys += _FIRST_FACTS if result.subject.kind == "token" else result.figures
    entries = [tool_run.entry(key) for key in keys if key in result.figures]
    return [
        entry for entry in entries if entry.figure.unit not in (Unit.NAME, Unit.WORDS, Unit.TIME)
    ]


def reply_to(route: Route, phrasing: Phrasing) -> list[Piece]:
    words = route.words
    if route.kind is RouteKind.UNCLEAR and topics.asks_of_own_wallet(words):
        return [_NEEDS_A_WALLET]
    if route.is_unrelated:
        return [_NEEDS_A_MODEL if topics.asks_for_a_sum(words) else _CANNOT_FOLLOW]
    if route.remarks or route.requests or route.kind is RouteKind.CHECK:
        return []
    if route.kind is RouteKind.UNCLEAR or route.name:
        return [_NEEDS_AN_ADDRESS if route.name else _NEEDS_A_SUBJECT]
    if known := knowledge.look_up(words):
        titles = ", ".join(chain.title for chain in phrasing.chains.values() if chain.rpc_url)
        return phrasing.remark(known.say, chains=Figure.words("Chains read", titles or "no chain"))
    if _SWAP.search(words):
        return [_NEEDS_A_SWAP]
    return [_NEEDS_A_MODEL if topics.asks_for_a_sum(words) else _CANNOT_ANSWER]


def opening_chips(route: Route) -> list[str]:
    if route.name and route.name.isalpha() and len(route.name) <= _LONGEST_TICKER:
        return [f"Search for {route.name.upper()}"]
    if topics.asks_of_own_wallet(route.words):
        return []
    return [starter for starter in _STARTERS if starter.lower()[:-1] != route.words]


def chips_after(evidence: Sequence[ToolRun], words: str) -> list[str]:
    result, asked = evidence[0].result, topics.checks_asked(words)
    follow = []
    if result.tool == candidates.SEARCH:
        places = candidates.PLACES[: len(candidates.listed(evidence[0]))]
        follow = [f"Check the {place} one" for place in places]
    elif result.subject.kind == "wallet":
        ran = {tool_run.result.tool for tool_run in evidence}
        follow = [line for tool, line in _BY_WALLET_TOOL.items() if tool not in ran]
    elif result.subject.kind == "token":
        told = {*asked, *(check.id for check in result.warnings[:1])}
        decided = {check.id for check in result.checks if check.status is not Status.UNKNOWN}
        follow = [line for topic, line in _BY_CHECK.items() if topic in decided - told]
    if result.stamp and result.unknown_core and not topics.asks_what_is_unknown(words):
        follow.insert(MOST_FOLLOW - 1, "What was not checked?")
    return follow[:MOST_FOLLOW]
