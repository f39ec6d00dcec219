"""Robinhood's and the xStocks issuer's APIs."""

from datetime import UTC, datetime

import httpx

from tests.support.environment import reference

NVDA = "0xd0601ce157db5bdc3162bbac2a2c8af5320d9eec"
ASML = "0x47f93d52cbec7c6d2cfc080e154002370a60daea"
TSLAX = "XsDoVfqeBukxuZHWhdvWHBhgEHjGNst4MLodqsJHzoB"


def robinhood(asset=None, **quote):
    """The recorded list with NVDA added, and NVDA's recorded price made fresh for any symbol."""
    assets = reference("evm-data/robinhood/rhj-assets-excerpt")["assets"]
    deployments = [{"contractAddress": NVDA, "chainId": chain} for chain in (4663, 31337)]
    nvidia = {"tokenSymbol": "NVDA", "tokenName": "NVIDIA • Robinhood Token"}
    assets.append(assets[0] | nvidia | {"deployments": deployments} | (asset or {}))
    recorded = reference("evm-data/robinhood/rhj-prices-NVDA")["quotes"][0]
    price = recorded | {"generatedAt": datetime.now(UTC).isoformat()} | quote

    def answer(request):
        if request.url.path == "/robinhood/rhj/assets":
            return {"assets": assets}
        assert request.url.path.startswith("/robinhood/rhj/prices/")
        return {"quotes": [price]}

    return answer


def xstock(symbol, address, network="Solana", **fields):
    deployments = [{"network": "Tron", "address": "T"}, {"network": network, "address": address}]
    usual = {"symbol": symbol, "name": f"{symbol[:-1]} Inc xStock", "isTradingHalted": False}
    return usual | {"deployments": deployments} | fields


def xstocks(*assets, price=400):
    by_symbol = {asset["symbol"]: asset for asset in assets}

    def answer(request):
        symbol, _, rest = request.url.path.removeprefix("/xstocks/api/v2/public/assets")[
            1:
        ].partition("/")
        if not symbol:
            start = int(request.url.params["page"]) * 100
            more = start + 100 < len(assets)
            return {"nodes": assets[start : start + 100], "page": {"hasNextPage": more}}
        if symbol not in by_symbol:
            return httpx.Response(404)
        return {"quote": price} if rest == "price-data" else by_symbol[symbol]

    return answer
