"""Accepts a message into its conversation, answers it and stores the turn."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from tick.agent.calls import Emit
from tick.agent.ledger import Ledger
from tick.agent.routing.conversation import Conversation
from tick.agent.routing.message import is_too_long
from tick.agent.routing.route import Question, RouteKind
from tick.agent.routing.router import route_message
from tick.agent.turn import TurnRunner
from tick.config.settings import Settings
from tick.domain.answer import Answer, Turn
from tick.domain.errors import InputError, NotFoundError
from tick.domain.watch import Watcher
from tick.sources.meter import Meter
from tick.store.budget import open_budget
from tick.store.store import StoreDownError
from tick.tools.runtime import open_tools
from tick.tools.single_flight import SingleFlight

if TYPE_CHECKING:
    from tick.agent.model import Model

__all__ = ["Agent", "Question", "open_agent"]
_log = logging.getLogger(__name__)

TURNS_REMEMBERED = 20
_MOST_REPLAYED = 3
# In place of a message too long to replay. It may have named a subject, so "it" then means none.
_UNREAD = "another token"


@dataclass(frozen=True)
class Agent:
    tools: SingleFlight
    model: "Model | None"

    async def accept(
        self,
        message: str,
        conversation_id: str | None = None,
        *,
        reply_to: str | None = None,
        after: Turn | None = None,
        watcher: Watcher | None = None,
        streamed: bool = False,
    ) -> Question:
        """Validate and route the message, and store its subject, so that the subject lasts even if
        no answer follows. Every refusal is raised here, before anything is streamed.

        With `streamed`, a new conversation is stored at once too, as its id is given out early.
        A new one may start `after` a turn of another."""
        if not message.strip():
            raise InputError("empty_message", "The message is empty.")
        try:
            conversation = await self._stored(conversation_id, reply_to)
            if after:
                conversation.add(after)
            route = partial(self._question, message, conversation, watcher)
            # Screening the longest request to sign takes a good part of a second.
            question = await asyncio.to_thread(route) if is_too_long(message) else route()
            is_new = [*question.route.about] != [*conversation.focus]
            if is_new if conversation_id else streamed:
                await self.tools.store.save(TurnRunner(self.tools, question).unfinished())
        except StoreDownError:
            # Not the old id: nothing shows that it is this caller's, or what it is now about.
            return self._question(message, Conversation(), watcher)
        return question

    async def run_turn(self, question: Question, emit: Emit = lambda _: None) -> Turn:
        """Answer the question without storing the turn."""
        return await TurnRunner(self.tools, question, emit).run(self.model)

    async def answer(self, question: Question, emit: Emit = lambda _: None) -> Answer:
        turn, meter = await self.run_turn(question, emit), self.tools.toolbox.meter
        meter.turn_answered(turn.answer.narrator)
        for request in turn.model_requests:
            meter.model_answered(request)
        kept = turn.answer.model_copy(update={"watches": []})
        try:
            await self.tools.store.save(turn.model_copy(update={"answer": kept}))
        except StoreDownError:
            _log.error("The store is down, so an answer was not kept")
            # A follow-up must not rest on a conversation that lacks this turn.
            return turn.answer.model_copy(update={"stored": False, "conversation_id": ""})
        return turn.answer

    async def with_client_history(self, earlier: Sequence[str], question: Question) -> Question:
        """Route the question again, after the messages of a client that sends its own history.

        Such a history shows what the user means, but is never evidence. Its subjects are looked up
        only where their symbols or kinds are needed."""
        if not earlier or is_too_long(question.message):
            return question
        recent = [_UNREAD if is_too_long(each) else each for each in earlier[-TURNS_REMEMBERED:]]
        named, is_whole = list[int](), len(earlier) <= TURNS_REMEMBERED
        for _ in range(2):
            conversation = Conversation(question.conversation.id, is_whole=is_whole)
            looked_up, named = named[-_MOST_REPLAYED:], []
            for at, message in enumerate(recent):
                await asyncio.sleep(0)
                asked = self._question(message, conversation)
                runner = TurnRunner(self.tools, asked)
                turn = await runner.run(None) if at in looked_up else runner.unfinished()
                is_new = [*asked.route.about] != [*conversation.focus]
                named += [at] * (is_new and bool(asked.route.requests))
                conversation = Conversation.of(
                    [*conversation.stored, turn], None, is_whole=is_whole
                )
            route = self._question(question.message, conversation).route
            is_plain = route.parsed.pasted.addresses or route.kind is RouteKind.CONVERSATION
            if is_plain or (route.kind is RouteKind.CHECK and route.intent().fits("token")):
                break
        # What was just read for the replay is no earlier reading to compare with.
        if route.fresh:
            conversation = replace(conversation, ledger=Ledger(), stored=[])
        return replace(question, route=route, conversation=conversation)

    async def _stored(self, conversation_id: str | None, reply_to: str | None) -> Conversation:
        if not conversation_id:
            return Conversation()
        # A turn that names a subject is stored twice: as unfinished, and with its answer.
        most = 2 * TURNS_REMEMBERED
        if stored := await self.tools.store.recent_turns(conversation_id, most):
            return Conversation.of(stored, reply_to, is_whole=len(stored) < most)
        message = "No such conversation. Leave conversation_id out to start one."
        raise NotFoundError("unknown_conversation", message)

    def _question(
        self, text: str, conversation: Conversation, watcher: Watcher | None = None
    ) -> Question:
        message = text.encode(errors="replace").decode()
        route = route_message(message, conversation, self.tools.toolbox.settings)
        return Question(message, conversation, route, watcher)


@asynccontextmanager
async def open_agent(
    settings: Settings, meter: Meter | None = None, *, system_prompt: str | None = None
) -> AsyncIterator[Agent]:
    """Start and stop everything that an agent needs."""
    async with AsyncExitStack() as stack:
        tools, model = await stack.enter_async_context(open_tools(settings, meter)), None
        if settings.environment.has_model:
            # The SDK takes over a second to import.
            from tick.agent.model import Model

            budget = None
            if per_day := settings.limits.model_tokens_per_day:
                budget = await stack.enter_async_context(open_budget(tools.store, "model", per_day))
            model = Model(settings, budget, system_prompt)
            stack.push_async_callback(model.client.close)
        yield Agent(tools, model)
