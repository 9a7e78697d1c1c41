"""Candidate corrections: words within two edits, words with the same phonetic key, and splits.

As in SymSpell, two words within two edits are equal after at most two deletions from each. The
index therefore stores each word under its deletion variants, and under its phonetic key.
"""

from typing import NamedTuple

import numpy as np

from newsbayes.numeric.arrays import Floats, Ints
from newsbayes.numeric.hash_table import HashTable
from newsbayes.numeric.jit import jit, jit_in_place, prefetch
from newsbayes.spelling.english.distance import build_letter_masks, compute_edit_distance
from newsbayes.spelling.english.phonetic_key import compute_phonetic_key
from newsbayes.spelling.english.prior import (
    FULL_STOP,
    NO_WORD,
    EnglishVocabulary,
    int64,
    look_up_word,
    to_letters,
)

_BUCKET_COUNT = 262_139  # a prime
_PREFIX_LENGTH = 7  # later letters are not indexed
_MAX_BUCKETS_PER_WORD = (_PREFIX_LENGTH + 1) * (_PREFIX_LENGTH + 2) // 2 + 1
_MAX_CANDIDATES = 12
# Approximate costs, in nats, that select the candidates for the error model to score.
_EDIT_COST, _PHONETIC_EDIT_COST, _BEAM_WIDTH = 4.0, 2.0, 6.5
_PRIOR_WEIGHT = 0.7
_MIN_SHORT_WORD_LOG_FREQUENCY = -8.0  # almost any two letters are a rare word


class DeletionIndex(NamedTuple):
    """Hash buckets of word ids, keyed by deletion variant and by phonetic key."""

    letters: Ints  # each word, followed by its phonetic key
    starts: Ints  # word n starts at letters[starts[2 * n]], and its key at starts[2 * n + 1]
    log_frequencies: Floats
    bucket_edges: Ints  # bucket n is members[bucket_edges[n] : bucket_edges[n + 1]]
    members: Ints  # word ids, in descending order of frequency within a bucket

    @classmethod
    def from_vocabulary(cls, vocabulary: EnglishVocabulary) -> DeletionIndex:
        """Build the index, which takes little longer than verifying a stored one would."""
        words = ["" if word == FULL_STOP else word for word in vocabulary.word_ids]
        ends = np.cumsum([*map(len, words)])
        letters, starts = np.zeros(3 * ends[-1], np.uint8), np.zeros(2 * len(ends) + 1, np.int32)
        keys = np.zeros((len(ends), _MAX_BUCKETS_PER_WORD), np.int64)
        _index_words(to_letters("".join(words)), ends, letters, starts, keys)
        keys = np.sort(keys[keys > 0])
        edges = np.bincount((keys >> 16) + 1, minlength=_BUCKET_COUNT + 1).cumsum(dtype=np.int32)
        return cls(letters, starts, vocabulary.prior.log_frequencies, edges, keys.astype(np.uint16))


