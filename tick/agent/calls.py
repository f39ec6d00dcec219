"""Runs one turn's tool calls, for the head start and for the model alike."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tick.agent.events import Emit, Status
from tick.agent.ledger import Finding, Ledger
from tick.domain.answer import Call, Refusal
from tick.domain.errors import InputError
from tick.domain.figure import Figure
from tick.domain.result import ToolResult
from tick.tools.single_flight import SingleFlight
from tick.tools.toolbox import tool_named
from tick.visuals.charts import charts_of

CALLS_A_ROUND = 3
MOST_ROUNDS = 4
Vouch = Callable[[str, Mapping[str, Any]], Mapping[str, Any]]
"""From a tool's name and arguments to the arguments that it may run with, or an InputError."""


@dataclass(frozen=True)
class Wanted:
    tool: str
    arguments: Mapping[str, Any]
    fresh: bool = False
    """The user asked for it to be read again, so no cached result will do."""


@dataclass(frozen=True)
class Outcome:
    call: Call
    finding: Finding | None = None
    error: InputError | None = None


@dataclass
class Calls:
    tools: SingleFlight
    ledger: Ledger
    emit: Emit
    last_number: int
    """Of the conversation's latest call."""
    rounds: int = 0
    outcomes: list[Outcome] = field(default_factory=list)

    async def run_round(
        self, wanted: Sequence[Wanted], vouch: Vouch | None = None
    ) -> list[Outcome]:
        """An outcome for each, in order. Those past the round's limit are refused."""
        self.rounds += 1
        async with asyncio.TaskGroup() as group:
            running = [group.create_task(self._run(one, vouch)) for one in wanted[:CALLS_A_ROUND]]
        too_many = InputError("too_many_calls", "Not run: too many calls in this round.")
        refused = [self._refused("", one, 0, too_many) for one in wanted[CALLS_A_ROUND:]]
        return [task.result() for task in running] + refused

    @property
    def findings(self) -> list[Finding]:
        current = self.ledger.current
        return [done.finding for done in self.outcomes if done.finding and done.finding in current]

    async def _run(self, wanted: Wanted, vouch: Vouch | None) -> Outcome:
        for done in self.outcomes:
            if (done.call.tool, done.call.arguments) == (wanted.tool, wanted.arguments):
                return done
        self.last_number += 1
        call_id, started = f"r{self.last_number}", time.monotonic()
        status = None

        def show(result: ToolResult) -> None:
            for event in (result, *charts_of(result, call_id)):
                self.emit(event)

        try:
            tool = tool_named(wanted.tool)
            if vouch:
                wanted = replace(wanted, arguments=vouch(tool.name, wanted.arguments))
            status = Status(
                text=tool.name.replace("_", " ").capitalize(), tool=tool.name, call=call_id
            )
            self.emit(status)
            result = await self.tools.run(
                tool.name, wanted.arguments, show, self._cited, fresh=wanted.fresh
            )
        except InputError as error:
            outcome = self._refused(call_id, wanted, _since(started), error)
        else:
            show(result)
            call = Call(
                id=call_id,
                tool=tool.name,
                arguments=dict(wanted.arguments),
                milliseconds=_since(started),
                result=result,
            )
            outcome = Outcome(call, self.ledger.record(call))
        if status:
            self.emit(status.model_copy(update={"state": "refused" if outcome.error else "done"}))
        self.outcomes.append(outcome)
        return outcome

    def _cited(self, key: str) -> Figure | None:
        entry = self.ledger.citable(key)
        return entry.figure if entry else None

    @staticmethod
    def _refused(call_id: str, wanted: Wanted, milliseconds: int, error: InputError) -> Outcome:
        call = Call(
            id=call_id,
            tool=wanted.tool,
            arguments=dict(wanted.arguments),
            milliseconds=milliseconds,
            error=Refusal(code=error.code, message=str(error)),
        )
        return Outcome(call, error=error)


def _since(started: float) -> int:
    return round((time.monotonic() - started) * 1000)
