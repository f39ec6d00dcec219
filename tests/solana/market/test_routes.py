"""PumpSwap's routes, coins that are quoted in coins, and what may be taken for a pool."""

import struct
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.sandbox.solana.extensions import transfer_fee
from tests.sandbox.solana.pumpswap import Pool, migrate, multi_hop, rest_of_buy_event
from tests.solana.market.test_liquidity import requote
from tests.solana.market.world import PERCENT, SUPPLY, World, packed, program_address, value
from tests.support.environment import outcome
from tick.chains.solana.addresses import USDC, WRAPPED_SOL
from tick.chains.solana.history.decoder import decode
from tick.chains.solana.rpc.transaction import RawTransaction
from tick.chains.solana.venues import meteora_damm_v2, pump_curve, pumpswap
from tick.chains.solana.venues.catalog import BY_AUTHORITY, VENUES
from tick.domain.history import Trade
from tick.sandbox.solana import trades
from tick.sandbox.solana.balances import balance_of, plant_holding, wrapped_sol
from tick.sandbox.solana.engine import SOL, new_address
from tick.sandbox.solana.instructions import instruction, pay
from tick.sandbox.solana.transactions import Invocation
from tick.tools.launch.rules.record import TokenActivity

pytestmark = pytest.mark.anyio
SPECK = PERCENT // 100


def decoded(world, *steps, payer=None):
    row = world.ledger.by_signature[world.send(*steps, payer=payer)].row
    return decode(RawTransaction.model_validate(row))


def told(facts):
    return [(t.trader, t.pool, t.is_buy, t.amount, t.quote, t.quote_amount) for t in facts]


def on_curves(*steps):
    return trades.call_of(pump_curve.PROGRAM, "multi_hop_curve_swap", steps=list(steps))


def one_hop(world, pool, wallet):
    with pool.trading():
        world.send(multi_hop(wallet, [pool.address], pool.buy(wallet, SPECK)), payer=wallet)


def swap_with_a_friend(program):
    def disguise(world, pool, wallet):
        friend, sol = world.wallet(), wrapped_sol(world)
        plant_holding(world, sol, friend, SOL)
        world.send(sol.open_account(wallet, friend), pool.coin.open_account(friend, friend))
        steps = [sol.transfer(friend, wallet, SOL), pool.coin.transfer(wallet, friend, SPECK)]
        world.send(trades.call_of(program, "new_swap", wallet, steps=steps), payer=friend)

    return disguise


def named_as_a_pools_creator(world, pool, wallet):
    venue, friend = meteora_damm_v2.VENUE, world.give(pool.coin, world.wallet(), SPECK, wallet)
    world.send(pool.coin.open_account(venue.authority, friend))
    accounts = [wallet, *(program_address() for _ in range(6))]
    data = trades.call_of(venue.program, "initialize_pool", steps=[]).instruction.data
    shown = instruction(venue.program, data, *accounts, write=accounts)
    world.send(Invocation(shown, [pool.coin.transfer(friend, venue.authority, SPECK)]))


@pytest.mark.parametrize(
    ("disguise", "has_key"),
    [
        (one_hop, True),
        (swap_with_a_friend(pumpswap.PROGRAM), True),
        (named_as_a_pools_creator, True),
        (swap_with_a_friend(pumpswap.PROGRAM), False),
        (swap_with_a_friend(new_address()), False),
    ],
)
async def test_bundled_wallets_cannot_pass_for_pools(world, disguise, has_key):
    curve = world.curve(virtual_sol=300 * SOL)
    wallets = [new_address() if has_key else program_address() for _ in range(4)]
    world.send(*(pay(world.dev, wallet, 1_000 * SOL) for wallet in wallets), payer=world.dev)
    with curve.trading():
        for wallet in wallets:
            world.send(trades.buy(curve, wallet, 8 * PERCENT))
    world.advance(1_000)
    world.buyers(curve, each=SPECK)
    pool = migrate(curve)
    for wallet in wallets:
        disguise(world, pool, wallet)
    result = await world.risk(curve.coin)
    assert (result.stamp, outcome(result, "bundle")) == ("FLAGGED", "high")
    assert value(result, "bundle_share") == pytest.approx(32, abs=0.05)


