from contextlib import closing

import pytest

from tests.evm.history.planting import courier, pool, run, spread
from tests.support.environment import check_of
from tests.support.evm import Meddler, reading, unlimited_node
from tests.support.evm_index import (
    KEY,
    Index,
    indexed_config,
    internal,
    page,
    token_transfer,
    transaction,
)
from tests.support.evm_provider import head, limits, no_logs, no_old_state, node
from tests.support.pools import minted
from tick.domain.quote import NATIVE
from tick.domain.unread import Unread
from tick.sandbox.evm.chain import DOLLAR
from tick.sandbox.evm.client import ETHER

pytestmark = pytest.mark.anyio
BINANCE = "0xbe0eb53f46cd790cd13851d5eff43d12404d33e8"


async def funding_of(wallet, http=None, config=None, **variables):
    async with reading(http, config, **variables) as reader:
        return (await reader.funding([wallet]))[wallet]


def pay(sandbox, sender, wallet, value):
    sent = {"from": sender, "to": wallet, "value": hex(value), "gas": hex(21_000)}
    return sandbox.rpc("eth_sendTransactionSync", sent)["transactionHash"]


def pay_dollars(sandbox, sender, wallet, amount):
    return sandbox.send(
        sandbox.stablecoin, "transfer(address,uint256)", wallet, amount, sender=sender
    )


async def test_the_first_funder_is_not_dust_nor_a_refill(sandbox):
    duster, funder, later = (sandbox.new_wallet() for _ in range(3))
    wallet = sandbox.new_wallet(0)
    pay(sandbox, duster, wallet, 1)
    pay_dollars(sandbox, None, wallet, 1)
    sent = pay(sandbox, funder, wallet, ETHER)
    pay(sandbox, wallet, duster, ETHER - 10**14)
    sandbox.rpc("anvil_mine", hex(20))
    pay(sandbox, later, wallet, 5 * ETHER)
    found = await funding_of(wallet)
    assert (found.funder, found.transaction, found.asset) == (funder, sent, NATIVE)
    assert (round(found.usd), found.funder_is_busy) == (2_000, False)


async def test_a_wallet_that_is_newer_than_the_last_scan(sandbox):
    funder, wallet = sandbox.new_wallet(), sandbox.new_wallet(0)
    async with reading() as reader:
        with closing(reader.probe(minted(sandbox))) as probe:
            await probe.holders()
        pay(sandbox, funder, wallet, ETHER)
        assert (await reader.funding([wallet]))[wallet].funder == funder


async def test_a_bundle_behind_three_hops_on_the_chain(sandbox):
    source, token = sandbox.new_wallet(100 * ETHER), minted(sandbox)
    pool(sandbox, token, 100)
    buyers = []
    for coins in (9, 15):
        wallet = source
        for hop in range(3):
            sender, wallet = wallet, sandbox.new_wallet(0)
            pay(sandbox, sender, wallet, (coins - hop) * ETHER)
        buyers.append(wallet)
    for buyer in buyers:
        sandbox.v2.buy(token, 6 * ETHER, buyer)
    check = check_of(await run("bundle_check", token), "bundle")
    assert (check.severity, check.confidence) == ("caution", "possible")


async def test_an_exchange_and_a_busy_wallet(sandbox):
    busy, wallets = sandbox.new_wallet(), [sandbox.new_wallet(0) for _ in range(2)]
    sandbox.rpc("anvil_setNonce", busy, hex(50_000))
    sandbox.rpc("anvil_setBalance", BINANCE, hex(10 * ETHER))
    for funder, wallet in zip((BINANCE, busy), wallets, strict=True):
        pay(sandbox, funder, wallet, ETHER)
    async with reading() as reader:
        found = await reader.funding(wallets)
    flags = [(found[each].funder_is_exchange, found[each].funder_is_busy) for each in wallets]
    assert flags == [(True, True), (False, True)]


async def test_a_contract_that_passes_money_on_is_not_the_funder(sandbox):
    funder, in_coin, in_dollars = sandbox.new_wallet(), *(sandbox.new_wallet(0) for _ in range(2))
    sandbox.send(courier(sandbox), "pay(address[])", [in_coin], sender=funder, value=ETHER)
    pay_dollars(sandbox, None, funder, 50 * DOLLAR)
    spread(sandbox, sandbox.stablecoin, [in_dollars], 50 * DOLLAR, funder)
    assert (await funding_of(in_coin)).funder == funder
    for http in (node(no_old_state), node(limits("publicnode"))):
        found = await funding_of(in_dollars, http)
        assert (found.funder, found.asset, found.usd) == (funder, sandbox.stablecoin, 50)


def tracing(reply):
    return Meddler(lambda call: reply if call["method"] == "debug_traceBlockByNumber" else None)


