"""64-bit keys for spans of text, so that compiled loops can handle terms without strings.

A key is the polynomial sum(code[i] * BASE ** (i + 1)) modulo 2**64. Saved models hold these keys,
so the formula is part of the model format.
"""

from collections.abc import Sequence

import numpy as np

from newsbayes.numeric.arrays import Codes, Ints, Keys, Spans, as_read_only
from newsbayes.numeric.jit import jit
from newsbayes.text.characters import to_codes

BASE = np.uint64(0x9E3779B97F4A7C15)


@jit
def hash_span(codes: Codes, start: int, end: int) -> np.uint64:
    """Return the key of `codes[start:end]`."""
    key = np.uint64(0)
    for position in range(end - 1, start - 1, -1):
        key = (key + np.uint64(codes[position])) * BASE
    return key


def hash_spans(codes: Codes, starts: Ints, ends: Ints) -> Keys:
    """Return the key of each `codes[start:end]`, shaped like `starts`."""
    spans = np.array([starts, ends], dtype=np.int64).reshape(2, -1)
    return _hash_spans(as_read_only(codes), spans).reshape(starts.shape)


def hash_words(words: Sequence[str]) -> Keys:
    """Return the key of each word."""
    return hash_spans(to_codes("".join(words)), *compute_spans(words))


def compute_spans(strings: Sequence[str]) -> Spans:
    """Return the start and end offsets of each string in the concatenation of `strings`."""
    boundaries = np.cumsum([0, *map(len, strings)])
    return boundaries[:-1], boundaries[1:]


@jit
def _hash_spans(codes: Codes, spans: Ints) -> Keys:
    keys = np.empty(spans.shape[1], dtype=np.uint64)
    for index in range(len(keys)):
        keys[index] = hash_span(codes, spans[0, index], spans[1, index])
    return keys
