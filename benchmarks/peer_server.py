"""Tick's server, with another agent behind POST /tick."""

import sys
from collections.abc import AsyncGenerator
from importlib import import_module

import uvicorn
from pydantic_core import to_json
from sse_starlette import ServerSentEvent
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tick.cli.serving import SERVER_OPTIONS, listen, page_url, worker_app
from tick.server.http_io import EventStream, event, read_object

_MODULES = {"pydantic-ai": "on_pydantic_ai", "LangChain": "on_langchain"}


def peer_app(name: str, model_url: str) -> Starlette:
    """A peer streams its words, and neither guards nor stores them."""
    peer = import_module(f"benchmarks.peers.{_MODULES[name]}").Peer(model_url)

    async def events(request: Request, message: str) -> AsyncGenerator[ServerSentEvent]:
        said = ""
        async for piece in peer.stream(message, request.state.agent.tools):
            if isinstance(piece, str):
                said += piece
                yield event(to_json(piece), "text")
            else:
                yield event(to_json(piece), "result")
        yield event(said.encode(), "answer")

    async def chat(request: Request) -> Response:
        return EventStream(events(request, (await read_object(request))["message"]))

    app = worker_app()
    app.routes.insert(0, Route("/tick", chat, methods=["POST"]))
    return app


if __name__ == "__main__":
    name, model_url = sys.argv[1:]
    app = peer_app(name, model_url)
    with listen("127.0.0.1", 0) as listener:
        print(page_url(listener), flush=True)
        uvicorn.run(app, fd=listener.fileno(), **SERVER_OPTIONS)
