"""POST /tick, as JSON or as server-sent events, and each answer's receipt."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator

from pydantic import BaseModel, Field
from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from tick.agent.agent import Agent, Question
from tick.agent.events import Event, Status
from tick.domain.errors import NotFoundError
from tick.server.bodies import model_response, read_object
from tick.server.errors import INTERNAL
from tick.tools.arguments import validated

_log = logging.getLogger(__name__)


class ChatRequest(BaseModel):
    message: str
    conversation_id: str | None = Field(default=None, pattern=r"^[\w-]{0,64}$")


async def chat(request: Request) -> Response:
    agent: Agent = request.state.agent
    asked = validated(ChatRequest, await read_object(request))
    question = await agent.accept(asked.message, asked.conversation_id)
    if "text/event-stream" in request.headers.get("accept", "").lower():
        return EventSourceResponse(_events(agent, question), sep="\n")
    return model_response(await agent.answer(question))


async def _events(agent: Agent, question: Question) -> AsyncIterator[ServerSentEvent]:
    events: asyncio.Queue[Event | None] = asyncio.Queue()
    events.put_nowait(Status(text="Reading the message"))
    answering = asyncio.create_task(agent.answer(question, events.put_nowait))
    answering.add_done_callback(lambda _: events.put_nowait(None))
    try:
        while event := await events.get():
            name = "status" if isinstance(event, Status) else "result"
            yield _event(name, event.model_dump_json())
        yield _event("answer", answering.result().model_dump_json())
    except Exception:
        _log.exception("A streamed answer failed")
        yield _event("error", json.dumps(INTERNAL))
    finally:
        # A client that leaves takes its work with it.
        answering.cancel()


def _event(name: str, data: str) -> ServerSentEvent:
    return ServerSentEvent(data, event=name, sep="\n")


async def receipt(request: Request) -> Response:
    """Shareable: it holds neither the message nor the id that would continue the conversation."""
    agent: Agent = request.state.agent
    turn = await agent.store.turn(request.path_params["id"])
    if turn is None:
        raise NotFoundError("unknown_answer", "No such answer.")
    return JSONResponse(
        {
            "id": turn.answer.id,
            "asked_at": turn.asked_at.isoformat(timespec="seconds"),
            "answer": turn.answer.model_dump(mode="json", exclude={"conversation_id"}),
            # A refused call holds nothing but the model's unguarded words.
            "calls": [
                call.model_dump(mode="json", exclude={"error"})
                for call in turn.calls
                if call.result
            ],
        }
    )
