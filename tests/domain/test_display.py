import re
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tick.domain import display

SHOWN = re.compile(r"(-?)\$?([\d,]+)(?:\.(\d+))?(?:e([-+]\d+)|([MBT]))?%?")
POWERS = {"M": 6, "B": 9, "T": 12, None: 0}
SECONDS = {"second": 1, "minute": 60, "hour": 3_600, "day": 86_400, "year": 365 * 86_400}
# Runs of nines and zeros are where rounding carries.
DIGITS = st.text("0123456789", min_size=1, max_size=45) | st.text("0459", min_size=1, max_size=9)
VALUES = st.builds(
    lambda sign, digits, power: Decimal(f"{sign}0.{digits}e{power}"),
    st.sampled_from("+-"),
    DIGITS,
    st.integers(-3, 19) | st.integers(-500, 500),
)


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("1001e12", "1,001T"),
        ("420690e12", "420,690T"),
        ("999.6e12", "1,000T"),
        ("1.234e12", "1.23T"),
    ],
)
def test_trillions_are_never_padded_with_zeros(value, shown):
    assert display.number(Decimal(value)) == shown


@pytest.mark.parametrize("precise", [False, True])
@pytest.mark.parametrize("show", [display.number, display.usd, display.percent])
@settings(max_examples=300)
@example(value=Decimal("1001e12"))
@example(value=Decimal(1_234_567))
@example(value=Decimal("1e450"))
@example(value=Decimal("99." + "9" * 38))
@given(value=VALUES)
def test_a_display_reads_back_to_within_half_its_last_digit(show, precise, value):
    shown, exact = show(value, precise=precise), Fraction(value)
    if shown[0] in "<>":
        bound = Fraction(shown[1:-1])
        assert exact < bound if shown[0] == "<" else exact > bound
        assert abs(exact - bound) < Fraction(1, 10)
        return
    sign, whole, fraction, exponent, suffix = SHOWN.fullmatch(shown).groups()
    fraction = fraction or ""
    last_digit = Fraction(10) ** (int(exponent or POWERS[suffix]) - len(fraction))
    error = abs(int(sign + whole.replace(",", "") + fraction) * last_digit - exact)
    assert error <= last_digit / 2
    assert error <= abs(exact) / (20 if show is display.percent and not precise else 200)
    assert shown != "100%" or exact >= 100


@example(2**256)
@given(st.integers(0, 10**10))
def test_a_duration_is_rounded_down_to_whole_units(seconds):
    count, unit = display.duration(Decimal(seconds)).split()
    assert int(count.replace(",", "")) == seconds // SECONDS[unit.removesuffix("s")]
