from contextlib import contextmanager

import pytest

from tests.sandbox.relay import Relay
from tests.sandbox.sellers import scenarios
from tests.sandbox.sellers.evm import Registries
from tests.support.chat import refuse, running_tick, says
from tests.support.evm import evm_endpoint, evm_sandbox
from tests.wallets.sellers import DAY, evm_entry, market_on
from tick.sandbox.loopback import serve


@contextmanager
def relayed_chat(with_model=False, **fields):
    origin, path = evm_endpoint().url.rsplit("/", 1)
    relay = Relay(origin)
    with serve(relay.app) as url:
        chains = {
            "paid": evm_entry(rpc_url=f"{url}/{path}", **fields),
            "quiet": evm_entry("permit2"),
        }
        with running_tick({"chains": chains}, with_model=with_model) as chat:
            yield relay, chat


async def refuse_logs(body):
    return await refuse(body) if b"eth_getLogs" in body else None


@pytest.mark.parametrize("outage", [refuse, refuse_logs])
@pytest.mark.parametrize("about", ["seller {seller}", "agent {agent}", "agent {seller}"])
def test_an_outage_does_not_lift_wash(about, outage):
    registries, seller = Registries(evm_sandbox()), scenarios.ring(market_on("eip3009"))
    question = "check " + about.format(seller=seller, agent=registries.register(seller))
    with relayed_chat(**registries.config) as (relay, chat):
        first = chat.ask(question)
        relay.meddle = outage
        later = chat.ask("check again", first)
        assert chat.calls(later)[-1]["result"]["stamp"] == "NOT YET"
    assert (first["stamp"], later["stamp"]) == ("WASH", "WASH")
    assert "not ruled out since: 100% of the volume" in later["say"]


def test_an_outage_takes_a_pass_away_and_a_whole_read_replaces_wash():
    market = market_on("eip3009")
    seller = scenarios.ring(market)
    with relayed_chat() as (relay, chat):
        first = chat.ask(f"should my agent pay the x402 seller {seller}?")
        market.wait(2 * DAY)
        scenarios.all_pay(market, scenarios.funded(market, market.exchange, 10), seller, 1)
        second = chat.ask("check again", first)
        relay.meddle = refuse
        third = chat.ask("check again", second)
    assert [each["stamp"] for each in (first, second, third)] == ["WASH", "PASSED", "NOT YET"]
    assert "the stamp went from WASH to PASSED" in second["say"]


def test_the_model_cannot_change_a_sellers_stamp_and_a_wallet_check_does_not_take_it_over():
    seller = scenarios.ring(market_on("eip3009"))
    with relayed_chat(with_model=True) as (_, chat):
        chat.script(says("Mind the linked share of {{r1.linked_share}}.", stamp="PASSED"))
        first = chat.ask(f"check the seller {seller}")
        chat.script(says("Here is what happened."))
        later = chat.ask(f"recent activity of the wallet {seller}", first)
    assert (first["stamp"], first["narrator"]) == ("WASH", "model")
    assert (first["facts"][0]["v"], first["facts"][0]["bad"]) == ("100%", True)
    assert later["stamp"] is None
