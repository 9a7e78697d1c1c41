"""Viterbi segmentation of a short span into words and people's names."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from newsbayes.numeric.arrays import Codes, Ints
from newsbayes.numeric.hash_table import ABSENT, HashTable, look_up
from newsbayes.numeric.jit import jit_in_place
from newsbayes.spelling.chinese.language_model import CODE_POINT_COUNT, COST_SCALE
from newsbayes.text.hashing import BASE

TAGS = (
    *("unknown", "n", "nr", "ns", "nt", "nz", "vn", "v", "a", "d", "f", "i", "m", "q", "r", "p"),
    *("c", "u", "t", "bound", "surname", "x", "other"),
)
UNKNOWN, PERSON, LOCATION, SURNAME = map(TAGS.index, ("unknown", "nr", "ns", "surname"))
IMPOSSIBLE_COST = 255  # the cost of a character that cannot occur in a name
# The best word that ends at a position. `total` is the cost of the best path to that position.
LATTICE_NODE = np.dtype(
    [("length", "i8"), ("cost", "i8"), ("tag", "i8"), ("total", "i8")], align=True
)
Lattice = NDArray[Any]
MAX_WORD_LENGTH, _MAX_NAME_LENGTH = 5, 3
_UNKNOWN_CHARACTER_COST, _NAME_PRIOR_COST = 19 * COST_SCALE, 6 * COST_SCALE


class SegmentationLexicon(NamedTuple):
    """Word and name costs: negative log probabilities multiplied by `COST_SCALE`."""

    words: HashTable  # the low byte is a word's cost, the high byte its part of speech
    names: Ints  # shape (2, CODE_POINT_COUNT): the cost as a surname, and in a given name


def build_lattice(lexicon: SegmentationLexicon, codes: Codes) -> Lattice:
    """Return the lattice of `codes`, with shape (len(codes) + 1,)."""
    lattice = np.empty(len(codes) + 1, LATTICE_NODE)
    word_values = np.empty(MAX_WORD_LENGTH * len(codes), np.int64)
    _segment_codes(lexicon, codes, lattice, word_values)
    return lattice


@jit_in_place
def _segment_codes(
    lexicon: SegmentationLexicon, codes: Codes, lattice: Lattice, word_values: Ints
) -> None:
    fill_lattice(lexicon, codes, 0, len(codes), lattice, word_values)


@jit_in_place
def fill_lattice(
    lexicon: SegmentationLexicon,
    codes: Codes,
    start: int,
    end: int,
    lattice: Lattice,
    word_values: Ints,
) -> None:
    """Fill `lattice[1 : end - start + 1]` for `codes[start:end]`.

    The best segmentation is found by following `length` backward from the last node. `word_values`
    is a buffer with `MAX_WORD_LENGTH` elements per character.
    """
    table, names = lexicon
    count = 0
    # With no branch between the lookups, their cache misses overlap.
    for last in range(start + 1, end + 1):
        key = np.uint64(0)
        for position in range(last - 1, max(last - MAX_WORD_LENGTH, start) - 1, -1):
            key = (key + np.uint64(codes[position])) * BASE  # one step of `hash_span`
            word_values[count], count = look_up(table, key), count + 1
    lattice[0].total = count = 0
    for size in range(1, end - start + 1):
        best, given_name_cost = lattice[size], 0
        best.total = 1 << 30
        for length in range(1, min(size, MAX_WORD_LENGTH) + 1):
            value, count = word_values[count], count + 1
            cost, tag = value & 0xFF, value >> 8
            if value == ABSENT or tag >= len(TAGS):
                cost, tag = _UNKNOWN_CHARACTER_COST if length == 1 else 1 << 20, UNKNOWN
            if length <= _MAX_NAME_LENGTH:
                first = min(codes[start + size - length], CODE_POINT_COUNT - 1)
                surname_cost, character_cost = names[0, first], names[1, first]
                if length >= 2 and surname_cost != IMPOSSIBLE_COST and tag == UNKNOWN:
                    cost, tag = min(cost, _NAME_PRIOR_COST + surname_cost + given_name_cost), PERSON
                given_name_cost += character_cost if character_cost != IMPOSSIBLE_COST else 1 << 20
            if lattice[size - length].total + cost < best.total:
                best.length, best.cost, best.tag = length, cost, tag
                best.total = lattice[size - length].total + cost


@jit_in_place
def find_word_end(lattice: Lattice, size: int, position: int) -> int:
    """Return the end of the word at `position` in the best segmentation of `size` characters."""
    while size - lattice[size].length > position:
        size -= lattice[size].length
    return size
