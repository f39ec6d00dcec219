"""Each tool through each interface, on a small subject and on a large one."""

import asyncio
import json
import re
import time
from collections import deque
from collections.abc import AsyncIterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import aiohttp
import click
from pydantic_core import from_json

from benchmarks import subjects
from benchmarks.chains import Chains
from benchmarks.client import session
from benchmarks.in_process import own_process, planted, teach, timed_runs
from benchmarks.row import Row, WrongAnswerError, require
from benchmarks.servers import TICK, configured, python, running
from benchmarks.subjects import EVM, SOLANA, Case
from tests.sandbox.model import Scripted, ScriptedModel
from tick.sandbox.loopback import serve
from tick.tools.toolbox import tool_named, tool_names

_SIZES = (20, 2_000)
_ON_CHAINS = (subjects.token, subjects.wallet, subjects.seller)
# Each group has sandboxes of its own, since anvil keeps the state of its last blocks only.
_GROUPS = (
    *([partial(plant, family=family) for family in (SOLANA, EVM)] for plant in _ON_CHAINS),
    [subjects.markets, subjects.calculation],
)
_HEADING = "| Tool | Subject | Cold | Warm | Chat | HTTP | MCP | Command line |\n|---|---|"
_REPLY = json.dumps({"say": "Here is what was read.", "stamp": None, "facts": [], "follow": []})
_EVENT = re.compile(rb"^event: (\w+)\r?\ndata: (.*)", re.MULTILINE)


class _Asker:
    """A model's script. It asks for the case's tool, unless the server has run it in this turn."""

    case: Case | None = None

    def __call__(self, request: dict[str, Any]) -> Scripted:
        last = request["messages"][-2:]
        blocks = [block for m in last if isinstance(m["content"], list) for block in m["content"]]
        if not self.case or any(block.get("name") == self.case.tool for block in blocks):
            return Scripted(_REPLY)
        return Scripted(tool_uses=[(self.case.tool, self.case.arguments)])


@dataclass(frozen=True)
class _Interfaces:
    """Each way gives its seconds and the tool's result."""

    http: aiohttp.ClientSession
    asker: _Asker
    environment: dict[str, str]

    async def chat(self, case: Case) -> tuple[float, Any]:
        conversation = None
        for message in case.messages:
            self.asker.case = case if message is case.messages[-1] else None
            asked = {"message": message, "conversation_id": conversation}
            seconds, body = await self._post("/tick", asked, "text/event-stream")
            *events, (_, last) = _EVENT.findall(body)
            answer = from_json(last)
            require(answer.get("narrator") == "model", "the chat did not give the model's words")
            conversation = answer["conversation_id"]
        results = [from_json(data) for name, data in events if name == b"result"]
        own = [result for result in results if result["tool"] == case.tool]
        require(own, "the chat did not run it")
        return seconds, own[-1]

    async def rest(self, case: Case) -> tuple[float, Any]:
        seconds, body = await self._post(f"/v1/tools/{case.tool}", case.arguments)
        return seconds, from_json(body)

    async def mcp(self, case: Case) -> tuple[float, Any]:
        params = {"name": case.tool, "arguments": case.arguments}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        seconds, body = await self._post("/mcp", message)
        reply = from_json(body)
        return seconds, reply.get("result", {}).get("structuredContent", reply)

    async def command_line(self, case: Case) -> tuple[float, Any]:
        started = time.perf_counter()
        command = "-m", "tick", "tool", case.tool, json.dumps(case.arguments)
        printed = await python(self.environment, *command)
        return time.perf_counter() - started, from_json(printed or "{}")

    async def _post(
        self, path: str, body: object, accept: str = "application/json"
    ) -> tuple[float, bytes]:
        started = time.perf_counter()
        async with self.http.post(path, json=body, headers={"accept": accept}) as reply:
            read = await reply.read()
        return time.perf_counter() - started, read


async def every_tool(_: Chains) -> AsyncIterator[Row]:
    """Writes the table of times to standard error, and yields what it comes to."""
    click.echo(_HEADING + "--:|" * 6, err=True)
    slowest: dict[str, float] = {}
    asker = _Asker()
    with own_process() as process, serve(ScriptedModel(asker, deque(maxlen=1)).app) as model:
        for group, size in ((group, size) for group in _GROUPS for size in _SIZES):
            with (
                planted(group, size) as (config, cases),
                running(TICK, config, model, cache_seconds=0) as tick,
                configured(config) as environment,
            ):
                async with session(tick.url) as http:
                    interfaces = _Interfaces(http, asker, environment)
                    for case in cases:
                        try:
                            times = await _times(case, config, process, interfaces)
                        except WrongAnswerError as error:
                            what = f"`{case.tool}`, {case.subject}"
                            yield Row(what, "right answers", str(error), False)
                            continue
                        click.echo(_line(case, *times), err=True)
                        slowest[case.tool] = max(slowest.get(case.tool, 0), *times)
    in_time = sum(slowest[name] < tool_named(name).deadline_seconds for name in slowest)
    seconds = max(slowest.values(), default=0)
    yield Row(
        "Every tool through every interface, small and large",
        "within its deadline",
        f"{in_time} of {len(tool_names())}, the slowest in {seconds:.1f} s",
        in_time == len(tool_names()),
    )


async def _times(
    case: Case, config: dict[str, Any], process: Executor, interfaces: _Interfaces
) -> list[float]:
    async def checked(way: Any) -> float:
        seconds, result = await way(case)
        case.check(result)
        return seconds

    await asyncio.wrap_future(process.submit(teach, config, case))
    cold, *warm = await asyncio.wrap_future(process.submit(timed_runs, config, case, 3))
    ways = interfaces.rest, interfaces.mcp, interfaces.chat
    rounds = [[await checked(way) for way in ways] for _ in range(2)]
    rest, mcp, chat = map(min, *rounds)
    return [cold, min(warm), chat, rest, mcp, await checked(interfaces.command_line)]


def _line(case: Case, cold: float, warm: float, *through: float) -> str:
    """A server is set against a warm call, and the command line against a cold one."""
    ratios = zip(through, (warm, warm, warm, cold), strict=True)
    cells = [f"`{case.tool}`", case.subject, f"{cold * 1000:,.0f}", f"{warm * 1000:,.0f}"]
    cells += [f"{seconds * 1000:,.0f} ({seconds / base:.1f}x)" for seconds, base in ratios]
    return f"| {' | '.join(cells)} |"
