"""Hyperliquid's info API, answering from made-up data or from the recordings."""

import json

import pytest
import respx

from tests.markets.hyperliquid_data import REPLIES
from tests.markets.upstreams import Upstreams, as_response
from tests.support.environment import reference

USER = "0x5e9ee1089755c3435139848e47e6635505d5a13a"
BAD_BODY = "Failed to deserialize the JSON body into the target type"
_RECORDINGS = {
    "l2Book": "l2Book_old",
    "fundingHistory": "fundingHistory_old",
    "clearinghouseState": "clearinghouseState_old",
    "userFills": "userFills_old",
    "userFillsByTime": "userFillsByTime_testnet",
    "spotClearinghouseState": "spotClearinghouseState_testnet",
}


def recorded(name):
    return reference(f"evm-data/hyperliquid/{_RECORDINGS.get(name, name)}")["response"]


def invented(name):
    return REPLIES[name]


on_both = pytest.mark.parametrize("data", [invented, recorded])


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
    """A keyword replaces the answer to a request type. `metas` and `states` are keyed by dex."""

    def __init__(self, metas=None, states=None, data=invented, **answers):
        self._metas, self._states, self._data = metas or {}, states or {}, data
        defaults = {
            "metaAndAssetCtxs": self._meta,
            "clearinghouseState": self._state,
            "l2Book": lambda _: data("l2Book"),
            "fundingHistory": lambda _: data("fundingHistory"),
            "perpDexs": lambda _: data("perpDexs"),
            "spotMetaAndAssetCtxs": lambda _: data("spotMetaAndAssetCtxs"),
            "portfolio": lambda _: data("portfolio"),
            "userAbstraction": "default",
            "spotClearinghouseState": {"balances": []},
            "userFills": [],
            "userNonFundingLedgerUpdates": [],
            "userRole": {"role": "user"},
        }
        api = respx.Router()
        for kind, answer in (defaults | answers).items():
            api.post(path="/hyperliquid/info", json__type=kind).mock(side_effect=_replying(answer))
        api.post(path="/hyperliquid/info").respond(422, text=BAD_BODY)
        super().__init__(hyperliquid=api.handler)

    @property
    def bodies(self):
        return [json.loads(request.content) for request in self.requests]

    def asked(self, kind):
        return [body for body in self.bodies if body["type"] == kind]

    def _meta(self, body):
        name = body.get("dex")
        if name in self._metas or name not in ("", "xyz"):
            return self._metas.get(name, dex())
        return self._data(f"metaAndAssetCtxs_{name or 'main'}")

    def _state(self, body):
        return self._states.get(body.get("dex")) or self._data("clearinghouseState_empty")


def _replying(answer):
    """`answer` is a reply, or a function of the request's body that returns one."""
    return lambda request: as_response(
        answer(json.loads(request.content)) if callable(answer) else answer
    )
