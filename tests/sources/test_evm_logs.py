import asyncio
import json

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.environment import local_settings
from tests.support.evm_provider import blocks_of, refusal
from tick.sources.evm_logs import LogBudget, LogQuery, log_reader
from tick.sources.hub import Sources
from tick.sources.transport import Transport

pytestmark = pytest.mark.anyio
TOKEN = "0x" + "11" * 20
QUERY = LogQuery(TOKEN, [b"\1" * 32])


class Node:
    """Has one log in each of `logged`. `refuse(blocks, found)` may give words or a response."""

    def __init__(self, logged, refuse):
        self._logged, self._refuse = sorted(logged), refuse
        self.asked = []
        config = {"chains": {"own": {"chain_id": 5, "rpc_url": "http://127.0.0.1:9"}}}
        sources = Sources(local_settings(config), Transport(httpx.MockTransport(self._answer)))
        self.reader = log_reader(sources, sources.settings.chains["own"])

    def _answer(self, request):
        blocks = blocks_of(json.loads(request.content))
        self.asked.append(blocks)
        found = [block for block in self._logged if block in blocks]
        refused = self._refuse(blocks, found)
        if isinstance(refused, httpx.Response):
            return refused
        log = {"address": TOKEN, "topics": [], "data": "0x", "transactionHash": "0x1"}
        logs = [log | {"blockNumber": hex(block), "logIndex": "0x0"} for block in found]
        reply = refusal(refused) if refused else {"result": logs}
        return httpx.Response(400 if refused else 200, json={"jsonrpc": "2.0", "id": 0} | reply)


@settings(max_examples=60)
@given(
    logged=st.sets(st.integers(0, 999), max_size=60),
    span=st.integers(1, 1_200),
    most=st.integers(0, 30),
    budget=st.builds(LogBudget, st.integers(1, 40), st.just(60), st.integers(1, 80)),
    oldest_first=st.booleans(),
)
def test_each_log_is_read_once_or_lies_in_an_unread_range(logged, span, most, budget, oldest_first):
    def refuse(blocks, found):
        if len(blocks) > span:
            return "block range too large"
        return len(found) > most and "query returned more than 10000 results"

    node = Node(logged, refuse)
    scan = asyncio.run(node.reader.read(QUERY, range(1_000), budget, oldest_first=oldest_first))
    unread = {block for gap in scan.unread for block in gap}
    assert [log.block for log in scan.logs] == sorted(logged - unread)
    assert len(node.asked) <= budget.requests
    assert bool(scan.cause) == bool(unread)


@pytest.mark.parametrize(
    "words",
    [
        "exceed maximum block range: 50000",
        "query spans 200000 blocks (0 to 199999), but only 50000 are allowed for this request; "
        "narrow the block range",
        "eth_getLogs is limited to a 50,000 range",
        "you can make eth_getLogs requests with up to a 50K block range",
    ],
)
async def test_the_stated_limit_is_used_and_remembered(words):
    node = Node({5, 199_999}, lambda blocks, _: len(blocks) > 50_000 and words)
    for _ in range(2):
        assert len((await node.reader.read(QUERY, range(200_000))).logs) == 2
    assert list(map(len, node.asked)) == [200_000, *[50_000] * 8]


@pytest.mark.parametrize("words", ["limit exceeded", "internal error", "method not found"])
async def test_other_errors_split_nothing(words):
    node = Node({5}, lambda *_: words)
    scan = await node.reader.read(QUERY, range(1_000))
    assert (scan.unread, len(node.asked)) == ((range(1_000),), 1)


@pytest.mark.parametrize("refused", ["request limit reached", httpx.Response(429)])
async def test_a_busy_node_is_asked_the_same_again(refused):
    node = Node({5}, lambda *_: len(node.asked) < 2 and refused)
    scan = await node.reader.read(QUERY, range(1_000), LogBudget(seconds=60))
    assert (len(scan.logs), set(node.asked)) == (1, {range(1_000)})


async def test_a_node_that_keeps_only_recent_logs_gives_those():
    node = Node({5, 99_999}, lambda blocks, _: blocks.start < 90_000 and "pruned history")
    scan = await node.reader.read(QUERY, range(100_000))
    assert ([log.block for log in scan.logs], scan.unread) == ([99_999], (range(92_000),))


async def test_the_time_bound_ends_a_scan_of_a_node_that_stays_busy():
    node = Node({5}, lambda *_: "request limit reached")
    scan = await node.reader.read(QUERY, range(1_000), LogBudget(seconds=0.05))
    assert scan.unread == (range(1_000),)


async def test_a_limit_that_is_misstated_is_found_in_few_requests():
    words = "ranges over 10000 blocks are not supported on free plan"
    node = Node({10**8}, lambda blocks, _: len(blocks) > 101 and words)
    scan = await node.reader.read(QUERY, range(10**8 + 1))
    assert len(scan.logs) == 1
    assert sum(len(blocks) > 101 for blocks in node.asked) <= 12


@pytest.mark.parametrize("place", [0, 50])
async def test_one_misshapen_log_leaves_its_blocks_unread(place):
    log = {"address": TOKEN, "topics": [], "data": "0x", "transactionHash": "0x1"}
    logs = [log | {"blockNumber": "0x1", "logIndex": hex(index)} for index in range(60)]
    logs[place]["data"] = "lots"
    node = Node([], lambda *_: httpx.Response(200, json={"id": 0, "result": logs}))
    scan = await node.reader.read(QUERY, range(10))
    assert (scan.logs, scan.unread) == ([], (range(10),))
    assert "cannot read" in scan.cause.cause
