from decimal import Decimal

import pytest

from tests.sandbox.evm.artifacts import compiled
from tests.sandbox.evm.tokens import plain_token, trading_token
from tests.support.environment import check_of
from tests.support.evm import Meddler, on, token_risk, value
from tests.support.pools import minted
from tick.sandbox.demo import plant_evm_examples
from tick.sandbox.evm.chain import DOLLAR
from tick.sandbox.evm.client import ETHER
from tick.sandbox.evm.scenarios import launch, taxed_token

pytestmark = pytest.mark.anyio


def taxes(result):
    return tuple(value(result, f"{leg}_tax") for leg in ("buy", "sell", "transfer"))


async def test_a_plain_token_loses_only_the_pool_fees(sandbox):
    planted = plain_token(sandbox)
    result = await token_risk(planted.token)
    assert check_of(result, "sell").status == "clear"
    assert taxes(result) == (0, 0, 0)
    assert value(result, "trial_size") == 100
    assert value(result, "pool_fee") == Decimal("0.3")
    assert round(value(result, "round_trip_loss"), 2) == Decimal("0.60")
    assert round(value(result, "price_impact"), 2) == Decimal("0.10")
    assert result.figures["sale_pool"].value == planted.pool


async def test_the_loss_is_what_a_real_round_trip_loses(sandbox):
    planted = taxed_token(sandbox, buy=300, sell=700, depth=2 * ETHER)
    result = await token_risk(planted.token)
    trader, spent = sandbox.new_wallet(), ETHER // 20
    sandbox.v2.buy(planted.token, spent, trader)
    held = sandbox.call(planted.token, "balanceOf(address)", "uint256", trader)
    sandbox.v2.sell(planted.token, held, trader)
    left = sandbox.call(sandbox.wrapped_native, "balanceOf(address)", "uint256", planted.pool)
    assert value(result, "round_trip_loss") == round(Decimal(left - 2 * ETHER) / spent * 100, 6)
    assert check_of(result, "sell").severity == "caution"


@pytest.mark.parametrize("trap", ["Honeypot", "SimulationAwareHoneypot", "GasBurningHoneypot"])
async def test_a_token_that_blocks_sales_is_flagged(sandbox, trap):
    result = await token_risk(trading_token(sandbox, trap).token)
    sell = check_of(result, "sell")
    assert (result.stamp, sell.severity, sell.confidence) == ("FLAGGED", "high", "proven")
    assert result.headline.text.startswith("It could not be sold")
    assert "sell_tax" not in result.figures


@pytest.mark.parametrize("twin", ["BarsContracts", "Cooldown"])
async def test_a_guard_against_bots_is_no_honeypot(sandbox, twin):
    result = await token_risk(trading_token(sandbox, twin).token)
    assert check_of(result, "sell").status == "clear"


@pytest.mark.parametrize(
    ("buy", "sell", "transfer", "severity"),
    [
        (0, 1_000, 0, "high"),
        (1_000, 0, 0, "high"),
        (0, 0, 1_000, "high"),
        (100, 100, 100, None),
        (250, 999, 1, "caution"),
        (0, 9_900, 0, "high"),
    ],
)
async def test_each_tax_is_measured_exactly(sandbox, buy, sell, transfer, severity):
    result = await token_risk(taxed_token(sandbox, buy=buy, sell=sell, transfer=transfer).token)
    assert taxes(result) == tuple(Decimal(rate) / 100 for rate in (buy, sell, transfer))
    assert check_of(result, "tax").severity == severity
    assert (check_of(result, "sell").severity == "high") == (sell == 9_900)


async def test_tax_swapped_inside_the_sale_does_not_blur_the_rate(sandbox):
    planted = trading_token(sandbox, "SwapBackToken", 1_000)
    sandbox.v2.buy(planted.token, 20 * ETHER, sandbox.new_wallet())
    result = await token_risk(planted.token)
    assert taxes(result) == (10, 10, 0)
    assert value(result, "round_trip_tax") == 19
    assert "rest of the loss" in check_of(result, "sell").summary


async def test_reflection_does_not_blur_the_rate(sandbox):
    token = launch(sandbox, compiled("Oddities.sol", "ReflectionToken")).token
    sandbox.v2.buy(token, 50 * ETHER, sandbox.new_wallet())
    result = await token_risk(token)
    assert taxes(result) == (10, 10, 10)


