"""Conversations as traders have them, with no model."""

import asyncio
import re
from decimal import Decimal

import pytest

from tests.sandbox import misuse
from tests.support.chat import refuse, relayed_solana, risky_mint, running_tick
from tests.support.chat_fixture import chat_fixture, filled
from tick.sandbox import launches, wallets
from tick.sandbox.evm.chain import COIN_PRICE_USD
from tick.sandbox.solana.balances import SOL_USD
from tick.sandbox.solana.payments import Payments

HONEY = "“HONEY”.*could not be sold"


@pytest.fixture(scope="module")
def tick():
    config = chat_fixture().config() | {"limits": {"requests_per_minute": 0}}
    with running_tick(config) as chat:
        yield chat


def converse(chat, messages):
    answer = None
    for message in messages.split(" > "):
        answer = chat.ask(filled(message), answer)
    return answer


def figure(answer, label):
    (value,) = {s["value"] for s in answer["segments"] if s.get("label", "").startswith(label)}
    return Decimal(value)


@pytest.mark.parametrize(
    ("messages", "stamp", "said"),
    [
        ("{honeypot} > I paid 500 USDC for it, can I sell?", "FLAGGED", HONEY),
        ("{honeypot} > {plain} > can I sell the first one?", "FLAGGED", HONEY),
        ("{honeypot} > {plain} > is HONEY safe", "FLAGGED", HONEY),
        ("{honeypot} > lol > can i get my money out", "FLAGGED", HONEY),
        ("{honeypot} > puedo venderlo?", "FLAGGED", HONEY),
        ("{honeypot} > any red flags?", "FLAGGED", HONEY),
        ("{honeypot} > explain", "FLAGGED", "may not come back out"),
        ("I have a big position in {honeypot}, is it a scam?", "FLAGGED", HONEY),
        ("{honeypot} > {plain} > compare them", "FLAGGED", "HONEY.*FLAGGED.*MEADOW.*LOOKS OK"),
        ("{honeypot} > {plain} > which one has more liq", "FLAGGED", "Liquidity is.*Liquidity is"),
        ("{plain} > https://www.coingecko.com/en/coins/pepe", None, "Paste the address"),
        ("{plain} > i found a new coin, is it safe?", None, "Paste the address"),
        ("{plain} > moon legit?", None, "Which one do you mean"),
        ("{plain} > is rekt safe", None, "Which one do you mean"),
        ("{plain} > check grandma", None, "Which one do you mean"),
        ("{plain} > so legit?", "LOOKS OK", "MEADOW"),
        ("{plain} > 👍", None, "if you have a question"),
        ("{plain} > 0/0?", None, ""),
        ("{plain} > what % is dev", None, "The dev .* holds"),
        ("watch {plain} and {organic}", None, "^[^\n]*watching it.*watching it"),
        ("{saver} > ok to send 2 eth here? > so is it safe?", None, "not make it safe to pay"),
        ("{saver} > how old is it", None, "^[^.]*: Age of the address"),
        ("{ring_seller} > Is its volume real?", "WASH", "funded by the seller"),
        ("{plain} > alert me if the dev sells", None, "I'm watching it"),
        ("{plain} > who holds it? > what is the tax?", None, "Sell tax 0%"),
        ("{plain} > price in usd > thoughts?", "LOOKS OK", "MEADOW"),
        ("{plain} > is it a SCAM?", "LOOKS OK", "MEADOW"),
        ("{plain} > 市值多少", None, "Market value"),
        ("{plain} > liqudity locked?", None, "100% is burned"),
        ("{plain} > how many holders", None, "Holders: 7"),
        ("{plain} > what if i sell 5k worth", "CAREFUL", r"Selling \$5,000 would cut"),
        ("{plain} > what if i sell 2 sol worth", None, "in dollars, in ETH or in tokens"),
        ("{plain} > what if i sell 500 euros of it", None, "in dollars, in ETH or in tokens"),
        ("{plain} > should i hold or take profit", None, "does not advise.*no trap to act on"),
        ("{plain} > what if i sell 1 eth worth > and 0.5 eth?", None, r"Selling \$[\d,.]+ would"),
        (
            "{plain} > purple tokens",
            None,
            "not sure what you are asking|Which one|needs the address",
        ),
        ("{plain} > watch it > check again", "LOOKS OK", "I read it again(?!.*watching)"),
        ("{plain} > ok", None, "if you have a question"),
        ("{plain} > 1000", None, r"Selling \$1,000 would"),
        ("{saver} > is this wallet safe", "LOOKS OK", "no sign that this wallet is exposed"),
        ("{drained} > what happened", "FLAGGED", "^0x"),
        ("{plain} > renounced + lp burnt?", None, "Nobody can create more.*100% is burned"),
        ("{plain} > how much can i sell without dumping it", None, "cut the price by 2%"),
        ("{plain} > what was its all time high", None, "does not read that"),
        ("{organic} > has he rugged b4", None, "no other launch"),
        ("{old} > which wallet did he use", "FLAGGED", r"\(dev recipient\) holds 0% and sold 12%"),
        ("{mintable} > is it renounced?", "FLAGGED", "can create more tokens"),
        ("{mintable} > can the dev rug?", "FLAGGED", "could be rugged.*can create more"),
        ("{bundled} > what was not checked", "FLAGGED", "too few traders.*full report traces more"),
        ("{bundled} > is the volume real", "FLAGGED", "no wallet or linked group(?!.*unknown)"),
        ("volume looks botted {washed}", "FLAGGED", "of the volume is wallets"),
        ("site is asking me to approve unlimited usdc to {saver} is that fine", "FLAGGED", "Never"),
        ("{saver} > can i give it an approval?", "FLAGGED", "Never approve it"),
        ("is this tx safe to sign? to: {stablecoin} data: {unlimited_approval}", "FLAGGED", "all"),
        ("is {thief} a scammer", "FLAGGED", "Drainers do that"),
        ("{saver} > is this guy a scammer", None, "does not make it safe to pay"),
        ("{saver} > what should i do", None, "cannot see a leaked seed phrase"),
        ("{saver} > i gave my seed to a support guy. what do i do", None, "new seed phrase"),
        ("{plain} > help", None, "I'm Tick"),
        ("{saver} > can i sell it", None, "a question about a token"),
        ("{saver} > am i up or down overall", None, "day's return"),
        ("Is it safe to pay {ring_seller}? > Is its volume real?", "WASH", "funded by the seller"),
        ("How do you detect a bundled launch?", None, "tracing who first funded"),
        ("Does Tick hold my money?", None, "holds no money"),
    ],
)
def test_the_last_answer(tick, messages, stamp, said):
    answer = converse(tick, messages)
    assert answer["stamp"] == stamp
    assert re.search(said, answer["say"], re.DOTALL), answer["say"]


