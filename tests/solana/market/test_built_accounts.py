"""Curves, pools and mints in the less usual states that their layouts allow."""

import struct
from decimal import Decimal
from pathlib import Path

import pytest

from tests.sandbox.solana.extensions import pausable, scaled_amount
from tests.solana.market import planted
from tests.solana.market.world import packed
from tick.chains.solana import venues
from tick.chains.solana.venues import pump_curve
from tick.chains.solana.venues.catalog import VENUES
from tick.domain.quote import NATIVE
from tick.domain.token import AddressKind
from tick.domain.unread import UnreadableError
from tick.sandbox.solana.balances import known_coin, plant_holding
from tick.sandbox.solana.engine import SOL, new_address
from tick.sandbox.solana.pump import plant_fees

pytestmark = pytest.mark.anyio
VIRTUAL_TOKENS, VIRTUAL_SOL = 9 * 10**14, 40 * SOL


def plant_curve(world, size=151, real_sol=10 * SOL, **fields):
    mint = known_coin(world, new_address(), 6).address
    reserves = {"at8": VIRTUAL_TOKENS, "at16": VIRTUAL_SOL, "at24": 6 * 10**14, "at32": real_sol}
    data = packed(size, "BondingCurve", **reserves, **fields)
    world.plant(pump_curve.curve_address(mint), pump_curve.PROGRAM, data)
    return mint


def test_every_venue_file_is_in_the_catalog_with_its_own_program():
    files = Path(venues.__file__).parent.glob("*.py")
    declared = [path for path in files if "\nVENUE = " in path.read_text()]
    assert len({venue.program for venue in VENUES}) == len(VENUES) == len(declared) > 0


@pytest.mark.parametrize("size", [49, 81, 151])
async def test_a_curve_of_each_age_is_priced_by_its_virtual_reserves(world, size):
    liquidity = await world.read(plant_curve(world, size), "liquidity")
    assert [pool.venue for pool in liquidity.pools] == ["pump.fun"]
    assert float(liquidity.price_usd) == pytest.approx(150 * 40 / 900_000_000)


@pytest.mark.parametrize(("has_creator", "paid"), [(False, 3_962_000_000), (True, 3_950_000_000)])
async def test_a_curve_sale_to_the_lamport(world, has_creator, paid):
    """A ninth of the virtual tokens buys a tenth of the virtual SOL, less 0.95% and 0.3%."""
    mint = plant_curve(world, **({"at49": new_address()} if has_creator else {}))
    plant_fees(world, pump_curve.PROGRAM, [(0, (0, 95, 30))])
    assert (await world.quote(mint, NATIVE, VIRTUAL_TOKENS // 9)).amount_out == paid


async def test_a_curve_pays_no_more_than_it_really_holds(world):
    mint = plant_curve(world, real_sol=SOL)
    assert (await world.quote(mint, NATIVE, VIRTUAL_TOKENS // 100)).amount_out < SOL
    with pytest.raises(UnreadableError, match="can fill this swap"):
        await world.quote(mint, NATIVE, VIRTUAL_TOKENS // 9)


async def test_a_curve_is_identified_by_its_own_coin_and_not_by_a_gift(world):
    mint = plant_curve(world)
    curve = pump_curve.curve_address(mint)
    plant_holding(world, world.coin(), curve, 5)
    async with world.reader() as reader:
        with pytest.raises(UnreadableError, match="token could not be found"):
            await reader.identify(curve)
    plant_holding(world, known_coin(world, mint, 6), curve, 5)
    async with world.reader() as reader:
        identity = await reader.identify(curve)
    assert (identity.kind, identity.tokens) == (AddressKind.POOL, (mint,))


async def test_a_migrated_launchlab_curve_is_no_pool(world):
    coin = world.coin()
    planted.launchlab(world, coin, at17=(2, 1))
    liquidity = await world.read(coin.address, "liquidity")
    assert not liquidity.pools
    assert "migrated" in liquidity.unread.cause


async def test_a_launchlab_curve_of_another_shape_has_no_price(world):
    coin = world.coin()
    config = world.plant(new_address(), planted.LAUNCHLAB, packed(371, at16=(1, 1)))
    address = planted.launchlab(world, coin, at141=config)
    liquidity = await world.read(coin.address, "liquidity")
    assert ([pool.address for pool in liquidity.pools], liquidity.price_usd) == ([address], None)


async def test_a_pool_whose_fee_account_is_missing_is_unread(world):
    coin = world.coin()
    planted.raydium_cpmm(world, coin, at8=new_address())
    liquidity = await world.read(coin.address, "liquidity")
    assert not liquidity.pools
    assert "missing or malformed" in liquidity.unread.cause


async def stock_state(world, address):
    async with world.reader() as reader:
        return await (await reader.stock_token(address)).state()


async def test_a_stock_tokens_multiplier_and_pause_come_from_its_mint(world):
    coin = world.coin(scaled_amount(1.25), pausable(world.dev))
    before = await stock_state(world, coin.address)
    world.send(coin.pause(world.dev))
    assert (before.multiplier.current, before.paused) == (Decimal("1.25"), False)
    assert (await stock_state(world, coin.address)).paused
    assert (await stock_state(world, world.coin().address)).multiplier.current == 1


@pytest.mark.parametrize("multiplier", [0.0, float("nan")])
async def test_a_multiplier_that_is_no_positive_number_is_unread(world, multiplier):
    coin = world.coin(scaled_amount(1.25))
    data = world.account(coin.address).data
    damaged = data.replace(struct.pack("<d", 1.25), struct.pack("<d", multiplier))
    world.plant(coin.address, coin.program, damaged)
    with pytest.raises(UnreadableError, match="no usable number"):
        await stock_state(world, coin.address)


async def test_a_wallet_is_no_stock_token(world):
    with pytest.raises(UnreadableError, match="no readable mint"):
        await stock_state(world, world.dev)
