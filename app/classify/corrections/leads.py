"""The lead, which is the form in which a text is compared with a correction, and its similarities.

A lead is an array of 16-bit symbols: one per Chinese character, one per word of another script, one
for every number, and BOUNDARY after each clause. It needs no segmenter.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from newsbayes.numeric.arrays import Codes, Floats, Ints, Keys, Mask
from newsbayes.numeric.embeddings import WordVectors, embed_into
from newsbayes.numeric.hash_table import ABSENT, HashTable, look_up
from newsbayes.numeric.jit import jit, jit_in_place, jit_reordered
from newsbayes.text.characters import ALPHANUMERIC, HAN
from newsbayes.text.hashing import BASE, hash_span

type Lead = NDArray[np.unsignedinteger[Any]]

MAX_LEAD_LENGTH = 600
BOUNDARY = 0
_NUMBER = ord("0")
_FIRST_WORD_SYMBOL, _WORD_SYMBOL_COUNT = 0xA000, 0x3800  # between Han and the surrogates
_CLAUSE_MARKS = tuple(map(ord, ",。;!?|()[]【】"))
_COLON, _PERIOD, _NINE = map(ord, ":.9")
_MAX_NAME_LENGTH = 6  # a colon after so few symbols follows a name, and does not end the clause
_MAX_WORD_LENGTH = 4
_MAX_SUBJECT_WORDS = 80
_WORD_COUNT = 4  # the count that a classifier's features give a word of a title
_BIGRAM_BITS = 14
_SHARED_FRACTION = 0.75  # of a clause's bigrams
_MIN_SHARED_RUN = 16


class SubjectEncoder(NamedTuple):
    """Word vectors and their whitening. A model without word vectors has zero dimensions."""

    vectors: WordVectors
    center: Floats  # shape (dimension_count,)
    matrix: Floats  # shape (subject_size, dimension_count)


class Buffers(NamedTuple):
    """Scratch space that is reused from text to text."""

    is_marked: Mask  # by bigram hash; all false between calls
    words: Keys
    counts: Ints
    rows: Ints
    embedding: Floats


@jit
def allocate_buffers(encoder: SubjectEncoder) -> Buffers:
    """Return the buffers for the functions of this module."""
    return Buffers(
        np.zeros(1 << _BIGRAM_BITS, np.bool_),
        np.empty(_MAX_SUBJECT_WORDS, np.uint64),
        np.empty(_MAX_SUBJECT_WORDS, np.int64),
        np.empty(_MAX_SUBJECT_WORDS, np.int64),
        np.empty(len(encoder.center), np.float32),
    )


@jit_in_place
def write_lead(codes: Codes, kinds: Ints, lead: Lead) -> int:
    """Write the symbols of the normalized `codes` to `lead`, and return their number."""
    size = clause_start = position = 0
    while position < len(codes) and size < len(lead) - 1:
        start, code = position, codes[position]
        position += 1
        if kinds[code] == HAN:
            lead[size] = code if code <= 0xFFFF else _FIRST_WORD_SYMBOL + code % _WORD_SYMBOL_COUNT
            size += 1
        elif kinds[code] == ALPHANUMERIC:
            while position < len(codes) and kinds[codes[position]] == ALPHANUMERIC:
                position += 1
            if code > _NINE:
                key = np.int64(hash_span(codes, start, position) >> np.uint64(32))
                lead[size] = _FIRST_WORD_SYMBOL + key % _WORD_SYMBOL_COUNT
                size += 1
            elif not size or lead[size - 1] != _NUMBER:
                lead[size] = _NUMBER
                size += 1
        elif size > clause_start and (
            code in _CLAUSE_MARKS
            or (code == _COLON and size - clause_start > _MAX_NAME_LENGTH)
            or (code == _PERIOD and lead[size - 1] != _NUMBER)
        ):
            lead[size] = BOUNDARY
            size = clause_start = size + 1
    if size > clause_start:
        lead[size] = BOUNDARY
        size += 1
    return size


@jit_in_place
def find_boundary(lead: Lead, start: int) -> int:
    """Return the offset of the BOUNDARY that ends the clause at `start`."""
    while lead[start] != BOUNDARY:
        start += 1
    return start


@jit_in_place
def copy_clause(lead: Lead, start: int, end: int, out: Lead, size: int) -> int:
    """Append `lead[start:end]` and a BOUNDARY to `out[:size]`, and return the new size."""
    for position in range(start, end):
        out[size + position - start] = lead[position]
    out[size + end - start] = BOUNDARY
    return size + end + 1 - start


@jit_in_place
def match_word(table: HashTable, lead: Lead, start: int) -> tuple[int, int]:
    """Return the length and value of the longest word of `table` at `start`, or (1, ABSENT)."""
    length, value, key, power = 1, ABSENT, np.uint64(0), BASE
    for end in range(start + 1, start + _MAX_WORD_LENGTH + 1):
        if end > len(lead) or lead[end - 1] == BOUNDARY:
            break
        key, power = key + np.uint64(lead[end - 1]) * power, power * BASE  # as `hash_span` does
        candidate = look_up(table, key)
        if candidate != ABSENT:
            length, value = end - start, candidate
    return length, value


@jit_reordered
def encode_subject(encoder: SubjectEncoder, lead: Lead, buffers: Buffers, subject: Floats) -> None:
    """Write the whitened embedding of `lead` to `subject`. Few known words give it a small norm."""
    if not len(subject):
        return
    word_count = start = 0
    while start < len(lead) and word_count < _MAX_SUBJECT_WORDS:
        length, row = match_word(encoder.vectors.words, lead, start)
        if row != ABSENT:
            buffers.words[word_count] = hash_span(lead, start, start + length)
            buffers.counts[word_count] = _WORD_COUNT
            word_count += 1
        start += length
    words, embedding = buffers.words[:word_count], buffers.embedding
    embed_into(encoder.vectors, words, buffers.counts, buffers.rows, embedding)
    squared_norm = compute_dot_product(embedding, embedding)
    for dimension in range(len(embedding)):
        embedding[dimension] -= encoder.center[dimension]
    for dimension in range(len(subject)):
        subject[dimension] = compute_dot_product(encoder.matrix[dimension], embedding)
    scale = np.float32(np.sqrt(squared_norm / (compute_dot_product(subject, subject) + 1e-12)))
    for dimension in range(len(subject)):
        subject[dimension] *= scale


@jit_reordered
def compute_dot_product(first: Floats, second: Floats) -> float:
    """Return the dot product of two vectors, in single precision."""
    total = np.float32(0)
    for index in range(len(first)):
        total += first[index] * second[index]
    return total  # type: ignore[return-value]


@jit_in_place
def hash_bigram(lead: Lead, start: int, bit_count: int) -> int:
    """Return a hash of the two symbols at `start`, or ABSENT if either is a BOUNDARY."""
    if lead[start] == BOUNDARY or lead[start + 1] == BOUNDARY:
        return ABSENT
    key = (np.uint64(lead[start]) << np.uint64(16) | np.uint64(lead[start + 1])) * BASE
    return int(np.int64(key >> np.uint64(64 - bit_count)))


@jit_in_place
def find_remainder(lead: Lead, other: Lead, is_marked: Mask, out: Lead) -> tuple[int, float]:
    """Write the clauses of `lead` that `other` does not share to `out`.

    Return their length, and the fraction of all bigrams of `lead` that occur in `other`.
    """
    mark_bigrams(other, is_marked, True)
    size = start = shared_total = bigram_total = 0
    while start < len(lead):
        end, next_start = _find_piece(lead, start, is_marked)
        shared_count = count_marked(lead, start, end, is_marked)
        if shared_count < _SHARED_FRACTION * (end - 1 - start):
            size = copy_clause(lead, start, end, out, size)
        shared_total += shared_count + next_start - end - 1
        bigram_total += max(end - 1 - start, 0) + next_start - end - 1
        start = next_start
    mark_bigrams(other, is_marked, False)
    return size, shared_total / max(bigram_total, 1)


@jit_in_place
def _find_piece(lead: Lead, start: int, is_marked: Mask) -> tuple[int, int]:
    """Return where the piece of a clause at `start` ends, and where the next piece starts.

    A long run of marked bigrams separates pieces too, since a menu has no punctuation.
    """
    run_start = end = start
    while lead[end] != BOUNDARY:
        end += 1
        if not has_mark(lead, end - 1, is_marked):
            if end - run_start >= _MIN_SHARED_RUN:
                return run_start, end
            run_start = end
    return end, end + 1


@jit_in_place
def has_mark(lead: Lead, start: int, is_marked: Mask) -> bool:
    """Return whether the two symbols at `start` are a marked bigram."""
    bigram = hash_bigram(lead, start, _BIGRAM_BITS)
    return bigram != ABSENT and is_marked[bigram]


@jit_in_place
def count_marked(lead: Lead, start: int, end: int, is_marked: Mask) -> int:
    """Return the number of marked bigrams in `lead[start:end]`."""
    count = 0
    for position in range(start, end - 1):
        count += has_mark(lead, position, is_marked)
    return count


@jit_in_place
def mark_bigrams(lead: Lead, is_marked: Mask, value: bool) -> None:
    """Set the element of `is_marked` for each bigram of `lead` to `value`."""
    for position in range(len(lead) - 1):
        bigram = hash_bigram(lead, position, _BIGRAM_BITS)
        if bigram != ABSENT:
            is_marked[bigram] = value
