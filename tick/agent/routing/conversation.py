"""What a conversation has been about, worked out from its stored turns."""

import secrets
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from tick.agent.ledger import Ledger, ToolRun
from tick.domain import display
from tick.domain.answer import Mention, Turn
from tick.domain.figure import Unit

UNFINISHED = "unfinished"
"""The route of a turn that is stored when its subject is named, in case no answer follows."""


def unguessable_id() -> str:
    return secrets.token_urlsafe(18)


@dataclass
class Conversation:
    id: str = field(default_factory=unguessable_id)
    stored: list[Turn] = field(default_factory=list)
    """In the order in which they were asked."""
    ledger: Ledger = field(default_factory=Ledger)
    subjects: list[Mention] = field(default_factory=list)
    """Everything that was checked, in the order in which it was first named."""
    focus: Sequence[Mention] = ()
    """What "it" means. It is empty when that is in doubt."""
    intent: str | None = None
    """What was last asked about the focus, or of a subject that is still to be given."""
    is_whole: bool = True
    """False once its first turns are forgotten, when "the first one" is no longer known."""

    @classmethod
    def of(cls, stored: Sequence[Turn], reply_to: str | None, *, is_whole: bool) -> "Conversation":
        """`reply_to` is the id of the answer that the next message is about, if not the last."""
        conversation, replied = cls(stored[-1].answer.conversation_id, is_whole=is_whole), None
        # An answered turn replaces the unfinished one that was stored for it.
        for _, turn in sorted({turn.asked_at: turn for turn in stored}.items()):
            conversation.add(turn)
            if turn.answer.id == reply_to:
                replied = conversation.focus, conversation.intent
        if reply_to:
            conversation.focus, conversation.intent = replied or ((), None)
        return conversation

    def add(self, turn: Turn) -> None:
        self.stored.append(turn)
        runs = {run.call.id: run for run in self.ledger.tool_runs}
        calls = sorted(turn.calls, key=lambda call: int(call.id[1:]))
        own = [runs.get(call.id) or self.ledger.record(call, earlier=True) for call in calls]
        # Turns of format 1 have only their calls to show what they were about.
        if turn.about is not None or any(own) or turn.route in ("check", "unclear"):
            self.focus = distinct(r.mention for r in own if r) if turn.about is None else turn.about
        self.intent = turn.intent
        checked = (m for m in self.focus if m.subject.kind not in ("market", "calculation"))
        self.subjects = distinct([*self.subjects, *checked])

    @property
    def turns(self) -> list[Turn]:
        return [turn for turn in self.stored if turn.route != UNFINISHED]

    @property
    def last_call(self) -> int:
        return max((int(call.id[1:]) for turn in self.stored for call in turn.calls), default=0)

    def runs_on(self, mention: Mention) -> list[ToolRun]:
        """Return the current results about a subject, oldest first."""
        current = self.ledger.current
        return [r for r in self.ledger.tool_runs if r in current and mention.is_same(r.mention)]

    def spelled_out(self, message: str) -> str:
        """Restore the addresses that Tick printed short, unless two of them look the same."""
        if "…" not in (dotted := message.replace("...", "…")):
            return message
        figures = (figure for run in self.ledger.tool_runs for figure in run.figures.values())
        known = {figure.value for figure in figures if figure.unit is Unit.ADDRESS}
        uses = Counter(map(display.address, known))
        for address in known:
            if uses[short := display.address(address)] == 1:
                dotted = dotted.replace(short, address)
        return dotted


def distinct(mentions: Iterable[Mention]) -> list[Mention]:
    """Keep each subject's first place, with the latest that is known of it."""
    kept: list[Mention] = []
    for mention in mentions:
        at = next((at for at, known in enumerate(kept) if known.is_same(mention)), len(kept))
        # A read that failed or was stopped knows less than an earlier one.
        if mention.subject.name or not (kept[at:] and kept[at].subject.name):
            kept[at : at + 1] = [mention]
    return kept
