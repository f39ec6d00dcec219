import time
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.sandbox.changes import SolanaChanges
from tests.sandbox.telegram import TOKEN, buttons, tappable
from tests.support.chat import holding, plain_mint, relayed_solana, risky_mint
from tests.support.isolation import per_file, running
from tests.support.process import eventually
from tests.support.solana import solana_config, solana_sandbox
from tests.support.telegram import fake_telegram, running_bot
from tests.support.watching import let_poll, watching
from tick.config.settings import ConfigError
from tick.telegram import cards

SEED = "legal winner thank year wave sausage worth useful legal winner thank yellow"
ALICE, BOB, CAROL = 1, 2, 3
_numbers = count(100)


@per_file
def changes():
    return SolanaChanges(solana_sandbox())


@per_file
def shared_bot():
    telegram = running.enter_context(fake_telegram())
    running.enter_context(running_bot(telegram, watching(solana_config())))
    return telegram


@pytest.fixture
def telegram():
    return shared_bot()


@pytest.fixture
def private():
    """A new user, whose id is also their chat's."""
    return next(_numbers)


@pytest.fixture
def group():
    return -next(_numbers)


def labels(message):
    return [button["text"] for button in buttons(message)]


def test_a_private_chat_is_a_whole_conversation(telegram, private):
    mint = risky_mint()
    assert "/watches" in tappable(telegram.ask(private, private, "/start"))
    card = telegram.ask(private, private, f"is {mint} safe?")
    assert card["text"].startswith("🔴 FLAGGED")
    assert (mint in card["text"], labels(card)[-2:]) == (True, ["Watch", "Details"])
    assert "5%" in telegram.ask(private, private, "what is the tax?")["text"]
    assert mint in telegram.tap(card, private, labels(card)[0])["text"]
    assert "can create more tokens" in telegram.tap(card, private, "Details")["text"]
    assert telegram.answered_queries
    telegram.ask(private, private, "/new")
    assert "5%" not in telegram.ask(private, private, "what is the tax?")["text"]


def test_in_a_group_it_answers_only_addresses_commands_and_replies(telegram, group):
    mint = risky_mint()
    robot = {"from": {"id": 9, "is_bot": True, "first_name": "Other"}}
    for text in ("gm", "is this safe?", "/price", f"/pnl {mint}", f"/check@other_bot {mint}"):
        telegram.say(group, ALICE, text)
    telegram.say(group, ALICE, mint, **robot)
    telegram.say(group, ALICE, mint, date=int(time.time()) - 3_600)
    link = {"type": "text_link", "offset": 0, "length": 5, "url": f"https://pump.fun/coin/{mint}"}
    photo = [{"file_id": "a", "file_unique_id": "a", "width": 1, "height": 1}]
    card = telegram.ask(group, ALICE, f"ape {mint} now")
    asked = [
        (f"/check@Tick_Bot {mint}", {}),
        ("Chart here", {"entities": [link]}),
        (None, {"photo": photo, "caption": mint}),
        ("what is the tax?", {"reply_to_message": card}),
        ("@tick_bot what is the tax?", {}),
    ]
    for text, fields in asked:
        assert mint in telegram.ask(group, ALICE, text, **fields)["text"]
    assert len(telegram.messages[group]) == 1 + len(asked)
    assert all(message["replies_to"] for message in telegram.messages[group])


def test_each_member_has_their_own_subject_unless_they_reply_to_a_card(telegram, group):
    risky, plain = risky_mint(), plain_mint()
    card = telegram.ask(group, ALICE, risky)
    telegram.ask(group, BOB, plain)
    question = "/ask what is the tax?"
    assert risky in telegram.ask(group, ALICE, question)["text"]
    assert plain in telegram.ask(group, BOB, question)["text"]
    assert "address" in telegram.ask(group, CAROL, question)["text"]
    assert risky in telegram.ask(group, BOB, "what is the tax?", reply_to_message=card)["text"]
    telegram.ask(group, BOB, "/forget")
    assert risky in telegram.ask(group, ALICE, question)["text"]


