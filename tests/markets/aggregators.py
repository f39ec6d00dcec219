"""0x and Jupiter as constant-product pools, in the shapes of their specifications."""

import json

import httpx
import respx

SOL = "So11111111111111111111111111111111111111112"
USDC = "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"
ETH = "0x" + "e" * 40
BASE_USDC = "0x833589fcd6edb6e08f4c7c32d4f71b54bda02913"
CALLDATA = "c0ffee" * 20


def paid_out(reserves, sell, buy, amount):
    return reserves[buy] * amount // (reserves[sell] + amount)


def jupiter(reserves=None, **fields):
    """By default the pool has a million dollars a side, and SOL is at $200."""
    reserves = reserves or {SOL: 5_000 * 10**9, USDC: 10**12}

    def order(request):
        query = request.url.params
        sell, buy, amount = query["inputMint"], query["outputMint"], int(query["amount"])
        assert "taker" not in query
        body = {
            "inAmount": str(amount),
            "outAmount": str(paid_out(reserves, sell, buy, amount)),
            "priceImpact": -100 * amount / (reserves[sell] + amount),
            "feeBps": 0,
            "routePlan": [{"swapInfo": {"label": "Whirlpool"}, "percent": 100}],
            "transaction": CALLDATA,
        }
        return httpx.Response(200, json=body | fields)

    api = respx.Router()
    api.get(path="/jupiter/swap/v2/order").mock(side_effect=order)
    return api.handler


def zerox(reserves=None, **fields):
    """By default the pool has a million dollars a side, and ETH is at $2,000."""
    reserves = reserves or {ETH: 500 * 10**18, BASE_USDC: 10**12}

    def price(request):
        query = request.url.params
        sell, buy, amount = query["sellToken"], query["buyToken"], int(query["sellAmount"])
        untaxed = {"buyTaxBps": "0", "sellTaxBps": "0"}
        fill = {"from": sell, "to": buy, "source": "Lakeside", "proportionBps": "10000"}
        body = {
            "liquidityAvailable": True,
            "blockNumber": "31000500",
            "sellToken": sell,
            "sellAmount": str(amount),
            "buyToken": buy,
            "buyAmount": str(paid_out(reserves, sell, buy, amount)),
            "fees": {"integratorFee": None, "zeroExFee": None, "gasFee": None},
            "totalNetworkFee": str(6 * 10**14),
            "route": {"fills": [fill]},
            "tokenMetadata": {"buyToken": untaxed, "sellToken": untaxed},
            "transaction": CALLDATA,
        }
        return httpx.Response(200, json=body | fields)

    api, headers = respx.Router(), {"0x-api-key": "zerox-key", "0x-version": "v2"}
    api.get(path="/zerox/swap/allowance-holder/price", headers=headers).mock(side_effect=price)
    return api.handler


def zerox_on_solana(request):
    assert (request.method, request.url.path) == ("POST", "/zerox/solana/swap-instructions")
    body = json.loads(request.content)
    assert (body["token_in"], body["token_out"]) == (SOL[:-1] + "1", USDC)
    return {
        "amount_out": body["amount_in"] // 5,
        "route_plan": [{"dex_label": "Meteora"}],
        "instructions": [{"data": CALLDATA}],
    }
