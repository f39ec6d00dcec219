"""The bounded loop: ask, run tools, guard, and repair once."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from tick.agent import transcript
from tick.agent.calls import CallOutcome, Status, ToolCalls
from tick.agent.guard.draft import GuardError
from tick.agent.guard.review import review
from tick.agent.ledger import ToolRun
from tick.agent.phrasing import AnswerBody, Phrasing
from tick.agent.provenance import ArgumentProvenance, enter_thresholds, users_figures
from tick.agent.request_forms import Form
from tick.agent.routing.message import parse_message
from tick.agent.routing.route import Route, RouteKind
from tick.agent.routing.tool_choice import tools_for_a_model
from tick.domain.answer import ModelRequest, Turn

if TYPE_CHECKING:
    from tick.agent.model import Model

_MOST_REQUESTS, _MOST_ROUNDS = 5, 4
_TURNS_SHOWN, _EARLIER_RESULTS_SHOWN = 6, 3


async def converse(
    model: "Model",
    route: Route,
    history: Sequence[Turn],
    calls: ToolCalls,
    evidence: Callable[[], list[ToolRun]],
) -> tuple[AnswerBody | None, list[ModelRequest]]:
    """Return the model's guarded answer, or None if the narrator must answer, and a record of each
    request."""
    settings, ledger, history = calls.tools.toolbox.settings, calls.ledger, history[-_TURNS_SHOWN:]
    given = ledger.add("user", users_figures(route.parsed))
    for back, turn in enumerate(reversed(history), 1):
        given += ledger.add(f"earlier{back}", users_figures(parse_message(turn.message, settings)))
    figures, may_search = [entry.figure for entry in given], route.intent().name == "search"
    provenance = ArgumentProvenance(ledger, figures, may_search, settings.chains.values())
    brief, levels = route.is_plain_check, enter_thresholds(evidence(), ledger)
    runs = sorted((run for run in ledger.current if run.earlier), key=route.reused.__contains__)
    known = [CallOutcome(run.call, run) for run in runs[-_EARLIER_RESULTS_SHOWN:]]
    messages = transcript.opening(history, route.parsed.message, given + ([] if brief else levels))
    messages += transcript.made_by_code(known, brief)
    messages += transcript.made_by_code(calls.outcomes, brief)
    # The API wants a tool declared if the messages hold a call of it.
    offered = tools_for_a_model(route, evidence()) | {d.call.tool for d in known + calls.outcomes}

    phrasing = Phrasing(ledger, settings.chains)
    records, refused = list[ModelRequest](), list[Form]()
    (form, *plainer), rounds, repairing = model.forms.to_try(), int(bool(calls.outcomes)), False
    messages, may_call = (
        transcript.in_form(messages, form),
        route.kind is not RouteKind.CONVERSATION,
    )
    for number in range(1, _MOST_REQUESTS + 1):
        has_room = number < _MOST_REQUESTS and rounds < _MOST_ROUNDS
        tools = may_call and has_room and not repairing and form is not Form.BARE
        calls.emit(Status(text="Writing the answer"))
        reply = await model.ask(messages, form, offered, may_call=tools)
        records.append(reply.record)
        if reply.accepted:
            model.forms.record(form, refused)
            refused = []
        if reply.record.stop_reason == transcript.REJECTED and plainer:
            refused.append(form)
            messages = transcript.in_form(messages, form := plainer.pop(0))
        elif not reply.finished:
            break
        elif not reply.tool_uses:
            try:
                return review(reply.record.text, phrasing, evidence()), records
            except GuardError as error:
                records[-1] = reply.record.model_copy(update={"faults": error.faults})
                if repairing:
                    break
                repairing = True
                messages += transcript.repair(reply, error.faults)
        elif tools:
            rounds += 1
            outcomes = await calls.run_round(list(reply.tool_uses.values()), provenance)
            messages += transcript.exchange(reply.content, reply.tool_uses, outcomes)
        # Some endpoints ignore a tool choice of none.
        elif plainer and not may_call:
            messages, plainer = transcript.in_form(messages, form := Form.BARE), []
        else:
            break
    return None, records
