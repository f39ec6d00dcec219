from functools import cache
from pathlib import Path

import httpx
import pytest

from tests.markets.aggregators import USDC, jupiter
from tests.markets.issuers import (
    ASML,
    ASML_MULTIPLIER,
    NVDA,
    TSLAX,
    invented_robinhood,
    recorded_robinhood,
    robinhood,
    xstock,
    xstocks,
)
from tests.markets.upstreams import Upstreams, near, value
from tests.sandbox.evm.artifacts import compiled
from tests.sandbox.solana.extensions import scaled_amount
from tests.support.environment import check_of, notes
from tests.support.evm import evm_entry, evm_sandbox
from tests.support.solana import solana_config, solana_sandbox
from tick.config.stocks import price_feed
from tick.sandbox.evm.chain import DOLLAR
from tick.sandbox.evm.client import ETHER
from tick.sandbox.solana.minting import create_mint

pytestmark = pytest.mark.anyio
SHARE = 225.385
HOUR = 3_600


@cache
def robinhood_chain():
    """NVDA and its feed at their real addresses, and a deep pool at twice the share's price."""
    sandbox = evm_sandbox()
    for contract, address in (("StockToken", NVDA), ("Feed", price_feed(NVDA))):
        deployed = sandbox.deploy(
            compiled(str(Path(__file__).with_name("StockMocks.sol")), contract)
        )
        sandbox.rpc("anvil_setCode", address, sandbox.rpc("eth_getCode", deployed, "latest"))
    sandbox.send(NVDA, "mint(uint256)", 10**6 * ETHER)
    sandbox.v2.open_pool(NVDA, 10**6 * ETHER, 450_770_000 * DOLLAR, quote=sandbox.stablecoin)
    return sandbox


def on_robinhood(*, feed=450, age=HOUR, coming=2, at=1, paused=False, oracle_paused=False, **apis):
    sandbox = robinhood_chain()
    state = (2 * ETHER, coming * ETHER, at, paused, oracle_paused)
    sandbox.send(NVDA, "set(uint256,uint256,uint256,bool,bool)", *state)
    sandbox.send(price_feed(NVDA), "set(int256,uint256)", feed * 10**8, age)
    return Upstreams({"robinhood": evm_entry()}, **{"robinhood": robinhood()} | apis)


async def nvidia(**state):
    return await on_robinhood(**state).run("stock_quote", symbol="NVDA")


async def tesla(tool="stock_quote", *, price=400, asset=None, **arguments):
    """After a ten-for-one split, in a pool at $404 a share."""
    sandbox = solana_sandbox()
    made = sandbox.account(create_mint(sandbox, scaled_amount(10), decimals=8).address)
    sandbox.plant(TSLAX, str(made.owner), made.data)
    apis = Upstreams(
        solana_config()["chains"],
        xstocks=xstocks(xstock("TSLAx", TSLAX, **asset or {}), price=price),
        jupiter=jupiter({TSLAX: 10**14, USDC: 4_040 * 10**12}),
    )
    return await apis.run(tool, **arguments or {"symbol": "TSLA"})


@pytest.mark.parametrize("typed", ["ASML", " $asml", "ASML Holding", ASML.upper()])
@pytest.mark.parametrize(
    ("data", "multiplier"),
    [(invented_robinhood, ASML_MULTIPLIER), (recorded_robinhood, "1.000101323251417769")],
)
async def test_the_multiplier_goes_on_the_issuers_price(typed, data, multiplier):
    result = await Upstreams(robinhood=robinhood(data=data)).run("stock_quote", symbol=typed)
    assert result.subject.address == ASML
    assert value(result, "share_price") == near(SHARE)
    assert value(result, "token_price") == near(SHARE * float(multiplier))
    assert check_of(result, "premium").status == "unknown"


async def test_the_feed_already_holds_the_multiplier():
    result = await nvidia()
    assert (value(result, "token_price"), value(result, "multiplier")) == (450, 2)
    assert value(result, "pool_price") == near(450.77 / 0.997, "1e-6")
    assert value(result, "premium") == near((450.77 / 0.997 / 450 - 1) * 100, "1e-3")
    assert result.headline.text.endswith(
        "A token is worth $450 by its Chainlink feed. "
        "On chain it costs $452.126, a premium of 0.47% to its Chainlink feed."
    )
    assert not result.warnings
    assert not result.unknown_core
    assert "will become" not in notes(result)
    assert "“NVDAx”" in notes(result)


