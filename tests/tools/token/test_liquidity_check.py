"""The liquidity check on facts from any chain."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st

from tick.domain.figure import Source
from tick.domain.liquidity import Custody, Liquidity, LpStake, PoolDepth
from tick.domain.unread import TIMED_OUT
from tick.tools.token.rules.liquidity_check import check_liquidity

NOW = datetime(2027, 1, 1, tzinfo=UTC)
BURNED = (LpStake(Custody.BURNED, Decimal(100)),)
stakes = st.lists(
    st.builds(
        LpStake,
        st.sampled_from(Custody),
        st.integers(0, 25).map(Decimal),
        st.sampled_from([None, "one", "other"]),
        st.none() | st.integers(-9, 30).map(lambda days: NOW + timedelta(days)),
    ),
    max_size=4,
).map(tuple)


def pool(usd, stakes=BURNED, fee=1, **more):
    depth = None if usd is None else Decimal(usd)
    return PoolDepth("Venue", "pool", "quote", depth, 1, Decimal(fee), stakes, **more)


def judged(*pools, pinned=False, unread=None):
    facts = Liquidity(Source(upstream="test", time=NOW), ("Venue",), pools, None, unread)
    return check_liquidity(facts, pinned=pinned)


@given(stakes)
def test_it_never_clears_where_most_custody_is_unknown(stakes):
    known = sum(stake.share for stake in stakes if stake.custody is not Custody.UNKNOWN_CONTRACT)
    assert judged(pool(10**6, stakes)).status != "clear" or known >= 50


@given(stakes, st.integers(10_000, 10**9), st.integers(0, 10**12))
def test_other_pools_that_are_traps_or_emptied_never_warn_of_a_deep_token(stakes, usd, other):
    strangers = pool(other, stakes, fee=90), pool(0, (), removed=True, removed_usd=Decimal(other))
    assert not judged(pool(usd), *strangers).is_warning


def test_the_thin_limit_is_on_all_pools_together():
    assert judged(pool(9_999)).severity == "caution"
    assert judged(pool(6_000), pool(4_000)).status == "clear"


def test_a_pool_without_a_dollar_value_is_unknown():
    assert judged(pool(None)).status == "unknown"


def test_an_unread_venue_softens_a_removal_and_never_clears():
    emptied = pool(0, (), removed=True)
    assert judged(emptied).severity == "high"
    assert judged(emptied, unread=TIMED_OUT).severity == "caution"
    assert judged(pool(10**6), unread=TIMED_OUT).status == "unknown"


def test_a_pinned_assets_custody_is_information():
    held = (LpStake(Custody.WITHDRAWABLE, Decimal(100), "issuer"),)
    assert judged(pool(10**6, held), pinned=True).severity == "info"
    assert judged(pool(10**6, ()), pinned=True).status == "clear"
