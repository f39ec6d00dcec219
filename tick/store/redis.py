"""The store on Redis or Valkey, shared between machines."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.client import Pipeline
from redis.exceptions import RedisError

from tick.config.settings import ConfigError
from tick.domain.answer import Turn
from tick.store.store import FORMAT_VERSION, StoreDownError, decode_turns, encode_turn

TIMEOUT_SECONDS = 1
_BUDGET_SECONDS = 2 * 86_400


class RedisStore:
    def __init__(self, redis: Redis, retention: int | None) -> None:
        self._redis = redis
        self._retention = retention

    async def save(self, turn: Turn) -> None:
        answer, stored = turn.answer, encode_turn(turn)
        conversation = _conversation_key(answer.conversation_id)

        def write(pipeline: Pipeline) -> None:
            pipeline.set("tick:format", FORMAT_VERSION, nx=True)
            pipeline.set(_turn_key(answer.id), stored, ex=self._retention)
            pipeline.rpush(conversation, answer.id)
            if self._retention:
                pipeline.expire(conversation, self._retention)

        await self._run(write)

    async def turn(self, answer_id: str) -> Turn | None:
        (stored,) = await self._run(lambda pipeline: pipeline.get(_turn_key(answer_id)))
        return (await decode_turns([stored]))[0] if stored else None

    async def recent_turns(self, conversation_id: str, most: int) -> list[Turn]:
        if not (keys := await self._turn_keys(conversation_id, -most)):
            return []
        (turns,) = await self._run(lambda pipeline: pipeline.mget(keys))
        return await decode_turns(filter(None, turns))

    async def forget(self, conversation_id: str) -> bool:
        keys = [_conversation_key(conversation_id), *await self._turn_keys(conversation_id, 0)]
        (deleted,) = await self._run(lambda pipeline: pipeline.delete(*keys))
        return bool(deleted)

    async def spend(self, budget: str, day: str, amount: int) -> int:
        key = f"tick:budget:{budget}:{day}"

        def add(pipeline: Pipeline) -> None:
            pipeline.incrby(key, amount)
            pipeline.expire(key, _BUDGET_SECONDS)

        return int((await self._run(add))[0])

    async def cached(self, key: str) -> bytes | None:
        (value,) = await self._run(lambda pipeline: pipeline.get(f"tick:cache:{key}"))
        return bytes(value) if value else None

    async def cache(self, key: str, value: bytes, seconds: float) -> None:
        milliseconds = max(1, int(seconds * 1000))
        await self._run(lambda pipeline: pipeline.set(f"tick:cache:{key}", value, px=milliseconds))

    async def require_known_format(self) -> None:
        (version,) = await self._run(lambda pipeline: pipeline.get("tick:format"))
        if int(version or 0) > FORMAT_VERSION:
            raise ConfigError("The store was written by a newer Tick. Upgrade Tick to open it.")

    async def _turn_keys(self, conversation_id: str, start: int) -> list[str]:
        conversation = _conversation_key(conversation_id)
        (ids,) = await self._run(lambda pipeline: pipeline.lrange(conversation, start, -1))
        return [_turn_key(answer_id.decode()) for answer_id in ids]

    async def _run(self, commands: Callable[[Pipeline], object]) -> list[Any]:
        try:
            async with self._redis.pipeline() as pipeline:
                commands(pipeline)
                return list(await pipeline.execute())
        except (RedisError, OSError):
            raise StoreDownError from None


@asynccontextmanager
async def open_redis(url: str, retention: int | None) -> AsyncIterator[RedisStore]:
    try:
        pool = BlockingConnectionPool.from_url(
            url,
            timeout=TIMEOUT_SECONDS,
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
        )
    except ValueError:
        raise ConfigError("TICK_STORE is not a valid redis:// URL.") from None
    async with Redis.from_pool(pool) as redis:
        store = RedisStore(redis, retention)
        # Checks work without the store, so its being down does not stop the start.
        with suppress(StoreDownError):
            await store.require_known_format()
        yield store


def _turn_key(answer_id: str) -> str:
    return f"tick:turn:{answer_id}"


def _conversation_key(conversation_id: str) -> str:
    return f"tick:conversation:{conversation_id}"
