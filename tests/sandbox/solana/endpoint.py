"""The engine over HTTP, under a provider's plan."""

import asyncio
import math
import operator
from collections import Counter, defaultdict, deque
from typing import Any

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from tests.sandbox.solana.plans import Plan
from tick.chains.solana.rpc.plan import (
    DAS_METHODS,
    FUNDED_BY,
    HISTORY,
    PAGED_SCAN,
    SCAN,
    credits_for,
)
from tick.sandbox.solana.chain import answer, error
from tick.sandbox.solana.engine import SOL, Engine
from tick.sandbox.solana.state_methods import Json
from tick.sources.deadline import now

_NOT_ON_PLAN = -32403
_CONNECTIONS = 40
_NATIVE_MINT = "So11111111111111111111111111111111111111111"
_USE_PAGES = (
    "Too many accounts requested ({} pubkeys), Please use getProgramAccountsV2 with pagination to "
    "handle large datasets."
)


class _RefusedError(Exception):
    """The whole request is turned away."""

    def __init__(self, status: int, code: int, message: str) -> None:
        self.response = JSONResponse(error(None, code, message), status)


class Endpoint:
    def __init__(self, engine: Engine, plan: Plan, url: str, latency: float) -> None:
        self._engine, self._plan, self._latency = engine, plan, latency
        self._counted: defaultdict[str, deque[float]] = defaultdict(deque)
        self.url = url
        self.exchanges: set[str] = set()
        """The funders that it labels as exchanges."""
        self.requests: Counter[str] = Counter()
        """Calls by method, including the refused ones."""
        self.refusals: Counter[str] = Counter()
        self.credits: Counter[str] = Counter()

    async def rpc(self, request: Request) -> Response:
        try:
            body = await request.json()
        except ValueError:
            return JSONResponse(error(None, -32700, "Parse error"))
        response = self.respond(body)
        await asyncio.sleep(self._latency)
        return response

    def respond(self, body: Any) -> Response:
        """Answer one call or a batch. Rates follow the running loop's clock, which may be
        virtual."""
        headers: dict[str, str] = {}
        try:
            if not isinstance(body, list):
                response = JSONResponse(self._call(body, headers))
            elif self._plan.batches:
                response = JSONResponse([self._call(call, headers) for call in body])
            else:
                raise self._refusal("batch", 403, _NOT_ON_PLAN, "Batches need a paid plan")
        except _RefusedError as refusal:
            response = refusal.response
        response.headers.update(headers)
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

    def _call(self, call: Any, headers: dict[str, str]) -> Any:
        method = str(call.get("method")) if isinstance(call, dict) else ""
        self.requests[method] += 1
        self._admit(method, headers)
        if not self._plan.helius and method in (*DAS_METHODS, HISTORY, PAGED_SCAN):
            self.refusals[method] += 1
            return error(call.get("id"), -32601, "Method not found")
        if method == SCAN and (size := self._too_large(call.get("params"))):
            self.refusals[method] += 1
            return error(call.get("id"), -32600, _USE_PAGES.format(size))
        reply = answer(self._engine, call)
        rows = reply["result"]["data"] if method == HISTORY and "result" in reply else ()
        self.credits[method] += credits_for(method, sum("meta" in row for row in rows))
        return reply

    def _too_large(self, params: Any) -> int | None:
        """Return the size of the scanned program, if the plan refuses to scan one so large."""
        program = params[0] if isinstance(params, list) and params else None
        size, most = self._engine.program_sizes.get(str(program), 0), self._plan.most_scanned
        return size if most is not None and size > most else None

    def _admit(self, method: str, headers: dict[str, str]) -> None:
        plan = self._plan
        if plan.credits is not None and self.credits.total() >= plan.credits:
            raise self._refusal(method, 429, -32429, "max usage reached")
        if method in plan.paid_only:
            raise self._refusal(method, 403, _NOT_ON_PLAN, "This feature needs a paid plan")
        if plan.method_rate is not None:
            self._count_publicly(method, plan.method_rates.get(method, plan.method_rate), headers)
            return
        rates = {
            "all": plan.rate,
            "das": plan.das_rate if method in DAS_METHODS else None,
            "scan": plan.scan_rate if method == SCAN else None,
        }
        windows = [(self._recent(name), rate) for name, rate in rates.items() if rate]
        if any(len(calls) >= rate for calls, rate in windows):
            raise self._refusal(method, 429, -32429, "rate limited")
        for calls, _ in windows:
            calls.append(now())

    def _count_publicly(self, method: str, limit: int, headers: dict[str, str]) -> None:
        """Count a call as Solana's public endpoint does: the remainder goes below zero, and no
        header gives the window's length."""
        of_method, of_all = self._recent(method), self._recent("all")
        of_method.append(now())
        of_all.append(now())
        counts = {
            "method": (limit, len(of_method)),
            "rps": (self._plan.rate or len(of_all), len(of_all)),
            "conn": (_CONNECTIONS, 1),
            "connrate": (_CONNECTIONS, 1),
        }
        headers["x-ratelimit-tier"] = "free"
        headers["x-ratelimit-endpoint-limit"] = "unlimited"
        headers["x-ratelimit-endpoint-remaining"] = str(-len(of_all))
        for name, (most, used) in counts.items():
            headers[f"x-ratelimit-{name}-limit"] = str(most)
            headers[f"x-ratelimit-{name}-remaining"] = str(most - used)
        if any(used > most for most, used in counts.values()):
            headers["retry-after"] = str(math.ceil(self._plan.window))
            whose = "for a specific RPC call" if len(of_method) > limit else "from your IP"
            raise self._refusal(method, 429, 429, f"Too many requests {whose}")

    def _recent(self, name: str) -> deque[float]:
        calls = self._counted[name]
        while calls and calls[0] <= now() - self._plan.window:
            calls.popleft()
        return calls

    def _refusal(self, method: str, status: int, code: int, message: str) -> _RefusedError:
        self.refusals[method] += 1
        return _RefusedError(status, code, message)


def attach(app: Starlette, path: str, endpoint: Endpoint) -> None:
    """Serve the endpoint's JSON-RPC and its wallet API under this path."""
    for rpc_path in {path or "/", path + "/"}:
        app.add_route(rpc_path, endpoint.rpc, ["POST"])
    app.add_route(path + "/v1/wallet/{wallet}/funded-by", endpoint.funded_by)


def funded_by(engine: Engine, wallet: str, exchanges: set[str]) -> Json | None:
    """Find the first transaction in which the wallet gained SOL, however little."""
    for entry in engine.ledger.naming.get(wallet, []):
        row, meta = entry.row, entry.row["meta"]
        keys = row["transaction"]["message"]["accountKeys"] + meta["loadedAddresses"]["writable"]
        changes = dict(
            zip(keys, map(operator.sub, meta["postBalances"], meta["preBalances"]), strict=False)
        )
        if (gain := changes.get(wallet, 0)) > 0:
            funder = min(changes, key=changes.__getitem__)
            return {
                "funder": funder,
                "funderName": "Exchange" if funder in exchanges else None,
                "funderType": "exchange" if funder in exchanges else None,
                "mint": _NATIVE_MINT,
                "amount": gain / SOL,
                "amountRaw": str(gain),
                "signature": entry.signature,
                "timestamp": row["blockTime"],
                "slot": row["slot"],
            }
    return None
