"""`tick doctor`: runs checks whose answers are known, and tries the store, model and services."""

import asyncio
import logging
import secrets
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Literal

import click
from solders.keypair import Keypair

from tick.agent.agent import Agent, open_agent
from tick.agent.request_forms import Form
from tick.agent.transcript import OVER_BUDGET, REJECTED, UNAVAILABLE
from tick.chains.evm.rpc.blockscout import Blockscout
from tick.cli.report import wrapped
from tick.config.chain import SOLANA, Chain
from tick.config.settings import Settings
from tick.domain import display
from tick.domain.answer import ModelRequest, Turn
from tick.domain.check import Check, Status
from tick.domain.errors import InputError
from tick.domain.quote import NATIVE
from tick.domain.result import ToolResult
from tick.domain.stamp import Stamp
from tick.domain.unread import RETRY, Unread, UnreadableError
from tick.sources.address_lists import AddressLists
from tick.sources.deadline import Deadline
from tick.sources.dexscreener import DexScreener
from tick.sources.jupiter import Jupiter
from tick.sources.meter import Meter
from tick.sources.phishing_lists import PhishingLists
from tick.sources.robinhood import Robinhood
from tick.sources.token_lists import TokenLists
from tick.sources.xstocks import XStocks
from tick.sources.zerox import ZeroX
from tick.store.store import StoreDownError
from tick.tools.toolbox import Toolbox

State = Literal["ok", "partly", "wrong", "failed", "no key"]
_COLOURS = {"ok": "green", "partly": "yellow", "wrong": "red", "failed": "red"}
_STATE_WIDTH = 8
_SUM, _PRODUCT = "Use the calculator to multiply 1234 by 5678.", 1234 * 5678
_requests = ContextVar[Counter[str]]("requests")
_SERVICE_SECONDS = 20
_UNLOCKS = {
    "anthropic_api_key": "answers in a model's words, open questions and sums in a chat",
    "helius_api_key": "Solana's launch and wallet history within the deadline",
    "blockscout_api_key": (
        "holders, first funders and old history on EVM chains, except BNB Chain. Base takes a "
        "paid plan"
    ),
    "zerox_api_key": "swap quotes and a sale price on venues that Tick does not read",
    "jupiter_api_key": "a higher rate of Solana quotes",
}


@dataclass(frozen=True)
class Diagnosis:
    state: State
    name: str
    summary: str = ""
    details: Sequence[str] = ()

    def print(self) -> None:
        state = click.style(self.state.ljust(_STATE_WIDTH), fg=_COLOURS.get(self.state))
        line = ": ".join(filter(None, [self.name, self.summary]))
        click.echo(state + wrapped(line, _STATE_WIDTH).lstrip())
        for detail in self.details:
            click.echo("- ".rjust(_STATE_WIDTH + 2) + wrapped(detail, _STATE_WIDTH + 2).lstrip())


class RequestCounter(Meter):
    """Counts each HTTP request for the check that caused it, while others run beside it."""

    def upstream_answered(self, upstream: str, seconds: float, *, ok: bool) -> None:
        _requests.get(Counter())[upstream] += 1


async def run_doctor(settings: Settings) -> bool:
    """Print each diagnosis in a fixed order, and return whether none failed or was wrong."""
    # The diagnoses say all that the warnings would.
    logging.disable(logging.WARNING)
    states = Counter[str]()
    async with open_agent(settings, RequestCounter()) as agent:
        toolbox = agent.tools.toolbox
        probes: list[Awaitable[Diagnosis | list[Diagnosis]]] = [
            _diagnose_store(agent),
            *([_diagnose_model(agent)] if agent.model else []),
            *(_diagnose_chain(toolbox, chain) for chain in toolbox.chains.readable),
            *(
                _diagnose_service(name, ask)
                for name, ask in _services(toolbox)
                if toolbox.sources.has(name)
            ),
        ]
        for task in [asyncio.ensure_future(probe) for probe in probes]:
            found = await task
            for diagnosis in found if isinstance(found, list) else [found]:
                diagnosis.print()
                states[diagnosis.state] += 1
    for key, unlocks in _UNLOCKS.items():
        is_needless = key == "anthropic_api_key" and settings.environment.has_model
        if not (getattr(settings.environment, key) or is_needless):
            Diagnosis("no key", key.upper(), f"It would unlock {unlocks}.").print()
    click.echo("\n" + ", ".join(f"{states[s]} {s}" for s in ("ok", "partly", "wrong", "failed")))
    return not (states["wrong"] or states["failed"])


