"""Where Tick reports what it does. This one keeps nothing; the server's exports metrics."""

from tick.domain.answer import ModelRequest


class Meter:
    def upstream_answered(self, upstream: str, seconds: float, *, ok: bool) -> None:
        pass

    def credits_spent(self, upstream: str, cost: int) -> None:
        pass

    def tool_ran(self, tool: str, seconds: float) -> None:
        pass

    def model_answered(self, request: ModelRequest) -> None:
        pass

    def turn_answered(self, narrator: str) -> None:
        pass
