"""The words that code adds around a figure: its subject, its label and its age."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from tick.agent.ledger import Ledger, LedgerEntry, Piece, ToolRun
from tick.config.chain import Chain
from tick.domain.figure import METHOD, Figure, Source, Subject
from tick.domain.sentence import Sentence, Wording

# A tax or an authority can change with any block.
EVIDENCE_SECONDS = 30


@dataclass(frozen=True)
class AnswerBody:
    """The part of an answer after the headline, by the model or by the narrator."""

    pieces: list[Piece]
    evidence: Sequence[ToolRun] = ()
    facts: Sequence[LedgerEntry] = ()
    follow: Sequence[str] = field(default_factory=list)


def has_expired(tool_run: ToolRun) -> bool:
    age = datetime.now(UTC) - tool_run.result.as_of
    return tool_run.earlier and age.total_seconds() > EVIDENCE_SECONDS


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
        """Name a subject with its address and chain, since a symbol can be copied."""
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

    def read_at(self, tool_run: ToolRun) -> list[Piece]:
        return self.remark("{time}", time=Figure.time("Time read", tool_run.result.as_of, METHOD))

    def own_sentence(self, tool_run: ToolRun, wording: Wording, *, whose: bool) -> list[Piece]:
        owner = [*self.name_of(tool_run.result.subject), ": "] if whose else []
        return owner + tool_run.say(wording)

    def aside(self, entry: LedgerEntry, *, label: bool, whose: bool) -> list[Piece]:
        """Return the note in brackets that follows a figure, if it needs one."""
        parts: list[list[Piece]] = []
        if label:
            parts.append([_in_sentence(entry.figure.label)])
        if entry.figure.assumed and not entry.figure.label.startswith("Assumed"):
            parts.append(["on assumptions"])
        if whose and entry.subject:
            parts.append(["for ", *self.name_of(entry.subject)])
        if entry.tool_run and has_expired(entry.tool_run):
            parts.append(["read ", *self.read_at(entry.tool_run)])
        listed = [piece for part in parts for piece in (", ", *part)][1:]
        return [" (", *listed, ")"] if listed else []


def _in_sentence(label: str) -> str:
    return label[0].lower() + label[1:] if label[1:2].islower() else label
