"""Reads a message's words: which point at a subject, and which may name something new.

A word that no example uses is never ignored. It is a name if it stands where the examples have
their subject, and otherwise it keeps the answer from being green."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache

import regex

from tick.agent import classifier
from tick.agent.english import is_english, is_everyday
from tick.agent.routing.intents import meanings
from tick.prompts import data

SUBJECT, COIN, BREAK = "it", "sol", "|"
"""What stands for any name, for any coin's ticker, and between clauses."""
_CLAUSE_END = regex.compile(r"[,.;!?。](?!\d)|(?<=\w) (?:and|y|e|[+&]) (?=\w)")
_POSSESSIVE = regex.compile(r"\b([A-Za-z]{3,})['\u2019]s\b")
_LONE_PERCENT = regex.compile(r"(?<!\d ?)%")
_PRONOUNS = {SUBJECT, "its", "this", "that", "thats"}
_MOST_WORDS = 60
# A shorter name is too often one letter from a word.
_CORRECTED_LENGTHS = range(6, 16)
# How like a subject's place a word's must be, for the word to count as a name.
_IF_STRANGE, _IF_A_COIN, _IF_ORDINARY = 0.12, 0.5, 0.6


@dataclass
class Words:
    clauses: list[str] = field(default_factory=list)
    """In lower case, with spelling corrected, and with `SUBJECT` and `COIN` put in."""
    references: list[str] = field(default_factory=list)
    """The keys in `references.toml` of the phrases found."""
    symbols: list[str] = field(default_factory=list)
    """The symbols of the conversation's subjects."""
    names: list[str] = field(default_factory=list)
    """What may name a subject that the conversation does not have."""
    coins: list[str] = field(default_factory=list)
    strange: list[str] = field(default_factory=list)
    """The other words that no example uses."""
    odd: list[str] = field(default_factory=list)
    """Those in which, or in whose place, no example asks for a verdict. Each might be a name."""

    @property
    def text(self) -> str:
        return " ".join(self.clauses)


def read_words(
    text: str, symbols: Collection[str], coins: Collection[str], known: Collection[str]
) -> Words:
    """`known` are more words that name nothing, such as those in the last result's labels."""
    # In "HONEY's holders" the name is as good as marked.
    text = _POSSESSIVE.sub(lambda at: at[0] if _is_plain(at[1].lower()) else f"${at[1]}", text)
    found, parts = Words(), _CLAUSE_END.split(_LONE_PERCENT.sub(" percent ", text))
    typed = [word for part in parts for word in (*classifier.words_of(part), BREAK)]
    found.odd, spaced = (
        [w for w in typed[_MOST_WORDS:] if w != BREAK],
        " ".join(typed[:_MOST_WORDS]),
    )
    for key, phrases in _references().items():
        spaced, count = phrases.subn(SUBJECT, spaced)
        found.references += [key] * bool(count)
    typed = spaced.split()
    lowered = [word if word[1:2].isdigit() else word.lstrip("$") for word in map(str.lower, typed)]
    spelt = (word if word in symbols or word in known else _corrected(word) for word in lowered)
    plain = [COIN if word in coins else word for word in spelt]
    found.coins = [word for word in lowered if word in coins]
    is_alone, has_pronoun = len(typed) - typed.count(BREAK) == 1, bool(_PRONOUNS & {*plain})
    for at, (written, word) in enumerate(zip(typed, lowered, strict=True)):
        is_ticker = written[0] == "$" and not word.startswith("$")
        in_capitals = written.isupper() and len(word) > 2 and (is_alone or not text.isupper())
        is_new = not _is_familiar(plain[at])
        is_marked = is_ticker or in_capitals or is_new
        is_name = is_ticker and word not in coins
        if word not in known and word.isascii():
            is_name |= is_new and (in_capitals or is_alone)
            is_name |= _stands_as_a_name(plain, at, is_marked=in_capitals)
        if is_name or (word in symbols and is_marked):
            (found.symbols if word in symbols else found.names).append(word)
            plain[at] = SUBJECT
        elif is_new and word not in known:
            found.strange.append(word)
    asking = classifier.load("intents").vocabulary
    # Amounts alone ask for no verdict.
    spoken = [word for word in plain if word[0].isalpha()] or [w for w in plain if w != BREAK]
    found.odd += (w for w in spoken if not (w[0].isalpha() and (w in asking or w in known)))
    if not (has_pronoun or SUBJECT in plain):
        found.odd += (word for at, word in enumerate(plain) if _replaces_the_subject(plain, at))
    found.clauses = [part.strip() for part in " ".join(plain).split(BREAK) if part.strip()]
    return found


