"""The ways in which a request or one JSON-RPC call can fail, and a transport that injects one such
fault."""

import asyncio
import json
import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import httpx

from evals.faults.upstreams import Upstream

SLOW, LATE, DOWN = "hangs", "answers late", "is down"
LATE_SECONDS = 2.8
_PAGE = "<!doctype html><html><title>Just a moment...</title></html>"
_SPENT = {"jsonrpc": "2.0", "error": {"code": -32429, "message": "max usage reached"}}

REPLIES: dict[str, Callable[[httpx.Response, random.Random], httpx.Response]] = {
    "answers 503": lambda *_: httpx.Response(503, text=_PAGE),
    "answers 403": lambda *_: httpx.Response(403, text=_PAGE),
    "limits for a second": lambda *_: httpx.Response(429, headers={"retry-after": "1"}),
    "limits for ten seconds": lambda *_: httpx.Response(429, headers={"retry-after": "10"}),
    "limits, not saying how long": lambda *_: httpx.Response(429),
    "is out of credits (402)": lambda *_: httpx.Response(402, json={"error": "Out of credits"}),
    "is out of credits (429)": lambda *_: httpx.Response(429, json=_SPENT),
    "sends HTML": lambda *_: httpx.Response(200, text=_PAGE),
    "sends null": lambda *_: httpx.Response(200, text="null"),
    "sends cut-off JSON": lambda true, _: httpx.Response(200, text=true.text[:-1]),
    "sends another shape": lambda *_: httpx.Response(200, json={"data": [{"ok": True}]}),
    "sends a misshapen field": lambda true, dice: httpx.Response(
        true.status_code, json=misshapen(true.json(), dice)
    ),
}
OF_A_REQUEST = (SLOW, LATE, DOWN, *REPLIES)

# The part of the reply that stands for the result. None leaves the reply out.
OF_A_CALL: dict[str, dict[str, Any] | None] = {
    "fails a call": {"error": {"code": -32603, "message": "Internal error"}},
    "refuses a call": {"error": {"code": -32000, "message": "missing trie node"}},
    "limits a call": {"error": {"code": -32005, "message": "rate limit exceeded"}},
    "gives a call null": {"result": None},
    "gives a call another shape": {"result": {"ok": True}},
    "leaves a call out": None,
}


def misshapen(body: Any, dice: random.Random) -> Any:
    """Replace one part of the body with a value of another type. No reader could detect a wrong
    value of the right type, or a null where null has a meaning."""
    root = [body]
    holder, key = dice.choice(list(places_in(root)))
    holder[key] = "?" if isinstance(holder[key], list | dict) else [{"?": []}]
    return root[0]


def places_in(holder: Any) -> Iterator[tuple[Any, Any]]:
    for key, part in holder.items() if isinstance(holder, dict) else enumerate(holder):
        yield holder, key
        if isinstance(part, list | dict):
            yield from places_in(part)


SPARE = "spare"
"""A second URL of the node, which never fails."""
_LATENCY_SECONDS = 0.05


@dataclass(frozen=True)
class Injection:
    upstream: str
    fault: str
    request: int
    """The index among that upstream's requests."""
    onward: bool
    """Whether every later request fails too or, for a call, every later call of its method."""
    call: int = 0
    """The index of the call within the request."""

    def __str__(self) -> str:
        call = f", call {self.call}" if self.fault in OF_A_CALL else ""
        when = "from" if self.onward else "at"
        return f"{self.upstream} {self.fault} {when} request {self.request}{call}"


class Network(httpx.AsyncBaseTransport):
    """Routes a request to the upstream named by the first part of its path, without a socket."""

    def __init__(self, upstreams: dict[str, Upstream], injection: Injection | None = None) -> None:
        self._upstreams = upstreams | {SPARE: upstreams["node"]}
        self._dice = random.Random(str(injection))
        self._failing_method: str | None = None
        self.injection = injection
        self.struck = False
        self.methods: defaultdict[str, list[list[str]]] = defaultdict(list)
        """The methods called, by upstream and request."""

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        name = request.url.path.split("/")[1]
        calls = _listed(json.loads(request.content)) if name == "node" else []
        number, injection = len(self.methods[name]), self.injection
        self.methods[name].append([call["method"] for call in calls])
        await asyncio.sleep(_LATENCY_SECONDS)
        true = self._upstreams[name](request)
        if injection is None or injection.upstream != name or number < injection.request:
            return true
        if number > injection.request and not injection.onward:
            return true
        self.struck = True
        if injection.fault in OF_A_CALL:
            return self._with_failed_calls(injection, calls, true)
        if injection.fault in REPLIES:
            return REPLIES[injection.fault](true, self._dice)
        if injection.fault == DOWN:
            raise httpx.ConnectError("Connection refused")
        await asyncio.sleep(LATE_SECONDS if injection.fault == LATE else 3_600)
        return true

    def _with_failed_calls(
        self, injection: Injection, calls: list[Any], true: httpx.Response
    ) -> httpx.Response:
        chosen = calls[injection.call % len(calls)]
        self._failing_method = self._failing_method or chosen["method"]
        part, replies = OF_A_CALL[injection.fault], []
        for call, reply in zip(calls, _listed(true.json()), strict=True):
            fails = call["method"] == self._failing_method if injection.onward else call is chosen
            if not fails:
                replies.append(reply)
            elif part:
                replies.append({"jsonrpc": "2.0", "id": call["id"], **part})
        return httpx.Response(200, json=replies[0] if len(calls) == len(replies) == 1 else replies)


def _listed(body: Any) -> list[Any]:
    return body if isinstance(body, list) else [body]
