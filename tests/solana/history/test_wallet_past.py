from decimal import Decimal

import pytest

from tests.sandbox.solana.plans import HELIUS_FREE, HELIUS_PAID
from tests.support.solana import Node, helius_config, refusal, solana_reader, solana_sources
from tick.chains.solana.addresses import EXCHANGES, USDC
from tick.domain.quote import NATIVE
from tick.domain.unread import Unread, UnreadableError
from tick.sandbox.solana.engine import SOL, new_address
from tick.sandbox.solana.instructions import pay
from tick.sandbox.solana.minting import create_mint

pytestmark = pytest.mark.anyio


async def test_first_money_in_sol_or_dollars(reader, sandbox, stage):
    funder, unused = stage.wallet(), new_address()
    in_sol, in_dollars = stage.wallet(funder), stage.wallet(funder, stablecoin=True)
    sandbox.send(pay(sandbox.payer, in_sol, 100 * SOL))
    found = await reader.funding([in_sol, in_dollars, unused])
    assert [(f.funder, f.asset, f.amount, f.usd) for f in (found[in_sol], found[in_dollars])] == [
        (funder, NATIVE, 2 * SOL, None),
        (funder, USDC, 5000 * 10**6, Decimal(5000)),
    ]
    assert not found[in_sol].funder_is_busy
    assert found[unused] is None


async def test_having_no_funder_is_not_remembered(sandbox, dev):
    wallet = new_address()
    async with solana_sources(http=Node()) as sources:
        assert await solana_reader(sources).funding([wallet]) == {wallet: None}
        sandbox.send(pay(dev, wallet, SOL // 2))
        assert (await solana_reader(sources).funding([wallet]))[wallet].funder == dev


async def test_dust_and_other_tokens_are_no_funding(reader, sandbox, stage, dev):
    wallet, duster = new_address(), stage.wallet()
    spam = create_mint(sandbox, holder=duster)
    sandbox.send(spam.open_account(wallet, duster), spam.transfer(duster, wallet, 10**12))
    sandbox.send(pay(duster, wallet, 10**6))
    sandbox.send(pay(dev, wallet, SOL // 2))
    assert (await reader.funding([wallet]))[wallet].funder == dev


async def test_hubs_are_told_from_devs_and_bots(reader, sandbox, stage):
    dev, bot, listed = stage.wallet(), stage.wallet(), sandbox.fund(EXCHANGES[0], 100 * SOL)
    for _ in range(100):
        stage.wallet(dev)
    stage.buy(stage.launch(bot, "BOT"), [(bot, Decimal("0.0001"))] * 1000)
    wallets = [stage.wallet(funder) for funder in (stage.exchange, listed, dev, bot)]
    found = await reader.funding(wallets)
    flags = [(found[each].funder_is_exchange, found[each].funder_is_busy) for each in wallets]
    assert flags == [(False, True), (True, True), (False, False), (False, False)]


async def test_a_funder_that_cannot_be_judged_leaves_the_funding_unread(stage):
    wallet = stage.wallet(stage.exchange)
    node = Node(lambda call, _: refusal(call) if "Signatures" in call["method"] else None)
    async with solana_sources(http=node) as sources:
        assert isinstance((await solana_reader(sources).funding([wallet]))[wallet], Unread)


async def test_a_node_without_old_blocks_names_no_funder(sandbox, dev):
    old_wallet = sandbox.fund(new_address())
    sandbox.send(pay(dev, old_wallet, SOL // 2))

    def recent_only(call, reply):
        if call["method"] == "getFirstAvailableBlock":
            reply["result"] = sandbox.clock.slot - 1000
        if call["method"] == "getTransactionsForAddress":
            reply["error"] = {"code": -32601, "message": "no"}

    async with solana_sources(http=Node(recent_only)) as sources:
        unread = (await solana_reader(sources).funding([old_wallet]))[old_wallet]
    assert "HELIUS_API_KEY" in unread.remedy


@pytest.mark.parametrize("plan", [HELIUS_PAID, HELIUS_FREE], ids=["paid", "free"])
async def test_funded_by_reaches_past_a_long_start(sandbox, dev, plan):
    wallets, endpoint = [new_address(), new_address()], sandbox.endpoint(plan)
    endpoint.exchanges.add(dev)
    for wallet in wallets:
        for _ in range(101):
            sandbox.send(pay(sandbox.payer, wallet, 0))
        sandbox.send(pay(dev, wallet, SOL // 4))
    async with solana_sources(helius_config(endpoint), helius_api_key="key") as sources:
        found = [(await solana_reader(sources).funding([each]))[each] for each in wallets]
    if plan.wallet_api:
        assert {(each.funder, each.funder_is_exchange) for each in found} == {(dev, True)}
    else:
        assert all(isinstance(each, Unread) for each in found)
        assert endpoint.refusals == {"funded-by": 1}


async def test_launches_are_a_wallets_own_coins(reader, sandbox, stage):
    dev = stage.wallet()
    first = stage.launch(dev, "ONE")
    stage.wait(60)
    create_mint(sandbox, creator=dev, decimals=0, supply=1)
    create_mint(sandbox, holder=dev)
    second = stage.launch(dev, "TWO")
    assert [launch.token for launch in await reader.launches_by(dev)] == [second, first]


def failing_after_two_transactions():
    served = set()

    def alter(call, reply):
        if call["method"] == "getTransactionsForAddress":
            reply["error"] = {"code": -32601, "message": "no"}
        if call["method"] == "getTransaction":
            served.add(call["params"][0])
            return refusal(call) if len(served) > 2 else None
        return None

    return Node(alter)


async def test_a_hub_is_not_judged_by_a_sample_that_an_outage_cut_short(stage):
    wallet = stage.wallet(stage.exchange)
    stage.wallet(stage.exchange)
    async with solana_sources(http=failing_after_two_transactions()) as sources:
        assert isinstance((await solana_reader(sources).funding([wallet]))[wallet], Unread)


async def test_launches_that_an_outage_cut_short_are_unread(stage):
    dev = stage.wallet()
    for symbol in ("ONE", "TWO", "SIX"):
        stage.launch(dev, symbol)
    async with solana_sources(http=failing_after_two_transactions()) as sources:
        with pytest.raises(UnreadableError):
            await solana_reader(sources).launches_by(dev)
