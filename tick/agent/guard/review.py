"""Runs every rule over a reply, then substitutes its figures."""

from collections.abc import Sequence

import regex

from tick.agent.english import form
from tick.agent.guard import labels
from tick.agent.guard.draft import GuardError, parse_draft
from tick.agent.guard.literals import language_faults, literal_faults
from tick.agent.guard.prose import CHECK, FIGURE, cleaned, sentences
from tick.agent.guard.stance import Stance, likely_reassures, stance_of
from tick.agent.ledger import KEY, LedgerEntry, Piece, ToolRun
from tick.agent.phrasing import AnswerBody, Phrasing, joined
from tick.agent.verdict_history import verdicts_of
from tick.domain.check import Check, Status
from tick.domain.figure import Unit
from tick.domain.stamp import GREEN, Stamp
from tick.tools.check_registry import check_kinds

_Checks = list[tuple[ToolRun, Check]]
_NO_KEY = "is not a key. Use only keys that the latest results list."
_ASSURES = "is an assurance or advice to buy. Code gives the verdict."
_STAMP = regex.compile(rf"\b({'|'.join(Stamp)})\b(?! means)")


def review(text: str, phrasing: Phrasing, evidence: Sequence[ToolRun]) -> AnswerBody | None:
    """Return the reply with its figures substituted, or None if none of it can be shown. Raise
    GuardError with every fault found, so that one repair request can name them all."""
    draft, ledger = parse_draft(text), phrasing.ledger
    say, offered = cleaned(draft.say), [cleaned(line).strip() for line in draft.follow]
    keys = KEY.findall(" ".join([say, *offered]))
    meant = {key: ledger.citable(key) or ledger.check(key) for key in keys}
    marks = {k: FIGURE if isinstance(v, LedgerEntry) else CHECK for k, v in meant.items() if v}
    marked = KEY.sub(lambda key: marks.get(key[1], ""), say).replace(f"{CHECK}.", CHECK)
    cited = [item for key in KEY.findall(say) if (item := meant.get(key))]
    facts = [entry for key in draft.facts if (entry := ledger.citable(key))]
    sources = (i.tool_run if isinstance(i, LedgerEntry) else i[0] for i in (*cited, *facts))
    reviewer = _Reviewer(phrasing, list(dict.fromkeys([*evidence, *filter(None, sources)])))
    reviewer.faults += (f"{{{{{key}}}}} {_NO_KEY}" for key in keys if not meant[key])
    for sentence in sentences(marked):
        own = [cited.pop(0) for mark in sentence if mark in (FIGURE, CHECK)]
        entries = [item for item in own if isinstance(item, LedgerEntry)]
        reviewer.add(sentence, entries, [item for item in own if isinstance(item, tuple)])
    follow = [line for line in offered if not KEY.search(line)]
    for line in follow:
        reviewer.find_faults(line)
    if not (CHECK in marked or any(map(str.isalpha, marked))):
        reviewer.faults.append('"say" holds no words.')
    if reviewer.faults:
        raise GuardError(*dict.fromkeys(reviewer.faults))
    # A suggested question is the user's next message, so it may ask whether a thing is safe.
    is_open = form("open_question").fullmatch
    follow = [line for line in follow if is_open(line) or stance_of(line) is Stance.NEUTRAL]
    body = AnswerBody(joined(reviewer.lines), reviewer.evidence, facts, follow)
    return body if reviewer.has_kept else None


def _topics_of(sentence: str) -> set[str]:
    """Return the ids of the checks whose topic the sentence speaks of."""
    topics = (
        (kind.id, rf"(?ia)(?<!\w)(?:{kind.topic})(?!\w)")
        for kind in check_kinds().values()
        if kind.topic
    )
    return {check_id for check_id, topic in topics if regex.search(topic, sentence)}


