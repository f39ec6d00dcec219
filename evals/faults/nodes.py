"""The sandboxes as upstreams."""

from collections.abc import Callable

import httpx

from evals.replay import Message, replaying
from tick.sandbox.evm.chain import EvmSandbox
from tick.sandbox.evm.toolchain import SandboxError
from tick.sandbox.solana.engine import Engine
from tick.sandbox.solana.methods import answer, error
from tick.sources.solana_plan import DAS_METHODS, HISTORY

Upstream = Callable[[httpx.Request], httpx.Response]


def evm_node(sandbox: EvmSandbox) -> Upstream:
    def run(call: Message) -> Message:
        try:
            result = sandbox.rpc(call["method"], *call["params"])
        except SandboxError as refusal:
            return error(call["id"], -32000, str(refusal))
        return {"jsonrpc": "2.0", "id": call["id"], "result": result}

    return _node(run)


def solana_node(engine: Engine, *, helius: bool) -> Upstream:
    def run(call: Message) -> Message:
        if not helius and call["method"] in (*DAS_METHODS, HISTORY):
            return error(call["id"], -32601, "Method not found")
        return answer(engine, call)

    return _node(run)


def _node(run: Callable[[Message], Message]) -> Upstream:
    respond = replaying(lambda calls: map(run, calls))
    return lambda request: httpx.Response(200, content=respond(request.content))
