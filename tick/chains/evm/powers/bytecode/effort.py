"""A bound on the searches through one contract's graphs. A thread cannot be cancelled."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import thread_time

from tick.domain.unread import UnreadableError

# Several times what the largest honest tokens need.
_CPU_SECONDS = 2.5
_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


class TooIntricateError(UnreadableError):
    def __init__(self) -> None:
        super().__init__("the contract's code is too intricate to read", "Treat it as unchecked.")


@contextmanager
def bounded_effort() -> Iterator[None]:
    token = _deadline.set(thread_time() + _CPU_SECONDS)
    try:
        yield
    finally:
        _deadline.reset(token)


def check_effort() -> None:
    if (deadline := _deadline.get()) is not None and thread_time() > deadline:
        raise TooIntricateError