@pytest.mark.parametrize(("feed", "severity"), [(440, "caution"), (400, "high"), (520, "high")])
async def test_a_price_far_from_the_feed(feed, severity):
    assert check_of(await nvidia(feed=feed), "premium").severity == severity


@pytest.mark.parametrize("state", [{"age": 26 * HOUR}, {"oracle_paused": True}])
async def test_a_stale_feed_is_warned_of_and_gives_way_to_the_issuer(state):
    result = await nvidia(feed=300, **state)
    assert [check.id for check in result.warnings] == ["stale_price"]
    assert value(result, "token_price") == near(2 * SHARE)


async def test_a_feed_without_a_price_is_not_zero():
    result = await nvidia(feed=0)
    assert "feed_price" not in result.figures
    assert value(result, "token_price") == near(2 * SHARE)


@pytest.mark.parametrize("data", [invented_robinhood, recorded_robinhood])
async def test_an_old_price_is_stale(data):
    time = data()[1]["generatedAt"]
    result = await Upstreams(robinhood=robinhood(data=data, generatedAt=time)).run(
        "stock_quote", symbol="RBLX"
    )
    assert check_of(result, "stale_price").severity == "caution"
    assert "which is stale" in result.headline.text


async def test_halts_pauses_and_inactive_tokens():
    halted = await nvidia(robinhood=robinhood(isTradingHalt=True))
    assert halted.headline.text.startswith("Trading in the share is halted.")
    assert "paused its transfers" in (await nvidia(paused=True)).warnings[0].summary
    inactive = await nvidia(robinhood=robinhood({"status": "ASSET_STATUS_INACTIVE"}))
    assert check_of(inactive, "halt").severity == "caution"


async def test_an_unknown_status_is_neither_active_nor_inactive():
    result = await nvidia(robinhood=robinhood({"status": "ASSET_STATUS_WINDING_DOWN"}))
    assert check_of(result, "halt").status == "unknown"


async def test_a_multiplier_counts_from_its_time():
    pending = await nvidia(coming=8, at=2**32 - 1)
    assert (value(pending, "multiplier"), value(pending, "new_multiplier")) == (2, 8)
    passed = {"pendingMultiplier": "4", "pendingMultiplierEffectiveTime": "2026-01-01T00:00:00Z"}
    result = await Upstreams(robinhood=robinhood(passed)).run("stock_quote", symbol="NVDA")
    assert value(result, "token_price") == near(4 * SHARE)


@pytest.mark.parametrize("status", [200, 404])
async def test_a_symbol_that_robinhood_does_not_price(status):
    listed, none = robinhood(), httpx.Response(status, json={"code": 5, "message": "not found"})
    apis = Upstreams(robinhood=lambda ask: none if "prices" in ask.url.path else listed(ask))
    result = await apis.run("stock_quote", symbol="RBLX")
    assert "value is unknown: Robinhood has no price" in result.headline.text
    assert "halt" in result.unknown_core


async def test_a_stock_token_that_0x_refuses_is_swapped_by_ticker_on_own_venues():
    refusal = httpx.Response(422, json={"name": "BUY_TOKEN_NOT_AUTHORIZED_FOR_TRADE"})
    apis = on_robinhood(zerox=lambda _: refusal)
    result = await apis.run("swap_quote", sell="USD", buy="nvda", amount="2 NVDA", chain="rh")
    assert value(result, "amount_in") == near(2 * 450.77 / 0.997, "0.001")
    assert "stock token for “NVIDIA”" in notes(result)
    assert not result.warnings


async def test_an_xstocks_multiplier_goes_on_the_amount_and_not_on_the_price():
    result = await tesla()
    assert (value(result, "token_price"), value(result, "multiplier")) == (400, 10)
    assert value(result, "premium") == near(1, "1e-3")
    swap = await tesla("swap_quote", sell="tslax", buy="USDC", amount="2 TSLA")
    assert value(swap, "amount_out") == near(808, "1e-5")


async def test_an_xstock_that_is_closed_halted_or_priced_abroad():
    closed = await tesla(price=None, asset={"trading": {"openNow": False}})
    assert "market is closed" in closed.headline.text
    assert "premium" not in closed.figures
    assert value(closed, "pool_price") == near(404, "1e-5")
    halted = await tesla(asset={"trading": {"isTradingHalted": True}})
    assert check_of(halted, "halt").severity == "high"
    abroad = await tesla(asset={"underlying": {"listingCountry": "HK"}})
    assert "token_price" not in abroad.figures
