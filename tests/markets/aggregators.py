"""0x and Jupiter as constant-product pools, in the shapes of their specifications."""

import json

from tests.support.environment import reference

SOL = "So11111111111111111111111111111111111111112"
USDC = "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"
ETH = "0x" + "e" * 40
BASE_USDC = "0x833589fcd6edb6e08f4c7c32d4f71b54bda02913"
CALLDATA = "c0ffee" * 20


def paid_out(reserves, sell, buy, amount):
    return reserves[buy] * amount // (reserves[sell] + amount)


def jupiter(reserves=None, **fields):
    """A million dollars a side, and SOL at $200."""
    reserves = reserves or {SOL: 5_000 * 10**9, USDC: 10**12}

    def answer(request):
        assert request.url.path == "/jupiter/swap/v2/order"
        query = request.url.params
        sell, buy, amount = query["inputMint"], query["outputMint"], int(query["amount"])
        assert "taker" not in query
        return {
            "inAmount": str(amount),
            "outAmount": str(paid_out(reserves, sell, buy, amount)),
            "priceImpact": -100 * amount / (reserves[sell] + amount),
            "feeBps": 0,
            "routePlan": [{"swapInfo": {"label": "Whirlpool"}, "percent": 100}],
            "transaction": CALLDATA,
        } | fields

    return answer


def zerox(reserves=None, **fields):
    """A million dollars a side, and ETH at $2,000."""
    reserves = reserves or {ETH: 500 * 10**18, BASE_USDC: 10**12}

    def answer(request):
        assert request.url.path == "/zerox/swap/allowance-holder/price"
        assert request.headers["0x-api-key"] == "zerox-key"
        assert request.headers["0x-version"] == "v2"
        query = request.url.params
        amount = int(query["sellAmount"])
        bought = paid_out(reserves, query["sellToken"], query["buyToken"], amount)
        own = {"sellAmount": str(amount), "buyAmount": str(bought), "transaction": CALLDATA}
        return reference("evm-data/0x/price-example") | own | fields

    return answer


def zerox_on_solana(request):
    assert (request.method, request.url.path) == ("POST", "/zerox/solana/swap-instructions")
    body = json.loads(request.content)
    assert (body["token_in"], body["token_out"]) == (SOL[:-1] + "1", USDC)
    return {
        "amount_out": body["amount_in"] // 5,
        "route_plan": [{"dex_label": "Meteora"}],
        "instructions": [{"data": CALLDATA}],
    }
