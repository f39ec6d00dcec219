"""A proxy between Tick and a local upstream that counts, delays or replaces requests."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import httpx
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route


async def _let_through(_: bytes) -> None:
    return None


@dataclass
class Relay:
    upstream: str
    meddle: Callable[[bytes], Awaitable[Response | None]] = _let_through
    """Gets each request's body. What it returns is sent in place of the upstream's reply."""
    bodies: list[bytes] = field(default_factory=list)

    @property
    def app(self) -> Starlette:
        route = Route("/{path:path}", self._relay, methods=["GET", "POST"])
        return Starlette(routes=[route], lifespan=self._connected)

    @asynccontextmanager
    async def _connected(self, _: Starlette) -> AsyncIterator[dict[str, httpx.AsyncClient]]:
        headers = {"content-type": "application/json"}
        async with httpx.AsyncClient(
            base_url=self.upstream, headers=headers, timeout=30, trust_env=False
        ) as client:
            yield {"client": client}

    async def _relay(self, request: Request) -> Response:
        body = await request.body()
        self.bodies.append(body)
        if (spoiled := await self.meddle(body)) is not None:
            return spoiled
        reply = await request.state.client.request(
            request.method, request.url.path, params=request.url.query, content=body
        )
        return Response(reply.content, reply.status_code, media_type="application/json")
