"""Runs the obvious tools without waiting for a model."""

from tick.agent.calls import CALLS_A_ROUND, Calls, Outcome, Wanted
from tick.agent.routing.deeper import deeper
from tick.agent.routing.route import Route
from tick.agent.routing.tool_choice import token_call, wallet_call
from tick.domain.errors import InputError, WrongKindError
from tick.domain.token import AddressKind
from tick.tools.shared.locate import SeveralTokensError


async def head_start(way: Route, calls: Calls) -> list[InputError]:
    """Returns the refusals that the user must be told."""
    if not way.wanted:
        return []
    refusals, corrected = [], list[Wanted]()
    for outcome in await calls.run_round(way.wanted):
        better = _corrected(outcome, way.words)
        fits = 0 < len(better) <= CALLS_A_ROUND - len(corrected)
        corrected += better if fits else []
        if outcome.error and not (fits and isinstance(outcome.error, WrongKindError)):
            refusals.append(outcome.error)
    if corrected:
        refusals += [done.error for done in await calls.run_round(corrected) if done.error]
    # Only a first result shows that a token is too old for its launch to have been read.
    if not way.reused and (further := deeper(way.words, calls.findings)[:CALLS_A_ROUND]):
        refusals += [done.error for done in await calls.run_round(further) if done.error]
    calls.rounds = 1
    return refusals


def _corrected(outcome: Outcome, words: str) -> list[Wanted]:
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
