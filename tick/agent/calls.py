"""Runs one turn's tool calls, and reports their progress. No event holds text by the model."""

import asyncio
import time
from bisect import insort
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pydantic import Field

from tick.agent.ledger import Ledger, ToolRun
from tick.domain.answer import Call, Refusal
from tick.domain.errors import InputError
from tick.domain.figure import Evidence, Figure
from tick.domain.result import ToolResult
from tick.domain.stamp import GREEN
from tick.domain.visual import Visual
from tick.pasted.secrets import without_signatures
from tick.tools.single_flight import SingleFlight
from tick.tools.toolbox import tool_named
from tick.visuals.charts import charts_of

CALLS_A_ROUND = 3
ArgumentCheck = Callable[[str, Mapping[str, Any]], Mapping[str, Any]]
"""Takes a tool's name and arguments. Returns the arguments to run with, or raises InputError."""


class Status(Evidence):
    text: str
    tool: str | None = None
    call: str | None = None
    state: Literal["running", "done", "refused"] = "running"
    conversation_id: str | None = Field(default=None, exclude_if=lambda given: given is None)


Event = Status | ToolResult | Visual
Emit = Callable[[Event], None]


@dataclass(frozen=True)
class ToolRequest:
    tool: str
    arguments: Mapping[str, Any]
    fresh: bool = False
    """The user asked for it to be read again, so no cached result will do."""
    shown_if: Callable[[ToolResult], bool] | None = None
    """Set on a call made on a guess, whose result is dropped unless it passes this test."""

    def shows(self, result: ToolResult) -> bool:
        return not self.shown_if or self.shown_if(result)

    def record(self, call_id: str = "", millis: int = 0, **outcome: Any) -> Call:
        """Return the call as it may be stored, or shown to a model."""
        own = dict(self.arguments)
        kept = without_signatures(own) if self.tool == "transaction_risk" else own
        return Call(id=call_id, tool=self.tool, arguments=kept, milliseconds=millis, **outcome)

    def refused(self, error: InputError, call_id: str = "", milliseconds: int = 0) -> "CallOutcome":
        refusal = Refusal(code=error.code, message=str(error))
        return CallOutcome(self.record(call_id, milliseconds, error=refusal), error=error)


@dataclass(frozen=True)
class CallOutcome:
    call: Call
    tool_run: ToolRun | None = None
    error: InputError | None = None


@dataclass
class ToolCalls:
    tools: SingleFlight
    ledger: Ledger
    emit: Emit
    last_number: int
    """The number in the id of the conversation's latest call."""
    clears: Callable[[ToolResult], bool]
    """Whether a result's LOOKS OK or PASSED answers the question."""
    outcomes: list[CallOutcome] = field(default_factory=list)
    """In the order in which the calls were made, whichever finished first."""

    async def run_round(
        self, requests: Sequence[ToolRequest], check: ArgumentCheck | None = None
    ) -> list[CallOutcome]:
        """Run the requests side by side and return their outcomes in order. Requests past the
        round's limit are refused."""
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(self._run(one, check)) for one in requests[:CALLS_A_ROUND]]
        too_many = InputError("too_many_calls", "Not run: too many calls in this round.")
        return [t.result() for t in tasks] + [r.refused(too_many) for r in requests[CALLS_A_ROUND:]]

    async def _run(self, request: ToolRequest, check: ArgumentCheck | None) -> CallOutcome:
        for done in self.outcomes:
            if (done.call.tool, done.call.arguments) == (request.tool, request.arguments):
                return done
        self.last_number += 1
        call_id, started, status = f"r{self.last_number}", time.monotonic(), None

        def show(result: ToolResult) -> None:
            # Only the calls that code chose are known to be about the subject that was asked of.
            result = result if not check and self.clears(result) else without_green(result)
            for event in (result, *charts_of(result, call_id)) if request.shows(result) else ():
                self.emit(event)

        try:
            name = tool_named(request.tool).name
            arguments = check(name, request.arguments) if check else request.arguments
            request = replace(request, arguments=arguments)
            status = Status(text=name.replace("_", " ").capitalize(), tool=name, call=call_id)
            self.emit(status)
            result = await self.tools.run(name, arguments, show, self._cited, fresh=request.fresh)
        except InputError as error:
            outcome = request.refused(error, call_id, _since(started))
        else:
            call = request.record(call_id, _since(started), result=result)
            outcome = CallOutcome(call, self.ledger.record(call) if request.shows(result) else None)
            show(result)
        if status:
            self.emit(status.model_copy(update={"state": "refused" if outcome.error else "done"}))
        if outcome.tool_run or not request.shown_if:
            insort(self.outcomes, outcome, key=lambda done: int(done.call.id[1:]))
        return outcome

    def _cited(self, key: str) -> Figure | None:
        entry = self.ledger.citable(key)
        return entry.figure if entry else None


def without_green(result: ToolResult) -> ToolResult:
    return result.model_copy(update={"stamp": None}) if result.stamp in GREEN else result


def _since(started: float) -> int:
    return round((time.monotonic() - started) * 1000)
