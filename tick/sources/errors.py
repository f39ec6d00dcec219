"""The ways in which a request to an upstream fails."""

from tick.domain.unread import RETRY, UnreadableError


class UpstreamError(UnreadableError):
    """A failed request. Its text is written by Tick: never a URL, nor the upstream's words."""

    attempts = 3
    """How many attempts a request gets when it fails this way, if `retry_in` allows them."""

    def __init__(self, cause: str, remedy: str = RETRY, *, retry_in: float | None = None) -> None:
        super().__init__(cause, remedy)
        self.retry_in = retry_in
        """Seconds until another attempt is worth making; None if it never is."""


class RateLimitError(UpstreamError):
    """Too many requests. With a `retry_in` of zero the upstream did not say for how long."""

    attempts = 5

    def __init__(self, title: str, retry_in: float = 0, *, of_method: bool = False) -> None:
        super().__init__(f"{title} is limiting requests", retry_in=retry_in)
        self.of_method = of_method
        """Whether the limit applies only to this JSON-RPC method."""


class BudgetSpentError(UpstreamError):
    """The day's budget is spent, or the credits of the upstream's plan are."""
