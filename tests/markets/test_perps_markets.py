import httpx
import pytest

from tests.markets.hyperliquid import Hyperliquid, on_both
from tests.markets.upstreams import near, value
from tests.support.environment import notes
from tick.domain.errors import InputError

pytestmark = pytest.mark.anyio


def expected_markets(data):
    """Worked out in floats, apart from the code under test."""
    return {
        listing["name"]: {
            "mark_price": (mark := float(context["markPx"])),
            "day_change": (mark / float(context["prevDayPx"]) - 1) * 100,
            "funding_apr": float(context["funding"]) * 24 * 365 * 100,
            "open_interest_usd": float(context["openInterest"]) * mark,
            "volume_usd": float(context["dayNtlVlm"]),
        }
        for meta, contexts in map(data, ("metaAndAssetCtxs_main", "metaAndAssetCtxs_xyz"))
        for listing, context in zip(meta["universe"], contexts, strict=True)
        if not listing.get("isDelisted")
    }


@on_both
async def test_every_market_is_joined_to_its_own_context(data):
    expected = expected_markets(data)
    result = await Hyperliquid(data=data).run("perps_markets", limit=1_000)
    rows = {row["market"].value: row for row in result.data["markets"]}
    assert rows.keys() == expected.keys()
    for name, figures in expected.items():
        for key, number in figures.items():
            assert value(rows[name], key) == near(number), (name, key)
            assert rows[name][key].subject.name == name
    assert value(result, "markets") == len(expected)
    total = sum(market["open_interest_usd"] for market in expected.values())
    assert value(result, "total_open_interest_usd") == near(total)


@pytest.mark.parametrize(
    ("sort", "key", "sign"),
    [
        ("volume", "volume_usd", -1),
        ("open_interest", "open_interest_usd", -1),
        ("gainers", "day_change", -1),
        ("losers", "day_change", 1),
        ("highest_funding", "funding_apr", -1),
        ("lowest_funding", "funding_apr", 1),
    ],
)
@on_both
async def test_the_ranking(data, sort, key, sign):
    expected = expected_markets(data)
    top = sorted(expected, key=lambda name: sign * expected[name][key])[:3]
    result = await Hyperliquid(data=data).run("perps_markets", sort=sort, limit=3)
    assert [row["market"].value for row in result.data["markets"]] == top
    assert all(f"“{name}” (" in result.headline.text for name in top)


@pytest.mark.parametrize(
    ("dex", "read"), [("main", [""]), (" XYZ", ["xyz"]), ("stocks", ["xyz", "flx", "vntl", "hyna"])]
)
async def test_one_dex_or_the_builders(dex, read):
    exchange = Hyperliquid()
    result = await exchange.run("perps_markets", dex=dex)
    assert [body["dex"] for body in exchange.asked("metaAndAssetCtxs")] == read
    assert {":" in row["market"].value for row in result.data["markets"]} == {dex != "main"}


async def test_a_sweep_is_cached():
    exchange = Hyperliquid()
    async with exchange.toolbox() as toolbox:
        for sort in ("volume", "gainers"):
            await toolbox.run("perps_markets", {"sort": sort})
    assert len(exchange.bodies) == 6


async def test_an_unknown_dex_is_refused():
    with pytest.raises(InputError, match="no dex called"):
        await Hyperliquid().run("perps_markets", dex="nope")


async def test_a_missing_dex_makes_the_totals_partial():
    result = await Hyperliquid(metas={"xyz": httpx.Response(422)}).run("perps_markets")
    assert result.unknown_core == ["market_data"]
    assert "leave out" in notes(result)
    assert result.figures["total_volume_usd"].label.endswith("on the dexes read")


async def test_an_outage_lists_nothing():
    down = httpx.Response(422)
    result = await Hyperliquid(perpDexs=down, metas={"": down}).run("perps_markets")
    assert "is unknown" in result.headline.text
    assert not result.figures
