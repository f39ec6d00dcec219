"""The engine over HTTP, under a provider's plan."""

import asyncio
from collections import Counter
from typing import Any

from limits import parse
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from tick.sandbox.solana.engine import Engine
from tick.sandbox.solana.methods import answer, error
from tick.sandbox.solana.past import funded_by
from tick.sandbox.solana.plans import Plan
from tick.sources.solana_plan import DAS_METHODS, FUNDED_BY, HISTORY, SCAN, credits_for

_NOT_ON_PLAN = -32403


class _RefusedError(Exception):
    """The whole request is turned away."""

    def __init__(self, status: int, code: int, message: str) -> None:
        self.response = JSONResponse(error(None, code, message), status)


class Endpoint:
    def __init__(self, engine: Engine, plan: Plan, url: str, latency: float) -> None:
        self._engine, self._plan, self._latency = engine, plan, latency
        self._limiter = MovingWindowRateLimiter(MemoryStorage())
        self.url = url
        self.exchanges: set[str] = set()
        """The funders that it labels."""
        self.requests: Counter[str] = Counter()
        """By method, with the refused ones."""
        self.refusals: Counter[str] = Counter()
        self.credits: Counter[str] = Counter()

    async def rpc(self, request: Request) -> Response:
        try:
            body = await request.json()
        except ValueError:
            return JSONResponse(error(None, -32700, "Parse error"))
        try:
            if not isinstance(body, list):
                response = JSONResponse(self._call(body))
            elif self._plan.batches:
                response = JSONResponse([self._call(call) for call in body])
            else:
                raise self._refusal("batch", 403, _NOT_ON_PLAN, "Batches need a paid plan")
        except _RefusedError as refusal:
            response = refusal.response
        await asyncio.sleep(self._latency)
        return response

    async def funded_by(self, request: Request) -> Response:
        self.requests[FUNDED_BY] += 1
        await asyncio.sleep(self._latency)
        if not self._plan.wallet_api:
            self.refusals[FUNDED_BY] += 1
            return PlainTextResponse("This endpoint needs a paid plan", 403)
        self.credits[FUNDED_BY] += credits_for(FUNDED_BY)
        with self._engine.lock:
            funding = funded_by(self._engine, request.path_params["wallet"], self.exchanges)
        return JSONResponse(funding or {"error": "No funding found"}, 200 if funding else 404)

    def _call(self, call: Any) -> Any:
        method = str(call.get("method")) if isinstance(call, dict) else ""
        self.requests[method] += 1
        self._admit(method)
        if not self._plan.helius and method in (*DAS_METHODS, HISTORY):
            self.refusals[method] += 1
            return error(call.get("id"), -32601, "Method not found")
        reply = answer(self._engine, call)
        rows = reply["result"]["data"] if method == HISTORY and "result" in reply else ()
        self.credits[method] += credits_for(method, sum("meta" in row for row in rows))
        return reply

    def _admit(self, method: str) -> None:
        plan = self._plan
        if plan.credits is not None and self.credits.total() >= plan.credits:
            raise self._refusal(method, 429, -32429, "max usage reached")
        if method in plan.paid_only:
            raise self._refusal(method, 403, _NOT_ON_PLAN, "This feature needs a paid plan")
        if method in plan.throttled:
            raise self._refusal(method, 429, 429, "Too many requests for a specific RPC call")
        rates = {
            "all": plan.rate,
            method: plan.method_rate,
            "das": plan.das_rate if method in DAS_METHODS else None,
            "scan": plan.scan_rate if method == SCAN else None,
        }
        for name, rate in rates.items():
            if rate and not self._limiter.hit(parse(rate), name):
                raise self._refusal(method, 429, -32429, "rate limited")

    def _refusal(self, method: str, status: int, code: int, message: str) -> _RefusedError:
        self.refusals[method] += 1
        return _RefusedError(status, code, message)