async def test_a_tax_on_top_of_the_amount_is_a_tax_and_no_honeypot(sandbox):
    result = await token_risk(trading_token(sandbox, "TaxOnTop", 1_000).token)
    assert taxes(result) == (0, 10, 0)
    assert check_of(result, "sell").severity == "caution"


async def test_a_token_that_refuses_an_unlimited_approval_to_permit2_is_no_honeypot(sandbox):
    token = sandbox.deploy(compiled("Untried.sol", "CapsHoldersApprovals"))
    sandbox.v4.open_pool(token, 10**26, 50 * ETHER)
    assert check_of(await token_risk(token, **on("v4")), "sell").status == "clear"


async def test_a_token_that_allows_no_approval_above_the_balance_is_no_honeypot(sandbox):
    token = launch(sandbox, compiled("Untried.sol", "CapsApprovals"), sandbox.v2.router).token
    assert check_of(await token_risk(token), "sell").status == "clear"


async def test_a_buy_that_delivers_nothing_is_flagged(sandbox):
    result = await token_risk(taxed_token(sandbox, buy=10_000).token)
    assert value(result, "buy_tax") == 100
    assert check_of(result, "sell").severity == "high"


@pytest.mark.parametrize(("most", "severity"), [(9_999, None), (9_000, "caution"), (500, "high")])
async def test_a_limit_on_how_much_of_a_balance_sells(sandbox, most, severity):
    result = await token_risk(trading_token(sandbox, "PartialSales", most).token)
    sell = check_of(result, "sell")
    assert sell.status != "unknown"
    assert sell.severity == severity


async def test_a_failed_transfer_is_told_and_is_not_a_tax_of_zero(sandbox):
    result = await token_risk(trading_token(sandbox, "PoolOnly").token)
    assert "transfer to another wallet failed" in check_of(result, "sell").summary
    assert "transfer_tax" not in result.figures


async def test_closed_trading_is_inconclusive(sandbox):
    result = await token_risk(trading_token(sandbox, "ClosedTrading").token)
    sell = check_of(result, "sell")
    assert (sell.status, check_of(result, "tax").status) == ("unknown", "unknown")
    assert "buy is inconclusive" in sell.summary
    assert "buy_tax" not in result.figures


async def test_no_pool_is_unknown_and_names_the_venues_read(sandbox):
    token = minted(sandbox)
    sell = check_of(await token_risk(token), "sell")
    assert sell.status == "unknown"
    assert "No pool was found on Uniswap v2" in sell.summary
    assert "no trading venue" in check_of(await token_risk(token, venues=[]), "sell").cause
    sandbox.v2.pair(token)
    assert "empty pool" in check_of(await token_risk(token), "sell").summary


