"""Finds what a model may not type: numbers, addresses, links, and any language but English, which
is all that the guard's other rules can read."""

from collections.abc import Iterator

import regex

from tick.agent.english import form, is_english
from tick.agent.guard.prose import FIGURE
from tick.prompts import data

_FOREIGN_CHARACTER = regex.compile(r"[^\x20-\x7e\u2013\u2014\ue000\ue001\p{N}\p{Sc}]")
_WORD = regex.compile(r"[A-Za-z]+(?:'[a-z]+)?")


def literal_faults(text: str) -> Iterator[str]:
    text = form("no_number").sub("word", form("glossary").sub("name", text))
    for name, fault in data("guard")["faults"].items():
        if match := form(name).search(text):
            before, after = text[: match.start()], text[match.end() :]
            words = before.rpartition(" ")[2] + match[0] + after.partition(" ")[0]
            yield f'"{words[:40].replace(FIGURE, "{{key}}")}" {fault}.'


def language_faults(sentence: str) -> Iterator[str]:
    words = _WORD.findall(form("glossary").sub("name", sentence))
    # Past the first word, capitals mark names, which no dictionary holds.
    common = [word for n, word in enumerate(words) if word.islower() or not n]
    common = words if len(common) < len(words) / 3 else common
    unknown = [word for word in common if not is_english(word.lower())]
    if match := _FOREIGN_CHARACTER.search(sentence):
        yield f"{match[0]!a} is not English. Answer in English, without accents or emoji."
    elif len(unknown) > 1 and len(unknown) >= len(common) / 4:
        yield "That is not English. Answer in English, whatever language the user writes."
