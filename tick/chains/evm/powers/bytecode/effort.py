"""Bounds the work on one contract, since a thread cannot be cancelled, and lets others run."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic, sleep, thread_time

from tick.domain.unread import UnreadableError

# Several times what the largest honest tokens need.
_CPU_SECONDS = 2.5
# Left alone, the event loop would wait five times as long after each of its system calls.
_TURN_SECONDS = 0.001


class TooIntricateError(UnreadableError):
    def __init__(self) -> None:
        super().__init__("the contract's code is too intricate to read", "Treat it as unchecked.")


class Effort:
    """So much of this thread's CPU time."""

    def __init__(self, seconds: float) -> None:
        self._deadline = thread_time() + seconds
        self._soonest_end = monotonic() + seconds
        self._turn_end = monotonic() + _TURN_SECONDS

    def is_spent(self) -> bool:
        """Ask often: it also hands the interpreter to any thread that waits for it."""
        if (now := monotonic()) > self._turn_end:
            sleep(0)
            self._turn_end = monotonic() + _TURN_SECONDS
        if now < self._soonest_end:
            return False
        # Unlike the other clock, this one takes a system call.
        self._soonest_end = now + self._deadline - thread_time()
        return self._soonest_end <= now


_effort: ContextVar[Effort | None] = ContextVar("effort", default=None)


@contextmanager
def bounded_effort() -> Iterator[None]:
    token = _effort.set(Effort(_CPU_SECONDS))
    try:
        yield
    finally:
        _effort.reset(token)


def check_effort() -> None:
    if (effort := _effort.get()) and effort.is_spent():
        raise TooIntricateError
