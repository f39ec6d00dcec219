"""Runs the obvious tools without waiting for a model."""

from tick.agent.calls import CALLS_A_ROUND, CallOutcome, ToolCalls, ToolRequest
from tick.agent.routing.route import Route
from tick.agent.routing.tool_choice import missing_requests, token_call, wallet_call
from tick.domain.errors import InputError, WrongKindError
from tick.domain.token import AddressKind
from tick.tools.shared.locate import SeveralTokensError


async def head_start(route: Route, calls: ToolCalls) -> list[InputError]:
    """Run the route's tools, and return the refusals that the user must be told of."""
    if not route.requests:
        return []
    refusals, corrected = [], list[ToolRequest]()
    for outcome in await calls.run_round(route.requests):
        better = _corrected(outcome, route.words)
        fits = 0 < len(better) <= CALLS_A_ROUND - len(corrected)
        corrected += better if fits else []
        if outcome.error and not (fits and isinstance(outcome.error, WrongKindError)):
            refusals.append(outcome.error)
    if corrected:
        refusals += [done.error for done in await calls.run_round(corrected) if done.error]
    # Only a first result shows that a token is too old for its launch to have been read.
    if not route.reused and (
        further := missing_requests(route.words, calls.tool_runs)[:CALLS_A_ROUND]
    ):
        refusals += [done.error for done in await calls.run_round(further) if done.error]
    calls.rounds = 1
    return refusals


def _corrected(outcome: CallOutcome, words: str) -> list[ToolRequest]:
    error, arguments = outcome.error, outcome.call.arguments
    # A chat can show a stamp for each, where one tool call can only ask which.
    if isinstance(error, SeveralTokensError):
        return [token_call(token, chain, words) for chain, token in error.candidates]
    if isinstance(error, WrongKindError):
        address, chain = arguments["address"], arguments.get("chain")
        if error.kind is AddressKind.WALLET:
            return [wallet_call(address, chain, words)]
        if error.kind in (AddressKind.TOKEN, AddressKind.POOL, AddressKind.TOKEN_ACCOUNT):
            return [token_call(address, chain, words)]
    return []
