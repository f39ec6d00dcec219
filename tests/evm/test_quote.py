from decimal import Decimal

import pytest

from tests.sandbox.evm.tokens import plain_token
from tests.support.evm import evm_config, on, reading
from tests.support.pools import DEEP, SUPPLY, minted
from tick.domain.quote import NATIVE
from tick.domain.unread import UnreadableError
from tick.sandbox.evm.chain import DOLLAR
from tick.sandbox.evm.client import ETHER
from tick.sandbox.evm.scenarios import taxed_token

pytestmark = pytest.mark.anyio


async def quote(sell, buy, amount, *venues):
    async with reading(config=evm_config(**on(*venues))) as reader:
        return await reader.quote(sell, buy, amount)


def routers_price(sandbox, amount, *path):
    signature = "getAmountsOut(uint256,address[])"
    return sandbox.call(sandbox.v2.router, signature, "uint256[]", amount, path)[-1]


async def test_a_direct_swap_pays_what_the_router_says(sandbox):
    token = plain_token(sandbox).token
    priced = await quote(NATIVE, token, ETHER)
    assert priced.amount_out == routers_price(sandbox, ETHER, sandbox.wrapped_native, token)
    assert (priced.route, priced.pool_fee, priced.tax) == (("Uniswap v2",), Decimal("0.3"), 0)
    assert round(priced.price_impact, 2) == Decimal("1.96")


async def test_a_swap_goes_through_the_coin_or_a_stablecoin(sandbox):
    coin, dollar = sandbox.wrapped_native, sandbox.stablecoin
    in_coin = plain_token(sandbox).token
    in_dollars = plain_token(sandbox, quote=dollar, depth=50_000 * DOLLAR).token
    for path in ((in_coin, coin, dollar), (in_dollars, dollar, coin)):
        priced = await quote(path[0], path[-1], 10**24)
        assert priced.amount_out == routers_price(sandbox, 10**24, *path)
        assert (len(priced.route), priced.pool_fee) == (2, Decimal("0.5991"))


async def test_the_longer_route_wins_where_it_pays_more(sandbox):
    token = minted(sandbox)
    sandbox.v2.open_pool(token, 100 * ETHER, 100 * ETHER)
    sandbox.v2.open_pool(token, ETHER, 2_000 * DOLLAR, quote=sandbox.stablecoin)
    assert len((await quote(token, sandbox.stablecoin, ETHER)).route) == 2
    assert len((await quote(token, sandbox.stablecoin, ETHER // 10_000)).route) == 1


async def test_no_route_is_unreadable(sandbox):
    token = minted(sandbox)
    sandbox.v2.pair(token)
    with pytest.raises(UnreadableError, match="no pool"):
        await quote(token, NATIVE, ETHER)


def bought(sandbox, token, buy):
    buyer = sandbox.new_wallet()
    buy(buyer)
    return sandbox.call(token, "balanceOf(address)", "uint256", buyer)


async def test_the_best_venue_is_quoted_at_what_a_real_swap_pays(sandbox):
    token = minted(sandbox)
    sandbox.v2.open_pool(token, SUPPLY // 100, DEEP // 10)
    sandbox.v3.open_pool(token, SUPPLY // 10, DEEP)
    priced = await quote(NATIVE, token, ETHER, "v3", "v4")
    paid = bought(sandbox, token, lambda buyer: sandbox.v3.buy(token, ETHER, buyer))
    assert (priced.route, priced.amount_out) == (("Uniswap v3",), paid)
    pool = sandbox.v4.open_pool(token, SUPPLY // 2, 5 * DEEP, fee=800).pool
    priced = await quote(NATIVE, token, ETHER, "v3", "v4")
    paid = bought(sandbox, token, lambda buyer: sandbox.v4.swap(pool, ETHER, buyer))
    assert (priced.route, priced.amount_out) == (("Uniswap v4",), paid)


@pytest.mark.parametrize(
    ("venue", "terms"), [("pancake", {}), ("slipstream", {"fee": 10_000}), ("aerodrome", {})]
)
async def test_the_forks_are_quoted(sandbox, venue, terms):
    token = minted(sandbox)
    getattr(sandbox, venue).open_pool(token, SUPPLY, DEEP, lp_to=sandbox.deployer, **terms)
    priced = await quote(NATIVE, token, ETHER, venue)
    net = ETHER * (1 - priced.pool_fee / 100)
    assert round(priced.amount_out / (net * SUPPLY / (DEEP + net)), 6) == 1


async def test_a_quote_is_net_of_the_tax(sandbox):
    token = taxed_token(sandbox, buy=400, sell=700).token
    priced = await quote(NATIVE, token, ETHER)
    paid = bought(sandbox, token, lambda buyer: sandbox.v2.buy(token, ETHER, buyer))
    assert (priced.tax, abs(priced.amount_out - paid) <= 1) == (4, True)
    assert (await quote(token, NATIVE, paid)).tax == 7


async def test_a_curves_charge_is_taken_once(sandbox):
    launch = sandbox.pons.launch(creator_bps=300)
    priced = await quote(NATIVE, launch.token, ETHER, "v4", "pons")
    paid = bought(sandbox, launch.token, lambda buyer: sandbox.pons.buy(launch, ETHER, buyer))
    assert (priced.amount_out, priced.tax, priced.pool_fee) == (paid, 3, 1)


async def test_a_swap_that_a_range_cannot_fill_has_no_route(sandbox):
    token = minted(sandbox)
    sandbox.v3.open_pool(token, SUPPLY, ETHER, band=(-600, 600))
    with pytest.raises(UnreadableError, match="no pool"):
        await quote(NATIVE, token, DEEP, "v3")
