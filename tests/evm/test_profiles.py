"""The sandbox refuses what the public endpoints are recorded to refuse."""

from dataclasses import replace

import httpx
import pytest

from tests.sandbox.evm.profiles import ARBITRUM, BASE, BNB, ETHEREUM, PROFILES, ROBINHOOD
from tests.sandbox.evm.tokens import plain_token

DAY = 86_400
TOPICS = ["0x" + "11" * 32, "0x" + "22" * 32]


def post(endpoint, method, *params):
    call = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return httpx.post(endpoint.url, json=call, trust_env=False)


def result(endpoint, method, *params):
    return post(endpoint, method, *params).json()["result"]


def logs(endpoint, blocks_back, **query):
    head = int(result(endpoint, "eth_blockNumber"), 16)
    edges = {"fromBlock": hex(head - blocks_back + 1), "toBlock": hex(head)}
    return post(endpoint, "eth_getLogs", query | edges)


@pytest.mark.parametrize("name", PROFILES)
def test_a_day_is_as_many_blocks_as_on_the_real_chain(sandbox, name):
    pool = plain_token(sandbox).pool
    endpoint = sandbox.endpoint(PROFILES[name].archive())
    launched = result(endpoint, "eth_getBlockByNumber", "latest", False)
    sandbox.wait(DAY)
    head = result(endpoint, "eth_getBlockByNumber", "latest", False)
    blocks = int(head["number"], 16) - int(launched["number"], 16)
    assert blocks * PROFILES[name].block_seconds == pytest.approx(DAY, abs=15)

    midway = result(
        endpoint, "eth_getBlockByNumber", hex(int(head["number"], 16) - blocks // 2), False
    )
    assert int(head["timestamp"], 16) - int(midway["timestamp"], 16) == pytest.approx(
        DAY / 2, abs=15
    )
    assert logs(endpoint, blocks, address=pool).json()["result"] == []
    last = logs(endpoint, blocks + 1, address=pool).json()["result"][-1]
    assert last["blockNumber"] == launched["number"]
    receipt = result(endpoint, "eth_getTransactionReceipt", last["transactionHash"])
    assert receipt["blockNumber"] == launched["number"]


@pytest.mark.parametrize(
    ("profile", "blocks_back", "query", "status", "words"),
    [
        (ARBITRUM, 10_000_001, {"address": 1}, 200, "only 10000000 are allowed"),
        (ARBITRUM, 100_001, {"address": 2}, 200, "only 100000 are allowed"),
        (ROBINHOOD, 100_001, {"address": 1, "topics": [TOPICS]}, 200, "only 100000 are allowed"),
        (ROBINHOOD, 30_001, {}, 200, "only 30000 are allowed"),
        (replace(ROBINHOOD, timeout_span=9), 10, {"address": 1}, 200, "log query timed out"),
        (BASE, 50_001, {"address": 1}, 200, "exceed maximum block range: 50000"),
        (ETHEREUM, 7_002, {"address": 1}, 403, "Archive requests require a personal token"),
        (BNB, 1, {}, 200, "Please specify an address"),
        (BNB, 1, {"address": 10}, 403, "Request blocked"),
    ],
)
def test_log_queries_are_refused_in_the_endpoints_words(
    sandbox, profile, blocks_back, query, status, words
):
    if "address" in query:
        query = query | {"address": [sandbox.new_wallet() for _ in range(query["address"])]}
    endpoint = sandbox.endpoint(profile)
    refusal = logs(endpoint, blocks_back, **query)
    assert (refusal.status_code, words in refusal.text) == (status, True)
    if blocks_back > 1:
        assert logs(endpoint, blocks_back - 1, **query).json()["result"] == []


def test_old_state_is_gone(sandbox):
    endpoint = sandbox.endpoint(ROBINHOOD)
    before = result(endpoint, "eth_blockNumber")
    assert int(result(endpoint, "eth_getBalance", sandbox.deployer, before), 16)
    sandbox.wait(700)
    assert "missing trie node" in post(endpoint, "eth_getBalance", sandbox.deployer, before).text


def test_a_lagging_backend_lacks_the_head(sandbox):
    endpoint = sandbox.endpoint(replace(BASE, lag_every=2))
    head = result(endpoint, "eth_blockNumber")
    replies = [post(endpoint, "eth_getCode", sandbox.stablecoin, head).text for _ in range(2)]
    assert ["header not found" in reply for reply in replies] == [True, False]


def test_blocks_that_were_replaced_are_numbered_afresh(sandbox):
    endpoint = sandbox.endpoint(BASE)
    before, fork = int(result(endpoint, "eth_blockNumber"), 16), sandbox.rpc("evm_snapshot")
    sandbox.wait(DAY)
    assert int(result(endpoint, "eth_blockNumber"), 16) - before >= DAY // 2
    sandbox.rpc("evm_revert", fork)
    sandbox.rpc("evm_mine")
    assert 0 < int(result(endpoint, "eth_blockNumber"), 16) - before < 100
