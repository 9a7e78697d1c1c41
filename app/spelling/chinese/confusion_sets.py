"""Choosing within confusion sets such as 的/地/得, which need more context than n-grams have.

For each set, a logistic regression uses the characters, words and parts of speech on both sides.
Its features are hashed into one table of weights.
"""

import numpy as np

from newsbayes.numeric.arrays import Codes, Ints
from newsbayes.numeric.jit import jit_in_place
from newsbayes.spelling.chinese.language_model import CODE_POINT_COUNT, is_han
from newsbayes.spelling.chinese.segmentation import (
    Lattice,
    SegmentationLexicon,
    fill_lattice,
    find_word_end,
)
from newsbayes.text.hashing import BASE, hash_span

CONFUSION_SETS = (
    "的地得",
    "在再",
    "做作",
    "那哪",
    "象像",
    "即既",
    "已以",
    "需须",
    "于与",
    "由有又",
)
MAX_SET_SIZE = max(map(len, CONFUSION_SETS))
FEATURE_COUNT = 28
WEIGHT_SCALE = 32  # a weight is stored as a signed byte, multiplied by this
# By code point: the index of its confusion set plus 1 (0 for none), and its index in that set.
SET_INDEX, MEMBER_INDEX = np.zeros((2, CODE_POINT_COUNT), dtype=np.uint8)
for _set_index, _members in enumerate(CONFUSION_SETS, 1):
    for _member, _char in enumerate(_members):
        SET_INDEX[ord(_char)], MEMBER_INDEX[ord(_char)] = _set_index, _member
_LEFT_CONTEXT, _RIGHT_CONTEXT = 7, 10


@jit_in_place
def compute_usage_log_odds(weights: Ints, slots: Ints, original: int, replacement: int) -> float:
    """Return log P(replacement | context) - log P(original | context), for members of one set."""
    total = 0
    for index in range(FEATURE_COUNT):
        slot = slots[index]
        total += weights[slot + MEMBER_INDEX[replacement]] - weights[slot + MEMBER_INDEX[original]]
    return total / WEIGHT_SCALE


@jit_in_place
def find_feature_slots(
    lexicon: SegmentationLexicon,
    codes: Codes,
    position: int,
    table_size: int,
    lattice: Lattice,
    word_values: Ints,
    slots: Ints,
) -> None:
    """Fill `slots` with the index of each feature's weights for the character at `position`.

    Each side is segmented separately, so that the features do not depend on that character.
    `lattice` and `word_values` are the buffers of `fill_lattice`.
    """
    fill_lattice(lexicon, codes, position - _LEFT_CONTEXT, position, lattice, word_values)
    start = _LEFT_CONTEXT - lattice[_LEFT_CONTEXT].length
    start2 = start - lattice[start].length
    left_tag, left_tag2 = lattice[_LEFT_CONTEXT].tag, lattice[start].tag
    left_word = _hash_signed(codes, position - _LEFT_CONTEXT + start, position)
    left_word2 = _hash_signed(
        codes, position - _LEFT_CONTEXT + start2, position - _LEFT_CONTEXT + start
    )
    left_shape = lattice[_LEFT_CONTEXT].length * 2 + (codes[position - 1] == codes[position - 2])

    after, clause_length = position + 1, 0  # characters to the end of the clause
    while clause_length < _RIGHT_CONTEXT and is_han(codes[after + clause_length]):
        clause_length += 1
    fill_lattice(lexicon, codes, after, after + _RIGHT_CONTEXT, lattice, word_values)
    end = find_word_end(lattice, _RIGHT_CONTEXT, 0)
    end2 = find_word_end(lattice, _RIGHT_CONTEXT, end)
    right_tag, right_tag2 = lattice[end].tag, lattice[end2].tag
    right_word = _hash_signed(codes, after, after + end)
    right_word2 = _hash_signed(codes, after + end, after + end2)
    last_tag = lattice[find_word_end(lattice, _RIGHT_CONTEXT, max(clause_length - 1, 0))].tag
    left_character = _hash_signed(codes, position - 1, position)
    right_character = _hash_signed(codes, after, after + 1)

    features = (
        (0, 0),
        (left_character, 0),
        (_hash_signed(codes, position - 2, position), 0),
        (right_character, 0),
        (_hash_signed(codes, after, after + 2), 0),
        (left_character, right_character),
        (left_word, 0),
        (left_word2, 0),
        (right_word, 0),
        (right_word2, 0),
        (left_word, right_tag),
        (left_tag, right_word),
        (left_word2, left_tag),
        (right_tag, right_word2),
        (right_word, right_tag2),
        (right_word, min(clause_length - end, 3)),
        (left_tag * 32 + left_shape, right_tag),
        (left_tag2 * 32 + left_tag, right_tag),
        (left_tag * 32 + right_tag, right_tag2),
        (left_tag * 32 + right_tag, clause_length),
        (last_tag * 32 + right_tag, clause_length // 3),
        (left_character, right_tag),
        (left_tag, right_character),
        (_hash_signed(codes, after + end - 1, after + end), right_tag2),
        (_hash_signed(codes, after + 1, after + 2), left_tag),
        (_hash_signed(codes, after + 1, after + 3), 0),
        (_hash_signed(codes, after, after + 3), 0),
        (_hash_signed(codes, after + clause_length - 1, after + clause_length), right_tag),
    )
    for index in range(FEATURE_COUNT):
        first, second = features[index]
        key = np.uint64(index * 256 + SET_INDEX[codes[position]]) * BASE
        key = (key + np.uint64(first)) * BASE
        key = ((key ^ key >> np.uint64(32)) + np.uint64(second)) * BASE
        slots[index] = np.int64(key >> np.uint64(33)) % (table_size - MAX_SET_SIZE)


@jit_in_place
def _hash_signed(codes: Codes, start: int, end: int) -> int:
    return int(np.int64(hash_span(codes, start, end)))
