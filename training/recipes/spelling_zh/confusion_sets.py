"""Fitting the confusion sets' logistic regression on edited text, which is assumed correct."""

import numpy as np

from newsbayes.numeric.arrays import Codes, Floats, Ints, as_read_only
from newsbayes.spelling.chinese.confusion_sets import (
    CONFUSION_SETS,
    FEATURE_COUNT,
    MAX_SET_SIZE,
    MEMBER_INDEX,
    SET_INDEX,
    WEIGHT_SCALE,
    find_feature_slots,
)
from newsbayes.spelling.chinese.padded_text import pad_text
from newsbayes.spelling.chinese.segmentation import (
    LATTICE_NODE,
    MAX_WORD_LENGTH,
    SegmentationLexicon,
)
from newsbayes.training.recipes.spelling_zh.compilation import jit_uncached

_MAX_WEIGHT_COUNT = 1_500_000
_DE_SAMPLING_RATE = 0.35  # 的 is twenty times as frequent as 地 and 得
_EPOCHS, _LEARNING_RATE = 3, 0.15
_SET_SIZES = np.array([0, *map(len, CONFUSION_SETS)])


def fit_usage(text: str, lexicon: SegmentationLexicon) -> Ints:
    """Return the quantized weight table, fitted on each confusion set member in `text`."""
    rng, codes = np.random.default_rng(0), pad_text(text)
    positions = SET_INDEX.take(codes, mode="clip").nonzero()[0]
    positions = positions[
        (codes[positions] != ord("的")) | (rng.random(len(positions)) < _DE_SAMPLING_RATE)
    ]
    rng.shuffle(positions)
    size = min(_MAX_WEIGHT_COUNT, FEATURE_COUNT * len(positions) + 64)
    weights = _run_adagrad(_compute_slots(lexicon, codes, positions, size), codes[positions], size)
    return as_read_only(np.asarray(np.round(weights * WEIGHT_SCALE).clip(-127, 127), dtype=np.int8))


@jit_uncached
def _compute_slots(lexicon: SegmentationLexicon, codes: Codes, positions: Ints, size: int) -> Ints:
    """Return the feature slots, with shape (len(positions), FEATURE_COUNT)."""
    slots, lattice = np.empty((len(positions), FEATURE_COUNT), np.int32), np.empty(32, LATTICE_NODE)
    word_values = np.empty(MAX_WORD_LENGTH * len(lattice), np.int64)
    for index in range(len(positions)):
        find_feature_slots(
            lexicon, codes, positions[index], size, lattice, word_values, slots[index]
        )
    return slots


@jit_uncached
def _run_adagrad(slots: Ints, labels: Codes, size: int) -> Floats:
    """Fit `size` softmax weights that predict `labels` from the feature `slots`."""
    weights, squared_gradients, odds = np.zeros(size), np.ones(size), np.empty(MAX_SET_SIZE)
    for _ in range(_EPOCHS):
        for row in range(len(slots)):
            set_size, total = _SET_SIZES[SET_INDEX[labels[row]]], 0.0
            for member in range(set_size):
                score = 0.0
                for slot in slots[row]:
                    score += weights[slot + member]
                odds[member] = np.exp(score)
                total += odds[member]
            for member in range(set_size):
                gradient = odds[member] / total - (member == MEMBER_INDEX[labels[row]])
                for slot in slots[row]:
                    squared_gradients[slot + member] += gradient**2
                    weights[slot + member] -= (
                        _LEARNING_RATE * gradient / np.sqrt(squared_gradients[slot + member])
                    )
    return weights
