"""The test that self-training must pass: a gain on held-out texts, and stable class shares."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.metrics import f1_score

from newsbayes.io.spool import Spool
from newsbayes.numeric.arrays import Ints, Mask
from newsbayes.training.corpus import Example
from newsbayes.training.data.seeds import match_texts, remove_seed_words
from newsbayes.training.evaluation.metrics import Predictions
from newsbayes.training.fitting.seed_weights import compute_text_losses
from newsbayes.training.result import TrainingResult

_SAMPLE_SIZE = 3000
_MIN_TEST_TEXTS, _MAX_WITHHELD_TEXTS = 10, 300
_WITHHELD_STRIDE = 3  # one in this many of the sample's matched texts is withheld
_MIN_T_STATISTIC = 1.65  # one-sided, at the 5% level
_MAX_SHARE_CHANGE = 0.08  # |after - before| / (after + before), averaged over the classes


class _WithheldTexts(NamedTuple):
    """Texts of the pool without their seed words, labeled with those words' class."""

    rows: Ints
    texts: Sequence[str]
    truth: Mask  # shape (text_count, class_count)


class PoolTest:
    """Compares a self-trained model with `supervised`, which was trained without `pool`.

    The test texts are the labeled ones, out of fold. If those are too few, they are texts of the
    pool that have the seed words of one class. Those are withheld from self-training, and the
    models must find their class without the words.
    """

    def __init__(self, supervised: TrainingResult, pool: Spool[Example]) -> None:
        self._supervised, self._pool = supervised, pool
        self._sample_rows = np.random.default_rng(0).permutation(len(pool))[:_SAMPLE_SIZE]
        self._sample = [pool[row].text for row in self._sample_rows]
        has_labels = len(supervised.held_out.rows) >= _MIN_TEST_TEXTS
        self._withheld = None if has_labels else self._withhold_texts()

    def iter_training_texts(self) -> Iterator[Example]:
        """Yield the texts of the pool that self-training may use."""
        withheld_rows = set(self._withheld.rows.tolist() if self._withheld else ())
        return (example for row, example in enumerate(self._pool) if row not in withheld_rows)

    def find_rejection_reason(self, self_trained: TrainingResult) -> str | None:
        """Return why `self_trained` must not replace the supervised model, or None if it may."""
        results = self._supervised, self_trained
        before, after = _align_rows(*map(self._predict_test_texts, results))
        if len(before.rows) < _MIN_TEST_TEXTS:
            return "too few texts have a label or a seed word to test the model's guesses on"
        gains = compute_text_losses(before) - compute_text_losses(after)
        is_significant = gains.mean() * np.sqrt(len(gains)) > _MIN_T_STATISTIC * gains.std(ddof=1)
        if not is_significant or _compute_f1(after) < _compute_f1(before):
            return f"the model's guesses showed no gain on {len(gains):,} held-out texts"
        # Test texts that are not a random sample cannot reveal that a rare class has spread.
        old_shares, new_shares = map(self._count_predictions, results)
        changes = np.abs(new_shares - old_shares) / np.maximum(new_shares + old_shares, 1)
        if changes.mean() > _MAX_SHARE_CHANGE:
            return "the model's guesses changed how common the classes are among them"
        return None

    def _withhold_texts(self) -> _WithheldTexts | None:
        model = self._supervised.fitted.model
        if not (seeds := model.seeds):
            return None
        features = model.terms.features
        truth = match_texts(seeds.words, self._sample, features) @ seeds.membership
        matched = (truth.sum(axis=1) == 1).nonzero()[0]
        indexes = matched[::_WITHHELD_STRIDE][:_MAX_WITHHELD_TEXTS]
        texts = remove_seed_words(seeds.words, (self._sample[i] for i in indexes), features)
        return _WithheldTexts(self._sample_rows[indexes], texts, truth[indexes])

    def _predict_test_texts(self, result: TrainingResult) -> Predictions:
        if not self._withheld:
            return result.held_out
        rows, texts, truth = self._withheld
        probabilities = result.fitted.predict_probabilities(texts)
        return replace(
            result.held_out,
            rows=rows,
            truth=truth,
            probabilities=probabilities,
            is_answered=np.ones(len(rows), bool),
        )

    def _count_predictions(self, result: TrainingResult) -> Ints:
        """Return how many of the sample's texts get each class."""
        probabilities = result.fitted.predict_probabilities(self._sample)
        if result.held_out.multi_label:
            return np.asarray((probabilities > 0.5).sum(axis=0))
        return np.bincount(probabilities.argmax(axis=1), minlength=probabilities.shape[1])


def _align_rows(first: Predictions, second: Predictions) -> Iterator[Predictions]:
    """Yield both predictions, reduced to the texts that they share, in the same order."""
    rows, *selections = np.intersect1d(first.rows, second.rows, return_indices=True)
    for predictions, selection in zip((first, second), selections, strict=True):
        yield replace(
            predictions,
            rows=rows,
            truth=predictions.truth[selection],
            probabilities=predictions.probabilities[selection],
            is_answered=predictions.is_answered[selection],
        )


def _compute_f1(predictions: Predictions) -> float:
    truth, predicted = predictions.truth, predictions.predicted
    return float(f1_score(truth, predicted, average="macro", zero_division=0))
