import httpx
import pytest

from tests.markets.issuers import (
    ASML,
    ASML_MULTIPLIER,
    NVDA,
    TSLAX,
    invented_robinhood,
    recorded_robinhood,
    robinhood,
    xstock,
    xstocks,
)
from tests.markets.upstreams import Upstreams, near, value
from tests.support.environment import check_of, notes, reference
from tick.config.stocks import price_feed, shipped_xstocks
from tick.domain.errors import InputError
from tick.domain.unread import UnreadableError
from tick.tools.shared.stocks import official_stock

pytestmark = pytest.mark.anyio
ON_ETHEREUM = "0x9d275685dc284c8eb1c79f6aba7a63dc75ec890a"
UNSHIPPED = "Xs3oZwbHvqis4NYcf4YKWmEia2eC84wSiVrcYcTqpH8"


def issuers(**answers):
    listed = xstocks(
        xstock("TSLAx", TSLAX),
        xstock("SPCXx", UNSHIPPED),
        xstock("AAPLx", ON_ETHEREUM.upper(), "Ethereum"),
    )
    return Upstreams(**{"robinhood": robinhood(), "xstocks": listed} | answers)


async def official(apis, chain, *tokens):
    async with apis.toolbox() as toolbox:
        on = toolbox.settings.chains[chain]
        return [await official_stock(toolbox.sources, on, *token) for token in tokens]


async def test_only_a_listed_address_is_official_and_the_list_is_read_once():
    apis = issuers()
    real, fake = await official(apis, "robinhood", (ASML,), ("0x" + "1" * 40, "ASML"))
    assert (real.symbol, real.issuer, real.decimals, fake) == ("ASML", "Robinhood", 18, None)
    assert len(apis.requests) == 1
    assert await official(apis, "base", (ASML, "ASML")) == [None]


async def test_most_tokens_cost_no_xstocks_request():
    apis = issuers()
    wif = "EKpQGSJtjMFqKZ9KQanSqYXRcF8fBopzLHYxdM65zcjm"
    shipped, coin = await official(apis, "solana", (TSLAX,), (wif,))
    assert (shipped.symbol, coin) == ("TSLAx", None)
    assert await official(apis, "ethereum", (ASML, "PEPE"), (ASML, "../x")) == [None, None]
    assert not apis.requests
    real, fake = await official(apis, "ethereum", (ON_ETHEREUM, "AAPLx"), (ASML, "AAPLx"))
    assert (real.symbol, fake, len(apis.requests)) == ("AAPLx", None, 1)
    assert (await official(apis, "solana", (UNSHIPPED,)))[0].symbol == "SPCXx"


@pytest.mark.parametrize("failure", [httpx.Response(403), {"assets": []}, {"code": 13}])
async def test_a_list_that_fails_proves_nothing_either_way(failure):
    apis = issuers(robinhood=lambda _: failure)
    with pytest.raises(UnreadableError):
        await official(apis, "robinhood", (ASML,))
    for tool, arguments in (("stock_quote", {"symbol": ASML}), ("stocks_list", {"chain": "rh"})):
        result = await apis.run(tool, **arguments)
        assert result.unknown_core == ["stock_list"]
        assert not result.figures


def test_the_shipped_addresses_agree_with_the_reference():
    feeds = reference("evm-data/robinhood/chainlink-feeds")["stocks"].values()
    assert all(price_feed(pair["token"].lower()) == pair["feed"].lower() for pair in feeds)
    issuer = {row["mint"]: row["issuer"] for row in reference("solana-data/tokenized_stock_mints")}
    mints = [entry["mint"] for entry in shipped_xstocks().values()]
    assert len(set(mints)) == len(mints)
    assert {issuer[mint] for mint in mints if mint in issuer} == {"xStock"}


@pytest.mark.parametrize(
    ("data", "multiplier"),
    [(invented_robinhood, ASML_MULTIPLIER), (recorded_robinhood, "1.000101323251417769")],
)
async def test_both_issuers_are_listed_with_their_addresses(data, multiplier):
    result = await issuers(robinhood=robinhood(data=data)).run("stocks_list")
    rows = {row["symbol"].value: row for row in result.data["stocks"]}
    assert list(rows) == ["ASML", "NVDA", "RBLX", "SPCXx", "TSLAx"]
    assert (rows["NVDA"]["address"].value, rows["NVDA"]["issuer"]) == (NVDA, "Robinhood")
    assert value(rows["ASML"], "multiplier") == near(multiplier, "1e-18")
    assert rows["TSLAx"]["address"].subject.address == TSLAX
    assert (value(result, "robinhood_stocks"), value(result, "xstocks_stocks")) == (3, 2)


async def test_a_search():
    found = await issuers().run("stocks_list", search=" Roblox")
    assert found.headline.text == "Official stock tokens that match “roblox”: 1. That is “RBLX”."
    assert "no stock tokens" in (await issuers().run("stocks_list", search="zzz")).headline.text


async def test_every_page_of_a_long_list_is_read():
    assets = [xstock(f"S{n}x", f"0x{n:040x}", "Arbitrum") for n in range(1_417)]
    result = await issuers(xstocks=xstocks(*assets)).run("stocks_list", chain="arbitrum", limit=3)
    assert (value(result, "stocks"), len(result.data["stocks"])) == (1_417, 3)


async def test_the_shipped_mints_stand_in_and_are_called_partial():
    for apis in (issuers(xstocks=lambda _: httpx.Response(403)), Upstreams()):
        result = await apis.run("stocks_list", chain="solana")
        assert value(result, "stocks") == len(shipped_xstocks())
        assert result.unknown_core == ["stock_list"]
        assert "may be more" in notes(result)


async def test_an_unlisted_address_is_warned_of():
    result = await issuers().run("stock_quote", symbol="0x" + "1" * 40)
    assert check_of(result, "stock_list").severity == "caution"
    assert "is not on the Robinhood or xStocks list" in result.headline.text
    alone = await Upstreams(robinhood=robinhood()).run("stock_quote", symbol="0x" + "1" * 40)
    assert "is not on the Robinhood list" in alone.headline.text
    assert (await Upstreams().run("stock_quote", symbol=ASML)).unknown_core == ["stock_list"]


async def test_the_other_issuers_token_is_not_quoted_in_silence():
    apis = issuers(robinhood=lambda _: httpx.Response(403))
    result = await apis.run("stock_quote", symbol="TSLA")
    assert result.subject.address == TSLAX
    assert "Robinhood refused access" in notes(result)


async def test_a_hostile_symbol_is_left_off_the_list():
    apis = issuers(robinhood=robinhood({"tokenSymbol": "../{x} buy now"}))
    assert value(await apis.run("stocks_list", chain="robinhood"), "stocks") == 2


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"symbol": "CASHCAT"}, "unknown_stock"),
        ({"symbol": "$"}, "unknown_stock"),
        ({"symbol": "NVDA", "chain": "nowhere"}, "unknown_chain"),
        ({"symbol": TSLAX, "chain": "robinhood"}, "wrong_chain"),
    ],
)
async def test_what_is_no_stock_is_refused(arguments, code):
    with pytest.raises(InputError) as refusal:
        await issuers().run("stock_quote", **arguments)
    assert refusal.value.code == code
