"""Enumeration and counting of a text's terms: its words and short word n-grams."""

from typing import NamedTuple

import numpy as np

from newsbayes.keywords import pos
from newsbayes.keywords.merging import (
    NAME_PART_BOUNDARY,
    NO_BOUNDARY,
    SUBWORD_BOUNDARY,
    WORD_BOUNDARY,
)
from newsbayes.keywords.records import Records
from newsbayes.keywords.span_keys import compute_span_key
from newsbayes.keywords.words import MAX_WORD_LENGTH, SegmentedText
from newsbayes.numeric.arrays import Ints, Keys
from newsbayes.numeric.jit import jit_in_place, jit_inline
from newsbayes.text.characters import HAN

_MAX_TERM_WORDS = 4
_MAX_UNALIGNED_LENGTH = 7  # of a term that starts or ends at a subword boundary
_MAX_LENGTH_WITH_FUNCTION_WORDS = 4  # unless the term is quoted, as in “世界动物日”

_OCCURRENCE_DTYPE = np.dtype(
    [
        *((name, "i8") for name in ("start", "end", "term_index")),
        ("is_content", "?"),  # no function word or numeral, and no leading serial number
    ],
    align=True,
)
_TERM_DTYPE = np.dtype(
    [
        ("key", "u8"),
        # Set by `extract_features`.
        ("entry", "i8"),  # in `KeywordLexicon.terms`
        ("frequency_entry", "i8"),  # `entry`, unless the user's corpus frequencies override it
        ("label_entry", "i8"),  # in `KeywordLexicon.labels`
        # Offsets.
        *(("start", "i8"), ("end", "i8")),  # of the first occurrence
        *(("first_body_start", "i4"), ("last_start", "i4")),
        # Numbers of occurrences.
        *(("count", "i4"), ("title_count", "i4"), ("quoted_count", "i4")),
        ("aligned_count", "i4"),  # both ends are word boundaries
        ("intact_count", "i4"),  # neither end splits a name
        ("content_count", "i4"),  # `is_content` is set
        # The adjacent word is a function word, a stop word or punctuation.
        *(("free_before_count", "i4"), ("free_after_count", "i4")),
        # The adjacent character is the same as at the first occurrence.
        *(("same_before_count", "i4"), ("same_after_count", "i4")),
        ("is_name", "?"),  # a rule or a word list matched it, so it is certainly no fragment
        ("similarity", "f4"),  # of its word vector to the text's embedding
    ],
    align=True,
)


class TermTable(NamedTuple):
    """The terms of one text."""

    distinct: Records  # in order of first occurrence
    occurrences: Records  # ordered by start offset, each with its index in `distinct`


@jit_inline
def find_terms(text: SegmentedText, kinds: Ints) -> TermTable:
    """Return the counted terms of `text`, and set `term_index` in each word that is a term.

    `kinds` is CHARACTER_KINDS, which is too large to be a constant in compiled code.
    """
    occurrences = np.empty(2 * len(text.codes), _OCCURRENCE_DTYPE)
    boundary_offsets = np.empty(len(text.boundaries), np.int64)
    count = _list_occurrences(text, kinds, boundary_offsets, occurrences)
    if count > len(occurrences):
        occurrences = np.empty(count, _OCCURRENCE_DTYPE)
        _list_occurrences(text, kinds, boundary_offsets, occurrences)
    distinct, keys = np.zeros(count, _TERM_DTYPE), np.empty(count, np.uint64)
    term_count = _count_terms(text, occurrences[:count], allocate_slots(count), keys, distinct)
    return TermTable(distinct[:term_count], occurrences[:count])


@jit_inline
def allocate_slots(key_count: int) -> Ints:
    """Return an empty open-addressing hash table for up to `key_count` keys.

    An occupied slot holds its key's index plus 1. The size is a power of 2.
    """
    slot_count = 16
    while slot_count < 4 * key_count:
        slot_count *= 2
    return np.zeros(slot_count, np.int32)


@jit_in_place
def find_slot(slots: Ints, keys: Keys, key: np.uint64) -> int:
    """Return the index in `slots` that refers to `key` in `keys`, or the empty slot for it."""
    slot = np.int64(key >> np.uint64(33)) & (len(slots) - 1)
    while slots[slot] and keys[slots[slot] - 1] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return int(slot)


