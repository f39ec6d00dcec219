import re

import httpx
import pytest

from tests.sandbox import misuse
from tests.support import evm_provider as provider
from tests.support.evm import evm_sandbox, unlimited_node
from tests.support.evm_index import KEY, Explorer, Index, indexed_config
from tests.support.solana import Node, refusal, solana_sandbox
from tests.wallets.payments import CHAINS_AND_PLANS, ChainFixture, fixture_for
from tick.domain.activity import TOO_ACTIVE, TransferKind, WalletTransfer
from tick.domain.quote import NATIVE
from tick.domain.unread import Unread
from tick.sandbox.evm.chain import DOLLAR
from tick.sandbox.evm.client import ETHER
from tick.sandbox.solana.instructions import instruction

pytestmark = pytest.mark.anyio
on_every_chain = pytest.mark.parametrize("name", CHAINS_AND_PLANS)


def legs(activity):
    return [leg for tx in activity.transactions for leg in tx.transfers]


def indexed():
    return ChainFixture(fixture_for("evm").builder, indexed_config(), {"blockscout_api_key": KEY})


@on_every_chain
@unlimited_node
async def test_it_has_every_asset_with_its_counterparty_and_signer(name):
    chain_fixture = fixture_for(name)
    scenario = misuse.drained_by_a_grant(chain_fixture.builder)
    friend = chain_fixture.builder.address()
    chain_fixture.builder.pay_coin(scenario.wallet, friend, 300)
    activity = await chain_fixture.activity(scenario.wallet)
    exchange = chain_fixture.builder.exchange
    assert not activity.gaps
    assert [(leg.asset == NATIVE, leg.is_inflow, leg.counterparty) for leg in legs(activity)] == [
        (True, True, exchange),
        (False, True, exchange),
        (False, False, scenario.other),
        (True, False, friend),
    ]
    assert legs(activity)[2].amount == misuse.DOLLARS * DOLLAR
    funded, _, taken, paid = (tx.signer for tx in activity.transactions)
    assert (funded, paid) == (exchange, scenario.wallet)
    assert taken not in (None, scenario.wallet)


@on_every_chain
async def test_a_swap_is_a_trade_with_both_its_sides(name):
    chain_fixture = fixture_for(name)
    scenario = misuse.swapped_everything(chain_fixture.builder)
    swap = (await chain_fixture.activity(scenario.wallet)).transactions[-1]
    assert {(leg.asset, leg.is_inflow, leg.is_trade) for leg in swap.transfers} == {
        (NATIVE, False, True),
        (scenario.other, True, True),
    }


@on_every_chain
@unlimited_node
async def test_a_window_counts_back_from_the_head(name):
    chain_fixture = fixture_for(name)
    wallet, friend = misuse.owner(chain_fixture.builder), chain_fixture.builder.address()
    chain_fixture.builder.wait(7_200)
    chain_fixture.builder.pay(wallet, friend, 10)
    activity = await chain_fixture.activity(wallet, seconds=3_600)
    assert [leg.counterparty for leg in legs(activity)] == [friend]
    assert (activity.now - activity.since, activity.gaps) == (3_600, [])


async def test_a_sale_shows_the_coin_that_a_contract_paid():
    chain_fixture, sandbox = fixture_for("evm"), evm_sandbox()
    scenario = misuse.swapped_everything(chain_fixture.builder)
    held = sandbox.call(scenario.other, "balanceOf(address)", "uint256", scenario.wallet)
    [_, proceeds] = sandbox.call(
        sandbox.v2.router,
        "getAmountsOut(uint256,address[])",
        "uint256[]",
        held,
        [scenario.other, sandbox.wrapped_native],
    )
    sandbox.v2.sell(scenario.other, held, scenario.wallet)
    sale = (await chain_fixture.activity(scenario.wallet)).transactions[-1]
    assert {(leg.asset, leg.amount, leg.is_inflow, leg.is_trade) for leg in sale.transfers} == {
        (NATIVE, proceeds, True, True),
        (scenario.other, held, False, True),
    }


