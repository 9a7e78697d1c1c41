"""A watch list: a logistic regression for each rare class against everything else.

Its inputs are the terms, the embedding and the seed matches. It is fitted to the labeled texts, and
to the pool with targets from the seed matches. The pool sets each class's prior, so the labeled
texts need not be a random sample. Naive Bayes takes no part, since it would count their terms as
if they were one.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack, vstack
from scipy.special import expit, softmax
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from newsbayes.classify.head import KNOTS, Head
from newsbayes.classify.model import Regression
from newsbayes.classify.naive_bayes import Linear
from newsbayes.classify.seeds import SeedWeights
from newsbayes.numeric.arrays import Floats, Ints, Mask, as_read_only
from newsbayes.training.fitting.fitted_model import fit_whitening
from newsbayes.training.fitting.seed_weights import (
    ANCHOR_PRECISION,
    estimate_precisions,
    find_anchors,
)

ALGORITHM = "logistic-regression"
ESTIMATOR = LogisticRegression(alpha=1.0, solver="newton-cg", tol=1e-3)

# An input with a larger scale is penalized less. Term vectors have a norm of 1.
_EMBEDDING_SCALE, _MATCH_SCALE = 1.5, 1.5
_SEED_TERM_SCALE = 4.0  # synonyms often share a character with a seed word, as 裁掉 does with 裁员
# Sample weights, relative to one unlabeled text without a match. Such a text is only assumed to be
# negative, and the others outweigh it so that the class's texts without seed words can be found.
_POSITIVE_LABEL_WEIGHT, _NEGATIVE_LABEL_WEIGHT = 120.0, 15.0
_NEGATIVES_FOR_FULL_WEIGHT, _MIN_FRACTION = 3000, 0.02  # of _POSITIVE_LABEL_WEIGHT
_MATCH_WEIGHT = 4.0
_NEIGHBOR_WEIGHT = 0.03  # a text that resembles the class but has no match
_SEED_WEIGHT = 2.0  # a seed word as a text, which brings in its word vector
_MATCH_ONLY_WEIGHT = 20.0  # a match and no other input, so a seed counts even if no text has it
_EMPTY_TEXT_WEIGHT = 100.0  # no input at all, which is everything else even without a pool
_MAX_MATCHED_WEIGHT = 300  # a class's pool is scaled down to this, so that labels still count

_MIN_NEIGHBOR_SIMILARITY = 0.3  # 0 is the pool's average text, and 1 the class's average text
_DISTANT_TEXT_COUNT = 500  # the size of the sample that represents the other unlabeled texts
_MIN_POSITIVES_WITHOUT_POOL = 5
_PRECISION_PRIOR_COUNT = 3  # an estimate without labels counts as this many labels


class WatchListModel(NamedTuple):
    """The fitted parts of a `ClassifierModel`."""

    scorer: Linear
    regression: Regression | None
    head: Head
    seeds: SeedWeights


class _ClassWeights(NamedTuple):
    """One class's log-odds against everything else."""

    terms: Floats  # shape (term_count,)
    embedding: Floats  # shape (dimension_count,)
    any_word: float
    words: Floats  # one for each of the class's seed words
    intercept: float


