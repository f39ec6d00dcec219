import pytest

from tests.evm.history.planting import PERCENT, probed, run, told
from tests.sandbox.evm.pons import THRESHOLD
from tests.support.environment import check_of
from tests.support.evm import balance, evm_config, on, reading, value
from tests.support.evm_provider import no_old_state, node
from tests.support.pools import minted
from tick.chains.evm.market import read_market
from tick.domain.history import Trade
from tick.sandbox.evm.client import ETHER

pytestmark = pytest.mark.anyio


async def trade(sandbox, config, token, wallet, *, sell=None):
    """Through the router, with the calls that Tick's own simulations make."""
    pool = (await probed(token, read_market, config=config)).pools[0]
    asset, amount = (token, sell) if sell else (pool.quote, ETHER)
    for call in (*pool.approvals(wallet, asset, amount), pool.swap(wallet, asset, amount)):
        sent = {"from": wallet, "to": call.to, "data": "0x" + call.data.hex()}
        receipt = sandbox.rpc(
            "eth_sendTransactionSync", sent | {"value": hex(call.value), "gas": hex(call.gas)}
        )
        assert receipt["status"] == "0x1"


@pytest.mark.parametrize("venue", ["v3", "v4", "pancake", "aerodrome", "slipstream"])
async def test_trades_on_each_venue(sandbox, venue):
    config, token, wallet = evm_config(**on(venue)), minted(sandbox), sandbox.new_wallet()
    terms = {"fee": 10_000} if venue == "slipstream" else {}
    getattr(sandbox, venue).open_pool(token, 90 * PERCENT, 50 * ETHER, lp_to=wallet, **terms)
    await trade(sandbox, config, token, wallet)
    bought = balance(sandbox, token, wallet)
    await trade(sandbox, config, token, wallet, sell=PERCENT)
    events = (await probed(token, lambda probe: probe.history(), config=config)).events
    pooled = 100 * PERCENT - balance(sandbox, token, sandbox.deployer)
    assert told(events)[2:] == [("buy", wallet, bought), ("sell", wallet, PERCENT)]
    # The stand-in for Aerodrome logs only its swaps.
    assert venue == "aerodrome" or told(events)[1] == ("liquidity", sandbox.deployer, pooled)
    assert (events[2].quote, events[2].quote_amount) == (sandbox.wrapped_native, ETHER)


@pytest.mark.parametrize("venue", ["v3", "v4"])
async def test_a_withdrawal_is_no_buy_and_the_vault_no_owner(sandbox, venue):
    config, token, exchange = evm_config(**on(venue)), minted(sandbox), getattr(sandbox, venue)
    exchange.open_pool(token, 90 * PERCENT, 50 * ETHER)
    exchange.withdraw(exchange.open_pool(token, 9 * PERCENT, 5 * ETHER), sandbox.deployer)
    events = told((await probed(token, lambda probe: probe.history(), config=config)).events)
    assert events[-1] == ("liquidity", sandbox.deployer, pytest.approx(-9 * PERCENT, rel=1e-3))
    assert round(value(await run("token_holders", token, config=config), "top10_share")) == 10


async def test_a_curve_is_no_holder_and_its_launchpad_names_the_dev(sandbox):
    dev, buyer = sandbox.new_wallet(), sandbox.new_wallet()
    config, launch = evm_config(**on("v4", "pons")), sandbox.pons.launch(dev=dev)
    sandbox.pons.buy(launch, ETHER // 100, buyer)
    result = await run("token_report", launch.token, node(no_old_state), config)
    assert check_of(result, "concentration").status == "clear"
    assert value(result, "top10_share") < 1
    assert (check_of(result, "dev").status, value(result, "dev_held")) == ("clear", 0)
    async with reading(node(no_old_state), config) as reader:
        sandbox.rpc("anvil_mine", "0x1")
        assert (await reader.launches_by(dev))[0].token == launch.token


async def test_a_graduated_token_keeps_its_trades_on_the_curve(sandbox):
    config, launch = evm_config(**on("v4", "pons")), sandbox.pons.launch(creator_bps=200)
    early, late = sandbox.new_wallet(), sandbox.new_wallet()
    sandbox.pons.buy(launch, THRESHOLD // 4, early)
    await trade(sandbox, config, launch.token, early, sell=PERCENT)
    sandbox.pons.buy(launch, THRESHOLD * 81 // 100, early)
    sandbox.pons.graduate(launch)
    await trade(sandbox, config, launch.token, late)
    events = (await probed(launch.token, lambda probe: probe.history(), config=config)).events
    trades = [event for event in events if isinstance(event, Trade)]
    assert [(each.trader, each.is_buy, each.pool) for each in trades] == [
        (early, True, launch.curve),
        (early, False, launch.curve),
        (early, True, launch.curve),
        (late, True, sandbox.v4.manager),
    ]
    assert trades[3].amount == balance(sandbox, launch.token, late)


async def test_buyers_on_an_unknown_curve_are_not_the_devs_wallets(sandbox):
    launch = sandbox.pons.launch()
    for wallet in (sandbox.new_wallet() for _ in range(3)):
        sandbox.pons.buy(launch, ETHER // 2, wallet)
        sandbox.send(launch.token, "approve(address,uint256)", launch.curve, PERCENT, sender=wallet)
        sandbox.send(
            launch.curve, "sell(uint256,uint256,address)", PERCENT, 0, wallet, sender=wallet
        )
    result = await run("token_report", launch.token)
    assert [check_of(result, each).status for each in ("dev", "bundle")] == ["unknown"] * 2
