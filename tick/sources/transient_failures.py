"""Whether a piece of work met a failure that may pass, however well it then did without."""

from asyncio import CancelledError
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tick.domain.unread import UnreadableError
from tick.sources.deadline import now

# A request may be dropped as not needed. In work that waited this long, it was given up on.
_LATE_SECONDS = 0.7


class TransientFailures:
    def __init__(self) -> None:
        self.failed = False
        self.waited_long = False
        self.dropped = False
        self.waiting: dict[object, float] = {}
        """When each request was made."""

    def __bool__(self) -> bool:
        slow = self.waited_long or any(map(_is_late, self.waiting.values()))
        return self.failed or (slow and (self.dropped or bool(self.waiting)))


_current: ContextVar[TransientFailures] = ContextVar("setbacks")


@contextmanager
def tracking_failures() -> Iterator[TransientFailures]:
    """Of the block, and of the tasks that it starts."""
    reset = _current.set(setbacks := TransientFailures())
    try:
        yield setbacks
    finally:
        _current.reset(reset)


def record_failure() -> None:
    """For an answer that came, and turns out to be of no use."""
    _current.get(TransientFailures()).failed = True


@contextmanager
def track_request() -> Iterator[None]:
    """Goes around the wait for an upstream's answer."""
    setbacks, request = _current.get(TransientFailures()), object()
    setbacks.waiting[request] = now()
    try:
        yield
    except UnreadableError as error:
        setbacks.failed |= not error.lasting
        raise
    except CancelledError:
        setbacks.dropped = True
        raise
    finally:
        setbacks.waited_long |= _is_late(setbacks.waiting.pop(request))


def _is_late(asked: float) -> bool:
    return now() - asked >= _LATE_SECONDS
