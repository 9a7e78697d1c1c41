"""Corpus statistics of the spans around a candidate, for the wholeness ranker.

For example, the frequency of 核污染水 shows that the candidate 核污染 is truncated.
"""

import numpy as np

from newsbayes.keywords import fields, pos
from newsbayes.keywords.features import CANDIDATE_FEATURE_COUNT, FeatureMatrix, RankerInput
from newsbayes.keywords.fields import read_field
from newsbayes.keywords.span_keys import compute_span_key
from newsbayes.keywords.words import SegmentedText
from newsbayes.numeric.arrays import Ints
from newsbayes.numeric.hash_table import HashTable, look_up_all
from newsbayes.numeric.jit import jit

_SPAN_NAMES = (
    *("pair_across_start", "pair_across_end", "first_pair", "last_pair"),
    *("earlier_start", "later_start", "earlier_end", "later_end"),  # by one character
    *("word_before", "word_after"),
)
NEIGHBOR_FEATURES = [
    *(f"{span}.{field}" for span in _SPAN_NAMES for field in ("commonness", "burstiness")),
    *("word_before.is_stranded", "word_after.is_stranded"),
]
_COLUMN_COUNT = CANDIDATE_FEATURE_COUNT + len(NEIGHBOR_FEATURES)


@jit
def append_neighbor_features(
    text: SegmentedText, features: RankerInput, term_table: HashTable, row_indices: Ints
) -> FeatureMatrix:
    """Return the rows `row_indices` of `features.matrix`, with NEIGHBOR_FEATURES appended."""
    codes, _, words, word_indices, suffix_keys, _ = text
    numeric = np.empty((len(row_indices), _COLUMN_COUNT), np.float32)
    categories = np.empty((len(row_indices), features.matrix.categories.shape[1]), np.int64)
    keys = np.empty(len(row_indices) * len(_SPAN_NAMES), np.uint64)
    for index, row in enumerate(row_indices):
        for column in range(CANDIDATE_FEATURE_COUNT):
            numeric[index, column] = features.matrix.numeric[row, column]
        for column in range(categories.shape[1]):
            categories[index, column] = features.matrix.categories[row, column]
        term = features.terms[features.candidates[row]]
        start, end = term.start, term.end
        before, after = words[word_indices[start] - 1], words[word_indices[end - 1] + 1]
        spans = (
            (start - 1, start + 1),
            (end - 1, end + 1),
            (start, start + 2),
            (end - 2, end),
            (start - 1, end),
            (start + 1, end),
            (start, end - 1),
            (start, end + 1),
            (before.start, before.end),
            (after.start, after.end),
        )
        for span_index, (left, right) in enumerate(spans):
            is_in_text = left >= 0 and right <= len(codes)
            key = compute_span_key(suffix_keys, left, right) if is_in_text else np.uint64(0)
            keys[index * len(spans) + span_index] = key
        # An adjacent single character that is not a stop word is usually part of the same word.
        last_column = _COLUMN_COUNT - 1
        numeric[index, last_column - 1] = before.end - before.start == 1 and before.tag < pos.SPACE
        numeric[index, last_column] = after.end - after.start == 1 and after.tag < pos.SPACE
    entries = look_up_all(term_table, keys, 0)
    for index in range(len(row_indices)):
        for span_index in range(len(_SPAN_NAMES)):
            entry = entries[index * len(_SPAN_NAMES) + span_index]
            column = CANDIDATE_FEATURE_COUNT + 2 * span_index
            numeric[index, column] = read_field(entry, fields.COMMONNESS)
            numeric[index, column + 1] = read_field(entry, fields.BURSTINESS)
    return FeatureMatrix(numeric, categories)
