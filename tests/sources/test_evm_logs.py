"""The log reader against a node whose logs and limits the test chooses, in simulated time."""

import asyncio
from functools import wraps
from itertools import product

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.sandbox.evm.profiles import ETHEREUM, ROBINHOOD
from tests.support.log_node import UNLIMITED, Entry, LogIndex, LogNode, address, reader_of, topic
from tests.support.virtual import in_virtual_time
from tick.chains.evm.rpc.logs.query import TOO_BUSY, LogBudget, LogQuery, is_limit
from tick.domain.unread import RETRY
from tick.sources.transient_failures import tracking_failures

QUERY = LogQuery(address(1), [topic(1), topic(1)])
ANY_EMITTER = LogQuery(None, QUERY.topics)
HEAD = 150_000_000
CHAIN = range(HEAD + 1)
NITRO = {"span": 10_000_000, "span_with_lists": 100_000, "span_without_address": 30_000}


def simulated(test):
    @wraps(test)
    def run(*args, **kwargs):
        in_virtual_time(test(*args, **kwargs))

    return run


def blocks_in(scan):
    return [log.block for log in scan.logs]


def limit(low, high):
    return st.none() | st.integers(low, high)


VALUES = st.integers(1, 3)
AT_THE_HEAD = [Entry(999, 1, pair) for pair in product((1, 2, 3), repeat=2)]
NODES = st.fixed_dictionaries(
    {
        "log_span": limit(1, 1_200),
        "log_span_with_lists": limit(1, 300),
        "log_span_without_address": limit(1, 300),
        "max_logs": limit(0, 30),
        "max_addresses": st.sampled_from([None, 9]),
        "needs_address": st.booleans(),
        "log_depth": limit(1, 1_200),
        "timeout_span": limit(1, 1_200),
        "lag_every": limit(2, 4),
    }
)
CASES = {
    "entries": st.lists(
        st.builds(Entry, st.integers(0, 999) | st.just(999), VALUES, st.tuples(VALUES, VALUES)),
        max_size=80,
    ).map(lambda entries: entries + AT_THE_HEAD),
    "limits": st.lists(NODES, min_size=1, max_size=2),
    "guesses": st.dictionaries(
        st.sampled_from([*NITRO, "addresses", "depth"]), st.integers(1, 999)
    ),
    "query": st.builds(
        LogQuery,
        st.sampled_from([0, 1, 2, 5, 12]).map(lambda n: [address(each + 1) for each in range(n)]),
        st.lists(st.lists(VALUES.map(topic), max_size=3), max_size=2),
    ),
    "blocks": st.builds(range, st.integers(0, 500), st.sampled_from([400, 990, 1_000, 1_000])),
    "oldest_first": st.booleans(),
}


@settings(max_examples=300)
@given(
    **CASES,
    index_lag=st.sampled_from([None, 0, 1, 50]),
    budget=st.builds(
        LogBudget, st.integers(1, 40), st.floats(0.05, 60), st.integers(1, 80), st.integers(1, 200)
    ),
    batch_size=st.sampled_from([1, 4, 25]),
)
@simulated
async def test_the_logs_are_exactly_those_of_the_blocks_reported_as_read(
    entries, limits, guesses, query, blocks, oldest_first, index_lag, budget, batch_size
):
    nodes = [LogNode(entries, 999, **each) for each in limits]
    index = None if index_lag is None else LogIndex(nodes[0], index_lag)
    reader = reader_of(*nodes, index=index, log_limits=guesses, batch_size=batch_size)
    true = [int(log["logIndex"], 16) for log in nodes[0].find(query.over(range(1)), blocks)]
    for _ in range(2):
        scan = await reader.read(query, blocks, budget, oldest_first=oldest_first)
        unread = [block for gap in scan.unread for block in gap]
        assert unread == sorted({*unread} & {*blocks})
        lost = {index for index in true if nodes[0].entries[index].block in unread}
        assert [log.index for log in scan.logs] == [each for each in true if each not in lost]
        assert {log.index for log in scan.partial} <= lost
        assert bool(scan.cause) == bool(unread)


