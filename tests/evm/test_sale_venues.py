"""The sale beyond v2: whose charge is whose, and which pool decides."""

import pytest

from tests.sandbox.evm.artifacts import compiled
from tests.sandbox.evm.pons import THRESHOLD
from tests.support.environment import check_of
from tests.support.evm import on, token_risk, value
from tests.support.evm_provider import without
from tests.support.pools import DEAD, DEEP, SUPPLY, minted
from tick.sandbox.evm.client import ETHER

pytestmark = pytest.mark.anyio
REFUSED = 10_001


def values(result, *keys):
    return tuple(value(result, key) for key in keys)


async def test_what_a_hook_keeps_is_not_the_tokens_tax(sandbox):
    token, hook = minted(sandbox), sandbox.v4.hook()
    sandbox.v4.open_pool(token, SUPPLY, DEEP, hook=hook, lp_to=DEAD)
    sandbox.v4.charge(hook, token, buy=200, sell=300)
    result = await token_risk(token, **on("v4"))
    assert values(result, "buy_tax", "sell_tax", "buy_levy", "sell_levy") == (0, 0, 2, 3)
    assert {check_of(result, name).severity for name in ("sell", "tax")} == {"caution"}
    assert result.figures["pool_hook"].value == hook
    old = await token_risk(token, without("eth_simulateV1"), **on("v4"))
    assert (check_of(old, "sell").severity, "buy_tax" in old.figures) == ("caution", False)


@pytest.mark.parametrize("charge", [{"sell": REFUSED}, {"buy": REFUSED}])
async def test_a_strangers_deeper_pool_with_a_trap_for_a_hook_decides_nothing(sandbox, charge):
    token, hook = minted(sandbox), sandbox.v4.hook()
    sandbox.v4.open_pool(token, SUPPLY * 2 // 3, 2 * DEEP, hook=hook)
    sandbox.v4.charge(hook, token, **charge)
    home = sandbox.v2.open_pool(token, SUPPLY // 3, DEEP, lp_to=DEAD)
    result = await token_risk(token, **on("v4"))
    assert (check_of(result, "sell").severity, result.figures["sale_pool"].value) == ("info", home)


async def test_a_small_open_pool_does_not_excuse_a_hook_that_bars_sales(sandbox):
    token, hook = minted(sandbox), sandbox.v4.hook()
    sandbox.v4.open_pool(token, SUPPLY // 2, DEEP, hook=hook)
    sandbox.v4.charge(hook, token, sell=REFUSED)
    sandbox.v2.open_pool(token, SUPPLY // 200, DEEP // 100, lp_to=DEAD)
    assert check_of(await token_risk(token, **on("v4")), "sell").severity == "high"


async def test_a_taxed_token_that_no_v3_pool_takes_in_is_sold_on_v2(sandbox):
    token = sandbox.deploy(compiled("Exits.sol", "FlatTax"), sandbox.v2.router)
    sandbox.v3.open_pool(token, SUPPLY * 2 // 3, 2 * DEEP, lp_to=DEAD)
    assert check_of(await token_risk(token, **on("v3")), "sell").severity == "high"
    sandbox.v2.open_pool(token, SUPPLY // 3, DEEP, lp_to=DEAD)
    result = await token_risk(token, **on("v3"))
    assert (check_of(result, "sell").status, value(result, "sell_tax")) == ("clear", 1)


@pytest.mark.parametrize("raised", [0, ETHER // 100, THRESHOLD * 99 // 100])
async def test_a_curve_sells_from_its_first_to_its_last_buy(sandbox, raised):
    launch = sandbox.pons.launch(creator_bps=200)
    if raised:
        sandbox.pons.buy(launch, raised, sandbox.new_wallet())
    for node in (None, without("eth_simulateV1")):
        result = await token_risk(launch.token, node, **on("v4", "pons"))
        assert check_of(result, "sell").status == "clear"
        charges = values(result, "buy_tax", "sell_tax", "pool_fee", "buy_levy", "sell_levy")
        assert charges == (0, 0, 1, 2, 2)
        assert check_of(result, "tax").severity == "caution"
        assert ("holders_tried" in result.figures) == bool(raised)


async def test_a_graduated_launch_is_no_unknown_hook(sandbox):
    launch = sandbox.pons.launch(creator_bps=50)
    sandbox.pons.buy(launch, THRESHOLD * 102 // 100, sandbox.new_wallet())
    sandbox.pons.graduate(launch)
    result = await token_risk(launch.token, **on("v4", "pons"))
    assert {check_of(result, name).status for name in ("sell", "tax")} == {"clear"}
    assert values(result, "buy_tax", "sell_tax") == (0, 0)
    assert value(result, "buy_levy") == value(result, "sell_levy") == 0.5


@pytest.mark.parametrize("venue", ["v3", "v4", "aerodrome"])
async def test_an_old_node_takes_no_pool_fee_for_a_tax(sandbox, venue):
    token = minted(sandbox)
    getattr(sandbox, venue).open_pool(token, SUPPLY, DEEP, lp_to=DEAD)
    result = await token_risk(token, without("eth_simulateV1"), **on(venue))
    assert check_of(result, "sell").status == "clear"
    assert values(result, "buy_tax", "sell_tax") == (0, 0)
