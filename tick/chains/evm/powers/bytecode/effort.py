"""A bound on the searches through one contract's graphs. A thread cannot be cancelled."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tick.domain.unread import UnreadableError

# A few seconds' worth, and several times what the largest honest tokens need.
_NODES = 3_000_000
_left: ContextVar[list[int] | None] = ContextVar("effort", default=None)


class TooIntricateError(UnreadableError):
    def __init__(self) -> None:
        super().__init__("the contract's code is too intricate to read", "Treat it as unchecked.")


@contextmanager
def bounded_effort() -> Iterator[None]:
    token = _left.set([_NODES])
    try:
        yield
    finally:
        _left.reset(token)


def spend(nodes: int) -> None:
    if (left := _left.get()) is not None:
        left[0] -= nodes
        if left[0] < 0:
            raise TooIntricateError