@settings(max_examples=150)
@given(**CASES)
@simulated
async def test_with_budget_enough_all_that_a_node_holds_is_read(
    entries, limits, guesses, query, blocks, oldest_first
):
    spans = {name: size and size + 20 for name, size in limits[0].items() if "span" in name}
    node = LogNode(entries, 999, **limits[0] | spans | {"max_logs": None, "lag_every": None})
    budget = LogBudget(requests=5_000, seconds=600, calls=100_000)
    reader = reader_of(node, log_limits={name: size + 20 for name, size in guesses.items()})
    scan = await reader.read(query, blocks, budget, oldest_first=oldest_first)
    depth = node.limits.log_depth or 1_000
    refuses_all = node.limits.needs_address and not query.address
    held_from = 1_000 if refuses_all else 999 - depth + depth // 100
    assert all(gap.stop <= held_from for gap in scan.unread)
    assert not scan.unread or is_limit(scan.cause)


@pytest.mark.parametrize(
    "words",
    [
        "exceed maximum block range: 50000",
        "query spans 200000 blocks (0 to 199999), but only 50000 are allowed for this request; "
        "narrow the block range",
        "eth_getLogs is limited to a 50,000 range",
        "you can make eth_getLogs requests with up to a 50K block range",
    ],
)
@simulated
async def test_the_stated_limit_is_used_and_remembered(words):
    node = LogNode([Entry(5)], 199_999, refuse=lambda blocks, _: len(blocks) > 50_000 and words)
    reader = reader_of(node)
    for _ in range(2):
        assert blocks_in(await reader.read(QUERY, range(200_000))) == [5]
    assert (list(map(len, node.asked)), len(node.requests)) == ([200_000, *[50_000] * 8], 3)


@simulated
async def test_a_limit_that_is_misstated_is_found_in_few_requests():
    words = "ranges over 10000 blocks are not supported on free plan"
    node = LogNode([Entry(HEAD)], HEAD, refuse=lambda blocks, _: len(blocks) > 101 and words)
    assert blocks_in(await reader_of(node).read(QUERY, CHAIN)) == [HEAD]
    assert len({len(blocks) for blocks in node.asked}) <= 6


@simulated
async def test_the_limit_of_one_shape_is_not_applied_to_another():
    node = LogNode([Entry(5)], HEAD, ROBINHOOD)
    reader = reader_of(node)
    for query in (ANY_EMITTER, LogQuery([address(n) for n in range(200)], QUERY.topics)):
        assert (await reader.read(query, CHAIN)).unread
    scan = await reader.read(QUERY, CHAIN)
    assert (blocks_in(scan), scan.unread) == ([5], ())


@simulated
async def test_short_lists_become_single_values_where_that_takes_fewer_calls():
    node = LogNode([Entry(5), Entry(HEAD, 2, (2, 1))], HEAD, ROBINHOOD)
    reader = reader_of(node, log_limits=NITRO)
    query = LogQuery([address(1), address(2)], [[topic(1), topic(2)], topic(1)])
    assert blocks_in(await reader.read(query, CHAIN)) == [5, HEAD]
    assert len(node.queries) == 4 * 16
    assert blocks_in(await reader.read(query, CHAIN[-100_000:])) == [HEAD]
    assert len(node.queries) == 4 * 16 + 1


@simulated
async def test_concurrent_scans_share_a_request():
    node = LogNode([], HEAD, ROBINHOOD)
    reader = reader_of(node, log_limits=NITRO)
    scans = await asyncio.gather(*(reader.read(QUERY, CHAIN[-50_000_000:]) for _ in range(4)))
    assert (any(scan.unread for scan in scans), len(node.requests)) == (False, 1)


@pytest.mark.parametrize("budget", [LogBudget(requests=2), LogBudget(calls=49), LogBudget(9, 0.25)])
@simulated
async def test_a_budget_spent_on_a_standing_limit_is_no_outage(budget):
    node = LogNode([], HEAD, ROBINHOOD)
    with tracking_failures() as setbacks:
        scan = await reader_of(node, log_limits=NITRO).read(ANY_EMITTER, CHAIN, budget)
    assert (is_limit(scan.cause), bool(setbacks)) == (True, False)
    assert (
        scan.cause.remedy == "The operator can set BLOCKSCOUT_API_KEY, which is free, to read it."
    )
    assert len(node.requests) <= budget.requests + 1


@simulated
async def test_a_guess_that_is_too_low_is_dropped():
    node = LogNode([Entry(5)], HEAD)
    scan = await reader_of(node, log_limits={"span": 1_000, "depth": 5_000}).read(QUERY, CHAIN)
    assert (blocks_in(scan), scan.unread) == ([5], ())


