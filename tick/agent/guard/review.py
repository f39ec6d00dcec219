"""Runs every rule over a reply, then substitutes its figures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tick.agent.guard import labels
from tick.agent.guard.assurances import assurance_faults, bare_verdict_faults
from tick.agent.guard.claims import checks_to_print
from tick.agent.guard.draft import KEY, GuardError, parse_draft
from tick.agent.guard.language import language_faults
from tick.agent.guard.literals import literal_faults
from tick.agent.guard.prose import CHECK, FIGURE, cleaned, is_open_question, sentences
from tick.agent.guard.units import is_numeric, without_doubled_units
from tick.agent.ledger import Entry, Finding, Ledger, Piece
from tick.agent.phrasing import Body, Phrasing, joined
from tick.agent.verdict_history import standings
from tick.domain.check import Check
from tick.domain.figure import USER, Unit

_Cited = Entry | tuple[Finding, Check]


def review(text: str, question: str, phrasing: Phrasing, evidence: Sequence[Finding]) -> Body:
    """Raises GuardError with every fault found, so that one repair can mend them all."""
    draft, ledger = parse_draft(text), phrasing.ledger
    say, offered = cleaned(draft.say), [cleaned(line).strip() for line in draft.follow]
    marked, cited = _marked(say, ledger)
    facts = [entry for key in draft.facts if (entry := ledger.citable(key))]
    sources = [item.finding if isinstance(item, Entry) else item[0] for item in [*cited, *facts]]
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
    return Body(joined(lines), evidence, facts, follow)


def _marked(say: str, ledger: Ledger) -> tuple[str, list[_Cited]]:
    """The text with a mark in place of each known key, and what the marks stand for."""
    text, cited = "", list[_Cited]()
    for position, piece in enumerate(KEY.split(say)):
        if not position % 2:
            text += piece
        elif item := ledger.citable(piece) or ledger.check(piece):
            text += FIGURE if isinstance(item, Entry) else CHECK
            cited.append(item)
    return text.replace(f"{CHECK}.", CHECK), cited


def _unknown_keys(text: str, ledger: Ledger) -> Iterator[str]:
    for key in KEY.findall(text):
        if not (ledger.citable(key) or ledger.check(key)):
            yield f"{{{{{key}}}}} is not a key. Use only keys that the latest results list."


@dataclass
class _Reviewer:
    phrasing: Phrasing
    evidence: list[Finding]
    question: str

    def __post_init__(self) -> None:
        each = standings(self.evidence, self.phrasing.ledger)
        self._stamps = {standing.stamp for standing in each}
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
        """A chip is the user's next question, so it may ask whether a thing is safe."""
        verdicts = [] if is_open_question(line) else assurance_faults(line, self._stamps)
        return [*literal_faults(line), *language_faults(line), *verdicts]

    def claims_nothing(self, line: str) -> bool:
        """A chip has no room for a check's sentence, so one that would need it is dropped."""
        if is_open_question(line):
            return True
        try:
            return not checks_to_print(line, [], [], self.evidence)
        except GuardError:
            return False

    def rendered(self, sentence: str, cited: list[_Cited]) -> list[list[Piece]]:
        """The sentence, then the checks' sentences that it cites or must be followed by."""
        entries = [item for item in cited if isinstance(item, Entry)]
        checks = [item for item in cited if not isinstance(item, Entry)]
        # A check's sentence stands whole and apart, so the model's words cannot bend it.
        words = sentence.replace(f"({CHECK})", "").replace(CHECK, "").strip()
        checks += checks_to_print(
            words, entries, [c for _, c in checks], self.evidence, self.question
        )
        lines = [self._with_figures(words, entries)] if words.strip(" .,;:") else []
        for finding, check in checks:
            if finding.check_key(check) not in self._printed:
                self._printed.add(finding.check_key(check))
                whose = len(self._subjects) > 1
                lines.append(self.phrasing.own_sentence(finding, check, whose=whose))
        return lines

    def _with_figures(self, sentence: str, entries: list[Entry]) -> list[Piece]:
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

    def _needs_owner(self, entry: Entry, words: str, cited: list[Entry]) -> bool:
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
