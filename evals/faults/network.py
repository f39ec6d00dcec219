"""The transport between Tick and a subject's upstreams, with one fault in it."""

import asyncio
import json
import random
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import httpx

from evals.faults import faults
from evals.faults.nodes import Upstream

SPARE = "spare"
"""A second URL of the node, which never fails."""
_LATENCY_SECONDS = 0.05


@dataclass(frozen=True)
class Injection:
    upstream: str
    fault: str
    request: int
    """Among that upstream's, from zero."""
    onward: bool
    """From then on: at every request or, for a call, at every call of its method."""
    call: int = 0
    """Within the request."""

    def __str__(self) -> str:
        call = f", call {self.call}" if self.fault in faults.OF_A_CALL else ""
        when = "from" if self.onward else "at"
        return f"{self.upstream} {self.fault} {when} request {self.request}{call}"


class Network(httpx.AsyncBaseTransport):
    """An upstream's name is the first part of the path. Nothing reaches a socket."""

    def __init__(self, upstreams: dict[str, Upstream], injection: Injection | None = None) -> None:
        self._upstreams = upstreams | {SPARE: upstreams["node"]}
        self._dice = random.Random(str(injection))
        self._failing_method: str | None = None
        self.injection = injection
        self.struck = False
        self.methods: defaultdict[str, list[list[str]]] = defaultdict(list)
        """By upstream and request, those of its calls."""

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
        if injection.fault in faults.OF_A_CALL:
            return self._with_failed_calls(injection, calls, true)
        if injection.fault in faults.REPLIES:
            return faults.REPLIES[injection.fault](true, self._dice)
        if injection.fault == faults.DOWN:
            raise httpx.ConnectError("Connection refused")
        await asyncio.sleep(faults.LATE_SECONDS if injection.fault == faults.LATE else 3_600)
        return true

    def _with_failed_calls(
        self, injection: Injection, calls: list[Any], true: httpx.Response
    ) -> httpx.Response:
        chosen = calls[injection.call % len(calls)]
        self._failing_method = self._failing_method or chosen["method"]
        part, replies = faults.OF_A_CALL[injection.fault], []
        for call, reply in zip(calls, _listed(true.json()), strict=True):
            fails = call["method"] == self._failing_method if injection.onward else call is chosen
            if not fails:
                replies.append(reply)
            elif part:
                replies.append({"jsonrpc": "2.0", "id": call["id"], **part})
        return httpx.Response(200, json=replies[0] if len(calls) == len(replies) == 1 else replies)


def _listed(body: Any) -> list[Any]:
    return body if isinstance(body, list) else [body]
