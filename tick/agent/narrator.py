"""Writes the answer without a model, from the same results."""

from collections.abc import Iterator, Sequence
from itertools import islice

from tick.agent import candidates, topics
from tick.agent.changes import changes
from tick.agent.chips import chips_after, opening_chips
from tick.agent.ledger import Entry, Finding, Piece
from tick.agent.phrasing import Body, Phrasing, joined
from tick.agent.replies import reply_to
from tick.agent.routing.route import Route
from tick.agent.verdict_history import standings
from tick.domain.check import Check, Status
from tick.domain.figure import Unit
from tick.domain.sentence import Wording
from tick.domain.stamp import Stamp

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


def narrate(route: Route, evidence: Sequence[Finding], phrasing: Phrasing) -> Body:
    words = route.words
    lines: list[list[Piece]] = [[_NO_ADVICE]] if topics.asks_for_advice(words) else []
    if not evidence or route.unread:
        follow = chips_after(evidence, words) if evidence else opening_chips(route)
        return Body(joined([*lines, reply_to(route, phrasing)]), follow=follow)
    each = standings(evidence, phrasing.ledger)
    asked, facts = "" if lines else words, list[Entry]()
    on_a_topic = topics.checks_asked(words) or topics.figures_asked(words)
    only_again = topics.asks_again(words) and not on_a_topic
    for standing in each:
        # Of several results on one subject, the last was fetched for this very question.
        finding = max(standing.findings, key=evidence.index)
        if only_again and standing.replaced and not changes(standing):
            said: list[Piece] = [_UNCHANGED]
        else:
            said = joined(_about(finding, asked, alone=len(each) == 1))
        lines.append(
            [*phrasing.name_of(standing.subject), ": ", *said] if said and each[1:] else said
        )
        facts += _facts(finding, words)
    return Body(joined(lines), evidence, facts, chips_after(evidence, words))


def _about(finding: Finding, words: str, *, alone: bool) -> Iterator[list[Piece]]:
    result = finding.result
    asked = topics.checks_asked(words)
    checks = [check for check in result.checks if check.id in asked]
    if result.tool == candidates.SEARCH:
        yield [_WHICH] if candidates.listed(finding)[1:] else []
    elif topics.asks_what_is_unknown(words) and result.unknown_core:
        yield from _unknowns(result.checks)
    elif result.stamp and topics.asks_for_a_report(words):
        told = [check for check in result.checks if check.status is not Status.NOT_APPLICABLE]
        yield from (finding.say(check) for check in told if _is_untold(check, finding))
    elif checks:
        yield from (finding.say(check) for check in checks if _is_untold(check, finding))
    elif result.subject.kind == "market" and finding.earlier and topics.asks_of_risk(words):
        yield [_NOT_A_CHECK]
    elif figures := list(_figures(finding, words)):
        yield from figures
    else:
        yield from _overview(finding, alone=alone)


def _figures(finding: Finding, words: str) -> Iterator[list[Piece]]:
    result = finding.result
    if result.subject.kind == "token":
        keys = topics.figures_asked(words)
        if keys and not result.figures.keys() & keys:
            yield ["Tick did not read that for this token."]
    else:
        keys = topics.figures_named(words, result.figures) if finding.earlier else []
    for key in [key for key in keys if key in result.figures][:_MOST_TOLD]:
        yield [f"{result.figures[key].label}: ", finding.entry(key), "."]


def _overview(finding: Finding, *, alone: bool) -> Iterator[list[Piece]]:
    """What the headline leaves out: further warnings, what held up, and the first gap's cause."""
    result = finding.result
    more = [check for check in result.warnings if _is_untold(check, finding)]
    yield from (finding.say(check) for check in more[:_MOST_TOLD])
    if rest := more[_MOST_TOLD:]:
        yield [f"Also found: {', '.join(check.title for check in rest)}."]
    if result.stamp is Stamp.FLAGGED:
        return
    # Of a wallet that was never used, every check is clear and says nothing.
    if alone and (result.stamp is Stamp.LOOKS_OK or result.subject.kind == "token"):
        yield from _what_held_up(finding)
    untold = [c for c in result.checks if c.cause and not _was_told(c.cause, finding)]
    untold.sort(key=lambda check: check.id not in result.unknown_core)
    yield from islice(_unknowns(untold), 1 if result.unknown_core and result.stamp else None)


def _what_held_up(finding: Finding) -> Iterator[list[Piece]]:
    result = finding.result
    quiet = [c for c in result.checks if not c.is_warning and _is_untold(c, finding)]
    clear = {check.id: check for check in quiet if check.status is Status.CLEAR}
    told = [clear[check_id] for check_id in _WORTH_TELLING if check_id in clear]
    # Beside a warning, a list of what is well would read as an excuse.
    for check in told[:1] if result.warnings else told:
        yield finding.say(_first_sentence(check) if check.id == "sell" else check)
    if result.warnings:
        return
    if "sell" not in clear and "tax" in clear:
        yield finding.say(clear["tax"])
    yield from (finding.say(check) for check in quiet if check.status is Status.FOUND)
    # A clear check with figures tells of a power that exists and is held by nobody, or is capped.
    if all(power in clear and not clear[power].figures for power in topics.POWERS):
        yield [_NO_POWERS]


def _first_sentence(check: Check) -> Wording:
    opening, stop, _ = check.template.partition(". ")
    return Wording(template=opening + stop.strip(), figures=check.figures)


def _is_untold(check: Check, finding: Finding) -> bool:
    return not _was_told(check.summary, finding)


def _was_told(text: str, finding: Finding) -> bool:
    return any(text in str(line) for line in (finding.result.headline, *finding.result.notes))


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
    keys += _FIRST_FACTS if result.subject.kind == "token" else result.figures
    entries = [finding.entry(key) for key in keys if key in result.figures]
    return [
        entry for entry in entries if entry.figure.unit not in (Unit.NAME, Unit.WORDS, Unit.TIME)
    ]
