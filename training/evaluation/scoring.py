"""Evaluation of a saved model on labeled texts, through the code that serves it."""

from collections.abc import Iterable, Iterator

import numpy as np

from newsbayes.classify.classifier import Classification, Classifier
from newsbayes.errors import InputError
from newsbayes.text.document import iter_batches
from newsbayes.training.corpus import Example
from newsbayes.training.data.labels import get_labels
from newsbayes.training.evaluation.metrics import Predictions

_BATCH_CHARACTERS = 100_000


def classify_examples(
    classifier: Classifier, examples: Iterable[Example]
) -> Iterator[tuple[Example, Classification]]:
    """Yield each example with its result, classifying one batch at a time."""
    for batch in iter_batches(examples, lambda example: len(example.text), _BATCH_CHARACTERS):
        results = classifier.classify_many([example.text for example in batch])
        yield from zip(batch, results, strict=True)


def evaluate(classifier: Classifier, examples: Iterable[Example]) -> Predictions:
    """Classify `examples`, whose labels must all be classes of the model."""
    classes, truth, probabilities, is_answered = classifier.classes, [], [], []
    for example, result in classify_examples(classifier, examples):
        labels = get_labels(example)
        if len(labels) != 1 and not classifier.multi_label:
            raise InputError(
                f"{example.location} has {len(labels)} labels, and the model {classifier.name} is "
                "single-label. Train a model on such rows, or give each row one label."
            )
        truth.append(np.array([label in labels for label in classes]))
        probabilities.append(np.array([result.probabilities[label] for label in classes], "f"))
        is_answered.append(result.label is not None)
    if not truth:
        raise InputError(
            f"No row has a label that the model {classifier.name} knows. "
            f"Its classes are: {', '.join(classes)}."
        )
    arrays = np.arange(len(truth)), np.array(truth), np.array(probabilities), np.array(is_answered)
    return Predictions(classes, *arrays, classifier.multi_label, is_complete=True)
