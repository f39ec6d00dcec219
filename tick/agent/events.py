"""What a turn reports while it runs. No event holds text by the model."""

from collections.abc import Callable

from tick.domain.figure import Evidence
from tick.domain.result import ToolResult


class Status(Evidence):
    text: str
    tool: str | None = None


Event = Status | ToolResult
Emit = Callable[[Event], None]
