"""Estimates of how much a seed word's occurrence says about a text's class."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array
from scipy.special import expit

from newsbayes.classify.seeds import SeedWeights
from newsbayes.numeric.arrays import Floats, Mask
from newsbayes.training.evaluation.metrics import Predictions

# A Gaussian prior on the log-odds that a match adds in a model without a background class.
# Its mean is low because such a model has already counted the word as a term.
_PRIOR_MATCH_WEIGHT, _MATCH_PENALTY, _MAX_MATCH_WEIGHT = 0.25, 2.0, 8.0

ANCHOR_PRECISION = 0.95
_MIN_PRECISION, _MAX_PRECISION = 0.05, 0.85  # of one word that is not its class's first
_MIN_ANCHORS = 5
# Context similarity is 0 for the pool's average text and 1 for the average anchor.
_PRIOR_SIMILARITY, _NEUTRAL_SIMILARITY, _SIMILARITY_SLOPE = 0.6, 0.38, 10
_MIN_COOCCURRENCES = 2


def fit_match_weight(
    seeds: SeedWeights, held_out: Predictions, matches: Mask
) -> tuple[SeedWeights, Predictions]:
    """Fit one weight for all classes' matches. Return it, and `held_out` with it applied.

    `matches` has the shape (len(held_out.rows), word_count).
    """

    def apply_weight(weight: float) -> tuple[SeedWeights, Floats]:
        weighted = replace(seeds, class_weights=(float(weight),) * len(seeds.class_weights))
        probabilities = held_out.probabilities.astype(float)
        return weighted, weighted.adjust_probabilities(probabilities, matches, held_out.multi_label)

    def compute_loss(weight: float) -> float:
        losses = compute_text_losses(replace(held_out, probabilities=apply_weight(weight)[1]))
        return float(losses.sum()) + _MATCH_PENALTY / 2 * (weight - _PRIOR_MATCH_WEIGHT) ** 2

    best = minimize_scalar(compute_loss, bounds=(0, _MAX_MATCH_WEIGHT), options={"xatol": 0.01})
    weighted, probabilities = apply_weight(best.x)
    is_answered = held_out.is_answered | matches.any(axis=1)
    return weighted, replace(held_out, probabilities=probabilities, is_answered=is_answered)


def compute_text_losses(predictions: Predictions) -> Floats:
    """Return each text's log loss, of shape (text_count,)."""
    negatives = 1 - predictions.probabilities if predictions.multi_label else 1
    likelihoods = np.where(predictions.truth, predictions.probabilities, negatives)
    return np.asarray(-np.log(likelihoods + 1e-12).sum(axis=1))


def find_anchors(matches: Mask) -> Mask:
    """Return which texts have the first word of a class, or two. `matches` has only its words."""
    return np.asarray(matches[:, :1].any(axis=1) | (matches.sum(axis=1) > 1))


def estimate_precisions(matches: Mask, contexts: csr_array, pool_mean: Floats) -> Floats:
    """Estimate without labels how often each of one class's words is right when it occurs alone.

    A word such as 整改 accompanies the first word, 约谈, but also occurs in texts that do not
    resemble the anchors. It gets a low precision. A word that does not accompany the first one is
    an alternative to it, and may have contexts of its own.

    Args:
        matches: The class's words in the pool's texts, of shape (text_count, word_count).
        contexts: The term vectors of those texts without the words, (text_count, term_count).
        pool_mean: The pool's average term vector, of shape (term_count,).
    """
    is_anchor = find_anchors(matches)
    precisions = np.full(matches.shape[1], _MAX_PRECISION)
    if (anchor_count := int(is_anchor.sum())) < _MIN_ANCHORS:
        return precisions
    anchors = contexts[is_anchor]
    total = anchors.sum(axis=0)
    # The mean over pairs of different anchors.
    cohesion = (total @ total - anchors.power(2).sum()) / anchor_count / (anchor_count - 1)
    baseline = total @ pool_mean / anchor_count
    if cohesion <= baseline:
        return precisions
    similarities = (contexts @ total / anchor_count - baseline) / (cohesion - baseline)
    is_alone = matches & ~is_anchor[:, None]
    means = (similarities @ is_alone + _PRIOR_SIMILARITY) / (is_alone.sum(axis=0) + 1)
    estimates = expit(_SIMILARITY_SLOPE * (means - _NEUTRAL_SIMILARITY))
    is_companion = matches[matches[:, 0]].sum(axis=0) >= _MIN_COOCCURRENCES
    return np.where(is_companion, estimates.clip(_MIN_PRECISION, _MAX_PRECISION), precisions)
