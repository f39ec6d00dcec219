"""Code's own additions to prose: whose a thing is, what it measures, how old it is."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from tick.agent.ledger import Entry, Finding, Ledger, Piece
from tick.config.chain import Chain
from tick.domain.figure import METHOD, Figure, Source, Subject
from tick.domain.sentence import Sentence, Wording

# A tax or an authority can change with any block.
EVIDENCE_SECONDS = 30


@dataclass(frozen=True)
class Body:
    """The part of an answer after the headline, by the model or by the narrator."""

    pieces: list[Piece]
    evidence: Sequence[Finding] = ()
    facts: Sequence[Entry] = ()
    follow: Sequence[str] = field(default_factory=list)


def has_expired(finding: Finding) -> bool:
    age = datetime.now(UTC) - finding.result.as_of
    return finding.earlier and age.total_seconds() > EVIDENCE_SECONDS


def joined(lines: Iterable[Sequence[Piece]]) -> list[Piece]:
    pieces: list[Piece] = []
    for line in filter(None, lines):
        pieces += [" ", *line] if pieces else line
    return pieces


@dataclass(frozen=True)
class Phrasing:
    ledger: Ledger
    chains: Mapping[str, Chain]

    def remark(self, template: str, /, **figures: Figure) -> list[Piece]:
        return self.ledger.remark(Sentence.of(template, **figures))

    def name_of(self, subject: Subject) -> list[Piece]:
        """With the address, since a symbol can be copied."""
        figures = {}
        if subject.name:
            source = Source(upstream=subject.chain or subject.kind)
            figures["name"] = Figure.name("Name", subject.name, source)
        if subject.address:
            label = f"{subject.kind.capitalize()} address"
            figures["address"] = Figure.address(label, subject.address, METHOD)
        slots = "{name} ({address})" if len(figures) > 1 else "".join(f"{{{k}}}" for k in figures)
        if subject.chain:
            chain = self.chains.get(subject.chain)
            figures["chain"] = Figure.words(
                "Chain", chain.title if chain else subject.chain.title()
            )
            slots += " on {chain}"
        return self.remark(slots.strip() or f"the {subject.kind}", **figures)

    def read_at(self, finding: Finding) -> list[Piece]:
        return self.remark("{time}", time=Figure.time("Time read", finding.result.as_of, METHOD))

    def own_sentence(self, finding: Finding, wording: Wording, *, whose: bool) -> list[Piece]:
        owner = [*self.name_of(finding.result.subject), ": "] if whose else []
        return owner + finding.say(wording)

    def aside(self, entry: Entry, *, label: bool, whose: bool) -> list[Piece]:
        """What goes in brackets after a figure, if anything."""
        parts: list[list[Piece]] = []
        if label:
            parts.append([_in_sentence(entry.figure.label)])
        if entry.figure.assumed and not entry.figure.label.startswith("Assumed"):
            parts.append(["on assumptions"])
        if whose and entry.subject:
            parts.append(["for ", *self.name_of(entry.subject)])
        if entry.finding and has_expired(entry.finding):
            parts.append(["read ", *self.read_at(entry.finding)])
        listed = [piece for part in parts for piece in (", ", *part)][1:]
        return [" (", *listed, ")"] if listed else []


def _in_sentence(label: str) -> str:
    return label[0].lower() + label[1:] if label[1:2].islower() else label
