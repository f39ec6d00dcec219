"""Gets the `Program` of some bytecode by the cheapest way: memory, a thread, the store, a worker.

Most tokens are explored in a thread, in less time than a process takes to start.
"""

import asyncio
from contextlib import suppress
from functools import lru_cache
from threading import Lock

from async_lru import alru_cache
from cachetools import LRUCache

from tick.chains.evm.powers.bytecode.cpu_budget import TooComplexError, compute
from tick.chains.evm.powers.bytecode.program import Program, explore_briefly
from tick.chains.evm.powers.workers import stored
from tick.chains.evm.powers.workers.pool import Pool
from tick.store.store import CURRENT_STORE, StoreDownError

_THREAD_SECONDS = 1
# For each further exploration at the same time, since memory grows by up to 200 MB a second.
_BUSY_THREAD_SECONDS = 0.05
_STORED_SECONDS = 7 * 86_400
# About 25 MB. Each full garbage collection goes through all of it.
_KEPT_NODES = 40_000

# Launchpads deploy the same code thousands of times.
_recent = LRUCache[bytes, Program](_KEPT_NODES, getsizeof=lambda program: program.size + 100)
_recent_lock = Lock()


async def program_of(code: bytes) -> Program:
    """Raise `UnreadableError` if the code cannot be explored within the limits."""
    with _recent_lock:
        program = _recent.get(code)
    return program or await _explorations(asyncio.get_running_loop()).shared(code)


class _Explorations:
    def __init__(self) -> None:
        self._pool = Pool()
        self._in_threads = 0
        self.shared = alru_cache(maxsize=None)(self._remembered)
        """Callers share one exploration of the same code, which ends when the last one leaves."""

    async def _remembered(self, code: bytes) -> Program:
        program = await self._in_thread(code) or await self._stored_or_in_worker(code)
        with _recent_lock, suppress(ValueError):
            _recent[code] = program
        self.shared.cache_invalidate(code)
        return program

    async def _in_thread(self, code: bytes) -> Program | None:
        seconds = _BUSY_THREAD_SECONDS if self._in_threads else _THREAD_SECONDS
        self._in_threads += 1
        try:
            return await compute(explore_briefly, code, seconds=seconds)
        except TooComplexError:
            return None
        finally:
            self._in_threads -= 1

    async def _stored_or_in_worker(self, code: bytes) -> Program:
        store = CURRENT_STORE.get()
        with suppress(StoreDownError):
            kept = store and await store.kept(stored.key_of(code))
            if kept and (program := await compute(stored.decode, kept)):
                return program
        encoded = await self._pool.explore(code)
        if (program := await compute(stored.decode, encoded)) is None:
            raise TooComplexError
        if store:
            with suppress(StoreDownError):
                await store.keep(stored.key_of(code), encoded, _STORED_SECONDS)
        return program


@lru_cache(maxsize=8)
def _explorations(_loop: asyncio.AbstractEventLoop) -> _Explorations:
    return _Explorations()
