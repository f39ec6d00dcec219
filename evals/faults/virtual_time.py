"""An event loop on which waiting and computing take no time, so that a slow upstream costs
nothing to try and the load on the machine changes no result."""

import asyncio
from selectors import DefaultSelector
from typing import Any

# Without it, code that waits for the last rounding error of a second would wait for ever.
_TURN_SECONDS = 1e-6


class _Skipping(DefaultSelector):
    now = 0.0

    def select(self, timeout: float | None = None) -> list[Any]:
        if timeout is None:
            raise RuntimeError("Every task is waiting, and nothing is due.")
        self.now += timeout + _TURN_SECONDS
        return []


class VirtualLoop(asyncio.SelectorEventLoop):
    """An event loop on simulated time. It cannot serve sockets."""

    def __init__(self) -> None:
        self._clock = _Skipping()
        super().__init__(self._clock)

    def time(self) -> float:
        return self._clock.now

    def run_in_executor(self, executor: Any, func: Any, *args: Any) -> Any:  # type: ignore[override]
        async def inline() -> Any:
            return func(*args)

        return self.create_task(inline())