def place_features(words: Sequence[str], at: int) -> set[str]:
    """Describe a word's place in its clause by its neighbours alone."""
    padded = [BREAK, BREAK, *map(classifier.without_digits, words), BREAK, BREAK]
    far_left, left, _, right, far_right = padded[at : at + 5]
    spans = (f"{left} _", f"_ {right}", f"{left} _ {right}")
    return {*spans, f"{far_left} {left} _", f"_ {right} {far_right}"}


def _stands_as_a_name(words: Sequence[str], at: int, *, is_marked: bool) -> bool:
    word, (left, right) = words[at], _neighbours(words, at)
    if not word[0].isalpha() or word == SUBJECT or word in _listed("words"):
        return False
    seen = [_is_seen(left, word), _is_seen(word, right)]
    if word == COIN:
        # After an amount it is a unit, as in "I paid 500 USDC for it".
        least = 1 if any(each.lstrip("$")[:1].isdigit() for each in words[:at][-3:]) else _IF_A_COIN
    elif all(seen) or (any(seen) and (is_everyday(word) or meanings(word))):
        return False
    else:
        is_usual = _is_plain(word) or word in _listed("places")
        least = _IF_ORDINARY if is_usual and not is_marked else _IF_STRANGE
    return classifier.load("names").probabilities(place_features(words, at))["name"] >= least


def _replaces_the_subject(words: Sequence[str], at: int) -> bool:
    """Return whether examples have the subject here, and never this word: "moon legit?"."""
    word, (left, right) = words[at], _neighbours(words, at)
    is_filler = word in _listed("before", "after", "subjects") or (left, right) == ("^", "$")
    is_asking = {"safe", "risk", "scam", "again", "overall"} & {*meanings(word)}
    is_usual = (left != "^" and _is_seen(left, word)) or (right != "$" and _is_seen(word, right))
    fits = _is_seen(left, SUBJECT) and _is_seen(SUBJECT, right)
    return word.isascii() and word.isalpha() and fits and not (is_filler or is_asking or is_usual)


def _neighbours(words: Sequence[str], at: int) -> tuple[str, str]:
    left, _, right = map(classifier.without_digits, ["^", *words, "$"][at : at + 3])
    return left.replace(BREAK, "^"), right.replace(BREAK, "$")


def _is_seen(first: str, second: str) -> bool:
    return f"{first}+{second}" in classifier.load("intents").rows


def _is_familiar(word: str) -> bool:
    is_used = f"={word}" in classifier.load("intents").rows
    return is_used or word in _listed("words") or not (word[0].isalpha() or word[0] == "_")


def _is_plain(word: str) -> bool:
    return _is_familiar(word) or is_everyday(word)


def _corrected(word: str) -> str:
    if len(word) not in _CORRECTED_LENGTHS or _is_familiar(word) or is_english(word):
        return word
    alike = [known for known in _words_from(word[0]) if abs(len(known) - len(word)) <= 1]
    return next(iter(get_close_matches(word, alike, 1, 0.82)), word)


@cache
def _words_from(initial: str) -> list[str]:
    return [row[1:] for row in classifier.load("intents").rows if row.startswith(f"={initial}")]


@cache
def _listed(*names: str) -> set[str]:
    return {word for name in names for word in data("examples/intents/asides")[name].split()}


@cache
def _references() -> dict[str, "regex.Pattern[str]"]:
    def spaced(phrase: str) -> str:
        start, end = r"(?<=^|\| )" * (phrase[0] == "^"), r"(?= \||$)" * (phrase[-1] == "$")
        return start + " ".join(classifier.words_of(phrase)) + end

    listed = data("references")["subjects"]
    forms = {key: "|".join(map(spaced, phrases)) for key, phrases in listed.items()}
    return {key: regex.compile(rf"(?i)(?<!\S)(the )?({each})(?!\S)") for key, each in forms.items()}
