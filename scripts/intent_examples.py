"""Turns the examples in `tick/prompts/examples/intents/` into the classifiers' samples.

Each random choice is seeded by its own example, so an edit changes no other example's samples."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from functools import cache
from itertools import product
from pathlib import Path
from random import Random
from typing import NamedTuple

from tick.agent.classifier import words_of
from tick.agent.routing.intents import features, intent_named
from tick.agent.routing.words import COIN, SUBJECT, place_features
from tick.prompts import data

_FOLDER = Path(__file__).parents[1] / "tick/prompts/examples/intents"
_MOST_CHOICES = 24
_BESIDE_A_VERDICT = ("same", "thanks")
_SLOT = "xslotx"
_ASIDES = data("examples/intents/asides")
_COINS = re.compile(rf"\b(?:{'|'.join(_ASIDES['coins'].split())})\b", re.ASCII)
_STOCK, _SHORT = 4, 6
_KEPT = 0.75


class Example(NamedTuple):
    text: str
    intent: str
    weight: float = 1


class Sample(NamedTuple):
    features: Set[str]
    label: str
    weight: float = 1


def _listed(phrases: str) -> list[str]:
    return [phrase.replace("_", " ") for phrase in phrases.split()]


_BEFORE, _AFTER, _FRAMES = (_listed(_ASIDES[name]) for name in ("before", "after", "frames"))


@cache
def examples() -> list[Example]:
    """Return each example with its choices made."""
    found = [example for path in sorted(_FOLDER.glob("*.txt")) for example in examples_in(path)]
    for (intent, topics), frame in product(_ASIDES["topics"].items(), _FRAMES):
        topic = Random(intent + frame).choice(_listed(topics))
        found.append(Example(frame.format(topic), intent, 0.5))
    chips = {name: each.get("chip") for name, each in data("intents").items()}
    return found + [Example(chip.lower(), name, 5) for name, chip in chips.items() if chip]


def examples_in(path: Path) -> Iterator[Example]:
    terms = "|".join(name for term in data("terms")["term"] for name in term["names"])
    for line in path.read_text("utf-8").lower().splitlines():
        if line.startswith("["):
            intent = line.strip("[]")
        elif line and not line.startswith("#"):
            for written in _COINS.sub(COIN, line).replace("~", f"({terms})").split(";"):
                parts = [part.split("|") for part in re.split(r"[()]", written.strip())]
                texts = ["".join(each) for each in product(*parts)]
                most = max(_MOST_CHOICES, min(40, max(map(len, parts))))
                texts = Random(written.strip()).sample(texts, min(len(texts), most))
                # Many variants of one template teach less than as many different messages.
                weight = len(texts) ** -0.5
                for text in texts:
                    yield from (Example(each, intent, weight) for each in _renamed(text, intent))


def _renamed(text: str, intent: str) -> Iterator[str]:
    """Yield the example, and at times the same with its subject named in another way."""
    yield text
    choose = Random(text)
    if not intent_named(intent).tools or not text.isascii() or choose.random() < 0.6:
        return
    if "@" in text:
        yield text.replace("@", choose.choice(["the @ token", "the @ coin", "@ coin", "my @"]), 1)
    elif SUBJECT not in text.split():
        forms = ["{} for @", "{} on @", "{} of @", *["@ {}"] * 3 * (len(text.split()) < 3)]
        yield choose.choice(forms).format(text)


def intent_samples() -> Iterator[Sample]:
    written = {text: intent for text, intent, _ in examples() if "@" not in text}
    for text, intent, weight in examples():
        choose = Random(f"{intent} {text}")
        # An address leaves no word behind.
        for word in (SUBJECT, "", "this") if "@" in text else ("",):
            plain = text.replace("@", f" {word} ")
            # "@ ok" without its subject must not take "ok" from the remarks.
            if "@" in text and written.get(" ".join(plain.split()), intent) != intent:
                continue
            # One word has few features, and longer examples that hold it would outweigh it.
            if words := words_of(plain):
                yield Sample(features(plain), intent, weight if words[1:] else 2)
        plain = text.replace("@", f" {SUBJECT} ")
        if intent != "same":
            yield Sample(features(_with_asides(plain, choose)), intent, weight)
        # With words left out, no example can be told by one chance word alone.
        if len(words := words_of(plain)) > 4:
            fewer = " ".join(word for word in words if choose.random() < _KEPT)
            yield Sample(features(fewer) & features(plain), intent, weight)


def _with_asides(text: str, choose: Random) -> str:
    before, after = choose.choice(_BEFORE), choose.choice(_AFTER)
    return choose.choice([f"{before} {text}", f"{text} {after}", f"{before} {text} {after}"])


def stock_phrases() -> dict[str, str]:
    """Return the intent of each short example, unless another intent has the same one."""
    intents = defaultdict(set)
    for text, intent, _ in examples():
        for word in (SUBJECT, "this"):
            words = words_of(text.replace("@", f" {word} "))
            if len(words) <= _STOCK:
                intents[" ".join(words)].add(intent)
    return {text: each.pop() for text, each in sorted(intents.items()) if len(each) == 1}


def verdict_words() -> list[str]:
    """Return the words in which a verdict is asked for."""
    asking = (
        text
        for text, name, _ in examples()
        if intent_named(name).verdict or name in _BESIDE_A_VERDICT
    )
    asides = (*_BEFORE, *_AFTER, _ASIDES["words"], _ASIDES["subjects"])
    return sorted({*words_of(" ".join([*asking, *asides]))})


def place_samples() -> Iterator[Sample]:
    """Yield each word's place in each example, and whether the subject stands there."""
    uses = Counter(
        word for word, _ in {(w, e.intent) for e in examples() for w in words_of(e.text)}
    )
    for text, intent, _ in examples():
        choose = Random(f"{intent} {text}")
        # In a short question about the subject, a name could stand wherever "it" does.
        if intent_named(intent).tools and len(text.split()) <= _SHORT and "@" not in text:
            text = re.sub(r"\b(it|this(?=\W*$| an? ))\b(?!')", "@", text, count=1)
        words = words_of(text.replace("@", f" {_SLOT} "))
        # Words that name nothing are often put before or after a question.
        words = choose.choice([words, words, words, ["ok", *words], [*words, "ok"]])
        for at, word in enumerate(words):
            # The words to be judged are those that no example uses, and the rarest are most alike.
            is_telling = word == _SLOT or choose.random() < 1.5 / uses.get(word, 9)
            if is_telling and word not in (SUBJECT, "this") and word.isascii():
                plain = [SUBJECT if each == _SLOT else each for each in words]
                yield Sample(place_features(plain, at), "name" if word == _SLOT else "other")
