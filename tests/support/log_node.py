"""A node and an index that hold a given list of logs, under a profile's limits."""

import asyncio
import json
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import httpx

from tests.sandbox.evm.profiles import Profile
from tests.support.environment import local_settings
from tests.support.evm_provider import blocks_of, refusal
from tick.chains.evm.rpc.logs.reader import log_reader
from tick.sources.base import Sources
from tick.sources.transport import Transport

UNLIMITED = Profile(Fraction(1), 0)


def address(number):
    return f"0x{number:040x}"


def topic(number):
    return number.to_bytes(32)


class Entry(NamedTuple):
    block: int
    emitter: int = 1
    topics: tuple = (1, 1)

    def matches(self, query):
        wanted = [query.get("address"), *query["topics"]]
        own = [address(self.emitter), *(f"0x{each:064x}" for each in self.topics)]
        return all(not ask or each in _listed(ask) for ask, each in zip(wanted, own, strict=False))


class LogNode:
    """`refuse(blocks, found)` may give words, a response, or seconds to wait before answering.
    Set `lags_silently` for a lagging backend that answers for the blocks it lacks with no logs."""

    lags_silently = False

    def __init__(self, entries, head, limits=UNLIMITED, refuse=None, **changes):
        self.entries, self.head, self.limits = sorted(entries), head, replace(limits, **changes)
        self.refuse = refuse or (lambda *_: None)
        self.requests = []

    @property
    def queries(self):
        return [call["params"][0] for calls in self.requests for call in calls if call["params"]]

    @property
    def asked(self):
        return [blocks_of({"params": [query]}) for query in self.queries]

    def find(self, query, blocks):
        return [
            {
                "address": address(entry.emitter),
                "topics": [f"0x{each:064x}" for each in entry.topics],
                "data": "0x",
                "transactionHash": "0x1",
                "blockNumber": hex(entry.block),
                "logIndex": hex(index),
            }
            for index, entry in enumerate(self.entries)
            if entry.block in blocks and entry.matches(query)
        ]

    async def __call__(self, request):
        sent = json.loads(request.content)
        self.requests.append(calls := sent if isinstance(sent, list) else [sent])
        lag = self.limits.lag_every
        head = self.head - (lag is not None and len(self.requests) % lag == 1)
        await asyncio.sleep(0.1)
        replies = []
        for call in calls:
            reply = await self._answer(call, head) if call["params"] else {"result": hex(head)}
            if isinstance(reply, httpx.Response):
                return reply
            replies.append({"jsonrpc": "2.0", "id": call["id"]} | reply)
        return httpx.Response(200, json=replies if isinstance(sent, list) else replies[0])

    async def _answer(self, call, head):
        limits, (query,), blocks = self.limits, call["params"], blocks_of(call)
        named, span = len(_listed(query.get("address"))), limits.log_span
        if not named:
            span = limits.log_span_without_address or span
        elif named > 1 or any(len(_listed(each)) > 1 for each in query["topics"]):
            span = limits.log_span_with_lists or span
        if _exceeds(named, limits.max_addresses):
            return httpx.Response(403, text="Request blocked")
        found = self.find(query, range(blocks.start, min(blocks.stop, head + 1)))
        refusals = {
            "header not found": blocks[-1] > head and not self.lags_silently,
            "Please specify an address in your request": limits.needs_address and not named,
            f"exceed maximum block range: {span}": _exceeds(len(blocks), span),
            "Archive requests require a token": _exceeds(head - blocks[0], limits.log_depth),
            "context deadline exceeded": _exceeds(len(blocks), limits.timeout_span),
            "logs matched by query exceeds limit": _exceeds(len(found), limits.max_logs),
        }
        own = self.refuse(blocks, found) or next(filter(refusals.get, refusals), None)
        if isinstance(own, float):
            await asyncio.sleep(own)
        if isinstance(own, httpx.Response):
            return own
        return refusal(own) if isinstance(own, str) else {"result": found}


class LogIndex:
    """Blockscout over a node's logs, `behind` blocks behind it."""

    def __init__(self, node, behind=0):
        self._node, self.behind, self.requests = node, behind, []

    async def __call__(self, request):
        self.requests.append(asked := request.url.params)
        head = self._node.head - self.behind
        if asked["action"] == "eth_block_number":
            return httpx.Response(200, json={"result": hex(head)})
        query = {"address": asked.get("address"), "topics": [asked.get(f"topic{n}") for n in "01"]}
        blocks = range(int(asked["fromBlock"]), min(head, int(asked["toBlock"])) + 1)
        return httpx.Response(200, json={"result": self._node.find(query, blocks)[:1_000]})


def reader_of(*nodes, index=None, **chain):
    def answer(request):
        return (index if request.url.path.startswith("/index") else nodes[request.url.port - 9])(
            request
        )

    urls = [f"http://127.0.0.1:{9 + place}" for place in range(len(nodes))]
    config = {
        "chains": {"own": {"chain_id": 5, "rpc_url": urls, **chain}},
        "sources": {"blockscout": {"url": "http://127.0.0.1:8/index", "requests_per_second": 0}},
    }
    settings = local_settings(config, blockscout_api_key="key" if index else "")
    sources = Sources(settings, Transport(httpx.MockTransport(answer)))
    return log_reader(sources, settings.chains["own"])


def _listed(choices):
    return [choices] if isinstance(choices, str) else choices or []


def _exceeds(count, limit):
    return limit is not None and count > limit
