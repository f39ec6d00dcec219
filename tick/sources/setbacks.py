"""Whether a piece of work met a failure that may pass, however well it then did without."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tick.domain.unread import UnreadableError
from tick.sources.clock import now

# A request that is dropped sooner was not needed. One that is dropped later was given up on.
_LATE_SECONDS = 0.7


class Setbacks:
    def __init__(self) -> None:
        self.failed = False
        self.unanswered: dict[object, float] = {}
        """When each was asked."""

    def __bool__(self) -> bool:
        return self.failed or any(map(_is_late, self.unanswered.values()))


_current: ContextVar[Setbacks] = ContextVar("setbacks")


@contextmanager
def counting_setbacks() -> Iterator[Setbacks]:
    """Of the block, and of the tasks that it starts."""
    reset = _current.set(setbacks := Setbacks())
    try:
        yield setbacks
    finally:
        _current.reset(reset)


@contextmanager
def watched() -> Iterator[None]:
    """Goes around the wait for an upstream's answer."""
    setbacks, request = _current.get(Setbacks()), object()
    asked = setbacks.unanswered[request] = now()
    try:
        yield
    except UnreadableError as error:
        setbacks.failed |= not error.lasting
        raise
    except BaseException:
        setbacks.failed |= _is_late(asked)
        raise
    finally:
        del setbacks.unanswered[request]


def _is_late(asked: float) -> bool:
    return now() - asked >= _LATE_SECONDS
