import asyncio
from collections import Counter
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from tick.chains.evm.history.client import first_block
from tick.chains.evm.history.event_decoder import EventDecoder
from tick.chains.evm.history.transfer_logs import TransferLog, net_amounts
from tick.domain.figure import METHOD
from tick.domain.holders import Holder, HolderKind, Holders
from tick.domain.unread import TIMED_OUT, UnreadableError
from tick.tools.token.rules.concentration_check import check_concentration, top_share
from tick.tools.token.rules.facts import TokenFacts

TOKEN = "0x" + "70" * 20
PARTY = st.sampled_from(["0x" + digit * 40 for digit in "12345"])


@given(st.lists(st.tuples(PARTY, PARTY, st.integers(1, 100)), min_size=1, max_size=30))
def test_seeing_through_routers_changes_nobodys_balance(sent):
    moves = [TransferLog(1, order, 1, "0x1", 0, TOKEN, *each) for order, each in enumerate(sent)]
    decoder = EventDecoder(TOKEN, frozenset(), {1: 1})
    decoder.read(moves, [])
    assert Counter(net_amounts(decoder.events)) == net_amounts(moves)


@given(
    balances=st.lists(st.integers(1, 1_000), min_size=1, max_size=60),
    pooled=st.integers(0, 30_000),
    seen=st.integers(0, 60),
    is_ordered=st.booleans(),
)
def test_no_partial_scan_clears_what_a_whole_one_would_not(balances, pooled, seen, is_ordered):
    balances = sorted(balances, reverse=True) if is_ordered else balances
    supply, unseen = sum(balances) + pooled, sum(balances[seen:])
    read = sorted(balances[:seen], reverse=True)
    largest = tuple(Holder(str(n), each, HolderKind.WALLET) for n, each in enumerate(read))
    holders = Holders(METHOD, supply, largest, unseen, read[-1] if is_ordered and read else unseen)
    facts = replace(TokenFacts.nothing(TIMED_OUT), holders=holders, is_old=True)
    check = check_concentration(facts)
    is_spread = top_share(balances, supply) <= 50
    assert is_spread if check.status == "clear" else unseen or not is_spread


@given(st.lists(st.integers(0, 10**8), min_size=3, max_size=3), st.booleans(), st.integers(4, 32))
def test_a_search_of_old_state_is_right_or_says_nothing(blocks, is_archive, probes):
    head, change, oldest = max(blocks), blocks[0], 0 if is_archive else blocks[1]

    async def has_changed(block):
        if block < oldest:
            raise UnreadableError("pruned")
        return block >= change

    found = asyncio.run(first_block(has_changed, head, probes))
    assert found == change or (found is None and oldest)
