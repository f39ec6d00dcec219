"""Serves anvil as a public endpoint would, with a profile's block numbers and limits."""

import asyncio
from collections import Counter, deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from eth_utils.crypto import keccak
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from tests.sandbox.evm.block_numbers import BlockNumbers
from tests.sandbox.evm.profiles import Profile
from tick.sandbox.evm.client import SandboxClient

# Which parameter of each method that reads state is the block.
_STATE_BLOCK = {
    "eth_call": 1,
    "eth_getBalance": 1,
    "eth_getCode": 1,
    "eth_getStorageAt": 2,
    "eth_getTransactionCount": 1,
    "eth_simulateV1": 1,
}
_BY_HASH = ("eth_getTransactionReceipt", "eth_getTransactionByHash")
_BY_NUMBER = ("eth_getBlockByNumber", "eth_getBlockReceipts", "debug_traceBlockByNumber")


_Reply = dict[str, Any]


class _Forward(NamedTuple):
    """A call for anvil, and what turns its reply into the endpoint's."""

    method: str
    params: list[Any]
    finish: Callable[[_Reply], _Reply] = dict


class _RefusedError(Exception):
    def __init__(self, kind: str, code: int, message: str, status: int = 200) -> None:
        self.kind, self.status = kind, status
        self.error = {"code": code, "message": message}

    def reply(self, call_id: Any = None) -> dict[str, Any]:
        """Answer one call without counting it or limiting its rate."""
        return {"jsonrpc": "2.0", "id": call_id, "error": self.error}


