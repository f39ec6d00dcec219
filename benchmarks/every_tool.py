"""Each tool through each interface, on the questions and chains of the chat evals."""

import json
import time
from collections.abc import AsyncIterator, Awaitable, Mapping
from typing import Any

import aiohttp

from benchmarks.chains import Chains
from benchmarks.client import session
from benchmarks.row import Row, require
from benchmarks.servers import TICK, configured, python, running
from evals.chat.questions import OWN_QUESTIONS, Question, load_questions
from evals.chat.world import World
from tick.tools.toolbox import tool_named, tool_names

_ROUNDS = 3


async def every_tool(chains: Chains) -> AsyncIterator[Row]:
    """With no delays, no model and no cache of results. Each time is the best of a few."""
    world, asked = World(chains), {}
    for question in load_questions(OWN_QUESTIONS):
        if len(question.ask) == len(question.must) == 1 and not question.model_calls:
            asked.setdefault(question.must[0], question)
    asked = {name: question.filled(world.address_of) for name, question in asked.items()}
    token = {"address": world.address_of("bundled")}
    config = world.config()
    with (
        running(TICK, config["chains"], None, config["sources"], cache_seconds=0) as server,
        configured(config["chains"], config["sources"]) as environment,
    ):
        async with session(server.url) as http:
            for name in tool_names():
                example = tool_named(name).example
                arguments = token if "address" in example else example
                times = await _times(http, environment, name, asked.get(name), arguments)
                deadline = tool_named(name).deadline_seconds
                each = ", ".join(f"{way} {seconds * 1000:,.0f}" for way, seconds in times.items())
                yield Row(
                    f"`{name}`", f"{deadline} s", f"{each} ms", max(times.values()) < deadline
                )


async def _times(
    http: aiohttp.ClientSession,
    environment: dict[str, str],
    name: str,
    question: Question | None,
    arguments: Mapping[str, Any],
) -> dict[str, float]:
    """`arguments` are for a tool that no first message calls. The chat chooses the others'."""

    async def post(path: str, body: object) -> Any:
        async with http.post(path, json=body, headers={"accept": "application/json"}) as reply:
            return await reply.json()

    async def chat() -> Any:
        nonlocal arguments
        answer = await post("/tick", {"message": question.ask[0]})
        async with http.get(f"/v1/answers/{answer['id']}") as receipt:
            call = next(call for call in (await receipt.json())["calls"] if call["tool"] == name)
        arguments = call["arguments"]
        return call["result"]

    async def mcp() -> Any:
        params = {"name": name, "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        return (await post("/mcp", message))["result"]["structuredContent"]

    async def command_line() -> Any:
        command = "-m", "tick", "tool", name, json.dumps(arguments)
        return json.loads(await python(environment, *command))

    async def timed(running: Awaitable[Any]) -> float:
        started, result = time.perf_counter(), await running
        require("error" not in result, f"{name} refused: {result}")
        stamp = result["stamp"] or "none"
        require(result["figures"] or result["data"], f"{name} found nothing")
        require(not question or question.stamp in (stamp, "any"), f"{name} stamped {stamp}")
        return time.perf_counter() - started

    ways = {"chat": chat} if question else {}
    ways |= {"HTTP": lambda: post(f"/v1/tools/{name}", arguments), "MCP": mcp}
    times = {way: min([await timed(run()) for _ in range(_ROUNDS)]) for way, run in ways.items()}
    return times | {"command line": await timed(command_line())}
