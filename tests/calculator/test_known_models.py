"""Each expected value is a closed form in exact fractions; the tool mostly iterates."""

from fractions import Fraction as F  # noqa: N817

import pytest

from tick.tools.toolbox import tool_named

pytestmark = pytest.mark.anyio


def agree(result, expected):
    for key, value in expected.items():
        assert abs(F(result.figures[key].value) - value) <= abs(value) / 10**38, key


async def test_compound_growth_in_the_public_shape(calc):
    result = await calc(**tool_named("financial_calc").example)
    high, low = 1000 * F(105, 100) ** 12, 1000 * F(101, 100) ** 12
    agree(
        result, {"balance": high, "gain": high - 1000, "low.balance": low, "low.gain": low - 1000}
    )
    assert result.figures["balance"].display == "$1,795.86"
    assert result.data["table"][1] == {"period": "2", "balance": "1102.5", "gain": "102.5"}
    assert len(result.data["low.table"]) == 12
    assert (result.subject.kind, result.stamp, result.checks) == ("calculation", None, [])
    assert result.headline.text == (
        "Calculated on assumptions: “gain” comes to $795.86; $126.83 in scenario “low”."
    )


async def test_loan(calc):
    result = await calc(
        {
            "rate": "apr / 12",
            "payment": "principal * rate / (1 - (1 + rate) ** -periods)",
            "interest": "prev(owed, principal) * rate",
            "owed": "prev(owed, principal) + interest - payment",
            "total_interest": "sum(interest)",
        },
        {"principal": "$200,000", "apr": "6.5%"},
        periods=360,
        units={"payment": "usd", "owed": "usd"},
    )
    rate = F(65, 12_000)
    growth = (1 + rate) ** 360
    payment = 200_000 * rate * growth / (growth - 1)
    agree(result, {"payment": payment, "total_interest": 360 * payment - 200_000})
    assert result.figures["payment"].display == "$1,264.14"
    assert result.figures["owed"].display == "$0"


async def test_npv_of_a_growing_annuity(calc):
    result = await calc(
        {
            "flow": "prev(flow * 1.03, 250)",
            "npv": "npv(rate, flow) - 1000",
            "listed": "npv(rate, 100, 200)",
        },
        {"rate": 0.08},
        periods=20,
    )
    annuity = 250 / F(5, 100) * (1 - F(103, 108) ** 20)
    agree(result, {"npv": annuity - 1000, "listed": 100 / F("1.08") + 200 / F("1.08") ** 2})


async def test_irr_of_a_bond_bought_at_par_is_its_coupon(calc):
    result = await calc(
        {
            "flow": "-1000 if period == 1 else 70 + (1000 if period == periods else 0)",
            "irr": "irr(flow) * 100",
            "loss": "irr(-100, 0, 81)",
            "even": "irr(-100, 50, 50)",
            "with_exit_cost": "irr(-100, 130, -12)",
        },
        periods=31,
        units={"irr": "percent"},
    )
    agree(result, {"irr": 7, "loss": F(-1, 10), "even": 0, "with_exit_cost": F(1, 5)})
    assert [row["irr"] for row in result.data["table"][-2:]] == [None, "7"]


async def test_break_even(calc):
    result = await calc(
        {"units": "ceil(fixed / (price - variable))", "revenue": "units * price"},
        {"fixed": "50k", "price": "24.99", "variable": "9.10"},
        units={"units": "count"},
    )
    units = -(-5_000_000 // (2499 - 910))
    agree(result, {"units": units, "revenue": units * F(2499, 100)})
    assert result.figures["units"].display == "3,147"


async def test_unit_economics(calc):
    result = await calc(
        {
            "alive": "prev(alive * (1 - churn), 1)",
            "ltv": "sum(alive * arpu * margin)",
            "ratio": "ltv / cac",
            "payback": "sum(ltv < cac) + 1",
        },
        {"arpu": 40, "margin": "75%", "churn": "4%", "cac": 300},
        periods=120,
    )
    ltv = 750 * (1 - F(24, 25) ** 120)
    # 0.96 ** n first falls to 0.6 at n = 13.
    agree(result, {"ltv": ltv, "ratio": ltv / 300, "payback": 13})


async def test_three_scenario_profit_and_loss(calc):
    formulas = {
        "users": "prev(users, start) * (1 + growth)",
        "revenue": "users * price",
        **{f"cost_{n}": f"revenue * {n} / 1000 + overhead" for n in range(1, 17)},
        "costs": " + ".join(f"cost_{n}" for n in range(1, 17)),
        "profit": "revenue - costs",
        "total": "sum(profit)",
        "tax": "max(total, 0) * 21%",
    }
    cases = {"pessimistic": "-0.2", "realistic": "0.01", "optimistic": "0.03"}
    result = await calc(
        formulas,
        {"start": 500, "growth": "0.02", "price": 9, "overhead": 100},
        periods=240,
        scenarios={name: {"growth": growth} for name, growth in cases.items()},
    )
    for name, growth in cases.items():
        q = 1 + F(growth)
        total = 4500 * q * (q**240 - 1) / (q - 1) * F(1000 - 136, 1000) - 1600 * 240
        agree(result, {f"{name}.total": total, f"{name}.tax": max(total, 0) * F(21, 100)})


async def test_impermanent_loss(calc):
    result = await calc(
        {"loss": "(2 * sqrt(ratio) / (1 + ratio) - 1) * 100"},
        {"ratio": "2.25"},
        units={"loss": "percent"},
    )
    # A pool of 1 and 1 ends with 2/3 of the coin, worth 9/4 each, and 3/2 of the dollar.
    pooled, held = F(2, 3) * F(9, 4) + F(3, 2), F(9, 4) + 1
    agree(result, {"loss": (pooled / held - 1) * 100})


async def test_funding_carry(calc):
    result = await calc(
        {"paid": "sum(size * hourly)", "apr": "hourly * 24 * 365 * 100"},
        {"size": "$10,000", "hourly": "0.00125%"},
        periods=720,
        units={"paid": "usd", "apr": "percent"},
    )
    agree(result, {"paid": 90, "apr": F(1095, 100)})


async def test_liquidation_price(calc):
    result = await calc(
        {
            "spare": "entry * size / leverage - entry * size * maintenance",
            "price": "entry - side * spare / size / (1 - maintenance * side)",
        },
        {"entry": "60,000", "size": "0.5", "leverage": 10, "maintenance": "1.25%", "side": 1},
        scenarios={"short": {"side": "−1"}},
    )
    # Where margin plus profit equals the maintenance margin at that price.
    agree(result, {"price": 54_000 / F(79, 80), "short.price": 66_000 / F(81, 80)})
