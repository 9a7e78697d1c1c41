"""The noisy channel P(original | intended), a log-linear model of the edits between them."""

from typing import NamedTuple

import numpy as np

from newsbayes.numeric.arrays import Arrays, Floats, Ints, Keys
from newsbayes.numeric.hash_table import ABSENT, HashTable, look_up
from newsbayes.numeric.jit import jit, jit_in_place
from newsbayes.spelling.english.distance import build_letter_masks, compute_edit_distance
from newsbayes.text.hashing import BASE

KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_KEY_COORDINATES = {
    key: (x + y / 2, y) for y, row in enumerate(KEYBOARD) for x, key in enumerate(row)
}
ADJACENT_KEYS = {
    key: [
        other for other, (u, v) in _KEY_COORDINATES.items() if 0 < max(abs(x - u), abs(y - v)) <= 1
    ]
    for key, (x, y) in _KEY_COORDINATES.items()
}
_ASCII = [chr(code) for code in range(128)]
_ARE_ADJACENT_KEYS = np.array([[b in ADJACENT_KEYS.get(a, ()) for b in _ASCII] for a in _ASCII])
_SHAPES = np.array([ord("V" if c in "aeiouy" else "C" if c.isalpha() else c) for c in _ASCII])
_BOUNDARY = ord(" ")


class EditFeatures(NamedTuple):
    """The features of one edit, both coarse and specific, so that rare edits share weights.

    Each (field, value) pair has a weight. Letters are packed into an integer, one per byte. Models
    store the field names.
    """

    ordinal: int
    sound_edits: int
    word_length: int
    letters: int
    after_letter: int
    before_letter: int
    between_letters: int
    shape: int  # which of its letters are vowels
    between_shapes: int
    at_edges: int
    doubling: int
    is_swap: int
    is_nearby_key: int


_FIELD_COUNT = len(EditFeatures._fields)


class LetterErrorModel(NamedTuple):
    """The weights of the edit features."""

    columns: HashTable  # feature key -> index in `weights`
    weights: Floats

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> LetterErrorModel:
        """Read the model from the stored arrays."""
        return cls(HashTable.from_arrays("channel", arrays), arrays["channel_weights"])


@jit_in_place
def compute_log_likelihood(channel: LetterErrorModel, features: Keys) -> float:
    """Sum the weights of the keys `features`, which gives the log-likelihood up to a constant."""
    total = 0.0
    for index in range(len(features)):
        column = look_up(channel.columns, features[index])
        if column != ABSENT:
            total += channel.weights[column]
    return total


@jit
def extract_edit_features(intended: Ints, original: Ints, sound_edits: int) -> Keys:
    """Return the feature keys of the edits that turn `intended` into `original`.

    The words are aligned from the end, and two adjacent edits are merged, as in "ph" to "f".
    `sound_edits` is the edit distance between the words' phonetic keys.
    """
    i, j, masks = len(intended), len(original), build_letter_masks(original)
    edits = compute_edit_distance(intended, 0, i, masks, j)
    features, count = np.empty(edits * _FIELD_COUNT, np.uint64), 0
    while edits:
        end, old, new, old_shape, new_shape, steps, is_swap = i, 0, 0, 0, 0, 0, False
        while steps < 2 and edits:
            intended_count, original_count = _find_last_edit(intended, original, i, j, masks, edits)
            if intended_count + original_count == 0 or (steps and intended_count == 2):
                break
            is_swap, steps, edits = (
                intended_count == 2,
                steps + 1 + (intended_count == 2),
                edits - 1,
            )
            for _ in range(intended_count):
                i -= 1
                old, old_shape = old << 8 | intended[i], old_shape << 8 | _SHAPES[intended[i]]
            for _ in range(original_count):
                j -= 1
                new, new_shape = new << 8 | original[j], new_shape << 8 | _SHAPES[original[j]]
        if steps == 0:
            i, j = i - 1, j - 1
            continue
        before, after = (
            intended[i - 1] if i else _BOUNDARY,
            intended[end] if end < len(intended) else _BOUNDARY,
        )
        letters, shape = old << 16 | new, old_shape << 16 | new_shape
        edit = EditFeatures(
            ordinal=1 if count else 0,
            sound_edits=-1 if count else min(sound_edits, 3),
            word_length=-1 if count else min(len(intended), 10),
            letters=letters,
            after_letter=letters << 8 | before,
            before_letter=letters << 8 | after,
            between_letters=letters << 16 | before << 8 | after,
            shape=shape,
            between_shapes=shape << 16 | _SHAPES[before] << 8 | _SHAPES[after],
            at_edges=(2 if i == 0 else 0) + (1 if after == _BOUNDARY else 0),
            doubling=shape if old * new == 0 and (old + new) in (before, after) else 0,
            is_swap=1 if is_swap else 0,
            is_nearby_key=1 if steps == 1 and _ARE_ADJACENT_KEYS[old, new] else 0,
        )
        for field in range(_FIELD_COUNT):
            features[count] = np.uint64(edit[field] << 8 | field) * BASE
            count += 1
    return features[:count]


@jit_in_place
def _find_last_edit(
    intended: Ints, original: Ints, i: int, j: int, masks: Ints, edits: int
) -> tuple[int, int]:
    """Return the lengths of the last edit in `intended[:i]` and `original[:j]`, or (0, 0)."""
    is_transposed = (
        i > 1
        and j > 1
        and intended[i - 1] == original[j - 2]
        and intended[i - 2] == original[j - 1]
    )
    for old, new in ((2, 2), (1, 0), (0, 1)):
        is_possible = is_transposed if old == 2 else old <= i and new <= j
        # The edit distance is at least the difference in length.
        is_possible &= abs(i - old - (j - new)) < edits
        if is_possible and compute_edit_distance(intended, 0, i - old, masks, j - new) < edits:
            return old, new
    return (0, 0) if intended[i - 1] == original[j - 1] else (1, 1)
