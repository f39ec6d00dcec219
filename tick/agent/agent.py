"""One turn: screen, route, head start, model or narrator, compose, store."""

import logging
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from tick.agent import knowledge, topics, transcript
from tick.agent.argument_provenance import Voucher
from tick.agent.calls import Calls
from tick.agent.compose import compose
from tick.agent.events import Emit
from tick.agent.guard.review import review
from tick.agent.head_start import head_start
from tick.agent.ledger import Finding, Ledger, Piece
from tick.agent.loop import converse
from tick.agent.method import enter_thresholds
from tick.agent.narrator import narrate
from tick.agent.phrasing import Body, Phrasing
from tick.agent.replies import SECRET_REPLIES
from tick.agent.routing.reading import Reading, read_message
from tick.agent.routing.route import Kind, Route
from tick.agent.routing.router import route
from tick.agent.user_inputs import enter_given
from tick.domain.answer import Answer, ModelRequest, Turn
from tick.domain.errors import InputError, NotFoundError, TooLargeError
from tick.domain.stamp import Stamp
from tick.pasted.secrets import find_secret
from tick.store.store import StoreDownError
from tick.tools.single_flight import SingleFlight

if TYPE_CHECKING:
    from tick.agent.model import Model

_log = logging.getLogger(__name__)

MESSAGE_LENGTH = 4_000
TURNS_REMEMBERED = 20
_WITHHELD = "[withheld: it may have held a secret]"
_MAY_BE_DATED = "This is general knowledge and may be out of date."


@dataclass(frozen=True)
class Question:
    """A message that has been accepted, in its conversation."""

    message: str
    conversation_id: str
    history: Sequence[Turn]


@dataclass(frozen=True)
class Agent:
    tools: SingleFlight
    model: "Model | None"

    async def accept(self, message: str, conversation_id: str | None = None) -> Question:
        """Every refusal comes from here, before anything is streamed."""
        if len(message) > MESSAGE_LENGTH:
            raise TooLargeError(
                "message_too_long", f"A message has at most {MESSAGE_LENGTH:,} characters."
            )
        if not message.strip():
            raise InputError("empty_message", "The message is empty.")
        message = message.encode(errors="replace").decode()
        if not conversation_id:
            return Question(message, _unguessable_id(), ())
        try:
            history = await self.tools.store.recent_turns(conversation_id, TURNS_REMEMBERED)
        except StoreDownError:
            # Not the old id: nothing shows that it is this caller's.
            return Question(message, _unguessable_id(), ())
        if history:
            return Question(message, conversation_id, history)
        raise NotFoundError(
            "unknown_conversation", "No such conversation. Leave conversation_id out to start one."
        )

    async def rehearse(self, question: Question, emit: Emit = lambda _: None) -> Turn:
        """The whole turn, not kept."""
        return await _Answering(self, question, emit).run()

    async def answer(self, question: Question, emit: Emit = lambda _: None) -> Answer:
        turn = await self.rehearse(question, emit)
        meter = self.tools.toolbox.meter
        meter.turn_answered(turn.answer.narrator)
        for request in turn.model_requests:
            meter.model_answered(request)
        try:
            await self.tools.store.save(turn)
        except StoreDownError:
            _log.error("The store is down, so an answer was not kept")
        return turn.answer

    async def after(self, earlier: Sequence[str], question: Question) -> Question:
        """For a client that sends its own history, which is never evidence: the last thing that
        the user asked about is looked up again, so that "it" has a meaning."""
        settings = self.tools.toolbox.settings
        for message in reversed([*earlier[-TURNS_REMEMBERED:], question.message]):
            if len(message) > MESSAGE_LENGTH or find_secret(message):
                continue
            way = route(read_message(message, settings), (), settings)
            if message is question.message:
                if way.wanted or way.remarks or way.kind is Kind.CONVERSATION:
                    break
            elif way.wanted or way.remarks or way.name:
                asked = replace(question, message=message.encode(errors="replace").decode())
                turn = await replace(self, model=None).rehearse(asked)
                return replace(question, history=[turn])
        return question


