"""The bounded loop: ask, run tools, guard, and repair once."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from tick.agent import transcript
from tick.agent.calls import MOST_ROUNDS, Calls, Vouch
from tick.agent.events import Status
from tick.agent.guard.draft import GuardError
from tick.agent.phrasing import Body
from tick.domain.answer import ModelRequest

if TYPE_CHECKING:
    from tick.agent.model import Model

MOST_REQUESTS = 5


async def converse(
    model: "Model",
    messages: list[transcript.Message],
    calls: Calls,
    vouch: Vouch,
    review: Callable[[str], Body],
    *,
    may_call_tools: bool,
) -> tuple[Body | None, list[ModelRequest]]:
    """The guarded body, or None when the narrator must answer; and a record of each request."""
    records: list[ModelRequest] = []
    repairing, forms = False, list(transcript.Form)
    for number in range(1, MOST_REQUESTS + 1):
        has_room = number < MOST_REQUESTS and calls.rounds < MOST_ROUNDS
        tools = may_call_tools and has_room and not repairing
        calls.emit(Status(text="Writing the answer"))
        reply = await model.ask(messages, forms[0], tools=tools)
        records.append(reply.record)
        if reply.record.stop_reason == transcript.REJECTED and forms[1:]:
            forms.pop(0)
            continue
        if reply.record.stop_reason == "tool_use" and reply.tool_uses and tools:
            outcomes = await calls.run_round(list(reply.tool_uses.values()), vouch)
            messages += transcript.exchange(reply.tool_uses, outcomes)
            continue
        # Some endpoints ignore a tool choice of none.
        if reply.tool_uses and not may_call_tools and forms[1:]:
            del forms[:-1]
            continue
        if reply.record.stop_reason != "end_turn":
            break
        try:
            return review(reply.record.text), records
        except GuardError as error:
            records[-1] = reply.record.model_copy(update={"faults": error.faults})
            if repairing:
                break
            repairing = True
            messages += transcript.repair(reply.record.text, error.faults)
    return None, records