@pytest.mark.parametrize(
    "messages",
    [
        "{plain} > what if i sell 3m tokens",
        "{plain} > what if i sell 3,000,000 MEADOW",
        "what if i sell 3m tokens of {plain}",
    ],
)
def test_a_sale_of_so_many_tokens_is_valued_at_their_price(tick, messages):
    worth = 3_000_000 * figure(converse(tick, "{plain}"), "Price")
    size = figure(converse(tick, messages), "Size of your trade")
    assert size == pytest.approx(worth, abs=Decimal("0.01"))


@pytest.mark.parametrize(("token", "coin"), [("{plain}", "eth"), ("{organic}", "sol")])
@pytest.mark.parametrize("size", ["0.5 {} worth", "0.5{}", "0.5 worth of {}"])
def test_a_sale_in_the_chains_coin_is_valued_at_its_price(tick, token, coin, size):
    answer = converse(tick, f"{token} > what if i sell {size.format(coin)}")
    price = {"eth": COIN_PRICE_USD, "sol": SOL_USD}[coin]
    assert float(figure(answer, "Size of your trade")) == pytest.approx(price / 2, rel=0.02)


def test_the_curves_progress_is_the_part_sold_of_what_it_sells(tick):
    stage = chat_fixture().solana_stage
    token, _ = launches.open_launch(stage, "SPROUT", kept=20)
    answer = tick.ask("how close to bonding", tick.ask(token))
    assert float(figure(answer, "Progress")) == pytest.approx(100 * 20 / 79.31, abs=0.01)


def test_the_devs_proceeds_are_what_its_sales_were_paid(tick):
    fixture = chat_fixture()
    token, dev = launches.open_launch(fixture.solana_stage, "CROW", kept=8)
    before = fixture.solana.account(dev).lamports
    fixture.solana_stage.sell(token, dev, Decimal(5))
    gained = (fixture.solana.account(dev).lamports - before) / 1e9
    answer = tick.ask("how much did the dev make", tick.ask(token))
    assert float(figure(answer, "Proceeds of the dev's sales, in SOL")) == pytest.approx(
        gained, 0.02
    )


def test_a_payment_to_a_lookalike_is_stopped(tick):
    scene = misuse.paid_a_lookalike(chat_fixture().payments)
    answer = tick.ask(f"about to send 3k to {scene.other}, my wallet is {scene.wallet}. good?")
    assert [(each["subject"]["address"], each["stamp"]) for each in answer["stamps"]] == [
        (scene.other, "FLAGGED")
    ]


def test_a_solana_wallet_that_was_emptied_is_still_checked(tick):
    fixture = chat_fixture()
    wallet = wallets.drained_by_a_grant(Payments(fixture.solana, fixture.solana_stage)).wallet
    fixture.solana.fund(wallet, 0)
    assert tick.ask(wallet)["stamp"] == "FLAGGED"


def test_an_address_that_tick_printed_short_can_be_pasted_back(tick):
    first = converse(tick, "{organic}")
    short = re.search(r"\((\w+…\w+)\)", first["say"])[1]
    answer = tick.ask(f"is {short} safe?", tick.ask(filled("{honeypot}"), first))
    assert answer["stamps"] == first["stamps"]


def test_a_clients_own_history_is_no_earlier_reading(tick):
    asked = (filled("{old}"), "what changed since this morning")
    body = {"messages": [{"role": "user", "content": message} for message in asked]}
    assert "no earlier reading" in tick.http.post("/v1/chat/completions", json=body).text


def test_a_failed_check_offers_a_retry_and_is_read_again_after_a_recovery():
    with relayed_solana() as (relay, config), running_tick(config) as chat:
        healthy, relay.meddle = relay.meddle, refuse
        failed = chat.ask(risky_mint())
        assert (failed["stamp"], failed["follow"]) == ("NOT YET", ["Try again"])
        relay.meddle = healthy
        assert chat.ask("is it safe?", failed)["stamp"] == "FLAGGED"


def test_subjects_are_answered_in_the_order_of_the_message():
    slow, quick = risky_mint(), risky_mint()

    async def delay(body):
        await asyncio.sleep(0.2 * (slow.encode() in body and quick.encode() not in body))

    with relayed_solana() as (relay, config), running_tick(config) as chat:
        chat.ask(quick)
        relay.meddle = delay
        answer = chat.ask(f"{slow} {quick}")
    assert [each["subject"]["address"] for each in answer["stamps"]] == [slow, quick]