@jit
def find_candidates(index: DeletionIndex, original: Ints) -> Ints:
    """Return rows of (word id, phonetic edit distance) for `original`, the cheapest first."""
    letters, starts, log_frequencies, bucket_edges, members = index
    key = compute_phonetic_key(original)
    letter_masks, key_masks = build_letter_masks(original), build_letter_masks(key)
    candidates = np.empty((_MAX_CANDIDATES + 1, 2), np.int64)
    costs = np.empty(_MAX_CANDIDATES + 1, np.float64)
    buckets, count, max_cost = np.empty(_MAX_BUCKETS_PER_WORD, np.int64), 0, np.inf
    visited = np.zeros(len(log_frequencies) // 64 + 1, np.int64)  # a bit set of word ids
    bucket_count = _find_buckets(original, key, buckets)
    for rank in range(bucket_count):
        prefetch(members, bucket_edges[buckets[rank]])
    for rank in range(bucket_count):
        # The phonetic bucket comes first, then the buckets of zero deletions and of one.
        min_edits = 1 if rank <= len(original) + 1 else 2
        for member in range(bucket_edges[buckets[rank]], bucket_edges[buckets[rank] + 1]):
            word_id = int64(members[member])
            cost = -_PRIOR_WEIGHT * log_frequencies[word_id]
            if cost + _EDIT_COST * min_edits >= max_cost:
                break  # the remaining members are less frequent
            if visited[word_id >> 6] >> (word_id & 63) & 1:
                continue
            visited[word_id >> 6] |= 1 << (word_id & 63)
            start, key_start = int64(starts[2 * word_id]), int64(starts[2 * word_id + 1])
            if cost + _EDIT_COST * abs(key_start - start - len(original)) >= max_cost:
                continue  # the edit distance is at least the difference in length
            edits = compute_edit_distance(letters, start, key_start, letter_masks, len(original))
            cost += _EDIT_COST * edits
            if cost >= max_cost or edits == 0 or (edits > 2 and 2 * edits > len(original) + 1):
                continue
            key_end = int64(starts[2 * word_id + 2])
            phonetic_edits = compute_edit_distance(letters, key_start, key_end, key_masks, len(key))
            cost += _PHONETIC_EDIT_COST * phonetic_edits
            row = count  # insertion sort; the arrays have one spare row
            while row and costs[row - 1] > cost:
                costs[row] = costs[row - 1]
                candidates[row, 0] = candidates[row - 1, 0]
                candidates[row, 1] = candidates[row - 1, 1]
                row -= 1
            costs[row], candidates[row, 0], candidates[row, 1] = cost, word_id, phonetic_edits
            count += 1
            while count > _MAX_CANDIDATES or costs[count - 1] > costs[0] + _BEAM_WIDTH:
                count -= 1
            max_cost = costs[count - 1] if count == _MAX_CANDIDATES else costs[0] + _BEAM_WIDTH
    return candidates[:count]


@jit_in_place
def split_word(
    original: Ints, split_index: int, common: HashTable, log_frequencies: Floats
) -> tuple[int, int]:
    """Return the ids of the words on each side of `split_index`, or (NO_WORD, NO_WORD)."""
    head = look_up_word(common, original, 0, split_index)
    tail = look_up_word(common, original, split_index, len(original))
    min_tail_length = 2 if log_frequencies[tail] > _MIN_SHORT_WORD_LOG_FREQUENCY else 3
    has_head = head and (split_index > 2 or log_frequencies[head] > _MIN_SHORT_WORD_LOG_FREQUENCY)
    has_tail = tail and len(original) - split_index >= min_tail_length
    return (head, tail) if has_head and has_tail else (NO_WORD, NO_WORD)


@jit_in_place
def _find_buckets(word: Ints, phonetic_key: Ints, buckets: Ints) -> int:
    """Fill `buckets` in ascending order of deletion count, and return the number filled."""
    length, count, digest = min(len(word), _PREFIX_LENGTH), 0, 1
    for index in range(len(phonetic_key)):
        digest = digest * 131 + phonetic_key[index]
    buckets[0] = digest % _BUCKET_COUNT
    for second in range(length, -1, -1):  # deleting at `length` deletes nothing
        for first in range(second - (second < length), -1, -1):
            digest = variant_length = 0
            for index in range(length):
                if index != first and index != second:
                    digest, variant_length = digest * 131 + word[index], variant_length + 1
            if variant_length > (length > 2):  # too many words share a one-letter variant
                count += 1
                buckets[count] = digest % _BUCKET_COUNT
    return count + 1


@jit
def _index_words(words: Ints, ends: Ints, letters: Ints, starts: Ints, keys: Ints) -> None:
    """Fill `letters` and `starts`, and each word's row of `keys` with `bucket << 16 | word_id`."""
    for word_id in range(1, len(ends)):
        word = words[ends[word_id - 1] : ends[word_id]]
        key, start = compute_phonetic_key(word), starts[2 * word_id]
        for index in range(len(word) + len(key)):
            letters[start + index] = word[index] if index < len(word) else key[index - len(word)]
        starts[2 * word_id + 1] = start + len(word)
        starts[2 * word_id + 2] = start + len(word) + len(key)
        for column in range(_find_buckets(word, key, keys[word_id])):
            keys[word_id, column] = keys[word_id, column] << 16 | word_id if len(word) else 0
