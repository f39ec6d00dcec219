from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tick.domain.errors import InputError
from tick.domain.typed_number import TypedNumber, parse_number


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("1500.50", "1500.5", None),
        (" $1,500.50\n", "1500.5", "usd"),
        ("1.500,00", "1500", None),
        ("1.500.000", "1500000", None),
        ("1\u202f500,25", "1500.25", None),
        ("1’500.25", "1500.25", None),
        ("1_000", "1000", None),
        ("12,34,567", "1234567", None),
        ("1,500", "1500", None),
        ("1.125", "1.125", None),
        ("0.500", "0.5", None),
        ("0,500", "0.5", None),
        (".5", "0.5", None),
        ("5.", "5", None),
        ("2k", "2000", None),
        ("$1.5 Million", "1500000", "usd"),
        ("3bn USD", "3000000000", "usd"),
        ("US$ 20", "20", "usd"),
        ("100 dollars", "100", "usd"),
        ("100$", "100", "usd"),
        ("−$5", "-5", "usd"),
        ("$-5", "-5", "usd"),
        ("–0.5", "-0.5", None),
        ("+7", "7", None),
        ("5%", "5", "percent"),
        ("4.250 %", "4.25", "percent"),
        ("25 bps", "0.25", "percent"),
        ("1e-05", "0.00001", None),
        ("１２．５％", "12.5", "percent"),
        ("١٢٣", "123", None),
        ("\ufeff12\u200b", "12", None),
        (str(2**256), str(2**256), None),
    ],
)
def test_a_typed_number_means_the_clean_one(text, value, unit):
    assert parse_number(text) == TypedNumber(Decimal(value), unit)


@pytest.mark.parametrize("text", ["1,5", "1,50", "1234,567", "1.500", "$25.000", "12,5%"])
def test_an_ambiguous_number_is_asked_about(text):
    with pytest.raises(InputError, match="is ambiguous") as refusal:
        parse_number(text)
    assert refusal.value.code == "ambiguous_number"


@pytest.mark.parametrize(
    "text",
    [
        *["", ".", "$", "NaN", "Infinity", "0x10", "1/2", "10²", "½", "--5", "5-", "5-10"],
        *["1 2", "1,50,0", "1.2.3", "1,500,00", "$5%", "€5", "5 ETH", "1e9999", "2kk"],
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="is not a number"):
        parse_number(text)


def test_a_long_number_is_refused():
    with pytest.raises(InputError, match="at most 120 characters"):
        parse_number("1" * 121)


@given(st.decimals(-(10**15), 10**15, places=2))
def test_money_survives_either_way_of_grouping(value):
    assert parse_number(f"${value:,f}") == TypedNumber(value, "usd")
    if abs(value) >= 1000:
        assert parse_number(f"{value:,f}".translate(str.maketrans(",.", ".,"))).value == value


@given(st.text() | st.text("0123456789.,-+$%ek _'"))
def test_any_text_is_a_finite_number_or_a_refusal(text):
    try:
        number = parse_number(text)
    except InputError:
        return
    assert number.value.is_finite()
