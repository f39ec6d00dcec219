import pytest

from tests.sandbox.solana.pumpswap import Pool
from tests.solana.market import planted
from tests.solana.market.world import PERCENT, SUPPLY, packed, program_address, scatter, value
from tests.support.environment import outcome
from tick.chains.solana.addresses import EXCHANGES, INCINERATOR
from tick.chains.solana.venues.pump_curve import MAYHEM_AGENT
from tick.sandbox.solana.engine import SOL, new_address

pytestmark = pytest.mark.anyio


def pooled(world, percent):
    coin = world.coin()
    Pool(world, coin, world.dev, percent * PERCENT, 100 * SOL)
    return coin


async def test_pools_burns_and_exchanges_are_no_owners(world):
    coin = pooled(world, 70)
    for owner, percent in ((INCINERATOR, 10), (EXCHANGES[0], 5), (MAYHEM_AGENT, 5)):
        world.give(coin, owner, percent * PERCENT)
    scatter(world, coin, [PERCENT] * 10)
    result = await world.risk(coin)
    assert (value(result, "top10_share"), outcome(result, "concentration")) == (10, "clear")
    holders = await world.read(coin.address, "holders")
    kinds = [holder.kind for holder in holders.largest]
    assert (kinds[:2], sorted(kinds[2:4])) == (["pool", "burn"], ["exchange", "pool"])
    assert (holders.count, holders.unseen) == (10, 0)


async def test_a_new_curve_is_no_holder(world):
    curve = world.curve()
    world.buyers(curve, 3)
    assert value(await world.risk(curve.coin), "top10_share") == 3


@pytest.mark.parametrize(("one_owner", "share"), [(True, 90), (False, 3)])
async def test_an_owner_with_many_small_accounts(world, one_owner, share):
    coin = pooled(world, 10)
    scatter(world, coin, [3 * PERCENT // 10] * 300, new_address() if one_owner else None)
    assert value(await world.risk(coin), "top10_share") == share


@pytest.mark.parametrize(("address", "share"), [(new_address, 90), (program_address, 0)])
async def test_a_pool_account_with_a_key_is_still_a_wallet(world, address, share):
    coin = pooled(world, 10)
    owner = world.plant(address(), planted.CPMM, packed(637, "PoolState"))
    world.give(coin, owner, 90 * PERCENT)
    assert value(await world.risk(coin), "top10_share") == share


async def test_an_unknown_program_is_an_owner(world):
    coin = pooled(world, 10)
    world.give(coin, program_address(), 90 * PERCENT)
    assert outcome(await world.risk(coin), "concentration") == "high"


async def test_what_a_migrated_curve_keeps_for_its_creator_counts(world):
    coin = world.coin()
    planted.dbc(world, coin, at305=(1, 1))
    Pool(world, coin, world.dev, 80 * PERCENT, 100 * SOL)
    assert value(await world.risk(coin), "top10_share") == 20


async def test_without_the_index_the_unseen_supply_is_bounded(world):
    coin = pooled(world, 40)
    scatter(world, coin, [PERCENT] * 60)
    world.fail("getTokenAccounts", -32601, "Method not found")
    holders = await world.read(coin.address, "holders")
    assert (holders.unseen, holders.unseen_each, holders.count) == (41 * PERCENT, PERCENT, None)
    result = await world.risk(coin)
    assert (value(result, "top10_share"), outcome(result, "concentration")) == (10, "clear")
    assert "Not every holder was listed" in result.method


async def test_a_long_list_is_cut_after_one_page(world):
    coin = pooled(world, 40)
    scatter(world, coin, [60 * PERCENT // 6_000] * 6_000)
    holders = await world.read(coin.address, "holders")
    assert world.asked("getTokenAccounts") == 1
    assert sum(holder.balance for holder in holders.largest) + holders.unseen == SUPPLY
    assert (holders.unseen_each, holders.count) == (PERCENT // 100, None)


@pytest.mark.parametrize("indexed", [True, False])
async def test_balances_sum_every_account_of_an_owner(world, indexed):
    coin, usual, odd, none = pooled(world, 40), new_address(), new_address(), new_address()
    scatter(world, coin, [PERCENT] * 30)
    world.give(coin, usual, 5)
    scatter(world, coin, [7, 8], odd)
    if not indexed:
        world.fail("getTokenAccounts", -32601, "Method not found")
    balances = await world.read(coin.address, "balances", [usual, odd, none])
    assert balances == {usual: 5, odd: 15, none: 0}


@pytest.mark.parametrize("message", ["behind", "Too many accounts requested (5000000 pubkeys)"])
async def test_a_refused_list_is_unknown(world, message):
    coin = pooled(world, 99)
    world.fail("getTokenLargestAccounts", -32600, message)
    assert outcome(await world.risk(coin), "concentration") == "unknown"


async def test_an_empty_list_is_not_an_even_spread(world):
    coin = pooled(world, 5)

    def emptied(call, reply):
        if call["method"] == "getTokenLargestAccounts":
            reply["result"]["value"] = []

    world.alter = emptied
    result = await world.risk(coin)
    assert (outcome(result, "concentration"), outcome(result, "sell")) == ("unknown", "unknown")
