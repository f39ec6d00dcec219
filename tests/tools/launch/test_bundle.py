from dataclasses import replace
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evals.launches.fixture import START, percent
from evals.launches.reader import FixtureReader
from tests.support.launch_scene import Scene, failing, judged, run
from tick.domain.holders import HolderKind
from tick.domain.unread import TIMED_OUT

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("each", "outcome"), [(5, "clear"), (5.01, "caution"), (12.5, "caution"), (12.51, "high")]
)
async def test_levels(each, outcome):
    scene = Scene()
    scene.buyers(each, each, funder=scene.wallet())
    assert (await judged("bundle", scene))[0] == outcome


@pytest.mark.parametrize(("delay", "outcome"), [(60, "high"), (61, "clear")])
async def test_the_opening_is_a_minute_from_the_first_real_buy(delay, outcome):
    scene = Scene()
    scene.buyers(0.001)
    scene.wait(3_600)
    scene.buyers(1)
    scene.wait(delay)
    scene.buyers(15, 15, funder=scene.wallet())
    assert (await judged("bundle", scene))[0] == outcome


async def test_hubs_and_dust_funding_make_no_link():
    scene = Scene()
    scene.buyers(8, 8, funder=scene.exchange)
    scene.buyers(8, 8, funder=scene.bridge)
    assert (await judged("bundle", scene))[0] == "clear"

    duster = scene.wallet()
    for _ in range(2):
        scene.buy(scene.wallet(duster, usd=0), percent(8))
    outcome, figures = await judged("bundle", scene)
    assert (outcome, figures["bundle_share"]) == ("unknown", 0)


async def confidence_and_share(scene, paper=FixtureReader):
    (check,) = (await run("bundle_check", scene, paper)).checks
    took = check.figures.get("bundle_possible_share") or check.figures.get("alike_share")
    return check.severity or check.status, check.confidence, took and took.display


POSSIBLE, CLEAR = ("caution", "possible", "30%"), ("clear", None, None)
ALIKE = ("info", "possible", "30%")


@pytest.mark.parametrize(
    ("ages", "sums", "expected"),
    [
        ((600, 700, 800), (200, 210, 190), ALIKE),
        ((600, 900, 1_200, 1_500, 1_800), (200,) * 5, ALIKE),
        ((600, 700), (200, 200), CLEAR),
        ((600, 2_000, 4_000), (200, 200, 200), CLEAR),
        ((600, 700, 800), (100, 200, 500), CLEAR),
        ((10**6, 10**6, 10**6), (200, 200, 200), CLEAR),
    ],
)
async def test_fresh_wallets_that_withdrew_alike_are_pointed_out(ages, sums, expected):
    scene = Scene()
    for age, usd in zip(ages, sums, strict=True):
        scene.buy(scene.wallet(usd=usd, age=age), percent(30 / len(ages)))
    assert await confidence_and_share(scene) == expected


def relayed(scene, sources, hops, passed_on=0.9):
    """Sums and times differ from buyer to buyer, so that only the chain can tell."""
    for number, wallet in enumerate(sources, 1):
        for hop in range(hops):
            usd, age = int(1_000 * 2**number * passed_on**hop), 9_000 * number - 60 * hop
            wallet = scene.wallet(wallet, usd=usd, age=age)
        scene.buy(wallet, percent(30 / len(sources)))
    return scene


@pytest.mark.parametrize(
    ("buyers", "shared", "hops", "passed_on", "expected"),
    [
        (2, True, 3, 0.9, POSSIBLE),
        (3, True, 6, 0.9, POSSIBLE),
        (2, False, 3, 0.9, CLEAR),
        (3, False, 2, 0.9, CLEAR),
        (3, True, 3, 0.2, CLEAR),
    ],
)
async def test_chains_of_pass_through_wallets(buyers, shared, hops, passed_on, expected):
    scene = Scene()
    sources = [scene.wallet()] * buyers if shared else [scene.wallet() for _ in range(buyers)]
    assert await confidence_and_share(relayed(scene, sources, hops, passed_on)) == expected


async def test_one_buyer_three_hops_from_the_dev():
    scene = Scene()
    assert await confidence_and_share(relayed(scene, [scene.dev], 3)) == POSSIBLE


async def test_a_third_hop_that_could_not_be_read_clears_nothing():
    scene = Scene()
    source = scene.wallet()
    relayed(scene, [source] * 2, 3)
    for wallet, funding in list(scene.funding.items()):
        if funding.funder == source:
            scene.funding[wallet] = TIMED_OUT
    assert await confidence_and_share(scene) == ("unknown", None, None)


async def test_lookalikes_do_not_raise_a_proven_finding():
    scene = Scene()
    scene.buyers(6, 6, funder=scene.wallet())
    for _ in range(3):
        scene.buy(scene.wallet(age=600), percent(6))
    assert await confidence_and_share(scene) == ("caution", "proven", "30%")


@pytest.mark.parametrize("through_distributor", [False, True])
async def test_a_dev_who_funds_many_is_no_hub(through_distributor):
    scene = Scene()
    funder = scene.wallet(scene.dev) if through_distributor else scene.dev
    scene.busy.add(funder)
    scene.buyers(*[0.7] * 40, funder=funder)
    outcome, figures = await judged("bundle", scene)
    assert (outcome, figures["bundle_share"], figures["bundle_dev_wallets"]) == ("high", 28, 40)


async def test_many_wallets_that_consolidate_are_no_hub():
    scene = Scene()
    wallets, collector = scene.buyers(*[0.5] * 40), scene.wallet()
    scene.wait(600)
    for wallet in wallets:
        scene.give(wallet, collector, 0.5)
    scene.sell(collector, percent(15))
    outcome, figures = await judged("bundle", scene)
    assert (outcome, figures["bundle_held"], figures["bundle_sold"]) == ("caution", 5, 15)


