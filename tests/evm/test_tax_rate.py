from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st

from tick.chains.evm.simulation.tax_rate import tax_rate


@given(st.integers(10**7, 2**112), st.lists(st.integers(0, 2_400), min_size=1, max_size=4))
def test_a_tax_rounded_in_parts_measures_its_exact_rate(amount, parts):
    kept = sum(amount * part // 10_000 for part in parts)
    assert tax_rate(kept, amount) == Decimal(sum(parts)) / 100


@given(st.integers(100, 10**7))
def test_ten_percent_of_a_few_units_is_ten(amount):
    assert tax_rate(amount // 10, amount) == 10


@given(st.integers(2, 2**112), st.data())
def test_only_everything_is_a_hundred_percent(amount, data):
    assert 0 <= tax_rate(data.draw(st.integers(-amount, amount - 1)), amount) < 100
