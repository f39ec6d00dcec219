"""The routes."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from tick.agent.agent import open_agent
from tick.config.settings import Settings, load_settings
from tick.domain.errors import InputError
from tick.server.admission import Admission
from tick.server.chat import chat, receipt
from tick.server.errors import error_response
from tick.server.tool_routes import call_tool, list_tools
from tick.server.widget import Suggestion, widget_routes


def create_app(settings: Settings | None = None, demo: Sequence[Suggestion] = ()) -> Starlette:
    """With `demo` questions, the page offers those and says that its chains are a sandbox."""
    chosen = settings or load_settings()

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[dict[str, Any]]:
        async with open_agent(chosen) as agent:
            yield {"agent": agent}

    return Starlette(
        routes=[
            Route("/tick", chat, methods=["POST"]),
            Route("/v1/tools", list_tools),
            Route("/v1/tools/{name}", call_tool, methods=["POST"]),
            Route("/v1/answers/{id}", receipt),
            Route("/healthz", _health),
            Route("/", RedirectResponse("tick"), methods=["GET"]),
            *widget_routes(demo),
        ],
        middleware=[Middleware(Admission, limits=chosen.limits)],
        exception_handlers=dict.fromkeys((InputError, HTTPException, Exception), error_response),
        lifespan=lifespan,
    )


async def _health(_: Request) -> Response:
    return JSONResponse({"status": "ok"})
