"""The routes, and what stands in front of them."""

import asyncio
import gc
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib import import_module
from typing import Any

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from tick.agent.agent import Agent
from tick.agent.english import is_english
from tick.agent.runtime import open_agent
from tick.config.settings import Server, Settings, load_settings
from tick.server.admission import Admission, RateLimit
from tick.server.completions import completions, models
from tick.server.http_io import HANDLED, error_response
from tick.server.logs import RequestLog
from tick.server.metrics import Metrics
from tick.server.openapi import openapi
from tick.server.routes import call_tool, chat, forget, list_tools, receipt
from tick.server.widget import Suggestion, widget_routes
from tick.tools.single_flight import SingleFlight
from tick.tools.toolbox import tool_named, tool_names


@asynccontextmanager
async def mcp_on_demand(tools: SingleFlight) -> AsyncIterator[ASGIApp]:
    wanted = asyncio.Event()
    ready: asyncio.Future[ASGIApp] = asyncio.get_running_loop().create_future()

    async def run() -> None:
        await wanted.wait()
        mcp = await asyncio.to_thread(import_module, "tick.server.mcp")
        sessions = mcp.over_http(tools)
        async with sessions.run():
            ready.set_result(sessions.handle_request)
            await asyncio.Event().wait()

    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        wanted.set()
        await (await asyncio.shield(ready))(scope, receive, send)

    async with asyncio.TaskGroup() as group:
        running = group.create_task(run())
        yield handle
        running.cancel()


_PYTHONS_OWN_THRESHOLD = 700


def warm_up(agent: Agent) -> None:
    """So that the first people to ask do not wait for imports, nor hold up the others."""
    chains = agent.tools.toolbox.chains
    for chain in chains.readable:
        chains.reader(chain)
    for name in tool_names():
        tool_named(name)
    is_english("dictionary")
    # A thread that analyses code holds up the event loop for this long at each of its steps.
    sys.setswitchinterval(0.001)
    # Else each full collection walks all that was imported, which is a fifth of a turn's CPU.
    gc.collect()
    gc.freeze()
    # The command line collects seldom, which in a server would let garbage pile up for hours.
    gc.set_threshold(_PYTHONS_OWN_THRESHOLD)


def create_app(
    settings: Settings | None = None, demo: Sequence[Suggestion] = (), *, warm: bool = False
) -> Starlette:
    """With `demo` questions, the page offers those and says that its chains are a sandbox.
    `warm` is for an app that has its process to itself."""
    chosen = settings or load_settings()
    metrics = Metrics()

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[dict[str, Any]]:
        async with open_agent(chosen, metrics) as agent, mcp_on_demand(agent.tools) as mcp:
            if warm:
                warm_up(agent)
            yield {"agent": agent, "mcp": mcp}

    return Starlette(
        routes=[
            Route("/v1/tools/{name}", call_tool, methods=["POST"]),
            Route("/tick", chat, methods=["POST"]),
            Route("/v1/tools", list_tools),
            Route("/v1/answers/{id}", receipt),
            Route("/v1/conversations/{id}", forget, methods=["DELETE"]),
            Route("/v1/chat/completions", completions, methods=["POST"]),
            Route("/v1/models", models),
            Route("/mcp", _McpEndpoint(), methods=["POST"]),
            Route("/openapi.json", openapi),
            Route("/healthz", _health),
            Route("/metrics", metrics.export),
            *widget_routes(chosen, demo),
        ],
        middleware=[
            Middleware(RequestLog),
            *_by_configuration(chosen.server),
            Middleware(Admission, settings=chosen, rate_limit=RateLimit(chosen)),
        ],
        exception_handlers=dict.fromkeys(HANDLED, error_response),
        lifespan=lifespan,
    )


def _by_configuration(server: Server) -> list[Middleware]:
    middleware = []
    if server.trusted_proxies:
        proxies = [str(network) for network in server.trusted_proxies]
        middleware.append(Middleware(ProxyHeadersMiddleware, trusted_hosts=proxies))
    if server.allowed_origins:
        middleware.append(
            Middleware(
                CORSMiddleware,
                allow_origins=server.allowed_origins,
                allow_methods=["GET", "POST", "DELETE"],
                allow_headers=["*"],
                expose_headers=["retry-after", "x-request-id"],
            )
        )
    return middleware


class _McpEndpoint:
    """A class, so that Starlette hands it the raw request."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await scope["state"]["mcp"](scope, receive, send)


async def _health(_: Request) -> Response:
    return JSONResponse({"status": "ok"})
