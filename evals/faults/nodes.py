"""The sandboxes as upstreams. Their chains stand still, so each call is run once and replayed."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

import httpx

from tick.sandbox.evm.chain import EvmSandbox
from tick.sandbox.evm.toolchain import SandboxError
from tick.sandbox.solana.engine import Engine
from tick.sandbox.solana.methods import answer, error
from tick.sources.solana_plan import DAS_METHODS, HISTORY

Upstream = Callable[[httpx.Request], httpx.Response]


def evm_node(sandbox: EvmSandbox) -> Upstream:
    def run(call: dict[str, Any]) -> dict[str, Any]:
        try:
            return {"jsonrpc": "2.0", "result": sandbox.rpc(call["method"], *call["params"])}
        except SandboxError as refusal:
            return error(None, -32000, str(refusal))

    return _replaying(run)


def solana_node(engine: Engine, *, helius: bool) -> Upstream:
    def run(call: dict[str, Any]) -> dict[str, Any]:
        if not helius and call["method"] in (*DAS_METHODS, HISTORY):
            return error(None, -32601, "Method not found")
        return answer(engine, call)

    return _replaying(run)


def _replaying(run: Callable[[dict[str, Any]], dict[str, Any]]) -> Upstream:
    @cache
    def recorded(call: str) -> dict[str, Any]:
        return run(json.loads(call))

    def reply(call: dict[str, Any]) -> dict[str, Any]:
        return recorded(json.dumps(call | {"id": 0})) | {"id": call["id"]}

    def respond(request: httpx.Request) -> httpx.Response:
        sent = json.loads(request.content)
        return httpx.Response(200, json=[*map(reply, sent)] if type(sent) is list else reply(sent))

    return respond
