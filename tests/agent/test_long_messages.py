"""The limit on a message's length, and the request to sign that may pass it."""

import asyncio
import json

import pytest

from tests.support.chat import says
from tests.support.chat_fixture import filled
from tests.support.environment import local_settings
from tick.agent.agent import open_agent

EXPANDING = "\ufdfa" * 3_999


def long_request(calls=40):
    call = {"to": filled("{stablecoin}"), "data": filled("{unlimited_approval}")}
    return json.dumps({"from": filled("{saver}"), "chainId": "0x1", "calls": [call] * calls})


def completion(chat, *messages):
    body = {"messages": [{"role": "user", "content": message} for message in messages]}
    return chat.http.post("/v1/chat/completions", json=body)


def test_a_request_to_sign_may_be_longer_than_a_message(full):
    full.script(says("Take care."))
    request = long_request(calls=20) + " " * 4_000
    answer = full.ask(f"is this safe to sign? {request[:-4_001]}{' ' * 100_000}}}")
    assert answer["stamp"] == "FLAGGED"
    assert len(json.dumps(full.model.requests[0])) < 20_000
    assert full.ask("why?", answer)["stamp"] == "FLAGGED"
    assert completion(full, long_request()).status_code == 200


@pytest.mark.parametrize(
    ("message", "code"),
    [
        (lambda: EXPANDING, "message_too_long"),
        (lambda: "word " * 801 + long_request(), "message_too_long"),
        (lambda: long_request()[:-9], "invalid_json"),
        (lambda: long_request()[:-1] + " " * 300_000 + "}", "request_too_large"),
    ],
)
def test_anything_else_that_long_is_refused(full, message, code):
    assert full.http.post("/tick", json={"message": message()}).json()["error"]["code"] == code


@pytest.mark.parametrize("unread", [EXPANDING, "word " * 801 + "{honeypot}"], ids=["wide", "long"])
def test_after_a_message_too_long_to_replay_it_means_nothing(full, unread):
    full.script(says("Here is what was read."))

    def reply(*between):
        done = completion(full, filled("{organic}"), *between, "is it safe?")
        return done.json()["choices"][0]["message"]["content"]

    assert reply().startswith("LOOKS OK")
    assert reply(filled(unread)).startswith("Which one do you mean?")


@pytest.mark.anyio
async def test_other_work_runs_between_replayed_messages():
    async with open_agent(local_settings(tick_store=":memory:")) as agent:
        question, turns = await agent.accept("what is a honeypot?"), 0
        replay = asyncio.create_task(agent.with_client_history(["hi there " * 400] * 20, question))
        while not replay.done():
            await asyncio.sleep(0)
            turns += 1
    assert turns >= 20


def test_a_name_past_the_words_that_are_read_keeps_the_answer_from_green(full):
    full.script(says("Here is what was read."))
    first = full.ask(filled("{organic}"))
    assert full.ask("is it safe? " * 3, first)["stamp"] == "LOOKS OK"
    assert full.ask("is it safe? " * 20 + "I mean wojak", first)["stamp"] is None
