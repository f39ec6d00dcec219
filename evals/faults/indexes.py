"""Working stand-ins for the aggregators, the indexes and the issuers' lists."""

import json
import time
from functools import cache
from typing import Any

import httpx

from evals.faults.nodes import Upstream
from tick.chains.evm.history.moves import transfers
from tick.sandbox.evm.chain import EvmSandbox

_NOT_FOUND = {"message": "Not found"}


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


class Blockscout:
    """It knows each token's holders and creation, and has indexed no wallet."""

    def __init__(self, sandbox: EvmSandbox) -> None:
        self._sandbox = sandbox
        self._bodies = cache(self._read)

    def __call__(self, request: httpx.Request) -> httpx.Response:
        kind, address, *part = request.url.path.split("/api/v2/")[1].split("/")
        body = self._bodies(address).get((kind, *part)) if kind != "transactions" else None
        return httpx.Response(200 if body else 404, json=body or _NOT_FOUND)

    def _read(self, token: str) -> dict[tuple[str, ...], Any]:
        sandbox = self._sandbox
        blocks = range(int(sandbox.rpc("eth_blockNumber"), 16) + 1)
        if not (logs := sandbox.rpc("eth_getLogs", transfers(token).over(blocks))):
            return {}
        owners = dict.fromkeys("0x" + log["topics"][2][-40:] for log in logs)
        held = {each: sandbox.call(token, "balanceOf(address)", "uint256", each) for each in owners}
        largest = sorted(filter(held.get, held), key=held.__getitem__, reverse=True)
        items = [{"address": {"hash": owner}, "value": str(held[owner])} for owner in largest]
        return {
            ("tokens", "holders"): {"items": items, "next_page_params": None},
            ("tokens",): {"holders_count": str(len(items))},
            ("addresses",): {"creation_transaction_hash": logs[0]["transactionHash"]},
        }


def _less_fee(amount: int) -> int:
    return amount * 997 // 1000
