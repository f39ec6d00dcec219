"""An answer as clients get it, and the record of the turn that produced it."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from tick.domain.figure import Evidence, Source, Subject, Unit
from tick.domain.result import ToolResult
from tick.domain.stamp import Stamp
from tick.domain.visual import Visual
from tick.domain.watch import Watch


class TextSegment(Evidence):
    type: Literal["text"] = "text"
    text: str


class FigureSegment(Evidence):
    type: Literal["figure"] = "figure"
    text: str
    key: str
    label: str
    value: str
    unit: Unit
    source: Source
    bad: bool
    chain: str | None
    call: str | None
    """The id of the call that it came from; None for the user's own and for method figures."""


Segment = Annotated[TextSegment | FigureSegment, Field(discriminator="type")]


class Passage(Evidence):
    """A range of an answer's segments, so that a client can style it separately."""

    role: Literal["name", "headline", "market", "note", "words"]
    """The narrator writes `words`. Code writes the other roles, which are about the subject."""
    subject: Subject | None
    start: int
    end: int


class Fact(Evidence):
    k: str
    v: str
    bad: bool
    key: str
    figure: FigureSegment | None = None


class SubjectStamp(Evidence):
    subject: Subject
    stamp: Stamp


class Answer(Evidence):
    id: str
    conversation_id: str
    say: str
    segments: list[Segment]
    passages: list[Passage]
    stamp: Stamp | None
    stamps: list[SubjectStamp]
    complete: bool
    facts: list[Fact]
    follow: list[str]
    visuals: list[Visual]
    narrator: Literal["model", "rules"]
    withheld: bool
    """Whether the message may have held a secret, so that a client must not keep or show it."""
    watches: list[Watch] = Field(default_factory=list)
    """Those that the message started. They are not stored, as an id lets anyone delete a watch."""
    stopped_watches: list[str] = Field(default_factory=list)
    """The ids of those that the message stopped."""
    stored: bool = True
    """False if the store could not write it. It then has no receipt and no `conversation_id`."""


class Refusal(Evidence):
    code: str
    message: str


class Call(Evidence):
    id: str
    """`r1`, `r2`, ...: unique in its conversation, and the prefix of its figures' keys."""
    tool: str
    arguments: dict[str, Any]
    milliseconds: int
    result: ToolResult | None = None
    error: Refusal | None = None


class ModelRequest(Evidence):
    """One request to the model. Only the operator sees it, as its text has not passed the guard."""

    text: str = ""
    """What the model wrote or, where the request failed, why."""
    stop_reason: str
    faults: tuple[str, ...] = ()
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0


class Mention(Evidence):
    """A subject of a conversation, with the last call that was made or planned for it."""

    subject: Subject
    tool: str
    arguments: dict[str, Any]

    def is_same(self, other: "Mention") -> bool:
        """A subject whose kind or chain was not known when it was named is still the same one."""
        one, two = self.subject, other.subject
        if one.chain and two.chain and one.chain != two.chain:
            return False
        if self.arguments == other.arguments and (self.tool == other.tool or one.address):
            return True
        if one.address and two.address:
            given = other.arguments.get("address"), self.arguments.get("address")
            return one.address in (two.address, given[0]) or two.address == given[1]
        return one.kind != "market" and bool(one.name) and one.identity == two.identity


class Turn(Evidence):
    asked_at: datetime
    message: str
    route: str
    answer: Answer
    calls: list[Call]
    """The calls made for this turn, and the earlier ones that its answer rests on."""
    model_requests: list[ModelRequest]
    about: list[Mention] | None = None
    """What "it" means after this turn, if anything. None in turns of format 1."""
    intent: str | None = None
    """The last question about it, for "again" and "and this one?"."""
