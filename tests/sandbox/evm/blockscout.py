"""Blockscout's keyed API for the local chain, under one of its plans."""

import asyncio
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import httpx
from starlette.requests import Request
from starlette.responses import Response

from tests.sandbox.evm.blockscout_api import get_logs, rest
from tests.sandbox.evm.indexer import Indexer

KEY = "proapi_sandbox"
"""The only key that it accepts."""
_BASE, _BNB_CHAIN = 8453, 56
_CREDITS = {"transfers": 30, "token-transfers": 30, "internal-transactions": 40}
_USUAL_CREDITS = 20
_PATH = re.compile(r"/(\d+)/((?:api|json-rpc).*)")
_MAX_BATCH = 5
_RPC_METHODS = (
    "eth_blockNumber",
    "eth_getBlockByNumber",
    "eth_getTransactionByHash",
    "eth_getTransactionReceipt",
)


@dataclass(frozen=True)
class BlockscoutPlan:
    """A plan's limits, where None means no limit. A request's path gives its chain id."""

    requests_per_second: int | None = None
    credits: int | None = None
    paid_chains: Collection[int] = ()
    """The ids of the chains that need a better plan."""
    unindexed_chains: Collection[int] = (_BNB_CHAIN,)


UNLIMITED = BlockscoutPlan()
FREE = BlockscoutPlan(requests_per_second=5, credits=100_000, paid_chains=(_BASE,))
PAID = BlockscoutPlan(requests_per_second=15, credits=100_000_000)


class FakeBlockscout:
    def __init__(
        self,
        index: Indexer,
        node: Callable[..., Any],
        plan: BlockscoutPlan,
        url: str,
        latency: float,
    ) -> None:
        """`node(method, *params)` is an archive node's reply, in the index's block numbers."""
        self._index, self._node, self._plan, self._latency = index, node, plan, latency
        self.url = url
        self.requests: list[httpx.URL] = []
        """Every request, including the refused ones."""
        self.refusals: Counter[str] = Counter()
        """Refusals, counted by the limit that caused them."""
        self.credits = 0
        self._window_end, self._in_window = 0.0, 0

    @property
    def config(self) -> dict[str, Any]:
        """The `[sources.blockscout]` table that points Tick here, at the plan's rate."""
        return {"url": self.url, "requests_per_second": self._plan.requests_per_second or 0}

    async def serve(self, request: Request) -> Response:
        asked = httpx.Request(
            request.method,
            str(request.url),
            headers=request.headers.raw,
            content=await request.body(),
        )
        reply = await asyncio.to_thread(self.respond, asked, asyncio.get_running_loop().time())
        await asyncio.sleep(self._latency)
        return Response(reply.content, reply.status_code, dict(reply.headers))

    def respond(self, request: httpx.Request, now: float = 0) -> httpx.Response:
        """Answer a request for `.../{chain id}/...` that arrives at `now`, in seconds."""
        with self._index.lock:
            self.requests.append(request.url)
            if now >= self._window_end:
                self._window_end, self._in_window = now + 1, 0
            self._in_window += 1
            chain_id, path = _PATH.split(request.url.path)[1:3]
            if refusal := self._refusal(request, int(chain_id)):
                kind, status, words = refusal
                self.refusals[kind] += 1
                body: Any = {"error": words, "source": "internal"}
            else:
                self.credits += _CREDITS.get(path.rpartition("/")[2], _USUAL_CREDITS)
                status, body = self._answer(path, request)
            return httpx.Response(status, json=body, headers=self._headers(now))

    def _refusal(self, request: httpx.Request, chain_id: int) -> tuple[str, int, str] | None:
        plan = self._plan
        bearer = request.headers.get("authorization", "").removeprefix("Bearer").strip()
        if not (key := request.url.params.get("apikey", bearer)):
            return "no key", 402, "Proceed with API key or make a X402 payment to continue"
        if key != KEY:
            return "bad key", 401, "Unauthorized"
        if chain_id in plan.unindexed_chains:
            return "chain", 404, "Network not supported"
        if chain_id in plan.paid_chains:
            words = f"Featured chain {chain_id} requires one of the following plans: Builder, Pro"
            return "plan", 402, words
        if plan.credits is not None and self.credits >= plan.credits:
            return "credits", 402, "Out of credits"
        if plan.requests_per_second and self._in_window > plan.requests_per_second:
            return "rate", 429, "Too Many Requests"
        return None

    def _answer(self, path: str, request: httpx.Request) -> tuple[int, Any]:
        self._index.update()
        query = request.url.params
        if path.startswith("api/v2/"):
            return rest(self._index, path.removeprefix("api/v2/"), query)
        match path, query.get("module"), query.get("action"):
            case "api", "logs", "getLogs":
                return 200, get_logs(self._index, query)
            case "api", "block", "eth_block_number":
                return 200, {"jsonrpc": "2.0", "result": hex(self._index.head), "id": 1}
            case "json-rpc", _, _:
                return self._rpc(json.loads(request.content))
        return 400, {"message": "Unknown action", "result": None, "status": "0"}

    def _rpc(self, body: Any) -> tuple[int, Any]:
        def answer(call: Any) -> Any:
            reply: Any = {"error": "Action not found."}
            if call["method"] in _RPC_METHODS:
                reply = self._node(call["method"], *call["params"])
            return reply | {"jsonrpc": "2.0", "id": call["id"]}

        if not isinstance(body, list):
            return 200, answer(body)
        if len(body) > _MAX_BATCH:
            self.refusals["batch"] += 1
            words = f"Payload Too Large. Max batch size is {_MAX_BATCH}"
            return 413, {"jsonrpc": "2.0", "error": words, "id": 0}
        return 200, [answer(call) for call in body]

    def _headers(self, now: float) -> dict[str, str]:
        plan, headers = self._plan, {}
        if plan.credits is not None:
            headers["x-credits-remaining"] = max(0, plan.credits - self.credits)
        if rate := plan.requests_per_second:
            headers["x-ratelimit-limit"] = rate
            headers["x-ratelimit-remaining"] = max(0, rate - self._in_window)
            headers["x-ratelimit-reset"] = math.ceil((self._window_end - now) * 1000)
        return {name: str(number) for name, number in headers.items()}
