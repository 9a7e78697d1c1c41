"""The classifier that Python callers, the command line and the service all use."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from os import PathLike
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from newsbayes.classify.corrections.store import CorrectionMatch, Corrections
from newsbayes.classify.explain import Evidence, find_evidence
from newsbayes.classify.filtering import find_non_news
from newsbayes.classify.model import predict_texts
from newsbayes.classify.serialization import from_stored
from newsbayes.io.label_names import make_label_key
from newsbayes.numeric.arrays import Floats, Ints
from newsbayes.numeric.jit import jit
from newsbayes.storage.classifier_format import KIND, decode_classifier
from newsbayes.storage.model_directory import BUNDLED_DIRECTORY, open_model
from newsbayes.text.batch import PreparedBatch, prepare_batches
from newsbayes.text.document import Document

_WARM_UP_TEXT = "著名的预热，" * 100  # long enough for early exit, with an ambiguous character
Reason = Literal["no_known_terms", "not_chinese_news", "corrected_to_no_label"]


@dataclass(slots=True)
class Classification:
    """The likeliest class, and the probability of every class, highest first.

    A model of several labels also gives `labels`: each class above 0.5. When `label` is null,
    `reason` says why. `evidence` is there only when it was asked for. `correction` is there
    only when a correction decided the answer, and `evidence` is then empty.
    """

    label: str | None
    confidence: float | None
    probabilities: dict[str, float]
    model: str
    evidence: list[Evidence] | None = None
    labels: list[str] | None = None
    reason: Reason | None = None
    correction: CorrectionMatch | None = None


class Classifier:
    """Assigns classes to texts, with calibrated probabilities.

    Args:
        model: A model directory, or the name of a bundled model. The default is `news`.
    """

    def __init__(self, model: str | PathLike[str] | None = None) -> None:
        self.saved = open_model(model or BUNDLED_DIRECTORY / "news", kind=KIND)
        stored = decode_classifier(self.saved)
        self.name, self.model, self.metadata = self.saved.name, from_stored(stored), stored.metadata
        self.multi_label = self.model.head.multi_label
        self._corrections = Corrections(self.model, self.metadata.whitening)
        self._filter = None
        if name := self.metadata.filter:
            saved_filter = open_model(BUNDLED_DIRECTORY / name, kind=KIND)
            self._filter = from_stored(decode_classifier(saved_filter))
        self.classify(_WARM_UP_TEXT)  # loads the dictionary and the compiled code

    @property
    def classes(self) -> tuple[str, ...]:
        """The model's classes, followed by those that corrections added."""
        return self._corrections.classes

    def classify(
        self, text: str, *, title: str | None = None, explain: bool = False
    ) -> Classification:
        """Classify one text.

        Args:
            text: The text, which may contain HTML.
            title: Its title, which counts for more than the text.
            explain: Whether to fill `evidence` with the words that decided the label.
        """
        return self.classify_batch(PreparedBatch([Document(text, title)]), explain)[0]

    def classify_many(
        self, texts: Iterable[str | Document], *, explain: bool = False
    ) -> list[Classification]:
        """Return one result for each of `texts`, in order, each equal to that of `classify`."""
        batches = prepare_batches(texts)
        return [result for batch in batches for result in self.classify_batch(batch, explain)]

    def classify_batch(self, batch: PreparedBatch, explain: bool = False) -> list[Classification]:
        """Return one result for each document of `batch`, which other engines may share."""
        spans, probabilities, has_known_terms = predict_texts(self.model, batch)
        probabilities, decisions = self._corrections.apply(batch, probabilities)
        results, confidences = _build_results(self._corrections.classes, probabilities, self.name)
        reasons: dict[int, Reason] = {}
        if self._filter:
            non_news = find_non_news(self._filter, batch, spans, confidences)
            reasons = dict.fromkeys(non_news.tolist(), "not_chinese_news")
        reasons |= dict.fromkeys((~has_known_terms).nonzero()[0].tolist(), "no_known_terms")
        for text, correction, is_changed in decisions:
            if reasons.pop(text, None) or is_changed:
                results[text].correction = correction
                if self.multi_label and confidences[text] <= 0.5:
                    reasons[text] = "corrected_to_no_label"
        for text, reason in reasons.items():
            results[text].label = results[text].confidence = None
            results[text].reason = reason
        if self.multi_label:
            label_counts = (probabilities > 0.5).sum(axis=1).tolist()
            for result, count in zip(results, label_counts, strict=True):
                result.labels = [*islice(result.probabilities, count if result.label else 0)]
        if explain:
            for result, span in zip(results, spans, strict=True):
                label = None if result.correction else result.label
                result.evidence = find_evidence(self.model, batch, span, label)
        return results

    def update(self, key: int, document: Document, labels: Sequence[str]) -> None:
        """Learn in memory, under `key`, that `document` and similar texts have `labels`.

        A single-label model divides the probability equally among several labels. Raises
        InputError if it gets none, or if the text is blank once its markup is removed.
        """
        self._corrections.add(key, document, [self.normalize_label(label) for label in labels])

    def forget(self, key: int) -> None:
        """Undo the `update` with this key."""
        self._corrections.remove(key)

    def normalize_label(self, label: str) -> str:
        """Return the class that `label` names, ignoring letter case, width, script and padding."""
        if label in self.classes:
            return label
        key = make_label_key(label)
        return next((name for name in self.classes if make_label_key(name) == key), label.strip())


def _build_results(
    classes: tuple[str, ...], probabilities: Floats, model: str
) -> tuple[list[Classification], Floats]:
    """Return a result for each row of `probabilities`, and each row's highest probability."""
    order, ranked, confidences = _rank_classes(probabilities)
    names = _to_name_array(classes).take(order).tolist()
    results = [
        Classification(labels[0], values[0], dict(zip(labels, values)), model)  # noqa: B905
        for labels, values in zip(names, ranked.tolist(), strict=True)
    ]
    return results, confidences


@lru_cache(maxsize=64)
def _to_name_array(classes: tuple[str, ...]) -> NDArray[np.object_]:
    return np.array(classes, object)


@jit
def _rank_classes(probabilities: Floats) -> tuple[Ints, Floats, Floats]:
    """Sort each row, descending and stably. Return the order, the values and the maxima."""
    order, ranked = np.empty(probabilities.shape, np.int64), np.empty(probabilities.shape)
    maxima = np.empty(len(probabilities))
    for text in range(len(probabilities)):
        for label in range(probabilities.shape[1]):
            rank, probability = label, probabilities[text, label]
            while rank and ranked[text, rank - 1] < probability:
                order[text, rank], ranked[text, rank] = (
                    order[text, rank - 1],
                    ranked[text, rank - 1],
                )
                rank -= 1
            order[text, rank], ranked[text, rank] = label, probability
        maxima[text] = ranked[text, 0]
    return order, ranked, maxima
