"""Trades on each venue, and the choice among a token's pools."""

from decimal import Decimal

import pytest

from tests.sandbox.evm.artifacts import compiled
from tests.support.environment import check_of
from tests.support.evm import on, token_risk, value
from tests.support.pools import DEAD, DEEP, SUPPLY, link, minted, near, sorted_token
from tick.chains.evm.venues.venue import Permission
from tick.sandbox.evm.chain import DOLLAR
from tick.sandbox.evm.client import ETHER

pytestmark = pytest.mark.anyio


def assert_clear(result, venue):
    for check in ("sell", "tax", "liquidity"):
        assert check_of(result, check).status == "clear", check_of(result, check).summary
    assert result.figures["liquidity_venue"].value == venue


@pytest.mark.parametrize("token_first", [True, False])
@pytest.mark.parametrize("quoted_in", ["coin", "wrapped", "dollar"])
@pytest.mark.parametrize("venue", ["v3", "v4"])
async def test_a_plain_token_with_a_burned_position_is_clear(
    sandbox, venue, quoted_in, token_first
):
    quote = {"wrapped": sandbox.wrapped_native, "dollar": sandbox.stablecoin}.get(quoted_in)
    token = sorted_token(sandbox, quote or sandbox.wrapped_native, first=token_first)
    depth = 100_000 * DOLLAR if quoted_in == "dollar" else DEEP
    getattr(sandbox, venue).open_pool(token, SUPPLY, depth, quote=quote, lp_to=DEAD)
    result = await token_risk(token, **on(venue))
    assert_clear(result, f"Uniswap {venue}")
    assert near(result, "liquidity_usd", 200_000)
    assert near(result, "round_trip_loss", "0.599")
    assert value(result, "lp_burned") == 100
    assert value(result, "top10_share") < Decimal("0.001")


@pytest.mark.parametrize(
    ("venue", "name", "terms", "loss"),
    [
        ("pancake", "PancakeSwap v3", {}, "0.499"),
        ("slipstream", "Aerodrome Slipstream", {"fee": 10_000}, "1.99"),
        ("aerodrome", "Aerodrome", {}, "0.599"),
    ],
)
async def test_the_forks_trade_and_lead_to_their_token(sandbox, venue, name, terms, loss):
    token = minted(sandbox)
    pool = getattr(sandbox, venue).open_pool(token, SUPPLY, DEEP, lp_to=DEAD, **terms)
    result = await token_risk(getattr(pool, "pool", pool), **on(venue))
    assert result.subject.address == token
    assert_clear(result, name)
    assert near(result, "round_trip_loss", loss)
    assert near(result, "liquidity_usd", 200_000)


async def test_a_stable_pool_is_priced_by_its_curve(sandbox):
    token = minted(sandbox)
    sandbox.aerodrome.open_pool(token, 60 * ETHER, DEEP, lp_to=DEAD, stable=True)
    result = await token_risk(token, **on("aerodrome"))
    assert near(result, "round_trip_loss", "0.1")
    assert value(result, "price_impact") < Decimal("0.01")
    assert near(result, "price_usd", 1997, "0.002")


@pytest.mark.parametrize("venue", ["v3", "v4"])
async def test_a_token_that_bars_sales_to_its_pool_is_flagged(sandbox, venue):
    token = sandbox.deploy(compiled("Hooks.sol", "PoolTaxToken"))
    position = getattr(sandbox, venue).open_pool(token, SUPPLY, DEEP, lp_to=DEAD)
    holder = sandbox.v4.manager if venue == "v4" else position.pool
    sandbox.send(token, "tax(address,uint256)", holder, 101)
    result = await token_risk(token, **on(venue))
    assert (result.stamp, check_of(result, "sell").severity) == ("FLAGGED", "high")


async def test_a_taxed_token_sells_on_v4(sandbox):
    token = sandbox.deploy(compiled("Hooks.sol", "PoolTaxToken"))
    sandbox.v4.open_pool(token, SUPPLY, DEEP, lp_to=DEAD)
    sandbox.send(token, "tax(address,uint256)", sandbox.v4.manager, 3)
    result = await token_risk(token, **on("v4"))
    assert (value(result, "buy_tax"), value(result, "sell_tax")) == (0, 3)
    assert not check_of(result, "sell").is_warning


@pytest.mark.parametrize(
    ("cut", "severity"), [(0, "caution"), (9_000, "high"), (10_000, "high"), (10_001, "high")]
)
async def test_an_unknown_hook_is_judged_by_what_the_seller_is_paid(sandbox, cut, severity):
    token, hook = minted(sandbox), sandbox.v4.hook()
    sandbox.v4.open_pool(token, SUPPLY, DEEP, hook=hook, lp_to=DEAD)
    sandbox.v4.charge(hook, token, sell=cut)
    result = await token_risk(token, **on("v4"))
    assert check_of(result, "sell").severity == severity
    if cut == 9_000:
        assert near(result, "round_trip_loss", 90)
        assert check_of(result, "tax").severity == "high"


