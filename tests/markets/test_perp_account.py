import math
from itertools import accumulate, pairwise
from operator import mul

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.markets.hyperliquid import USER, Hyperliquid, account, invented, on_both, recorded
from tests.markets.upstreams import near, value
from tests.support.environment import check_of, notes
from tick.domain.errors import InputError

pytestmark = pytest.mark.anyio
DOWN = httpx.Response(422)


async def look(**answers):
    return await Hyperliquid(**answers).run("perp_account", address=USER)


def month(values, pnls):
    times = [1_700_000_000_000 + day * 86_400_000 for day in range(len(values))]
    series = [list(zip(times, map(str, each), strict=True)) for each in (values, pnls)]
    return [["month", {"accountValueHistory": series[0], "pnlHistory": series[1]}]]


def fill(**fields):
    return invented("userFillsByTime")[0] | fields


async def test_long_and_short_positions():
    result = await look(states={"": invented("clearinghouseState")})
    assert (value(result, "positions"), value(result, "account_value_usd")) == (3, 20_000)
    assert value(result, "position_value_usd") == 41_000 + 10_400 + 7_000
    assert value(result, "leverage") == near("2.92")
    rows = {row["market"].value: row for row in result.data["positions"]}
    assert (rows["BTC"]["side"], rows["ETH"]["side"]) == ("short", "long")
    assert value(rows["BTC"], "mark_price") == 82_000
    assert value(rows["BTC"], "return_on_margin") == near("-12.5")
    assert value(rows["BTC"], "liquidation_distance") == 50
    assert (rows["ETH"]["liquidation_price"], rows["ETH"]["liquidation_distance"]) == (None, None)
    assert result.figures["nearest_market"].value == "SOL"
    assert value(result, "liquidation_distance") == 30
    assert "funding_paid_usd" not in result.figures


async def test_the_recorded_positions():
    result = await look(data=recorded, states={"": recorded("clearinghouseState")})
    assert value(result, "positions") == 12
    assert value(result, "account_value_usd") == near("1182.312496")
    # Hyperliquid's own total, which the tool does not read.
    assert value(result, "position_value_usd") == near("3434.815334")
    assert value(result, "leverage") == near(3434.815334 / 1182.312496)
    rows = {row["market"].value: row for row in result.data["positions"]}
    assert (rows["BTC"]["side"], rows["ETH"]["side"]) == ("short", "long")
    assert value(rows["BTC"], "mark_price") == near("26961.2")
    assert value(rows["BTC"], "return_on_margin") == near("-0.756643")
    assert rows["BTC"]["size"].subject.name == "BTC"
    unpriced = [row for row in rows.values() if row["liquidation_price"] is None]
    assert len(unpriced) == 7
    assert all(row["liquidation_distance"] is None for row in unpriced)
    assert result.figures["nearest_market"].value == "APE"
    assert value(result, "liquidation_distance") == near((12.57589638 / 3.866 - 1) * 100)
    # This recording has no funding field, which is not the same as none paid.
    assert "funding_paid_usd" not in result.figures


async def test_an_empty_account_is_no_error():
    result = await look(portfolio=[])
    assert result.headline.text == (
        "This account has no open positions on Hyperliquid. Its value is $0."
    )
    assert not result.unknown_core


async def test_positions_are_read_on_every_dex():
    funded = {"cumFunding": {"allTime": "99", "sinceOpen": "5", "sinceChange": "1"}}
    paid = {"coin": "xyz:TSLA", "szi": "-10", "cumFunding": {"sinceOpen": "-2"}}
    exchange = Hyperliquid(states={"": account(funded), "xyz": account(paid, equity="250")})
    result = await exchange.run("perp_account", address=f" {USER.upper()} ")
    asked = {(body["user"], body["dex"]) for body in exchange.asked("clearinghouseState")}
    assert asked == {(USER, dex) for dex in ("", "xyz", "flx", "vntl", "hyna")}
    assert value(result, "account_value_usd") == 1_250
    assert value(result, "funding_paid_usd") == 3
    assert not exchange.asked("userRole")


@pytest.mark.parametrize("mode", ["unifiedAccount", "portfolioMargin"])
async def test_a_unified_account_is_worth_its_spot_balances_and_not_both(mode):
    spot = {"balances": [{"coin": "USDC", "token": 0, "total": "4000"}]}
    held = {"states": {"": account({}), "xyz": account({})}, "spotClearinghouseState": spot}
    result = await look(**held, userAbstraction=mode)
    assert (value(result, "account_value_usd"), value(result, "leverage")) == (4_000, near(0.5))
    unknown = await look(**held, userAbstraction=DOWN)
    assert not {"account_value_usd", "leverage"} & unknown.figures.keys()


