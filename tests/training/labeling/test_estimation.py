"""The estimates of precision and recall, on synthetic pools whose true scores are known."""

import numpy as np
import pytest
from scipy.special import expit

from newsbayes.training.labeling.estimation import compute_sampling_probabilities, estimate_class

TEXT_COUNT = 4000


def simulate_session(seed, sample_count, bias=0.0):
    """Return the arguments of `estimate_class`, and which texts belong to the class.

    A positive `bias` makes the model overconfident, and a negative one makes it miss texts.
    """
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(-8, 4, TEXT_COUNT)
    truth, probabilities = rng.random(TEXT_COUNT) < expit(log_odds), expit(log_odds + bias)
    is_predicted = probabilities > 0.5
    is_labeled = np.zeros(TEXT_COUNT, bool)
    is_labeled[np.abs(probabilities - 0.5).argsort()[:20]] = True
    distribution = compute_sampling_probabilities(
        probabilities[:, None], is_predicted[:, None], ~is_labeled
    )
    assert not distribution[is_labeled].any() and distribution[~is_labeled].all()
    sampled = rng.choice(TEXT_COUNT, sample_count, replace=False, p=distribution)
    weights = np.zeros(TEXT_COUNT)
    is_labeled[sampled], weights[sampled] = True, 1 / distribution[sampled]
    return (probabilities, is_predicted, is_labeled, truth & is_labeled, weights), truth


@pytest.mark.slow
@pytest.mark.parametrize("bias", [-2, 0, 3])
def test_intervals_cover_the_true_scores(bias):
    covered, widths = [], []
    for seed in range(20):
        arguments, truth = simulate_session(seed, 100, bias)
        hit_count = (truth & arguments[1]).sum()
        scores = hit_count / arguments[1].sum(), hit_count / truth.sum()
        for interval, score in zip(estimate_class(*arguments), scores, strict=True):
            covered.append(interval.lower <= score <= interval.upper)
            widths.append(interval.upper - interval.lower)
    assert np.mean(covered) >= 0.9
    assert np.mean(widths) < 0.5


def test_intervals_narrow_with_more_labels():
    few, many = (estimate_class(*simulate_session(0, count)[0]) for count in (10, 500))
    for wide, narrow in zip(few, many, strict=True):
        assert narrow.upper - narrow.lower < 0.7 * (wide.upper - wide.lower)


def test_texts_found_by_search_are_not_treated_as_a_random_sample():
    (probabilities, is_predicted, is_labeled, _, weights), truth = simulate_session(0, 100)
    is_labeled |= truth & ~is_predicted  # the user finds every text that the model missed
    estimate = estimate_class(probabilities, is_predicted, is_labeled, truth & is_labeled, weights)
    assert (
        estimate.recall.lower < (truth & is_predicted).sum() / truth.sum() < estimate.recall.upper
    )


@pytest.mark.parametrize("is_predicted", [False, True])
def test_class_without_evidence_gets_a_wide_interval(is_predicted):
    zeros = np.zeros(50)
    estimate = estimate_class(zeros, np.full(50, is_predicted), zeros > 0, zeros > 0, zeros)
    assert estimate.precision.upper - estimate.precision.lower > 0.8
