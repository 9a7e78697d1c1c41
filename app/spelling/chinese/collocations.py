"""Scoring a word against its neighbors: CBOW embeddings with a weight vector per position.

Character n-grams show that 权力 and 权利 are both words. This model shows which one follows 滥用.
"""

from typing import NamedTuple

import numpy as np

from newsbayes.numeric.arrays import Arrays, Codes, Floats, Ints
from newsbayes.numeric.hash_table import ABSENT, HashTable, look_up
from newsbayes.numeric.jit import jit_in_place, jit_reordered
from newsbayes.spelling.chinese.segmentation import Lattice
from newsbayes.text.hashing import hash_span

OFFSETS = (-3, -2, -1, 1, 2, 3)
DIMENSIONS = 48


class Collocations(NamedTuple):
    """Word embeddings. `as_context` and `as_target` have shape (row_count, DIMENSIONS)."""

    rows: HashTable  # maps a word to its row; an unlisted word uses the row of its tag
    as_context: Ints  # signed bytes, whose scales are folded into `by_position`
    as_target: Ints
    by_position: Floats  # one row per item of OFFSETS, then a bias row

    def to_arrays(self) -> Arrays:
        """Return the arrays under their stored names."""
        vectors = {f"collocations_{name}": getattr(self, name) for name in self._fields[1:]}
        return vectors | self.rows.to_arrays("collocations")

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Collocations:
        """Build the embeddings from the result of `to_arrays`."""
        vectors = (arrays[f"collocations_{name}"] for name in cls._fields[1:])
        return cls(HashTable.from_arrays("collocations", arrays), *vectors)


@jit_reordered
def score_collocation(
    collocations: Collocations, rows: Ints, count: int, target: int, context: Floats
) -> float:
    """Estimate the pointwise mutual information of `rows[target]` and its neighbors.

    `rows[:count]` are embedding rows, and `context` is a buffer of length `DIMENSIONS`.
    """
    _, as_context, as_target, by_position = collocations
    for column in range(DIMENSIONS):
        context[column] = by_position[len(OFFSETS), column]
    for position in range(len(OFFSETS)):
        neighbor = target + OFFSETS[position]
        if 0 <= neighbor < count:
            for column in range(DIMENSIONS):
                weight = by_position[position, column]
                context[column] += weight * np.float32(as_context[rows[neighbor], column])
    total = np.float32(0)
    for column in range(DIMENSIONS):
        total += context[column] * np.float32(as_target[rows[target], column])
    return float(np.float64(total))


@jit_in_place
def find_word_rows(
    table: HashTable, row_count: int, codes: Codes, size: int, lattice: Lattice, rows: Ints
) -> int:
    """Fill `rows` with the embedding row of each word of `lattice`, last word first.

    Return the number of words in `codes[:size]`.
    """
    count = 0
    while size:
        word = lattice[size]
        row = look_up(table, hash_span(codes, size - word.length, size))
        rows[count] = word.tag if row == ABSENT or row >= row_count else row
        count, size = count + 1, size - word.length
    return count
