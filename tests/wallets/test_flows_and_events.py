from decimal import Decimal

import pytest

from tests.sandbox import misuse
from tests.support import evm_provider as provider
from tests.support.environment import notes
from tests.support.evm import evm_sandbox, unlimited_node, value
from tests.wallets.payments import CHAINS_AND_PLANS, fixture_for
from tick.chains.evm.history.exchanges import exchange_of
from tick.domain.errors import InputError, WrongKindError

pytestmark = pytest.mark.anyio
on_every_chain = pytest.mark.parametrize("name", CHAINS_AND_PLANS)
both_tools = pytest.mark.parametrize("tool", ["wallet_flows", "wallet_events"])
BINANCE = "0x28c6c06298d514db089934071355e5743bf21d60"


def about(dollars):
    """The coin's price moves a little with other tests' trades."""
    return pytest.approx(Decimal(dollars), rel=Decimal("0.02"))


@on_every_chain
@unlimited_node
async def test_flows_rank_counterparties_and_say_what_they_are(name):
    chain_fixture, builder = fixture_for(name), fixture_for(name).builder
    old = misuse.owner(builder)
    builder.wait(8 * 86_400)
    wallet, fresh = misuse.owner(builder), builder.address()
    for payee, usd in ((fresh, 1_000), (old, 600), (builder.bridge, 500), (fresh, 400)):
        builder.pay(wallet, payee, usd)
    builder.buy(wallet, 300)
    result = await chain_fixture.run("wallet_flows", wallet)
    assert [
        (row["address"].value, row["value_usd"].value, row["share"].value, row["kind"])
        for row in result.data["destinations"]
    ] == [
        (fresh, "1400", "56", "fresh wallet"),
        (old, "600", "24", "wallet"),
        (builder.bridge, "500", "20", "contract"),
    ]
    [source] = result.data["sources"]
    assert (source["address"].value, source["kind"]) == (builder.exchange, "busy wallet")
    assert result.figures["first_funder"].value == builder.exchange
    assert (value(result, "received_usd"), value(result, "sent_usd")) == (about(6_000), 2_500)
    assert result.headline.text.startswith("In all")
    assert result.stamp is None


async def test_a_listed_exchange_is_named():
    chain_fixture = fixture_for("evm")
    result = await chain_fixture.run(
        "wallet_flows", misuse.emptied(chain_fixture.builder, BINANCE).wallet
    )
    assert result.data["destinations"][0]["kind"] == "exchange"
    assert f"an exchange ({exchange_of(BINANCE)})" in notes(result)


@on_every_chain
@both_tools
@unlimited_node
async def test_a_fake_token_is_never_money_received(name, tool):
    chain_fixture = fixture_for(name)
    wallet, forger = misuse.owner(chain_fixture.builder), misuse.owner(chain_fixture.builder)
    chain_fixture.builder.forge(forger, wallet, 10**6)
    result = await chain_fixture.run(tool, wallet)
    assert value(result, "received_usd") == about(6_000)
    assert value(result, "worthless_transfers") == 1


@on_every_chain
@unlimited_node
async def test_events_cover_the_hours_asked_for(name):
    chain_fixture, builder = fixture_for(name), fixture_for(name).builder
    wallet, friend = misuse.owner(builder), builder.address()
    builder.wait(30 * 3_600)
    builder.pay(wallet, friend, 250)
    builder.buy(wallet, 100)
    builder.wait(5)
    builder.take(wallet, builder.address(), 40)
    day = await chain_fixture.run("wallet_events", wallet)
    assert [value(day, key) for key in ("received_usd", "sent_usd", "trades")] == [0, 290, 1]
    assert value(day, "unsigned_usd") == 40
    assert day.data["events"][0]["kind"] == "moved out by another"
    assert {row["kind"] for row in day.data["events"][1:]} == {
        "sent",
        "gave in a trade",
        "got in a trade",
    }
    longer = await chain_fixture.run("wallet_events", wallet, hours=48)
    assert value(longer, "received_usd") == about(6_000)


@on_every_chain
async def test_a_quiet_wallet_is_said_to_be_quiet(name):
    chain_fixture = fixture_for(name)
    result = await chain_fixture.run("wallet_events", chain_fixture.builder.address())
    assert result.headline.text.endswith("no money moved in or out of this wallet.")


@both_tools
async def test_what_a_node_hides_is_said(tool):
    chain_fixture = fixture_for("evm")
    wallet = misuse.emptied(chain_fixture.builder).wallet
    result = await chain_fixture.run(tool, wallet, provider.node(provider.no_old_state))
    assert "was read" in result.headline.text
    assert "transfers of the native coin up to" in notes(result)


@both_tools
async def test_a_node_that_is_down_gives_no_totals(tool):
    chain_fixture = fixture_for("evm")
    result = await chain_fixture.run(
        tool, chain_fixture.builder.address(), provider.node(lambda _: provider.refusal("down"))
    )
    assert result.headline.text.startswith("Nothing could be checked")
    assert "received_usd" not in result.figures


@unlimited_node
async def test_fifty_thousand_transfers_are_cut_and_it_is_said():
    chain_fixture = fixture_for("evm")
    wallet = misuse.owner(chain_fixture.builder)
    chain_fixture.builder.forge(chain_fixture.builder.address(), wallet, 1)
    template = evm_sandbox().rpc("eth_getLogs", {"fromBlock": "latest"})[0]
    flood = [
        template | {"transactionHash": f"0x{n:064x}", "logIndex": hex(n)} for n in range(50_000)
    ]

    def flooded(call):
        is_inward = call["method"] == "eth_getLogs" and len(call["params"][0]["topics"]) == 3
        return {"result": flood} if is_inward else None

    result = await chain_fixture.run("wallet_events", wallet, provider.node(flooded))
    assert "incoming token transfers up to" in notes(result)
    assert "more activity than one check reads" in notes(result)
    assert len(result.data["events"]) == 50


@both_tools
@pytest.mark.parametrize("name", ["evm", "solana"])
async def test_a_tokens_address_is_said_to_be_one(name, tool):
    chain_fixture = fixture_for(name)
    token = misuse.swapped_everything(chain_fixture.builder).other
    with pytest.raises(WrongKindError, match=r"is a token on .*, not a wallet"):
        await chain_fixture.run(tool, token)


@pytest.mark.parametrize("hours", [0, -1, 10**9, "soon"])
async def test_hours_out_of_range_are_refused(hours):
    chain_fixture = fixture_for("solana")
    with pytest.raises(InputError, match="hours"):
        await chain_fixture.run("wallet_events", chain_fixture.builder.address(), hours=hours)
