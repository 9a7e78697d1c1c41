"""Self-training: pseudo-labels for unlabeled texts, predicted from the labeled ones."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import expit, softmax

from newsbayes.numeric.arrays import Mask
from newsbayes.training.data.blocks import Blocks
from newsbayes.training.data.labels import Labels
from newsbayes.training.fitting.logistic import to_log_odds
from newsbayes.training.fitting.regression import compute_log_odds, fit_regression

_INVERSE_TEMPERATURE = 2.0  # unsharpened probabilities would blur the classes with each round
_HINT_LOG_ODDS = 2.5  # added for each time that an unlabeled example names a class
_MIN_PROBABILITY = 0.1


class SelfTraining(NamedTuple):
    """The settings of self-training."""

    rounds: int = 2
    weight: float = 2.0  # the maximum ratio of the pseudo-labels' total weight to the labels'


def add_pseudo_labels(
    blocks: Blocks, labels: Labels, is_unlabeled: Mask, settings: SelfTraining
) -> Labels:
    """Return `labels` with predicted targets and a sample weight for the unlabeled texts."""
    if not is_unlabeled.any():
        return labels
    prior = to_log_odds(labels.compute_priors(), labels.multi_label)
    weight = min(1.0, float(settings.weight * labels.weights.sum() / is_unlabeled.sum()))
    weights = np.where(is_unlabeled, weight, labels.weights).astype(np.float32)
    extended = labels
    for _ in range(settings.rounds):
        regression, block_targets, block_rows = fit_regression(blocks, extended), [], []
        for block in blocks:
            known = labels.targets[block.rows].toarray()
            log_odds = compute_log_odds(regression, block) + prior + _HINT_LOG_ODDS * known
            log_odds *= _INVERSE_TEMPERATURE
            predicted = expit(log_odds) if labels.multi_label else softmax(log_odds, axis=1)
            thresholds = np.minimum(_MIN_PROBABILITY, predicted.max(axis=1, keepdims=True))
            predicted[predicted < thresholds] = 0
            if not labels.multi_label:
                predicted /= predicted.sum(axis=1, keepdims=True)
            targets = np.where(is_unlabeled[block.rows, None], predicted, known)
            block_targets.append(csr_array(targets, dtype=np.float32))
            block_rows.append(block.rows)
        targets = vstack(block_targets, format="csr")[np.concatenate(block_rows).argsort()]
        extended = labels._replace(targets=targets, weights=weights)
    return extended