async def test_a_hook_that_never_sees_swaps_is_no_finding(sandbox):
    token, hook = minted(sandbox), sandbox.v4.hook(Permission.BEFORE_DONATE)
    sandbox.v4.open_pool(token, SUPPLY, DEEP, fee=7_000, spacing=33, hook=hook, lp_to=DEAD)
    assert_clear(await token_risk(token, **on("v4")), "Uniswap v4")


@pytest.mark.parametrize("home", ["v2", "v4"])
async def test_a_strangers_trap_fee_pool_is_only_information(sandbox, home):
    token = minted(sandbox)
    trap = sandbox.v4.open_pool(token, SUPPLY // 10, 2 * DEEP, fee=900_000)
    getattr(sandbox, home).open_pool(token, SUPPLY * 9 // 10, DEEP, lp_to=DEAD)
    result = await token_risk(token, **on("v4"))
    assert check_of(result, "sell").status == "clear"
    assert check_of(result, "liquidity").severity == "info"
    assert (value(result, "trap_pool_fee"), result.figures["trap_pool"].value) == (90, trap.pool)
    assert near(result, "liquidity_usd", 200_000)


async def test_a_trap_fee_pool_alone_is_no_verdict(sandbox):
    token = minted(sandbox)
    sandbox.v4.open_pool(token, SUPPLY // 1_000, ETHER, fee=900_000)
    result = await token_risk(token, **on("v4"))
    assert check_of(result, "sell").status == check_of(result, "liquidity").status == "unknown"
    assert result.figures["liquidity_venues"].value == "Uniswap v2, Uniswap v4"


@pytest.mark.parametrize("venue", ["v3", "v4"])
@pytest.mark.parametrize(("band", "depth"), [((None, -120_000), 4 * DEEP), ((-60, 120), ETHER)])
async def test_a_far_or_narrow_position_does_not_pass_for_depth(sandbox, venue, band, depth):
    token = minted(sandbox)
    getattr(sandbox, venue).open_pool(token, SUPPLY // 100, depth, band=band)
    sandbox.v2.open_pool(token, SUPPLY // 2, DEEP, lp_to=DEAD)
    result = await token_risk(token, **on(venue))
    assert_clear(result, "Uniswap v2")
    assert value(result, "liquidity_usd") < 205_000


@pytest.mark.parametrize("venue", ["v3", "v4"])
@pytest.mark.parametrize("token_first", [True, False])
async def test_a_launch_with_tokens_alone_trades_and_is_thin(sandbox, venue, token_first):
    token, buyer = (
        sorted_token(sandbox, sandbox.wrapped_native, first=token_first),
        sandbox.deployer,
    )
    exchange = getattr(sandbox, venue)
    position = exchange.open_pool(token, SUPPLY, 10 * ETHER, band=(60, None), lp_to=DEAD)
    fresh = await token_risk(token, **on(venue))
    assert check_of(fresh, "sell").status == "clear"
    assert (check_of(fresh, "liquidity").severity, value(fresh, "liquidity_usd")) == ("caution", 0)
    if venue == "v3":
        exchange.buy(token, 5 * ETHER, buyer)
    else:
        exchange.swap(position.pool, 5 * ETHER, buyer)
    funded = await token_risk(token, **on(venue))
    assert check_of(funded, "liquidity").status == "clear"
    assert near(funded, "liquidity_usd", 2 * 5 * 2_000)


async def test_tokens_far_above_the_price_are_no_hidden_pool(sandbox):
    token = minted(sandbox)
    sandbox.v4.open_pool(token, SUPPLY // 10, DEEP, spacing=8, lp_to=DEAD)
    sandbox.v4.open_pool(token, SUPPLY // 2, 5 * DEEP, spacing=8, band=(50_000, 60_000))
    assert_clear(await token_risk(token, **on("v4")), "Uniswap v4")


async def test_a_v4_pool_id_leads_to_its_token(sandbox):
    token = minted(sandbox)
    position = sandbox.v4.open_pool(token, SUPPLY, DEEP, fee=1_234, spacing=7)
    assert (await token_risk(link(position.pool), **on("v4"))).subject.address == token
    key = ("0x" + "00" * 20, token, 4_321, 9, "0x" + "00" * 20)
    initialize = "initialize((address,address,uint24,int24,address),uint160)"
    bare = sandbox.send(sandbox.v4.manager, initialize, key, 2**96)["logs"][0]["topics"][1]
    assert (await token_risk(link(bare), **on("v4"))).subject.address == token


async def test_the_wrapped_coin_is_checked_in_a_pool_of_the_unwrapped_one(sandbox):
    dollar = minted(sandbox)
    sandbox.v4.open_pool(dollar, 100_000 * ETHER, DEEP)
    fields = {"venues": [sandbox.v4.config], "stablecoins": [dollar]}
    result = await token_risk(sandbox.wrapped_native, **fields)
    assert check_of(result, "sell").status == "clear"
    assert near(result, "round_trip_loss", "0.599")
