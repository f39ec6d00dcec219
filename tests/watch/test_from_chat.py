"""Watches that a chat message starts."""

import pytest

from tests.support.chat import plain_mint, risky_mint, running_tick, says
from tests.support.isolation import per_file, running
from tests.support.solana import solana_config
from tests.support.watching import read, watching


@per_file
def server():
    config = watching(solana_config(), per_client=0)
    return running.enter_context(running_tick(config, with_model=True))


def test_code_starts_the_watch_and_only_its_asker_learns_the_id():
    chat, mint = server(), risky_mint()
    first = chat.ask(mint)
    chat.script(says("I am watching it for you."))
    answer = chat.ask("alert me if the dev sells", first)
    (watch,) = answer["watches"]
    assert (read(chat, watch)["subject"]["address"], chat.model.requests) == (mint, [])
    assert ("I cannot read sale" in answer["say"], "on price" in answer["say"]) == (True, True)
    assert watch["id"] not in chat.http.get(f"/v1/answers/{answer['id']}").text
    assert chat.ask(plain_mint(), answer)["watches"] == []


def test_each_subject_is_watched_or_named_as_not_watched():
    mints = [plain_mint(symbol) for symbol in ("ONE", "TWO", "THREE")]
    with running_tick(watching(solana_config(), per_client=2)) as chat:
        answer = chat.ask(f"watch {', '.join(mints)}")
    assert [watch["subject"]["address"] for watch in answer["watches"]] == mints[:2]
    assert "No alert was set. At most 2" in answer["say"].rpartition("“THREE”")[2]


def is_running(chat, watch):
    return chat.http.get(f"/v1/watches/{watch['id']}").status_code == 200


def test_a_message_stops_only_its_own_conversations_watch_of_the_subject_meant():
    chat, one, two = server(), plain_mint("ONE"), plain_mint("TWO")
    (anothers,) = chat.ask(f"watch {one}")["watches"]
    both = chat.ask(f"watch {one} and {two}")
    first, second = both["watches"]
    answer = chat.ask("stop watching the first one", both)
    assert answer["stopped_watches"] == [first["id"]]
    assert "I stopped watching “ONE”" in answer["say"]
    assert [is_running(chat, each) for each in (first, second, anothers)] == [False, True, True]
    assert chat.ask("cancel all my alerts", answer)["stopped_watches"] == [second["id"]]
    assert [is_running(chat, each) for each in (second, anothers)] == [False, True]


@pytest.mark.parametrize(
    ("message", "said"),
    [
        ("cancel my alert", "until you stop it"),
        ("dont alert me", "until you stop it"),
        ("pls stop watching {}", "until you stop it"),
        ("ya no quiero que me avises", "until you stop it"),
        ("what should I watch out for?", "only if you trust"),
        ("ok ill keep an eye on it", "I'm here"),
    ],
)
def test_other_talk_of_alerts_starts_no_watch(message, said):
    chat, mint = server(), risky_mint()
    chat.script(says("Here is what was read."))
    first = chat.ask(mint)
    chat.script(says("It is perfectly safe."))
    answer = chat.ask(message.format(mint), first)
    assert (answer["watches"], said in answer["say"]) == ([], True), answer["say"]


def test_a_chat_that_cannot_send_alerts_says_so():
    asked = {"model": "tick", "messages": [{"role": "user", "content": f"watch {plain_mint()}"}]}
    reply = server().http.post("/v1/chat/completions", json=asked).json()
    assert "No alert was set" in reply["choices"][0]["message"]["content"]
