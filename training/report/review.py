"""The rows that a person should review: likely wrong labels, and the texts to label next."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from newsbayes.classify.classifier import Classifier
from newsbayes.io.labeled_rows import make_text_key
from newsbayes.io.spool import Spool
from newsbayes.numeric.arrays import Mask
from newsbayes.text.normalization import strip_markup
from newsbayes.training.corpus import Example
from newsbayes.training.data.labels import get_labels
from newsbayes.training.evaluation.metrics import Predictions
from newsbayes.training.evaluation.scoring import classify_examples
from newsbayes.training.evaluation.selection import select_texts_to_label

_PREVIEW_LENGTH = 200
_MAX_ROWS_TO_LABEL = 200
_MAX_ERRORS_WITH_TEXT = 2000  # bounds the size of the sheet, which the report embeds
_MAX_RANKED_ROWS, _MAX_RANKED_PROBABILITIES = 200_000, 5_000_000


class ReviewRow(NamedTuple):
    """A row of the review sheet. The field names are its column names."""

    place: str  # the source file and row number
    label: tuple[str, ...]  # empty for an unlabeled text
    suggested: tuple[str, ...]
    confidence: float
    opening: str
    text: str  # makes the completed sheet training data


def find_label_errors(predictions: Predictions, examples: Spool[Example]) -> Iterator[ReviewRow]:
    """Yield every row that the model disagrees with, the least probable label first."""
    truth, predicted = predictions.truth, predictions.predicted
    probabilities = predictions.probabilities
    if predictions.multi_label:
        label_probabilities = np.where(truth, probabilities, 1 - probabilities).min(axis=1)
        confidences = 1 - label_probabilities
    else:
        label_probabilities, confidences = probabilities[truth], probabilities.max(axis=1)

    def to_labels(mask: Mask) -> tuple[str, ...]:
        return tuple(predictions.classes[index] for index in mask.nonzero()[0].tolist())

    errors = ((truth != predicted).any(axis=1) & predictions.is_answered).nonzero()[0]
    for rank, index in enumerate(errors[np.argsort(label_probabilities[errors], kind="stable")]):
        text, _, location = examples[predictions.rows[index]]
        labels = to_labels(truth[index]), to_labels(predicted[index])
        confidence = round(float(confidences[index]), 4)
        whole_text = text if rank < _MAX_ERRORS_WITH_TEXT else ""
        yield ReviewRow(location, *labels, confidence, _make_preview(text), whole_text)


def select_rows_to_label(
    classifier: Classifier, pool: Spool[Example], labeled: Iterable[Example]
) -> list[ReviewRow]:
    """Return distinct texts of `pool` that are not in `labeled`, the most useful to label first."""
    if not len(pool):
        return []
    classes, rows = classifier.classes, list[int]()
    seen_texts, class_sizes = set[int](), Counter[str]()
    for example in labeled:
        seen_texts.add(hash(make_text_key(example.text)))
        class_sizes.update(get_labels(example))
    max_rows = min(_MAX_RANKED_ROWS, _MAX_RANKED_PROBABILITIES // len(classes))

    def iter_new_examples() -> Iterator[Example]:
        for row in range(0, len(pool), len(pool) // max_rows + 1):
            if (key := hash(make_text_key((example := pool[row]).text))) not in seen_texts:
                seen_texts.add(key)
                rows.append(row)
                yield example

    results = (result for _, result in classify_examples(classifier, iter_new_examples()))
    probabilities = np.fromiter(  # a text without an answer comes last
        (
            result.probabilities[label] * bool(result.label)
            for result in results
            for label in classes
        ),
        float,
    ).reshape(-1, len(classes))
    label_counts = np.array([class_sizes[label] for label in classes])
    review_rows = []
    for index in select_texts_to_label(probabilities, label_counts, _MAX_ROWS_TO_LABEL):
        (text, _, location), best = pool[rows[index]], probabilities[index].argmax()
        if confidence := round(float(probabilities[index, best]), 4):
            suggested = (classes[best],)
            review_rows.append(
                ReviewRow(location, (), suggested, confidence, _make_preview(text), text)
            )
    return review_rows


def _make_preview(text: str) -> str:
    """Return the beginning of `text`, without markup."""
    plain = " ".join(strip_markup(text).split())
    return plain if len(plain) <= _PREVIEW_LENGTH else plain[:_PREVIEW_LENGTH] + "…"