@pytest.mark.parametrize("kind", [HolderKind.EXCHANGE, HolderKind.LOCKER, HolderKind.CONTRACT])
async def test_paying_into_one_service_is_no_consolidation(kind):
    scene = Scene()
    service = scene.address(kind)
    for wallet in scene.buyers(8, 8, 8):
        scene.give(wallet, service, 8)
    assert (await judged("bundle", scene))[0] == "clear"


@pytest.mark.parametrize(("wallets", "outcome"), [(1, "clear"), (5, "caution"), (40, "caution")])
async def test_one_buyer_who_spreads_its_buy(wallets, outcome):
    scene = Scene()
    (buyer,) = scene.buyers(20)
    for _ in range(wallets):
        scene.give(buyer, scene.wallet(), 20 / wallets)
    assert (await judged("bundle", scene))[0] == outcome


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 7), st.integers(1, 120), st.booleans()), max_size=6))
async def test_no_gifts_from_a_stranger_frame_anyone(gifts):
    """To whales, their funders, the wallet that one moved to, and the dev; sent or bought."""
    scene = Scene()
    funders = [scene.wallet() for _ in range(3)]
    whales = [scene.buyers(12, funder=funder)[0] for funder in funders]
    targets = [*whales, *funders, scene.give(whales[0], scene.wallet(), 12), scene.dev]
    stranger, together = scene.wallet(), scene.transaction()
    for target, thousandths, bought in gifts:
        amount = percent(thousandths / 1_000)
        scene.buy(targets[target] if bought else stranger, amount, together=together)
        if not bought:
            scene.transfer(stranger, targets[target], amount)
    outcome, figures = await judged("bundle", scene)
    assert outcome == "clear"
    assert figures["bundle_share"] < 1


async def test_money_sent_after_a_sponsored_buy_links_nothing():
    scene = Scene()
    for wallet in scene.buyers(12, 12, funder=scene.wallet()):
        funding = scene.funding[wallet]
        scene.funding[wallet] = replace(funding, block=scene.block + 5)
    assert (await judged("bundle", scene))[0] == "clear"


@pytest.mark.parametrize(("each", "outcome"), [(3, "clear"), (6, "unknown")])
async def test_untraced_buyers_clear_only_if_they_could_not_matter(each, outcome):
    scene = Scene()
    scene.buyers(each, each, each, funder=scene.wallet())
    assert (await judged("bundle", scene, failing("funding")))[0] == outcome


async def test_a_finding_needs_neither_funders_nor_the_launch():
    scene, together = Scene(), "one"
    for _ in range(3):
        scene.buy(scene.wallet(), percent(10), together=together)
    assert (await judged("bundle", scene, failing("funding", "launch", "holders")))[0] == "high"


@pytest.mark.parametrize(("buyers", "outcome"), [(50, "clear"), (80, "unknown")])
async def test_the_budget_of_traced_buyers(buyers, outcome):
    scene = Scene()
    scene.buyers(*[0.4] * buyers)
    assert (await judged("bundle", scene))[0] == outcome


async def test_a_consolidation_inside_the_unread_gap():
    scene = Scene()
    wallets, collector = scene.buyers(7, 7), scene.wallet()
    scene.wait(1_000)
    for wallet in wallets:
        scene.give(wallet, collector, 7)
    scene.wait(1_000)
    gap = START + 100, START + 1_900
    assert (await judged("bundle", scene, gap=gap))[0] == "caution"
    assert (await judged("bundle", scene, failing("history_of"), gap=gap))[0] == "unknown"
    assert "was not read" in (await run("bundle_check", scene, gap=gap)).method


@pytest.mark.parametrize("gap", [(0, START + 500), (START + 30, START + 500)])
async def test_an_opening_that_was_not_read_to_its_end(gap):
    scene = Scene()
    scene.buyers(1)
    scene.wait(1_000)
    assert (await judged("bundle", scene, gap=gap))[0] == "unknown"


async def test_the_map_and_the_timeline():
    scene = Scene(kept=1)
    source = scene.wallet()
    linked = [scene.buyers(4, funder=scene.wallet(source))[0] for _ in range(3)]
    loners = scene.buyers(*[2] * 12)
    scene.wait(100)
    scene.sell(linked[0], percent(1))
    result = await run("token_holders", scene)
    shares = [Decimal(result.figures[key].value) for key in ("top10_share", "top10_linked_share")]
    assert (shares, result.stamp) == ([25, 29], None)
    assert "25%" in result.headline.text
    assert "29%" in result.headline.text
    rows = {row["address"].value: (row["kind"], row["group"]) for row in result.data["holders"]}
    assert rows == {
        scene.pools[0].address: ("pool", None),
        scene.dev: ("dev", None),
        **dict.fromkeys(linked, ("wallet", "1")),
        **dict.fromkeys(loners, ("wallet", None)),
    }
    middles = {wallet: scene.funding[wallet].funder for wallet in linked}
    assert {(link["from"].value, link["to"].value) for link in result.data["links"]} == {
        pair for wallet, middle in middles.items() for pair in [(source, middle), (middle, wallet)]
    }
    assert result.data["groups"][0]["share"].value == "11"

    timeline = (await run("bundle_check", scene)).data["timeline"]
    assert [(row["action"], row["role"]) for row in timeline] == [
        ("launch", "dev"),
        *[("buy", "bundled")] * 3,
        *[("buy", "sniper")] * 12,
        ("sell", "bundled"),
    ]
