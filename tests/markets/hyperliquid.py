"""Hyperliquid's info API, answering from the recordings."""

import json

import httpx

from tests.markets.upstreams import Upstreams
from tests.support.environment import reference

USER = "0x5e9ee1089755c3435139848e47e6635505d5a13a"
BAD_BODY = "Failed to deserialize the JSON body into the target type"


def recorded(name):
    return reference(f"evm-data/hyperliquid/{name}")["response"]


def dex(*markets, collateral=0):
    """Each market is a name, and fields of its context or listing."""
    context = {"markPx": "100", "oraclePx": "100", "prevDayPx": "100", "funding": "0.0000125"}
    context |= {"openInterest": "1", "dayNtlVlm": "1"}
    universe = [{"name": name, "maxLeverage": 5, **fields} for name, fields in markets]
    contexts = [context | fields for _, fields in markets]
    return [{"universe": universe, "collateralToken": collateral}, contexts]


def book(bids, asks):
    sides = [[{"px": str(px), "sz": str(sz), "n": 1} for px, sz in side] for side in (bids, asks)]
    return {"levels": sides}


def account(*positions, equity="1000"):
    usual = {"entryPx": "100", "positionValue": "1000", "unrealizedPnl": "0", "szi": "10"}
    usual |= {"returnOnEquity": "0", "leverage": {"type": "cross", "value": 5}, "coin": "ETH"}
    return {
        "marginSummary": {"accountValue": equity},
        "withdrawable": "0",
        "assetPositions": [{"position": usual | position} for position in positions],
    }


class Hyperliquid(Upstreams):
    """A keyword replaces the answer to a request type. `metas` and `states` go by dex."""

    def __init__(self, metas=None, states=None, **answers):
        super().__init__(hyperliquid=self._answer)
        self._own, self._metas, self._states = answers, metas or {}, states or {}
        self.bodies = []

    def asked(self, kind):
        return [body for body in self.bodies if body["type"] == kind]

    def _answer(self, request):
        assert (request.method, request.url.path) == ("POST", "/hyperliquid/info")
        self.bodies.append(body := json.loads(request.content))
        kind, name = body["type"], body.get("dex")
        if kind in self._own:
            return self._own[kind](body) if callable(self._own[kind]) else self._own[kind]
        if kind == "metaAndAssetCtxs":
            if name in self._metas or name not in ("", "xyz"):
                return self._metas.get(name, dex())
            return recorded(f"metaAndAssetCtxs_{name or 'main'}")
        if kind == "clearinghouseState":
            return self._states.get(name) or recorded("clearinghouseState_empty")
        files = {"l2Book": "l2Book_old", "fundingHistory": "fundingHistory_old"}
        files |= {same: same for same in ("perpDexs", "spotMetaAndAssetCtxs", "portfolio")}
        plain = {"userAbstraction": "default", "spotClearinghouseState": {"balances": []}}
        plain |= {"userFills": [], "userNonFundingLedgerUpdates": [], "userRole": {"role": "user"}}
        if kind in files:
            return recorded(files[kind])
        return plain.get(kind, httpx.Response(422, text=BAD_BODY))
