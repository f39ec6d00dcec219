"""Turns a failed or late read into a value."""

import asyncio
import logging
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Self, TypeVar

from tick.domain.unread import TIMED_OUT, Unread, UnreadableError

T = TypeVar("T")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Deadline:
    at: float
    """On the event loop's clock."""

    @classmethod
    def after(cls, seconds: float) -> Self:
        return cls(asyncio.get_running_loop().time() + seconds)

    @property
    def seconds_left(self) -> float:
        return max(0, self.at - asyncio.get_running_loop().time())

    async def read(self, reading: Awaitable[T]) -> T | Unread:
        try:
            async with asyncio.timeout_at(self.at):
                return await reading
        except TimeoutError:
            return TIMED_OUT
        except UnreadableError as error:
            return error.unread
        except Exception:
            # A token written to break one reader must not take the other findings with it.
            _log.exception("A read failed unexpectedly")
            return Unread("Tick could not make sense of what it read", "Treat it as unchecked.")
