"""Estimates each class's precision and recall from labels that are not a simple random sample.

For one class, the texts are divided into strata by their rank in out-of-sample probability. The
strata double in size with their distance from the decision boundary. Labeled texts are counted
exactly, however they were chosen. The class's rate among the unlabeled texts of each stratum is
inferred only from texts that were drawn at random, weighted by their inverse probability.

A few hundred labels cannot bound a rare class's rate in the largest strata. The prior supplies
that bound: the rate never rises from one stratum to the next less probable one.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from newsbayes.numeric.arrays import Floats, Ints, Mask

_MIN_STRATUM_SIZE = 4
_MEAN_LOG_ODDS_STEP = 1.5  # of the exponential prior on the decrease between adjacent strata
_LOG_ODDS_GRID = np.linspace(-24, 24, 193)
_DRAW_COUNT = 2000
_QUANTILES = (0.025, 0.5, 0.975)


class Interval(NamedTuple):
    """A posterior median with its 95% interval."""

    lower: float
    median: float
    upper: float


class ClassEstimate(NamedTuple):
    """The expected scores of one class on new texts from the pool's source."""

    precision: Interval
    recall: Interval


def assign_strata(probabilities: Floats, is_predicted: Mask) -> Ints:
    """Return each text's stratum for one class. Stratum 0 has the most probable texts.

    No stratum is empty, or has both predicted and other texts. All shapes are (text_count,).
    """
    ranks = np.lexsort((-probabilities, ~is_predicted)).argsort()
    predicted_count = int(is_predicted.sum())
    base_size = max(min(predicted_count, len(ranks) - predicted_count) / 3, _MIN_STRATUM_SIZE)
    offsets = ranks - predicted_count + 0.5
    levels = np.sign(offsets) * np.ceil(np.log2(1 + np.abs(offsets) / base_size))
    return np.unique_inverse(levels).inverse_indices


def compute_sampling_probabilities(
    probabilities: Floats, is_predicted: Mask, is_unlabeled: Mask
) -> Floats:
    """Return a distribution over the unlabeled texts that is uniform over classes and strata.

    The first two arguments have the shape (text_count, class_count). The third and the result
    have the shape (text_count,).
    """
    weights = np.zeros(len(probabilities))
    for class_probabilities, class_predictions in zip(probabilities.T, is_predicted.T, strict=True):
        strata = assign_strata(class_probabilities, class_predictions)[is_unlabeled]
        weights[is_unlabeled] += 1 / np.bincount(strata)[strata]
    return weights / (weights.sum() or 1)


def estimate_class(
    probabilities: Floats,
    is_predicted: Mask,
    is_labeled: Mask,
    is_positive: Mask,
    sampling_weights: Floats,
) -> ClassEstimate:
    """Estimate one class's scores. Every argument has the shape (text_count,).

    Args:
        probabilities: From a model that was not trained on the text.
        is_predicted: Whether that model assigns the class.
        is_labeled: Whether the text has been labeled.
        is_positive: Whether its label includes the class.
        sampling_weights: The inverse sampling probability of a labeled text that was drawn at
            random, and 0 for any other text.
    """
    rng = np.random.default_rng(0)
    strata = assign_strata(probabilities, is_predicted)

    def sum_by_stratum(values: Floats | Mask) -> Floats:
        return np.bincount(strata, values).astype(float)

    # Scale the weights so that they add up to Kish's effective sample size in each stratum.
    scales = sum_by_stratum(sampling_weights) / sum_by_stratum(sampling_weights**2).clip(1e-300)
    positive_counts = scales * sum_by_stratum(sampling_weights * is_positive)
    negative_counts = scales * sum_by_stratum(sampling_weights * ~is_positive)
    is_predicted_stratum = sum_by_stratum(is_predicted) > 0
    # The two strata at the decision boundary get the Jeffreys prior.
    boundary = is_predicted_stratum.sum()
    prior_counts = 0.5 * np.isin(np.arange(len(scales)), (boundary - 1, boundary))
    rates = _sample_rates(positive_counts + prior_counts, negative_counts + prior_counts, rng)

    unlabeled_counts = sum_by_stratum(~is_labeled).astype(int)
    totals = sum_by_stratum(is_positive) + rng.binomial(unlabeled_counts, rates)
    true_positives = totals[:, is_predicted_stratum].sum(axis=1)
    false_positives = is_predicted.sum() - true_positives
    false_negatives = totals[:, ~is_predicted_stratum].sum(axis=1)

    def compute_interval(errors: Floats, is_observed_error: Mask) -> Interval:
        # The pool is itself a sample of the source, which the beta distribution accounts for.
        draws = rng.beta(true_positives + 0.5, errors + 0.5)
        lower, median, upper = np.quantile(draws, _QUANTILES).tolist()
        # As in the Jeffreys interval, a score of 0 or 1 stays possible until a label refutes it.
        has_hit = (is_positive & is_predicted).any()
        return Interval(
            lower if has_hit else 0.0, median, upper if is_observed_error.any() else 1.0
        )

    return ClassEstimate(
        precision=compute_interval(false_positives, is_predicted & is_labeled & ~is_positive),
        recall=compute_interval(false_negatives, ~is_predicted & is_positive),
    )


def _sample_rates(
    positive_counts: Floats, negative_counts: Floats, rng: np.random.Generator
) -> Floats:
    """Return posterior draws of the strata's rates, of shape (draw_count, stratum_count).

    The log-odds form a Markov chain on a grid, so forward filtering and backward sampling is exact.
    """
    steps = _LOG_ODDS_GRID[:, None] - _LOG_ODDS_GRID
    transitions = (steps >= 0) * np.exp(-np.abs(steps) / _MEAN_LOG_ODDS_STEP)
    filtered: list[Floats] = []
    for positive_count, negative_count in zip(positive_counts, negative_counts, strict=True):
        log_density = positive_count * log_expit(_LOG_ODDS_GRID)
        log_density += negative_count * log_expit(-_LOG_ODDS_GRID)
        if filtered:
            log_density += np.log((filtered[-1] @ transitions).clip(1e-300))
        filtered.append(np.exp(log_density - log_density.max()))
    draws: list[Ints] = []
    for density in reversed(filtered):
        conditional = density * transitions.T[draws[-1]] if draws else density[None]
        cumulative = conditional.cumsum(axis=1)
        draws.append((cumulative < rng.random((_DRAW_COUNT, 1)) * cumulative[:, -1:]).sum(axis=1))
    return np.asarray(expit(_LOG_ODDS_GRID[np.array(draws[::-1]).T]))
