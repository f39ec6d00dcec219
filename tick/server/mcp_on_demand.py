"""Starts MCP over HTTP when it is first called: its library takes 30 MB and half a second."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module

from starlette.types import ASGIApp, Receive, Scope, Send

from tick.tools.single_flight import SingleFlight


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