@pytest.mark.parametrize("mode", ["default", "disabled", "dexAbstraction"])
async def test_any_other_known_mode_is_worth_its_equity_on_the_dexes(mode):
    spot = {"balances": [{"coin": "USDC", "token": 0, "total": "4000"}]}
    result = await look(states={"": account({})}, spotClearinghouseState=spot, userAbstraction=mode)
    assert (value(result, "account_value_usd"), value(result, "spot_value_usd")) == (1_000, 4_000)
    assert check_of(result, "market_data").status == "clear"


async def test_an_unknown_mode_or_kind_of_margin_leaves_only_itself_unknown():
    spot = {"balances": [{"coin": "USDC", "token": 0, "total": "4000"}]}
    state = account({"leverage": {"type": "pooled", "value": 5}, "liquidationPx": "98"})
    result = await look(states={"": state}, spotClearinghouseState=spot, userAbstraction="novel")
    assert check_of(result, "liquidation").severity == "high"
    assert result.data["positions"][0]["margin"] is None
    assert "account_value_usd" not in result.figures
    assert check_of(result, "market_data").remedy == "See its value in Hyperliquid's app."


@pytest.mark.parametrize(
    ("size", "price", "distance", "severity"),
    [
        ("10", "80", 20, None),
        ("10", "95", 5, "caution"),
        ("-10", "102", 2, "high"),
        ("10", "101", 0, "high"),
    ],
)
async def test_nearness_to_liquidation_warns_without_a_stamp(size, price, distance, severity):
    result = await look(states={"": account({"szi": size, "liquidationPx": price})})
    assert value(result, "liquidation_distance") == distance
    assert check_of(result, "liquidation").severity == severity
    assert ("liquidation" in result.headline.text) == bool(severity)
    assert (result.subject.kind, result.stamp) == ("wallet", None)


async def test_a_dex_that_fails_leaves_no_total_and_no_all_clear():
    result = await look(states={"": account({"liquidationPx": "50"}), "xyz": DOWN})
    assert result.unknown_core == ["liquidation"]
    assert "There may be more" in result.headline.text
    assert not {"account_value_usd", "positions"} & result.figures.keys()


async def test_an_outage_is_not_an_empty_account():
    exchange = Hyperliquid()
    exchange.answers["hyperliquid"] = lambda _: DOWN
    result = await exchange.run("perp_account", address=USER)
    assert "positions are unknown" in result.headline.text
    assert not result.figures


@on_both
async def test_the_portfolio(data):
    rows = {row["period"]: row for row in (await look(data=data)).data["performance"]}
    assert list(rows) == ["day", "week", "month", "allTime"]
    for period, series in data("portfolio")[:4]:
        values = [float(v) for _, v in series["accountValueHistory"]]
        gains = [float(b[1]) - float(a[1]) for a, b in pairwise(series["pnlHistory"])]
        flows = [b - a - gain for (a, b), gain in zip(pairwise(values), gains, strict=True)]
        steps = [g / (v + max(f, 0)) for g, v, f in zip(gains, values, flows, strict=False)]
        index = list(accumulate((1 + step for step in steps), mul, initial=1))
        fall = max(1 - later / earlier for n, earlier in enumerate(index) for later in index[n:])
        years = (series["pnlHistory"][-1][0] - series["pnlHistory"][0][0]) / 31_536e6
        row = rows[period]
        assert value(row, "pnl_usd") == near(series["pnlHistory"][-1][1])
        assert value(row, "return") == near(100 * (index[-1] - 1), "1e-6")
        assert value(row, "drawdown") == near(100 * fall, "1e-6")
        assert value(row, "volatility") == near(100 * math.hypot(*steps) / years**0.5, "1e-4")
    # That month the account grew by over a third, all of it deposits.
    assert -1 < value(rows["month"], "return") < 0


async def test_a_worked_return_and_drawdown():
    result = await look(portfolio=month([100, 200, 50, 1_155], [0, 100, -50, 55]))
    assert (value(result, "return"), value(result, "drawdown")) == (-45, 75)
    assert "volatility" not in result.figures


@settings(max_examples=15)
@given(st.lists(st.integers(1, 10**9), min_size=2, max_size=12))
async def test_deposits_and_withdrawals_alone_are_no_return(values):
    result = await look(portfolio=month(values, [0] * len(values)))
    assert (value(result, "return"), value(result, "drawdown")) == (0, 0)


