"""Matching a list of terms against normalized text."""

from collections.abc import Iterable

import numpy as np

from newsbayes.errors import InputError
from newsbayes.numeric.arrays import Codes, Ints, Keys, Mask, Spans, as_read_only
from newsbayes.numeric.jit import jit
from newsbayes.text.characters import ALPHANUMERIC, CHARACTER_KINDS
from newsbayes.text.hashing import hash_span, hash_words
from newsbayes.text.normalization import normalize_text

MAX_TERM_LENGTH = 64
_INITIAL_BUCKET_COUNT = 4096  # first characters are indexed modulo this number


class Glossary:
    """A set of terms that match regardless of letter case, width and script."""

    def __init__(self, terms: Iterable[str] = ()) -> None:
        if isinstance(terms, str):
            raise TypeError("Expected several words, not one. Put the word in a list.")
        self._terms = {word for term in terms if (word := normalize_text(term).strip())}
        if not self._terms:
            return
        lengths = sorted(set(map(len, self._terms)))
        if lengths[-1] > MAX_TERM_LENGTH:
            raise InputError(
                f"A listed word has {lengths[-1]} characters and the limit is "
                f"{MAX_TERM_LENGTH}. Give each word on its own."
            )
        is_initial = np.zeros(_INITIAL_BUCKET_COUNT, dtype=bool)
        is_initial[[ord(word[0]) % _INITIAL_BUCKET_COUNT for word in self._terms]] = True
        self._index = np.sort(hash_words(list(self._terms))), np.array(lengths), is_initial

    def __bool__(self) -> bool:
        return bool(self._terms)

    def __contains__(self, normalized: str) -> bool:
        return normalized in self._terms

    def find(self, codes: Codes) -> Spans:
        """Return the spans in `codes` that match a term and split no alphabetic word.

        The spans are ordered by length, then by start offset.
        """
        offsets = (
            _find_terms(as_read_only(codes), as_read_only(CHARACTER_KINDS), *self._index)
            if self
            else []
        )
        spans = np.array(offsets, dtype=np.int64)
        return spans[::2], spans[1::2]


@jit
def _find_terms(
    codes: Codes, kinds: Ints, keys: Keys, lengths: Ints, is_initial: Mask
) -> list[int]:
    """Return the start and end offsets of the matches, interleaved."""
    offsets = []
    for length in lengths:
        for start in range(len(codes) - length + 1):
            end = start + length
            if (
                is_initial[codes[start] % _INITIAL_BUCKET_COUNT]
                and _contains_key(hash_span(codes, start, end), keys)
                and not (start and kinds[codes[start - 1]] == kinds[codes[start]] == ALPHANUMERIC)
                and not (
                    end < len(codes) and kinds[codes[end - 1]] == kinds[codes[end]] == ALPHANUMERIC
                )
            ):
                offsets.append(start)
                offsets.append(end)
    return offsets


@jit
def _contains_key(key: np.uint64, sorted_keys: Keys) -> bool:
    low, high = 0, len(sorted_keys) - 1
    while low < high:
        middle = (low + high) // 2
        if sorted_keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return bool(sorted_keys[low] == key)