@dataclass(frozen=True, kw_only=True)
class WatchListData:
    """The vectors of all texts: labeled texts, seed examples, and the sample of the pool."""

    seeds: SeedWeights
    terms: csr_array  # shape (text_count, term_count)
    embeddings: Floats  # shape (text_count, dimension_count)
    contexts: csr_array  # like `terms`, but without the seed words, and empty if there are none
    matches: Mask  # shape (text_count, word_count)
    truth: Mask  # shape (text_count, class_count)
    is_labeled: Mask
    is_seed: Mask
    pool_weights: Floats  # how many texts of the pool each text represents; 0 if it is not in it
    multi_label: bool

    def fit_model(self, is_included: Mask) -> WatchListModel:
        """Fit every class to the texts in `is_included`."""
        seeds, class_count = self.seeds, self.truth.shape[1]
        term_weights = np.zeros((self.terms.shape[1], class_count), np.float32)
        embedding = np.zeros((self.embeddings.shape[1], class_count), np.float32)
        class_weights, bias = np.zeros((2, class_count))
        word_weights = np.zeros(len(seeds.words))
        for label in range(class_count):
            if label != seeds.background:
                weights = self._fit_ensemble(label, is_included)
                term_weights[:, label], embedding[:, label] = weights.terms, weights.embedding
                class_weights[label], bias[label] = weights.any_word, weights.intercept
                word_weights[seeds.membership[:, label]] = weights.words
        priors = expit(bias) if self.multi_label else softmax(bias)
        head = Head(np.ones(len(KNOTS)), np.eye(class_count), bias, priors, 1.0, self.multi_label)
        no_terms = Linear(as_read_only(np.zeros_like(term_weights)), np.zeros(class_count))
        return WatchListModel(
            Linear(as_read_only(term_weights), np.zeros(class_count)),
            Regression(no_terms, as_read_only(embedding)) if len(embedding) else None,
            head,
            replace(
                seeds,
                word_weights=tuple(word_weights.tolist()),
                class_weights=tuple(class_weights.tolist()),
            ),
        )

    def predict_rows(self, model: WatchListModel, rows: Ints) -> Floats:
        """Return the probabilities of the texts at `rows`, of shape (len(rows), class_count)."""
        log_odds = self.terms[rows] @ model.scorer.weights + model.head.bias
        if model.regression:
            log_odds += self.embeddings[rows] @ model.regression.embedding
        probabilities = expit(log_odds) if self.multi_label else softmax(log_odds, axis=1)
        return model.seeds.adjust_probabilities(probabilities, self.matches[rows], self.multi_label)

    def estimate_precisions(self, label: int, is_included: Mask) -> Floats:
        """Estimate how often each seed word of class `label` is right when it occurs alone."""
        matches = self.matches[:, self.seeds.membership[:, label]]
        rows = (is_included & (self.pool_weights > 0) & matches.any(axis=1)).nonzero()[0]
        priors = estimate_precisions(matches[rows], self.contexts[rows], self._pool_mean)
        is_alone = matches & (is_included & self.is_labeled & ~find_anchors(matches))[:, None]
        hit_counts = is_alone[self.truth[:, label]].sum(axis=0) + _PRECISION_PRIOR_COUNT * priors
        return np.asarray(hit_counts / (is_alone.sum(axis=0) + _PRECISION_PRIOR_COUNT))

    def _fit_ensemble(self, label: int, is_included: Mask) -> _ClassWeights:
        """Average the fits with and without the pool, if the class has labeled texts.

        The pool's negatives include paraphrases of the class. This limits the harm that they do.
        """
        weights = self._fit_class(label, is_included)
        is_pool = self.pool_weights > 0
        positive_count = (is_included & self.is_labeled & self.truth[:, label]).sum()
        if positive_count < _MIN_POSITIVES_WITHOUT_POOL or not is_pool.any():
            return weights
        without_pool = self._fit_class(label, is_included & ~is_pool)
        pairs = zip(weights, without_pool, strict=True)
        return _ClassWeights._make(np.mean(np.array(pair), axis=0) for pair in pairs)

    def _fit_class(self, label: int, is_included: Mask) -> _ClassWeights:
        matches = self.matches[:, self.seeds.membership[:, label]]
        precisions = self.estimate_precisions(label, is_included)
        targets = np.where(find_anchors(matches), ANCHOR_PRECISION, matches @ precisions)
        targets = np.where(self.is_labeled | self.is_seed, self.truth[:, label], targets)
        weights = self._compute_sample_weights(targets, matches.any(axis=1), is_included)
        rows = weights.nonzero()[0]
        # One more sample has no input at all, and one for each seed word has only its match.
        word_count, terms = matches.shape[1], self.terms[rows]
        matches = np.vstack([matches[rows], np.eye(word_count + 1, word_count, -1, dtype=bool)])
        targets = np.concatenate([targets[rows], [0], precisions])
        weights = np.concatenate(
            [weights[rows], [_EMPTY_TEXT_WEIGHT], [_MATCH_ONLY_WEIGHT] * word_count]
        )

        # Most terms occur in one unlabeled text only. Omitting them halves the time.
        term_counts = np.where(self.pool_weights[rows] > 0, 1, 2) @ terms.astype(bool)
        columns = (term_counts > 1).nonzero()[0]
        term_scales = np.where(self._find_seed_terms(label)[columns], _SEED_TERM_SCALE, 1)
        scaled_terms = terms[:, columns] * term_scales
        vectors = hstack([scaled_terms, csr_array(_EMBEDDING_SCALE * self.embeddings[rows])])
        indicators = _MATCH_SCALE * np.column_stack([matches.any(axis=1), matches])
        padding = csr_array((word_count + 1, vectors.shape[1]))
        inputs = hstack([vstack([vectors, padding]), csr_array(indicators)], format="csr")
        coefficients, intercept = _fit_soft_targets(inputs, targets, weights)

        used_terms, embedding, by_match = np.split(coefficients, [len(columns), vectors.shape[1]])
        term_weights, by_match = np.zeros(terms.shape[1]), _MATCH_SCALE * by_match
        term_weights[columns] = used_terms * term_scales
        embedding = _EMBEDDING_SCALE * embedding
        return _ClassWeights(term_weights, embedding, by_match[0], by_match[1:], intercept)

    def _find_seed_terms(self, label: int) -> Mask:
        """Return which terms occur in the seed words of class `label`, of shape (term_count,)."""
        return np.asarray((self.is_seed & self.truth[:, label]) @ self.terms > 0)

    def _compute_sample_weights(
        self, targets: Floats, has_match: Mask, is_included: Mask
    ) -> Floats:
        """Return each text's weight in the fit of one class. Most distant texts get 0."""
        weights = self.pool_weights * is_included
        weights *= min(1, _MAX_MATCHED_WEIGHT / max(float(weights @ has_match), 1))
        if weights.any():
            members = targets * is_included * (self.is_labeled | has_match)
            scores = self._whitened_embeddings @ (members @ self._whitened_embeddings)
            is_neighbor = scores * members.sum() > _MIN_NEIGHBOR_SIMILARITY * (scores @ members)
            weights[is_neighbor & ~has_match] *= _NEIGHBOR_WEIGHT
            distant = ((weights > 0) & ~is_neighbor & ~has_match).nonzero()[0]
            if len(distant) > _DISTANT_TEXT_COUNT:
                dropped = np.random.default_rng(0).permutation(distant)[_DISTANT_TEXT_COUNT:]
                weights[distant] *= len(distant) / _DISTANT_TEXT_COUNT
                weights[dropped] = 0
        weights[has_match] *= _MATCH_WEIGHT
        weights[self.is_seed] = _SEED_WEIGHT
        weights[self.is_labeled] = _NEGATIVE_LABEL_WEIGHT
        weights *= is_included
        # Without enough negatives, heavy positives would make any ordinary text probable.
        is_positive = self.is_labeled & is_included & (targets > 0)
        negative_count = is_included @ (self.pool_weights + self.is_labeled * (targets == 0))
        fraction = min(max(negative_count / _NEGATIVES_FOR_FULL_WEIGHT, _MIN_FRACTION), 1)
        weights[is_positive] = fraction * _POSITIVE_LABEL_WEIGHT
        return np.asarray(weights)

    @cached_property
    def _pool_mean(self) -> Floats:
        return np.asarray(self.pool_weights @ self.terms / max(self.pool_weights.sum(), 1))

    @cached_property
    def _whitened_embeddings(self) -> Floats:
        if not (whitening := fit_whitening(self.embeddings[self.pool_weights > 0])):
            return self.embeddings
        return np.asarray((self.embeddings - whitening.center) @ whitening.matrix)


def _fit_soft_targets(inputs: csr_array, targets: Floats, weights: Floats) -> tuple[Floats, float]:
    """Return the coefficients and intercept. A fractional target is a sample of each class."""
    by_class = np.stack([weights * (1 - targets), weights * targets])
    y, rows = by_class.nonzero()
    if not y.any():  # a class without seed words, whose few labeled texts are all held out
        return np.zeros(inputs.shape[1]), -np.log(weights.sum())
    estimator = clone(ESTIMATOR).fit(inputs[rows], y, by_class[y, rows])
    return estimator.coef_[0], float(estimator.intercept_[0])
