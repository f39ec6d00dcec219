"""The chat's routes: a message (`POST /tick`), receipts and deleting a conversation."""

import asyncio
import logging
from collections.abc import AsyncGenerator
from datetime import datetime

from pydantic import BaseModel, Field
from pydantic_core import to_json
from sse_starlette import ServerSentEvent
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from tick.agent.agent import Agent, Question
from tick.agent.calls import Event, Status
from tick.domain.answer import Answer, Call
from tick.domain.errors import NotFoundError
from tick.domain.result import ToolResult
from tick.server.http_io import INTERNAL, EventStream, event, json_response, read_object
from tick.tools.declaration import validated
from tick.visuals.charts import charts_of
from tick.watch.from_chat import ChatWatcher

_log = logging.getLogger(__name__)


class ChatRequest(BaseModel):
    message: str
    conversation_id: str | None = Field(default=None, pattern=r"^[\w-]{0,64}$")
    reply_to: str | None = Field(
        default=None,
        max_length=64,
        description="The id of the answer that the message is about, if that is not the last.",
    )


class Receipt(BaseModel):
    """An answer that can be shared: it holds neither the message nor the conversation's id."""

    id: str
    asked_at: datetime
    answer: Answer
    calls: list[Call]


async def chat(request: Request) -> Response:
    agent: Agent = request.state.agent
    asked = validated(ChatRequest, await read_object(request))
    streamed = "text/event-stream" in request.headers.get("accept", "").lower()
    question = await agent.accept(
        asked.message,
        asked.conversation_id,
        reply_to=asked.reply_to,
        watcher=ChatWatcher(request.state.watches, request.state.client),
        streamed=streamed,
    )
    if streamed:
        return EventStream(_events(agent, question))
    return json_response(to_json(await agent.answer(question)))


async def _events(agent: Agent, question: Question) -> AsyncGenerator[ServerSentEvent]:
    events: asyncio.Queue[Event | None] = asyncio.Queue()
    events.put_nowait(Status(text="Reading the message", conversation_id=question.conversation.id))
    answering = asyncio.create_task(agent.answer(question, events.put_nowait))
    answering.add_done_callback(lambda _: events.put_nowait(None))
    try:
        while (progress := await events.get()) is not None:
            yield event(to_json(progress), _event_name(progress))
        yield event(to_json(answering.result()), "answer")
    except Exception:
        _log.exception("A streamed answer failed")
        yield event(to_json(INTERNAL), "error")
    finally:
        # When the client disconnects, its work is cancelled.
        answering.cancel()


def _event_name(progress: Event) -> str:
    if isinstance(progress, Status):
        return "status"
    return "result" if isinstance(progress, ToolResult) else "visual"


async def receipt(request: Request) -> Response:
    agent: Agent = request.state.agent
    turn = await agent.tools.store.turn(request.path_params["id"])
    if turn is None:
        raise NotFoundError("unknown_answer", "No such answer.")
    charts = [c for call in turn.calls if call.result for c in charts_of(call.result, call.id)]
    shared = Receipt(
        id=turn.answer.id,
        asked_at=turn.asked_at,
        answer=turn.answer.model_copy(update={"conversation_id": "", "visuals": charts}),
        # A refused call holds only text that the model wrote and the guard never read.
        calls=[call for call in turn.calls if call.result],
    )
    return json_response(to_json(shared))


async def forget(request: Request) -> Response:
    agent: Agent = request.state.agent
    if not await agent.tools.store.forget(request.path_params["id"]):
        raise NotFoundError("unknown_conversation", "No such conversation.")
    return JSONResponse({"deleted": True})
