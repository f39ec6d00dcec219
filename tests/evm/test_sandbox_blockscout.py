from dataclasses import replace

import httpx
import pytest
from eth_utils.address import to_checksum_address

from tests.sandbox.evm.blockscout import FREE, KEY, PAID, UNLIMITED
from tests.sandbox.evm.profiles import BNB, ROBINHOOD
from tests.sandbox.evm.tokens import plain_token
from tests.support.evm import evm_sandbox
from tick.chains.evm.rpc import erc20
from tick.sandbox.evm.client import ETHER
from tick.sandbox.evm.scenarios import approve, draw_buyers, saver, spray_lures, thief

APPROVAL = "0x8c5be1e5ebec7d5bd14f71427d1e84f3dd0314c0f7b2291e5b200ac8c7c3b925"
EVERYTHING = {"module": "logs", "action": "getLogs", "fromBlock": 0, "toBlock": "latest"}


def ask(blockscout, path, *, chain=31337, key=KEY, now=0, **query):
    headers = {"authorization": f"Bearer {key}"} if key else {}
    request = httpx.Request(
        "GET", f"{blockscout.url}/{chain}/{path}", params=query, headers=headers
    )
    return blockscout.respond(request, now)


def items(blockscout, path, **query):
    page = ask(blockscout, f"api/v2/{path}", **query).json()
    after = page["next_page_params"]
    return page["items"] + (items(blockscout, path, **query | after) if after else [])


def topic(address):
    return "0x" + address[2:].rjust(64, "0")


def test_it_serves_an_endpoints_block_numbers_over_http():
    sandbox = evm_sandbox()
    endpoint = sandbox.endpoint(ROBINHOOD)
    blockscout, wallet = sandbox.blockscout(FREE, endpoint), saver(sandbox)
    sandbox.wait(86_400)
    approve(sandbox, wallet, sandbox.stablecoin, thief(sandbox))
    query = EVERYTHING | {"topic1": topic(wallet), "apikey": KEY}
    reply = httpx.get(f"{blockscout.url}/31337/api", params=query, trust_env=False)
    [log] = reply.json()["result"]
    assert int(log["blockNumber"], 16) == endpoint.blocks.head > ROBINHOOD.first_block + 864_000
    assert (log["topics"][0], log["topics"][3]) == (APPROVAL, None)
    assert (reply.headers["x-credits-remaining"], len(blockscout.requests)) == ("99980", 1)


def test_its_json_rpc_has_the_receipts_that_the_endpoint_has_dropped():
    sandbox = evm_sandbox()
    endpoint, sent = sandbox.endpoint(BNB), sandbox.send(sandbox.deployer, "ping()")
    sandbox.wait(86_400)
    blockscout = sandbox.blockscout(PAID, endpoint)
    call = {"id": 7, "method": "eth_getTransactionReceipt", "params": [sent["transactionHash"]]}
    url = f"{blockscout.url}/31337/json-rpc?apikey={KEY}"
    one, six = (httpx.post(url, json=body, trust_env=False) for body in (call, [call] * 6))
    mined = endpoint.blocks.from_anvil(int(sent["blockNumber"], 16))
    assert "error" in endpoint.reply(call["method"], *call["params"])
    assert (one.json()["result"]["blockNumber"], six.status_code) == (hex(mined), 413)
    head = ask(blockscout, "api", module="block", action="eth_block_number").json()
    assert head["result"] == hex(endpoint.blocks.head)


def test_holders_are_paged_largest_first_and_follow_sales():
    sandbox = evm_sandbox()
    blockscout, launch = sandbox.blockscout(UNLIMITED), plain_token(sandbox)
    seller, *buyers = draw_buyers(sandbox, launch.token, 53)
    assert ask(blockscout, f"api/v2/tokens/{launch.token}").json()["holders_count"] == "54"
    sandbox.v2.sell(
        launch.token, sandbox.call(launch.token, "balanceOf(address)", "uint256", seller), seller
    )
    holders = items(blockscout, f"tokens/{launch.token}/holders")
    assert [each["address"]["hash"].lower() for each in holders] == [launch.pool, *buyers]
    [proceeds] = items(blockscout, f"addresses/{seller}/internal-transactions", filter="to")
    assert proceeds["from"]["hash"] == to_checksum_address(sandbox.v2.router)
    assert int(proceeds["value"]) > ETHER // 10


