"""Requests a minute for each client."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass

from cachetools import TTLCache
from limits import RateLimitItemPerMinute
from limits.aio.storage import RedisStorage
from limits.aio.strategies import FixedWindowRateLimiter
from limits.errors import StorageError
from starlette.exceptions import HTTPException

from tick.config.settings import Settings
from tick.store.store import redis_url

_REDIS_SECONDS = 1
_MINUTE = 60
_MOST_CLIENTS = 200_000


@dataclass
class _Window:
    ends: float
    requests: int = 0


class RateLimit:
    """Each process counts too, so that the limit holds while Redis is away."""

    def __init__(self, settings: Settings) -> None:
        self._rate = RateLimitItemPerMinute(settings.limits.requests_per_minute)
        # Not the library's MemoryStorage, which walks every client after each request.
        self._windows: TTLCache[str, _Window] = TTLCache(_MOST_CLIENTS, _MINUTE)
        self._shared = None
        if url := redis_url(settings):
            storage = RedisStorage(
                f"async+{url}",
                wrap_exceptions=True,
                implementation="redispy",
                key_prefix="tick:rate",
                socket_timeout=_REDIS_SECONDS,
                socket_connect_timeout=_REDIS_SECONDS,
            )
            self._shared = FixedWindowRateLimiter(storage)

    async def admit(self, client: str) -> None:
        if not self._rate.amount:
            return
        try:
            window = self._windows[client]
        except KeyError:
            window = self._windows[client] = _Window(time.time() + _MINUTE)
        window.requests += 1
        if window.requests > self._rate.amount:
            raise self._refusal(window.ends)
        if self._shared:
            with suppress(StorageError):
                if not await self._shared.hit(self._rate, client):
                    shared = await self._shared.get_window_stats(self._rate, client)
                    raise self._refusal(shared.reset_time)

    def _refusal(self, until: float) -> HTTPException:
        wait = max(1, math.ceil(until - time.time()))
        message = f"At most {self._rate.amount} requests a minute."
        return HTTPException(429, message, {"retry-after": str(wait)})
