"""The sandboxes as upstreams."""

from collections.abc import Callable

import httpx

from evals.replay import Message, replaying
from tests.sandbox.evm.chain import EvmSandbox
from tests.sandbox.evm.endpoint import Endpoint
from tick.chains.solana.rpc.plan import DAS_METHODS, HISTORY
from tick.sandbox.solana.engine import Engine
from tick.sandbox.solana.methods import answer, error

Upstream = Callable[[httpx.Request], httpx.Response]


def evm_node(node: Endpoint | EvmSandbox) -> Upstream:
    """An endpoint's limits apply, apart from those on rate and concurrency."""
    return _node(lambda call: node.reply(call["method"], *call["params"]) | {"id": call["id"]})


def solana_node(engine: Engine, *, helius: bool) -> Upstream:
    def run(call: Message) -> Message:
        if not helius and call["method"] in (*DAS_METHODS, HISTORY):
            return error(call["id"], -32601, "Method not found")
        return answer(engine, call)

    return _node(run)


def _node(run: Callable[[Message], Message]) -> Upstream:
    respond = replaying(lambda calls: map(run, calls))
    return lambda request: httpx.Response(200, content=respond(request.content))