class EvmEndpoint:
    def __init__(
        self, anvil: SandboxClient, profile: Profile, blocks: BlockNumbers, url: str, latency: float
    ) -> None:
        self._anvil, self._latency = anvil, latency
        self.profile, self.blocks, self.url = profile, blocks, url
        self.requests: list[list[Any]] = []
        """The calls of each HTTP request, with the refused ones."""
        self.refusals: Counter[str] = Counter()
        """Refusals, counted by the limit that caused them."""
        self._arrivals: deque[float] = deque(maxlen=profile.requests_per_second or 0)
        self._open = 0

    async def rpc(self, request: Request) -> Response:
        body = await request.json()
        calls = body if isinstance(body, list) else [body]
        self.requests.append(calls)
        lag_every = self.profile.lag_every
        lags = lag_every is not None and len(self.requests) % lag_every == 0
        try:
            self._admit(calls)
        except _RefusedError as refusal:
            self.refusals[refusal.kind] += 1
            await asyncio.sleep(self._latency)
            return JSONResponse(refusal.reply(), refusal.status)
        self._open += 1
        try:
            replies, status = await asyncio.to_thread(self._answer_all, calls, lags=lags)
            await asyncio.sleep(self._latency)
        finally:
            self._open -= 1
        return JSONResponse(replies if isinstance(body, list) else replies[0], status)

    def reply(self, method: str, *params: Any) -> dict[str, Any]:
        """The answer to one call, uncounted and with no limit on its rate."""
        call = {"id": 1, "method": method, "params": params}
        return dict(self._answer_all([call], lags=False)[0][0])

    def _admit(self, calls: list[Any]) -> None:
        """Raise for the refusals that turn a whole request away."""
        profile, now = self.profile, asyncio.get_running_loop().time()
        if self._open == profile.requests_at_once:
            raise _RefusedError("at once", 429, "Too Many Requests", 429)
        if len(self._arrivals) == profile.requests_per_second and now - self._arrivals[0] < 1:
            raise _RefusedError("rate", 429, "Too Many Requests", 429)
        self._arrivals.append(now)
        queries = (call["params"][0] for call in calls if call["method"] == "eth_getLogs")
        addresses = max((len(_listed(query.get("address"))) for query in queries), default=0)
        if _exceeds(addresses, profile.max_addresses):
            raise _RefusedError("addresses", -32602, "Request blocked", 403)

    def _answer_all(self, calls: list[Any], *, lags: bool) -> tuple[list[Any], int]:
        self.blocks.refresh()
        statuses = [200]

        def attempt(step: Callable[..., Any], *arguments: Any) -> Any:
            try:
                return step(*arguments)
            except _RefusedError as refusal:
                self.refusals[refusal.kind] += 1
                statuses.append(refusal.status)
                return refusal.reply()

        route = partial(self._route, lags=lags)
        routes = [attempt(route, call["method"], list(call["params"])) for call in calls]
        forwards = [(each.method, each.params) for each in routes if isinstance(each, _Forward)]
        from_anvil = iter(self._anvil.replies(forwards))
        replies = [
            (attempt(each.finish, next(from_anvil)) if isinstance(each, _Forward) else each)
            | {"jsonrpc": "2.0", "id": call["id"]}
            for call, each in zip(calls, routes, strict=True)
        ]
        return replies, max(statuses)

    def _route(self, method: str, params: list[Any], *, lags: bool) -> _Reply | _Forward:
        if method.startswith(("debug_", "trace_")) and not self.profile.traces:
            words = f"the method {method} does not exist/is not available"
            raise _RefusedError("traces", -32601, words)
        if method == "eth_blockNumber":
            return {"result": hex(self.blocks.head - lags)}
        if method == "eth_getLogs":
            return self._logs(params[0], lags=lags)
        if method in _BY_NUMBER:
            return self._block(method, params, lags=lags)
        if (place := _STATE_BLOCK.get(method, len(params))) < len(params):
            params[place] = self._state_tag(params[place], lags=lags)
            return _Forward(method, params)
        return _Forward(method, params, self._if_kept if method in _BY_HASH else self._renumbered)

    def _if_kept(self, reply: _Reply) -> _Reply:
        reply = self._renumbered(reply)
        if mined := (reply.get("result") or {}).get("blockNumber"):
            self._require_kept(int(mined, 16), self.profile.log_depth, "log depth")
        return reply

    def _state_tag(self, tag: str, *, lags: bool) -> str:
        if not tag.startswith("0x"):
            return tag
        number = int(tag, 16)
        if number > self.blocks.head - lags:
            raise _RefusedError("lag", -32000, "header not found")
        self._require_kept(number, self.profile.state_depth, "state depth")
        return hex(self.blocks.to_anvil(number))

    def _block(self, method: str, params: list[Any], *, lags: bool) -> _Reply | _Forward:
        number = self._number(params[0])
        if params[0].startswith("0x") and number > self.blocks.head - lags:
            return {"result": None}
        if method == "eth_getBlockReceipts":
            self._require_kept(number, self.profile.log_depth, "log depth")
        is_mined = bool(self.blocks.mined_within(range(number, number + 1)))
        if method != "eth_getBlockByNumber" and not is_mined:
            return {"result": []}
        height = self.blocks.to_anvil(number)

        def as_header(reply: _Reply) -> _Reply:
            block = self._renumbered(reply)["result"]
            block["number"] = hex(number)
            if self.profile.nitro:
                block["l1BlockNumber"] = hex(height)
            if not is_mined:
                block["hash"] = "0x" + keccak(number).hex()
                block |= {"timestamp": hex(self.blocks.time_of(number)), "transactions": []}
            return reply

        finish = as_header if method == "eth_getBlockByNumber" else self._renumbered
        return _Forward(method, [hex(height), *params[1:]], finish)

    def _logs(self, query: Mapping[str, Any], *, lags: bool) -> _Reply | _Forward:
        profile = self.profile
        first, last = (self._number(query.get(edge, "latest")) for edge in ("fromBlock", "toBlock"))
        blocks = range(first, last + 1)
        if profile.needs_address and not query.get("address"):
            raise _RefusedError("no address", -32701, "Please specify an address in your request")
        if last > self.blocks.head - lags:
            raise _RefusedError("lag", -32602, "block range extends beyond current head block")
        self._require_span(query, blocks)
        self._require_kept(first, profile.log_depth, "log depth")
        if _exceeds(len(blocks), profile.timeout_span):
            raise _RefusedError("timeout", -32000, "log query timed out")
        if not (mined := self.blocks.mined_within(blocks)):
            return {"result": []}
        edges = {"fromBlock": hex(mined[0]), "toBlock": hex(mined[-1])}
        return _Forward("eth_getLogs", [{**query, **edges}], self._if_few_enough)

    def _if_few_enough(self, reply: _Reply) -> _Reply:
        if _exceeds(len(reply.get("result", ())), self.profile.max_logs):
            words = f"logs matched by query exceeds limit of {self.profile.max_logs}"
            raise _RefusedError("logs", -32000, words)
        return self._renumbered(reply)

    def _require_span(self, query: Mapping[str, Any], blocks: range) -> None:
        profile, span = self.profile, self.profile.log_span
        if not query.get("address"):
            span = profile.log_span_without_address or span
        elif any(len(_listed(each)) > 1 for each in (query["address"], *query.get("topics", ()))):
            span = profile.log_span_with_lists or span
        if _exceeds(len(blocks), span) and profile.nitro:
            words = (
                f"query spans {len(blocks)} blocks ({blocks[0]} to {blocks[-1]}), but only {span} "
                "are allowed for this request; narrow the block range"
            )
            raise _RefusedError("span", -32602, words)
        if _exceeds(len(blocks), span):
            raise _RefusedError("span", -32701, f"exceed maximum block range: {span}")

    def _require_kept(self, number: int, depth: int | None, kind: str) -> None:
        if _exceeds(self.blocks.head - number, depth):
            if self.profile.nitro:
                raise _RefusedError(kind, -32000, "missing trie node")
            raise _RefusedError(kind, -32602, "Archive requests require a personal token", 403)

    def _number(self, tag: str) -> int:
        if tag.startswith("0x"):
            return int(tag, 16)
        return 0 if tag == "earliest" else self.blocks.head

    def _renumbered(self, reply: dict[str, Any]) -> dict[str, Any]:
        """Give each log, receipt and transaction in a reply its block's number on this chain."""
        unseen = [reply.get("result")]
        while unseen:
            if isinstance(part := unseen.pop(), list):
                unseen += part
            elif isinstance(part, dict):
                if part.get("blockNumber"):
                    part["blockNumber"] = hex(self.blocks.from_anvil(int(part["blockNumber"], 16)))
                if self.profile.nitro and "blockTimestamp" in part:
                    part["blockTimestamp"] = "0x0"
                unseen += [part.get("logs"), part.get("transactions")]
        return reply


def _listed(choices: str | list[str] | None) -> list[str]:
    return [choices] if isinstance(choices, str) else choices or []


def _exceeds(count: int, limit: int | None) -> bool:
    return limit is not None and count > limit
