"""`tick doctor`: tries everything that is configured, and says what works."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from functools import partial

import click

from tick.agent.agent import Agent
from tick.agent.runtime import open_agent
from tick.chains.evm.rpc.blockscout import Blockscout
from tick.cli.diagnosis import Diagnosis, outage
from tick.cli.known_answers import RequestCounter, diagnose_chain, diagnose_model
from tick.config.chain import SOLANA
from tick.config.settings import Settings
from tick.domain.errors import InputError
from tick.domain.quote import NATIVE
from tick.domain.result import ToolResult
from tick.domain.unread import Unread, UnreadableError
from tick.sources.address_lists import AddressLists
from tick.sources.deadline import Deadline
from tick.sources.dexscreener import DexScreener
from tick.sources.jupiter import Jupiter
from tick.sources.robinhood import Robinhood
from tick.sources.token_lists import TokenLists
from tick.sources.xstocks import XStocks
from tick.sources.zerox import ZeroX
from tick.store.store import StoreDownError
from tick.tools.toolbox import Toolbox

_SECONDS = 20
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


async def run_doctor(settings: Settings) -> bool:
    """Prints each diagnosis in a fixed order, and returns whether none failed or was wrong."""
    # The diagnoses say all that the warnings would.
    logging.disable(logging.WARNING)
    states = Counter[str]()
    async with open_agent(settings, RequestCounter()) as agent:
        toolbox = agent.tools.toolbox
        probes: list[Awaitable[Diagnosis | list[Diagnosis]]] = [
            _store(agent),
            *([diagnose_model(agent)] if agent.model else []),
            *(diagnose_chain(toolbox, chain) for chain in toolbox.chains.readable),
            *(_service(name, ask) for name, ask in _services(toolbox) if toolbox.sources.has(name)),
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


async def _store(agent: Agent) -> Diagnosis:
    try:
        await agent.tools.store.turn("doctor")
    except StoreDownError:
        return Diagnosis("failed", "store", "It does not answer. Check TICK_STORE.")
    return Diagnosis("ok", "store")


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
        raise UnreadableError.of(gap.unread)


async def _service(name: str, ask: Callable[[], Awaitable[object]]) -> Diagnosis:
    outcome = await Deadline.after(_SECONDS).read(ask())
    if isinstance(outcome, Unread):
        return Diagnosis("failed", f"source {name}", outage(outcome, f"sources.{name}.url"))
    return Diagnosis("ok", f"source {name}")