async def test_a_gain_on_capital_that_was_never_seen_has_no_return():
    result = await look(portfolio=month([0, 0.01, 0.01], [0, 500, 500]))
    assert value(result, "pnl_usd") == 500
    assert "return" not in result.figures


@pytest.mark.parametrize("name", ["userFills", "userFillsByTime"])
@on_both
async def test_the_fills(data, name):
    fills = data(name)
    result = await look(userFills=fills)
    assert value(result, "fills") == len(fills)
    volume = sum(float(row["px"]) * float(row["sz"]) for row in fills)
    assert value(result, "fills_volume_usd") == near(volume)
    assert value(result, "closed_pnl_usd") == near(sum(float(row["closedPnl"]) for row in fills))
    assert value(result, "fees_usd") == near(sum(float(row["fee"]) for row in fills))
    assert "cut off" not in notes(result)


async def test_rebates_other_fee_tokens_spot_fills_and_the_other_side_of_a_liquidation():
    fills = [
        fill(fee="3", dir="Something New", liquidation={"liquidatedUser": USER.upper()}),
        fill(fee="-1", liquidation={"liquidatedUser": "0x" + "1" * 40}),
        fill(fee="7", feeToken="USDH", coin="flx:TSLA"),
        fill(fee="100", coin="@107"),
        fill(fee="100", coin="PURR/USDC"),
    ]
    result = await look(userFills=fills)
    assert [value(result, key) for key in ("fills", "fees_usd", "liquidated_fills")] == [3, 2, 1]
    assert {row["token"].value: value(row, "paid") for row in result.data["fees"]}["USDH"] == 7


async def test_a_full_page_of_fills_is_said_to_be_cut_off():
    assert "cut off" in notes(await look(userFills=[fill()] * 2_000))


@on_both
async def test_spot_prices_are_joined_by_name(data):
    meta, contexts = data("spotMetaAndAssetCtxs")
    hype = next(token["index"] for token in meta["tokens"] if token["name"] == "HYPE")
    place, pair = next((n, p) for n, p in enumerate(meta["universe"]) if p["tokens"] == [hype, 0])
    own = next(context for context in contexts if context["coin"] == pair["name"])
    assert contexts[place] is not own
    balances = [{"coin": "HYPE", "token": hype, "total": "2"}, {"coin": "+1", "total": "5"}]
    result = await look(data=data, spotClearinghouseState={"balances": balances})
    assert value(result, "spot_value_usd") == near(2 * float(own["markPx"]))
    assert result.data["spot"][1]["value_usd"] is None
    assert "no price" in notes(result)


async def test_balances_ledger_and_role():
    result = await look(
        spotClearinghouseState=invented("spotClearinghouseState"),
        userNonFundingLedgerUpdates=invented("userNonFundingLedgerUpdates"),
        userRole=invented("userRole"),
    )
    assert value(result, "spot_value_usd") == near("42.5")
    assert value(result, "deposited_usd") == near("2000.25")
    assert value(result, "withdrawn_usd") == 120
    assert "vault" in notes(result)


async def test_the_recorded_balances_ledger_and_role():
    result = await look(
        data=recorded,
        spotClearinghouseState=recorded("spotClearinghouseState"),
        userNonFundingLedgerUpdates=recorded("userNonFundingLedgerUpdates"),
        userRole=recorded("userRole"),
    )
    # The other two are testnet tokens, which the main net does not price.
    assert value(result, "spot_value_usd") == near("19.9969993")
    assert value(result, "deposited_usd") == near("3803992.43")
    assert value(result, "withdrawn_usd") == 0
    assert "vault" in notes(result)


async def test_a_deposit_without_an_amount_is_not_counted_as_nothing():
    result = await look(userNonFundingLedgerUpdates=[{"delta": {"type": "deposit"}}])
    assert "deposited_usd" not in result.figures
    assert "Not read: transfers." in notes(result)


async def test_a_failed_history_does_not_hide_the_positions():
    result = await look(states={"": account({})}, portfolio=DOWN, userFills=DOWN)
    assert value(result, "positions") == 1
    assert "Not read: past returns, fills." in notes(result)
    assert not {"return", "fills"} & result.figures.keys()


@pytest.mark.parametrize("address", ["0x1234", "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"])
async def test_a_bad_address_is_refused_without_a_request(address):
    exchange = Hyperliquid()
    with pytest.raises(InputError):
        await exchange.run("perp_account", address=address)
    assert not exchange.bodies
