"""Selection of the confidence at which a model stops reading a long text."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice

import numpy as np

from newsbayes.classify.early_exit import EarlyExitPolicy
from newsbayes.classify.model import ClassifierModel
from newsbayes.io.spool import Spool
from newsbayes.numeric.arrays import Floats, Mask
from newsbayes.text.batch import PreparedBatch, prepare_batches
from newsbayes.training.corpus import Example
from newsbayes.training.data.labels import Supervision

_STOPS = (160, 420, 1000, 3000)
_CANDIDATES = [  # fastest first
    EarlyExitPolicy(stops=_STOPS, sure=threshold) for threshold in (0.7, 0.8, 0.9, 0.95, 0.99)
]
_MIN_TEXT_LENGTH = 3 * _STOPS[0] // 2  # every policy reads a shorter text whole
_MAX_TEXT_LENGTH = 10_000
_MIN_TEXTS, _MAX_TEXTS = 100, 1500
_MAX_ACCURACY_LOSS = 0.002


def sample_long_texts(
    examples: Spool[Example], supervision: Supervision, fold: int
) -> list[tuple[str, Mask]]:
    """Return a sample of the long texts of `fold`, each with the mask of its true classes."""
    fold_rows = (supervision.is_scored & (supervision.folds == fold)).nonzero()[0]
    rows = np.random.default_rng(0).permutation(fold_rows)[: 4 * _MAX_TEXTS]
    truths = supervision.labels.targets[rows].astype(bool).toarray()
    long_texts = (
        (text[:_MAX_TEXT_LENGTH], truth)
        for row, truth in zip(rows, truths, strict=True)
        if len(text := examples[row].text) > _MIN_TEXT_LENGTH
    )
    return list(islice(long_texts, _MAX_TEXTS))


def choose_policy(
    fit_model: Callable[[], ClassifierModel], texts: Sequence[tuple[str, Mask]]
) -> EarlyExitPolicy:
    """Return the fastest policy that loses almost no accuracy, or one that reads everything.

    `fit_model` must return a model that was not fitted to `texts`. The loss is measured against
    the labels, and against the whole text's probabilities, which have far less variance.
    """
    if len(texts) < _MIN_TEXTS:
        return EarlyExitPolicy()
    model = fit_model()
    batches = prepare_batches(text for text, _ in texts)
    predicted = np.concatenate([_predict_by_policy(model, batch) for batch in batches])
    if model.head.multi_label:
        decisions = predicted > 0.5
    else:
        decisions = predicted.argmax(axis=2, keepdims=True) == np.arange(len(model.classes))

    def compute_losses(truths: Floats) -> Floats:
        """Return each candidate's loss. A wrong label of a multi-label model counts against it."""
        rewards = truths - (0.5 if model.head.multi_label else 0)
        accuracies = (decisions * rewards[:, None]).sum(axis=2).mean(axis=0)
        return np.asarray(accuracies[0] - accuracies[1:])

    expected = compute_losses(predicted[:, 0])
    measured = compute_losses(np.array([truth for _, truth in texts], float))
    is_safe = (expected <= _MAX_ACCURACY_LOSS) & (measured <= 2 * _MAX_ACCURACY_LOSS)
    return _CANDIDATES[is_safe.argmax()] if is_safe.any() else EarlyExitPolicy()


def _predict_by_policy(model: ClassifierModel, batch: PreparedBatch) -> Floats:
    """Return the probabilities for the whole texts, and then those under each candidate policy.

    The shape is (len(batch), 1 + len(_CANDIDATES), class_count).
    """
    tokens, predict_spans = model.terms.get_tokens(batch), partial(model.predict_spans, batch)
    predictions = [
        policy.predict_texts(tokens, predict_spans, model.head.multi_label)
        for policy in (EarlyExitPolicy(), *_CANDIDATES)
    ]
    return np.stack([prediction.probabilities for prediction in predictions], axis=1)