@pytest.mark.parametrize("symbol", ["<b>x</b>*y*", "t.me/scam", "@scammer", "/forget", "🚀” a.com"])
def test_text_from_a_chain_stays_text(telegram, private, symbol):
    card = telegram.ask(private, private, risky_mint(symbol))
    assert symbol[-5:] in card["text"]
    for message in (card, telegram.tap(card, private, "Details")):
        assert tappable(message) == []


@settings(max_examples=50)
@given(st.text("a🚀“” .@/\n", min_size=1, max_size=12), st.integers(1, 2_000))
def test_any_card_fits_telegrams_limits(text, times):
    pieces = cards.note(text * times).fitted()
    shown = "".join(piece.text for piece in pieces)
    assert len(shown.encode("utf-16-le")) <= 2 * 4_096
    assert sum(bool(piece.style) for piece in pieces) <= 100
    assert (text * times).startswith(shown.removesuffix("…"))
    assert shown.endswith("…") or shown == text * times


def test_a_watch_alerts_its_chat_and_only_its_owner_or_an_admin_stops_it(telegram, group):
    planted, topic = changes().dev_sale(), {"message_thread_id": 7, "is_topic_message": True}
    card = telegram.ask(group, ALICE, planted.address, **topic)
    assert card["text"].startswith("🟢 LOOKS OK")
    assert "is watched until" in telegram.tap(card, BOB, "Watch")["text"]
    telegram.ask(group, BOB, f"/watch {planted.address}", **topic)
    alert = telegram.reply_after(group, planted.happen)
    assert ("rose from 0% to 1%" in alert["text"], alert["message_thread_id"]) == (True, 7)
    assert "has sold 1%" in telegram.tap(alert, CAROL, "Details")["text"]
    asked = telegram.ask(group, CAROL, "did the dev sell?", reply_to_message=alert, **topic)
    assert "1%" in asked["text"]
    assert telegram.tap(alert, CAROL, "Stop")["text"].startswith("Only the member")
    telegram.admins.add(ALICE)
    listed = telegram.ask(group, ALICE, "/watches", **topic)
    assert len(labels(listed)) == 1
    assert telegram.tap(listed, ALICE, "Stop")["text"].startswith("Stopped")
    assert telegram.ask(group, BOB, "/watches", **topic)["text"].startswith("Nothing")
    assert sum("Alert" in message["text"] for message in telegram.messages[group]) == 1


def test_the_watch_command_takes_the_last_subject_or_several_and_tells_their_stamps(
    telegram, private
):
    risky, plain, other = risky_mint(), plain_mint(), plain_mint("OTHER")
    assert "no address" in telegram.ask(private, private, "/watch")["text"]
    assert telegram.ask(private, private, f"/start {risky}")["text"].count("“RISKY”") == 1
    assert telegram.ask(private, private, "/watch")["text"].startswith("🔴 FLAGGED")
    said = telegram.ask(private, private, f"/watch {plain}, {other} 0x{'12' * 20}")["text"]
    assert (said.count("is watched until"), "No other watch" in said) == (2, True)
    assert len(labels(telegram.ask(private, private, "/unwatch"))) == 3


def test_a_message_stops_only_its_senders_watch(telegram, group):
    mint = plain_mint("MINE")
    telegram.ask(group, BOB, f"/watch {mint}")
    assert "stopped none" in telegram.ask(group, CAROL, f"/check stop watching {mint}")["text"]
    assert "I stopped" in telegram.ask(group, BOB, f"/check stop watching {mint}")["text"]
    assert telegram.ask(group, BOB, "/watches")["text"].startswith("Nothing")


