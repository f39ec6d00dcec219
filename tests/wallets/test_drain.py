from decimal import Decimal
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.sandbox import misuse as stories
from tests.sandbox.sellers.evm import EvmMarket
from tests.sandbox.sellers.scenarios import funded
from tests.support import evm_provider as provider
from tests.support.evm import evm_entry, evm_sandbox, unlimited_node
from tests.wallets.payments import WORLDS, World, world_of
from tick.chains.evm.history.transfer_logs import as_topic
from tick.chains.evm.rpc.abi import Event
from tick.domain.activity import Activity, PartyKind, WalletTransaction, WalletTransfer
from tick.domain.figure import METHOD
from tick.tools.wallet.rules.drain import LossKind, losses, outflows_to_strangers
from tick.tools.wallet.rules.drain_check import DRAIN_ADVICE

pytestmark = pytest.mark.anyio
every_world = pytest.mark.parametrize("name", WORLDS)
TWINS = {
    "an exchange": lambda stage: stories.emptied(stage, stage.exchange),
    "a deposit address": stories.emptied_to_a_deposit_address,
    "a bridge": lambda stage: stories.emptied(stage, stage.bridge),
    "an old payee": stories.emptied_to_an_old_payee,
    "a trial payment": stories.emptied_after_a_trial_payment,
    "a swap": stories.swapped_everything,
    "a subscription": partial(stories.drained_by_a_grant, usd=50),
    "gas spent hours later": partial(stories.swept, delay=7_200),
    "gas forwarded to an exchange": lambda stage: stories.swept(stage, stage.exchange),
}


async def drain_of(world, story, http=None):
    return (await world.misuse(story.wallet, http))[1]


@every_world
async def test_value_taken_by_a_stranger_is_high_and_comes_with_the_advice(name):
    world = world_of(name)
    story = stories.drained_by_a_grant(world.stage)
    drain = await drain_of(world, story)
    assert (drain.severity, drain.confidence) == ("high", "proven")
    assert drain.figures["drained_to"].value == story.other
    assert Decimal(drain.figures["drained_usd"].value) == stories.DOLLARS
    assert 82 < Decimal(drain.figures["drained_share"].value) < 85
    assert drain.summary.endswith(DRAIN_ADVICE.text)


@every_world
@unlimited_node
async def test_swept_gas_is_high(name):
    world = world_of(name)
    story = stories.swept(world.stage)
    drain = await drain_of(world, story)
    assert (drain.severity, drain.figures["swept_to"].value) == ("high", story.other)


@every_world
async def test_a_signed_move_to_a_new_wallet_is_a_caution_until_gas_follows_it(name):
    world, stage = world_of(name), world_of(name).stage
    story = stories.emptied(stage)
    stage.pay_coin(story.wallet, story.other)
    assert (await drain_of(world, story)).severity == "caution"
    stage.wait(3_600)
    stage.pay_coin(stage.exchange, story.wallet, 8)
    stage.pay_coin(story.wallet, story.other)
    assert (await drain_of(world, story)).severity == "high"


@every_world
async def test_a_large_first_part_is_no_trial_payment(name):
    world = world_of(name)
    story = stories.Story(stories.owner(world.stage), world.stage.address())
    for usd in (2_400, 2_600):
        world.stage.pay(story.wallet, story.other, usd)
    drain = await drain_of(world, story)
    assert (drain.severity, drain.figures["drained_usd"].value) == ("caution", "5000")


@every_world
@pytest.mark.parametrize(
    ("parts", "severity"),
    [([4_200], "caution"), ([2_400], None), ([1_400] * 3, None), ([2_500] * 2, "caution")],
)
async def test_a_signed_move_counts_from_most_to_one_or_nearly_all_to_several(
    name, parts, severity
):
    world = world_of(name)
    story = stories.Story(stories.owner(world.stage), world.stage.address())
    for usd in parts:
        world.stage.pay(story.wallet, world.stage.address(), usd)
    assert (await drain_of(world, story)).severity == severity


@every_world
@pytest.mark.parametrize(
    ("paid", "days", "severity"), [(5, 0, "high"), (5, 2, "high"), (1_000, 2, None)]
)
async def test_a_small_fee_does_not_excuse_what_its_payee_takes(name, paid, days, severity):
    world, stage = world_of(name), world_of(name).stage
    story = stories.Story(stories.owner(stage), stage.address())
    stage.pay(story.wallet, story.other, paid)
    stage.wait(days * 86_400 + 1)
    stage.take(story.wallet, story.other, 4_000)
    assert (await drain_of(world, story)).severity == severity


@unlimited_node
async def test_x402_payments_through_permit2_are_the_wallets_own():
    market = EvmMarket(evm_sandbox(), permit2=True)
    [buyer] = funded(market, market.exchange, 1, 20_000)
    market.pay(buyer, market.wallet(), 8_000)
    world = World(market, {"chains": {"sandbox": evm_entry() | market.config}})
    assert (await world.misuse(buyer))[1].status == "clear"


@every_world
async def test_an_unsigned_move_to_a_contract_is_a_caution(name):
    world = world_of(name)
    story = stories.drained_by_a_grant(world.stage, world.stage.bridge)
    assert (await drain_of(world, story)).severity == "caution"