async def test_coin_from_a_bridge_is_found_by_a_plain_node_and_by_the_index():
    chain_fixture, sandbox = fixture_for("evm"), evm_sandbox()
    wallet, bridge = chain_fixture.builder.address(), chain_fixture.builder.bridge
    chain_fixture.builder.pay_coin(chain_fixture.builder.exchange, bridge, 4_000)
    sandbox.send(bridge, "release(address,uint256)", wallet, ETHER)
    explorer = Explorer(provider.node(provider.no_old_state))
    for activity in (
        await chain_fixture.activity(wallet),
        await indexed().activity(wallet, explorer),
    ):
        assert legs(activity) == [WalletTransfer(NATIVE, ETHER, True, bridge)]


@unlimited_node
async def test_a_node_without_old_state_says_that_the_coin_was_not_read():
    chain_fixture = fixture_for("evm")
    scenario = misuse.emptied(chain_fixture.builder)
    activity = await chain_fixture.activity(scenario.wallet, provider.node(provider.no_old_state))
    [gap] = activity.gaps
    assert (gap.kind, gap.until) == (TransferKind.COIN, activity.now)
    assert "BLOCKSCOUT_API_KEY" in gap.unread.remedy
    assert [leg.amount for leg in legs(activity)] == [misuse.DOLLARS * DOLLAR] * 2


