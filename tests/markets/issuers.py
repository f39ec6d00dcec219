"""Robinhood's and the xStocks issuer's APIs."""

from datetime import UTC, datetime

import httpx
import respx

from tests.support.environment import reference

NVDA = "0xd0601ce157db5bdc3162bbac2a2c8af5320d9eec"
ASML = "0x47f93d52cbec7c6d2cfc080e154002370a60daea"
TSLAX = "XsDoVfqeBukxuZHWhdvWHBhgEHjGNst4MLodqsJHzoB"
RBLX = "0x" + "b1" * 20
ASML_MULTIPLIER = "1.000250000000000007"


def invented_robinhood():
    """Return the list of assets and one quote, with made-up figures."""
    assets = [
        {
            "tokenSymbol": symbol,
            "tokenName": f"{company} • Robinhood Token",
            "tokenDecimals": 18,
            "deployments": [{"contractAddress": address, "chainId": 4663}],
            "currentMultiplier": multiplier,
            "pendingMultiplier": "",
            "status": "ASSET_STATUS_ACTIVE",
        }
        for symbol, company, address, multiplier in [
            ("RBLX", "Roblox", RBLX, "1.000000000000000000"),
            ("ASML", "ASML Holding NV", ASML, ASML_MULTIPLIER),
        ]
    ]
    quote = {"bid": "225.27", "ask": "225.50", "currency": "USD", "isTradingHalt": False}
    return assets, quote | {"generatedAt": "2026-03-04T15:00:00.123456789Z"}


def recorded_robinhood():
    assets = reference("evm-data/robinhood/rhj-assets-excerpt")["assets"]
    return assets, reference("evm-data/robinhood/rhj-prices-NVDA")["quotes"][0]


def robinhood(asset=None, data=invented_robinhood, **quote):
    """Serve the list with NVDA added, and the same fresh price for every symbol. `asset` replaces
    fields of NVDA's entry, and keywords replace fields of the price."""
    assets, price = data()
    deployments = [{"contractAddress": NVDA, "chainId": chain} for chain in (4663, 31337)]
    nvidia = {"tokenSymbol": "NVDA", "tokenName": "NVIDIA • Robinhood Token"}
    assets.append(assets[0] | nvidia | {"deployments": deployments} | (asset or {}))
    price |= {"generatedAt": datetime.now(UTC).isoformat()} | quote
    api = respx.Router()
    api.get(path="/robinhood/rhj/assets").respond(json={"assets": assets})
    api.get(path__startswith="/robinhood/rhj/prices/").respond(json={"quotes": [price]})
    return api.handler


def xstock(symbol, address, network="Solana", **fields):
    deployments = [{"network": "Tron", "address": "T"}, {"network": network, "address": address}]
    usual = {"symbol": symbol, "name": f"{symbol[:-1]} Inc xStock", "isTradingHalted": False}
    return usual | {"deployments": deployments} | fields


def xstocks(*assets, price=400):
    by_symbol = {asset["symbol"]: asset for asset in assets}

    def page(request):
        start = int(request.url.params["page"]) * 100
        body = {"nodes": assets[start : start + 100]}
        return httpx.Response(200, json=body | {"page": {"hasNextPage": start + 100 < len(assets)}})

    def one_asset(_request, symbol, price_data):
        if symbol not in by_symbol:
            return httpx.Response(404)
        return httpx.Response(200, json={"quote": price} if price_data else by_symbol[symbol])

    api, listing = respx.Router(), "/xstocks/api/v2/public/assets"
    api.get(path=listing).mock(side_effect=page)
    asset_path = rf"^{listing}/(?P<symbol>[^/]+)(?P<price_data>/price-data)?$"
    api.get(path__regex=asset_path).mock(side_effect=one_asset)
    return api.handler
