"""Whatever shape a market API's JSON takes, a tool ends in a result with no read broken."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evals.faults.network import places_in
from tests.markets import aggregators, issuers
from tests.markets.hyperliquid import USER, Hyperliquid, invented
from tests.markets.upstreams import Upstreams, as_response
from tick.domain.errors import InputError

pytestmark = pytest.mark.anyio
GONE = object()
ODD = [GONE, None, True, 0, -1, 10**30, "", "0", "-1", "NaN", "1e70", "?", [], [[]], {}, {"?": 1}]


def perps():
    return Hyperliquid(
        states={"": invented("clearinghouseState")},
        userFills=invented("userFillsByTime")[:3],
    )


def stocks():
    listed = issuers.xstocks(issuers.xstock("TSLAx", issuers.TSLAX))
    return Upstreams(robinhood=issuers.robinhood(), xstocks=listed)


def on_base():
    return Upstreams(zerox=aggregators.zerox())


def on_solana():
    return Upstreams(jupiter=aggregators.jupiter())


def damaged(answer, dice):
    def respond(request):
        response = as_response(answer(request))
        if response.is_error or dice.random() < 0.5:
            return response
        root = [response.json()]
        # Of a long list, only the first rows are likely to be shown.
        holder, key = dice.choice([*places_in(root)][: dice.choice([10, 40, 10_000])])
        if (odd := dice.choice(ODD)) is GONE:
            del holder[key]
        else:
            holder[key] = odd
        return next(iter(root), None)

    return respond


@pytest.mark.parametrize(
    ("serving", "tool", "arguments"),
    [
        (perps, "perps_markets", {}),
        (perps, "perp_quote", {"coin": "BTC"}),
        (perps, "perp_account", {"address": USER}),
        (stocks, "stocks_list", {}),
        (stocks, "stock_quote", {"symbol": "NVDA"}),
        (stocks, "stock_quote", {"symbol": "TSLAx"}),
        (on_base, "swap_quote", {"sell": "ETH", "buy": "USDC", "amount": "1", "chain": "base"}),
        (on_solana, "swap_quote", {"sell": "SOL", "buy": "USDC", "amount": "1"}),
    ],
)
@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(dice=st.randoms(use_true_random=True))
async def test_a_damaged_answer_breaks_nothing(caplog, serving, tool, arguments, dice):
    caplog.clear()
    upstreams = serving()
    upstreams.answers = {name: damaged(each, dice) for name, each in upstreams.answers.items()}
    try:
        await upstreams.run(tool, **arguments)
    except InputError:
        # A list that has lost the very entry is a list without it.
        assert upstreams.requests
    assert not [record for record in caplog.records if record.levelname == "ERROR"]
