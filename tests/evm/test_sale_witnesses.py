"""What real holders, real sales and 0x add to the sale."""

import httpx
import pytest

from tests.sandbox.evm.tokens import exit_token, plain_token, pooled_token
from tests.support.environment import check_of, run_tool
from tests.support.evm import evm_config, token_risk, unlimited_node, value
from tests.support.evm_provider import limits, no_log_times, node, without
from tests.support.pools import minted
from tests.support.rest import FAKE_URL, RestFakes
from tick.sandbox.evm.client import ETHER
from tick.sandbox.evm.scenarios import draw_buyers

pytestmark = pytest.mark.anyio

BARRED, TAXED, EMPTIED = 1, 2, 3


def watched(sandbox, buyers, marked, fate=BARRED):
    token = exit_token(sandbox, "WatchList").token
    wallets = draw_buyers(sandbox, token, buyers)
    for wallet in wallets[:marked]:
        sandbox.send(token, "mark(address,uint8)", wallet, fate)
    return token, wallets


@pytest.mark.parametrize("fate", [BARRED, TAXED, EMPTIED])
async def test_buyers_who_are_trapped_one_by_one(sandbox, fate):
    token, wallets = watched(sandbox, 4, 3, fate)
    for http in (None, without("eth_simulateV1")):
        result = await token_risk(token, http)
        sell = check_of(result, "sell")
        assert (result.stamp, sell.severity) == ("FLAGGED", "high")
        assert sell.summary.startswith("Of 4 real holders tried, 3 could not sell")
        assert result.figures["blocked_holder"].value in wallets[:3]
        assert ("holders_emptied" in result.figures) == (fate == EMPTIED)


@pytest.mark.parametrize(
    ("buyers", "marked", "severity"),
    [(1, 1, "high"), (2, 1, "caution"), (8, 2, "caution"), (8, 1, "info"), (3, 0, None)],
)
async def test_how_many_blocked_holders_matter(sandbox, buyers, marked, severity):
    result = await token_risk(watched(sandbox, buyers, marked)[0])
    assert check_of(result, "sell").severity == severity
    assert value(result, "holders_tried") == buyers


@pytest.mark.parametrize("provider", ["alchemy free", "publicnode"])
@unlimited_node
async def test_blocked_buyers_are_found_on_a_node_that_serves_few_blocks(sandbox, provider):
    result = await token_risk(watched(sandbox, 3, 3)[0], node(limits(provider)))
    assert (check_of(result, "sell").severity, value(result, "holders_failed")) == ("high", 3)


async def test_a_blocked_bot_among_many_sellers(sandbox):
    token, (_, *sellers) = watched(sandbox, 6, 1)
    for seller in sellers:
        held = sandbox.call(token, "balanceOf(address)", "uint256", seller)
        sandbox.v2.sell(token, held, seller)
    result = await token_risk(token)
    assert check_of(result, "sell").severity == "info"
    assert (value(result, "holders_tried"), value(result, "recent_sellers")) == (1, 5)


@pytest.mark.parametrize("rules", [(), (no_log_times,)])
async def test_old_sales_excuse_no_blocked_holder(sandbox, rules):
    token, (_, *sellers) = watched(sandbox, 3, 1)
    for seller in sellers:
        sandbox.v2.sell(token, sandbox.call(token, "balanceOf(address)", "uint256", seller), seller)
    assert value(await token_risk(token, node(*rules)), "recent_sellers") == 2
    sandbox.rpc("anvil_mine", 72, 3_600)
    result = await token_risk(token, node(*rules))
    assert (check_of(result, "sell").severity, "recent_sellers" in result.figures) == (
        "high",
        False,
    )


async def test_the_dev_and_its_wallets_are_no_witnesses(sandbox):
    token = exit_token(sandbox, "WatchList").token
    sandbox.v2.buy(token, ETHER, sandbox.deployer)
    locked, seller = sandbox.new_wallet(), sandbox.new_wallet()
    for wallet in (locked, seller):
        sandbox.send(token, "transfer(address,uint256)", wallet, 10**6 * ETHER)
    sandbox.send(token, "mark(address,uint8)", locked, BARRED)
    sandbox.v2.sell(token, ETHER, seller)
    result = await token_risk(token)
    sell = check_of(result, "sell")
    assert (sell.status, "No real holder was found" in sell.summary) == ("clear", True)
    assert "recent_sellers" not in result.figures


