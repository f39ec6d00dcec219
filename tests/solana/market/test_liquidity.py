import pytest
from solders.pubkey import Pubkey

from tests.sandbox.solana.pumpswap import Pool, migrate
from tests.solana.market import planted
from tests.solana.market.world import PERCENT, packed, program_address, value
from tests.support.environment import check_of, outcome
from tick.chains.solana.addresses import INCINERATOR, USDC
from tick.chains.solana.owners import JUPITER_LOCK, RAYDIUM_LOCK
from tick.chains.solana.venues import pump_curve, pumpswap
from tick.chains.solana.venues.raydium_v4 import SOL_USDC_POOL
from tick.domain.quote import NATIVE
from tick.sandbox.solana import trades
from tick.sandbox.solana.balances import balance_of
from tick.sandbox.solana.engine import SOL, new_address
from tick.sandbox.solana.pump import plant_fees

pytestmark = pytest.mark.anyio
YEAR = 365 * 24 * 3600


@pytest.mark.parametrize(
    ("plant", "venue", "fee", "custody"),
    [
        (planted.raydium_v4, "Raydium v4", 0.25, "burned"),
        (planted.raydium_cpmm, "Raydium CPMM", 0.25, "burned"),
        (planted.raydium_clmm, "Raydium CLMM", 0.25, None),
        (planted.launchlab, "Raydium LaunchLab", 1.3, "held by the launch curve"),
        (planted.dlmm, "Meteora DLMM", 0.25, None),
        (planted.damm_v2, "Meteora DAMM v2", 0.25, "locked"),
        (planted.dbc, "Meteora DBC", 0.25, "held by the launch curve"),
        (planted.orca, "Orca", 0.25, None),
    ],
)
async def test_every_venue_is_found_valued_and_no_owner(world, plant, venue, fee, custody):
    coin = world.coin()
    address = plant(world, coin)
    result = await world.risk(coin)
    assert value(result, "liquidity_usd") == pytest.approx(30_000, rel=1e-3)
    assert value(result, "top10_share") == 80
    assert outcome(result, "liquidity") == ("clear" if custody else "unknown")
    liquidity = await world.read(coin.address, "liquidity")
    (pool,) = liquidity.pools
    assert (pool.address, pool.venue, float(pool.fee)) == (address, venue, fee)
    assert [stake.custody for stake in pool.stakes] == ([custody] if custody else [])
    assert float(liquidity.price_usd) == pytest.approx(0.000075, rel=1e-3)


async def test_a_shared_vault_leads_to_its_pool_through_a_trade_without_a_scan(world):
    coin = world.coin()
    pool = planted.raydium_v4(world, coin)
    vault = str(Pubkey(world.account(pool).data[368:400]))
    swap = coin.transfer(world.dev, world.dev, 0)
    world.send(trades.call_of(planted.V4, "swap", pool, vault, steps=[swap]))
    assert [each.address for each in (await world.read(coin.address, "liquidity")).pools] == [pool]
    assert not world.asked("getProgramAccounts")


def escrow(world, seconds, cancellable=0):
    cliff = world.clock.unix_timestamp + seconds
    data = packed(296, "VestingEscrow", at138=(cancellable, 1), at144=cliff)
    return world.plant(program_address(), JUPITER_LOCK, data)


@pytest.mark.parametrize(
    ("holder", "expected", "figure"),
    [
        (lambda world: None, "clear", "lp_burned"),
        (lambda world: INCINERATOR, "clear", "lp_burned"),
        (lambda world: RAYDIUM_LOCK, "clear", "lp_locked"),
        (lambda world: escrow(world, YEAR), "clear", "lp_locked"),
        (lambda world: escrow(world, 3600), "caution", "lp_locked"),
        (lambda world: escrow(world, -1), "caution", "lp_unknown"),
        (lambda world: escrow(world, YEAR, cancellable=1), "caution", "lp_unknown"),
        (lambda world: program_address(), "caution", "lp_unknown"),
        (lambda world: world.dev, "caution", "lp_withdrawable"),
    ],
)
async def test_who_holds_the_lp_tokens(world, holder, expected, figure):
    coin = world.coin()
    planted.raydium_cpmm(world, coin, holder(world))
    result = await world.risk(coin)
    assert (outcome(result, "liquidity"), value(result, figure)) == (expected, 100)