def test_it_knows_the_transaction_in_which_a_factory_made_a_contract():
    sandbox = evm_sandbox()
    blockscout, pool = sandbox.blockscout(UNLIMITED), plain_token(sandbox).pool
    made = ask(blockscout, f"api/v2/addresses/{pool}").json()
    sent = ask(blockscout, f"api/v2/transactions/{made['creation_transaction_hash']}").json()
    assert made["creator_address_hash"] == sent["to"]["hash"]
    assert sent["to"]["hash"].lower() == sandbox.v2.factory


def test_a_wallets_lists_are_filtered_and_ordered():
    sandbox = evm_sandbox()
    blockscout, wallet = sandbox.blockscout(UNLIMITED), saver(sandbox, 7)
    sandbox.send(
        sandbox.stablecoin, "transfer(address,uint256)", sandbox.deployer, 1, sender=wallet
    )
    path = f"addresses/{wallet}"

    def values(part, **query):
        return [
            each.get("total", each)["value"] for each in items(blockscout, path + part, **query)
        ]

    assert values("/transactions") == ["0", str(ETHER)]
    assert values("/transactions", sort="block_number", order="asc") == [str(ETHER), "0"]
    assert values("/token-transfers", filter="from") == ["1"]
    assert values("/token-transfers", token=sandbox.wrapped_native) == []
    assert values("/tokens") == ["6999999"]
    counters = ask(blockscout, f"api/v2/{path}/counters").json()
    assert counters == {"transactions_count": "2", "token_transfers_count": "2"}


def test_logs_need_an_operator_for_each_pair_of_topics():
    sandbox = evm_sandbox()
    blockscout, wallet = sandbox.blockscout(UNLIMITED), saver(sandbox)
    approve(sandbox, wallet, sandbox.stablecoin, thief(sandbox))
    either = EVERYTHING | {"topic1": topic(wallet), "topic2": topic(wallet)}
    assert "topic1_2_opr" in ask(blockscout, "api", **either).json()["message"]
    logs = ask(blockscout, "api", **either, topic1_2_opr="or").json()["result"]
    assert [log["topics"][0] for log in logs] == ["0x" + erc20.TRANSFERRED.topic.hex(), APPROVAL]
    none = ask(blockscout, "api", **either, topic1_2_opr="and").json()
    assert (none["status"], none["result"]) == ("0", [])


def test_logs_stop_at_a_thousand():
    sandbox = evm_sandbox()
    spray_lures(sandbox, wallet := saver(sandbox), 1_001)
    reply = ask(sandbox.blockscout(UNLIMITED), "api", **EVERYTHING, topic1=topic(wallet))
    assert len(reply.json()["result"]) == 1_000


def test_it_forgets_blocks_that_were_replaced():
    sandbox = evm_sandbox()
    blockscout, snapshot = sandbox.blockscout(UNLIMITED), sandbox.rpc("evm_snapshot")
    path = f"addresses/{saver(sandbox)}/transactions"
    assert items(blockscout, path)
    sandbox.rpc("evm_revert", snapshot)
    assert not items(blockscout, path)


@pytest.mark.parametrize(
    ("plan", "asked", "status"),
    [
        (FREE, {"key": ""}, 402),
        (FREE, {"key": "other"}, 401),
        (FREE, {"chain": 8453}, 402),
        (PAID, {"chain": 8453}, 200),
        (PAID, {"chain": 56}, 404),
        (replace(FREE, credits=0), {}, 402),
    ],
)
def test_access_depends_on_the_key_the_plan_and_the_chain(plan, asked, status):
    sandbox = evm_sandbox()
    reply = ask(sandbox.blockscout(plan), f"api/v2/tokens/{sandbox.stablecoin}", **asked)
    assert reply.status_code == status


def test_the_free_plan_serves_five_a_second_and_says_when_to_return():
    sandbox = evm_sandbox()
    blockscout, path = sandbox.blockscout(FREE), f"api/v2/tokens/{sandbox.stablecoin}"
    replies = [ask(blockscout, path, now=now) for now in (0, 0, 0, 0, 0, 0.25, 1)]
    assert [reply.status_code for reply in replies] == [200] * 5 + [429, 200]
    assert replies[5].headers["x-ratelimit-reset"] == "750"
