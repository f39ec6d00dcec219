"""Tick's written answers about itself and about common terms."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from tick.agent.topics import asks_for_a_sum

_ASKS_FOR_A_DEFINITION = re.compile(
    r"^(what(?: is|'s|s| are)(?! (?:the|its|their|my|this|that)\b)|what does .* mean|explain|define"
    r"|meaning of|how (?:does|do) (?!i\b|it\b|the\b|this\b).* work|tell me about (?!it\b|the\b))"
)


@dataclass(frozen=True)
class Knowledge:
    asked: str
    say: str
    own: bool = False


def asks_for_a_definition(words: str) -> bool:
    return bool(_ASKS_FOR_A_DEFINITION.match(words)) and not asks_for_a_sum(words)


def look_up(words: str) -> Knowledge | None:
    """Return the written answer that fits. `words` is the message in lower case, without end
    punctuation."""
    entries = (entry for entry in _entries() if entry.own or asks_for_a_definition(words))
    return next((entry for entry in entries if re.search(entry.asked, words)), None)


@cache
def _entries() -> list[Knowledge]:
    text = (files("tick.prompts") / "knowledge.toml").read_text("utf-8")
    return [Knowledge(**entry) for entry in tomllib.loads(text)["entry"]]