@jit_in_place
def _list_occurrences(
    text: SegmentedText, kinds: Ints, boundary_offsets: Ints, occurrences: Records
) -> int:
    """Write as many term spans as fit into `occurrences`, and return the total number.

    `boundary_offsets` is scratch space as long as `text.boundaries`.
    """
    codes, boundaries, words, word_indices, _, _ = text
    count = boundary_count = 0
    for offset in range(len(boundaries)):
        boundary_offsets[boundary_count] = offset
        boundary_count += boundaries[offset] != NO_BOUNDARY
    for start_index in range(boundary_count - 1):
        start = boundary_offsets[start_index]
        first = words[word_indices[start]]
        if first.tag == pos.VERBATIM:
            max_length = first.end - start
        elif boundaries[start] == SUBWORD_BOUNDARY:
            max_length = _MAX_UNALIGNED_LENGTH
        else:
            max_length = MAX_WORD_LENGTH
        can_start = first.tag == pos.VERBATIM or (
            first.tag < pos.SPACE and kinds[codes[start]] >= HAN
        )
        if not can_start:
            continue
        word_count, follows_quote = 0, words[word_indices[start] - 1].tag == pos.QUOTE
        is_content = first.tag != pos.SERIAL
        for end_index in range(start_index + 1, boundary_count):
            end = boundary_offsets[end_index]
            last = words[word_indices[end - 1]]
            is_content &= (last.tag < pos.FUNCTION) | (last.tag > pos.NUMERAL)
            if end > first.end:
                if last.tag >= pos.VERBATIM or first.tag == pos.SERIAL:
                    break
                if last.tag == pos.SPACE:
                    if end < len(codes) and max(kinds[codes[end - 2]], kinds[codes[end]]) > HAN:
                        continue
                    break
                if max(first.tag, last.tag) >= pos.FUNCTION and not follows_quote:
                    max_length = min(max_length, _MAX_LENGTH_WITH_FUNCTION_WORDS)
            if end - start > max_length or word_count == _MAX_TERM_WORDS:
                break
            if boundaries[end] == WORD_BOUNDARY:
                word_count, can_end = word_count + 1, True
            elif boundaries[end] == SUBWORD_BOUNDARY:
                can_end = 1 < end - start <= _MAX_UNALIGNED_LENGTH
            else:
                can_end = kinds[codes[end - 1]] >= HAN
            if can_end:
                if count < len(occurrences):
                    occurrences[count].start, occurrences[count].end = start, end
                    occurrences[count].is_content = is_content
                count += 1
    return count


@jit_in_place
def _count_terms(
    text: SegmentedText, occurrences: Records, slots: Ints, keys: Keys, distinct: Records
) -> int:
    """Aggregate `occurrences` into `distinct`, and return the number of distinct terms.

    `slots` and `keys` are the empty hash table of `find_slot`.
    """
    codes, boundaries, words, word_indices, suffix_keys, title_end = text
    term_count, last_offset = 0, len(codes) - 1
    for occurrence in occurrences:
        start, end = occurrence.start, occurrence.end
        key = compute_span_key(suffix_keys, start, end)
        slot = find_slot(slots, keys, key)
        if not slots[slot]:
            new_term, keys[term_count] = distinct[term_count], key
            new_term.key, new_term.start, new_term.end = key, start, end
            slots[slot] = term_count = term_count + 1
        occurrence.term_index = slots[slot] - 1
        term = distinct[occurrence.term_index]
        first_index, last_index = word_indices[start], word_indices[end - 1]
        starts_word = boundaries[start] == WORD_BOUNDARY
        ends_word = boundaries[end] == WORD_BOUNDARY
        if first_index == last_index and starts_word and ends_word:
            words[first_index].term_index = occurrence.term_index
            term.is_name |= words[first_index].is_merged > 0

        term.count += 1
        term.last_start = start
        if start < title_end:
            term.title_count += 1
        elif term.count == term.title_count + 1:
            term.first_body_start = start
        term.aligned_count += starts_word & ends_word
        term.intact_count += (
            boundaries[start] != NAME_PART_BOUNDARY and boundaries[end] != NAME_PART_BOUNDARY
        )
        term.content_count += occurrence.is_content
        tag_before = words[first_index - starts_word].tag
        tag_after = words[last_index + ends_word].tag
        term.quoted_count += tag_before == tag_after == pos.QUOTE
        term.free_before_count += starts_word & (tag_before >= pos.FUNCTION)
        term.free_after_count += ends_word & (tag_after >= pos.FUNCTION)
        # The rankers were fitted with the last character as the padding on both sides of the text.
        before = codes[start - 1 if start else last_offset]
        term.same_before_count += before == codes[term.start - 1 if term.start else last_offset]
        after = codes[min(end, last_offset)]
        term.same_after_count += after == codes[min(term.end, last_offset)]
    return term_count
