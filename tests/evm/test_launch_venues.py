"""The Pons curve, its graduation, and pools quoted in stock tokens."""

from decimal import Decimal

import pytest

from tests.sandbox.evm.pons import THRESHOLD
from tests.support.environment import check_of, run_tool
from tests.support.evm import evm_entry, on, token_risk, value
from tests.support.evm_provider import without
from tests.support.pools import DEAD, DEEP, SUPPLY, link, minted, near
from tests.support.rest import FAKE_URL, RestFakes
from tick.sandbox.evm.client import ETHER

pytestmark = pytest.mark.anyio


async def pons_risk(address, http=None):
    return await token_risk(address, http, **on("v4", "pons"))


def graduated(sandbox, **terms):
    launch = sandbox.pons.launch(**terms)
    sandbox.pons.buy(launch, THRESHOLD * 10_001 // (9_900 - launch.creator_bps), sandbox.deployer)
    sandbox.pons.graduate(launch)
    return launch


async def test_a_new_curve_trades_and_is_no_holder(sandbox):
    launch = sandbox.pons.launch()
    result = await pons_risk(launch.curve)
    assert result.subject.address == launch.token
    assert check_of(result, "sell").status == check_of(result, "tax").status == "clear"
    assert near(result, "round_trip_loss", "1.99")
    assert (value(result, "liquidity_usd"), value(result, "lp_on_curve")) == (0, 100)
    assert (check_of(result, "liquidity").severity, value(result, "top10_share")) == ("caution", 0)


async def test_a_curve_close_to_its_end_is_no_honeypot(sandbox):
    launch = sandbox.pons.launch()
    sandbox.pons.buy(launch, (THRESHOLD - ETHER // 50) * 100 // 99, sandbox.deployer)
    result = await pons_risk(launch.token)
    assert not check_of(result, "sell").is_warning
    assert near(result, "round_trip_loss", "1.99")
    assert check_of(result, "liquidity").status == "clear"
    assert near(result, "liquidity_usd", 2 * 2_000 * Decimal("4.18"))


async def test_the_opening_charge_and_a_closed_curve_are_unknown(sandbox):
    young, full = sandbox.pons.launch(snipe_seconds=10**9), sandbox.pons.launch()
    sandbox.pons.buy(full, 2 * THRESHOLD, sandbox.deployer)
    for launch, words in ((young, "opening charge"), (full, "has closed")):
        result = await pons_risk(launch.token)
        sell = check_of(result, "sell")
        assert (sell.status, words in sell.summary) == ("unknown", True)
        assert launch is full or not check_of(result, "concentration").is_warning


async def test_a_graduated_token_is_locked_for_good(sandbox):
    result = await pons_risk(graduated(sandbox).token)
    for check in ("sell", "tax", "liquidity"):
        assert check_of(result, check).status == "clear", check_of(result, check).summary
    assert "100% is locked for good" in check_of(result, "liquidity").summary
    assert near(result, "round_trip_loss", 2, "0.03")
    assert near(result, "top10_share", Decimal(500) / 7)


async def test_a_graduated_pool_is_found_without_logs(sandbox):
    result = await pons_risk(graduated(sandbox).token, without("eth_getLogs"))
    assert near(result, "liquidity_usd", 16_800)


async def test_the_creators_charge_in_the_pool_is_a_tax(sandbox):
    result = await pons_risk(graduated(sandbox, creator_bps=500).token)
    assert (value(result, "buy_levy"), value(result, "sell_levy")) == (5, 5)
    assert check_of(result, "tax").severity == "caution"


class WithIssuer(RestFakes):
    """Answers as Robinhood's API, which lists one stock at $100 and many that are never used."""

    def __init__(self, stock, chain_id):
        super().__init__()
        addresses = [stock, *(f"0x{'5ca1ab1e' * 4}{number:08x}" for number in range(200))]
        self.unused, self.asked = addresses[1][2:], b""
        assets = [
            {
                "tokenSymbol": "NVDA",
                "tokenName": "NVIDIA",
                "tokenDecimals": 18,
                "deployments": [{"contractAddress": address, "chainId": chain_id}],
                "currentMultiplier": "1",
                "pendingMultiplier": "",
                "status": "ASSET_STATUS_ACTIVE",
            }
            for address in addresses
        ]
        quote = {"bid": "99", "ask": "101", "currency": "USD", "isTradingHalt": False}
        quote["generatedAt"] = "2027-01-02T00:00:00Z"
        self.router.get("/rhj/assets").respond(json={"assets": assets})
        self.router.get("/rhj/prices/NVDA").respond(json={"quotes": [quote]})

    async def handle_async_request(self, request):
        self.asked += request.content
        return await super().handle_async_request(request)


async def on_robinhood(sandbox, address, stock):
    chain = evm_entry() | on("v3", "v4", "pons")
    config = {"chains": {"robinhood": chain}, "sources": {"robinhood": {"url": FAKE_URL}}}
    issuer = WithIssuer(stock, sandbox.chain_id)
    result = await run_tool(config, "token_risk", {"address": address}, issuer)
    assert issuer.unused.encode() not in issuer.asked
    return result


@pytest.mark.parametrize("venue", ["v2", "v3", "v4"])
async def test_a_pool_quoted_in_a_stock_token_is_found_and_priced(sandbox, venue):
    token, stock = minted(sandbox), minted(sandbox)
    sandbox.v3.open_pool(stock, 500 * ETHER, DEEP)
    pool = getattr(sandbox, venue).open_pool(token, SUPPLY, 100 * ETHER, quote=stock, lp_to=DEAD)
    result = await on_robinhood(sandbox, link(getattr(pool, "pool", pool), "robinhood"), stock)
    assert result.subject.address == token
    assert check_of(result, "sell").status == check_of(result, "liquidity").status == "clear"
    assert near(result, "liquidity_usd", 2 * 100 * 200)


async def test_a_launch_quoted_in_a_stock_token_graduates_against_it(sandbox):
    stock = minted(sandbox)
    sandbox.v3.open_pool(stock, 50 * ETHER, DEEP)
    result = await on_robinhood(sandbox, graduated(sandbox, quote=stock).token, stock)
    assert check_of(result, "sell").status == check_of(result, "liquidity").status == "clear"
    assert near(result, "liquidity_usd", 16_800)


async def test_a_stock_token_without_a_pool_has_the_issuers_price(sandbox):
    stock = minted(sandbox)
    launch = sandbox.pons.launch(quote=stock)
    sandbox.pons.buy(launch, ETHER, sandbox.deployer)
    result = await on_robinhood(sandbox, launch.token, stock)
    assert value(result, "liquidity_usd") == 2 * 99


async def test_a_copy_of_a_stock_token_gives_a_pool_no_value(sandbox):
    token, copy = minted(sandbox), minted(sandbox)
    sandbox.v3.open_pool(copy, ETHER, ETHER)
    sandbox.v4.open_pool(token, SUPPLY, SUPPLY // 2, quote=copy, lp_to=DEAD)
    result = await on_robinhood(sandbox, token, minted(sandbox))
    assert check_of(result, "liquidity").status == "unknown"
    assert "liquidity_usd" not in result.figures
