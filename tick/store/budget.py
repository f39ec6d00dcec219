"""Daily spending limits, counted in the store so that restarts and workers share them."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime

from tick.store.store import Store, StoreDownError

_SYNC_SECONDS = 1


class TokenBudget:
    """Asks the store before each model request, and is closed when the store cannot answer."""

    def __init__(self, store: Store, per_day: int) -> None:
        self._store = store
        self._per_day = per_day

    async def reserve(self, tokens: int) -> bool:
        """Reserving first keeps concurrent turns from overrunning the limit together."""
        if not self._per_day:
            return True
        try:
            spent = await self._store.spend("model", _today(), tokens)
        except StoreDownError:
            return False
        if spent - tokens < self._per_day:
            return True
        await self.settle(-tokens)
        return False

    async def settle(self, difference: int) -> None:
        if self._per_day and difference:
            with suppress(StoreDownError):
                await self._store.spend("model", _today(), difference)


class CreditBudget:
    """Counts in memory and reports to the store once a second, since a check makes many
    requests. With the store down it goes on from the last total, so that checks keep working."""

    def __init__(self, store: Store, name: str, per_day: int) -> None:
        self._store, self._name, self._per_day = store, name, per_day
        self._day, self._stored, self._unreported = _today(), 0, 0

    def take(self, cost: int) -> bool:
        if self._day != _today():
            self._day, self._stored, self._unreported = _today(), 0, 0
        if self._stored + self._unreported + cost > self._per_day:
            return False
        self._unreported += cost
        return True

    async def sync(self) -> None:
        day, amount = self._day, self._unreported
        with suppress(StoreDownError):
            total = await self._store.spend(self._name, day, amount)
            if day == self._day:
                self._stored, self._unreported = total, self._unreported - amount

    async def keep_in_sync(self) -> None:
        """Runs until cancelled."""
        while True:
            await asyncio.sleep(_SYNC_SECONDS)
            if self._unreported:
                await self.sync()


def _today() -> str:
    return datetime.now(UTC).date().isoformat()
