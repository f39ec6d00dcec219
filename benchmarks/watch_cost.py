"""What a thousand quiet watches cost: upstream requests, and the time of a question."""

import asyncio
import statistics
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp

from benchmarks.chains import (
    EVM_CHAIN,
    HELIUS_KEY,
    RATE_WINDOW_SECONDS,
    UPSTREAM_SECONDS,
    Chains,
    Config,
    helius_config,
)
from benchmarks.client import repeat, session
from benchmarks.row import Row, require
from benchmarks.servers import TICK, Server, running
from tests.sandbox.evm.profiles import PROFILES
from tests.sandbox.solana.plans import HELIUS_FREE_UNPACED
from tick.config.settings import WatchSettings, load_settings
from tick.sandbox import launches
from tick.sandbox.evm.builder import EvmLaunchBuilder
from tick.tools.runtime import open_tools
from tick.watch.records import key_of
from tick.watch.watches import Watches

WATCHES = 1_000
_SAMPLE = 10
_POLLS = 2
_AT_ONCE = 3
_QUESTIONS = 30
_DEFAULTS = WatchSettings()
# A subject's routine check falls due after eight to ten tenths of the longest time.
_ROUTINE_EACH_POLL = _DEFAULTS.interval_seconds / (0.9 * _DEFAULTS.full_check_seconds)


@dataclass(frozen=True)
class _Account:
    """An endpoint with its own limits, and the count of its HTTP requests."""

    config: Config
    requests: Callable[[], int]


async def quiet_solana(chains: Chains) -> AsyncIterator[Row]:
    def account() -> _Account:
        endpoint = chains.helius()
        return _Account(helius_config(endpoint.url), endpoint.requests.total)

    url = chains.solana.endpoint(HELIUS_FREE_UNPACED).url
    service = {"url": url, "requests_per_second": 0, "credits_per_day": 0}
    unpaced = {"sources": {"helius": service, "helius_wallet": service}}
    tokens, asked = _launch(chains.solana_stage), chains.solana_token
    async for row in _measure("Solana", tokens, asked, unpaced, account):
        yield row


async def quiet_evm(chains: Chains) -> AsyncIterator[Row]:
    sandbox, profile = chains.evm.sandbox, PROFILES[EVM_CHAIN]

    def account() -> _Account:
        endpoint = sandbox.endpoint(profile, UPSTREAM_SECONDS)
        return _Account(chains.evm_config(endpoint.url), lambda: len(endpoint.requests))

    tokens, asked = _launch(EvmLaunchBuilder(sandbox)), chains.evm_token
    unpaced = chains.evm_config(sandbox.endpoint(profile.unpaced()).url)
    unpaced["chains"][EVM_CHAIN] |= {"requests_per_second": 0, "concurrent_requests": 0}
    async for row in _measure("EVM", tokens, asked, unpaced, account):
        yield row


def _launch(builder: launches.LaunchBuilder) -> list[str]:
    """Launch tokens that each have a dev who holds some, a pool and two more holders."""
    tokens, buyers = list[str](), [builder.wallet() for _ in range(2)]
    while len(tokens) < WATCHES:
        devs = [builder.wallet() for _ in range(_SAMPLE)]
        builder.wait(1)
        new = [builder.launch(dev, f"Q{len(tokens) + n}", Decimal(2)) for n, dev in enumerate(devs)]
        for buyer in buyers:
            builder.wait(launches.MINUTE)
            for token in new:
                builder.buy(token, [(buyer, Decimal(1))])
        builder.wait(1)
        tokens += new
    return tokens


async def _measure(
    family: str, tokens: Sequence[str], asked: str, unpaced: Config, account: Callable[[], _Account]
) -> AsyncIterator[Row]:
    with ExitStack() as stack:
        store = str(Path(stack.enter_context(TemporaryDirectory()), "tick.db"))
        ids = await _start_watches(tokens, unpaced, store)
        busy_account, idle_account = account(), account()
        idle = stack.enter_context(running(TICK, idle_account.config, None, cache_seconds=0))
        async with session() as http:
            for _ in range(2):
                before = idle_account.requests()
                for token in tokens[:_SAMPLE]:
                    await _check(http, idle, token)
            again = (idle_account.requests() - before) * len(tokens) / _SAMPLE
            busy = running(TICK, busy_account.config, None, store=store, cache_seconds=0)
            server = stack.enter_context(busy)
            await _check(http, server, asked)
            before, cpu = busy_account.requests(), server.cpu_seconds()
            await asyncio.sleep(_POLLS * _DEFAULTS.interval_seconds)
            polled = (busy_account.requests() - before) / _POLLS
            cpu = (server.cpu_seconds() - cpu) / _POLLS
            await _check(http, idle, asked)
            times = [
                (await _check(http, server, asked), await _check(http, idle, asked))
                for _ in range(_QUESTIONS)
            ]
            for watch_id in ids:
                async with http.get(f"{server.url}/v1/watches/{watch_id}") as response:
                    watch = await response.json()
                require(not (watch["alerts"] or watch["blind_since"]), "a watch was not quiet")
    part = again / (polled + again * _ROUTINE_EACH_POLL)
    yield Row(
        f"{len(tokens):,} quiet watches, requests each interval, {family}",
        "under 1/50 of checking each again",
        f"1/{part:.0f}: {polled:.0f} a poll against {again:,.0f}, and {cpu:.1f} s of CPU",
        part > 50,
    )
    beside, alone = (statistics.mean(each) * 1_000 for each in zip(*times, strict=True))
    yield Row(
        f"A check beside {len(tokens):,} quiet watches, {family}",
        "under 1.2 times as long",
        f"{beside / alone:.2f}: {beside:.0f} ms against {alone:.0f} ms",
        beside < 1.2 * alone,
    )


async def _start_watches(tokens: Sequence[str], config: Config, store: str) -> list[str]:
    """Fill a store with watches that have had their first poll, at no upstream's pace."""
    settings = load_settings(
        {"builtin": False, **config}, helius_api_key=HELIUS_KEY, tick_store=store
    )
    async with open_tools(settings) as tools:
        watches = Watches(tools)
        ids = []

        async def start(number: int) -> None:
            watch = await watches.starter(None)(tokens[number], None)
            record = await watches.subjects.get(key_of(watch.subject))
            await watches.check(record, {})
            ids.append(watch.id)

        await repeat(start, len(tokens), _AT_ONCE)
    return ids


async def _check(http: aiohttp.ClientSession, server: Server, token: str) -> float:
    """Return the seconds of one check, begun when the last no longer counts towards the rate."""
    await asyncio.sleep(RATE_WINDOW_SECONDS)
    started = time.perf_counter()
    async with http.post(f"{server.url}/v1/tools/token_risk", json={"address": token}) as response:
        result = await response.json()
    require(not result["unknown_core"], f"a check was not whole: {result['headline']['text']}")
    return time.perf_counter() - started
