"""Counting the terms of a corpus, and packing statistics into `KeywordLexicon` tables."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from newsbayes.keywords.fields import IDF_SCALE, MAX_IDF, BitField
from newsbayes.keywords.lexicon import KeywordLexicon
from newsbayes.keywords.records import Records
from newsbayes.keywords.terms import find_terms
from newsbayes.keywords.words import segment_documents
from newsbayes.numeric.arrays import Codes, Floats, Ints, Keys
from newsbayes.numeric.hash_table import HashTable
from newsbayes.numeric.jit import jit
from newsbayes.text.characters import CHARACTER_KINDS, HAN
from newsbayes.text.document import Document

# `texts` counts the texts that contain a term. The others count those where it has a property.
_COUNT_COLUMNS = (
    *("texts", "content", "repeated", "quoted", "free_before", "free_after"),
    *("bound_before", "bound_after", "in_title", "in_titled_body", "in_both"),
)
# `before` and `after` are the adjacent characters in the latest text that contained the term.
_ROW_DTYPE = np.dtype(
    [("key", "u8"), ("before", "u2"), ("after", "u2"), *((name, "u4") for name in _COUNT_COLUMNS)]
)


class CorpusCounts(NamedTuple):
    """The size of a corpus, and the document counts of its terms."""

    terms: Records  # one row per term, with its `key` and the count columns
    text_count: int
    character_count: int


def count_corpus_terms(
    documents: Iterable[Document], lexicon: KeywordLexicon, *, max_terms: int
) -> CorpusCounts:
    """Count the terms of `documents`. Above `max_terms` terms, the rarer half is discarded."""
    table, occupied_count = np.zeros(1024, _ROW_DTYPE), 0
    text_count = character_count = 0
    for text in segment_documents(documents, lexicon):
        terms = find_terms(text, CHARACTER_KINDS).distinct
        if 3 * (occupied_count + len(terms)) > 2 * len(table):
            rows = table[table["texts"] > 0]
            if len(rows) > max_terms:
                rows = rows[rows["texts"] > np.median(rows["texts"])]
            capacity = max(min(4 * len(rows), max_terms), len(rows) + len(terms))
            table = _insert_rows(np.zeros(2 * capacity, _ROW_DTYPE), rows)
            occupied_count = len(rows)
        letters = text.codes * (CHARACTER_KINDS.take(text.codes) >= HAN)
        occupied_count += _add_terms(table, terms, letters, text.title_end > 0)
        text_count += 1
        character_count += len(text.codes)
    return CorpusCounts(table[table["texts"] > 0], text_count, character_count)


@jit
def _add_terms(table: Records, terms: Records, letters: Codes, has_title: bool) -> int:
    """Add one text's `terms` to the hash table `table`, and return the number of new rows.

    `letters` is the text's code points, with 0 in place of punctuation and spaces.
    """
    new_count = 0
    for term in terms:
        row = table[_find_slot(table, term.key)]
        new_count += row.texts == 0
        row.key = term.key
        row.texts += 1
        row.content += term.content_count > 0
        row.repeated += term.count > 1
        row.quoted += term.quoted_count > 0
        row.free_before += 2 * term.free_before_count > term.count
        row.free_after += 2 * term.free_after_count > term.count
        before = letters[term.start - 1] & 0xFFFF if term.start else 0
        after = letters[term.end] & 0xFFFF if term.end < len(letters) else 0
        row.bound_before += 0 < before == row.before
        row.bound_after += 0 < after == row.after
        row.before, row.after = before, after
        row.in_title += term.title_count > 0
        row.in_titled_body += has_title and term.title_count < term.count
        row.in_both += 0 < term.title_count < term.count
    return new_count


@jit
def _find_slot(table: Records, key: np.uint64) -> int:
    """Return the index of the row with `key`, or of the empty row for it, by linear probing."""
    slot = np.int64(key >> np.uint64(24)) % len(table)
    while table[slot].texts and table[slot].key != key:
        slot = (slot + 1) % len(table)
    return int(slot)


@jit
def _insert_rows(table: Records, rows: Records) -> Records:
    """Copy `rows` into the hash table `table`, and return it."""
    for row in rows:
        table[_find_slot(table, row.key)] = row
    return table


def to_commonness(idf: Floats) -> Floats:
    """Convert IDFs to values of the COMMONNESS field, in which 0 is reserved for absent terms."""
    return np.maximum((MAX_IDF - idf) * IDF_SCALE, 1)


def pack_table(
    keys: Keys, values: Mapping[BitField, Floats | Ints], dtype: Any = np.uint32
) -> HashTable:
    """Build a table that maps each key to its `values`, rounded and clipped to their bit fields."""
    entries = np.zeros(len(keys), dtype)
    for (offset, width), column in values.items():
        entries |= np.clip(np.round(column), 0, 2**width - 1).astype(dtype) << offset
    return HashTable.build(keys, entries)
