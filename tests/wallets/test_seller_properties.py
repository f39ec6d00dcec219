from dataclasses import replace
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from tick.domain.figure import METHOD
from tick.domain.stamp import seller_stamp
from tick.domain.unread import TIMED_OUT
from tick.domain.x402 import SellerPayments, StablecoinTransfer, TransferHistory
from tick.tools.x402.rules.payers_check import check_payers
from tick.tools.x402.rules.self_funding_check import check_self_funding
from tick.tools.x402.rules.seller_screen import SellerFlows, SellerScreen

SELLER = "seller"
PAYERS = [f"payer {number}" for number in range(14)]
WALLETS = [SELLER, "east", "west", *PAYERS]
ROUNDING = Decimal("1e-15")


@st.composite
def trails(draw):
    cents = st.integers(1, 400)
    paid = [(payer, SELLER, draw(cents), True) for payer in PAYERS]
    senders = st.sampled_from([SELLER, SELLER, SELLER, "east", "west", PAYERS[0]])
    other = st.tuples(senders, st.sampled_from(WALLETS[1:]), st.integers(1, 2_000), st.booleans())
    rows = draw(st.permutations(paid + draw(st.lists(other, max_size=10))))
    moves = [
        StablecoinTransfer(
            str(at), (recent, at), sender, recipient, Decimal(amount) / 100, recent, "coin"
        )
        for at, (sender, recipient, amount, recent) in enumerate(rows)
    ]
    outflows = {w: TransferHistory([move for move in moves if move.sender == w]) for w in WALLETS}
    wallets = st.sampled_from(WALLETS[1:])
    funders = dict.fromkeys(WALLETS[1:]) | draw(st.dictionaries(wallets, wallets, max_size=5))
    sales = SellerPayments(METHOD, [m for m in moves if m.recipient == SELLER])
    return SellerFlows(SELLER, sales, outflows, funders=funders)


def stamp(trail):
    screen = SellerScreen(trail)
    return seller_stamp([check_self_funding(screen), check_payers(screen)])


@given(trails())
def test_no_more_is_linked_than_was_paid_or_than_left_the_seller(trail):
    screen = SellerScreen(trail)
    sent = sum(move.usd for move in trail.outflows[SELLER].transfers)
    assert screen.linked <= min(screen.volume, sent) + ROUNDING
    assert all(0 <= p.funded_directly <= p.funded <= p.linked <= p.paid for p in screen.payers)


@settings(max_examples=400)
@given(trails(), st.sets(st.sampled_from(WALLETS[:5]), max_size=3), st.integers(0, 4))
def test_a_partial_read_passes_only_what_the_whole_read_passes(trail, unread, cut):
    outflows = trail.outflows | dict.fromkeys(unread, TransferHistory((), TIMED_OUT))
    sales = SellerPayments(METHOD, trail.sales.payments[cut:], TIMED_OUT if cut else None)
    funders = trail.funders | dict.fromkeys(unread, TIMED_OUT)
    if stamp(replace(trail, sales=sales, outflows=outflows, funders=funders)) == "PASSED":
        assert stamp(trail) == "PASSED"
