"""The calibration head, which converts a classifier's scores to probabilities."""

from typing import NamedTuple

import numpy as np

from newsbayes.numeric.arrays import Floats
from newsbayes.numeric.jit import jit_in_place

# The masses at which a scale is fitted. Between them it is interpolated linearly.
KNOTS = 2 ** (np.arange(25) / 2)


class Head(NamedTuple):
    """log-odds = scale(mass) * scores @ mixing + regression_weight * regression + bias.

    Naive Bayes assumes that terms are independent, so its overconfidence grows with a text's
    length. `scales` compensates by the text's mass, which is the sum of its term weights. `mixing`
    corrects for classes that the scorer confuses, and `bias` is the log prior.
    """

    scales: Floats  # shape (len(KNOTS),)
    mixing: Floats  # shape (score_count, class_count)
    bias: Floats  # shape (class_count,)
    priors: Floats  # shape (class_count,); the probabilities for a text with no known term
    regression_weight: float = 0.0
    multi_label: bool = False


@jit_in_place
def compute_log_odds(
    head: Head, scores: Floats, regression: Floats, mass: float, log_odds: Floats
) -> None:
    """Write what one text adds to each class's bias to `log_odds`."""
    knot = 0
    while knot < len(KNOTS) - 2 and mass > KNOTS[knot + 1]:
        knot += 1
    fraction = min(max((mass - KNOTS[knot]) / (KNOTS[knot + 1] - KNOTS[knot]), 0.0), 1.0)
    scale = (1 - fraction) * head.scales[knot] + fraction * head.scales[knot + 1]
    for label in range(len(log_odds)):
        log_odds[label] = head.regression_weight * regression[label]
    for source in range(len(scores)):
        score, mixing = scale * scores[source], head.mixing[source]
        for label in range(len(log_odds)):
            log_odds[label] += score * mixing[label]


@jit_in_place
def compute_probabilities(
    head: Head, scores: Floats, regression: Floats, mass: float, probabilities: Floats
) -> None:
    """Write one text's `probabilities`: a softmax, or a sigmoid per class if multi-label."""
    compute_log_odds(head, scores, regression, mass, probabilities)
    max_log_odds, total = -np.inf, 0.0
    for label in range(len(probabilities)):
        probabilities[label] += head.bias[label]
        max_log_odds = max(max_log_odds, probabilities[label])
    if head.multi_label:
        for label in range(len(probabilities)):
            probabilities[label] = 1 / (1 + np.exp(-probabilities[label]))
        return
    for label in range(len(probabilities)):
        probabilities[label] = np.exp(probabilities[label] - max_log_odds)
        total += probabilities[label]
    for label in range(len(probabilities)):
        probabilities[label] /= total
