import csv
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evals.poisoning.false_alarms import alarms, dust, judged, payment
from tests.sandbox import misuse
from tests.support import evm_provider as provider
from tests.support.environment import shared
from tests.support.evm import evm_sandbox, unlimited_node
from tests.wallets.payments import CHAINS_AND_PLANS, fixture_for
from tick.domain.activity import WalletTransaction, WalletTransfer

pytestmark = pytest.mark.anyio
on_every_chain = pytest.mark.parametrize("name", CHAINS_AND_PLANS)
every_bait = pytest.mark.parametrize("bait", ["empty", "dust", "counterfeit"])
PAYEE, FAKE = ("0xabc" + middle * 33 + "1234" for middle in "57")


def named(check):
    return check.figures["lookalike"].value, check.figures["real_payee"].value


@on_every_chain
@every_bait
@unlimited_node
async def test_an_attempt_is_information_that_names_the_lookalike(name, bait):
    chain_fixture = fixture_for(name)
    scenario = misuse.poisoned(chain_fixture.builder, bait)
    poisoning, drain = await chain_fixture.misuse(scenario.wallet)
    assert (poisoning.severity, named(poisoning)[0]) == ("info", scenario.other)
    assert drain.status == "clear"


@on_every_chain
@every_bait
async def test_a_payment_to_a_lookalike_is_high(name, bait):
    chain_fixture = fixture_for(name)
    scenario = misuse.paid_a_lookalike(chain_fixture.builder, bait)
    poisoning, _ = await chain_fixture.misuse(scenario.wallet)
    assert (poisoning.severity, poisoning.confidence) == ("high", "proven")
    assert named(poisoning)[0] == scenario.other
    assert Decimal(poisoning.figures["lookalike_paid"].value) == 700


@on_every_chain
@every_bait
@unlimited_node
async def test_bait_that_resembles_no_payee_is_nothing(name, bait):
    chain_fixture = fixture_for(name)
    poisoning, _ = await chain_fixture.misuse(
        misuse.dusted_by_a_stranger(chain_fixture.builder, bait).wallet
    )
    assert poisoning.status == "clear"
    assert "whole history" in poisoning.summary


@pytest.mark.parametrize("is_paid", [True, False])
@unlimited_node
async def test_a_smart_accounts_sponsored_payments_are_its_own(is_paid):
    chain_fixture, builder = fixture_for("evm"), fixture_for("evm").builder
    wallet, payee = misuse.owner(builder), builder.address()
    evm_sandbox().rpc("anvil_setCode", wallet, "0xef0100" + builder.bridge[2:])
    builder.take(wallet, payee, 200)
    builder.bait(lookalike := builder.address(like=payee), wallet, "counterfeit")
    if is_paid:
        builder.take(wallet, lookalike, 700)
    poisoning, _ = await chain_fixture.misuse(wallet)
    assert poisoning.severity == ("high" if is_paid else "info")
    assert named(poisoning) == (lookalike, payee)


async def test_an_attempt_clears_nothing_where_payments_were_not_read():
    chain_fixture = fixture_for("evm")
    scenario = misuse.poisoned(chain_fixture.builder)
    chain_fixture.builder.pay_coin(scenario.wallet, chain_fixture.builder.address(), 10)
    poisoning, _ = await chain_fixture.misuse(scenario.wallet, provider.node(provider.no_old_state))
    assert (poisoning.status, named(poisoning)[0]) == ("unknown", scenario.other)


@unlimited_node
async def test_a_cut_history_clears_the_window_that_it_names():
    chain_fixture = fixture_for("evm")
    wallet = misuse.owner(chain_fixture.builder)
    first = provider.head()
    chain_fixture.builder.wait(10 * 86_400)
    chain_fixture.builder.pay(wallet, chain_fixture.builder.address(), 10)

    def recent_only(call):
        is_crowded = call["method"] == "eth_getLogs" and first in provider.blocks_of(call)
        return is_crowded and provider.refusal("query returned more than 10000 results")

    for check in await chain_fixture.misuse(wallet, provider.node(recent_only)):
        assert check.status == "clear"
        assert check.summary.startswith("Since ")


def test_every_recorded_loss_is_caught():
    path = shared("recorded/evm/address-poisoning/payoff_transfers_ethereum.csv")
    with path.open() as file:
        cases = [
            (r["topics_to_addr"].lower(), r["intended_addr"].lower()) for r in csv.DictReader(file)
        ]
    assert len(cases) == 1_738
    for fake, payee in cases:
        for bait in ([], [dust(fake)]):
            check = judged([payment(payee), *bait, payment(fake)])
            assert (check.severity, named(check)) == ("high", (fake, payee))
            assert check.figures["lookalike"].display != check.figures["real_payee"].display
        assert judged([payment(payee), dust(fake)]).severity == "info"


@pytest.mark.parametrize("family", ["hex", "base58"])
def test_honest_books_seldom_raise_an_alarm(family):
    assert alarms(family, 20)["high"] == 0


@given(st.permutations([dust(PAYEE), dust(FAKE), payment("0x" + "9" * 40)]))
def test_addresses_that_were_never_paid_are_not_compared(transactions):
    assert judged(transactions).status == "clear"


def test_tokens_with_a_shared_vanity_are_not_compared():
    legs = [WalletTransfer(token, 5, False, "0x" + "9" * 40) for token in (PAYEE, FAKE)]
    assert judged([WalletTransaction("", 0, 0, legs, "wallet")]).status == "clear"


def test_a_large_payment_from_a_similar_address_is_no_bait():
    income = WalletTransaction("", 0, 0, [WalletTransfer("dollar", 500, True, FAKE)], FAKE)
    assert judged([payment(PAYEE), income]).status == "clear"


def test_the_forged_address_is_named_even_if_it_was_paid_first():
    forged = WalletTransaction("", 0, 0, [WalletTransfer("dollar", 0, False, FAKE)], "poisoner")
    assert named(judged([forged, payment(FAKE), payment(PAYEE)])) == (FAKE, PAYEE)
