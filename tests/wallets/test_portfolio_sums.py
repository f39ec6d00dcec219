from decimal import Decimal
from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

from tick.domain.figure import METHOD
from tick.domain.holding import NO_MARKET, Appraisal, Balance, Price, PriceBasis, Worthless
from tick.tools.wallet.rules.portfolio import Portfolio, PricedBalance

SLACK = Decimal("1e-12")
dollars = st.fractions(Fraction(1, 10**6), 10**9, max_denominator=10**6)
prices = st.builds(
    Price, st.just(METHOD), st.sampled_from(PriceBasis), dollars, st.none() | dollars
)
amounts = st.integers(1, 10**12)
positions = st.builds(
    PricedBalance,
    st.just("chain"),
    st.builds(lambda n, part: Balance("token", n, n * part // 2), amounts, st.integers(0, 2)),
    st.builds(Appraisal, prices | st.sampled_from([*Worthless, NO_MARKET])),
    st.none() | st.decimals("-99.99", "100000", places=2),
)
portfolios = st.lists(positions, max_size=8).map(Portfolio)


@given(portfolios)
def test_the_weights_add_up(portfolio):
    weights = [portfolio.weight(each) for each in portfolio.positions]
    assert abs(sum(weights) - 100 * bool(portfolio.total)) < SLACK
    assert weights == sorted(weights, reverse=True)
    if portfolio.total:
        assert 1 - SLACK <= portfolio.effective_count <= len(portfolio.valued) + SLACK


@given(portfolios)
def test_the_contributions_sum_to_the_return(portfolio):
    known = [each for each in portfolio.positions if each.usd and each.change is not None]
    if not known:
        assert portfolio.day_return is None
        return
    now = sum(Fraction(each.usd) for each in known)
    before = sum(Fraction(each.usd) / (1 + Fraction(each.change) / 100) for each in known)
    assert abs(Fraction(portfolio.day_return) - 100 * (now / before - 1)) < SLACK
    assert abs(sum(map(portfolio.contribution, known)) - portfolio.day_return) < SLACK


@given(prices, amounts, amounts)
def test_more_never_sells_for_less_nor_for_more_than_the_market_holds(price, some, more):
    assert price.usd(some) <= price.usd(some + more)
    assert price.depth_usd is None or price.usd(some + more) <= price.depth_usd + Fraction(SLACK)
