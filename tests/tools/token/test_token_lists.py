"""Token lists excuse a real asset's name: in a check, in a search and in a wallet."""

import asyncio

import httpx
import pytest

from tests.markets.upstreams import Upstreams
from tests.sandbox.evm.artifacts import compiled
from tests.sandbox.solana.wallets import airdrop
from tests.support.environment import check_of
from tests.support.evm import evm_entry, evm_sandbox
from tests.support.solana import solana_builder, solana_sandbox
from tests.tools.token.test_names import ELDER, down, index, pair, run
from tests.wallets.portfolios import row_of
from tick.sandbox.evm.scenarios import launch
from tick.sandbox.solana.engine import SOL, new_address
from tick.sandbox.solana.minting import create_mint

pytestmark = pytest.mark.anyio

SOLANA_ID = 501000101
WORMHOLE_USDC_ON_BNB = "0xb04906e95ab5d797ada81508115611fee694c2b3"


def token_list(*entries):
    """Each entry is a chain id, an address, a symbol and a name."""
    keys = ("chainId", "address", "symbol", "name")
    entries = [*entries, (1, ELDER, "OTHER", "Other")]
    return lambda _: {
        "name": "A list",
        "tokens": [dict(zip(keys, e, strict=True)) for e in entries],
    }


def verified(mint, **fields):
    entry = {"id": mint, "name": "USD Coin (Bridge)", "symbol": "USDCbr", "isVerified": True}
    return lambda request: [entry | fields] if "tokens" in request.url.path else down(request)


def mint_called(name, symbol, **authorities):
    return create_mint(solana_sandbox(), names=(name, symbol), **authorities).address


async def risk(mint, **answers):
    apis = Upstreams({"solana": solana_sandbox().config}, **answers)
    return await run("token_risk", apis, address=mint)


def outcome(result):
    check = check_of(result, "impersonation")
    return check.severity or check.status


@pytest.mark.parametrize(
    ("on_chain", "listed", "expected"),
    [
        (("USD Coin", "USDC"), ("USDC", "USD Coin"), "info"),
        (("Tether USD", "USDT"), ("wxUSDT", "Bridge Wrapped USDT"), "info"),
        (("Ethereum Token", "ETH"), ("WETH", "Wrapped Ether"), "info"),
        (("USDT+", "USDT+"), ("USDT+", "USDT+"), "info"),
        (("Cars", "TSLA"), ("TSLA", "Cars"), "info"),
        # Renamed since it was listed.
        (("Frog", "USDC"), ("FROG", "Frog"), "high"),
        (("Solcat", "SOL"), ("SOLCAT", "Solcat"), "high"),
        (("Tether USD", "DAI"), ("DAI", "Dai Stablecoin"), "high"),
    ],
)
async def test_a_list_excuses_the_name_under_which_it_has_the_token(on_chain, listed, expected):
    mint = mint_called(*on_chain)
    result = await risk(mint, uniswap_tokens=token_list((SOLANA_ID, mint, *listed)))
    assert outcome(result) == expected


async def test_being_listed_neither_pins_a_token_nor_excuses_its_powers():
    mint = mint_called("USD Coin", "USDC", mint_authority=new_address())
    unlisted = await risk(mint)
    result = await risk(mint, uniswap_tokens=token_list((SOLANA_ID, mint, "USDC", "USD Coin")))
    assert "Uniswap's token list" in check_of(result, "impersonation").summary
    assert check_of(result, "mint").is_warning
    assert check_of(result, "mint").severity == check_of(unlisted, "mint").severity
    assert "pinned_as" not in result.figures


async def test_the_address_on_another_chain_excuses_nothing():
    mint = mint_called("USD Coin", "USDC")
    assert outcome(await risk(mint, uniswap_tokens=token_list((1, mint, "USDC", "USDC")))) == "high"


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "info"),
        ({"isVerified": None}, "high"),
        ({"audit": {"isSus": False}}, "high"),
        ({"id": new_address()}, "high"),
    ],
)
async def test_only_what_jupiter_has_verified_counts(fields, expected):
    mint = mint_called("USD Coin", "USDC")
    assert outcome(await risk(mint, jupiter=verified(mint, **fields))) == expected


