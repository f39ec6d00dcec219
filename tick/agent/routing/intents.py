"""Tells what a message asks, by a classifier fitted to the examples in `prompts/examples/`.

Tick answers the likeliest readings of a message together, if they leave little chance that another
was meant. Otherwise it is unsure."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import combinations

from tick.agent import classifier
from tick.prompts import data

FULL_CHECKS = ("token_risk", "token_report", "wallet_risk")
# A message with an address gets its card however it is read, but a follow-up gets only its answer.
SURE, SURE_OF_A_VERDICT, SURE_OF_A_FOLLOW_UP = 0.6, 0.75, 0.98
# A clause has less context than the whole message.
_SURE_OF_A_CLAUSE = 0.8
_MOST_READINGS = 3
_WORTH_ADDING = 0.003
# After a wallet's check, a question that only fits a token is this much less likely.
_IF_OF_ANOTHER_KIND = 0.1
_MEANING_WEIGHT = 4


@dataclass(frozen=True)
class Intent:
    """One table of `prompts/intents.toml`, which describes the fields."""

    name: str
    chip: str = ""
    tools: Mapping[str, str] = field(default_factory=dict)
    general: bool = False
    like: Mapping[str, str] = field(default_factory=dict)
    part_of: str = ""
    alone: bool = False
    asks_back: bool = False
    checks: Sequence[str] = ()
    figures: Sequence[str] = ()
    fallback: str = ""
    estimate: str = ""
    quiet: bool = False
    verdict: bool = False
    fresh: bool = False
    by_code: bool = False
    say: str = ""
    lookup: str = ""
    reply: str = ""
    ends_subject: bool = False
    also: Sequence[str] = ()
    """Where a message is read in several ways, all the intents that are answered."""

    @property
    def readings(self) -> list["Intent"]:
        """Those of its intents that are about the subject."""
        return [each for each in map(intent_named, self.also) if not each.reply] or [self]

    def fits(self, kind: str | None) -> bool:
        return self.general or kind in self.tools


@cache
def intent_named(name: str) -> Intent:
    return Intent(name, **data("intents")[name])


UNSURE = Intent("unsure", general=True)


@dataclass(frozen=True)
class Asked:
    """How likely each intent is for a message, and for each of its clauses."""

    whole: Mapping[str, float]
    clauses: Sequence[Mapping[str, float]] = ()
    is_follow_up: bool = False
    term: str = ""
    """The explanation of a term that the message holds."""
    _intents: dict[str | None, Intent] = field(default_factory=dict, init=False, compare=False)

    @classmethod
    def of(cls, clauses: Sequence[str], is_follow_up: bool = False, term: str = "") -> "Asked":
        parts = [_probabilities(clause) for clause in clauses] if clauses[1:] else []
        return cls(_probabilities(" ".join(clauses)), parts, is_follow_up, term)

    def intent(self, kind: str | None) -> Intent:
        """Return what is asked of this kind of subject."""
        if kind not in self._intents:
            self._intents[kind] = _together(self._readings(kind), kind, self.term)
        return self._intents[kind]

    def _readings(self, kind: str | None) -> list[Intent]:
        (best, most), *_ = ranked = _ranked(self.whole, kind)[:_MOST_READINGS]
        tops = (_ranked(clause, kind)[0] for clause in self.clauses)
        clear = [each for each, chance in tops if chance >= _SURE_OF_A_CLAUSE]
        if ends := [each for each in clear if each.ends_subject and not best.lookup]:
            return ends[:1]
        narrow = [each for each in clear if each.tools and not each.general]
        if not self.is_follow_up:
            sure = [best] * (most >= (SURE_OF_A_VERDICT if best.verdict else SURE))
            # "I am sending to this, is it safe?" is about the sending.
            is_own = (
                sure
                and not best.general
                and (best.tools or best.lookup or best.name in ("sum", "define"))
            )
            lead = (
                sure
                if is_own
                else narrow[:1] or sure or [each for each in clear if each.general][-1:]
            )
            return lead + [each for each in narrow if each.checks and each.tools == lead[0].tools]
        if not self._may_join(best, kind):
            return [best] * (most >= (SURE if best.asks_back else SURE_OF_A_FOLLOW_UP))
        chosen, covered = [each for each in narrow if self._may_join(each, kind)], 0.0
        for intent, chance in (pair for pair in ranked if self._may_join(pair[0], kind)):
            # One more sentence costs little, but beside a verdict it would cost the stamp.
            is_cheap = not (best.verdict or best.reply or intent.reply or intent.general)
            is_cheap &= intent.name != "sale_size"
            if covered < SURE_OF_A_FOLLOW_UP or (is_cheap and chance >= _WORTH_ADDING):
                chosen.append(intent)
                covered += chance
        return chosen if covered >= SURE_OF_A_FOLLOW_UP else []

    def _may_join(self, intent: Intent, kind: str | None) -> bool:
        """Return whether it can be answered beside another question."""
        if intent.name == "define":
            return bool(self.term)
        return not intent.alone and (not kind or not intent.tools or intent.fits(kind))

    def mentions(self, name: str) -> bool:
        return any(each.get(name, 0) >= _SURE_OF_A_CLAUSE for each in (self.whole, *self.clauses))

    @property
    def likeliest(self) -> Intent:
        return intent_named(next(iter(self.whole)))

    def chips(self, kind: str | None) -> list[str]:
        """Return the likeliest questions about this kind of subject, to offer when unsure."""
        ranked = (each for each, _ in _ranked(self.whole, kind))
        return [each.chip for each in ranked if each.chip and (not kind or each.fits(kind))]


def _together(readings: Sequence[Intent], kind: str | None, term: str) -> Intent:
    """Return one intent that answers every reading. It asks for a verdict only if they all do."""
    each = sorted(
        {one.name: one for one in readings}.values(),
        key=lambda one: bool(one.reply),
    )
    if not each[1:]:
        return each[0] if each else UNSURE
    says = " ".join(filter(None, (term if i.name == "define" else i.say or i.reply for i in each)))
    return replace(
        each[0],
        also=[*dict.fromkeys(name for one in each for name in one.also or [one.name])],
        say="" if each[0].reply else says,
        reply=each[0].reply and says,
        verdict=all(one.verdict and one.tools.get(kind or "token") in FULL_CHECKS for one in each),
        fresh=any(one.fresh for one in each),
        by_code=any(one.by_code for one in each),
    )


def _ranked(probabilities: Mapping[str, float], kind: str | None) -> list[tuple[Intent, float]]:
    """Return the chances for this kind of subject, likeliest first. The parts of a broader intent
    count as one: as the part that is clearly meant, or else as the whole."""
    groups = defaultdict[str, dict[str, float]](lambda: defaultdict(float))
    for name, chance in probabilities.items():
        meant = intent_named(intent_named(name).like.get(kind or "", name))
        is_odd = kind in ("token", "wallet") and meant.tools and not meant.fits(kind)
        weight = _IF_OF_ANOTHER_KIND if is_odd else 1
        groups[meant.part_of or meant.name][meant.name] += chance * weight
    whole, ranked = sum(sum(parts.values()) for parts in groups.values()), []
    for broad, parts in groups.items():
        part, total = max(parts, key=parts.__getitem__), sum(parts.values())
        meant = intent_named(part if parts[part] >= SURE * total else broad)
        ranked.append((meant, total / whole))
    return sorted(ranked, key=lambda pair: -pair[1])


def _probabilities(text: str) -> dict[str, float]:
    model = classifier.load("intents")
    return {model.stock[text]: 1} if text in model.stock else model.probabilities(features(text))


def features(text: str) -> set[str]:
    """Add to a text's own features the meanings of its words, alone and in pairs."""
    found = meanings(text)
    # Each is repeated, to weigh as much as a word with all its runs of letters.
    weighted = {f"#{meaning}{copy}" for meaning in found for copy in range(_MEANING_WEIGHT)}
    pairs = {f"#{one}&{other}" for one, other in combinations(found, 2)}
    return classifier.text_features(text) | weighted | pairs


def meanings(text: str) -> list[str]:
    words = " ".join(map(classifier.without_digits, classifier.words_of(text.lower())))
    found = [name for name, forms in _synonyms().items() if forms.search(f" {words} ")]
    return found + ["amount"] * ("0" in words.split())


@cache
def _synonyms() -> dict[str, re.Pattern[str]]:
    def spaced(form: str) -> str:
        return f" {' '.join(classifier.words_of(form.replace('_', ' ')))}{' ' * (form[-1] != '*')}"

    lists = data("examples/intents/synonyms").items()
    return {name: re.compile("|".join(map(spaced, forms.split()))) for name, forms in lists}


def definition(text: str) -> str:
    """Return Tick's explanation of the longest term in the text, which may be inflected."""
    found = [
        (len(name), str(term["say"]))
        for term in data("terms")["term"]
        for name in term["names"]
        if f" {' '.join(classifier.words_of(name))}{' ' * (len(name) < 4)}" in f" {text} "
    ]
    return max(found, default=(0, ""))[1]