@simulated
async def test_each_node_has_its_own_limits():
    narrow, wide = LogNode([Entry(5)], HEAD, log_span=10), LogNode([Entry(5)], HEAD, ROBINHOOD)
    reader = reader_of(narrow, wide)
    for _ in range(2):
        assert blocks_in(await reader.read(QUERY, CHAIN)) == [5]
    assert (len(narrow.requests), len(wide.requests)) == (1, 3)


@simulated
async def test_a_spare_node_is_asked_for_what_the_first_is_slow_with():
    slow, spare = LogNode([], HEAD, refuse=lambda *_: 60.0), LogNode([Entry(5)], HEAD)
    assert blocks_in(await reader_of(slow, spare).read(QUERY, CHAIN)) == [5]


@simulated
async def test_ten_addresses_are_split_and_block_no_other_scan():
    node = LogNode([Entry(HEAD), Entry(HEAD, 19)], HEAD, ETHEREUM)
    reader, many = reader_of(node), LogQuery([address(n) for n in range(20)])
    scans = await asyncio.gather(*(reader.read(each, CHAIN[-9:]) for each in (many, QUERY)))
    assert [len(scan.logs) for scan in scans] == [2, 1]
    node.requests.clear()
    await reader.read(many, CHAIN[-9:])
    assert [len(query["address"]) for query in node.queries] == [9, 9, 2]


@simulated
async def test_a_demand_for_an_address_is_remembered():
    node = LogNode([], HEAD, ETHEREUM)
    reader = reader_of(node)
    for _ in range(2):
        scan = await reader.read(ANY_EMITTER, CHAIN)
        assert "logs of all contracts" in scan.cause.cause
    assert (len(node.requests), RETRY in scan.cause.remedy) == (1, False)


@pytest.mark.parametrize(("guesses", "most"), [({"span": 50_000, "depth": 5_000}, 4), ({}, 6)])
@simulated
async def test_the_edge_of_history_is_found_and_moves_with_the_head(guesses, most):
    node = LogNode([Entry(HEAD - 7_001), Entry(HEAD - 6_900)], HEAD, ETHEREUM)
    reader = reader_of(node, log_limits=guesses)
    scan = await reader.read(QUERY, CHAIN)
    assert (blocks_in(scan), len(scan.unread)) == ([HEAD - 6_900], 1)
    assert len(node.requests) <= most
    assert "old logs" in scan.cause.cause
    node.head += 1_000
    node.requests.clear()
    oldest = await reader.oldest_block(node.head)
    assert (await reader.read(QUERY, range(node.head + 1))).unread == (range(oldest),)
    assert (oldest, len(node.requests)) == (scan.unread[0].stop + 1_000, 1)


@pytest.mark.parametrize("late", ["log query timed out", "context deadline exceeded", 60.0])
@simulated
async def test_a_timeout_narrows_the_scan(late):
    node = LogNode([Entry(5)], HEAD, refuse=lambda blocks, _: len(blocks) > HEAD / 2 and late)
    reader = reader_of(node)
    with tracking_failures() as setbacks:
        scan = await reader.read(QUERY, CHAIN)
    assert (blocks_in(scan), scan.unread, reader.span(QUERY)) == ([5], (), None)
    assert not setbacks


@pytest.mark.parametrize(
    "words", [None, "header not found", "block range extends beyond current head block"]
)
@simulated
async def test_a_backend_that_is_behind_is_asked_again(words):
    node = LogNode([Entry(HEAD)], HEAD, lag_every=9, refuse=lambda _, found: not found and words)
    node.lags_silently = True
    reader = reader_of(node)
    assert (blocks_in(await reader.read(QUERY, CHAIN)), reader.span(QUERY)) == ([HEAD], None)


@simulated
async def test_a_batch_whose_answer_is_too_large_is_sent_in_parts():
    node = LogNode([Entry(5), Entry(HEAD)], HEAD, ROBINHOOD)
    node.refuse = lambda *_: len(node.requests[-1]) > 2 and "response too large"
    scan = await reader_of(node, log_limits=NITRO).read(QUERY, CHAIN)
    assert (blocks_in(scan), scan.unread) == ([5, HEAD], ())


@simulated
async def test_one_flooded_address_hides_no_log_of_another():
    node = LogNode([Entry(7)] * 5 + [Entry(7, 2)], 7, max_logs=4)
    query = LogQuery([address(1), address(2)])
    scan = await reader_of(node, log_limits={"addresses": 1}).read(query, range(8))
    assert ([log.address for log in scan.partial], scan.cause) == ([address(2)], TOO_BUSY)


