"""Edit distance in which a transposition of adjacent letters is one edit (OSA distance).

This is Hyyrö's bit-parallel algorithm, ten times as fast as the dynamic programming table. Two
integers represent a column of the table: their bits mark the vertical deltas of +1 and of -1.
"""

import numpy as np

from newsbayes.numeric.arrays import Ints
from newsbayes.numeric.jit import jit, jit_in_place


@jit
def build_letter_masks(word: Ints) -> Ints:
    """Return for each ASCII code a bit mask of its indices in `word`, of at most 63 letters."""
    masks = np.zeros(128, np.int64)
    for index in range(len(word)):
        masks[word[index]] |= 1 << index
    return masks


@jit_in_place
def compute_edit_distance(letters: Ints, start: int, end: int, masks: Ints, length: int) -> int:
    """Compare `letters[start:end]` with the first `length` letters of the word behind `masks`."""
    if length == 0:
        return end - start
    distance, vertical_plus, vertical_minus, diagonal_zero, previous_mask = length, -1, 0, 0, 0
    for index in range(start, end):
        mask = masks[letters[index]]
        transpositions = ((~diagonal_zero & mask) << 1) & previous_mask
        diagonal_zero = ((mask & vertical_plus) + vertical_plus) ^ vertical_plus
        diagonal_zero |= mask | vertical_minus | transpositions
        horizontal_plus = vertical_minus | ~(diagonal_zero | vertical_plus)
        horizontal_minus = diagonal_zero & vertical_plus
        distance += (horizontal_plus >> (length - 1) & 1) - (horizontal_minus >> (length - 1) & 1)
        horizontal_plus, horizontal_minus = horizontal_plus << 1 | 1, horizontal_minus << 1
        vertical_plus = horizontal_minus | ~(diagonal_zero | horizontal_plus)
        vertical_minus, previous_mask = horizontal_plus & diagonal_zero, mask
    return distance
