import asyncio
import decimal
import operator
import statistics
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tick.domain.errors import InputError

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("0.1 + 0.2", "0.3"),
        ("0.12345678901234567890123 * 10", "1.2345678901234567890123"),
        ("1 / 3 * 3", "1"),
        ("1 / 3 * 3 == 1", "1"),
        ("floor(1 / 3 * 3)", "1"),
        ("(1e50 + 1) - 1e50", "1"),
        ("round(2.5) + round(2.675, 2) + round(1250, -2)", "1305.68"),
        ("-7 // 2", "-4"),
        ("-7 % 3", "2"),
        ("7%3", "1"),
        ("5% - 1", "-0.95"),
        ("200 * 5% if 1 else 0", "10"),
        ("-2 ** 2", "-4"),
        ("0 ** 0", "1"),
        ("(1 < 2 < 3) + (not 5) + (2 > 3 or 1)", "2"),
        ("if(0, 1 / 0, 4) + (1 if (2) else 1 / 0)", "5"),
        ("=MAX(1, 007) × 2 − 1_000 ÷ 100\n", "4"),
        ("ln(exp(3)) + log10(1000) + sqrt(2) ** 2 + abs(-1)", "9"),
        ("average(1, 2, 6) + median(9, 1, 2) + stdev(2, 4, 6) + min(4, 5)", "11"),
        ("period + periods", "2"),
    ],
)
async def test_arithmetic(calc, formula, value):
    assert await calc.value(formula) == value


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("$1,500.50", "1500.5"),
        ("5%", "0.05"),
        ("2k", "2000"),
        ("−3", "-3"),
        (1e-7, "0.0000001"),
        (decimal.Decimal("1.500"), "1.5"),
    ],
)
async def test_typed_inputs(calc, typed, value):
    assert await calc.value("x", {"x": typed}) == value


async def test_finance_words_that_python_reserves_are_names(calc):
    result = await calc({"return": "yield * 2", "max": "max(return, 1)"}, {"yield": 3})
    assert result.figures["max"].value == "6"


async def test_a_sum_counts_the_periods_in_which_its_branch_was_skipped(calc):
    assert await calc.value("sum(period * 2) if period % 5 == 0 else 0", periods=10) == "110"


async def test_prev_reads_last_period_whatever_the_order(calc):
    formulas = {"older": "prev(answer, 0)", "answer": "prev(answer, 1) + prev(older, 0)"}
    assert await calc.value(formulas, periods=10) == "55"


async def test_the_longest_series(calc):
    formula = "sum(period) + median(period) + mean(period) + npv(0, period) + 0 * stdev(period)"
    assert await calc.value(formula, periods=10_000) == str(2 * 50_005_000 + 10_001)


async def test_the_same_input_gives_the_same_output(calc):
    formulas = {"a": "prev(a, 1) * exp(1 / 7)", "b": "stdev(a) / 3"}

    async def run():
        result = await calc(formulas, periods=50, units={"b": "usd"})
        return result.model_dump_json(exclude={"as_of"})

    first = await run()
    with decimal.localcontext(prec=3, rounding=decimal.ROUND_DOWN):
        assert set(await asyncio.gather(*(run() for _ in range(8)))) == {first}


_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def _combined(left, symbol, right):
    undefined = None in (left[1], right[1]) or (symbol == "/" and right[1] == 0)
    value = None if undefined else _OPERATIONS[symbol](left[1], right[1])
    return f"({left[0]} {symbol} {right[0]})", value


_EXPRESSIONS = st.recursive(
    st.decimals(-999, 999, places=2).map(lambda number: (f"{number}", Fraction(number))),
    lambda inner: st.builds(_combined, inner, st.sampled_from(list(_OPERATIONS)), inner),
    max_leaves=10,
)


@given(_EXPRESSIONS)
async def test_expressions_agree_with_fractions(calc, expression):
    text, expected = expression
    if expected is None:
        assert (await calc.refusal(text)).code == "division_by_zero"
    else:
        assert abs(Fraction(await calc.value(text)) - expected) <= abs(expected) / 10**35


@settings(max_examples=40)
@given(st.lists(st.integers(-1000, 1000), min_size=2, max_size=12))
async def test_running_statistics_agree_with_the_standard_library(calc, values):
    series = " + ".join(f"(period == {n}) * {value}" for n, value in enumerate(values, 1))
    functions = [sum, min, max, statistics.mean, statistics.median, statistics.stdev]
    formulas = {function.__name__: f"{function.__name__}(x)" for function in functions}
    table = (await calc({"x": series, **formulas}, periods=len(values))).data["table"]
    for count, row in enumerate(table[1:], 2):
        for function in functions:
            assert float(row[function.__name__]) == pytest.approx(function(values[:count]))


_WORDS = "x y answer period 0 1 100 .5 5% 1e99 1e-999 ( ) , + - * ** / // % < == if else and not"
_FUNCTIONS = "prev sum max stdev median npv irr round floor sqrt ln exp if"
_LEAVES = st.sampled_from(_WORDS.split()[:11])
_WELL_FORMED = st.recursive(
    _LEAVES,
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from([*_WORDS.split()[14:23]]), inner)
        | st.builds(
            "{}({})".format,
            st.sampled_from(_FUNCTIONS.split()),
            st.lists(inner, min_size=1, max_size=3).map(", ".join),
        )
    ),
    max_leaves=6,
)
_SOUP = st.lists(st.sampled_from(f"{_WORDS} {_FUNCTIONS}".split()), max_size=9).map(" ".join)


@settings(max_examples=400)
@given(
    st.text() | _SOUP | _WELL_FORMED,
    st.sampled_from(["{{r1.sell_tax}}", "5%", "-9e99", "1e-999", "0"]),
    st.sampled_from(["usd", "percent", "amount", "count", "number"]),
)
async def test_any_formula_gives_a_result_or_a_refusal(calc, formula, x, unit):
    try:
        result = await calc.chat(formula, {"x": x, "y": "-3"}, periods=3, units={"answer": unit})
    except InputError as error:
        refusal = str(error)
    else:
        assert decimal.Decimal(result.figures["answer"].value).is_finite()
        return
    assert "“answer”" in refusal


@given(st.text(), st.text() | st.floats() | st.integers())
async def test_any_name_and_input_give_a_result_or_a_refusal(calc, name, value):
    try:
        result = await calc.chat("x", {"x": value}, scenarios={name or "low": {"x": value}})
    except InputError:
        return
    assert result.figures["answer"].assumed
