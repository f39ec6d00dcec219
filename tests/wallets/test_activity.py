import re

import httpx
import pytest

from tests.sandbox import misuse as stories
from tests.support import evm_provider as provider
from tests.support.evm import evm_sandbox, unlimited_node
from tests.support.evm_index import KEY, Explorer, Index, indexed_config
from tests.support.solana import Node, refusal, solana_sandbox
from tests.wallets.payments import WORLDS, World, world_of
from tick.domain.activity import TOO_ACTIVE, TransferKind, WalletTransfer
from tick.domain.quote import NATIVE
from tick.domain.unread import Unread
from tick.sandbox.evm.chain import DOLLAR
from tick.sandbox.evm.client import ETHER
from tick.sandbox.solana.instructions import instruction

pytestmark = pytest.mark.anyio
every_world = pytest.mark.parametrize("name", WORLDS)


def legs(activity):
    return [leg for tx in activity.transactions for leg in tx.transfers]


def indexed():
    return World(world_of("evm").stage, indexed_config(), {"blockscout_api_key": KEY})


@every_world
@unlimited_node
async def test_it_has_every_asset_with_its_counterparty_and_signer(name):
    world = world_of(name)
    story = stories.drained_by_a_grant(world.stage)
    friend = world.stage.address()
    world.stage.pay_coin(story.wallet, friend, 300)
    activity = await world.activity(story.wallet)
    exchange = world.stage.exchange
    assert not activity.gaps
    assert [(leg.asset == NATIVE, leg.is_inflow, leg.counterparty) for leg in legs(activity)] == [
        (True, True, exchange),
        (False, True, exchange),
        (False, False, story.other),
        (True, False, friend),
    ]
    assert legs(activity)[2].amount == stories.DOLLARS * DOLLAR
    funded, _, taken, paid = (tx.signer for tx in activity.transactions)
    assert (funded, paid) == (exchange, story.wallet)
    assert taken not in (None, story.wallet)


@every_world
async def test_a_swap_is_a_trade_with_both_its_sides(name):
    world = world_of(name)
    story = stories.swapped_everything(world.stage)
    swap = (await world.activity(story.wallet)).transactions[-1]
    assert {(leg.asset, leg.is_inflow, leg.is_trade) for leg in swap.transfers} == {
        (NATIVE, False, True),
        (story.other, True, True),
    }


@every_world
@unlimited_node
async def test_a_window_counts_back_from_the_head(name):
    world = world_of(name)
    wallet, friend = stories.owner(world.stage), world.stage.address()
    world.stage.wait(7_200)
    world.stage.pay(wallet, friend, 10)
    activity = await world.activity(wallet, seconds=3_600)
    assert [leg.counterparty for leg in legs(activity)] == [friend]
    assert (activity.now - activity.since, activity.gaps) == (3_600, [])


async def test_a_sale_shows_the_coin_that_a_contract_paid():
    world, sandbox = world_of("evm"), evm_sandbox()
    story = stories.swapped_everything(world.stage)
    held = sandbox.call(story.other, "balanceOf(address)", "uint256", story.wallet)
    [_, proceeds] = sandbox.call(
        sandbox.v2.router,
        "getAmountsOut(uint256,address[])",
        "uint256[]",
        held,
        [story.other, sandbox.wrapped_native],
    )
    sandbox.v2.sell(story.other, held, story.wallet)
    sale = (await world.activity(story.wallet)).transactions[-1]
    assert {(leg.asset, leg.amount, leg.is_inflow, leg.is_trade) for leg in sale.transfers} == {
        (NATIVE, proceeds, True, True),
        (story.other, held, False, True),
    }


async def test_coin_from_a_bridge_is_found_by_a_plain_node_and_by_the_index():
    world, sandbox = world_of("evm"), evm_sandbox()
    wallet, bridge = world.stage.address(), world.stage.bridge
    world.stage.pay_coin(world.stage.exchange, bridge, 4_000)
    sandbox.send(bridge, "release(address,uint256)", wallet, ETHER)
    explorer = Explorer(provider.node(provider.no_old_state))
    for activity in (await world.activity(wallet), await indexed().activity(wallet, explorer)):
        assert legs(activity) == [WalletTransfer(NATIVE, ETHER, True, bridge)]


@unlimited_node
async def test_a_node_without_old_state_says_that_the_coin_was_not_read():
    world = world_of("evm")
    story = stories.emptied(world.stage)
    activity = await world.activity(story.wallet, provider.node(provider.no_old_state))
    [gap] = activity.gaps
    assert (gap.part, gap.until) == (TransferKind.COIN, activity.now)
    assert "BLOCKSCOUT_API_KEY" in gap.unread.remedy
    assert [leg.amount for leg in legs(activity)] == [stories.DOLLARS * DOLLAR] * 2


