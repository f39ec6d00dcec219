"""`tick doctor`: one real request to everything that is configured, read by the real parsers."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

import click

from tick.agent.agent import Agent
from tick.agent.runtime import open_agent
from tick.config.chain import SOLANA, Chain
from tick.config.settings import Settings
from tick.domain.errors import InputError
from tick.domain.quote import NATIVE
from tick.domain.result import ToolResult
from tick.domain.unread import RETRY, Unread, UnreadableError
from tick.gather.deadline import Deadline
from tick.sources.address_lists import AddressLists
from tick.sources.blockscout import Blockscout
from tick.sources.dexscreener import DexScreener
from tick.sources.jupiter import Jupiter
from tick.sources.robinhood import Robinhood
from tick.sources.token_lists import TokenLists
from tick.sources.xstocks import XStocks
from tick.sources.zerox import ZeroX
from tick.store.store import StoreDownError
from tick.tools.toolbox import Toolbox

_SECONDS = 20
_ANY_ADDRESS = {"evm": "0x" + "0" * 40, "solana": "1" * 32}
_UNLOCKS = {
    "anthropic_api_key": "answers in a model's words, open questions and sums in a chat",
    "helius_api_key": "Solana's holders, and launch history within the deadline",
    "blockscout_api_key": "holders, first funders and wallet history on EVM chains",
    "zerox_api_key": "swap quotes and a sale price on venues that Tick does not read",
    "jupiter_api_key": "a higher rate of Solana quotes",
}
_COLOURS = {"ok": "green", "partly": "yellow", "failed": "red", "no key": None}


@dataclass(frozen=True)
class Diagnosis:
    state: Literal["ok", "partly", "failed", "no key"]
    name: str
    detail: str = ""


def run_doctor(settings: Settings) -> bool:
    """Whether all that is configured works."""
    found = asyncio.run(_diagnose(settings))
    found += [
        Diagnosis("no key", key.upper(), f"It would unlock {unlocks}.")
        for key, unlocks in _UNLOCKS.items()
        if not getattr(settings.environment, key)
    ]
    for each in found:
        state = click.style(each.state.ljust(7), fg=_COLOURS[each.state])
        click.echo(f"{state} {each.name}{': ' if each.detail else ''}{each.detail}")
    return all(each.state != "failed" for each in found)


async def _diagnose(settings: Settings) -> list[Diagnosis]:
    async with open_agent(settings) as agent:
        toolbox = agent.tools.toolbox
        return await asyncio.gather(
            _store(agent),
            *([_model(agent)] if agent.model else []),
            *(_chain(toolbox, chain) for chain in toolbox.chains.readable),
            *(_service(name, ask) for name, ask in _services(toolbox) if toolbox.sources.has(name)),
        )


async def _store(agent: Agent) -> Diagnosis:
    try:
        await agent.tools.store.turn("doctor")
    except StoreDownError:
        return Diagnosis("failed", "store", "It does not answer. Check TICK_STORE.")
    return Diagnosis("ok", "store")


async def _model(agent: Agent) -> Diagnosis:
    name = f"model {agent.tools.toolbox.settings.environment.tick_model}"
    turn = await agent.rehearse(await agent.accept("What is a honeypot?"))
    last = turn.model_requests[-1]
    if turn.answer.narrator == "model":
        return Diagnosis("ok", name)
    if last.faults:
        return Diagnosis("partly", name, "It answers, but the guard refused it. Try another model.")
    fix = "Check ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL, TICK_MODEL and the daily budget."
    return Diagnosis("failed", name, f"Its reply ended as {last.stop_reason}. {fix}")


async def _chain(toolbox: Toolbox, chain: Chain) -> Diagnosis:
    name, reader = f"chain {chain.name}", toolbox.chains.reader(chain)
    sample = next(iter(chain.stablecoins), chain.wrapped_native)
    identity = await Deadline.after(_SECONDS).read(
        reader.identify(sample or _ANY_ADDRESS[chain.family])
    )
    if isinstance(identity, Unread):
        return _failure(name, identity, f"Check chains.{chain.name}.rpc_url.")
    if not sample or not identity.tokens:
        fix = "It answers, but no wrapped_native or stablecoin was found there to price trades in."
        return Diagnosis("partly", name, fix)
    result = await toolbox.run("token_risk", {"address": sample, "chain": chain.name})
    gaps = dict.fromkeys(check.summary for check in result.checks if check.cause)
    return Diagnosis("partly" if gaps else "ok", name, " ".join(gaps))


def _services(toolbox: Toolbox) -> Iterator[tuple[str, Callable[[], Awaitable[object]]]]:
    client, chains = toolbox.sources.client, toolbox.settings.chains
    ethereum, solana = chains["ethereum"], chains[SOLANA]
    dollar, solana_dollar = ethereum.stablecoins[0], solana.stablecoins[0]
    yield "hyperliquid", lambda: _whole(toolbox.run("perps_markets", {"dex": "main"}))
    yield "jupiter", lambda: client(Jupiter).quote(NATIVE, solana_dollar, 10**9)
    yield "dexscreener", lambda: client(DexScreener).search("USDC")
    yield "robinhood", lambda: client(Robinhood).stocks(chains["robinhood"])
    yield "xstocks", lambda: client(XStocks).stock(solana, "TSLAx")
    for name in client(AddressLists).offered("evm"):
        yield name, partial(client(AddressLists).load, name, "evm")
    for name in client(TokenLists).offered(ethereum):
        yield name, partial(client(TokenLists).load, name, ethereum)
    if client(ZeroX).available:
        yield "zerox", lambda: client(ZeroX).quote(ethereum, NATIVE, dollar, 10**17)
    if (blockscout := Blockscout(ethereum, toolbox.sources)).available:
        yield "blockscout", lambda: blockscout.holders(dollar)


async def _whole(running: Awaitable[ToolResult]) -> None:
    try:
        result = await running
    except InputError as error:
        raise UnreadableError(str(error)) from None
    if gap := next((check for check in result.checks if check.cause), None):
        raise UnreadableError(gap.cause or "", gap.remedy or RETRY)


async def _service(name: str, ask: Callable[[], Awaitable[object]]) -> Diagnosis:
    outcome = await Deadline.after(_SECONDS).read(ask())
    if isinstance(outcome, Unread):
        return _failure(name, outcome, f"Check the network and sources.{name}.url.")
    return Diagnosis("ok", name)


def _failure(name: str, unread: Unread, fix: str) -> Diagnosis:
    remedy = fix if unread.remedy == RETRY else unread.remedy
    return Diagnosis("failed", name, f"{unread.cause}. {remedy}")