@pytest.mark.parametrize(
    ("words", "may_pass"),
    [("limit exceeded", False), ("method not found", False), ("internal error", True), ("?", True)],
)
@simulated
async def test_other_errors_split_nothing(words, may_pass):
    node = LogNode([Entry(5)], 999, refuse=lambda *_: words)
    with tracking_failures() as setbacks:
        scan = await reader_of(node).read(QUERY, range(1_000))
    assert (scan.unread, set(node.asked)) == ((range(1_000),), {range(1_000)})
    assert bool(setbacks) == (RETRY in scan.cause.remedy) == may_pass


@pytest.mark.parametrize("refused", ["request limit reached", httpx.Response(429)])
@simulated
async def test_a_busy_node_is_asked_the_same_again(refused):
    node = LogNode([Entry(5)], 999, refuse=lambda *_: len(node.asked) < 2 and refused)
    scan = await reader_of(node).read(QUERY, range(1_000), LogBudget(seconds=60))
    assert (blocks_in(scan), set(node.asked)) == ([5], {range(1_000)})


@simulated
async def test_a_node_that_stays_busy_is_an_outage():
    node = LogNode([Entry(5)], 999, refuse=lambda *_: "request limit reached")
    scan = await reader_of(node).read(QUERY, range(1_000))
    assert (scan.unread, RETRY in scan.cause.remedy) == ((range(1_000),), True)


@pytest.mark.parametrize("place", [0, 50])
@simulated
async def test_one_misshapen_log_leaves_its_blocks_unread(place):
    def spoil(_, found):
        found[place]["data"] = "lots"

    scan = await reader_of(LogNode([Entry(1)] * 60, 9, refuse=spoil)).read(QUERY, range(10))
    assert (scan.logs, scan.unread) == ([], (range(10),))
    assert "cannot read" in scan.cause.cause


@simulated
async def test_the_index_is_paged_and_the_node_reads_what_it_lacks():
    entries = [Entry(block // 3) for block in range(2_500)] + [Entry(HEAD)]
    node = LogNode(entries, HEAD, ROBINHOOD)
    index = LogIndex(node, behind=100)
    scan = await reader_of(node, index=index, log_limits=NITRO).read(ANY_EMITTER, CHAIN)
    assert (len(scan.logs), scan.unread) == (2_501, ())
    assert (len(node.queries), len(index.requests)) == (1, 4)


@simulated
async def test_blocks_that_the_index_has_not_reached_are_unread():
    node = LogNode([Entry(5), Entry(HEAD)], HEAD, ETHEREUM)
    scan = await reader_of(node, index=LogIndex(node, behind=2)).read(ANY_EMITTER, CHAIN)
    assert (blocks_in(scan), scan.unread, scan.cause.remedy) == ([5], (CHAIN[-2:],), RETRY)


@simulated
async def test_the_node_reads_on_while_the_index_hangs():
    node = LogNode([Entry(HEAD - 100_000)], HEAD, ROBINHOOD)
    reader = reader_of(node, index=lambda _: asyncio.sleep(60), log_limits=NITRO)
    scan = await reader.read(ANY_EMITTER, CHAIN)
    assert (blocks_in(scan), scan.cause.remedy) == ([HEAD - 100_000], RETRY)


@simulated
async def test_a_timeout_spares_later_scans_theirs_and_costs_them_no_block():
    node = LogNode([Entry(5)], HEAD, timeout_span=100_000)
    reader = reader_of(node)
    await reader.read(QUERY, CHAIN[-1_000_000:])
    node.requests.clear()
    assert not (await reader.read(QUERY, CHAIN[-1_000_000:])).unread
    assert len(node.requests) == 1
    node.limits = UNLIMITED
    assert blocks_in(await reader.read(QUERY, CHAIN)) == [5]


@simulated
async def test_a_short_range_that_is_held_up_is_asked_for_again_whole():
    node = LogNode([Entry(5)], 999, refuse=lambda *_: len(node.requests) == 1 and 60.0)
    assert blocks_in(await reader_of(node).read(QUERY, range(1_000))) == [5]
    assert node.asked == [range(1_000)] * 2


@simulated
async def test_a_guess_that_is_too_low_spends_no_scans_budget():
    reader = reader_of(LogNode([Entry(5)], HEAD), log_limits=NITRO)
    reads = (reader.read(ANY_EMITTER, CHAIN, LogBudget(requests=1)) for _ in range(2))
    assert [blocks_in(scan) for scan in await asyncio.gather(*reads)] == [[5], [5]]