async def test_a_gift_of_dust_hides_no_victim(sandbox):
    token, wallets = watched(sandbox, 2, 2)
    sandbox.v2.buy(token, ETHER, sandbox.deployer)
    for wallet in wallets:
        sandbox.send(token, "transfer(address,uint256)", wallet, ETHER)
    assert value(await token_risk(token), "holders_failed") == 2


async def test_sales_by_listed_wallets_clear_nothing(sandbox):
    token = exit_token(sandbox, "InsidersOnly").token
    for insider in draw_buyers(sandbox, token, 3):
        sandbox.send(token, "list(address)", insider)
        sandbox.v2.sell(token, ETHER, insider)
    for http in (None, without("eth_simulateV1")):
        sell = check_of(await token_risk(token, http), "sell")
        assert (sell.severity, sell.summary[:20]) == ("high", "It could not be sold")


async def test_without_logs_a_sale_clears_only_if_the_code_treats_holders_alike(sandbox):
    plain = check_of(await token_risk(plain_token(sandbox).token, without("eth_getLogs")), "sell")
    assert (plain.status, "No real holder was tried" in plain.summary) == ("clear", True)
    trap = await token_risk(watched(sandbox, 2, 2)[0], without("eth_getLogs"))
    assert check_of(trap, "sell").status == "unknown"


def zerox(reply):
    fakes = RestFakes()
    fakes.router.get(path__startswith="/swap/").mock(side_effect=lambda ask: reply(ask.url.params))
    return fakes


def price(percent_back, sell_tax_bps):
    taxes = {"buyTaxBps": "0", "sellTaxBps": sell_tax_bps}

    def reply(query):
        body = {
            "liquidityAvailable": True,
            "sellAmount": query["sellAmount"],
            "buyAmount": str(int(query["sellAmount"]) * percent_back // 100),
            "route": {"fills": [{"source": "Elsewhere"}]},
            "tokenMetadata": {"buyToken": taxes, "sellToken": taxes},
        }
        return httpx.Response(200, json=body)

    return reply


async def with_zerox(sandbox, token, reply):
    config = evm_config() | {"sources": {"zerox": {"url": FAKE_URL}}}
    arguments = {"address": token}
    return await run_tool(config, "token_risk", arguments, zerox(reply), ZEROX_API_KEY="key")


@pytest.mark.parametrize(("percent_back", "loss"), [(99, "1.99"), (50, "75")])
async def test_a_quote_alone_decides_no_sale(sandbox, percent_back, loss):
    result = await with_zerox(sandbox, minted(sandbox), price(percent_back, "0"))
    assert {check_of(result, name).status for name in ("sell", "tax")} == {"unknown"}
    assert result.figures["round_trip_loss"].value == loss


async def test_a_tax_that_only_0x_reports(sandbox):
    for token, severity in ((minted(sandbox), "high"), (plain_token(sandbox).token, "caution")):
        result = await with_zerox(sandbox, token, price(99, "2500"))
        tax = check_of(result, "tax")
        assert (tax.severity, tax.confidence) == (severity, "possible")
        assert value(result, "reported_tax") == 25


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (429, {}),
        (422, {"name": "BUY_TOKEN_NOT_AUTHORIZED_FOR_TRADE"}),
        (200, {"liquidityAvailable": False}),
    ],
)
async def test_a_refusal_by_0x_is_no_finding(sandbox, status, body):
    def reply(_):
        return httpx.Response(status, json=body)

    for token, expected in ((minted(sandbox), "unknown"), (plain_token(sandbox).token, "clear")):
        result = await with_zerox(sandbox, token, reply)
        assert check_of(result, "sell").status == expected
        assert "no price from an aggregator" in result.method


async def test_an_issuers_power_over_the_tax_is_information(sandbox):
    token = pooled_token(sandbox, "Restrictions.sol", "AnyTax").token
    assert check_of(await token_risk(token), "tax").severity == "caution"
    pinned = await token_risk(token, pinned=[{"address": token, "symbol": "ANY"}])
    tax = check_of(pinned, "tax")
    assert (tax.severity, "usual for an issuer" in tax.summary) == ("info", True)
    assert check_of(pinned, "sell").status == "clear"
