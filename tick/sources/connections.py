"""The connections to upstreams: a pool for each host, so that a slow one starves no other."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cached_property
from ssl import SSLContext
from typing import Any

import httpx

_PER_HOST = 100
# A new connection costs round trips that a check cannot spare. Most hosts keep one for a minute.
_IDLE_SECONDS = 50
_HEADERS = {"user-agent": "tick-agent", "content-type": "application/json"}


class Connections:
    """A client for each connection, since httpx's own pool takes time that grows with the square
    of its size, and drops all but twenty connections after a burst."""

    def __init__(self, http: httpx.AsyncBaseTransport | None) -> None:
        self._http = http
        self._clients: list[httpx.AsyncClient] = []
        self._senders: set[asyncio.Task[Any]] = set()
        self._is_closed = False
        self._idle: dict[bytes, list[httpx.AsyncClient]] = defaultdict(list)
        self._places: dict[bytes, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(_PER_HOST)
        )

    @asynccontextmanager
    async def to(self, url: httpx.URL) -> AsyncIterator[httpx.AsyncClient]:
        """For one request."""
        async with self._places[url.netloc]:
            if self._is_closed or not (sender := asyncio.current_task()):
                raise httpx.ConnectError("closed")
            idle = self._idle[url.netloc]
            client = idle.pop() if idle else self._new_client()
            self._senders.add(sender)
            try:
                yield client
            finally:
                self._senders.remove(sender)
                idle.append(client)

    async def aclose(self) -> None:
        """A read that is shared can outlast its askers, and would leave its connection open."""
        self._is_closed = True
        if senders := list(self._senders):
            for sender in senders:
                sender.cancel()
            await asyncio.wait(senders)
        for client in self._clients:
            await client.aclose()

    def _new_client(self) -> httpx.AsyncClient:
        client = httpx.AsyncClient(
            transport=self._http,
            verify=self._http is not None or self._certificates,
            limits=httpx.Limits(keepalive_expiry=_IDLE_SECONDS),
            timeout=None,
            headers=_HEADERS,
        )
        self._clients.append(client)
        return client

    @cached_property
    def _certificates(self) -> SSLContext:
        return httpx.create_ssl_context()
