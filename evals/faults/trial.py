"""One check under one fault, the same check once the fault is over, and what was wrong."""

import asyncio
import gc
import logging
import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from logging.handlers import BufferingHandler
from traceback import format_exception
from typing import cast
from unittest.mock import patch

from evals.faults.network import SPARE, Injection, Network
from evals.faults.subjects import Subject
from evals.faults.virtual_time import VirtualLoop
from tests.sandbox.evm.blockscout import KEY
from tick.config.settings import Settings, load_settings
from tick.domain.result import ToolResult
from tick.sources.deadline import now
from tick.store.store import Store
from tick.tools.single_flight import SingleFlight
from tick.tools.toolbox import Toolbox, tool_named

TOOL = "token_risk"
_URL = "http://127.0.0.1:1"
# Longer than any wait that a fault asks for.
_RECOVERY_SECONDS = 12
_ROUNDING_SECONDS = 0.01


@dataclass
class Outcome:
    network: Network
    result: ToolResult | None = None
    wrongs: list[str] = field(default_factory=list)


class _SharedCache(dict[str, bytes]):
    """The part of a store that flights use. It forgets nothing."""

    async def cached(self, key: str) -> bytes | None:
        return self.get(key)

    async def cache(self, key: str, value: bytes, seconds: float) -> None:
        self[key] = value


class Trials:
    def __init__(self, subject: Subject, *, spare: bool = False) -> None:
        """With a `spare` node, a fault of the first must change nothing."""
        self.subject, self.spare = subject, spare
        self.label = subject.label + (", with a spare node" if spare else "")
        self._settings = _settings(subject, spare)
        self._usual: dict[str, str] | None = None
        usual = self.run(None)
        if usual.wrongs or not usual.result or subject.stamp not in (None, usual.result.stamp):
            found = usual.wrongs or (usual.result and usual.result.headline.text)
            raise RuntimeError(f"{subject.label} is not {subject.stamp} to begin with: {found}")
        self._usual = _findings(usual.result)
        self.requests = usual.network.methods

    def run(self, injection: Injection | None) -> Outcome:
        outcome = Outcome(Network(self.subject.upstreams, injection))
        with _errors_logged() as errors, _same_wallets():
            try:
                with asyncio.Runner(loop_factory=VirtualLoop) as runner:
                    runner.run(self._check(outcome))
            except Exception as error:
                outcome.wrongs.append(f"raised {''.join(format_exception(error))}")
            # A task's unseen failure is logged only when the task is collected.
            gc.collect(1)
        outcome.wrongs += [f"logged {logging.Formatter().format(record)}" for record in errors]
        return outcome

    async def _check(self, outcome: Outcome) -> None:
        arguments = {"address": self.subject.address, "chain": self.subject.chain}
        async with Toolbox(self._settings, outcome.network) as toolbox:
            flights, shown = (
                SingleFlight(toolbox, cast("Store", _SharedCache())),
                list[ToolResult](),
            )
            result = outcome.result = await flights.run(TOOL, arguments, shown.append)
            if now() > tool_named(TOOL).deadline_seconds + _ROUNDING_SECONDS:
                outcome.wrongs.append(f"took {now():.1f} s")
            if self._usual is None:
                return
            wrong = "LOOKS OK" if self.subject.is_trap else "FLAGGED"
            for each in (*shown, result):
                if each.stamp == wrong:
                    outcome.wrongs.append(f"stamped {wrong}: {each.headline.text}")
            if not (changes := self._changes(result)):
                return
            if self.spare:
                outcome.wrongs.append(f"did not fail over: {changes}")
            outcome.network.injection = None
            await asyncio.sleep(_RECOVERY_SECONDS)
            if changes := self._changes(await flights.run(TOOL, arguments)):
                outcome.wrongs.append(f"kept the failure: {changes}")

    def _changes(self, result: ToolResult) -> list[str]:
        found = _findings(result)
        return [
            f"{check.id}: {check.summary}"
            for check in result.checks
            if found.get(check.id) != (self._usual or {}).get(check.id)
        ]


def _findings(result: ToolResult) -> dict[str, str]:
    """Which read lands first decides whether a check that an asset does not need is run."""
    applying = (check for check in result.checks if check.status in ("found", "unknown"))
    return {check.id: check.severity or check.status for check in applying}


def _settings(subject: Subject, spare: bool) -> Settings:
    urls = [f"{_URL}/{name}" for name in (("node", SPARE) if spare else ("node",))]
    config = {
        "builtin": False,
        "limits": {"cache_seconds": 3_600},
        "chains": {subject.chain: subject.entry | {"rpc_url": urls}},
        "sources": {
            name: {"url": f"{_URL}/{name}"} for name in subject.upstreams.keys() - {"node"}
        },
    }
    return load_settings(config, zerox_api_key="key", blockscout_api_key=KEY, helius_api_key="")


@contextmanager
def _errors_logged() -> Iterator[list[logging.LogRecord]]:
    handler = BufferingHandler(capacity=1_000)
    handler.setLevel(logging.ERROR)
    logging.root.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        logging.root.removeHandler(handler)


@contextmanager
def _same_wallets() -> Iterator[None]:
    """Tick's test wallets are random. Seeded, its simulations repeat and can be replayed."""
    with patch("secrets.token_bytes", random.Random(0).randbytes):
        yield
