"""Finding and counting the terms of a span of text: words, word n-grams and character n-grams."""

from typing import NamedTuple

import numpy as np

from newsbayes.numeric.arrays import Codes, Ints, Keys, Mask
from newsbayes.numeric.jit import jit, jit_in_place
from newsbayes.text.characters import ALPHANUMERIC, HAN, OTHER
from newsbayes.text.hashing import BASE
from newsbayes.text.tokens import END, START, TEXT

NGRAM_SALT = np.uint64(0x2545F4914F6CDD1D)  # distinguishes a character n-gram from an equal word
_ZERO, _NINE = map(ord, "09")
# The columns of `TermCounts.rows` after TEXT, START and END.
FIRST_TERM, WORD_COUNT, TERM_COUNT = range(3, 6)


class TermRules(NamedTuple):
    """The fields of `Features` that compiled code needs."""

    character_kinds: Ints  # indexed by code point
    word_ngrams: Ints
    char_ngrams: Ints  # ascending
    char_ngrams_end: int
    han_ngrams: bool
    lead_ends: Ints
    fold_digits: bool


class TermCounts(NamedTuple):
    """The distinct terms of one span of each text in a batch.

    Row `i` of `rows` describes the span of text `i` that was counted last. Its terms are the
    TERM_COUNT elements of `keys` and `counts` from FIRST_TERM on. Only the first WORD_COUNT of them
    can be words.
    """

    rows: Ints  # shape (text_count, 6)
    keys: Keys
    counts: Ints  # a term that starts within a lead counts more than once


class Occurrences(NamedTuple):
    """Buffers for the occurrences of terms in one span, which are reused from span to span."""

    keys: Keys
    starts: Ints
    ends: Ints
    slots: Ints  # an open-addressing table of 1-based indices of distinct keys


@jit
def allocate_counts(offsets: Ints, rules: TermRules) -> TermCounts:
    """Return empty counts with room for the terms of each whole text of a batch."""
    rows = np.empty((len(offsets) - 1, 6), np.int64)
    size = 0
    for text in range(len(rows)):
        rows[text, TEXT], rows[text, START], rows[text, END] = text, -1, -1
        rows[text, FIRST_TERM], rows[text, WORD_COUNT], rows[text, TERM_COUNT] = size, 0, 0
        size += compute_max_terms(offsets[text + 1] - offsets[text], rules)
    return TermCounts(rows, np.empty(size, np.uint64), np.empty(size, np.int32))


@jit
def allocate_occurrences(spans: Ints, rules: TermRules) -> Occurrences:
    """Return buffers that are large enough for any one of `spans`."""
    max_length = 0
    for row in range(len(spans)):
        max_length = max(max_length, spans[row, END] - spans[row, START])
    size = compute_max_terms(max_length, rules)
    return Occurrences(
        np.empty(size, np.uint64),
        np.empty(size, np.int64),
        np.empty(size, np.int64),
        np.empty(2 * size + 1, np.int32),
    )


@jit_in_place
def compute_max_terms(length: int, rules: TermRules) -> int:
    """Return an upper bound on the number of terms in a span of `length` characters."""
    word_terms = length * max(len(rules.word_ngrams), 1)
    return word_terms + min(length, rules.char_ngrams_end) * len(rules.char_ngrams)


@jit
def count_spans(
    codes: Codes, is_edge: Mask, spans: Ints, rules: TermRules, out: TermCounts
) -> None:
    """Count the terms of each of `spans` into its text's row of `out`."""
    occurrences = allocate_occurrences(spans, rules)
    for row in range(len(spans)):
        count_span(codes, is_edge, spans[row], rules, occurrences, out)