class _Reviewer:
    def __init__(self, phrasing: Phrasing, evidence: list[ToolRun]) -> None:
        self.phrasing, self.evidence = phrasing, evidence
        self.faults, self.lines, self.has_kept = list[str](), list[list[Piece]](), False
        self._verdicts, self._printed = verdicts_of(evidence, phrasing.ledger), set[str]()
        self._subjects = [s.subject for s in self._verdicts if s.subject.kind != "calculation"]

    def add(self, sentence: str, entries: list[LedgerEntry], checks: _Checks) -> None:
        """Add what may be shown of a sentence, and the checks that it cites or speaks of."""
        # A check's sentence stands whole and apart, so the model's words cannot bend it.
        words = sentence.replace(f"({CHECK})", "").replace(CHECK, "").strip()
        self.find_faults(words)
        # With no evidence nothing is dropped, since an explanation with a gap could mislead.
        if (not self.evidence or form("verdict").search(words)) and likely_reassures(words):
            self.faults.append(f'"{words}" {_ASSURES}'.replace(FIGURE, "{{key}}"))
        kept = self._kept(words, entries) if words.strip(" .,;:") else ""
        try:
            # A dropped sentence is rendered too, since a changed unit is a fault in any sentence.
            pieces = self._with_figures(kept or words, entries) if kept or entries else []
            self.lines.append(pieces if kept else [])
        except GuardError as error:
            self.faults += error.faults
        self.has_kept |= bool(kept or checks)
        for run, check in checks + self._untold_checks(words, entries, kept):
            if run.check_key(check) not in self._printed:
                self._printed.add(run.check_key(check))
                owner = run.result.subject if self._subjects[1:] else None
                self.lines.append(self.phrasing.owned(owner, run.say(check)))

    def find_faults(self, text: str) -> None:
        warnings = {verdict.stamp for verdict in self._verdicts}.difference(GREEN)
        stamps = set(_STAMP.findall(text)) - warnings
        self.faults += (*literal_faults(text), *language_faults(text))
        self.faults += (f"{stamp} is a stamp. Leave stamps out of the text." for stamp in stamps)

    def _kept(self, sentence: str, cited: Sequence[LedgerEntry]) -> str:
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
            return form("yes_or_no").sub(lambda found: found[1].upper(), sentence)
        # A check on a warning's topic must have found something. With no topic, any will do.
        topics = _topics_of(sentence)
        checks = [check for _, check in self._checks(cited) if check.id in topics or not topics]
        found = (c.status is Status.FOUND if topics else c.is_warning for c in checks)
        return sentence if stance is Stance.WARNS and any(found) else ""

    def _checks(self, cited: Sequence[LedgerEntry]) -> _Checks:
        """Return the checks of the subjects whose figures are cited, or else of all."""
        named = {entry.tool_run.result.subject.identity for entry in cited if entry.tool_run}
        meant = [v for v in self._verdicts if not named or v.subject.identity in named]
        own = [(run, check) for v in meant for run in v.tool_runs for check in run.result.checks]
        return own + [pair for verdict in meant for pair in verdict.carried]

    def _untold_checks(self, sentence: str, cited: Sequence[LedgerEntry], kept: str) -> _Checks:
        """Return the checks that the sentence speaks of, unless the headline or a figure in what
        was kept of it already gives their outcome."""
        topics, untold = _topics_of(sentence), []
        shown = {entry.key for entry in cited if kept and entry.figure.unit is not Unit.ADDRESS}
        for run, check in self._checks(cited):
            telling = (key for key, f in check.figures.items() if f.bad or not check.is_warning)
            if check.id in topics and check.summary not in run.result.headline.text:
                untold += [(run, check)] if shown.isdisjoint(map(run.key, telling)) else []
        return untold

    def _with_figures(self, sentence: str, entries: list[LedgerEntry]) -> list[Piece]:
        sentence = sentence if sentence[-1] in ".!?:\"')" else sentence.rstrip(" ,;") + "."
        texts, pieces = sentence.split(FIGURE), list[Piece]()
        for n, entry in enumerate(entries):
            following = entries[n + 1 : n + 2]
            mark = FIGURE if following and following[0].figure.unit in labels.NUMERIC else ""
            texts[n], after = labels.without_doubled_units(texts[n], entry, texts[n + 1] + mark)
            texts[n + 1] = after.removesuffix(mark)
            named = labels.is_named(entry, texts[n], texts[n + 1], is_last=not following)
            whose = labels.needs_owner(entry, self._subjects, " ".join(texts[: n + 2]), entries)
            pieces += [texts[n], entry, *self.phrasing.aside(entry, label=not named, whose=whose)]
        return [*pieces, texts[-1]]
