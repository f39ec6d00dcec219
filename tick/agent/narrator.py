"""Writes the answer and the suggested questions without a model, from the same results."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from tick.agent import candidates
from tick.agent.classifier import words_of
from tick.agent.guard.draft import MOST_FACTS, MOST_FOLLOW
from tick.agent.ledger import LedgerEntry, Piece, ToolRun, shown
from tick.agent.phrasing import AnswerBody, Phrasing, joined
from tick.agent.routing.intents import UNSURE, Intent, intent_named
from tick.agent.routing.route import Route
from tick.agent.verdict_history import SubjectVerdict, changes, verdicts_of
from tick.domain.check import Check, Status
from tick.domain.figure import Figure, Unit
from tick.domain.stamp import Stamp
from tick.domain.unread import for_users
from tick.prompts import data, phrase
from tick.tools.token import estimates

Lines = Iterator[list[Piece]]
_CARD = data("phrases")["card"]
_MOST_TOLD = 3


def narrate(
    route: Route, evidence: Sequence[ToolRun], repeated: Collection[ToolRun], phrasing: Phrasing
) -> AnswerBody:
    """`repeated` are the results whose headline the reader has seen."""
    if not evidence:
        titles = ", ".join(chain.title for chain in phrasing.chains.values() if chain.rpc_url)
        chains = Figure.words("Chains read", titles or "no chain")
        return AnswerBody(phrasing.remark(route.reply, chains=chains), follow=_chips(route, None))
    each = verdicts_of(evidence, phrasing.ledger)
    lines, facts = list[list[Piece]](), list[LedgerEntry]()
    for verdict in each:
        intents = route.intent(verdict.subject.kind).readings
        answers = [_Answer(route, intent, verdict, repeated, phrasing) for intent in intents]
        own = (line for answer in answers for line in answer.untold(alone=not each[1:]))
        said = joined({shown(line, keys=False): line for line in own}.values())
        lines.append(phrasing.owned(verdict.subject if each[1:] else None, said))
        facts += [fact for answer in answers for fact in answer.facts()][: MOST_FACTS // len(each)]
    intent = route.intent(kind := each[0].subject.kind)
    if route.asked and intent is UNSURE and repeated and not lines[-1]:
        return AnswerBody([phrase("unsure")], evidence, follow=route.asked.chips(kind))
    # What is said of a less likely reading goes last.
    lines.insert(0 if intent.readings[0].say else len(lines), [intent.say])
    return AnswerBody(joined(lines), evidence, facts, _chips(route, evidence[0]))


class _Answer:
    """What to say of one subject, for one question."""

    def __init__(
        self,
        route: Route,
        intent: Intent,
        verdict: SubjectVerdict,
        repeated: Collection[ToolRun],
        phrasing: Phrasing,
    ) -> None:
        self.route, self.intent, self.verdict, self.phrasing = route, intent, verdict, phrasing
        # Of several results on one subject, the last that was fetched for this question answers.
        tools = intent.fallback, intent.tools.get(verdict.subject.kind), "check_seller"
        self.run = max(verdict.tool_runs, key=lambda r: (r.call.tool in tools, int(r.call.id[1:])))
        self.result, self.seen = self.run.result, self.run in repeated
        card = () if self.seen else (self.result.headline, *self.result.notes)
        self.card = shown(joined(map(self.run.say, card)), keys=False)
        self.checks = [c for own in intent.checks for c in self.result.checks if c.id == own]

    def untold(self, *, alone: bool) -> Lines:
        return (line for line in self._lines(alone) if shown(line, keys=False) not in self.card)

    def _lines(self, alone: bool) -> Lines:
        intent, result = self.intent, self.result
        # Intents cover a token's and a wallet's check, where a word in common would only mislead.
        has_no_intents = result.subject.kind != "token" and result.tool != "wallet_risk"
        if self.route.fresh and not changes(self.verdict):
            yield [phrase("unchanged" if self.verdict.replaced else "no_earlier_reading")]
        if result.tool == candidates.SEARCH:
            yield [phrase("which_candidate")] * bool(candidates.listed(self.run)[1:])
        elif result.subject.kind == "market" and self.seen and intent.verdict:
            yield [phrase("not_a_check")]
        elif result.checks and all(check.status is Status.UNKNOWN for check in result.checks):
            yield from islice(_unknowns(result.checks), 1)
        elif intent.estimate and result.subject.kind == "token":
            yield from self._estimate()
        elif intent.fits(result.subject.kind) and (own := getattr(self, f"_{intent.name}", None)):
            yield from own()
        elif self.checks or intent.figures:
            yield from self._asked()
        elif (
            self.seen and has_no_intents and not intent.verdict and (keys := self._figures_named())
        ):
            yield from map(self.run.figure_line, keys)
        elif not (intent.quiet or (intent is UNSURE and self.seen)):
            yield from self._overview(alone=alone)

    def facts(self) -> Iterator[LedgerEntry]:
        result = self.result
        keys = [*self.intent.figures, *(key for check in self.checks for key in check.figures)]
        if not self.seen:
            keys += _CARD["token_facts"] if result.subject.kind == "token" else result.figures
        for key in filter(result.figures.get, dict.fromkeys(keys)):
            unit, value = result.figures[key].unit, result.figures[key].value
            # A count of what was looked at is no finding.
            if unit not in (Unit.NAME, Unit.WORDS, Unit.TIME) and (unit, value) != (
                Unit.COUNT,
                "0",
            ):
                yield self.run.entry(key)

    def _asked(self) -> Lines:
        """Give the figures and checks that were asked about, warnings first."""
        found = [key for key in self.intent.figures if key in self.run.figures]
        yield from map(self.run.figure_line, found)
        if self.intent.figures and not (found or self.intent.general):
            yield [phrase("not_read")]
        checks = sorted(self.checks, key=lambda check: not check.is_warning)
        yield from map(self.run.say, checks)
        yield from _explained(checks[:1])

    def _overview(self, *, alone: bool) -> Lines:
        """Say what the headline leaves out: further warnings and what the worst means, the clear
        checks, and why the first unknown check is unknown."""
        result, told = self.result, _MOST_TOLD + (not self.seen)
        if not result.stamp:
            yield from map(self.run.say, (result.headline, *result.notes))
        yield from map(self.run.say, result.warnings[:told])
        if rest := result.warnings[told:]:
            yield [f"Also found: {', '.join(check.title for check in rest)}."]
        yield from _explained(result.warnings[:1] if alone else [])
        if result.stamp is Stamp.FLAGGED:
            return
        # Of a wallet that was never used, every check is clear and says nothing.
        if alone and (result.stamp is Stamp.LOOKS_OK or result.subject.kind == "token"):
            yield from self._clear_checks()
        untold = [check for check in result.checks if check.cause and check.cause not in self.card]
        untold.sort(key=lambda check: check.id not in result.unknown_core)
        yield from islice(_unknowns(untold), 1 if result.unknown_core and result.stamp else None)

    def _clear_checks(self) -> Lines:
        result, say = self.result, self.run.say
        clear = {check.id: check for check in result.checks if check.status is Status.CLEAR}
        told = [clear[check_id] for check_id in _CARD["clear_checks"] if check_id in clear]
        # Beside a warning, a list of what is well would read as an excuse.
        for check in told[:1] if result.warnings else told:
            opening, stop, _ = check.template.partition(". ")
            brief = check.model_copy(update={"template": opening + stop.strip()})
            yield say(brief if check.id == "sell" else check)
        if result.warnings:
            return
        if "sell" not in clear and "tax" in clear:
            yield say(clear["tax"])
        yield from (say(check) for check in result.checks if check.status is Status.FOUND)
        # A clear check with figures tells of a power that is held by nobody, or is capped.
        if all(each in clear and not clear[each].figures for each in intent_named("powers").checks):
            yield [phrase("no_powers")]

    def _figures_named(self) -> list[str]:
        """Return the figures whose labels share the most long words with the question, and so
        answer one that no intent covers."""
        asked = {word for word in words_of(self.route.parsed.words) if len(word) > 4}
        figures, is_unsure = self.result.figures, self.intent is UNSURE
        shared = {key: len(asked & {*words_of(f.label.lower())}) for key, f in figures.items()}
        most = max([*shared.values(), len(asked) if is_unsure else 0, 1])
        return [key for key in shared if shared[key] == most][:_MOST_TOLD]

    def _estimate(self) -> Lines:
        # A pool's depth means nothing to someone who cannot sell.
        blocked = [c for c in self.result.warnings if (c.id, c.severity) == ("sell", "high")]
        if blocked and self.intent.name != "group_dump":
            yield from (self.run.say(blocked[0]), *_explained(blocked))
            return
        numbers = (number for number, _ in self.route.parsed.numbers.values())
        percent = next((number.value for number in numbers if number.unit == "percent"), None)
        for sentence in getattr(estimates, self.intent.estimate)(self.result.figures, percent):
            yield self.phrasing.ledger.remark(sentence, self.run)
        yield from self._asked()

    # Each of these answers the intent of its name.

    def _why(self) -> Lines:
        for check in self.result.warnings[:_MOST_TOLD]:
            yield from (self.run.say(check), *islice(_explained([check]), 1))
        yield from () if self.result.warnings else self._overview(alone=True)

    def _what_to_do(self) -> Lines:
        warnings = [check for _, check in self.verdict.warnings]
        advice = [line for check in warnings for line in [*_explained([check])][1:]]
        is_open = warnings or self.result.unknown_core or not self.result.stamp
        clear = "do_if_unexposed" if self.result.subject.kind == "wallet" else "do_if_clear"
        yield from advice[:_MOST_TOLD] or [[phrase("do_if_open" if is_open else clear)]]

    def _unchecked(self) -> Lines:
        yield from [*_unknowns(self.result.checks)] or [[phrase("all_checked")]]

    def _report(self) -> Lines:
        return (self.run.say(c) for c in self.result.checks if c.status != Status.NOT_APPLICABLE)

    def _rug(self) -> Lines:
        ways = [check for check in self.checks if check.is_warning]
        yield [phrase("rug_found" if ways else "rug_not_found")]
        read = (check for check in self.checks[:_MOST_TOLD] if not check.cause)
        yield from map(self.run.say, ways or read)
        yield from (*_explained(ways[:1]), *islice(_unknowns(self.checks), 1))

    def _holders(self) -> Lines:
        yield from self._asked()
        yield self.run.figure_line("holders") if "holders" in self.result.figures else []

    def _dev_wallets(self) -> Lines:
        for at, row in enumerate(self.result.data.get("dev_wallets", [])[:MOST_FACTS], 1):
            cells = (f"dev_wallets.{at}.{cell}" for cell in ("address", "held", "sold"))
            address, held, sold = map(self.run.entry, cells)
            yield [address, f" ({row['role']}) holds ", held, " and sold ", sold, "."]
        yield from self._asked()

    def _dev_history(self) -> Lines:
        count = self.result.figures.get("dev_launches")
        notes = [self.run.say(note) for note in self.result.notes if "launches" in note.template]
        is_first = count and count.value == "0"
        yield from (not is_first and notes) or [[phrase("no_launches" if is_first else "not_read")]]

    def _curve(self) -> Lines:
        figures = self.result.figures
        yield self.run.figure_line("curve_progress") if "curve_progress" in figures else []
        if "liquidity_usd" in figures:
            yield [phrase("on_curve" if "lp_on_curve" in figures else "off_curve")]
        yield from map(self.run.say, self.checks)


def _explained(checks: Sequence[Check]) -> Lines:
    """Yield what each warning means, and then what to do about it."""
    for check in checks:
        if check.is_warning and (finding := data("findings").get(check.id)):
            words = finding.get(check.severity, finding)
            yield from ([words["means"]], [words["do"]])


def _unknowns(checks: Sequence[Check]) -> Lines:
    for cause, remedy in dict.fromkeys((c.cause, c.remedy) for c in checks if c.cause):
        *others, last = (c.title for c in checks if (c.cause, c.remedy) == (cause, remedy))
        subject = f"{', '.join(others)} and {last} are" if others else f"{last} is"
        yield [for_users(f"{subject[0].upper()}{subject[1:]} unknown: {cause}. {remedy}")]


def _chips(route: Route, run: ToolRun | None) -> Sequence[str]:
    if route.chips or not (run or route.about):
        return route.chips or [c for c in _CARD["starters"] if c.lower()[:-1] != route.parsed.words]
    if run and run.result.tool == candidates.SEARCH:
        return candidates.chips(len(candidates.listed(run)))
    kind = (run.result if run else route.about[0]).subject.kind
    asked, offered = route.intent(kind), _CARD["offered"].get(kind, [])
    names = [name for name in offered if name not in (asked.name, *asked.also)]
    if run and (result := run.result).checks:
        told = {check.id for check in result.checks if check.cause or check in result.warnings[:1]}
        names = [name for name in names if told.isdisjoint(intent_named(name).checks[:1])]
        names = [name for name in names if (name, result.tool) != ("my_wallet", "wallet_risk")]
        if result.stamp and result.unknown_core and asked.name != "unchecked":
            names.insert(MOST_FOLLOW - 1, "unchecked")
        if all(check.cause for check in result.checks):
            names = ["again"]
    # An answer to several readings has no green stamp, which is then a click away.
    names = ["safe"] * ("safe" in asked.also and not asked.verdict) + names
    return [intent_named(name).chip for name in names]
