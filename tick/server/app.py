"""The ASGI app: its table of routes, its middleware and its start-up."""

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
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from tick.agent import classifier
from tick.agent.agent import Agent, open_agent
from tick.agent.english import is_english
from tick.config.settings import Server, Settings, load_settings
from tick.server.admission import Admission, RateLimit
from tick.server.completions import completions, models
from tick.server.http_io import HANDLED, error_response
from tick.server.logs import RequestLog
from tick.server.metrics import Metrics
from tick.server.openapi import openapi
from tick.server.routes import chat, forget, receipt
from tick.server.tool_routes import call_batch, call_tool, list_tools
from tick.server.watch_routes import watch_routes
from tick.server.widget import Suggestion, widget_routes
from tick.tools.single_flight import SingleFlight
from tick.tools.toolbox import tool_named, tool_names
from tick.watch.runtime import open_watches

# With Python's 700, the graphs of heavy contracts bring full collections of half a second.
GC_THRESHOLD = 10_000


def create_app(
    settings: Settings | None = None, demo: Sequence[Suggestion] = (), *, warm: bool = False
) -> Starlette:
    """Build the app.

    With `demo` questions, the page offers those and says that its chains are a sandbox. `warm`
    preloads everything and tunes the interpreter, so it is only for an app that has its own
    process."""
    chosen = settings or load_settings()
    metrics = Metrics()

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[dict[str, Any]]:
        async with (
            open_agent(chosen, metrics) as agent,
            _lazy_mcp(agent.tools) as mcp,
            open_watches(agent.tools) as watches,
        ):
            if warm:
                _warm_up(agent)
            yield {"agent": agent, "mcp": mcp, "watches": watches}

    return Starlette(
        routes=[
            Route("/v1/tools/{name}", call_tool, methods=["POST"]),
            Route("/tick", chat, methods=["POST"]),
            Route("/v1/tools", list_tools),
            Route("/v1/batch", call_batch, methods=["POST"]),
            Route("/v1/answers/{id}", receipt),
            Route("/v1/conversations/{id}", forget, methods=["DELETE"]),
            Route("/v1/chat/completions", completions, methods=["POST"]),
            Route("/v1/models", models),
            Route("/mcp", _McpEndpoint(), methods=["POST"]),
            Route("/openapi.json", openapi),
            Route("/healthz", metrics.health),
            Route("/metrics", metrics.export),
            *watch_routes(),
            *widget_routes(chosen, demo),
        ],
        middleware=[
            Middleware(RequestLog),
            *_optional_middleware(chosen.server),
            Middleware(Admission, settings=chosen, rate_limit=RateLimit(chosen)),
        ],
        exception_handlers=dict.fromkeys(HANDLED, error_response),
        lifespan=lifespan,
    )


def _optional_middleware(server: Server) -> list[Middleware]:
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
    """This is a class because Starlette passes the raw ASGI request only to those."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await scope["state"]["mcp"](scope, receive, send)


@asynccontextmanager
async def _lazy_mcp(tools: SingleFlight) -> AsyncIterator[ASGIApp]:
    """Start MCP over HTTP on its first request, as its library takes 30 MB and half a second."""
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


def _warm_up(agent: Agent) -> None:
    """Do the lazy imports now, so that the first requests neither wait nor block others."""
    chains = agent.tools.toolbox.chains
    for chain in chains.readable:
        chains.reader(chain)
    for name in tool_names():
        tool_named(name)
    is_english("dictionary")
    for name in ("intents", "names"):
        classifier.load(name)
    # This is how long a thread that analyses bytecode can block the event loop at a time.
    sys.setswitchinterval(0.001)
    # Otherwise each full collection walks all that was imported, which is a fifth of a turn's CPU.
    gc.collect()
    gc.freeze()
    # The command line collects seldom, which in a server would let garbage pile up for hours.
    gc.set_threshold(GC_THRESHOLD)
