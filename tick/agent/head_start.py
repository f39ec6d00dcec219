"""Runs the obvious tools without waiting for a model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tick.agent.calls import CALLS_A_ROUND, CallOutcome, ToolCalls, ToolRequest
from tick.agent.ledger import ToolRun
from tick.agent.routing.route import Route
from tick.agent.routing.subjects import new_mention
from tick.agent.routing.tool_choice import plan
from tick.domain.check import Status
from tick.domain.errors import InputError, WrongKindError
from tick.domain.stamp import Stamp
from tick.domain.token import AddressKind
from tick.tools.shared.locate import SeveralTokensError


async def head_start(route: Route, calls: ToolCalls) -> list[InputError]:
    """Run the route's tools, and return the refusals that the user must be told of."""
    refusals, corrected, unsettled = [], list[ToolRequest](), dict[str, InputError]()
    for outcome in await calls.run_round(route.requests):
        better = _corrected(outcome, route)
        fits = 0 < len(better) <= CALLS_A_ROUND - len(corrected)
        corrected += better if fits else []
        if fits and isinstance(outcome.error, WrongKindError):
            unsettled[outcome.call.arguments["address"]] = outcome.error
        elif outcome.error:
            refusals.append(outcome.error)
    for request, done in zip(corrected, await calls.run_round(corrected), strict=True):
        if done.tool_run:
            unsettled.pop(request.arguments["address"], None)
        elif done.error and not request.shown_if:
            unsettled[request.arguments["address"]] = done.error
    runs = [*route.reused, *(done.tool_run for done in calls.outcomes if done.tool_run)]
    further = await calls.run_round([*_fallbacks(route, runs)])
    return [*refusals, *unsettled.values(), *(done.error for done in further if done.error)]


def _corrected(outcome: CallOutcome, route: Route) -> list[ToolRequest]:
    error, arguments = outcome.error, outcome.call.arguments
    # A chat can show a stamp for each, where one tool call can only ask which.
    if isinstance(error, SeveralTokensError):
        return [r for on, token in error.candidates for r in plan(route, new_mention(token, on))[0]]
    if not isinstance(error, WrongKindError) or error.kind in (
        AddressKind.CONTRACT,
        AddressKind.NFT,
    ):
        return []
    kind = "wallet" if error.kind in (AddressKind.WALLET, AddressKind.UNUSED) else "token"
    better, _ = plan(route, new_mention(arguments["address"], arguments.get("chain"), kind))
    # A wallet that was emptied, or has only received, has no account. It may still have a past.
    if error.kind is AddressKind.UNUSED:
        return [replace(better[0], shown_if=lambda r: r.stamp in (Stamp.FLAGGED, Stamp.LOOKS_OK))]
    return better


def _fallbacks(route: Route, runs: Sequence[ToolRun]) -> Iterator[ToolRequest]:
    """Yield the calls for a check that was asked about and left out, as an old token's launch is by
    `token_risk`."""
    for result in (run.result for run in runs if run.result.tool == "token_risk"):
        read = [c.id for c in result.checks if c.status in (Status.FOUND, Status.CLEAR)]
        for intent in route.intent("token").readings:
            if intent.fallback and intent.checks[0] not in read and result.subject.chain:
                where = {"address": result.subject.address, "chain": result.subject.chain}
                yield ToolRequest(intent.fallback, where)
