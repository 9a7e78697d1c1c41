"""The second ranker's features: the whole text's error rate, and the n-grams that recur in it."""

from typing import NamedTuple

import numpy as np

from newsbayes.numeric.arrays import Codes, Floats, Ints, Keys
from newsbayes.numeric.jit import jit_in_place
from newsbayes.spelling.chinese.edits import (
    ERROR_TYPES,
    MARGIN,
    MAX_EDIT_LENGTH,
    USAGE,
    Edits,
    fill_window,
)
from newsbayes.spelling.chinese.language_model import is_han
from newsbayes.spelling.chinese.padded_text import PADDING, PaddedBatch
from newsbayes.spelling.chinese.stored_names import to_stored_name
from newsbayes.spelling.chinese.window_features import (
    COMMON_CHARACTER_INDEX,
    COMMON_CHARACTERS,
    WINDOW,
)
from newsbayes.text.hashing import hash_span


class DocumentFeatures(NamedTuple):
    """Numeric features. Counts are logarithms; error counts are the local ranker's expectations."""

    local_log_odds: float
    lead: float  # over the best edit that touches this one
    odds: float
    log_likelihood: float
    usage: float
    length: float
    fluency: float
    other_errors: float
    other_error_rate: float
    other_confident_errors: float
    other_usage_errors: float
    # How often the rest of the text has the n-grams across each end of the edit, and the whole.
    original_left: float
    original_right: float
    original_whole: float
    replacement_left: float
    replacement_right: float
    replacement_whole: float


FEATURE_NAMES = (
    *map(to_stored_name, DocumentFeatures._fields),
    "slip",
    "typed_character",
    "meant_character",
)
_CHARACTER_CATEGORY_COUNT = len(COMMON_CHARACTERS) + 1
CATEGORY_COUNT = len(ERROR_TYPES) + 2 * _CHARACTER_CATEGORY_COUNT
_MAX_COUNT = 12
_SLOTS_PER_CHARACTER = 7  # at least; a character adds up to 5 keys to `NgramCounts`


class NgramCounts(NamedTuple):
    """A hash table with linear probing."""

    keys: Keys
    values: Ints


def extract_document_features(
    batch: PaddedBatch, edits: Edits, log_odds: Floats, edit_bounds: Ints
) -> tuple[Floats, Ints]:
    """Return the numeric and the categorical features, each with one row per edit.

    `log_odds` are the local ranker's, with shape (edit_count,). The edits of text `i` are
    `edits[edit_bounds[i]:edit_bounds[i + 1]]`, with offsets into that padded text.
    """
    size = 2 * _SLOTS_PER_CHARACTER * len(batch.text.codes)  # each text uses only a prefix
    numeric_features = np.empty((len(edits), len(DocumentFeatures._fields)), np.float32)
    categories = np.empty((len(edits), 3), np.int64)
    buffers = np.empty(size, np.uint64), np.empty(size, np.uint8), np.empty(len(edits))
    _fill_batch_features(
        batch.text.codes,
        batch.text.log_probabilities,
        batch.offsets,
        edits,
        log_odds,
        edit_bounds,
        *buffers,
        WINDOW.codes,
        numeric_features,
        categories,
    )
    return numeric_features, categories


@jit_in_place
def _fill_batch_features(
    codes: Codes,
    log_probabilities: Floats,
    offsets: Ints,
    edits: Edits,
    log_odds: Floats,
    edit_bounds: Ints,
    keys: Keys,
    values: Ints,
    probabilities: Floats,
    window: Codes,
    numeric_features: Floats,
    categories: Ints,
) -> None:
    """Fill `numeric_features` and `categories`, using the four arrays before them as buffers."""
    for text_index in range(len(offsets) - 1):
        first, last = edit_bounds[text_index], edit_bounds[text_index + 1]
        if first == last:
            continue
        start, end = offsets[text_index], offsets[text_index + 1] + PADDING
        size = 1
        while size < _SLOTS_PER_CHARACTER * (end - start):
            size *= 2
        for slot in range(size):
            keys[slot] = values[slot] = 0
        _fill_text_features(
            codes[start:end],
            log_probabilities[start:end],
            edits[first:last],
            log_odds[first:last],
            NgramCounts(keys[:size], values[:size]),
            probabilities,
            window,
            numeric_features[first:last],
            categories[first:last],
        )


