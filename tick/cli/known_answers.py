"""Real checks and a real chat turn whose right answers are known, for `tick doctor`."""

import secrets
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextvars import ContextVar

from solders.keypair import Keypair

from tick.agent.agent import Agent
from tick.agent.request_forms import Form
from tick.agent.transcript import OVER_BUDGET, REJECTED, UNAVAILABLE
from tick.cli.diagnosis import Diagnosis, State, outage
from tick.config.chain import Chain
from tick.domain import display
from tick.domain.answer import ModelRequest, Turn
from tick.domain.check import Check, Status
from tick.domain.errors import InputError
from tick.domain.stamp import Stamp
from tick.domain.unread import Unread
from tick.sources.meter import Meter
from tick.tools.toolbox import Toolbox

_SUM, _PRODUCT = "Use the calculator to multiply 1234 by 5678.", 1234 * 5678
_requests = ContextVar[Counter[str]]("requests")


class RequestCounter(Meter):
    """Counts each HTTP request for the check that caused it, while others run beside it."""

    def upstream_answered(self, upstream: str, seconds: float, *, ok: bool) -> None:
        _requests.get(Counter())[upstream] += 1


async def diagnose_chain(toolbox: Toolbox, chain: Chain) -> list[Diagnosis]:
    """One check after the other, so that they do not compete for the endpoint's rate limit."""
    return [await _token(toolbox, chain), await _wallet(toolbox, chain)]


async def _token(toolbox: Toolbox, chain: Chain) -> Diagnosis:
    address = next(iter(chain.stablecoins), chain.wrapped_native)
    if not address:
        fix = f"none is known. Set chains.{chain.name}.wrapped_native and stablecoins."
        return Diagnosis("partly", f"{chain.name} token", fix)
    symbols = {asset.address: asset.symbol for asset in chain.pinned}
    name = f"{chain.name} token {symbols.get(address, display.address(address))}"
    return await _check(toolbox, chain, name, "token_risk", address, Stamp.LOOKS_OK)


async def _wallet(toolbox: Toolbox, chain: Chain) -> Diagnosis:
    """Only of a new address is the answer known on every chain: anyone can send dust to a fixed
    one. Every check must come out clear, and an address never used is stamped NOT YET."""
    address = str(Keypair().pubkey()) if chain.family == "solana" else f"0x{secrets.token_hex(20)}"
    name = f"{chain.name} unused wallet"
    return await _check(toolbox, chain, name, "wallet_risk", address, Stamp.NOT_YET)


async def _check(
    toolbox: Toolbox, chain: Chain, name: str, tool: str, address: str, expected: Stamp
) -> Diagnosis:
    _requests.set(requests := Counter[str]())
    started = time.monotonic()
    try:
        result = await toolbox.run(tool, {"address": address, "chain": chain.name})
    except InputError as error:
        fix = f"Check chains.{chain.name}.rpc_url, and that the entry's addresses are this chain's."
        return Diagnosis("wrong", name, f"no stamp, expected {expected}", [str(error), fix])
    cost = _cost(started, requests.total())
    unknowns = _unknowns(result.checks)
    if all(check.status is Status.UNKNOWN for check in result.checks):
        causes = [outage(unread, f"chains.{chain.name}.rpc_url") for unread in unknowns]
        return Diagnosis("failed", name, f"nothing could be checked ({cost})", causes)
    if result.stamp is not expected:
        verdict = f"but the right answer is {expected}"
    else:
        verdict = "but not every check came out clear" if unknowns else "as expected"
    state: State = "partly" if unknowns or result.stamp is not expected else "ok"
    if result.stamp not in (expected, Stamp.NOT_YET) or result.warnings:
        state = "wrong"
    details = [f"Unexpected warning: {check.summary}" for check in result.warnings]
    details += [
        f"Unknown ({', '.join(ids)}): {unread.cause}. {unread.remedy}"
        for unread, ids in unknowns.items()
    ]
    return Diagnosis(state, name, f"{result.stamp}, {verdict} ({cost})", details)


def _unknowns(checks: Sequence[Check]) -> dict[Unread, list[str]]:
    """The ids of the checks that each failed read left unknown."""
    ids = defaultdict(list)
    for check in checks:
        if check.cause:
            ids[check.unread].append(check.id)
    return ids


def _cost(started: float, requests: int) -> str:
    return f"{time.monotonic() - started:.1f} s, {requests} request{'s' * (requests != 1)}"


async def diagnose_model(agent: Agent) -> Diagnosis:
    """A sum takes a tool round and a guarded answer, and reads no chain."""
    name = f"model {agent.tools.toolbox.settings.environment.tick_model}"
    started = time.monotonic()
    turn = await agent.run_turn(await agent.accept(_SUM))
    requests = turn.model_requests
    cost, last = _cost(started, len(requests)), requests[-1]
    refusals = [request for request in requests if request.stop_reason == REJECTED]
    details = list(dict.fromkeys(f"It refused a request: {each.text}" for each in refusals))
    if turn.answer.narrator != "model" and not last.faults:
        return Diagnosis("failed", name, f"no answer ({cost})", [*details, _why_unanswered(last)])
    if refusals:
        details.append(f"It needed a plainer request, {list(Form)[len(refusals)].value}.")
    if last.faults:
        details.append("The guard refused its words, so the rules answered. Try another model.")
    elif not _has_product(turn):
        details.append("It did not get a simple sum from the calculator. Try another model.")
    return Diagnosis("partly" if details else "ok", name, f"answered ({cost})", details)


def _why_unanswered(last: ModelRequest) -> str:
    fix = "Check ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL and TICK_MODEL."
    return {
        REJECTED: fix,
        UNAVAILABLE: f"The request failed: {last.text.rstrip('.')}. {fix}",
        OVER_BUDGET: "limits.model_tokens_per_day is spent, or the store that counts it is down.",
    }.get(last.stop_reason, f"Its reply ended as {last.stop_reason}. Try another model.")


def _has_product(turn: Turn) -> bool:
    figures = (f for call in turn.calls if call.result for f in call.result.figures.values())
    return any(figure.value == str(_PRODUCT) for figure in figures)
