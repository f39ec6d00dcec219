"""What Tick keeps, wherever it is kept."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol

from tick.config.settings import Settings
from tick.domain.answer import Turn

FORMAT_VERSION = 1
IN_MEMORY = ":memory:"


class StoreDownError(Exception):
    """Holds no detail: the store's URL may hold a password."""


class Store(Protocol):
    """Each method raises StoreDownError when the store cannot be reached."""

    async def save(self, turn: Turn) -> None: ...

    async def turn(self, answer_id: str) -> Turn | None: ...

    async def recent_turns(self, conversation_id: str, most: int) -> list[Turn]:
        """Oldest first."""

    async def forget(self, conversation_id: str) -> bool:
        """Deletes a conversation with its receipts. False if there is none."""

    async def spend(self, budget: str, day: str, amount: int) -> int:
        """Adds to the day's total, and returns it."""

    async def cached(self, key: str) -> bytes | None:
        """What another process cached, where the store is shared between machines."""

    async def cache(self, key: str, value: bytes, seconds: float) -> None: ...


def redis_url(settings: Settings) -> str | None:
    location = _location(settings) or ""
    return location if location.startswith(("redis://", "rediss://")) else None


@asynccontextmanager
async def open_store(settings: Settings) -> AsyncIterator[Store]:
    retention = settings.limits.retention_days * 86_400 or None
    if url := redis_url(settings):
        from tick.store.redis import open_redis

        async with open_redis(url, retention) as shared:
            yield shared
    else:
        from tick.store.sqlite import open_sqlite

        async with open_sqlite(_location(settings), retention) as local:
            yield local


def _location(settings: Settings) -> str | None:
    secret = settings.environment.tick_store
    return secret.get_secret_value() if secret else None