@pytest.fixture(scope="module")
def parties():
    """Wallets, and accounts of programs that hold tokens as wallets do."""
    world, owners = World(), [new_address(), new_address(), program_address(), program_address()]
    coins = world.coin(holder=world.dev), world.coin(holder=world.dev)
    for owner in [*owners, *BY_AUTHORITY]:
        world.fund(owner, 10_000 * SOL)
        for coin in coins:
            world.give(coin, owner, PERCENT)
    return world, owners, coins


_PARTY = st.integers(0, 4)


@given(
    st.sampled_from([*VENUES, None]),
    st.binary(min_size=8, max_size=12).map(lambda data: b"\xff" + data),
    st.lists(_PARTY, max_size=30),
    st.lists(st.tuples(st.integers(0, 2), _PARTY, _PARTY), min_size=1, max_size=5),
)
def test_an_unknown_instruction_turns_no_wallet_into_a_pool(parties, venue, data, named, moves):
    world, wallets, coins = parties
    owners = [*wallets, (venue and venue.authority) or wallets[0]]
    steps = [
        coins[asset].transfer(owners[sender], owners[to], 1_000)
        if asset < 2
        else pay(owners[sender], owners[to], SOL)
        for asset, sender, to in moves
    ]
    accounts = [owners[index] for index in named]
    shown = instruction(venue.program if venue else new_address(), data, *accounts, write=accounts)
    facts = decoded(world, Invocation(shown, steps))
    for coin in coins:
        activity = TokenActivity(facts.of(coin.address), SUPPLY)
        assert activity.pools.isdisjoint(wallets)
        assert {trade.pool for trade in activity.trades}.isdisjoint(wallets[:2])


def test_one_hop_through_a_pool(world):
    coin, trader = world.coin(holder=world.dev), world.wallet()
    pool = Pool(world, coin, world.dev, 20 * PERCENT, 100 * SOL)
    with pool.trading():
        route = multi_hop(trader, [pool.address], pool.buy(trader, PERCENT))
        facts = decoded(world, route, payer=trader)
    paid = pool.formula.quote - 100 * SOL
    assert told(facts.of(coin.address)) == [
        (trader, pool.address, True, PERCENT, WRAPPED_SOL, paid)
    ]


@pytest.mark.parametrize("graduated", [False, True])
def test_two_hops_there_and_back_are_the_traders_own(world, graduated):
    first, last, trader, sol = world.curve(), world.curve(), world.wallet(), wrapped_sol(world)
    world.buyers(first)
    near, far = migrate(first).address if graduated else first.address, last.address
    middle, coin = first.coin, last.coin
    plant_holding(world, sol, trader, SOL)
    world.send(middle.open_account(far, trader), coin.open_account(trader, trader))

    def event(is_buy):
        return trades.event_call(
            trades.trade_event(middle.address, trader, 500, SOL, is_buy=is_buy)
        )

    on, back = middle.transfer(near, far, 500), middle.transfer(far, near, 500)
    got, gave = coin.transfer(far, trader, 70), coin.transfer(trader, far, 70)
    if graduated:
        buy = [sol.transfer(trader, near, SOL), on, on_curves(got)]
        sell = [on_curves(gave, back), sol.transfer(near, trader, SOL)]
    else:
        buy, sell = [on_curves(on, event(True), got)], [on_curves(gave, back, event(False))]
    for is_buy, pools, steps in ((True, [near, far], buy), (False, [far, near], sell)):
        facts = decoded(world, multi_hop(trader, pools, steps), payer=trader)
        assert told(facts.of(coin.address)) == [(trader, far, is_buy, 70, middle.address, 500)]
        assert set(told(facts.of(middle.address))) == {
            (trader, near, is_buy, 500, WRAPPED_SOL, SOL),
            (trader, far, not is_buy, 500, coin.address, 70),
        }


