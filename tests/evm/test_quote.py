from decimal import Decimal

import pytest

from tests.support.environment import local_settings
from tests.support.evm import CHAIN, evm_config
from tick.domain.quote import NATIVE
from tick.domain.unread import UnreadableError
from tick.sandbox.evm.artifacts import compiled
from tick.sandbox.evm.chain import DOLLAR
from tick.sandbox.evm.client import ETHER
from tick.sandbox.evm.scenarios.trading import plain_token
from tick.tools.toolbox import Toolbox

pytestmark = pytest.mark.anyio


async def quote(sell, buy, amount):
    async with Toolbox(local_settings(evm_config())) as toolbox:
        return await toolbox.chains.reader(toolbox.chains.named(CHAIN)).quote(sell, buy, amount)


def routers_price(sandbox, amount, *path):
    signature = "getAmountsOut(uint256,address[])"
    return sandbox.call(sandbox.v2.router, signature, "uint256[]", amount, path)[-1]


async def test_a_direct_swap_pays_what_the_router_says(sandbox):
    token = plain_token(sandbox).token
    priced = await quote(NATIVE, token, ETHER)
    assert priced.amount_out == routers_price(sandbox, ETHER, sandbox.wrapped_native, token)
    assert (priced.route, priced.pool_fee, priced.tax) == (("Uniswap v2",), Decimal("0.3"), None)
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
    token = sandbox.deploy(compiled("Plain.sol", "PlainToken"), "Twice", "TWO")
    sandbox.v2.open_pool(token, 100 * ETHER, 100 * ETHER)
    sandbox.v2.open_pool(token, ETHER, 2_000 * DOLLAR, quote=sandbox.stablecoin)
    assert len((await quote(token, sandbox.stablecoin, ETHER)).route) == 2
    assert len((await quote(token, sandbox.stablecoin, ETHER // 10_000)).route) == 1


async def test_no_route_is_unreadable(sandbox):
    token = sandbox.deploy(compiled("Plain.sol", "PlainToken"), "Unlisted", "UN")
    sandbox.v2.pair(token)
    with pytest.raises(UnreadableError, match="no pool"):
        await quote(token, NATIVE, ETHER)
