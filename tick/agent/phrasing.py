"""The words that code adds around a figure: its subject, its label and its age."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from tick.agent.ledger import Ledger, LedgerEntry, Piece, ToolRun, address_of
from tick.config.chain import Chain
from tick.domain.figure import METHOD, Figure, Source, Subject
from tick.domain.sentence import Sentence


@dataclass(frozen=True)
class AnswerBody:
    """The part of an answer after the headline, by the model or by the narrator."""

    pieces: list[Piece]
    evidence: Sequence[ToolRun] = ()
    facts: Sequence[LedgerEntry] = ()
    follow: Sequence[str] = ()


def joined(lines: Iterable[Sequence[Piece]], by: str = " ") -> list[Piece]:
    return [piece for line in lines if any(line) for piece in (by, *line)][1:]


@dataclass(frozen=True)
class Phrasing:
    ledger: Ledger
    chains: Mapping[str, Chain]

    def remark(self, template: str, /, **figures: Figure) -> list[Piece]:
        return self.ledger.remark(Sentence.of(template, **figures))

    def name_of(self, subject: Subject) -> list[Piece]:
        """Name a subject with its address and chain, since a symbol can be copied."""
        figures, source = address_of(subject), Source(upstream=subject.chain or subject.kind)
        figures |= {"name": Figure.name("Name", subject.name, source)} if subject.name else {}
        slots = "{name} ({address})" if len(figures) > 1 else "".join(f"{{{k}}}" for k in figures)
        if name := subject.chain:
            title = self.chains[name].title if name in self.chains else name.title()
            figures["chain"], slots = Figure.words("Chain", title), slots + " on {chain}"
        return self.remark(slots.strip() or f"the {subject.kind}", **figures)

    def owned(self, owner: Subject | None, said: list[Piece]) -> list[Piece]:
        return [*self.name_of(owner), ": ", *said] if owner and said else said

    def read_at(self, tool_run: ToolRun) -> list[Piece]:
        return self.remark("{time}", time=Figure.time("Time read", tool_run.result.as_of, METHOD))

    def aside(self, entry: LedgerEntry, *, label: bool, whose: bool) -> list[Piece]:
        """Return the note in brackets that follows a figure, if it needs one."""
        name, run = entry.figure.label, entry.tool_run
        parts: list[list[Piece]] = [
            [name[0].lower() + name[1:] if name[1:2].islower() else name] if label else [],
            ["on assumptions"] if entry.figure.assumed and not name.startswith("Assumed") else [],
            ["for ", *self.name_of(entry.subject)] if whose and entry.subject else [],
            ["read ", *self.read_at(run)] if run and run.has_expired else [],
        ]
        return [" (", *joined(parts, ", "), ")"] if any(parts) else []