@jit_in_place
def count_span(
    codes: Codes,
    is_edge: Mask,
    span: Ints,
    rules: TermRules,
    occurrences: Occurrences,
    out: TermCounts,
) -> None:
    """Count the terms of `span`, read as if it were a whole text, into its text's row of `out`."""
    start, end, row = span[START], span[END], out.rows[span[TEXT]]
    word_occurrence_count, occurrence_count = find_terms(
        codes[start:end], is_edge[start:], rules, occurrences
    )
    keys, counts = out.keys[row[FIRST_TERM] :], out.counts[row[FIRST_TERM] :]
    slots, slot_count = occurrences.slots, 2 * occurrence_count + 1
    for slot in range(slot_count):
        slots[slot] = 0
    size = word_count = 0
    for index in range(occurrence_count):
        key = occurrences.keys[index]
        slot = int(np.int64(key >> np.uint64(33))) * slot_count >> 31
        while slots[slot] and keys[slots[slot] - 1] != key:
            slot = slot + 1 if slot + 1 < slot_count else 0
        if not slots[slot]:
            keys[size], counts[size] = key, 0
            slots[slot] = size = size + 1
        weight = 1
        for lead in range(len(rules.lead_ends)):
            weight += occurrences.starts[index] < rules.lead_ends[lead]
        counts[slots[slot] - 1] += weight
        if index < word_occurrence_count or rules.han_ngrams:  # those n-grams have words' keys
            word_count = size
    row[START], row[END], row[WORD_COUNT], row[TERM_COUNT] = start, end, word_count, size


@jit_in_place
def find_terms(codes: Codes, is_edge: Mask, rules: TermRules, out: Occurrences) -> tuple[int, int]:
    """Write the key and span of each occurrence of a term in `codes` to `out`, words first.

    Return the number of word occurrences and the number of all occurrences.
    """
    keys, starts, ends, _ = out
    word_count = _find_word_ngrams(codes, is_edge, rules, starts, ends)
    size = _find_character_ngrams(codes, rules, starts, ends, word_count)
    for index in range(size):
        key = np.uint64(0)  # `hash_span`, with the digits folded
        for position in range(ends[index] - 1, starts[index] - 1, -1):
            code = codes[position]
            is_folded = rules.fold_digits and _ZERO <= code <= _NINE
            key = (key + np.uint64(_ZERO if is_folded else code)) * BASE
        keys[index] = key if index < word_count or rules.han_ngrams else key ^ NGRAM_SALT
    return word_count, size


@jit_in_place
def find_words(codes: Codes, is_edge: Mask, kinds: Ints, starts: Ints, ends: Ints) -> int:
    """Write the spans of the tokens that are not punctuation or spaces, and return their number."""
    size = start = 0
    for end in range(1, len(codes) + 1):
        if is_edge[end]:
            if kinds[codes[start]] >= HAN:
                starts[size], ends[size] = start, end
                size += 1
            start = end
    return size


@jit_in_place
def _find_word_ngrams(
    codes: Codes, is_edge: Mask, rules: TermRules, starts: Ints, ends: Ints
) -> int:
    kinds, size = rules.character_kinds, 0
    if not len(rules.word_ngrams):
        # Words of alphabetic scripts need no segmenter, and say more than their letters.
        for position in range(len(codes)):
            if kinds[codes[position]] == ALPHANUMERIC:
                if not size or ends[size - 1] != position:
                    starts[size] = position
                    size += 1
                ends[size - 1] = position + 1
        return size
    for n in rules.word_ngrams:
        first = size
        word_count = find_words(codes, is_edge, kinds, starts[first:], ends[first:])
        for word in range(first, first + word_count - n + 1):  # n-grams overwrite the words
            start, end = starts[word], ends[word + n - 1]
            if n == 1 or not count_kind(codes[start:end], kinds, OTHER):
                starts[size], ends[size] = start, end
                size += 1
    return size


@jit_in_place
def _find_character_ngrams(
    codes: Codes, rules: TermRules, starts: Ints, ends: Ints, size: int
) -> int:
    kinds = rules.character_kinds
    if not len(rules.char_ngrams):
        return size
    # Punctuation alone is uninformative, and so are one or two letters outside Chinese text.
    if not _contains_kind(codes, kinds, HAN) and not (
        rules.char_ngrams[0] > 2 and _contains_kind(codes, kinds, ALPHANUMERIC)
    ):
        return size
    for n in rules.char_ngrams:
        for start in range(min(len(codes) - n + 1, rules.char_ngrams_end)):
            if not rules.han_ngrams or count_kind(codes[start : start + n], kinds, HAN) == n:
                starts[size], ends[size] = start, start + n
                size += 1
    return size


@jit_in_place
def _contains_kind(codes: Codes, kinds: Ints, kind: int) -> bool:
    for position in range(len(codes)):  # noqa: SIM110
        if kinds[codes[position]] == kind:
            return True
    return False


@jit_in_place
def count_kind(codes: Codes, kinds: Ints, kind: int) -> int:
    """Return the number of characters in `codes` whose entry in `kinds` is `kind`."""
    total = 0
    for code in codes:
        total += kinds[code] == kind
    return total