class _Answering:
    def __init__(self, agent: Agent, question: Question, emit: Emit) -> None:
        self._agent, self._question = agent, question
        self._asked_at = datetime.now(UTC)
        self._ledger = Ledger()
        earlier = {call.id: call for turn in question.history for call in turn.calls}
        numbers = sorted(int(call_id[1:]) for call_id in earlier)
        for number in numbers:
            self._ledger.record(earlier[f"r{number}"], earlier=True)
        self._calls = Calls(agent.tools, self._ledger, emit, max(numbers, default=0))
        self._phrasing = Phrasing(self._ledger, agent.tools.toolbox.settings.chains)
        self._remarks: list[list[Piece]] = []
        self._requests: list[ModelRequest] = []

    async def run(self) -> Turn:
        message = self._question.message
        if secret := find_secret(message):
            return self._turn(_WITHHELD, Kind.SECRET, Body([SECRET_REPLIES[secret]]))
        settings = self._agent.tools.toolbox.settings
        reading = read_message(message, settings)
        way = route(reading, self._last_shown(), settings)
        self._remarks = [self._ledger.remark(remark) for remark in way.remarks]
        refusals = [self._ledger.remark(e.sentence) for e in await head_start(way, self._calls)]
        # Where the rules only guessed at the question, a model may still read it better.
        if way.kind is not Kind.OPEN:
            self._remarks += refusals

        if (model := self._agent.model) and self._is_for_a_model(way):
            body = await self._ask(model, reading, way)
            if body:
                if way.kind is Kind.CONVERSATION:
                    self._remarks.append([_MAY_BE_DATED])
                return self._turn(message, way.kind, body, by_model=True)
        if way.kind is Kind.OPEN:
            self._remarks += refusals
        return self._turn(message, way.kind, narrate(way, self._evidence(way), self._phrasing))

    async def _ask(self, model: "Model", reading: Reading, way: Route) -> Body | None:
        settings, history = self._agent.tools.toolbox.settings, self._question.history
        given = enter_given(reading, "user", self._ledger)
        # Only a model needs earlier messages read again, and only those that it is shown.
        for back, turn in enumerate(reversed(history[-transcript.TURNS_SHOWN :]), 1):
            earlier = read_message(turn.message, settings)
            given += enter_given(earlier, f"earlier{back}", self._ledger)
        levels = enter_thresholds(self._evidence(way), self._ledger)
        earlier_results = [finding for finding in self._ledger.current if finding.earlier]
        earlier_results.sort(key=lambda finding: finding in way.reused)
        messages = transcript.opening(history, earlier_results, reading.message, given + levels)
        body, self._requests = await converse(
            model,
            messages + transcript.made_by_code(self._calls.outcomes),
            self._calls,
            Voucher(self._ledger, given, way.words, settings.chains.values()),
            lambda text: review(text, way.words, self._phrasing, self._to_show(way)),
            may_call_tools=way.kind is not Kind.CONVERSATION,
        )
        return body

    def _last_shown(self) -> list[Finding]:
        for turn in reversed(self._question.history):
            ids = {call.id for call in turn.calls}
            if shown := [finding for finding in self._ledger.current if finding.call.id in ids]:
                return shown
            # After "is PEPE safe?", "it" no longer means the token checked before.
            if turn.route in (Kind.UNCLEAR, Kind.CHECK):
                break
        return []

    def _evidence(self, way: Route) -> list[Finding]:
        current = self._ledger.current
        return [*(finding for finding in way.reused if finding in current), *self._calls.findings]

    def _to_show(self, way: Route) -> list[Finding]:
        """A question that may be about something else gets no clearance that its answer does not
        cite."""
        evidence = self._evidence(way)
        return [f for f in evidence if not (way.unread and f.result.stamp is Stamp.LOOKS_OK)]

    def _is_for_a_model(self, way: Route) -> bool:
        """Code alone speaks of Tick itself, of whether to buy, and of what it could not use."""
        if way.kind is Kind.CHECK and not self._evidence(way):
            return False
        known = knowledge.look_up(way.words) if way.kind is Kind.CONVERSATION else None
        by_code = way.kind is Kind.UNCLEAR or (known and known.own)
        return not by_code and not topics.asks_for_advice(way.words)

    def _turn(self, message: str, kind: Kind, body: Body, *, by_model: bool = False) -> Turn:
        answer = compose(
            body,
            self._phrasing,
            remarks=self._remarks,
            answer_id=_unguessable_id(),
            conversation_id=self._question.conversation_id,
            narrator="model" if by_model else "rules",
            withheld=kind is Kind.SECRET,
        )
        rested_on = [finding.call for finding in body.evidence if finding.earlier]
        return Turn(
            asked_at=self._asked_at,
            message=message,
            route=kind,
            answer=answer,
            calls=[*rested_on, *(outcome.call for outcome in self._calls.outcomes)],
            model_requests=self._requests,
        )


def _unguessable_id() -> str:
    return secrets.token_urlsafe(18)
