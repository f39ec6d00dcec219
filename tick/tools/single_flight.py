"""People who ask the same thing at about the same time share one run of the tool."""

import asyncio
import hashlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from cachetools import TTLCache

from tick.domain.figure import Figure
from tick.domain.memo import json_of
from tick.domain.result import ToolResult
from tick.domain.unread import RETRY
from tick.sources.transient_failures import tracking_failures
from tick.store.store import Store, StoreDownError
from tick.tools.toolbox import Toolbox, tool_named

_CACHE_BYTES = 32 * 2**20
OnEarly = Callable[[ToolResult], None]


@dataclass
class _Flight:
    task: asyncio.Task[ToolResult] = field(init=False)
    passengers: list[OnEarly] = field(default_factory=list)
    early: ToolResult | None = None

    def publish(self, early: ToolResult) -> None:
        self.early = early
        for on_early in self.passengers:
            on_early(early)


class SingleFlight:
    def __init__(self, toolbox: Toolbox, store: Store) -> None:
        self.toolbox = toolbox
        self.store = store
        self._seconds = toolbox.settings.limits.cache_seconds
        self._flying: dict[str, _Flight] = {}
        self._landed: TTLCache[str, ToolResult] = TTLCache(
            _CACHE_BYTES, self._seconds, getsizeof=lambda result: len(json_of(result))
        )

    async def run(
        self,
        name: str,
        arguments: Mapping[str, Any],
        on_early: OnEarly = lambda _: None,
        cited: Callable[[str], Figure | None] | None = None,
        *,
        fresh: bool = False,
    ) -> ToolResult:
        """`fresh` passes over cached results."""
        if tool_named(name).reads_ledger:
            return await self.toolbox.run(name, arguments, on_early, cited)
        key = f"{name} {sorted(arguments.items())}"
        if not fresh:
            with suppress(KeyError):
                return self._landed[key]
        if (flight := self._flying.get(key)) is None:
            flight = self._flying[key] = _Flight()
            flight.task = asyncio.create_task(self._fly(key, name, arguments, flight, fresh))
        elif flight.early:
            on_early(flight.early)
        flight.passengers.append(on_early)
        try:
            return await asyncio.shield(flight.task)
        finally:
            flight.passengers.remove(on_early)
            if not flight.passengers:
                del self._flying[key]
                flight.task.cancel()

    async def _fly(
        self, key: str, name: str, arguments: Mapping[str, Any], flight: _Flight, fresh: bool
    ) -> ToolResult:
        digest = hashlib.sha256(key.encode()).hexdigest()
        with suppress(StoreDownError):
            if self._seconds and not fresh and (text := await self.store.cached(digest)):
                return ToolResult.model_validate_json(text)
        with tracking_failures() as setbacks:
            result = await self.toolbox.run(name, arguments, flight.publish)
        self._landed.pop(key, None)
        # A read can also run out of time in a queue, or fail in a flight that another run began.
        failed = setbacks or any(RETRY in (check.remedy or "") for check in result.checks)
        if self._seconds and not failed and len(json_of(result)) < _CACHE_BYTES:
            self._landed[key] = result
            with suppress(StoreDownError):
                await self.store.cache(digest, json_of(result), self._seconds)
        return result
