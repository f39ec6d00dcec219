import math
from itertools import combinations

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.visuals import results
from tick.visuals.bubble_map import pack
from tick.visuals.charts import charts_of


def map_of(result):
    return next(chart for chart in charts_of(result, "r1") if chart.type == "bubble_map")


def holders(*owned):
    rows = [
        {"address": results.address(number), "share": results.percent(share), "group": group}
        | {"kind": "wallet"}
        for number, (share, group) in enumerate(owned)
    ]
    return results.of_rows("token", holders=rows)


def apart(one, other):
    return math.dist((one.x, one.y), (other.x, other.y))


def test_a_bundle_is_one_ring_with_its_reasons_and_the_pool_is_no_bubble():
    _, dev, wallets = results.bundled_launch()
    drawn = map_of(results.on_the_launch("token_holders"))
    bubbles = {bubble.address.value: bubble for bubble in drawn.bubbles}
    ring = next(group for group in drawn.groups if group.has_dev)
    assert {address for address, own in bubbles.items() if own.group == ring.name} >= {
        dev,
        *wallets[1:],
    }
    assert (ring.share.display, len(drawn.groups)) == ("25%", 2)
    assert (dev, wallets[1], "first funded in the native coin") in {
        (link.source, link.target, link.reason) for link in drawn.links
    }
    assert {end for link in drawn.links for end in (link.source, link.target)} <= bubbles.keys()
    assert (bubbles[wallets[1]].r / bubbles[dev].r) ** 2 == pytest.approx(7 / 4, rel=0.01)
    assert [each.kind for each in drawn.left_out] == ["pool"]
    assert drawn.left_out[0].address.value not in bubbles


def test_untraced_links_are_not_shown_as_none():
    assert "were not traced" in map_of(holders((1, None))).caption


def test_the_same_holders_lie_in_the_same_places():
    owned = [(50 - number, str(number % 3) if number % 2 else None) for number in range(40)]
    first = map_of(holders(*owned))
    pack.cache_clear()
    assert map_of(holders(*owned)) == first


@settings(max_examples=80)
@example([(1, None)] * 100)
@example([(0, "1")] * 100)
@example([(1, str(number // 2)) for number in range(100)])
@given(
    st.lists(
        st.tuples(st.decimals(0, 100, places=3), st.sampled_from([None, None, "1", "2", "3"])),
        min_size=1,
        max_size=60,
    )
)
def test_bubbles_never_overlap_and_only_a_group_is_in_its_ring(owned):
    drawn = map_of(holders(*owned))
    assert len(drawn.bubbles) == len(owned)
    assert len({group.name for group in drawn.groups}) == len({g for _, g in owned if g})
    for one, other in combinations(drawn.bubbles, 2):
        assert apart(one, other) >= one.r + other.r
    for bubble in drawn.bubbles:
        assert math.dist((bubble.x, bubble.y), (0.5, 0.5)) + bubble.r <= 0.5
        for ring in drawn.groups:
            if bubble.group == ring.name:
                assert apart(bubble, ring) + bubble.r <= ring.r
            else:
                assert apart(bubble, ring) >= bubble.r + ring.r
