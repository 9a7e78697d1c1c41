"""Conversion of examples' labels to a model's classes, target matrix and sample weights."""

from collections.abc import Collection, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from newsbayes.errors import InputError
from newsbayes.numeric.arrays import Floats, Ints, Keys, Mask
from newsbayes.training.corpus import Example
from newsbayes.training.data.folds import NEVER_HELD_OUT, assign_folds

_MAX_CLASSES = 1000
_MAX_EXTRA_SEED_WEIGHT = 10
_MAX_HELD_OUT_SCORES = 30_000_000  # texts × classes


class Role(Enum):
    """How training uses an example."""

    SCORED = auto()
    TRAINING_ONLY = auto()
    SEED = auto()  # like TRAINING_ONLY, but made of seed words
    UNLABELED = auto()  # its label, if it has one, is only a hint for self-training


class Labels(NamedTuple):
    """The targets and sample weights of one fit."""

    targets: csr_array  # shape (text_count, class_count); fractional for pseudo-labels
    weights: Floats  # shape (text_count,); 0 excludes a text
    multi_label: bool

    def compute_priors(self) -> Floats:
        """Return each class's weighted share of the texts, of shape (class_count,)."""
        class_weights = (self.weights @ self.targets).astype(float)
        if self.multi_label:
            return np.asarray((class_weights + 0.5) / (self.weights.sum(dtype=float) + 1))
        return np.asarray(class_weights / class_weights.sum())


class Supervision(NamedTuple):
    """A corpus's labels, with each text's fold and role in arrays of shape (text_count,)."""

    labels: Labels  # an unlabeled text has a weight of 0
    folds: Ints
    is_scored: Mask
    is_unlabeled: Mask


def get_labels(example: Example) -> tuple[str, ...]:
    """Return the labels of a single-label or multi-label example as a tuple."""
    return (example.label,) if isinstance(example.label, str) else example.label


def find_classes(label_sets: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """Return the sorted distinct labels. Raises InputError if they cannot be a model's classes."""
    classes = sorted({label for labels in label_sets for label in labels})
    if len(classes) < 2:
        cause = f"only one class, {classes[0]!r}" if classes else "no labelled text"
        raise InputError(f"The data has {cause}. Training needs two or more, by texts or by seeds.")
    if {name.lower() for name in classes} <= {"train", "test", "dev", "val", "valid"}:
        raise InputError(
            f"{' and '.join(classes)} are not classes. Give the train directory itself."
        )
    if len(classes) > _MAX_CLASSES:
        raise InputError(
            f"The data has {len(classes):,} classes and the limit is {_MAX_CLASSES:,}. "
            "Check --label-column."
        )
    return tuple(classes)


def to_targets(label_sets: Sequence[Collection[str]], classes: Sequence[str]) -> csr_array:
    """Return how often each text names each class, of shape (text_count, class_count)."""
    indexes = {label: index for index, label in enumerate(classes)}
    columns = np.array([indexes[label] for labels in label_sets for label in labels], np.int32)
    offsets = np.cumsum([0, *map(len, label_sets)], dtype=np.int32)
    entries = np.ones(len(columns), np.float32), columns, offsets
    targets = csr_array(entries, shape=(len(label_sets), len(classes)))
    targets.sum_duplicates()
    return targets


def build_supervision(
    targets: csr_array, roles: Sequence[Role], fingerprints: Keys, multi_label: bool
) -> Supervision:
    """Assign each text a fold and a sample weight."""
    is_scored, is_unlabeled = (np.array(roles) == role for role in (Role.SCORED, Role.UNLABELED))
    rarest_labels = (targets * (1 / (1 + is_scored @ targets))).tocsr().argmax(axis=1)
    folds = assign_folds(fingerprints, np.where(is_scored, rarest_labels, NEVER_HELD_OUT))
    scored_fraction = _MAX_HELD_OUT_SCORES / max(is_scored.sum() * targets.shape[1], 1)
    is_scored &= np.random.default_rng(0).random(len(roles)) < scored_fraction
    # Without extra weight, a class that has only seeds would get the prior of a rare class.
    scored_sizes, labeled_sizes = is_scored @ targets, np.maximum(~is_unlabeled @ targets, 1)
    extra_weights = np.clip(scored_sizes.mean() / labeled_sizes - 1, 0, _MAX_EXTRA_SEED_WEIGHT)
    weights = ~is_unlabeled * (1 + targets @ (extra_weights * (scored_sizes == 0)))
    labels = Labels(targets, weights.astype(np.float32), multi_label)
    return Supervision(labels, folds, is_scored, is_unlabeled)