@pytest.mark.parametrize(
    "failure", [down, lambda _: {"tokens": []}, lambda _: httpx.Response(200, text="<html>")]
)
async def test_a_list_that_fails_gives_neither_a_high_nor_a_clear(failure):
    mint = mint_called("USD Coin", "USDC")
    result = await risk(mint, uniswap_tokens=failure)
    assert outcome(result) == "unknown"
    assert "impersonation" in result.unknown_core
    assert "It bears the symbol of “USDC”" in check_of(result, "impersonation").summary
    assert outcome(await risk(mint, uniswap_tokens=failure, jupiter=verified(mint))) == "info"


async def test_lists_are_loaded_only_for_a_suspect_name_and_only_once():
    apis = Upstreams({"solana": solana_sandbox().config}, uniswap_tokens=token_list())
    counts = []
    async with apis.toolbox() as toolbox:
        for symbol in ("FROG", "USDC", "USDT"):
            await toolbox.run("token_risk", {"address": mint_called("Frog", symbol)})
            counts.append(len(apis.requests))
    assert counts == [0, 1, 1]


async def test_a_listed_namesake_of_an_older_token_is_excused():
    mint = mint_called("Frog", "FROG")
    elder = index([pair(ELDER, "FROG", days=9_000, usd=5e6)])
    listed = token_list((SOLANA_ID, mint, "FROG", "Frog"))
    assert outcome(await risk(mint, dexscreener=elder, uniswap_tokens=listed)) == "info"


async def test_a_slow_list_does_not_hold_up_the_first_result():
    first_result = asyncio.Event()

    class Slow(Upstreams):
        async def handle_async_request(self, request):
            if request.url.port == 1:
                await first_result.wait()
            return await super().handle_async_request(request)

    sandbox = evm_sandbox()
    token = launch(sandbox, compiled("Plain.sol", "PlainToken"), "Dai Stablecoin", "DAI").token
    in_capitals = "0x" + token[2:].upper()
    listed = token_list((sandbox.config["chain_id"], in_capitals, "DAI", "Dai"))
    apis = Slow({"own": evm_entry()}, uniswap_tokens=listed)
    result = await run("token_risk", apis, lambda _: first_result.set(), address=token)
    assert outcome(result) == "info"


async def test_the_search_marks_only_unlisted_namesakes():
    listed, fake = "0x" + "3" * 40, "0x" + "4" * 40
    addresses = (listed, WORMHOLE_USDC_ON_BNB, fake)
    found = index([pair(each, "USDC", days=1, usd=1, chain="bsc") for each in addresses])
    apis = Upstreams(dexscreener=found, pancakeswap_tokens=token_list((56, listed, "USDC", "USDC")))
    result = await run("token_search", apis, query="usdc", chain="bnb")
    assert [row["address"].value for row in result.data["candidates"] if row["copycat"]] == [fake]
    assert apis.requests[-1].url.path.endswith("/pancakeswap-extended.json")

    apis = Upstreams(dexscreener=found, pancakeswap_tokens=down)
    result = await run("token_search", apis, query="usdc", chain="bnb")
    assert "may be marked as a copycat" in result.notes[0].text


@pytest.mark.parametrize(
    ("list_loads", "marks"),
    [(True, ["quoted", "look-alike"]), (False, ["unpriced", "unpriced"])],
)
async def test_a_listed_holding_is_valued_and_a_failed_list_zeroes_none(list_loads, marks):
    solana_builder()
    engine = solana_sandbox()
    wallet = engine.fund(new_address(), SOL)
    real, fake = (airdrop(engine, wallet, names=("USD Coin", "USDC")).address for _ in range(2))
    listed = token_list((SOLANA_ID, real, "USDC", "USD Coin")) if list_loads else down
    apis = Upstreams({"solana": engine.config}, uniswap_tokens=listed)
    result = await run("wallet_holdings", apis, address=wallet)
    assert [row_of(result, each)["mark"] for each in (real, fake)] == marks
    assert len(apis.requests) == 1