@unlimited_node
async def test_a_trace_shows_a_payer_that_hid_the_wallet_and_that_nobody_paid_another(sandbox):
    funder, hidden = sandbox.new_wallet(), sandbox.new_wallet(0)
    forwarder = sandbox.new_wallet(0)
    # It passes what it is sent on to the address in its code.
    sandbox.rpc("anvil_setCode", forwarder, f"0x5f5f5f5f3473{hidden[2:]}5af100")
    sandbox.rpc("eth_sendTransactionSync", {"from": funder, "to": forwarder, "value": hex(ETHER)})
    credited = sandbox.new_wallet(0)
    sandbox.rpc("anvil_setBalance", credited, hex(ETHER))
    pay(sandbox, credited, funder, 1)
    assert ((await funding_of(hidden)).funder, await funding_of(credited)) == (funder, None)
    for reply in ({"error": {"code": -32601, "message": "no such method"}}, {"result": []}):
        assert isinstance(await funding_of(hidden, tracing(reply)), Unread)


async def test_an_unused_wallet_has_no_funder_only_if_all_was_read(sandbox):
    wallet = sandbox.new_wallet(0)
    assert await funding_of(wallet, node(no_old_state)) is None
    assert isinstance(await funding_of(wallet, node(no_logs)), Unread)


async def test_without_old_state_the_key_is_named_and_a_later_exchange_clears_nobody(sandbox):
    wallet = sandbox.new_wallet(0)
    pay(sandbox, sandbox.new_wallet(), wallet, ETHER)
    sandbox.rpc("anvil_setBalance", BINANCE, hex(10 * ETHER))
    pay_dollars(sandbox, None, BINANCE, 50 * DOLLAR)
    pay_dollars(sandbox, BINANCE, wallet, 50 * DOLLAR)
    assert "BLOCKSCOUT_API_KEY" in (await funding_of(wallet, node(no_old_state))).remedy


async def test_blockscout_gives_a_direct_funder_in_one_request(sandbox):
    funder, wallet = sandbox.new_wallet(), sandbox.new_wallet(0)
    sent = pay(sandbox, funder, wallet, ETHER)
    listed = page([transaction(sent, funder, wallet, ETHER, head())])
    http = Index(node(no_old_state), {f"addresses/{wallet}/transactions": listed})
    found = await funding_of(wallet, http, indexed_config(), blockscout_api_key=KEY)
    assert (found.funder, len(http.requests)) == (funder, 1)


async def test_a_payment_of_unknown_status_is_no_funding_and_hides_no_earlier_one(sandbox):
    funder, other, wallet = sandbox.new_wallet(), sandbox.new_wallet(), sandbox.new_wallet(0)
    sent = pay(sandbox, funder, wallet, ETHER)
    paid = transaction(sent, funder, wallet, ETHER, head())
    odd = transaction(sent, other, wallet, ETHER, head()) | {"status": "novel"}
    found = []
    for rows in ([paid, odd], [odd, paid]):
        http = Index(node(no_old_state), {f"addresses/{wallet}/transactions": page(rows)})
        found.append(await funding_of(wallet, http, indexed_config(), blockscout_api_key=KEY))
    assert found[0].funder == funder
    assert isinstance(found[1], Unread)


@pytest.mark.parametrize("passed_on", [True, False])
async def test_blockscout_shows_payments_by_contracts(sandbox, passed_on):
    sender, wallet, contract = sandbox.new_wallet(), sandbox.new_wallet(ETHER), courier(sandbox)
    sent = sandbox.send(
        contract, "pay(address[])", [wallet], sender=sender, value=ETHER * passed_on
    )
    paid = internal(sent["transactionHash"], contract, wallet, ETHER, head())
    replies = {
        f"addresses/{wallet}/transactions": page([]),
        f"addresses/{wallet}/internal-transactions": page([paid]),
        f"addresses/{contract}/counters": {
            "transactions_count": "90000",
            "token_transfers_count": "0",
        },
    }
    http = Index(node(no_old_state), replies)
    found = await funding_of(wallet, http, indexed_config(), blockscout_api_key=KEY)
    assert (found.funder, found.funder_is_busy) == (
        (sender, False) if passed_on else (contract, True)
    )


async def test_blockscout_shows_dollars_where_the_node_has_no_logs(sandbox):
    wallet, payer = sandbox.new_wallet(0), sandbox.deployer
    paid = token_transfer(pay_dollars(sandbox, payer, wallet, DOLLAR), payer, wallet, DOLLAR)
    http = Index(node(no_logs), {f"addresses/{wallet}/token-transfers": page([paid])})
    found = await funding_of(wallet, http, indexed_config(), blockscout_api_key=KEY)
    assert (found.funder, found.usd) == (payer, 1)


@unlimited_node
async def test_a_node_without_old_state_is_not_searched_for_each_wallet(sandbox):
    wallets, http = [sandbox.new_wallet() for _ in range(25)], node(no_old_state)
    async with reading(http) as reader:
        assert all(isinstance(each, Unread) for each in (await reader.funding(wallets)).values())
    assert len(http.calls) < 130
