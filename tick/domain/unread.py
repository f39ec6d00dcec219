"""A read that failed, as a value and as an exception. It is never clear and never zero."""

from dataclasses import dataclass

RETRY = "Try again in a moment."


@dataclass(frozen=True)
class Unread:
    cause: str
    """A code-written clause without digits, such as "the RPC node did not answer in time"."""
    remedy: str = RETRY
    """A sentence that says whether to retry or which key would answer it."""


class UnreadableError(Exception):
    lasting = False
    """A limit of the upstream's, which the same read would meet again, and not an outage."""

    def __init__(self, cause: str, remedy: str = RETRY) -> None:
        super().__init__(cause)
        self.unread = Unread(cause, remedy)


TIMED_OUT = Unread("the read did not finish in time")
STILL_READING = Unread("it is still being read", "Wait for the complete result.")
