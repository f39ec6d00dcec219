from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tick.domain.amounts import share, whole_units
from tick.domain.figure import METHOD, Figure


@pytest.mark.parametrize(
    ("make", "value", "shown"),
    [
        (Figure.percent, "41.2317", "41.2%"),
        (Figure.percent, "2.69", "2.69%"),
        (Figure.percent, "99.96", ">99.9%"),
        (Figure.percent, "100", "100%"),
        (Figure.percent, "0.04", "<0.1%"),
        (Figure.percent, "0", "0%"),
        (Figure.usd, "13812345", "$13.8M"),
        (Figure.usd, "999999.7", "$1M"),
        (Figure.usd, "12.5", "$12.50"),
        (Figure.usd, "-0.00001234", "-$0.0000123"),
        (Figure.amount, "1e40", "1e+40"),
        (Figure.duration, "259200", "3 days"),
    ],
)
def test_display(make, value, shown):
    figure = make("Label", Decimal(value), METHOD)
    assert (figure.display, Decimal(figure.value)) == (shown, Decimal(value))


@given(part=st.integers(1, 2**256), more=st.integers(1, 2**256))
def test_a_part_never_shows_as_nothing_or_as_all(part, more):
    shown = Figure.percent("Share", share(part, part + more), METHOD).display
    assert shown not in ("0%", "100%")


@given(raw=st.integers(1, 2**256), decimals=st.integers(0, 255))
def test_an_amount_keeps_every_digit_and_never_shows_as_zero(raw, decimals):
    figure = Figure.amount("Supply", whole_units(raw, decimals), METHOD)
    whole, _, fraction = figure.value.partition(".")
    assert int(whole + fraction.ljust(decimals, "0")) == raw
    assert figure.display != "0"


@given(st.text())
def test_a_name_is_one_short_quoted_line(name):
    shown = Figure.name("Name", f"\x1b[2J\u202e”{name}", METHOD).display
    assert shown.isprintable()
    assert len(shown) <= 34
    assert (shown.count("“"), shown.count("”")) == (1, 1)
