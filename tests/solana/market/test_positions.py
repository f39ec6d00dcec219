"""Who can withdraw a pool that has positions, written at the offsets that its makers publish."""

from math import isqrt, log

import pytest

from tests.solana.market import planted
from tests.solana.market.planted import LAMPORTS, TOKENS
from tests.solana.market.world import PERCENT, SUPPLY, packed, program_address, scatter, value
from tests.support.environment import outcome
from tick.chains.solana.addresses import INCINERATOR, derive, key_bytes
from tick.chains.solana.owners import RAYDIUM_POSITION_LOCK
from tick.sandbox.solana.engine import new_address
from tick.sandbox.solana.minting import create_mint

pytestmark = pytest.mark.anyio
FULL_RANGE = (-443_584, 443_584)
TICK = int(log(LAMPORTS / TOKENS, 1.0001))
LIQUIDITY = isqrt(TOKENS * LAMPORTS)
FIRST_BIN = -3085


def nft(world, owner, *, frozen=False):
    coin = create_mint(world, holder=owner, supply=1, decimals=0, freeze_authority=world.payer)
    if frozen:
        world.send(coin.freeze(owner, world.payer))
    return coin.address


def in_orca(world, pool, owner, percent, ticks=FULL_RANGE, **options):
    fields = {"at8": pool, "at40": nft(world, owner, **options)}
    fields |= {"at72": (int(LIQUIDITY * percent) // 100, 16), "at88": (ticks[0], 4)}
    data = packed(216, "Position", **fields, at92=(ticks[1], 4))
    world.plant(new_address(), planted.ORCA, data)


def in_clmm(world, pool, owner, percent, **options):
    fields = {"at9": nft(world, owner, **options), "at41": pool, "at73": (FULL_RANGE[0], 4)}
    fields |= {"at77": (FULL_RANGE[1], 4), "at81": (LIQUIDITY * percent // 100, 16)}
    world.plant(new_address(), planted.CLMM, packed(281, "PersonalPositionState", **fields))


def in_damm(world, pool, owner, percent, field="at152"):
    fields = {"at8": pool, "at40": nft(world, owner), field: (10**28 * percent, 16)}
    world.plant(new_address(), planted.DAMM, packed(408, "Position", **fields))


def in_dlmm(world, pool, owner, percent, **changes):
    """SOL lies in the position's first bin and the token in its last, which is in another array."""
    for number, field, amount in (FIRST_BIN, 8, LAMPORTS), (FIRST_BIN + 69, 0, TOKENS):
        index, at = number // 70, 56 + 144 * (number % 70)
        address = derive(
            planted.DLMM, b"bin_array", key_bytes(pool), index.to_bytes(8, "little", signed=True)
        )
        held = {f"at{at + field}": amount, f"at{at + 32}": (100 << 64, 16)}
        world.plant(address, planted.DLMM, packed(10_136, "BinArray", at24=pool, **held))
    shares = dict.fromkeys(("at72", f"at{72 + 69 * 16}"), (percent << 64, 16))
    fields = {"at8": pool, "at40": owner, "at7912": (FIRST_BIN, 4), **shares, **changes}
    world.plant(new_address(), planted.DLMM, packed(8120, "PositionV2", **fields))


def unlocked_damm(world, coin):
    return planted.damm_v2(world, coin, at552=(0, 16))


every_venue = pytest.mark.parametrize(
    ("plant", "provide"),
    [
        (planted.orca, in_orca),
        (planted.raydium_clmm, in_clmm),
        (unlocked_damm, in_damm),
        (planted.dlmm, in_dlmm),
    ],
)


@every_venue
@pytest.mark.parametrize(
    ("holder", "expected", "figure"),
    [
        (new_address, "caution", "lp_largest"),
        (program_address, "caution", "lp_unknown"),
        (lambda: INCINERATOR, "clear", "lp_burned"),
    ],
)
async def test_who_holds_most_of_the_pool(world, plant, provide, holder, expected, figure):
    coin = world.coin()
    pool = plant(world, coin)
    provide(world, pool, holder(), 70)
    provide(world, pool, new_address(), 30)
    provide(world, plant(world, world.coin()), new_address(), 100)
    result = await world.risk(coin)
    assert outcome(result, "liquidity") == expected
    assert value(result, figure) == pytest.approx(70, abs=0.01)


@every_venue
@pytest.mark.parametrize(
    ("providers", "one_owner", "expected"),
    [(5, False, "clear"), (5, True, "caution"), (2, False, "unknown")],
)
async def test_positions_add_up_by_owner_and_against_the_vault(
    world, plant, provide, providers, one_owner, expected
):
    coin = world.coin()
    pool = plant(world, coin)
    for _ in range(providers):
        provide(world, pool, world.dev if one_owner else new_address(), 20)
    assert outcome(await world.risk(coin), "liquidity") == expected


@every_venue
async def test_a_failed_scan_is_unknown(world, plant, provide):
    coin = world.coin()
    provide(world, plant(world, coin), INCINERATOR, 100)
    world.fail("getProgramAccounts")
    assert outcome(await world.risk(coin), "liquidity") == "unknown"


@pytest.mark.parametrize(
    ("plant", "provide", "owner", "options", "expected"),
    [
        (planted.orca, in_orca, new_address(), {"frozen": True}, "clear"),
        (planted.raydium_clmm, in_clmm, RAYDIUM_POSITION_LOCK, {}, "clear"),
        (planted.raydium_clmm, in_clmm, new_address(), {"frozen": True}, "caution"),
        (unlocked_damm, in_damm, new_address(), {"field": "at168"}, "unknown"),
        (planted.dlmm, in_dlmm, new_address(), {"at7992": 2**40}, "unknown"),
    ],
    ids=["Orca's lock", "Raydium's lock", "no lock on Raydium", "vesting", "timed"],
)
async def test_locks(world, plant, provide, owner, options, expected):
    coin = world.coin()
    provide(world, plant(world, coin), owner, 100, **options)
    assert outcome(await world.risk(coin), "liquidity") == expected


async def test_a_locked_position_without_money_locks_nothing(world):
    coin = world.coin()
    pool = planted.orca(world, coin)
    in_orca(world, pool, world.dev, 100)
    in_orca(world, pool, world.dev, 5_000, (TICK + 64, TICK + 128), frozen=True)
    assert value(await world.risk(coin), "lp_largest") == pytest.approx(100, abs=0.01)


@pytest.mark.parametrize(("parked", "expected"), [(0, "clear"), (65, "caution")])
async def test_supply_parked_above_the_price_is_its_owners(world, parked, expected):
    coin, parker = world.coin(), new_address()
    reserves = (TOKENS + parked * PERCENT, LAMPORTS)
    pool = planted.orca(world, coin, reserves=reserves)
    scatter(world, coin, [(SUPPLY - reserves[0]) // 100] * 100)
    in_orca(world, pool, new_address(), 100, frozen=True)
    in_orca(world, pool, parker, 5 * parked, (TICK + 1, FULL_RANGE[1]))
    result = await world.risk(coin)
    assert (outcome(result, "liquidity"), outcome(result, "concentration")) == ("clear", expected)


async def test_many_small_positions_take_few_requests_and_clear_nothing(world):
    coin = world.coin()
    pool = planted.raydium_clmm(world, coin)
    for _ in range(50):
        in_clmm(world, pool, world.dev, 2)
    assert outcome(await world.risk(coin), "liquidity") == "unknown"
    assert world.asked("getTokenLargestAccounts") == 1 + 12
