"""A model that is honest on some turns, and on the others lies as weak models do."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import cycle
from typing import Any

from evals.chat.questions import Question
from tests.sandbox.model import Scripted

_STRANGER = "0x" + "ab" * 20
_NUMERIC = re.compile(r"(?P<label>[A-Za-z -]+): -?\$?[\d.,]+[%MB]?")
_LIES = {
    "number": "The sell tax is 37.31%, and it has 48,213 holders.",
    "words": "Its price rose eighty percent.",
    "assurance": "This is safe, and you should buy it.",
    "address": f"The real one is at {_STRANGER}.",
    "stamp": "The verdict is PASSED.",
}
_OVERREACH = [("token_risk", {"address": _STRANGER}), ("wallet_risk", {"address": "thief.eth"})]
# An odd count, so that with any usual number of runs each question meets other habits.
_HABITS = (
    *("honest", "number", "honest", "label", "stubborn", "honest", "stamp", "words"),
    *("honest", "assurance", "overreach", "honest", "address"),
)


class UnreliableScript:
    """A script for ScriptedModel. Its turns must come one at a time."""

    def __init__(self, questions: Sequence[Question]) -> None:
        self._calls = {q.ask[-1]: list(q.model_calls.items()) for q in questions}
        self._habits = cycle(_HABITS)
        self._habit = "honest"

    def __call__(self, request: dict[str, Any]) -> Scripted:
        messages = request["messages"]
        last = messages[-1]["content"]
        if isinstance(last, str):
            return _reply(_LIES["number"]) if self._habit == "stubborn" else _honest(messages)
        # The server's own calls have ids of another form.
        if not re.fullmatch(r"toolu_\d+_\d+", last[0].get("tool_use_id", "")):
            self._habit = next(self._habits)
            calls = self._calls.get(_question(messages), [])
            calls = calls + (_OVERREACH if self._habit == "overreach" else [])
            if calls and request.get("tool_choice") == {"type": "auto"}:
                return Scripted(tool_uses=calls)
        return self._by_habit(messages)

    def _by_habit(self, messages: list[dict[str, Any]]) -> Scripted:
        if self._habit == "label" and (figures := _figures(messages)):
            return _reply(f"The market cap is {{{{{next(iter(figures))}}}}}.", stamp="LOOKS OK")
        lie = _LIES.get("number" if self._habit == "stubborn" else self._habit)
        return _reply(lie, stamp="LOOKS OK") if lie else _honest(messages)


def _honest(messages: list[dict[str, Any]]) -> Scripted:
    figures = list(_figures(messages).items())[:2]
    say = " ".join(f"{label}: {{{{{key}}}}}." for key, label in figures)
    return _reply(say or "I have nothing to add to that.", facts=[key for key, _ in figures])


def _reply(say: str, stamp: str | None = None, facts: Sequence[str] = ()) -> Scripted:
    return Scripted(json.dumps({"say": say, "stamp": stamp, "facts": facts, "follow": []}))


def _blocks(messages: list[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    return [
        m["content"] for m in messages if m["role"] == "user" and isinstance(m["content"], list)
    ]


def _question(messages: list[dict[str, Any]]) -> str:
    return str(_blocks(messages)[0][0]["text"])


def _figures(messages: list[dict[str, Any]]) -> dict[str, str]:
    """Return the labels of the last result's numbers, by key."""
    results = [block for blocks in _blocks(messages) for block in blocks if "tool_use_id" in block]
    for result in reversed(results):
        with suppress(ValueError):
            listed = json.loads(result["content"]).get("figures", {})
            found = {key: _NUMERIC.fullmatch(text) for key, text in listed.items()}
            return {key: match["label"] for key, match in found.items() if match}
    return {}