async def test_lp_that_cannot_be_read_is_not_burned(world):
    coin = world.coin()
    planted.raydium_cpmm(world, coin, at136=new_address())
    assert outcome(await world.risk(coin), "liquidity") == "unknown"
    coin = world.coin()
    planted.raydium_cpmm(world, coin, world.dev)
    world.fail("getTokenLargestAccounts")
    assert outcome(await world.risk(coin), "liquidity") == "unknown"


@pytest.mark.parametrize(("part", "expected"), [(100, "high"), (97, "high"), (10, "caution")])
async def test_withdrawn_liquidity(world, part, expected):
    coin = world.coin()
    pool = Pool(world, coin, world.dev, 90 * PERCENT, 100 * SOL, provider=world.dev)
    world.buyers(pool)
    with pool.trading():
        steps = pool.withdraw(world.dev, balance_of(world, pool.lp, world.dev) * part // 100)
        call = trades.call_of(pumpswap.PROGRAM, "withdraw", pool.address, steps=steps)
        world.send(call, payer=world.dev)
    result = await world.risk(coin)
    assert outcome(result, "liquidity") == expected
    assert ("removed" in check_of(result, "liquidity").summary) == (expected == "high")


@pytest.mark.parametrize(
    ("buys", "vesting", "expected"), [(0, False, "high"), (2, False, "unknown"), (2, True, "high")]
)
async def test_liquidity_in_an_unread_market_has_moved_once_it_trades(
    world, buys, vesting, expected
):
    coin, vault = world.coin(), program_address()
    if vesting:
        world.give(coin, vault, 20 * PERCENT)
        world.advance(1)
    pool = Pool(world, coin, world.dev, 80 * PERCENT, 100 * SOL, provider=world.dev)
    world.buyers(pool)
    with pool.trading():
        steps = pool.withdraw(world.dev, balance_of(world, pool.lp, world.dev))
        call = trades.call_of(pumpswap.PROGRAM, "withdraw", pool.address, steps=steps)
        world.send(call, payer=world.dev)
    if not vesting:
        world.give(coin, vault, 50 * PERCENT)
    for _ in range(buys):
        buyer = world.fund(new_address())
        world.give(coin, buyer, 0)
        world.send(coin.transfer(vault, buyer, PERCENT), payer=buyer)
    assert outcome(await world.risk(coin), "liquidity") == expected


async def test_a_migration_is_no_removal(world):
    curve = world.curve()
    world.buyers(curve, 10, 7931 * PERCENT // 1000)
    waiting = await world.risk(curve.coin)
    assert (outcome(waiting, "sell"), outcome(waiting, "liquidity")) == ("unknown", "clear")
    pool = migrate(curve)
    result = await world.risk(curve.coin)
    assert (outcome(result, "sell"), outcome(result, "liquidity")) == ("clear", "clear")
    assert (result.figures["sale_pool"].value, value(result, "lp_burned")) == (pool.address, 100)
    world.fund(pool.address)
    assert "migrated" in check_of(await world.risk(curve.coin), "liquidity").summary


async def test_an_emptied_pool_is_found_by_a_scan_when_no_holder_leads_to_it(world):
    coin = world.coin()
    planted.raydium_v4(world, coin, reserves=(1, 1), at720=10**9)
    for _ in range(20):
        world.give(coin, new_address(), PERCENT)
    world.fail("getTokenAccounts", -32601, "Method not found")
    # It may have moved to PumpSwap, which is too large to scan.
    assert outcome(await world.risk(coin), "liquidity") == "caution"
    world.program_sizes.clear()
    assert outcome(await world.risk(coin), "liquidity") == "high"
    world.fail("getProgramAccounts")
    assert outcome(await world.risk(coin), "liquidity") == "unknown"


async def test_a_strangers_pool_with_a_ruinous_fee_is_not_the_market(world):
    coin = world.coin()
    real = planted.raydium_v4(world, coin)
    planted.raydium_cpmm(world, coin, fee=900_000, reserves=(40 * PERCENT, 200 * SOL))
    result = await world.risk(coin)
    assert (outcome(result, "sell"), result.figures["sale_pool"].value) == ("clear", real)
    assert (outcome(result, "liquidity"), value(result, "trap_pool_fee")) == ("info", 90)


async def test_fees_that_are_owed_are_no_depth(world):
    coin = world.coin()
    planted.raydium_cpmm(world, coin, at349=40 * SOL, at365=30 * SOL, at405=20 * SOL)
    assert value(await world.risk(coin), "liquidity_usd") == 3_000


async def test_no_pool_names_the_venues_read(world):
    result = await world.risk(world.coin())
    assert (outcome(result, "sell"), outcome(result, "liquidity")) == ("unknown", "unknown")
    assert "Meteora DLMM" in check_of(result, "liquidity").summary
    assert not world.asked("getProgramAccounts")


def requote(world, curve, quote, virtual, real):
    data = bytearray(world.account(curve.address).data)
    data[16:24], data[32:40] = virtual.to_bytes(8, "little"), real.to_bytes(8, "little")
    data[83:115] = packed(32, at0=quote)
    world.plant(curve.address, pump_curve.PROGRAM, bytes(data))


async def test_a_curve_is_valued_in_its_own_quote_asset(world):
    curve, other = world.curve(), world.curve()
    world.buyers(curve)
    requote(world, curve, USDC, 10**10, 6_000 * 10**6)
    result = await world.risk(curve.coin)
    assert (value(result, "liquidity_usd"), outcome(result, "sell")) == (12_000, "clear")

    world.buyers(other, 1)
    requote(world, curve, other.coin.address, 90 * PERCENT, 50 * PERCENT)
    backing = other.formula.real_quote / SOL * 150
    assert value(await world.risk(curve.coin), "liquidity_usd") == pytest.approx(2 * backing)

    requote(world, other, curve.coin.address, 90 * PERCENT, 50 * PERCENT)
    result = await world.risk(curve.coin)
    assert (outcome(result, "sell"), outcome(result, "liquidity")) == ("unknown", "unknown")


async def test_live_fees_follow_the_market_value(world):
    curve = world.curve()
    plant_fees(world, pump_curve.PROGRAM, [(0, (0, 400, 100)), (40 * SOL, (0, 50, 25))])
    world.buyers(curve)
    dear = await world.risk(curve.coin)
    assert (value(dear, "pool_fee"), outcome(dear, "sell")) == (5, "caution")
    world.buyers(curve, 1, 20 * PERCENT)
    assert value(await world.risk(curve.coin), "pool_fee") == 0.75


async def test_sol_is_priced_by_another_pool_or_not_at_all(world):
    curve = world.curve()
    world.buyers(curve, 1, 70 * PERCENT)
    usd = value(await world.risk(curve.coin), "liquidity_usd")
    moved = world.plant(new_address(), planted.V4, world.account(SOL_USDC_POOL).data)
    world.fund(SOL_USDC_POOL)
    assert value(await world.risk(curve.coin), "liquidity_usd") == usd
    world.fund(moved)
    result = await world.risk(curve.coin)
    assert (outcome(result, "liquidity"), outcome(result, "sell")) == ("unknown", "clear")
    assert result.figures["trial_coin"].value == "SOL"


async def test_a_quote_goes_through_sol(world):
    coin = world.coin()
    planted.raydium_cpmm(world, coin)
    direct = await world.quote(NATIVE, coin.address, SOL)
    paid = SOL * 9_975 // 10_000
    assert direct.amount_out == paid * planted.TOKENS // (planted.LAMPORTS + paid)
    quote = await world.quote(USDC, coin.address, 150 * 10**6)
    assert quote.route == ("Raydium v4", "Raydium CPMM")
    assert quote.amount_out == pytest.approx(direct.amount_out * 0.9975, rel=1e-4)
    assert float(quote.price_impact) == pytest.approx(0.99, abs=0.01)