async def test_a_thin_pool_is_no_honeypot_and_no_tax(sandbox):
    result = await token_risk(plain_token(sandbox, depth=ETHER // 100).token)
    sell = check_of(result, "sell")
    assert (sell.status, taxes(result)) == ("clear", (0, 0, 0))
    assert "too thin" in sell.summary
    assert value(result, "trial_size") == 2
    assert value(result, "round_trip_loss") < 1 < 9 < value(result, "price_impact")


async def test_a_pool_of_dust_shows_nothing(sandbox):
    result = await token_risk(plain_token(sandbox, depth=10**6).token)
    assert check_of(result, "sell").status == "unknown"


async def test_a_pool_against_the_stablecoin_alone(sandbox):
    planted = taxed_token(sandbox, sell=1_000, quote=sandbox.stablecoin, depth=50_000 * DOLLAR)
    for fields in ({}, {"wrapped_native": None}):
        result = await token_risk(planted.token, **fields)
        assert (taxes(result), value(result, "trial_size")) == ((0, 10, 0), 100)


async def test_a_stablecoin_with_unusual_storage_is_bought_first(sandbox):
    dollar = sandbox.deploy(compiled("Oddities.sol", "Bytes32Token"))
    planted = taxed_token(sandbox, sell=500, quote=dollar, depth=50_000 * ETHER)
    unfunded = await token_risk(planted.token, stablecoins=[dollar])
    assert "could not be given the asset" in check_of(unfunded, "sell").cause
    sandbox.v2.open_pool(dollar, 200_000 * ETHER, 100 * ETHER)
    assert taxes(await token_risk(planted.token, stablecoins=[dollar])) == (0, 5, 0)


@pytest.mark.parametrize(("dollars", "deeper"), [(1_000, "coin"), (30_000, "stablecoin")])
async def test_the_pool_that_is_deepest_in_dollars_is_judged(sandbox, dollars, deeper):
    token = minted(sandbox)
    pools = {
        "coin": sandbox.v2.open_pool(token, ETHER, 10 * ETHER),
        "stablecoin": sandbox.v2.open_pool(
            token, ETHER, dollars * DOLLAR, quote=sandbox.stablecoin
        ),
    }
    assert (await token_risk(token)).figures["sale_pool"].value == pools[deeper]


async def test_without_a_stablecoin_the_trade_is_sized_in_the_native_coin(sandbox):
    result = await token_risk(plain_token(sandbox).token, stablecoins=[])
    sell = check_of(result, "sell")
    assert sell.status == "clear"
    assert "0.05 ETH" in sell.summary
    assert "no dollar price" in sell.summary


async def test_the_quote_assets_themselves_sell(sandbox):
    for asset in (sandbox.wrapped_native, sandbox.stablecoin):
        result = await token_risk(asset)
        assert (check_of(result, "sell").status, taxes(result)) == ("clear", (0, 0, 0))


async def test_the_wrapped_coin_needs_no_pool(sandbox):
    sell = check_of(await token_risk(sandbox.wrapped_native, stablecoins=[]), "sell")
    assert (sell.status, "back into the coin" in sell.summary) == ("clear", True)
    impostor = sandbox.deploy(compiled("Plain.sol", "PlainToken"), "Wrapped", "W")
    result = await token_risk(impostor, wrapped_native=impostor, stablecoins=[])
    assert check_of(result, "sell").status == "unknown"


@pytest.mark.parametrize(("decimals", "supply"), [(0, 10**6), (24, 10**33)])
async def test_unusual_decimals(sandbox, decimals, supply):
    planted = launch(sandbox, compiled("Plain.sol", "CustomToken"), "Odd", "ODD", decimals, supply)
    result = await token_risk(planted.token)
    assert (check_of(result, "sell").status, taxes(result)) == ("clear", (0, 0, 0))
    assert value(result, "supply") == supply // 10**decimals


async def test_a_few_indivisible_tokens_cannot_show_a_tax_of_zero(sandbox):
    indivisible = (compiled("Plain.sol", "CustomToken"), "Whole", "ONE", 0)
    enlarged = await token_risk(launch(sandbox, *indivisible, 50_000).token)
    assert (taxes(enlarged), value(enlarged, "trial_size")) == ((0, 0, 0), 2_000)
    too_few = await token_risk(launch(sandbox, *indivisible, 500).token)
    assert check_of(too_few, "sell").status == "clear"
    assert "sell_tax" not in too_few.figures


async def test_a_check_changes_nothing_and_never_reuses_a_wallet(sandbox):
    token = taxed_token(sandbox, sell=500).token
    before = sandbox.rpc("anvil_dumpState")
    senders = []
    for _ in range(2):
        node = Meddler()
        await token_risk(token, node)
        assert not [call for call in node.calls if "send" in call["method"]]
        simulation = next(call for call in node.calls if call["method"] == "eth_simulateV1")
        senders.append(simulation["params"][0]["blockStateCalls"][0]["calls"][0]["from"])
    assert sandbox.rpc("anvil_dumpState") == before
    assert senders[0] != senders[1]


async def test_the_demo_tokens_are_what_their_labels_say(sandbox):
    *tokens, _wallet = plant_evm_examples(sandbox)
    results = [await token_risk(each.address) for each in tokens]
    assert [result.stamp for result in results] == ["LOOKS OK", "FLAGGED", "FLAGGED", "FLAGGED"]
    high = [[check.id for check in each.checks if check.severity == "high"] for each in results]
    assert [found[:1] for found in high] == [[], ["sell"], ["tax"], ["mint"]]
    assert value(results[2], "sell_tax") == 10