@jit_in_place
def _fill_text_features(
    codes: Codes,
    log_probabilities: Floats,
    edits: Edits,
    log_odds: Floats,
    counts: NgramCounts,
    probabilities: Floats,
    window: Codes,
    numeric_features: Floats,
    categories: Ints,
) -> None:
    """Fill `numeric_features` and `categories` for the `edits` of one text. `counts` is empty."""
    length, fluency = 1.0, 0.0
    for position in range(len(codes)):
        if is_han(codes[position]):
            length += 1
            fluency += log_probabilities[position] + 4
    _count_ngrams(codes, counts)

    all_errors = all_confident_errors = all_usage_errors = 0.0
    for index in range(len(edits)):
        edit = edits[index]
        # A recurring spelling is probably intentional, so it adds little to the error count.
        count = max(_get_count(counts, codes, edit.start - 1, edit.end + 1), 1)
        probability = probabilities[index] = 1 / (1 + np.exp(-log_odds[index])) / (count * count)
        all_errors += probability
        all_confident_errors += probability * probability * probability
        all_usage_errors += probability * (edit.error_type == USAGE)

    for index in range(len(edits)):
        edit, other_index, best_competitor = edits[index], index, -9.0
        errors, confident_errors, usage_errors = all_errors, all_confident_errors, all_usage_errors
        while other_index > 0 and edits[other_index - 1].start >= edit.start - MAX_EDIT_LENGTH:
            other_index -= 1
        while other_index < len(edits) and edits[other_index].start <= edit.end:
            if edits[other_index].end >= edit.start:
                best_competitor = (
                    max(best_competitor, log_odds[other_index])
                    if other_index != index
                    else best_competitor
                )
                probability = probabilities[other_index]
                errors -= probability
                confident_errors -= probability * probability * probability
                usage_errors -= probability * (edits[other_index].error_type == USAGE)
            other_index += 1
        start, end = edit.start, edit.end
        replacement_end = fill_window(codes, start, end, edit.replacement, MARGIN, window) - MARGIN
        # Beyond the length of a long article, only the error rate is informative.
        scale = min(1.0, 3000 / length)
        row = DocumentFeatures(
            local_log_odds=np.float64(log_odds[index]),
            lead=min(log_odds[index] - best_competitor, 5.0),
            odds=edit.odds,
            log_likelihood=edit.log_likelihood,
            usage=edit.usage,
            length=np.log(length * scale + 20),
            fluency=fluency / (length + 20),
            other_errors=np.log(errors * scale + 0.2),
            other_error_rate=np.log(min((errors + 0.3) / (length + 100), 0.03)),
            other_confident_errors=np.log(min(confident_errors * scale, 20) + 0.1),
            other_usage_errors=np.log(min(usage_errors * scale, 20) + 0.1),
            original_left=np.log(max(_get_count(counts, codes, start - 1, start + 1), 1)),
            original_right=np.log(max(_get_count(counts, codes, end - 1, end + 1), 1)),
            original_whole=np.log(max(_get_count(counts, codes, start - 1, end + 1), 1)),
            replacement_left=np.log1p(_get_count(counts, window, MARGIN - 1, MARGIN + 1)),
            replacement_right=np.log1p(
                _get_count(counts, window, replacement_end - 1, replacement_end + 1)
            ),
            replacement_whole=np.log1p(_get_count(counts, window, MARGIN - 1, replacement_end + 1)),
        )
        for column in range(len(row)):
            numeric_features[index, column] = row[column]
        original = COMMON_CHARACTER_INDEX[codes[start]] if end == start + 1 else 0
        replacement = COMMON_CHARACTER_INDEX[window[MARGIN]] if replacement_end == MARGIN + 1 else 0
        categories[index, 0], categories[index, 1] = edit.error_type, len(ERROR_TYPES) + original
        categories[index, 2] = len(ERROR_TYPES) + _CHARACTER_CATEGORY_COUNT + replacement


@jit_in_place
def _count_ngrams(codes: Codes, counts: NgramCounts) -> None:
    """Count the bigrams to 4-grams of `codes`. A passage that is repeated verbatim counts once."""
    for position in range(PADDING - 1, len(codes) - PADDING):
        preceding_count = _increment_count(
            counts, hash_span(codes, position - 6, position + 3) + np.uint64(1)
        )
        if (
            _increment_count(counts, hash_span(codes, position, position + 9))
            == preceding_count
            == 1
        ):
            for length in range(2, 5):
                _increment_count(counts, hash_span(codes, position, position + length))


@jit_in_place
def _increment_count(counts: NgramCounts, key: np.uint64) -> int:
    """Increment the count of `key`, up to `_MAX_COUNT`, and return it."""
    slot = _find_slot(counts.keys, key)
    count: int = min(counts.values[slot] + 1, _MAX_COUNT)
    counts.keys[slot], counts.values[slot] = key, count
    return count


@jit_in_place
def _get_count(counts: NgramCounts, codes: Codes, start: int, end: int) -> int:
    return int(np.int64(counts.values[_find_slot(counts.keys, hash_span(codes, start, end))]))


@jit_in_place
def _find_slot(keys: Keys, key: np.uint64) -> int:
    """Return the slot that holds `key`, or the empty slot where it belongs."""
    slot = np.int64(key >> np.uint64(32)) & (len(keys) - 1)
    while keys[slot] and keys[slot] != key:
        slot = (slot + 1) & (len(keys) - 1)
    return int(slot)
