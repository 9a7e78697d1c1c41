"""Running totals of the corrections that fix the same error, from which subjects are derived."""

from collections.abc import Sequence

import numpy as np

from newsbayes.classify.corrections.polarity import MAX_AXES
from newsbayes.classify.corrections.voting import Subjects
from newsbayes.numeric.arrays import Floats, Ints

type Group = tuple[str, bool]  # a label, and whether the corrections add it or else remove it

_SCALE = 1 << 24  # totals are integers, so that subtracting a correction restores them exactly
_MIN_GROUP_SIZE = 3
# A group takes a side of an axis if this fraction of it does, and few take the other side.
_MIN_SIDE_FRACTION, _MAX_OTHER_SIDE_RATIO = 0.3, 0.2
_AXIS_BITS = 1 << np.arange(MAX_AXES)


def encode_contribution(subject: Floats, prediction: Floats, axes: int, sides: int) -> Ints:
    """Return what one correction adds to the totals. `axes` and `sides` are its polarity."""
    side_counts = (np.array([[axes & ~sides], [axes & sides]]) & _AXIS_BITS).astype(bool)
    parts = [1], side_counts.ravel(), subject, prediction
    return (np.concatenate(parts) * _SCALE).astype(np.int32)


class GroupTotals:
    """The sum of the contributions to each group."""

    def __init__(self, subject_size: int, model_class_count: int) -> None:
        self._totals: dict[Group, Ints] = {}
        self._bounds = np.cumsum([1, MAX_AXES, MAX_AXES, subject_size, model_class_count])
        self._subject_size, self._model_class_count = subject_size, model_class_count

    def add_contribution(self, groups: Sequence[Group], contribution: Ints) -> None:
        """Add `contribution` to each of `groups`. Its negation undoes that."""
        for group in groups:
            self._totals[group] = self._totals.get(group, 0) + contribution.astype(np.int64)
            if not self._totals[group][0]:
                del self._totals[group]

    def build_subjects(self, classes: Sequence[str]) -> Subjects:
        """Return the groups that are large enough to have a subject."""
        min_total = _MIN_GROUP_SIZE * _SCALE if self._subject_size else np.inf
        groups = sorted(group for group, total in self._totals.items() if total[0] >= min_total)
        totals = np.array([self._totals[group] for group in groups]).reshape(-1, self._bounds[-1])
        means = totals / totals[:, :1]
        _, first, second, centroids, predictions = np.split(means, self._bounds[:-1], axis=1)
        majority, minority = np.maximum(first, second), np.minimum(first, second)
        has_side = (majority >= _MIN_SIDE_FRACTION) & (minority <= _MAX_OTHER_SIDE_RATIO * majority)
        labels = np.array([classes.index(label) for label, _ in groups], int)
        attributes = (
            labels,
            np.array([is_added for _, is_added in groups], int),
            labels >= self._model_class_count,
            has_side @ _AXIS_BITS,
            (second > first) @ _AXIS_BITS,
        )
        arrays = totals[:, 0] / _SCALE, centroids, predictions
        return Subjects(
            np.column_stack(attributes),
            *(np.array(array, np.float32, order="C") for array in arrays),
        )
