"""What a turn reports while it runs. No event holds text by the model."""

from collections.abc import Callable
from typing import Literal

from tick.domain.figure import Evidence
from tick.domain.result import ToolResult
from tick.domain.visual import Visual


class Status(Evidence):
    text: str
    tool: str | None = None
    call: str | None = None
    state: Literal["running", "done", "refused"] = "running"


Event = Status | ToolResult | Visual
Emit = Callable[[Event], None]
