"""Cross-validation: hyperparameter search, calibration, and out-of-fold probabilities."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from sklearn.preprocessing import normalize

from newsbayes.classify.head import Head
from newsbayes.classify.model import Regression
from newsbayes.classify.weighting import Weighting
from newsbayes.numeric.arrays import Floats, Mask
from newsbayes.training.data.blocks import Block, Blocks
from newsbayes.training.data.folds import FOLD_COUNT, NEVER_HELD_OUT
from newsbayes.training.data.labels import Labels, Supervision
from newsbayes.training.fitting.algorithms import Algorithm
from newsbayes.training.fitting.calibration import HeldOutScores, fit_head
from newsbayes.training.fitting.regression import STEP_BUDGET, compute_log_odds, fit_regression
from newsbayes.training.fitting.self_training import SelfTraining, add_pseudo_labels

FIRST_FOLD = 0
NO_FOLD = FOLD_COUNT  # as `excluded_fold`: fit on every text

# Each fold costs a fit, so only as many are scored as hold this many texts.
_TUNING_TEXTS = 2_500
_MIN_CALIBRATION_TEXTS, _MAX_CALIBRATION_TEXTS = 3_000, 8_000
_CALIBRATION_ENTRIES = 1_500_000  # between those bounds: longer texts, fewer of them
_FOLD_STEP_BUDGET = STEP_BUDGET // 2  # the last epochs hardly change the held-out scores
_MAX_TUNING_WEIGHTS = 10_000_000  # folds × terms × classes that stay in memory during a search


class Trial(NamedTuple):
    """An algorithm, a value of its hyperparameter, and their scores on the tuning folds."""

    algorithm: Algorithm
    value: float
    accuracy: float
    log_loss: float


class CrossValidation:
    """Fits and scores models on the folds of one vectorized corpus, and caches the results."""

    def __init__(
        self,
        blocks: Blocks,
        supervision: Supervision,
        weighting: Weighting,
        has_regression: bool,
        self_training: SelfTraining,
    ) -> None:
        self.blocks, self.weighting, self._has_regression = blocks, weighting, has_regression
        self._labels, self._folds, is_scored, self._is_unlabeled = supervision
        self._self_training = self_training
        self._scored_folds = np.where(is_scored, self._folds, NEVER_HELD_OUT)
        self._get_labels = cache(self._build_labels)
        self._get_seen_terms = cache(self._find_seen_terms)
        self._get_regression_scores = cache(self._score_regression)
        self._scores: dict[tuple[str, float, int], Floats] = {}
        self._estimators: dict[tuple[str, int], Any] = {}  # of the latest search's folds
        self._first_regression: Regression | None = None

    def search_grid(self, algorithm: Algorithm) -> Trial:
        """Return the trial of `algorithm.grid` with the lowest out-of-fold log loss."""
        weight_count = next(iter(self.blocks)).terms.shape[1] * self._labels.targets.shape[1]
        folds = self._select_folds(_TUNING_TEXTS)[: max(_MAX_TUNING_WEIGHTS // weight_count, 1)]
        self._estimators = {(algorithm.name, fold): None for fold in folds}

        @cache
        def run_trial(index: int) -> Trial:
            value = algorithm.grid[index]
            held_out = self.score_folds(algorithm, value, folds)
            held_out = held_out.select_texts(slice(_MAX_CALIBRATION_TEXTS))
            probabilities = held_out.compute_probabilities(self.fit_head(algorithm, held_out))
            targets, text_count = self._get_targets(held_out), max(len(held_out.rows), 1)
            negatives = 1 - probabilities if self._labels.multi_label else 1
            loss = -np.log(np.where(targets, probabilities, negatives) + 1e-12).sum()
            hit_count = targets[np.arange(len(targets)), probabilities.argmax(axis=1)].sum()
            return Trial(algorithm, value, float(hit_count / text_count), float(loss / text_count))

        best = _find_local_minimum(lambda index: run_trial(index).log_loss, len(algorithm.grid))
        return run_trial(best)

    def select_calibration_folds(self) -> range:
        """Return the first folds that hold enough texts to fit and evaluate a head."""
        terms = next(iter(self.blocks)).terms
        text_count = _CALIBRATION_ENTRIES * terms.shape[0] // max(terms.nnz, 1)
        return self._select_folds(
            min(max(text_count, _MIN_CALIBRATION_TEXTS), _MAX_CALIBRATION_TEXTS)
        )

    def score_folds(self, algorithm: Algorithm, value: float, folds: range) -> HeldOutScores:
        """Score the texts of each fold with a fit on the others. The result is shuffled."""
        parts = [self._score_fold(algorithm, value, fold) for fold in folds]
        held_out = HeldOutScores._make(map(np.concatenate, zip(*parts, strict=True)))
        return held_out.select_texts(np.random.default_rng(0).permutation(len(held_out.rows)))

    def fit_head(self, algorithm: Algorithm, held_out: HeldOutScores) -> Head:
        """Fit a head to the first texts of `held_out`."""
        held_out = held_out.select_texts(slice(_MAX_CALIBRATION_TEXTS))
        return fit_head(
            held_out,
            self._get_targets(held_out),
            self._labels.compute_priors(),
            multi_label=self._labels.multi_label,
            has_regression=self._has_regression,
            mixing_penalty=algorithm.mixing_penalty,
        )

    def predict_out_of_fold(self, algorithm: Algorithm, held_out: HeldOutScores) -> Floats:
        """Return probabilities of shape (text_count, class_count), by heads fitted out of fold."""
        probabilities = np.empty(held_out.regression.shape, np.float32)
        folds = self._folds[held_out.rows]
        if len(np.unique(folds)) < 3:  # split again, so that each head gets most of the texts
            folds = np.arange(len(folds)) % FOLD_COUNT
        for fold in np.unique(folds):
            is_in_fold = folds == fold
            head = self.fit_head(algorithm, held_out.select_texts(~is_in_fold))
            probabilities[is_in_fold] = held_out.select_texts(is_in_fold).compute_probabilities(
                head
            )
        return probabilities

    def fit_estimator(self, algorithm: Algorithm, value: float, excluded_fold: int) -> Any:
        """Fit the scikit-learn estimator on every fold except `excluded_fold`."""
        key, labels = (algorithm.name, excluded_fold), self._get_labels(excluded_fold)
        if (estimator := self._estimators.get(key)) is None:
            estimator = algorithm.fit_estimator(self.blocks, labels, value)
        elif getattr(estimator, algorithm.parameter) != value:
            estimator = algorithm.refit_estimator(estimator, self.blocks, labels, value)
        if key in self._estimators:
            self._estimators[key] = estimator
        return estimator

    def fit_regression(self, excluded_fold: int) -> Regression | None:
        """Fit the regression, if the model has one, on every fold except `excluded_fold`."""
        if not self._has_regression:
            return None
        if excluded_fold == FIRST_FOLD and self._first_regression:
            return self._first_regression
        # Raw counts have no common scale, which a single learning rate would need.
        with_terms = self.weighting == "tfidf"
        labels = self._get_labels(excluded_fold)
        step_budget = STEP_BUDGET if excluded_fold == NO_FOLD else _FOLD_STEP_BUDGET
        regression = fit_regression(self.blocks, labels, with_terms, step_budget)
        if excluded_fold == FIRST_FOLD:  # early exit is tuned on this fold
            self._first_regression = regression
        return regression

    def release_models(self) -> None:
        """Free the memory of the cached estimators and regression."""
        self._estimators, self._first_regression = {}, None

    def _select_folds(self, text_count: int) -> range:
        """Return the first folds that together hold `text_count` texts, or all folds."""
        fold_size = int(np.count_nonzero(self._scored_folds == FIRST_FOLD)) or 1
        return range(FOLD_COUNT)[: math.ceil(text_count / fold_size)]

    def _build_labels(self, excluded_fold: int) -> Labels:
        is_included = self._folds != excluded_fold
        labels = self._labels._replace(weights=self._labels.weights * is_included)
        is_unlabeled = self._is_unlabeled & is_included
        return add_pseudo_labels(self.blocks, labels, is_unlabeled, self._self_training)

    def _score_fold(self, algorithm: Algorithm, value: float, fold: int) -> HeldOutScores:
        held_out = self._get_regression_scores(fold)
        if not len(held_out.rows):
            return held_out
        if (key := (algorithm.name, value, fold)) not in self._scores:
            scorer = algorithm.export_scorer(self.fit_estimator(algorithm, value, fold))
            scores = np.vstack(
                [block.terms @ scorer.weights for block in self._iter_held_out(fold)]
            )
            self._scores[key] = (scores + scorer.intercept).astype(np.float32)
        return held_out._replace(scores=self._scores[key])

    def _score_regression(self, fold: int) -> HeldOutScores:
        """Return the fields that do not depend on the algorithm, with zeros for `scores`."""
        size, class_count = (
            np.count_nonzero(self._scored_folds == fold),
            self._labels.targets.shape[1],
        )
        held_out = HeldOutScores(
            rows=np.empty(size, int),
            scores=np.zeros((size, class_count + self._labels.multi_label), np.float32),
            regression=np.zeros((size, class_count), np.float32),
            masses=np.empty(size),
            is_answered=np.empty(size, bool),
        )
        regression, end = self.fit_regression(fold) if size else None, 0
        for block in self._iter_held_out(fold):
            span = slice(end, end := end + len(block.rows))
            held_out.rows[span], held_out.masses[span] = block.rows, block.terms.sum(axis=1)
            held_out.is_answered[span] = (held_out.masses[span] > 0) | block.embeddings.any(axis=1)
            if regression:
                held_out.regression[span] = compute_log_odds(regression, block)
        return held_out

    def _iter_held_out(self, fold: int) -> Iterator[Block]:
        """Yield the scored texts of `fold`, without the terms that no other fold has.

        The service would not find such terms in the vocabulary either.
        """
        for rows, terms, embeddings in self.blocks:
            indexes = (self._scored_folds[rows] == fold).nonzero()[0]
            if len(indexes):
                fold_terms = terms[indexes]
                fold_terms.data *= self._get_seen_terms(fold)[fold_terms.indices]
                if self.weighting == "tfidf":
                    fold_terms = normalize(fold_terms, copy=False)
                yield Block(rows[indexes], fold_terms, embeddings[indexes])

    def _find_seen_terms(self, excluded_fold: int) -> Mask:
        is_included = (self._folds != excluded_fold).astype(np.float32)
        return np.asarray(sum(is_included[rows] @ terms for rows, terms, _ in self.blocks)) > 0

    def _get_targets(self, held_out: HeldOutScores) -> Floats:
        return np.asarray(self._labels.targets[held_out.rows].toarray())


def _find_local_minimum(compute_loss: Callable[[int], float], size: int) -> int:
    """Return the index in range(size) at which a descent from the middle stops."""
    best = size // 2
    for step in (-1, 1):
        while 0 <= best + step < size and compute_loss(best + step) < compute_loss(best):
            best += step
    return best
