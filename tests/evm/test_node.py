import asyncio
from collections import Counter

import httpx
import pytest

from evals.faults.upstreams import evm_node
from tests.sandbox.evm.tokens import plain_token, trading_token
from tests.sandbox.evm.wallets import delegate
from tests.support.environment import check_of, local_settings, run_tool
from tests.support.evm import (
    Meddler,
    evm_config,
    evm_endpoint,
    node_rpc,
    on,
    reading,
    token_risk,
    unlimited_node,
    value,
)
from tests.support.evm_provider import refusal
from tests.support.pools import DEEP, SUPPLY, is_bundle, minted
from tests.support.virtual import round_trips
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.calls import Call, Override, SimulatedBlock
from tick.chains.evm.rpc.multicall import BULK_SIZE
from tick.domain.quote import NATIVE
from tick.sandbox.evm.chain import DOLLAR
from tick.sandbox.evm.scenarios import draw_buyers
from tick.tools.toolbox import Toolbox

pytestmark = pytest.mark.anyio


def failing(method, reply, *, after=0):
    seen = []

    def answer(call):
        if call["method"] == method:
            seen.append(call)
        return reply if call["method"] == method and len(seen) > after else None

    return Meddler(answer)


@pytest.mark.parametrize(
    ("method", "reply", "after", "cause"),
    [
        ("eth_chainId", {"result": "0x1"}, 0, "serves another chain"),
        ("eth_getBlockByNumber", {"result": None}, 0, "cannot read"),
        ("eth_getCode", refusal("internal error", -32603), 0, "refused"),
        ("eth_call", refusal("execution aborted (timeout = 5s)"), 0, "refused"),
        ("eth_call", refusal("historical state is not available"), 8, "refused"),
        ("eth_call", {"result": 5}, 8, "cannot read"),
        ("eth_simulateV1", refusal("insufficient funds", -38014), 1, "refused"),
        ("eth_simulateV1", {"result": []}, 1, "cannot read"),
    ],
)
async def test_a_failed_read_is_unknown(sandbox, method, reply, after, cause):
    result = await token_risk(plain_token(sandbox).token, failing(method, reply, after=after))
    sell = check_of(result, "sell")
    assert (result.stamp, sell.status) == ("NOT YET", "unknown")
    assert cause in sell.cause
    assert check_of(result, "tax").status == "unknown"
    assert "sell_tax" not in result.figures


async def test_a_node_that_refuses_validation_still_simulates(sandbox):
    def refuse(call):
        if call["method"] == "eth_simulateV1" and call["params"][0]["validation"]:
            return refusal("nonce too low", -38010)
        return None

    result = await token_risk(trading_token(sandbox, "Honeypot").token, Meddler(refuse))
    assert result.stamp == "FLAGGED"


async def test_a_node_that_is_down_is_unknown(sandbox):
    result = await token_risk(
        sandbox.stablecoin, httpx.MockTransport(lambda _: httpx.Response(403))
    )
    assert result.stamp == "NOT YET"
    assert {check.status for check in result.checks} == {"unknown"}


async def test_a_wrong_address_in_the_configuration_is_named(sandbox):
    token, nothing = plain_token(sandbox).token, sandbox.new_wallet()
    for fields, cause in (
        ({"venues": [sandbox.v2.config | {"factory": nothing}]}, "configured venue"),
        ({"venues": [sandbox.v2.config | {"router": nothing}]}, "configured venue"),
        ({"stablecoins": [nothing]}, "configured stablecoin"),
    ):
        assert cause in check_of(await token_risk(token, **fields), "sell").cause


async def test_a_probe_reads_one_block_while_the_chain_moves(sandbox):
    token = plain_token(sandbox).token
    block = node_rpc("eth_blockNumber")

    def mine(call):
        if call["method"] == "eth_simulateV1":
            sandbox.rpc("evm_mine")

    node = Meddler(mine)
    result = await token_risk(token, node)
    pinned = [call for call in node.calls if call["method"] in ("eth_call", "eth_simulateV1")]
    assert {call["params"][1] for call in pinned} == {"latest", block}
    assert {figure.source.block for figure in result.figures.values()} <= {int(block, 16), None}
    assert check_of(result, "sell").status == "clear"


def sale_from_cold(sandbox, address, *venues):
    """The sale, and the round trips that it took."""
    config = evm_config(**on(*venues))

    async def read(http):
        async with reading(http, config) as reader:
            probe = reader.probe((await reader.identify(address)).tokens[0])
            return (await asyncio.gather(probe.sale(), probe.token()))[0]

    return round_trips(evm_node(evm_endpoint() or sandbox), read)


def test_the_sale_takes_five_round_trips_from_cold(sandbox):
    honeypot = trading_token(sandbox, "Honeypot")
    in_dollars = plain_token(sandbox, quote=sandbox.stablecoin, depth=50_000 * DOLLAR)
    draw_buyers(sandbox, honeypot.token, 2)
    for address in (honeypot.token, honeypot.pool, in_dollars.token, in_dollars.pool):
        sale, trips = sale_from_cold(sandbox, address, "v3", "v4", "pons")
        assert sale.buy.size == 100
        assert trips <= 5


@unlimited_node
def test_a_v4_pool_that_only_logs_name_takes_one_more(sandbox):
    token = minted(sandbox)
    sandbox.v4.swap(
        sandbox.v4.open_pool(token, SUPPLY, DEEP, fee=4_000).pool, DEEP, sandbox.deployer
    )
    sale, trips = sale_from_cold(sandbox, token, "v4")
    assert sale.buy.venue == "Uniswap v4"
    assert trips <= 6


