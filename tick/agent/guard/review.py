"""Runs every rule over a reply, then substitutes its figures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tick.agent.guard import labels
from tick.agent.guard.assurances import assurance_faults, bare_verdict_faults
from tick.agent.guard.claims import checks_to_print
from tick.agent.guard.draft import KEY, GuardError, parse_draft
from tick.agent.guard.labels import is_numeric, without_doubled_units
from tick.agent.guard.language import language_faults
from tick.agent.guard.literals import literal_faults
from tick.agent.guard.prose import CHECK, FIGURE, cleaned, is_open_question, sentences
from tick.agent.ledger import Ledger, LedgerEntry, Piece, ToolRun
from tick.agent.phrasing import AnswerBody, Phrasing, joined
from tick.agent.verdict_history import verdicts_of
from tick.domain.check import Check
from tick.domain.figure import USER, Unit

_Cited = LedgerEntry | tuple[ToolRun, Check]


def review(text: str, question: str, phrasing: Phrasing, evidence: Sequence[ToolRun]) -> AnswerBody:
    """Return the reply with its figures substituted, or raise GuardError with every fault found, so
    that one repair request can name them all."""
    draft, ledger = parse_draft(text), phrasing.ledger
    say, offered = cleaned(draft.say), [cleaned(line).strip() for line in draft.follow]
    marked, cited = _marked(say, ledger)
    facts = [entry for key in draft.facts if (entry := ledger.citable(key))]
    sources = [
        item.tool_run if isinstance(item, LedgerEntry) else item[0] for item in [*cited, *facts]
    ]
    evidence = list(dict.fromkeys([*evidence, *filter(None, sources)]))
    reviewer = _Reviewer(phrasing, evidence, question)

    faults = [*_unknown_keys(" ".join([say, *offered]), ledger)]
    lines = []
    remaining = iter(cited)
    for sentence in sentences(marked):
        own = [next(remaining) for mark in sentence if mark in (FIGURE, CHECK)]
        faults += reviewer.sentence_faults(sentence)
        try:
            lines += reviewer.rendered(sentence, own)
        except GuardError as error:
            faults += error.faults
    follow = [line for line in offered if not KEY.search(line)]
    for line in follow:
        faults += reviewer.follow_faults(line)
    follow = [line for line in follow if reviewer.claims_nothing(line)]
    if not lines or not (CHECK in marked or any(map(str.isalpha, marked))):
        faults.append('"say" holds no words.')
    if faults:
        raise GuardError(*dict.fromkeys(faults))
    return AnswerBody(joined(lines), evidence, facts, follow)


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


@dataclass
class _Reviewer:
    phrasing: Phrasing
    evidence: list[ToolRun]
    question: str

    def __post_init__(self) -> None:
        each = verdicts_of(self.evidence, self.phrasing.ledger)
        self._stamps = {verdict.stamp for verdict in each}
        self._subjects = [s.subject for s in each if s.subject.kind != "calculation"]
        self._printed: set[str] = set()

    def sentence_faults(self, sentence: str) -> list[str]:
        return [
            *literal_faults(sentence),
            *language_faults(sentence),
            *assurance_faults(sentence, self._stamps),
            *bare_verdict_faults(sentence, self.question),
        ]

    def follow_faults(self, line: str) -> list[str]:
        """Return the faults of a suggested question. It is the user's next message, so it may ask
        whether a thing is safe."""
        verdicts = [] if is_open_question(line) else assurance_faults(line, self._stamps)
        return [*literal_faults(line), *language_faults(line), *verdicts]

    def claims_nothing(self, line: str) -> bool:
        """Return whether a suggested question makes no claim on a check. It has no room for the
        check's sentence, so one that would need it is dropped."""
        if is_open_question(line):
            return True
        try:
            return not checks_to_print(line, [], [], self.evidence)
        except GuardError:
            return False

    def rendered(self, sentence: str, cited: list[_Cited]) -> list[list[Piece]]:
        """Return the sentence, then the sentences of the checks that it cites or makes a claim
        on."""
        entries = [item for item in cited if isinstance(item, LedgerEntry)]
        checks = [item for item in cited if not isinstance(item, LedgerEntry)]
        # A check's sentence stands whole and apart, so the model's words cannot bend it.
        words = sentence.replace(f"({CHECK})", "").replace(CHECK, "").strip()
        checks += checks_to_print(
            words, entries, [c for _, c in checks], self.evidence, self.question
        )
        lines = [self._with_figures(words, entries)] if words.strip(" .,;:") else []
        for tool_run, check in checks:
            if tool_run.check_key(check) not in self._printed:
                self._printed.add(tool_run.check_key(check))
                whose = len(self._subjects) > 1
                lines.append(self.phrasing.own_sentence(tool_run, check, whose=whose))
        return lines

    def _with_figures(self, sentence: str, entries: list[LedgerEntry]) -> list[Piece]:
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