def test_a_reply_waits_as_long_as_a_429_asks(telegram, private):
    before = telegram.refusals[429]

    def ask_and_lift():
        telegram.flooded_until[private] = time.monotonic() + 0.9
        telegram.say(private, private, "/help")

    assert "Paste" in telegram.reply_after(private, ask_and_lift)["text"]
    assert telegram.refusals[429] - before <= 1


def test_a_secret_is_warned_of_and_kept_nowhere_even_past_the_rate_limit(tmp_path, group):
    config = solana_config() | {"telegram": {"messages_per_minute": 2, "chats": [group]}}
    with (
        fake_telegram() as telegram,
        running_bot(telegram, config, tick_store=str(tmp_path / "db")),
    ):
        telegram.say(BOB, BOB, "/help")
        replies = [telegram.ask(group, ALICE, "/help")["text"] for _ in range(3)]
        assert ["at most 2" in reply for reply in replies] == [False, False, True]
        telegram.say(group, ALICE, "/help")
        for text in (f"help me {SEED}", f"{SEED} {'x' * 4_010}"):
            warning = telegram.ask(group, ALICE, text)["text"]
            assert ("seed phrase" in warning, "sausage" in warning) == (True, False)
        assert "Paste" in telegram.ask(group, BOB, "/help")["text"]
        assert (len(telegram.messages[group]), telegram.messages[BOB]) == (6, [])
    assert not any(b"sausage" in file.read_bytes() for file in tmp_path.iterdir())


def test_a_slow_check_is_one_card_that_is_edited_and_is_green_only_at_the_end(private):
    with (
        relayed_solana() as (relay, config),
        fake_telegram() as telegram,
        running_bot(telegram, config),
    ):
        for mint, early, last in (
            (changes().tax().address, "🟡 CAREFUL", "🔴 FLAGGED"),
            (changes().dev_sale().address, "Still checking", "🟢 LOOKS OK"),
        ):
            release, sent = holding(relay), telegram.messages[private]
            sent.clear()
            relay.meddle = _only_history(relay.meddle)
            telegram.say(private, private, mint)
            eventually(lambda: sent and sent[0]["text"].startswith(early))  # noqa: B023
            release.set()
            eventually(lambda: buttons(sent[0]))  # noqa: B023
            (card,) = sent
            assert (card["text"].startswith(last), bool(card["versions"])) == (True, True)
            assert not any("LOOKS OK" in version for version in card["versions"])


def _only_history(hold):
    async def meddle(body):
        return await hold(body) if b"getTransactionsForAddress" in body else None

    return meddle


def test_an_alert_outlives_a_restart_and_a_blocked_bot_ends_the_watch(tmp_path):
    planted, store = changes().dev_sale(), str(tmp_path / "db")
    config = watching(solana_config()) | {"server": {"public_url": "https://tick.example"}}
    with fake_telegram() as telegram:
        with running_bot(telegram, config, tick_store=store):
            for user in (ALICE, BOB):
                telegram.ask(user, user, f"/watch {planted.address}")
        planted.happen()
        telegram.blocked.add(BOB)
        with running_bot(telegram, config, tick_store=store):
            eventually(lambda: telegram.refusals[403] and len(telegram.messages[ALICE]) > 1)
            let_poll()
            telegram.blocked.clear()
            assert telegram.ask(BOB, BOB, "/watches")["text"].startswith("Nothing")
    _, alert = telegram.messages[ALICE]
    (link,) = tappable(alert)
    assert link.startswith("https://tick.example/tick/receipts/")


@pytest.mark.parametrize(
    ("token", "cause"),
    [(None, "Set TELEGRAM"), ("secret", "not a token"), (f"{TOKEN}x", "Unauthorized")],
)
def test_a_bad_token_is_named_and_not_shown(telegram, token, cause):
    with (
        pytest.raises(ConfigError, match=cause) as raised,
        running_bot(telegram, {}, telegram_bot_token=token),
    ):
        pass
    assert not token or token not in str(raised.value)
