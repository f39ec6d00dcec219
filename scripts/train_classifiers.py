"""Fits Tick's text classifiers to the examples in `tick/prompts/examples/`, and saves the weights.

Usage: python -m scripts.train_classifiers [NAME...]. With no name, those whose examples changed."""

import gzip
import hashlib
import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from scripts.intent_examples import (
    Sample,
    intent_samples,
    place_samples,
    stock_phrases,
    verdict_words,
)
from tick.agent import classifier
from tick.agent.guard import stance
from tick.agent.guard.prose import FIGURE

PROMPTS = Path(classifier.__file__).parents[1] / "prompts"
_SMOOTHING = 0.03


@dataclass(frozen=True)
class Training:
    sources: str
    """A glob for the files in `tick/prompts/` that its samples are made from."""
    samples: Callable[[], Iterable[Sample]]
    sharpness: float = 5
    cost: float = 1
    """The SVM's C: the lower, the smoother the fit."""
    bayes: float = 0
    """The weight of a naive Bayes model's scores, which are added to the SVM's. The two err on
    different texts, so their sum is sure only where both agree."""
    least_uses: int = 1
    """Features in fewer samples than this are left out."""
    vocabulary: Callable[[], list[str]] = list
    stock: Callable[[], dict[str, str]] = dict

    def digest(self) -> str:
        texts = (path.read_text("utf-8") for path in sorted(PROMPTS.glob(self.sources)))
        return hashlib.sha256("".join(texts).encode()).hexdigest()


def guard_samples() -> Iterator[Sample]:
    for label in stance.Stance:
        for line in (PROMPTS / f"examples/guard/{label}.txt").read_text("utf-8").splitlines():
            if not line.startswith("#"):
                yield Sample(stance.features(line.replace("{}", FIGURE)), label.value)


TRAININGS: dict[str, Training] = {
    "guard": Training("examples/guard/*", guard_samples),
    "intents": Training(
        "examples/intents/*",
        intent_samples,
        sharpness=3.4,
        cost=1,
        bayes=0.1,
        least_uses=2,
        vocabulary=verdict_words,
        stock=stock_phrases,
    ),
    "names": Training("examples/intents/*", place_samples, sharpness=1.5, cost=0.3, least_uses=2),
}


def fit(training: Training, samples: Iterable[Sample]) -> bytes:
    """Return the weights of a linear SVM on TF-IDF features, as `classifier.load` reads them."""
    import numpy
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.svm import LinearSVC

    features, labels, sample_weights = zip(*samples, strict=True)
    vectorizer = TfidfVectorizer(analyzer=sorted, min_df=training.least_uses)
    svm = LinearSVC(C=training.cost, dual=True, tol=0.01, random_state=0)
    vectors = vectorizer.fit_transform(features)
    svm.fit(vectors, labels, sample_weights)
    weights, intercepts = svm.coef_ * vectorizer.idf_, svm.intercept_
    if training.bayes:
        logs = (
            MultinomialNB(alpha=_SMOOTHING).fit(vectors, labels, sample_weights).feature_log_prob_
        )
        weights += training.bayes * (logs - numpy.median(logs, axis=0)) * vectorizer.idf_
    if len(svm.classes_) == 2:
        weights, intercepts = numpy.vstack([-weights, weights]), numpy.r_[-intercepts, intercepts]
    table = numpy.vstack(
        [weights / classifier.WEIGHT_STEP, vectorizer.idf_ / classifier.RARITY_STEP]
    )
    head = {
        "labels": svm.classes_.tolist(),
        "intercepts": intercepts.round(3).tolist(),
        "sharpness": training.sharpness,
        "unseen_rarity": round(math.log(len(labels)), 3),
        "examples_digest": training.digest(),
        "vocabulary": training.vocabulary(),
        "stock": training.stock(),
        "features": vectorizer.get_feature_names_out().tolist(),
    }
    rows: bytes = table.T.round().clip(-127, 127).astype("int8").tobytes()
    return gzip.compress(json.dumps(head, ensure_ascii=False).encode() + b"\n" + rows, mtime=0)


def outdated() -> list[str]:
    """Return the classifiers whose weights were fitted to other examples than today's."""
    return [
        name
        for name, training in TRAININGS.items()
        if not _path(name).exists() or classifier.load(name).examples_digest != training.digest()
    ]


def _path(name: str) -> Path:
    return PROMPTS / "weights" / f"{name}.gz"


if __name__ == "__main__":
    for name in sys.argv[1:] or outdated():
        _path(name).parent.mkdir(exist_ok=True)
        _path(name).write_bytes(fit(TRAININGS[name], TRAININGS[name].samples()))
        print(f"{_path(name)}: {_path(name).stat().st_size:,} bytes")
