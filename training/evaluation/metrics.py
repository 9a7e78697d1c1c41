"""Classification metrics: accuracy, per-class scores and calibration error."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support

from newsbayes.numeric.arrays import Floats, Ints, Mask

_BIN_COUNT = 10
# Lower multi-label probabilities are so numerous that they would hide any miscalibration.
_MIN_BINNED_PROBABILITY = 0.1
THRESHOLDS = np.arange(1, 20) / 20
# Overall scores need more than this fraction of the classes to have held-out texts.
_MIN_SCORED_FRACTION = 2 / 3


@dataclass(frozen=True, slots=True)
class Bin:
    """A bin of a reliability diagram: the mean confidence and accuracy of `count` predictions."""

    confidence: float
    accuracy: float
    count: int


def compute_reliability_bins(confidences: Floats, is_correct: Mask) -> list[Bin]:
    """Group predictions into ten equal ranges of confidence, and return the nonempty bins."""
    indexes = np.minimum((confidences * _BIN_COUNT).astype(int), _BIN_COUNT - 1)
    masks = [indexes == index for index in np.unique(indexes)]
    return [
        Bin(float(confidences[mask].mean()), float(is_correct[mask].mean()), int(mask.sum()))
        for mask in masks
    ]


class ThresholdScores(NamedTuple):
    """The scores of accepting a class wherever its probability is above `threshold`."""

    threshold: float
    precision: float | None  # None if no text is accepted
    recall: float


@dataclass(frozen=True)
class Predictions:
    """A model's probabilities for labeled texts."""

    classes: Sequence[str]
    rows: Ints  # each text's index in the corpus
    truth: Mask  # shape (text_count, class_count)
    probabilities: Floats  # shape (text_count, class_count)
    is_answered: Mask  # false where the model gave no label
    multi_label: bool
    is_complete: bool = False  # whether every labeled text is here, and not only held-out ones

    @cached_property
    def predicted(self) -> Mask:
        """The predicted labels, of shape (text_count, class_count)."""
        if self.multi_label:
            chosen = self.probabilities > 0.5
        else:
            chosen = np.arange(len(self.classes)) == self.probabilities.argmax(axis=1)[:, None]
        return np.asarray(chosen & self.is_answered[:, None])

    def compute_confusion_matrix(self) -> Ints:
        """Return the confusion matrix, of shape (class_count, class_count + 1).

        Rows are true classes. Columns are predicted classes, and then "no label". In multi-label
        data, a false negative is counted once for each false positive of the same text.
        """
        missed, extra = self.truth & ~self.predicted, self.predicted & ~self.truth
        matrix = missed.T.astype(np.float32) @ np.column_stack([extra, ~extra.any(axis=1)])
        np.fill_diagonal(matrix, (self.truth & self.predicted).sum(axis=0))
        return np.asarray(matrix.astype(int))

    def compute_reliability(self) -> list[Bin]:
        """Return the bins of the reliability diagram."""
        is_binned = self.predicted
        if self.multi_label:
            is_binned = (self.probabilities > _MIN_BINNED_PROBABILITY) & self.is_answered[:, None]
        return compute_reliability_bins(self.probabilities[is_binned], self.truth[is_binned])

    def compute_threshold_scores(self, class_index: int) -> list[ThresholdScores]:
        """Return the scores at each of THRESHOLDS for a class that has texts."""
        truth = self.truth[:, class_index]
        is_accepted = self.probabilities[:, class_index] * self.is_answered > THRESHOLDS[:, None]
        counts = THRESHOLDS, (is_accepted & truth).sum(axis=1), is_accepted.sum(axis=1)
        return [
            ThresholdScores(threshold, hits / accepted if accepted else None, hits / truth.sum())
            for threshold, hits, accepted in zip(*(array.tolist() for array in counts), strict=True)
        ]

    def compute_scores(self) -> dict[str, Any]:
        """Return the scores as JSON values. A text is accurate only if all its labels are.

        `classes` has those of the `class_count` classes that have texts. If they are too few to
        represent the model, the overall scores are None. Accuracy then remains only if it covers
        every labeled text.
        """
        truth, predicted = self.truth, self.predicted
        precisions, recalls, f1_scores, counts = precision_recall_fscore_support(
            truth, predicted, average=None, zero_division=0
        )
        per_class: dict[str, dict[str, float | None]] = {
            label: {
                "precision": _round_score(precisions[index]),
                "recall": _round_score(recalls[index]),
                "f1": _round_score(f1_scores[index]),
                "count": int(counts[index]),
            }
            for index, label in enumerate(self.classes)
            if counts[index]
        }
        bins = self.compute_reliability()
        total_gap = sum(bin_.count * abs(bin_.confidence - bin_.accuracy) for bin_ in bins)
        correct_count = int(accuracy_score(truth, predicted, normalize=False))
        interval = binomtest(correct_count, len(truth)).proportion_ci(method="wilson")
        scores = {
            "accuracy": _round_score(correct_count / len(truth)),
            "accuracy_interval": [_round_score(interval.low), _round_score(interval.high)],
            "macro_f1": _round_score(f1_scores[counts > 0].mean() if per_class else 0),
            "ece": _round_score(total_gap / max(sum(bin_.count for bin_ in bins), 1)),
            "count": len(truth),
            "unanswered": int((~self.is_answered).sum()),
            "class_count": len(self.classes),
            "classes": per_class,
        }
        if self.multi_label:
            micro_f1 = f1_score(truth, predicted, average="micro", zero_division=0)
            scores["micro_f1"] = _round_score(micro_f1)
        min_count = 1 if self.is_complete else _MIN_SCORED_FRACTION * len(self.classes)
        if len(per_class) <= min_count:
            scores["macro_f1"] = None
            if not self.is_complete:
                scores |= dict.fromkeys(
                    scores.keys() & {"accuracy", "accuracy_interval", "micro_f1", "ece"}
                )
        if len(per_class) == 1 and not (self.is_complete or self.multi_label):
            for class_scores in per_class.values():  # no text could be a false positive
                class_scores |= {"precision": None, "f1": None}
        return scores


def _round_score(score: float | np.floating[Any]) -> float:
    return round(float(score), 4)
