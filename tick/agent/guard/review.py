"""Runs every rule over a reply, then substitutes its figures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from tick.agent.guard import labels
from tick.agent.guard.draft import GuardError, parse_draft
from tick.agent.guard.labels import is_numeric, without_doubled_units
from tick.agent.guard.language import language_faults
from tick.agent.guard.literals import literal_faults
from tick.agent.guard.prose import CHECK, FIGURE, cleaned, is_open_question, sentences, whole_words
from tick.agent.guard.stance import Stance, likely_reassures, stance_of
from tick.agent.ledger import KEY, Ledger, LedgerEntry, Piece, ToolRun
from tick.agent.phrasing import AnswerBody, Phrasing, joined
from tick.agent.verdict_history import verdicts_of
from tick.domain.check import Check, Status
from tick.domain.figure import USER, Unit
from tick.domain.stamp import Stamp
from tick.tools.check_registry import check_kinds

_Cited = LedgerEntry | tuple[ToolRun, Check]
_STAMP = regex.compile(rf"\b({'|'.join(Stamp)})\b(?! means)")
# A model that gives the verdict itself has misread its job, so its whole reply is sent back.
_VERDICT = whole_words(r"safe|legit|guaranteed|buy(ing)?")
_YES_OR_NO = regex.compile(r"^(?:yes|yeah|yep|no|nope)\b *[-,:;\u2014] *(.)", regex.IGNORECASE)


def review(text: str, phrasing: Phrasing, evidence: Sequence[ToolRun]) -> AnswerBody | None:
    """Return the reply with its figures substituted, or None if none of it can be shown. Raise
    GuardError with every fault found, so that one repair request can name them all."""
    draft, ledger = parse_draft(text), phrasing.ledger
    say, offered = cleaned(draft.say), [cleaned(line).strip() for line in draft.follow]
    marked, cited = _marked(say, ledger)
    facts = [entry for key in draft.facts if (entry := ledger.citable(key))]
    sources = [
        item.tool_run if isinstance(item, LedgerEntry) else item[0] for item in [*cited, *facts]
    ]
    evidence = list(dict.fromkeys([*evidence, *filter(None, sources)]))
    reviewer = _Reviewer(phrasing, evidence)

    faults = [*_unknown_keys(" ".join([say, *offered]), ledger)]
    lines, remaining, any_kept = [], iter(cited), False
    for sentence in sentences(marked):
        own = [next(remaining) for mark in sentence if mark in (FIGURE, CHECK)]
        entries = [item for item in own if isinstance(item, LedgerEntry)]
        checks = [item for item in own if not isinstance(item, LedgerEntry)]
        # A check's sentence stands whole and apart, so the model's words cannot bend it.
        words = sentence.replace(f"({CHECK})", "").replace(CHECK, "").strip()
        faults += [*reviewer.text_faults(words), *reviewer.verdict_faults(words)]
        kept = reviewer.kept(words, entries) if words.strip(" .,;:") else ""
        try:
            # A dropped sentence is rendered too, since a changed unit is a fault in any sentence.
            pieces = reviewer.with_figures(kept or words, entries) if kept or entries else []
        except GuardError as error:
            faults += error.faults
        else:
            lines += [pieces] if kept else []
        lines += reviewer.own_sentences(checks + reviewer.untold_checks(words, entries, kept))
        any_kept |= bool(kept or checks)
    follow = [line for line in offered if not KEY.search(line)]
    faults += [fault for line in follow for fault in reviewer.text_faults(line)]
    if not (CHECK in marked or any(map(str.isalpha, marked))):
        faults.append('"say" holds no words.')
    if faults:
        raise GuardError(*dict.fromkeys(faults))
    # A suggested question is the user's next message, so it may ask whether a thing is safe.
    follow = [
        each for each in follow if is_open_question(each) or stance_of(each) is Stance.NEUTRAL
    ]
    return AnswerBody(joined(lines), evidence, facts, follow) if any_kept else None


def _marked(say: str, ledger: Ledger) -> tuple[str, list[_Cited]]:
    """The text with a mark in place of each known key, and what the marks stand for."""
    text, cited = "", list[_Cited]()
    for position, piece in enumerate(KEY.split(say)):
        if not position % 2:
            text += piece
        elif item := ledger.citable(piece) or ledger.check(piece):
            text += FIGURE if isinstance(item, LedgerEntry) else CHECK
            cited.append(item)
    return text.replace(f"{CHECK}.", CHECK), cited


def _unknown_keys(text: str, ledger: Ledger) -> Iterator[str]:
    for key in KEY.findall(text):
        if not (ledger.citable(key) or ledger.check(key)):
            yield f"{{{{{key}}}}} is not a key. Use only keys that the latest results list."


def _topics_of(sentence: str) -> set[str]:
    """Return the ids of the checks whose topic the sentence speaks of."""
    kinds = check_kinds().values()
    return {kind.id for kind in kinds if kind.topic and whole_words(kind.topic).search(sentence)}


@dataclass
class _Reviewer:
    phrasing: Phrasing
    evidence: list[ToolRun]

    def __post_init__(self) -> None:
        self._verdicts = verdicts_of(self.evidence, self.phrasing.ledger)
        self._subjects = [s.subject for s in self._verdicts if s.subject.kind != "calculation"]
        self._printed: set[str] = set()

    def text_faults(self, text: str) -> Iterator[str]:
        yield from literal_faults(text)
        yield from language_faults(text)
        warnings = {verdict.stamp for verdict in self._verdicts} - {Stamp.LOOKS_OK, Stamp.PASSED}
        for stamp in set(_STAMP.findall(text)) - warnings:
            yield f"{stamp} is a stamp. Leave stamps out of the text."

    def verdict_faults(self, sentence: str) -> Iterator[str]:
        """With no evidence nothing is dropped, since an explanation with a gap could mislead."""
        if (not self.evidence or _VERDICT.search(sentence)) and likely_reassures(sentence):
            quoted = sentence.replace(FIGURE, "{{key}}")
            yield f'"{quoted}" is an assurance or advice to buy. Code gives the verdict.'

    def kept(self, sentence: str, cited: Sequence[LedgerEntry]) -> str:
        """Return the sentence as it may be shown, or nothing unless it agrees with the evidence."""
        if not self.evidence or labels.only_names(sentence, cited):
            return sentence
        if any(run.result.checks and run.result.subject.kind != "market" for run in self.evidence):
            stance = stance_of(sentence)
        else:
            # Prices and sums have no verdict to contradict, so there doubt drops nothing.
            stance = Stance.REASSURES if likely_reassures(sentence) else Stance.NEUTRAL
        if stance is Stance.NEUTRAL:
            # A yes or no would be a verdict on whatever was asked.
            return _YES_OR_NO.sub(lambda found: found[1].upper(), sentence)
        return sentence if stance is Stance.WARNS and self._was_found(sentence, cited) else ""

    def _was_found(self, warning: str, cited: Sequence[LedgerEntry]) -> bool:
        """Return whether a check on the warning's topic found something. If it names no topic,
        any warning will do."""
        checks = [check for _, check in self._checks(cited)]
        if topics := _topics_of(warning):
            return any(check.id in topics and check.status is Status.FOUND for check in checks)
        return any(check.is_warning for check in checks)

    def _checks(self, cited: Sequence[LedgerEntry]) -> list[tuple[ToolRun, Check]]:
        """Return the checks of the subjects whose figures are cited, or else of all."""
        named = {entry.tool_run.result.subject.identity for entry in cited if entry.tool_run}
        return [
            pair
            for verdict in self._verdicts
            if not named or verdict.subject.identity in named
            for run in verdict.tool_runs
            for pair in [*((run, check) for check in run.result.checks), *verdict.carried]
        ]

    def untold_checks(
        self, sentence: str, cited: Sequence[LedgerEntry], kept: str
    ) -> list[tuple[ToolRun, Check]]:
        """Return the checks that the sentence speaks of, unless the headline or a figure in what
        was kept of it already gives their outcome."""
        topics, shown = _topics_of(sentence), {entry.key for entry in cited if kept}
        return [
            (run, check)
            for run, check in self._checks(cited)
            if check.id in topics
            and check.summary not in run.result.headline.text
            and not any(
                run.key(name) in shown and figure.unit is not Unit.ADDRESS
                for name, figure in check.figures.items()
                if figure.bad or not check.is_warning
            )
        ]

    def own_sentences(self, checks: Sequence[tuple[ToolRun, Check]]) -> Iterator[list[Piece]]:
        for tool_run, check in checks:
            if tool_run.check_key(check) not in self._printed:
                self._printed.add(tool_run.check_key(check))
                said = tool_run.say(check)
                yield (
                    self.phrasing.owned(tool_run.result.subject, said)
                    if self._subjects[1:]
                    else said
                )

    def with_figures(self, sentence: str, entries: list[LedgerEntry]) -> list[Piece]:
        if sentence[-1] not in ".!?:\"')":
            sentence = sentence.rstrip(" ,;") + "."
        texts = sentence.split(FIGURE)
        pieces: list[Piece] = []
        for n, entry in enumerate(entries):
            is_last = n + 1 == len(entries)
            guard = FIGURE if not is_last and is_numeric(entries[n + 1]) else ""
            texts[n], after = without_doubled_units(texts[n], entry, texts[n + 1] + guard)
            texts[n + 1] = after = after.removesuffix(guard)
            clause_end = after if is_last or labels.ends_its_clause(after) else None
            named = labels.is_named(entry, texts[n], clause_end)
            whose = self._needs_owner(entry, " ".join(texts[: n + 2]), entries)
            pieces += [texts[n], entry, *self.phrasing.aside(entry, label=not named, whose=whose)]
        return [*pieces, texts[-1]]

    def _needs_owner(self, entry: LedgerEntry, words: str, cited: list[LedgerEntry]) -> bool:
        subject = entry.subject
        if subject is None or subject.kind == "calculation" or entry.figure.source == USER:
            return False
        if entry.figure.unit in (Unit.NAME, Unit.ADDRESS) and entry.figure.value in (
            subject.name,
            subject.address,
        ):
            return False
        rows = [other.figure.subject for other in cited if other.figure.subject]
        among = list({s.identity: s for s in [*self._subjects, *rows]}.values())
        return len(among) > 1 and not labels.names_only(subject, among, words, cited)
