"""The working upstreams of the fault eval: the sandboxes' nodes, and fakes of the REST services."""

import json
import time
from collections.abc import Callable

import httpx

from evals.replay import Message, replaying
from tests.sandbox.evm.chain import EvmSandbox
from tests.sandbox.evm.endpoint import EvmEndpoint
from tick.chains.solana.rpc.plan import DAS_METHODS, HISTORY
from tick.sandbox.solana.chain import answer, error
from tick.sandbox.solana.engine import Engine

Upstream = Callable[[httpx.Request], httpx.Response]
_NOT_FOUND = {"message": "Not found"}


def evm_node(node: EvmEndpoint | EvmSandbox) -> Upstream:
    """Serve the node with its endpoint's limits, except those on rate and concurrency."""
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


def jupiter(request: httpx.Request) -> httpx.Response:
    amount = int(request.url.params["amount"])
    order = {"inAmount": str(amount), "outAmount": str(_less_fee(amount)), "feeBps": 0}
    return httpx.Response(200, json=order | {"routePlan": [{"swapInfo": {"label": "Elsewhere"}}]})


def zerox(request: httpx.Request) -> httpx.Response:
    if request.method == "POST":
        out = _less_fee(json.loads(request.content)["amount_in"])
        return httpx.Response(200, json={"amount_out": out, "route_plan": []})
    amount, untaxed = int(request.url.params["sellAmount"]), {"buyTaxBps": "0", "sellTaxBps": "0"}
    price = {
        "liquidityAvailable": True,
        "sellAmount": str(amount),
        "buyAmount": str(_less_fee(amount)),
        "route": {"fills": [{"source": "Elsewhere"}]},
        "tokenMetadata": {"buyToken": untaxed, "sellToken": untaxed},
    }
    return httpx.Response(200, json=price)


def dexscreener(request: httpx.Request) -> httpx.Response:
    if request.url.path.endswith("/search"):
        return httpx.Response(200, json={"pairs": []})
    *_, chain, token = request.url.path.split("/")
    pair = {
        "chainId": chain,
        "baseToken": {"address": token},
        "priceUsd": "0.0001",
        "liquidity": {"usd": 100_000},
        "volume": {"h24": 5_000},
        "pairCreatedAt": int(time.time()) * 1000,
    }
    return httpx.Response(200, json=[pair])


def robinhood(chain_id: int, stock: str) -> Upstream:
    asset = {
        "tokenSymbol": "ACME",
        "tokenName": "Acme • Robinhood Token",
        "status": "ASSET_STATUS_ACTIVE",
        "deployments": [{"contractAddress": stock, "chainId": chain_id}],
    }
    return lambda _: httpx.Response(200, json={"assets": [asset]})


def xstocks(_: httpx.Request) -> httpx.Response:
    return httpx.Response(404, json=_NOT_FOUND)


def _less_fee(amount: int) -> int:
    return amount * 997 // 1000
