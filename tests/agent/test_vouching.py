"""What a model may not ask a tool."""

import cProfile

import pytest

from tests.sandbox.model import Scripted, ScriptedModel
from tests.support.chat import says
from tests.support.chat_fixture import filled
from tests.support.environment import local_settings
from tick.agent.agent import open_agent
from tick.sandbox.loopback import serve

NO_SEARCH = "The user asked for no search"
NO_NAME = "The user did not give that ENS name"
NO_CHOICE = "That address is a search's candidate, which the user has not chosen"


def tries(chat, message, tool, after=None, **arguments):
    """Why the call was refused, or None if it ran."""
    chat.script(Scripted(tool_uses=[(tool, arguments)]), says("Take care."))
    chat.ask(filled(message), after)
    result = chat.model.requests[1]["messages"][-1]["content"][0]
    return result["content"].partition(". ")[0] if result.get("is_error") else None


@pytest.mark.parametrize(
    ("message", "refusal"),
    [
        ("write me a poem about the sea", NO_SEARCH),
        ("my research says that toad will be big", NO_SEARCH),
        ("could you search for the toad coin?", None),
        ("busca el token toad", None),
    ],
)
def test_a_search_needs_the_users_asking(full, message, refusal):
    # Not the name that the next test plants, whose search would find this result in the cache.
    assert tries(full, message, "token_search", query="toad") == refusal


def test_a_candidate_needs_the_users_choice(full):
    search = "Search for {searched}"
    by_key = {"address": "{{r1.candidates.1.address}}"}
    assert tries(full, search, "token_risk", **by_key) == NO_CHOICE

    full.script(says("Take care."))
    found = full.ask(filled(search))
    rows = full.calls(found)[0]["result"]["data"]["candidates"]
    first, second = (row["address"]["value"] for row in rows)
    assert "Second: “FROG”" in found["say"]
    assert tries(full, "check the second one", "token_holders", found, address=second) is None
    assert tries(full, "and so?", "token_risk", found, address=first) == NO_CHOICE
    assert tries(full, f"and {first}?", "token_holders", found, address=first) is None


@pytest.mark.parametrize(
    ("message", "name", "refusal"),
    [
        ("look at the famous wallet for me please", "foo.eth", NO_NAME),
        ("wallet {saver}", "https://app.ens.domains/FOO.ETH", NO_NAME),
        ("wallet {ens_name}", "o.eth", NO_NAME),
        ("wallet {ens_name}", "Foo.eth", None),
        ("wallet {ens_name}", "{{user.ens_1}}", None),
    ],
)
def test_an_ens_name_must_be_the_users(full, message, name, refusal):
    assert tries(full, message, "wallet_flows", address=name) == refusal


def test_a_tokens_name_is_no_ens_name_of_the_users(full):
    assert tries(full, "{ens_named}", "wallet_risk", address="{{r1.symbol}}") == NO_NAME


@pytest.mark.anyio
@pytest.mark.parametrize(("key", "most_read"), [("", 1), ("key", 7)])
async def test_earlier_messages_are_read_only_as_far_as_a_model_sees_them(key, most_read):
    with serve(ScriptedModel(lambda _: says("Take care.")).app) as url:
        settings = local_settings(
            tick_store=":memory:", anthropic_api_key=key, anthropic_base_url=url if key else None
        )
        async with open_agent(settings) as agent:
            conversation = None
            for _ in range(12):
                conversation = (
                    await agent.answer(await agent.accept("hi", conversation))
                ).conversation_id
            with cProfile.Profile() as profile:
                await agent.answer(await agent.accept("what is a honeypot?", conversation))
    counts = {getattr(each.code, "co_name", ""): each.callcount for each in profile.getstats()}
    assert counts["parse_message"] == most_read
