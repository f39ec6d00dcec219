"""The ways in which a request to an upstream fails."""

from tick.domain.unread import RETRY, UnreadableError


class UpstreamError(UnreadableError):
    """Holds only code-written words: never a URL, and nothing that the upstream said."""

    attempts = 3
    """How often a request that fails this way is made, if `retry_in` allows another."""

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
        """The limit binds this JSON-RPC method alone."""


class BudgetSpentError(UpstreamError):
    """The day's budget is spent, or the credits of the upstream's plan are."""
