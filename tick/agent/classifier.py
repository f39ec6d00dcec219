"""Applies the linear text classifiers that `scripts/train_classifiers.py` fits with scikit-learn.

Their weights ship with Tick, since importing scikit-learn takes longer than checking a token."""

import gzip
import json
import math
import unicodedata
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise

import regex

WEIGHT_STEP = 0.25
RARITY_STEP = 0.1
_WORD = regex.compile(r"\p{Han}|\$?\d[\d.,]*(?<![.,])[kmb]?\b%?|\$?[\w--\p{Han}]+", regex.V1)
_DIGITS = regex.compile(r"^\$?\d[\d.,]*[kmb]?|\d[\d.,]+")
_IGNORED = regex.compile(r"[\p{Mn}'\u2019]")


def words_of(text: str) -> list[str]:
    """Split text into words without accents or apostrophes. Each Chinese character is a word."""
    return _WORD.findall(_IGNORED.sub("", unicodedata.normalize("NFKD", text)))


def without_digits(word: str) -> str:
    """Return "0" for any amount, and "0%" for any percentage."""
    return _DIGITS.sub("0", word)


def text_features(text: str) -> set[str]:
    """Return a text's words, pairs of words, and runs of letters, which survive misspelling."""
    words = [without_digits(word.lower()) for word in words_of(text)]
    features = {f"={word}" for word in words}
    features.update(f"{one}+{other}" for one, other in pairwise(["^", *words, "$"]))
    for word in (f" {word} " for word in words):
        features.update(word[at : at + n] for n in (3, 4) for at in range(len(word) - n + 1))
    return features


@dataclass(frozen=True)
class Classifier:
    labels: Sequence[str]
    intercepts: Sequence[float]
    sharpness: float
    """Scales the scores so that their softmax is about the chance of being right."""
    unseen_rarity: float
    examples_digest: str
    rows: dict[str, int]
    table: memoryview
    """A row of signed bytes for each feature: its weight for each label, then its rarity (IDF)."""
    vocabulary: Set[str]
    """Words that its user needs to know from the examples."""
    stock: Mapping[str, str]
    """The label of each short example, which is too short for its features to settle."""

    def probabilities(self, features: Set[str]) -> dict[str, float]:
        """Return each label's probability, likeliest first. Unseen features flatten them."""
        width = len(self.labels) + 1
        starts = [self.rows[each] * width for each in features if each in self.rows]
        rows = [self.table[start : start + width] for start in starts]
        squares = sum((row[-1] * RARITY_STEP) ** 2 for row in rows)
        norm = math.sqrt(squares + (len(features) - len(rows)) * self.unseen_rarity**2) or 1
        sums = map(sum, zip(bytes(width), *rows, strict=True))
        odds = [
            math.exp(self.sharpness * (total * WEIGHT_STEP / norm + intercept))
            for total, intercept in zip(sums, self.intercepts, strict=False)
        ]
        whole, ranked = sum(odds), sorted(zip(odds, self.labels, strict=True), reverse=True)
        return {label: each / whole for each, label in ranked}


@cache
def load(name: str) -> Classifier:
    stored = gzip.decompress((files("tick.prompts") / "weights" / f"{name}.gz").read_bytes())
    head, _, table = stored.partition(b"\n")
    fields = json.loads(head)
    rows = {feature: row for row, feature in enumerate(fields.pop("features"))}
    fields = {"stock": {}} | fields | {"vocabulary": {*fields.get("vocabulary", ())}}
    return Classifier(**fields, rows=rows, table=memoryview(table).cast("b"))