async def test_a_swap_quote_reads_the_head_once_and_tries_the_tax_once(sandbox):
    token, config = plain_token(sandbox).token, evm_config(**on("v3", "v4"))
    checking, quoting = Meddler(), Meddler()
    await run_tool(config, "token_risk", {"address": token}, checking)
    await run_tool(config, "swap_quote", {"sell": token, "buy": "ETH", "amount": "$100"}, quoting)
    checked, quoted = (Counter(call["method"] for call in n.calls) for n in (checking, quoting))
    assert (quoted["eth_chainId"], quoted["eth_simulateV1"]) == (1, checked["eth_simulateV1"])


async def test_a_quote_outlives_the_probe_whose_reads_it_shares(sandbox):
    token = plain_token(sandbox).token
    async with reading() as reader:
        probe = reader.probe(token)
        quoting = asyncio.create_task(reader.quote(token, NATIVE, 10**20))
        await probe.token()
        probe.close()
        assert (await quoting).tax == 0


@pytest.mark.parametrize(
    "reply",
    [
        refusal("too many arguments, want at most 2", -32602),
        refusal("internal error", -32603),
        refusal("out of gas"),
        {"result": "0x"},
        {"result": "0x" + "ff" * 64},
    ],
)
async def test_reads_share_calls_and_go_alone_where_a_node_will_not_have_that(sandbox, reply):
    token, fields = plain_token(sandbox).token, on("v3", "v4", "pons")
    delegate(sandbox, draw_buyers(sandbox, token, 6)[0], token)
    usual, odd = Meddler(), Meddler(lambda call: reply if is_bundle(call) else None)
    shared, alone = [await token_risk(token, node, **fields) for node in (usual, odd)]
    assert (value(shared, "holders_tried"), shared.checks) == (6, alone.checks)
    assert sum(call["method"] == "eth_call" for call in usual.calls) < 40 < len(odd.calls)


async def test_getters_that_burn_gas_or_flood_spoil_no_other_read(sandbox):
    token, burner, flood = plain_token(sandbox).token, sandbox.new_wallet(), sandbox.new_wallet()
    sandbox.rpc("anvil_setCode", burner, "0xfe")
    sandbox.rpc("anvil_setCode", flood, "0x6007600052620100006000f3")
    async with reading() as reader:
        snapshot = await reader.probe(token).snapshot()
        for burners in (1, 30):
            asked = [*[burner] * burners, flood, sandbox.deployer, token]
            reads = (
                snapshot.view(contract, erc20.BALANCE_OF, sandbox.new_wallet(), multicall=True)
                for contract in asked
            )
            assert await asyncio.gather(*reads) == [*[None] * burners, 7, None, 0]


async def test_a_sweep_tells_a_failed_read_from_an_address_without_code(sandbox):
    planted, burner = plain_token(sandbox), sandbox.new_wallet()
    sandbox.rpc("anvil_setCode", burner, "0xfe")
    asked = [*[burner] * (BULK_SIZE - 2), sandbox.new_wallet(), planted.token]
    async with reading() as reader:
        multicall = (await reader.snapshot()).multicall
        words = await multicall.first_words([(at, erc20.BALANCE_OF(planted.pool)) for at in asked])
    assert words == [*[None] * (BULK_SIZE - 2), 0, 10**27]


async def test_the_logs_of_new_pools_are_read_on_from_the_last_check(sandbox):
    token, node = minted(sandbox), Meddler()
    first = sandbox.v4.open_pool(token, SUPPLY // 2, DEEP, fee=4_000).pool
    sandbox.rpc("anvil_mine", 300)
    async with Toolbox(local_settings(evm_config(**on("v4"))), node) as toolbox:
        await toolbox.run("token_risk", {"address": token})
        second = sandbox.v4.open_pool(token, SUPPLY // 4, DEEP // 2, fee=4_100).pool
        node.calls.clear()
        result = await toolbox.run("token_risk", {"address": token})
    assert [row["address"].value for row in result.data["pools"]] == [first, second]
    queries = [call["params"][0] for call in node.calls if call["method"] == "eth_getLogs"]
    searches = [q for q in queries if q["address"] == sandbox.v4.manager and len(q["topics"]) > 2]
    assert [query["fromBlock"] != "0x0" for query in searches] == [True, True]


async def test_storage_overrides_and_any_sender(sandbox):
    planted = plain_token(sandbox)
    async with reading() as reader:
        probe = reader.probe(planted.token)
        snapshot = await probe.snapshot()
        assert await snapshot.storage(planted.token, 2) == 10**27
        assert await probe.balances([planted.pool]) == {planted.pool: 10**27}
        as_contract = Call(planted.token, erc20.TRANSFER(sandbox.deployer, 5), planted.pool)
        balance = Call(planted.token, erc20.BALANCE_OF(sandbox.deployer))
        ((_, held),) = await snapshot.simulate(SimulatedBlock([as_contract, balance]))
        assert erc20.BALANCE_OF.result(held) == 5
        supply = Call(planted.token, erc20.TOTAL_SUPPLY())
        patched = await snapshot.call(supply, {planted.token: Override(storage={2: 7})})
        assert erc20.TOTAL_SUPPLY.result(patched) == 7
        broken = await snapshot.call(supply, {planted.token: Override(code=b"\xfe")})
        assert not broken.succeeded
