"""Working stand-ins for the aggregators, DexScreener and the issuers' lists."""

import json
import time

import httpx

from evals.faults.nodes import Upstream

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


def _less_fee(amount: int) -> int:
    return amount * 997 // 1000