@unlimited_node
async def test_without_old_state_the_nonce_shows_how_far_back_payments_of_coin_are_known():
    world, pruned = world_of("evm"), provider.node(provider.no_old_state)
    wallet = stories.owner(world.stage)
    world.stage.buy(wallet, 100)
    world.stage.take(wallet, world.stage.address(), 1)
    activity = await world.activity(wallet, pruned)
    assert [gap.part for gap in activity.gaps] == [TransferKind.COIN_IN]
    assert [leg.amount for leg in legs(activity) if leg.asset == NATIVE] == [ETHER // 20]

    world.stage.pay_coin(wallet, world.stage.address(), 10)
    world.stage.wait(3_600)
    world.stage.pay(wallet, world.stage.address(), 10)
    world.stage.wait(3_600)
    activity = await world.activity(wallet, provider.node(provider.no_old_state))
    assert (
        activity.gap_in(TransferKind.COIN_OUT).until
        == activity.transactions[-1].time
        < activity.now
    )


@unlimited_node
async def test_a_node_without_logs_says_that_tokens_were_not_read():
    world = world_of("evm")
    activity = await world.activity(stories.owner(world.stage), provider.node(provider.no_logs))
    assert {gap.part for gap in activity.gaps} == {TransferKind.TOKENS_IN, TransferKind.TOKENS_OUT}
    assert [leg.asset for leg in legs(activity)] == [NATIVE]


@unlimited_node
async def test_the_index_gives_what_an_archive_node_does():
    world = world_of("evm")
    story = stories.paid_a_lookalike(world.stage)
    world.stage.buy(story.wallet, 100)
    world.stage.forge(story.other, story.wallet, 1, times=120)
    poor = provider.node(provider.no_logs, provider.no_old_state)
    by_index = await indexed().activity(story.wallet, Explorer(poor))
    assert not by_index.gaps
    assert by_index.transactions == (await world.activity(story.wallet)).transactions


async def test_a_status_that_tick_does_not_know_is_a_gap_in_the_coin_alone():
    class Odd(Explorer):
        async def handle_async_request(self, request):
            reply = await super().handle_async_request(request)
            body = re.sub(rb'"status": ?"ok"', b'"status": "novel"', await reply.aread())
            return httpx.Response(reply.status_code, content=body)

    wallet = stories.owner(world_of("evm").stage)
    poor = provider.node(provider.no_logs, provider.no_old_state)
    activity = await indexed().activity(wallet, Odd(poor))
    assert [gap.part for gap in activity.gaps] == [TransferKind.COIN]
    assert [leg.asset == NATIVE for leg in legs(activity)] == [False]


@unlimited_node
async def test_the_node_answers_where_the_index_refuses():
    world = world_of("evm")
    wallet = stories.owner(world.stage)
    refusing = Index(provider.node(), {}, httpx.Response(401, json={"error": "bad key"}))
    activity = await indexed().activity(wallet, refusing)
    assert (len(activity.transactions), activity.gaps) == (2, [])


async def test_a_transfer_whose_signer_cannot_be_read_is_a_gap():
    world = world_of("evm")
    story = stories.drained_by_a_grant(world.stage)
    forgetful = provider.node(
        lambda call: {"result": None} if call["method"] == "eth_getTransactionReceipt" else None
    )
    activity = await world.activity(story.wallet, forgetful)
    assert activity.gap_in(TransferKind.TOKENS_OUT).until == activity.now
    assert all(leg.is_inflow for leg in legs(activity))


@unlimited_node
async def test_a_flood_of_incoming_transfers_does_not_hide_what_left():
    world = world_of("evm")
    story = stories.drained_by_a_grant(world.stage)
    for _ in range(3):
        world.stage.forge(world.stage.address(), story.wallet, 1, times=4_000)
    activity = await world.activity(story.wallet)
    assert [(gap.part, gap.unread) for gap in activity.gaps] == [
        (TransferKind.TOKENS_IN, TOO_ACTIVE)
    ]
    assert story.other in {leg.counterparty for leg in legs(activity)}


async def test_a_closed_token_account_still_shows_what_it_was_sent():
    world, sandbox = world_of("solana"), solana_sandbox()
    stage, wallet = world.stage, stories.owner(world.stage)
    usdc, account = stage.usdc, stage.usdc.account_of(wallet)
    sandbox.send(usdc.transfer(stage.exchange, wallet, 7 * DOLLAR), payer=stage.exchange)
    stage.pay(wallet, stage.address(), stories.DOLLARS + 7)
    keys = (account, wallet, wallet)
    sandbox.send(instruction(usdc.program, b"\x09", *keys, write=keys, sign=[wallet]), payer=wallet)
    activity = await world.activity(wallet)
    assert WalletTransfer(usdc.address, 7 * DOLLAR, True, stage.exchange) in legs(activity)
    assert not activity.gaps


async def test_a_solana_node_that_fails_midway_leaves_a_gap_or_nothing():
    world = world_of("solana")
    story = stories.emptied(world.stage)
    oldest = (await world.activity(story.wallet)).transactions[0]

    def failing(signatures):
        def alter(call, reply):
            if call["method"] == "getTransactionsForAddress":
                return refusal(call) | {"error": {"code": -32601, "message": "Method not found"}}
            is_lost = call["method"] == "getTransaction" and signatures(call["params"][0])
            return refusal(call) if is_lost else None

        return Node(alter)

    activity = await world.activity(story.wallet, failing(oldest.transaction.__eq__))
    assert (activity.gap_in().until, len(activity.transactions)) == (oldest.time, 3)
    assert isinstance(await world.activity(story.wallet, failing(bool)), Unread)