@pytest.mark.parametrize("parts", [[900], [600, 300]])
@pytest.mark.parametrize("logged", [False, True])
def test_the_buy_that_completes_a_curve_is_one_trade(world, parts, logged):
    curve, buyer = world.curve(), world.wallet()
    coin = curve.coin
    events = [
        trades.trade_event(coin.address, buyer, 600, 2 * SOL, is_buy=True),
        rest_of_buy_event(coin.address, 300, SOL),
    ]
    steps = [
        coin.open_account(buyer, buyer),
        *(coin.transfer(curve.address, buyer, n) for n in parts),
    ]
    steps += [] if logged else map(trades.event_call, events)
    shown = trades.call_of(pump_curve.PROGRAM, "buy_v3", steps=[]).instruction
    [trade] = decoded(world, Invocation(shown, steps, events), payer=buyer).of(coin.address)
    assert isinstance(trade, Trade)
    assert told([trade]) == [(buyer, curve.address, True, 900, WRAPPED_SOL, 3 * SOL)]


async def test_unswept_fees_are_no_liquidity(world):
    coin = world.coin(holder=world.dev)
    pool = Pool(world, coin, world.dev, 20 * PERCENT, 100 * SOL)
    before = await world.read(coin.address, "liquidity")
    data = bytearray(world.account(pool.address).data)
    data[245:261] = (-900 * SOL).to_bytes(16, "little", signed=True)
    data[271:287] = struct.pack("<2Q", 300 * SOL, 600 * SOL)
    world.plant(pool.address, pumpswap.PROGRAM, bytes(data))
    plant_holding(world, wrapped_sol(world), pool.address, 1_000 * SOL)
    after = await world.read(coin.address, "liquidity")
    assert (after.pools[0].usd, after.price_usd) == (30_000, before.price_usd)


def graduate(world, curve, quote, reserve):
    """Into its canonical pool against another coin."""
    coin, creator = curve.coin, pumpswap.migrator(curve.coin.address)
    address = pumpswap.pool_address(creator, coin.address, quote.address)
    tokens = balance_of(world, coin, curve.address)
    world.give(coin, address, tokens, curve.address)
    lp, vaults = (
        world.coin(supply=0),
        (coin.account_of(address), world.vault(quote, address, reserve)),
    )
    keys = {"at11": creator, "at43": coin.address, "at75": quote.address, "at107": lp.address}
    pool = packed(301, "Pool", **keys, at139=vaults[0], at171=vaults[1], at203=10**12)
    world.plant(address, pumpswap.PROGRAM, pool)
    done = packed(151, "BondingCurve", at48=(1, 1), at83=quote.address)
    world.plant(curve.address, pump_curve.PROGRAM, done)
    return reserve / tokens


@pytest.mark.parametrize("steps", [2, 3])
@pytest.mark.parametrize("graduated", [False, True])
async def test_a_coin_some_steps_from_sol(world, steps, graduated):
    curves = [world.curve(virtual_sol=300 * SOL) for _ in range(steps)]
    for curve in curves:
        world.buyers(curve)
    price = curves[0].formula.quote / curves[0].formula.token * 150 / SOL
    for quote, curve in pairwise(curves):
        if graduated:
            price *= graduate(world, curve, quote.coin, 90 * PERCENT)
        else:
            requote(world, curve, quote.coin.address, 90 * PERCENT, 50 * PERCENT)
            price *= 90 * PERCENT / curve.formula.token
    coin = curves[-1].coin
    result = await world.risk(coin)
    assert value(result, "price_usd") == pytest.approx(price * 10**6, rel=1e-3)
    backing = curves[0].formula.real_quote / SOL * 150
    assert value(result, "liquidity_usd") == pytest.approx(2 * backing)
    fee = 0.0095 if graduated else 0.0005
    kept = (1 - 0.0125) * (1 - fee) ** (steps - 1)
    assert outcome(result, "sell") == "clear"
    assert value(result, "pool_fee") == pytest.approx(100 * (1 - kept), abs=0.01)
    sold = await world.quote(coin.address, USDC, SPECK)
    assert sold.amount_out / 10**6 == pytest.approx(SPECK * price * kept, rel=0.01)


async def test_a_quote_coins_tax_is_lost_on_the_way_to_sol(world):
    quote, curve = world.curve(transfer_fee(2_000)), world.curve()
    for each in (quote, curve):
        world.buyers(each)
    requote(world, curve, quote.coin.address, 90 * PERCENT, 50 * PERCENT)
    result = await world.risk(curve.coin)
    assert outcome(result, "sell") == "high"
    assert value(result, "round_trip_loss") > 100 * (1 - 0.8**4)
