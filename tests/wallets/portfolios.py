from decimal import Decimal

import httpx

from tests.support.environment import run_tool
from tests.support.wording import assert_well_formed

DAY = 86_400
INDEX_URL = "http://127.0.0.1:9/dexscreener"


async def holdings(config, wallet, http=None, **variables):
    """Every result is also held to the rules on wording."""
    result = await run_tool(config, "wallet_holdings", {"address": wallet}, http, **variables)
    assert_well_formed(result)
    return result


def row_of(result, token=None):
    """Without a token, the coin's."""
    rows = result.data["holdings"]
    return next(row for row in rows if (row["token"] and row["token"].value) == token)


def number(figure):
    return Decimal(figure.value)


def is_near(figure, expected, within="0.000001"):
    return abs(number(figure) - Decimal(expected)) <= Decimal(within)


def pair(token, quote, usd, backing, change=None):
    """DexScreener's row for a pool whose quote asset is worth a dollar."""
    return {
        "chainId": "any",
        "baseToken": {"address": token},
        "quoteToken": {"address": quote},
        "priceUsd": usd,
        "priceNative": usd,
        "liquidity": {"usd": 2 * backing, "quote": backing},
        "priceChange": {} if change is None else {"h24": change},
    }


class Markets(httpx.AsyncHTTPTransport):
    """Stands in for DexScreener and for Jupiter, which pays `lamports` for anything."""

    def __init__(self, *pairs, lamports=None):
        super().__init__()
        self._pairs, self._lamports = pairs, lamports
        self.orders = []
        service = {"url": INDEX_URL, "requests_per_second": 0}
        self.config = {
            "sources": {"dexscreener": service} | ({"jupiter": service} if lamports else {})
        }

    async def handle_async_request(self, request):
        if not str(request.url).startswith(INDEX_URL):
            return await super().handle_async_request(request)
        if request.url.path.endswith("/order"):
            self.orders.append(request.url.params)
            order = {"inAmount": request.url.params["amount"], "outAmount": str(self._lamports)}
            return httpx.Response(200, json=order)
        asked = request.url.path.rsplit("/", 1)[1].split(",")
        return httpx.Response(
            200, json=[p for p in self._pairs if p["baseToken"]["address"] in asked]
        )
