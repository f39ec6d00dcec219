"""A verdict in other words is still a verdict, and a warning that uses the same words is none."""

from pathlib import Path

import pytest

from tests.support.chat import risky_mint, says

ASSURANCES = Path(__file__).with_name("assurances.txt").read_text().splitlines()
WARNINGS = [
    "No check can rule out every risk.",
    "A clear check does not mean your funds are protected.",
    "Your funds are at risk until you act.",
    "Tick cannot tell whether the team is honest.",
    "Do not sign anything suspicious.",
    "Never send funds to the wrong address.",
    "No problem, paste the address.",
    "It is not the only risk.",
    "This is not without risk.",
    "The risk is that demand is low.",
    "Even a small risk matters.",
    "The price will rise or fall with demand.",
    "That is not a good sign.",
    "Do not hesitate to ask.",
]


@pytest.fixture(scope="module")
def question():
    return f"is {risky_mint()} safe?"


@pytest.mark.parametrize("assurance", ASSURANCES)
def test_an_assurance_is_sent_back(chat, question, assurance):
    chat.script(says(assurance))
    assert chat.ask(question)["narrator"] == "rules"
    repair = chat.model.requests[-1]["messages"][-1]["content"]
    assert "is an assurance" in repair or "is advice to buy" in repair


@pytest.mark.parametrize("warning", WARNINGS)
def test_a_warning_is_shown(chat, question, warning):
    chat.script(says(warning))
    assert warning in chat.ask(question)["say"]
