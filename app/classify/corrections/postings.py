"""Inverted indexes from the bigrams and clauses of leads to the corrections that contain them."""

from typing import NamedTuple

import numpy as np

from newsbayes.classify.corrections.leads import Lead, copy_clause, find_boundary, hash_bigram
from newsbayes.numeric.arrays import Ints, Keys
from newsbayes.numeric.hash_table import ABSENT
from newsbayes.numeric.jit import jit_in_place
from newsbayes.text.hashing import hash_span

BIGRAM_BITS, CLAUSE_BITS = 18, 21
START, COUNT, _CAPACITY = range(3)  # the columns of `Postings.buckets`
_SAMPLE_SIZE = 32  # the expected number of bigrams by which a long lead is indexed
_MIN_BOILERPLATE_LENGTH = 4
_AFFIX_LENGTH = 10  # a clause is indexed by both its ends, since boilerplate may run into the news


class Postings(NamedTuple):
    """Bucket `b` lists the COUNT elements of `rows` from START on, by ascending text hash."""

    buckets: Ints  # shape (bucket_count, 3)
    rows: Ints  # row indices of corrections


class InvertedIndex:
    """Mutable `postings` with 2 ** `bit_count` buckets. An update costs only its own buckets."""

    def __init__(self, bit_count: int) -> None:
        self.postings = Postings(np.zeros((1 << bit_count, 3), np.int32), np.zeros(64, np.int32))
        self._used_size = 0

    def get_rows(self, bucket: int) -> Ints:
        """Return a view of the rows in `bucket`."""
        start, count, _ = self.postings.buckets[bucket].tolist()
        return self.postings.rows[start : start + count]

    def add_row(self, row: int, bucket: int, text_hashes: Keys) -> None:
        """Insert `row` into `bucket`, which moves to a range of twice the size if it is full."""
        buckets, rows = self.postings
        start, count, capacity = buckets[bucket].tolist()
        if count == capacity:
            old_rows, start, capacity = rows[start : start + count], self._used_size, 2 * count or 1
            self._used_size += capacity
            if self._used_size > len(rows):
                rows = np.resize(rows, 2 * self._used_size)
                self.postings = Postings(buckets, rows)
            rows[start : start + count] = old_rows
        rows[start + count], buckets[bucket] = row, (start, count + 1, capacity)
        _sort_last_row(rows[start : start + count + 1], text_hashes)

    def remove_row(self, row: int, bucket: int) -> None:
        """Remove `row` from `bucket`, which must contain it."""
        rows = self.get_rows(bucket)
        rows[:-1] = rows[rows != row]
        self.postings.buckets[bucket, COUNT] -= 1


@jit_in_place
def _sort_last_row(rows: Ints, text_hashes: Keys) -> None:
    """Move the last of `rows` to its position among the others, which are sorted."""
    index, row = len(rows) - 1, rows[-1]
    while index and text_hashes[rows[index - 1]] > text_hashes[row]:
        rows[index] = rows[index - 1]
        index -= 1
    rows[index] = row


@jit_in_place
def sample_bigrams(lead: Lead, buckets: Ints) -> int:
    """Write the buckets of a sample of the bigrams of `lead`, and return their number.

    The sample is the bigrams with the lowest hashes, so similar leads have similar samples.
    """
    size, limit = 0, (_SAMPLE_SIZE << 32) // max(len(lead), 1)
    for position in range(len(lead) - 1):
        bigram = hash_bigram(lead, position, 32)
        if ABSENT < bigram < limit:
            buckets[size] = bigram & (1 << BIGRAM_BITS) - 1
            size += 1
    return size


@jit_in_place
def to_clause_bucket(key: np.uint64) -> int:
    """Return the bucket of a clause or a whole text with the hash `key`."""
    return int(np.int64(key >> np.uint64(64 - CLAUSE_BITS)))


@jit_in_place
def _find_clause_buckets(lead: Lead, start: int, end: int) -> tuple[int, int]:
    return (
        to_clause_bucket(hash_span(lead, start, min(start + _AFFIX_LENGTH, end))),
        to_clause_bucket(hash_span(lead, max(end - _AFFIX_LENGTH, start), end)),
    )


@jit_in_place
def list_clauses(lead: Lead, buckets: Ints) -> int:
    """Write the buckets of the clauses of `lead`, and return their number."""
    size = start = 0
    while start < len(lead):
        end = find_boundary(lead, start)
        buckets[size], buckets[size + 1] = _find_clause_buckets(lead, start, end)
        size, start = size + 2, end + 1
    return size


@jit_in_place
def remove_boilerplate(lead: Lead, clauses: Postings, max_count: int, out: Lead) -> int:
    """Write the clauses that at most `max_count` corrections contain, and return their length."""
    size = start = 0
    while start < len(lead):
        end = find_boundary(lead, start)
        prefix, suffix = _find_clause_buckets(lead, start, end)
        count = max(clauses.buckets[prefix, COUNT], clauses.buckets[suffix, COUNT])
        if count <= max_count or end - start < _MIN_BOILERPLATE_LENGTH:
            size = copy_clause(lead, start, end, out, size)
        start = end + 1
    return size
