"""Word segmentation of normalized text with rjieba, the Rust port of jieba."""

from functools import lru_cache

import numpy as np
import rjieba

from newsbayes.errors import InputError
from newsbayes.numeric.arrays import Codes, Ints, Mask
from newsbayes.numeric.jit import jit, jit_in_place
from newsbayes.text.characters import to_codes, to_text
from newsbayes.text.normalization import VERSION, normalize_text

_NEWLINE, _A, _Z, _CAPITAL_A = map(ord, "\nazA")


class Segmenter:
    """A jieba tokenizer that never splits `user_words`, for one normalizer `version`."""

    def __init__(self, user_words: tuple[str, ...], version: int) -> None:
        self.version = version
        # jieba lists A股 and T恤 in uppercase. Normalizer version 1 does not match them.
        self._is_uppercase = version > 1
        self._jieba = rjieba.Jieba() if user_words else rjieba
        words = {word: normalize_text(word, version) for word in user_words}
        # Short words first: a long word needs a higher frequency than the user words inside it.
        for normalized_word in sorted(filter(None, words.values()), key=len):
            word = self._to_dictionary_case(normalized_word)
            self._jieba.add_word(word, max(self._jieba.suggest_freq(word), 1000), "nz")
        # jieba accepts any word, but never matches one across a space or most punctuation.
        if unmatched := [
            word for word, normalized_word in words.items() if len(self.cut(normalized_word)) != 1
        ]:
            raise InputError(
                f"jieba cannot match these user words: {', '.join(unmatched[:10])}. "
                "Remove them, or give their parts without the space or punctuation."
            )

    def cut(self, normalized: str) -> list[str]:
        """Return the tokens of `normalized`, including punctuation and spaces."""
        tokens = "\0".join(self._jieba.cut(self._to_dictionary_case(normalized)))
        return tokens.encode().lower().decode().split("\0") if tokens else []

    def mark_edges(self, normalized: Codes, ranges: Ints, is_edge: Mask) -> None:
        """Segment each (start, end) row of `ranges` in `normalized`, with one call to jieba.

        `is_edge` is overwritten from each start to each end, inclusive, with whether the offset
        is a token boundary.
        """
        text = to_text(_join_ranges(normalized, ranges, self._is_uppercase))
        # Compiled code reads one string with NULs between the tokens faster than a list.
        _mark_edges(to_codes("\0".join(self._jieba.cut(text))), ranges, is_edge)

    def _to_dictionary_case(self, normalized: str) -> str:
        return normalized.encode().upper().decode() if self._is_uppercase else normalized


def get_segmenter(user_words: tuple[str, ...] = (), version: int = VERSION) -> Segmenter:
    """Return a shared segmenter. One with `user_words` takes 25 MB."""
    return _get_cached_segmenter(user_words, version)


_get_cached_segmenter = lru_cache(maxsize=8)(Segmenter)


@jit
def _join_ranges(codes: Codes, ranges: Ints, is_uppercase: bool) -> Codes:
    """Concatenate the ranges, each followed by a newline, which no token of jieba crosses."""
    size = len(ranges)
    for row in range(len(ranges)):
        size += ranges[row, 1] - ranges[row, 0]
    joined, size = np.empty(size, np.uint32), 0
    for row in range(len(ranges)):
        for position in range(ranges[row, 0], ranges[row, 1]):
            code = codes[position]
            joined[size] = code - (_A - _CAPITAL_A) if is_uppercase and _A <= code <= _Z else code
            size += 1
        joined[size] = _NEWLINE
        size += 1
    return joined


@jit_in_place
def _mark_edges(joined_tokens: Codes, ranges: Ints, is_edge: Mask) -> None:
    """Transfer the boundaries of the NUL-separated tokens of `_join_ranges` to `is_edge`."""
    index = 0
    for row in range(len(ranges)):
        start, end = ranges[row, 0], ranges[row, 1]
        for position in range(start, end + 1):  # the last character is the newline
            is_edge[position] = joined_tokens[index] == 0
            index += 1 + is_edge[position]
        is_edge[start] = is_edge[end] = True
