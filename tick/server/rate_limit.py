"""Requests a minute for each client."""

import math
import time
from contextlib import suppress

from limits import RateLimitItemPerMinute
from limits.aio.storage import MemoryStorage, RedisStorage
from limits.aio.strategies import FixedWindowRateLimiter
from limits.errors import StorageError
from starlette.exceptions import HTTPException

from tick.config.settings import Settings
from tick.store.store import is_redis

_REDIS_SECONDS = 1


class RateLimit:
    def __init__(self, settings: Settings) -> None:
        self._rate = RateLimitItemPerMinute(settings.limits.requests_per_minute)
        # Each process counts too, so that the limit holds while Redis is away.
        self._limiters = [FixedWindowRateLimiter(MemoryStorage())]
        location = settings.environment.tick_store
        if self._rate.amount and location and is_redis(location.get_secret_value()):
            shared = RedisStorage(
                f"async+{location.get_secret_value()}",
                wrap_exceptions=True,
                implementation="redispy",
                key_prefix="tick:rate",
                socket_timeout=_REDIS_SECONDS,
                socket_connect_timeout=_REDIS_SECONDS,
            )
            self._limiters.append(FixedWindowRateLimiter(shared))

    async def admit(self, client: str) -> None:
        for limiter in self._limiters if self._rate.amount else ():
            with suppress(StorageError):
                if not await limiter.hit(self._rate, client):
                    window = await limiter.get_window_stats(self._rate, client)
                    wait = max(1, math.ceil(window.reset_time - time.time()))
                    message = f"At most {self._rate.amount} requests a minute."
                    raise HTTPException(429, message, {"retry-after": str(wait)})