async def test_everything_signed_away_in_one_transaction_is_high():
    world = world_of("solana")
    story = stories.Story(stories.owner(world.stage), world.stage.address())
    world.stage.sign_all_away(story.wallet, story.other)
    drain = await drain_of(world, story)
    assert (drain.severity, drain.confidence) == ("high", "possible")


@pytest.mark.parametrize("name", ["evm", "helius"])
@pytest.mark.parametrize("twin", TWINS)
@unlimited_node
async def test_an_owners_own_business_is_no_drain(name, twin):
    world = world_of(name)
    assert (await drain_of(world, TWINS[twin](world.stage))).status == "clear"


async def test_a_payee_is_not_plainly_called_new_where_earlier_payments_are_unread():
    world = world_of("evm")
    drain = await drain_of(world, stories.emptied_to_an_old_payee(world.stage))
    assert (drain.severity, drain.confidence) == ("caution", "possible")
    assert "may be an old payee" in drain.summary


@unlimited_node
async def test_a_counterfeits_claim_of_a_loss_is_no_drain():
    world = world_of("evm")
    story = stories.Story(stories.owner(world.stage), world.stage.address())
    world.stage.forge(story.wallet, story.other, 10**6)
    assert (await drain_of(world, story)).status == "clear"


async def test_a_node_that_hides_the_coin_finds_a_theft_and_clears_nobody():
    world = world_of("evm")
    for story, status in ((stories.drained_by_a_grant, "found"), (stories.swept, "unknown")):
        planted = story(world.stage)
        drain = await drain_of(world, planted, provider.node(provider.no_old_state))
        assert drain.status == status


async def test_a_stolen_token_is_valued_though_the_wallet_has_none_left():
    world, sandbox = world_of("evm"), evm_sandbox()
    bought, thief = stories.swapped_everything(world.stage), sandbox.new_wallet()
    wallet, token = bought.wallet, bought.other
    held = sandbox.call(token, "balanceOf(address)", "uint256", wallet)
    sandbox.send(token, "approve(address,uint256)", thief, held, sender=wallet)
    sandbox.send(token, "transferFrom(address,address,uint256)", wallet, thief, held, sender=thief)
    drain = await drain_of(world, bought)
    assert drain.severity == "high"
    assert 900 < Decimal(drain.figures["drained_usd"].value) < 1_000


async def test_forged_transfers_cannot_bury_a_theft():
    world = world_of("evm")
    story = stories.drained_by_a_grant(world.stage)
    for _ in range(3):
        world.stage.forge(story.wallet, world.stage.address(), 1, times=3_500)
    assert (await drain_of(world, story)).severity == "high"


@pytest.mark.parametrize(("by_the_token", "severity"), [(True, "caution"), (False, "high")])
async def test_a_gasless_payment_is_signed_only_if_the_token_says_so(by_the_token, severity):
    world, sandbox = world_of("evm"), evm_sandbox()
    story = stories.drained_by_a_grant(world.stage)
    used = Event("AuthorizationUsed(address,bytes32)").topic
    topics = ["0x" + topic.hex() for topic in (used, as_topic(story.wallet), bytes(32))]

    def authorized(call):
        if call["method"] != "eth_getTransactionReceipt":
            return None
        receipt = sandbox.rpc(call["method"], *call["params"])
        emitter = sandbox.stablecoin if by_the_token else story.other
        claims = [log | {"address": emitter, "topics": topics} for log in receipt["logs"][:1]]
        return {"result": receipt | {"logs": claims + receipt["logs"]}}

    assert (await drain_of(world, story, provider.node(authorized))).severity == severity


async def test_a_theft_is_not_cleared_by_coin_that_came_later_and_unseen():
    world = world_of("evm")
    story = stories.drained_by_a_grant(world.stage)
    world.stage.pay_coin(world.stage.exchange, story.wallet, 500_000)
    world.stage.wait(60)
    assert (await drain_of(world, story)).severity == "high"
    unseen = await drain_of(world, story, provider.node(provider.no_old_state))
    assert unseen.status == "unknown"


_LEGS = st.builds(
    WalletTransfer,
    st.sampled_from("xy"),
    st.integers(0, 10**4),
    st.booleans(),
    st.sampled_from("abc"),
)


@given(st.lists(st.tuples(st.integers(0, 10**6), _LEGS)), st.integers(0, 10**4))
def test_plain_signed_payments_are_never_more_than_a_move_of_what_there_was(moves, held):
    transactions = [
        WalletTransaction(str(number), number, time, [leg], "wallet")
        for number, (time, leg) in enumerate(sorted(moves, key=lambda move: move[0]))
    ]
    activity = Activity("wallet", METHOD, 10**6, 0, transactions)
    outflows = outflows_to_strangers(activity, lambda leg: Decimal(leg.amount), Decimal(held))
    for loss in losses(outflows, dict.fromkeys("abc", PartyKind.WALLET)):
        assert loss.kind is LossKind.SIGNED
        assert 0 < loss.share <= 100
    assert not losses(outflows, dict.fromkeys("abc", PartyKind.EXCHANGE))
