"""Who counts as an owner, on facts that any chain gives."""

from dataclasses import replace
from decimal import Decimal

import pytest

from evals.launches.fixture import COIN, SUPPLY, LaunchFixture, percent
from evals.launches.reader import FixtureReader
from tests.support.environment import check_of
from tests.support.launch_scene import Scene, failing, run
from tick.domain.holders import HolderKind
from tick.domain.liquidity import Custody, LpStake

pytestmark = pytest.mark.anyio


def outcome(result, check_id="concentration"):
    check = check_of(result, check_id)
    return check.severity or check.status, check.confidence


def with_stakes(number, *stakes):
    """A paper chain on which that pool is held so."""

    class Held(FixtureReader):
        async def liquidity(self):
            read = await super().liquidity()
            pools = list(read.pools)
            pools[number] = replace(pools[number], stakes=stakes)
            return replace(read, pools=tuple(pools))

    return Held


def two_pools(second):
    scene = Scene(kept=second + 1)
    scene.open_pool(scene.dev, percent(second), COIN)
    return scene


@pytest.mark.parametrize(
    ("custody", "expected"),
    [
        (Custody.WITHDRAWABLE, ("caution", "proven")),
        (Custody.UNKNOWN_CONTRACT, ("caution", "possible")),
        (Custody.LOCKED, ("clear", None)),
        (None, ("unknown", None)),
    ],
)
async def test_a_second_pool_is_whose_liquidity_it_is(custody, expected):
    scene = two_pools(60)
    stakes = [LpStake(custody, Decimal(100), scene.wallet())] if custody else []
    assert outcome(await run("token_holders", scene, with_stakes(1, *stakes))) == expected


async def test_parked_supply_is_added_to_its_providers_balance_in_every_figure():
    scene = two_pools(60)
    paper = with_stakes(1, LpStake(Custody.WITHDRAWABLE, Decimal(50), scene.dev))
    figures = (await run("token_holders", scene, paper)).figures
    keys = ("top10_share", "top10_linked_share", "top10_in_pools")
    assert [figures[key].display for key in keys] == ["31%", "31%", "30%"]


@pytest.mark.parametrize(("parked", "expected"), [(8, "clear"), (20, "caution"), (40, "caution")])
async def test_what_the_dev_parked_is_still_the_devs(parked, expected):
    scene = two_pools(parked)
    paper = with_stakes(1, LpStake(Custody.WITHDRAWABLE, Decimal(100), scene.dev))
    assert outcome(await run("dev_check", scene, paper), "dev")[0] == expected


async def test_the_main_pool_and_a_small_unread_one_change_nothing():
    scene = two_pools(5)
    own = LpStake(Custody.WITHDRAWABLE, Decimal(100), scene.dev)
    for paper in with_stakes(0, own), with_stakes(1):
        assert outcome(await run("token_holders", scene, paper)) == ("clear", None)


async def test_a_second_pool_does_not_clear_while_the_pools_are_unread():
    scene = two_pools(45)
    scene.buyers(10)
    scene.wait(40 * 86_400)
    assert outcome(await run("token_holders", scene, failing("liquidity"))) == ("unknown", None)


def foreign_market(*, sellers, dev_funds=True):
    """A contract with 85% of the supply beside a real pool. Ten wallets get tokens from it."""
    scene = Scene(kept=85)
    market = scene.address(HolderKind.CONTRACT)
    if not dev_funds:
        scene.give(scene.dev, None, 85)
    scene.give(scene.dev if dev_funds else None, market, 85)
    buyers = [scene.give(market, scene.wallet(), 0.4) for _ in range(10)]
    for buyer in buyers[:sellers]:
        scene.give(buyer, market, 0.3)
    return scene, market


async def test_a_contract_that_many_buy_from_and_sell_to_is_no_proven_owner_and_clears_nothing():
    scene, market = foreign_market(sellers=4)
    result = await run("token_report", scene)
    assert [outcome(result, each) for each in ("concentration", "dev")] == [("unknown", None)] * 2
    kinds = {row["address"].value: row["kind"] for row in result.data["holders"]}
    assert kinds[market] == "possible market"


async def test_buys_on_an_unread_market_could_be_a_bundle():
    scene, market = foreign_market(sellers=4, dev_funds=False)
    for check_id in ("bundle", "wash"):
        assert outcome(await run(f"{check_id}_check", scene), check_id) == ("unknown", None)
    scene.buyers(1)
    assert outcome(await run("bundle_check", scene), "bundle") == ("clear", None)
    for _ in range(3):
        scene.give(market, scene.wallet(scene.dev), 10)
    assert outcome(await run("bundle_check", scene), "bundle") == ("unknown", None)


async def test_a_market_that_the_decoder_saw_trades_in_is_no_owner():
    scene = Scene(kept=85)
    scene.kinds[scene.open_pool(scene.dev, percent(85), COIN).address] = HolderKind.CONTRACT
    for wallet in (scene.wallet() for _ in range(3)):
        scene.sell(wallet, scene.buy(wallet, percent(0.1), pool=1), pool=1)
    assert outcome(await run("token_holders", scene)) == ("unknown", None)


async def test_a_finding_that_rests_on_any_other_contract_is_only_possible():
    result = await run("token_report", foreign_market(sellers=0)[0])
    for check_id in ("concentration", "dev"):
        assert outcome(result, check_id) == ("high", "possible")


async def test_a_contract_that_wallets_pay_into_and_withdraw_from_is_no_market():
    scene = Scene(kept=85)
    vault = scene.give(scene.dev, scene.address(HolderKind.CONTRACT), 85)
    for wallet in scene.buyers(*[0.5] * 5):
        scene.give(vault, scene.give(scene.give(wallet, vault, 0.5), wallet, 0.2), 0.2)
    assert outcome(await run("token_holders", scene)) == ("high", "possible")


async def test_without_any_pool_the_largest_contract_may_be_a_new_curve():
    fixture = LaunchFixture()
    fixture.create(dev := fixture.wallet())
    fixture.transfer(dev, fixture.address(HolderKind.CONTRACT), SUPPLY)
    result = await run("token_report", fixture)
    assert [outcome(result, each) for each in ("concentration", "dev")] == [("unknown", None)] * 2


async def test_a_pool_among_the_holders_that_could_not_be_read():
    scene = Scene(kept=60)
    scene.give(scene.dev, scene.address(HolderKind.POOL), 60)
    assert outcome(await run("token_holders", scene)) == ("unknown", None)