async def _diagnose_store(agent: Agent) -> Diagnosis:
    try:
        await agent.tools.store.turn("doctor")
    except StoreDownError:
        return Diagnosis("failed", "store", "It does not answer. Check TICK_STORE.")
    return Diagnosis("ok", "store")


def _services(toolbox: Toolbox) -> Iterator[tuple[str, Callable[[], Awaitable[object]]]]:
    client, chains = toolbox.sources.client, toolbox.settings.chains
    ethereum, solana = chains["ethereum"], chains[SOLANA]
    dollar, solana_dollar = ethereum.stablecoins[0], solana.stablecoins[0]
    yield "hyperliquid", lambda: _require_complete(toolbox.run("perps_markets", {"dex": "main"}))
    yield "jupiter", lambda: client(Jupiter).quote(NATIVE, solana_dollar, 10**9)
    yield "dexscreener", lambda: client(DexScreener).search("USDC")
    yield "robinhood", lambda: client(Robinhood).stocks(chains["robinhood"])
    yield "xstocks", lambda: client(XStocks).stock(solana, "TSLAx")
    for name in client(AddressLists).offered("evm"):
        yield name, partial(client(AddressLists).load, name, "evm")
    if toolbox.sources.has("metamask"):
        yield "metamask", partial(client(PhishingLists).load, "metamask")
    for name in client(TokenLists).offered(ethereum):
        yield name, partial(client(TokenLists).load, name, ethereum)
    if client(ZeroX).available:
        yield "zerox", lambda: client(ZeroX).quote(ethereum, NATIVE, dollar, 10**17)
    if (blockscout := Blockscout(ethereum, toolbox.sources)).available:
        yield "blockscout", lambda: blockscout.holders(dollar)


async def _require_complete(running: Awaitable[ToolResult]) -> None:
    try:
        result = await running
    except InputError as error:
        raise UnreadableError(str(error)) from None
    if gap := next((check for check in result.checks if check.cause), None):
        raise UnreadableError.of(gap.unread)


async def _diagnose_service(name: str, ask: Callable[[], Awaitable[object]]) -> Diagnosis:
    outcome = await Deadline.after(_SERVICE_SECONDS).read(ask())
    if isinstance(outcome, Unread):
        return Diagnosis("failed", f"source {name}", _outage_advice(outcome, f"sources.{name}.url"))
    return Diagnosis("ok", f"source {name}")


def _outage_advice(unread: Unread, setting: str) -> str:
    """Describe a total failure, for which a setting is a likelier cause than bad luck."""
    remedy = f"Check the network and {setting}." if unread.remedy == RETRY else unread.remedy
    return f"{unread.cause}. {remedy}"


async def _diagnose_chain(toolbox: Toolbox, chain: Chain) -> list[Diagnosis]:
    """Run the checks in sequence, so that they do not compete for the endpoint's rate limit."""
    return [await _diagnose_token(toolbox, chain), await _diagnose_wallet(toolbox, chain)]


async def _diagnose_token(toolbox: Toolbox, chain: Chain) -> Diagnosis:
    address = next(iter(chain.stablecoins), chain.wrapped_native)
    if not address:
        fix = f"none is known. Set chains.{chain.name}.wrapped_native and stablecoins."
        return Diagnosis("partly", f"{chain.name} token", fix)
    symbols = {asset.address: asset.symbol for asset in chain.pinned}
    name = f"{chain.name} token {symbols.get(address, display.address(address))}"
    return await _run_known_check(toolbox, chain, name, "token_risk", address, Stamp.LOOKS_OK)


async def _diagnose_wallet(toolbox: Toolbox, chain: Chain) -> Diagnosis:
    """Check a new random address, since anyone could send dust to a fixed one.

    Every check must come out clear, and an address never used is stamped NOT YET."""
    address = str(Keypair().pubkey()) if chain.family == "solana" else f"0x{secrets.token_hex(20)}"
    name = f"{chain.name} unused wallet"
    return await _run_known_check(toolbox, chain, name, "wallet_risk", address, Stamp.NOT_YET)


async def _run_known_check(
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
        causes = [_outage_advice(unread, f"chains.{chain.name}.rpc_url") for unread in unknowns]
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
    """Return the ids of the checks that each failed read left unknown."""
    ids = defaultdict(list)
    for check in checks:
        if check.cause:
            ids[check.unread].append(check.id)
    return ids


def _cost(started: float, requests: int) -> str:
    return f"{time.monotonic() - started:.1f} s, {requests} request{'s' * (requests != 1)}"


async def _diagnose_model(agent: Agent) -> Diagnosis:
    """Ask for a sum, which needs a tool call and a guarded answer but reads no chain."""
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
