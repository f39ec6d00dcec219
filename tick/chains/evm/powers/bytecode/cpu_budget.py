"""Limits the CPU time spent on one contract, since a thread cannot be cancelled."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic, sleep, thread_time

from tick.domain.unread import UnreadableError

# Several times what the largest honest tokens need.
_CPU_SECONDS = 2.5
# How often to release the GIL. By default the event loop would wait five times as long for it after
# each system call.
_YIELD_SECONDS = 0.001


class TooComplexError(UnreadableError):
    def __init__(self) -> None:
        super().__init__("the contract's code is too intricate to read", "Treat it as unchecked.")


class CpuBudget:
    """An allowance of the current thread's CPU time."""

    def __init__(self, seconds: float) -> None:
        self._deadline = thread_time() + seconds
        self._soonest_end = monotonic() + seconds
        self._next_yield = monotonic() + _YIELD_SECONDS

    def is_spent(self) -> bool:
        """Return whether the time is used up. Call it often, since it also releases the GIL."""
        if (now := monotonic()) > self._next_yield:
            sleep(0)
            self._next_yield = monotonic() + _YIELD_SECONDS
        if now < self._soonest_end:
            return False
        # `thread_time` is a system call, so it is read only when the budget could be spent.
        self._soonest_end = now + self._deadline - thread_time()
        return self._soonest_end <= now


_budget: ContextVar[CpuBudget | None] = ContextVar("effort", default=None)


@contextmanager
def cpu_budget() -> Iterator[None]:
    """Make `check_cpu_budget` raise once this block has used its CPU time."""
    token = _budget.set(CpuBudget(_CPU_SECONDS))
    try:
        yield
    finally:
        _budget.reset(token)


def check_cpu_budget() -> None:
    if (budget := _budget.get()) and budget.is_spent():
        raise TooComplexError
