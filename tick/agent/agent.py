"""Runs one turn: screen the message, route it, call tools, word the answer and store it."""

import logging
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from tick.agent import knowledge, topics, transcript
from tick.agent.argument_provenance import ArgumentProvenance
from tick.agent.calls import Emit, ToolCalls
from tick.agent.compose import compose
from tick.agent.guard.review import review
from tick.agent.head_start import head_start
from tick.agent.ledger import Ledger, Piece, ToolRun
from tick.agent.loop import converse
from tick.agent.method import enter_thresholds
from tick.agent.narrator import SECRET_REPLIES, narrate
from tick.agent.phrasing import AnswerBody, Phrasing
from tick.agent.routing.message import ParsedMessage, parse_message
from tick.agent.routing.route import Route, RouteKind
from tick.agent.routing.router import route_message
from tick.agent.user_inputs import register_user_inputs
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
        """Validate the message and load its history. Every refusal is raised here, before anything
        is streamed."""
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

    async def run_turn(self, question: Question, emit: Emit = lambda _: None) -> Turn:
        """Answer the question without storing the turn."""
        return await _TurnRunner(self, question, emit).run()

    async def answer(self, question: Question, emit: Emit = lambda _: None) -> Answer:
        turn = await self.run_turn(question, emit)
        meter = self.tools.toolbox.meter
        meter.turn_answered(turn.answer.narrator)
        for request in turn.model_requests:
            meter.model_answered(request)
        try:
            await self.tools.store.save(turn)
        except StoreDownError:
            _log.error("The store is down, so an answer was not kept")
        return turn.answer

    async def with_client_history(self, earlier: Sequence[str], question: Question) -> Question:
        """Rebuild the context of a client that sends its own history.

        Such a history is never evidence. The last thing that the user asked about is looked up
        again, so that "it" has a meaning.
        """
        settings = self.tools.toolbox.settings
        for message in reversed([*earlier[-TURNS_REMEMBERED:], question.message]):
            if len(message) > MESSAGE_LENGTH or find_secret(message):
                continue
            route = route_message(parse_message(message, settings), (), settings)
            if message is question.message:
                if route.requests or route.remarks or route.kind is RouteKind.CONVERSATION:
                    break
            elif route.requests or route.remarks or route.name:
                asked = replace(question, message=message.encode(errors="replace").decode())
                turn = await replace(self, model=None).run_turn(asked)
                return replace(question, history=[turn])
        return question


class _TurnRunner:
    def __init__(self, agent: Agent, question: Question, emit: Emit) -> None:
        self._agent, self._question = agent, question
        self._asked_at = datetime.now(UTC)
        self._ledger = Ledger()
        earlier = {call.id: call for turn in question.history for call in turn.calls}
        numbers = sorted(int(call_id[1:]) for call_id in earlier)
        for number in numbers:
            self._ledger.record(earlier[f"r{number}"], earlier=True)
        self._calls = ToolCalls(agent.tools, self._ledger, emit, max(numbers, default=0))
        self._phrasing = Phrasing(self._ledger, agent.tools.toolbox.settings.chains)
        self._remarks: list[list[Piece]] = []
        self._requests: list[ModelRequest] = []

    async def run(self) -> Turn:
        message = self._question.message
        if secret := find_secret(message):
            return self._turn(_WITHHELD, RouteKind.SECRET, AnswerBody([SECRET_REPLIES[secret]]))
        settings = self._agent.tools.toolbox.settings
        parsed = parse_message(message, settings)
        route = route_message(parsed, self._last_shown(), settings)
        self._remarks = [self._ledger.remark(remark) for remark in route.remarks]
        refusals = [self._ledger.remark(e.sentence) for e in await head_start(route, self._calls)]
        # Where the rules only guessed at the question, a model may still read it better.
        if route.kind is not RouteKind.OPEN:
            self._remarks += refusals

        if (model := self._agent.model) and self._is_for_a_model(route):
            body = await self._ask(model, parsed, route)
            if body:
                if route.kind is RouteKind.CONVERSATION:
                    self._remarks.append([_MAY_BE_DATED])
                return self._turn(message, route.kind, body, by_model=True)
        if route.kind is RouteKind.OPEN:
            self._remarks += refusals
        return self._turn(
            message, route.kind, narrate(route, self._evidence(route), self._phrasing)
        )

    async def _ask(self, model: "Model", parsed: ParsedMessage, route: Route) -> AnswerBody | None:
        settings, history = self._agent.tools.toolbox.settings, self._question.history
        given = register_user_inputs(parsed, "user", self._ledger)
        # Only a model needs earlier messages read again, and only those that it is shown.
        for back, turn in enumerate(reversed(history[-transcript.TURNS_SHOWN :]), 1):
            earlier = parse_message(turn.message, settings)
            given += register_user_inputs(earlier, f"earlier{back}", self._ledger)
        levels = enter_thresholds(self._evidence(route), self._ledger)
        earlier_results = [tool_run for tool_run in self._ledger.current if tool_run.earlier]
        earlier_results.sort(key=lambda tool_run: tool_run in route.reused)
        messages = transcript.opening(history, earlier_results, parsed.message, given + levels)
        body, self._requests = await converse(
            model,
            messages + transcript.made_by_code(self._calls.outcomes),
            self._calls,
            ArgumentProvenance(self._ledger, given, route.words, settings.chains.values()),
            lambda text: review(text, route.words, self._phrasing, self._to_show(route)),
            may_call_tools=route.kind is not RouteKind.CONVERSATION,
        )
        return body

    def _last_shown(self) -> list[ToolRun]:
        for turn in reversed(self._question.history):
            ids = {call.id for call in turn.calls}
            if shown := [tool_run for tool_run in self._ledger.current if tool_run.call.id in ids]:
                return shown
            # After "is PEPE safe?", "it" no longer means the token checked before.
            if turn.route in (RouteKind.UNCLEAR, RouteKind.CHECK):
                break
        return []

    def _evidence(self, route: Route) -> list[ToolRun]:
        current = self._ledger.current
        return [
            *(tool_run for tool_run in route.reused if tool_run in current),
            *self._calls.tool_runs,
        ]

    def _to_show(self, route: Route) -> list[ToolRun]:
        """Return the evidence to show. LOOKS OK is left out when the question may be about
        something else, unless the answer cites it."""
        evidence = self._evidence(route)
        return [
            f for f in evidence if not (route.is_unrelated and f.result.stamp is Stamp.LOOKS_OK)
        ]

    def _is_for_a_model(self, route: Route) -> bool:
        """Return whether a model may word this answer. Only code answers questions about Tick
        itself, about whether to buy, and about input that could not be used."""
        if route.kind is RouteKind.CHECK and not self._evidence(route):
            return False
        known = knowledge.look_up(route.words) if route.kind is RouteKind.CONVERSATION else None
        by_code = route.kind is RouteKind.UNCLEAR or (known and known.own)
        return not by_code and not topics.asks_for_advice(route.words)

    def _turn(
        self, message: str, kind: RouteKind, body: AnswerBody, *, by_model: bool = False
    ) -> Turn:
        answer = compose(
            body,
            self._phrasing,
            remarks=self._remarks,
            answer_id=_unguessable_id(),
            conversation_id=self._question.conversation_id,
            narrator="model" if by_model else "rules",
            withheld=kind is RouteKind.SECRET,
        )
        rested_on = [tool_run.call for tool_run in body.evidence if tool_run.earlier]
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