@unlimited_node
async def test_without_old_state_the_nonce_shows_how_far_back_payments_of_coin_are_known():
    chain_fixture, pruned = fixture_for("evm"), provider.node(provider.no_old_state)
    wallet = misuse.owner(chain_fixture.builder)
    chain_fixture.builder.buy(wallet, 100)
    chain_fixture.builder.take(wallet, chain_fixture.builder.address(), 1)
    activity = await chain_fixture.activity(wallet, pruned)
    assert [gap.kind for gap in activity.gaps] == [TransferKind.COIN_IN]
    assert [leg.amount for leg in legs(activity) if leg.asset == NATIVE] == [ETHER // 20]

    chain_fixture.builder.pay_coin(wallet, chain_fixture.builder.address(), 10)
    chain_fixture.builder.wait(3_600)
    chain_fixture.builder.pay(wallet, chain_fixture.builder.address(), 10)
    chain_fixture.builder.wait(3_600)
    activity = await chain_fixture.activity(wallet, provider.node(provider.no_old_state))
    assert (
        activity.gap_in(TransferKind.COIN_OUT).until
        == activity.transactions[-1].time
        < activity.now
    )


@unlimited_node
async def test_a_node_without_logs_says_that_tokens_were_not_read():
    chain_fixture = fixture_for("evm")
    activity = await chain_fixture.activity(
        misuse.owner(chain_fixture.builder), provider.node(provider.no_logs)
    )
    assert {gap.kind for gap in activity.gaps} == {TransferKind.TOKENS_IN, TransferKind.TOKENS_OUT}
    assert [leg.asset for leg in legs(activity)] == [NATIVE]


@unlimited_node
async def test_the_index_gives_what_an_archive_node_does():
    chain_fixture = fixture_for("evm")
    scenario = misuse.paid_a_lookalike(chain_fixture.builder)
    chain_fixture.builder.buy(scenario.wallet, 100)
    chain_fixture.builder.forge(scenario.other, scenario.wallet, 1, times=120)
    poor = provider.node(provider.no_logs, provider.no_old_state)
    by_index = await indexed().activity(scenario.wallet, Explorer(poor))
    assert not by_index.gaps
    assert by_index.transactions == (await chain_fixture.activity(scenario.wallet)).transactions


async def test_a_status_that_tick_does_not_know_is_a_gap_in_the_coin_alone():
    class Odd(Explorer):
        async def handle_async_request(self, request):
            reply = await super().handle_async_request(request)
            body = re.sub(rb'"status": ?"ok"', b'"status": "novel"', await reply.aread())
            return httpx.Response(reply.status_code, content=body)

    wallet = misuse.owner(fixture_for("evm").builder)
    poor = provider.node(provider.no_logs, provider.no_old_state)
    activity = await indexed().activity(wallet, Odd(poor))
    assert [gap.kind for gap in activity.gaps] == [TransferKind.COIN]
    assert [leg.asset == NATIVE for leg in legs(activity)] == [False]


@unlimited_node
async def test_the_node_answers_where_the_index_refuses():
    chain_fixture = fixture_for("evm")
    wallet = misuse.owner(chain_fixture.builder)
    refusing = Index(provider.node(), {}, httpx.Response(401, json={"error": "bad key"}))
    activity = await indexed().activity(wallet, refusing)
    assert (len(activity.transactions), activity.gaps) == (2, [])


async def test_a_transfer_whose_signer_cannot_be_read_is_a_gap():
    chain_fixture = fixture_for("evm")
    scenario = misuse.drained_by_a_grant(chain_fixture.builder)
    forgetful = provider.node(
        lambda call: {"result": None} if call["method"] == "eth_getTransactionReceipt" else None
    )
    activity = await chain_fixture.activity(scenario.wallet, forgetful)
    assert activity.gap_in(TransferKind.TOKENS_OUT).until == activity.now
    assert all(leg.is_inflow for leg in legs(activity))


@unlimited_node
async def test_a_flood_of_incoming_transfers_does_not_hide_what_left():
    chain_fixture = fixture_for("evm")
    scenario = misuse.drained_by_a_grant(chain_fixture.builder)
    for _ in range(3):
        chain_fixture.builder.forge(
            chain_fixture.builder.address(), scenario.wallet, 1, times=4_000
        )
    activity = await chain_fixture.activity(scenario.wallet)
    assert [(gap.kind, gap.unread) for gap in activity.gaps] == [
        (TransferKind.TOKENS_IN, TOO_ACTIVE)
    ]
    assert scenario.other in {leg.counterparty for leg in legs(activity)}


async def test_a_closed_token_account_still_shows_what_it_was_sent():
    chain_fixture, sandbox = fixture_for("solana"), solana_sandbox()
    builder, wallet = chain_fixture.builder, misuse.owner(chain_fixture.builder)
    usdc, account = builder.usdc, builder.usdc.account_of(wallet)
    sandbox.send(usdc.transfer(builder.exchange, wallet, 7 * DOLLAR), payer=builder.exchange)
    builder.pay(wallet, builder.address(), misuse.DOLLARS + 7)
    keys = (account, wallet, wallet)
    sandbox.send(instruction(usdc.program, b"\x09", *keys, write=keys, sign=[wallet]), payer=wallet)
    activity = await chain_fixture.activity(wallet)
    assert WalletTransfer(usdc.address, 7 * DOLLAR, True, builder.exchange) in legs(activity)
    assert not activity.gaps


async def test_a_solana_node_that_fails_midway_leaves_a_gap_or_nothing():
    chain_fixture = fixture_for("solana")
    scenario = misuse.emptied(chain_fixture.builder)
    oldest = (await chain_fixture.activity(scenario.wallet)).transactions[0]

    def failing(signatures):
        def alter(call, reply):
            if call["method"] == "getTransactionsForAddress":
                return refusal(call) | {"error": {"code": -32601, "message": "Method not found"}}
            is_lost = call["method"] == "getTransaction" and signatures(call["params"][0])
            return refusal(call) if is_lost else None

        return Node(alter)

    activity = await chain_fixture.activity(scenario.wallet, failing(oldest.transaction.__eq__))
    assert (activity.gap_in().until, len(activity.transactions)) == (oldest.time, 3)
    assert isinstance(await chain_fixture.activity(scenario.wallet, failing(bool)), Unread)
