import pytest

from evals.launches.fixture import COIN, START, percent
from tests.support.launch_scene import Scene, failing, judged

pytestmark = pytest.mark.anyio


def churn(scene, buyer, seller, trips, pause=30):
    for _ in range(trips):
        scene.buy(buyer, percent(1))
        scene.wait(pause)
        scene.sell(seller, percent(1))
        scene.wait(pause)


@pytest.mark.parametrize(
    ("trips", "others", "outcome"),
    [(2, 1, "clear"), (3, 18, "clear"), (3, 17, "caution"), (3, 4, "caution"), (3, 3.9, "high")],
)
async def test_levels(trips, others, outcome):
    scene = Scene()
    scene.buyers(others)
    wallet = scene.wallet()
    churn(scene, wallet, wallet, trips)
    assert (await judged("wash", scene))[0] == outcome


@pytest.mark.parametrize(("linked", "outcome"), [(True, "caution"), (False, "clear")])
async def test_one_buys_and_another_sells(linked, outcome):
    scene = Scene()
    funder = scene.wallet() if linked else scene.exchange
    (seller,) = scene.buyers(10, funder=funder)
    scene.wait(2 * 86_400)
    churn(scene, scene.wallet(funder), seller, 6)
    assert (await judged("wash", scene))[0] == outcome
    assert (await judged("wash", scene, failing("funding")))[0] == "unknown"


async def test_a_standing_holding_hides_no_churn():
    scene = Scene()
    (wallet,) = scene.buyers(5)
    churn(scene, wallet, wallet, 10)
    outcome, figures = await judged("wash", scene)
    assert (outcome, figures["wash_share"]) == ("high", 80)


async def test_holding_for_days_is_no_round_trip():
    scene = Scene()
    wallet = scene.wallet()
    churn(scene, wallet, wallet, 5, pause=2 * 86_400)
    assert (await judged("wash", scene))[0] == "clear"


async def test_arbitrage_and_sandwiches_are_told_apart():
    scene = Scene(kept=50)
    scene.open_pool(scene.dev, percent(50), 900 * COIN)
    bot = scene.wallet()
    for _ in range(4):
        scene.sell(bot, scene.buy(bot, percent(1)), pool=1)
        scene.wait(30)
        scene.buy(bot, percent(1), pool=1)
        scene.buy(scene.wallet(), percent(1), pool=1)
        scene.sell(bot, percent(1), pool=1)
        scene.wait(30)
    outcome, figures = await judged("wash", scene)
    assert (outcome, figures["wash_share"], figures["arbitrage_share"]) == ("clear", 0, 80)


async def test_a_partial_history_can_warn_but_not_clear():
    scene = Scene()
    scene.buyers(1)
    scene.wait(1_000)
    gap = START + 100, START + 900
    assert (await judged("wash", scene, gap=gap))[0] == "unknown"
    wallet = scene.wallet()
    churn(scene, wallet, wallet, 4)
    assert (await judged("wash", scene, gap=gap))[0] == "high"
    assert (await judged("wash", scene, failing("history")))[0] == "unknown"
