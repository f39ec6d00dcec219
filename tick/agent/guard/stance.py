"""Tells whether a sentence reassures, warns or does neither. In doubt, it reassures.

A classifier decides, fitted to the examples in `tick/prompts/examples/guard/`."""

from collections.abc import Iterator
from enum import StrEnum
from functools import cache
from itertools import combinations, pairwise

import regex

from tick.agent import classifier
from tick.agent.guard.prose import FIGURE
from tick.prompts import data

# A sentence counts as reassuring unless the chance of that is lower than these.
_MOST_DOUBT, _MOST_DOUBT_OF_A_DENIAL = 0.15, 0.03
_SURE = 0.9
_CLAUSE_BREAK = regex.compile(
    r"[,;:\u2014]| - |\b(?:but|so|yet|though|although|because|while|and)\b"
)
# Denying one of these is bad news. To deny anything else may be good news: "it won't be hard".
_DENIABLE = {"good", "exits", "enters", "dismisses", "knows"}
_STEM, _REACH = 5, 3


class Stance(StrEnum):
    REASSURES = "reassures"
    WARNS = "warns"
    NEUTRAL = "neutral"


def stance_of(sentence: str) -> Stance:
    chances, clauses = _chances(sentence), _clauses(sentence)
    most = _MOST_DOUBT_OF_A_DENIAL if any(map(_may_deny_harm, clauses)) else _MOST_DOUBT
    # A long warning must not carry a short reassurance at its end.
    last = clauses[-1] if clauses[1:] else []
    ends_well = last[1:] and _chances(" ".join(last))[Stance.REASSURES] > _SURE
    if chances[Stance.REASSURES] >= most or ends_well:
        return Stance.REASSURES
    return Stance(next(iter(chances)))


def likely_reassures(sentence: str) -> bool:
    return next(iter(_chances(sentence))) == Stance.REASSURES


def features(sentence: str) -> set[str]:
    """Return the sentence's words and their roles, alone and in pairs, marked where negated."""
    clauses = _clauses(sentence)
    found = classifier.text_features(sentence.replace(FIGURE, "_"))
    for clause in clauses:
        marked = list(_marked(clause))
        stems, roles = [stem for stem, _ in marked], [role for _, role in marked if role]
        found.update(f".{each}" for each in [*stems, *roles])
        found.update(f"{a}~{b}" for n, a in enumerate(stems, 1) for b in stems[n : n + _REACH])
        found.update(f"{a}<{b}" for a, b in combinations(roles, 2))
        found.update(f"{a}>{b}" for a, b in pairwise(["^", *roles, "$"]))
        found.update(f"{a}_{b}" for a, b in pairwise(role or stem for stem, role in marked))
    # A linear model cannot turn a word's weight around, so denials get weights of their own.
    denies = any(_roles().get(word) == "negates" for clause in clauses for word in clause)
    return found | {f"{denies:d}{each}" for each in found}


def _chances(sentence: str) -> dict[str, float]:
    return classifier.load("guard").probabilities(features(sentence))


def _clauses(sentence: str) -> list[list[str]]:
    clauses = _CLAUSE_BREAK.split(sentence.lower().replace(FIGURE, "_"))
    return [words for clause in clauses if (words := classifier.words_of(clause))]


def _marked(clause: list[str]) -> Iterator[tuple[str, str | None]]:
    """Yield each word's stem and role, with "!" before both where the word is negated."""
    negated = False
    for word in clause:
        role = _roles().get(word)
        negated ^= role == "negates"
        yield "!" * negated + word[:_STEM], role and "!" * negated + role.upper()


def _may_deny_harm(clause: list[str]) -> bool:
    roles = [_roles().get(word) for word in clause]
    denials = [n for n, w in enumerate(clause[:-1]) if roles[n] == "negates" and w != "without"]
    return bool(denials) and _DENIABLE.isdisjoint(roles[denials[0] :])


@cache
def _roles() -> dict[str, str]:
    listed = data("examples/guard/roles")
    roles = {word: role for role, words in listed.items() for word in words.split()}
    inflected = {
        root + ending: role
        for word, role in roles.items()
        if role != "negates"
        for root in (word, word.removesuffix("e"), word + word[-1], word.removesuffix("y") + "i")
        for ending in ("s", "es", "ed", "ing", "ly")
    }
    return inflected | roles
