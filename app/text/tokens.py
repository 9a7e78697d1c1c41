"""The token boundaries of a batch of texts, computed lazily and at most once per character."""

from typing import Any

import numpy as np

from newsbayes.numeric.arrays import Codes, Ints, Mask
from newsbayes.numeric.jit import jit, jit_in_place
from newsbayes.text.characters import to_codes
from newsbayes.text.segmentation import Segmenter

# The columns of an array of spans, which has a row per span. Offsets count from the batch's start.
TEXT, START, END = range(3)

_SPACE, _NEWLINE = map(ord, " \n")
# Chinese is written without spaces, so a space is kept only between two of these characters.
_IS_ALPHABETIC = np.zeros(0xD7A4, dtype=bool)
for _first, _last in ("az", "09", "£\u1fff", "\u3040\u30ff", "\uac00\ud7a3"):
    _IS_ALPHABETIC[ord(_first) : ord(_last) + 1] = True
_IS_ALPHABETIC[to_codes("._%+#&$€-")] = True
_CLAUSE_MARKS = tuple(map(ord, ",。;!?、 "))


class TokenBatch:
    """Normalized texts without redundant spaces, concatenated in one array.

    Attributes:
        codes: The code points of all texts.
        offsets: Text `i` is `codes[offsets[i]:offsets[i + 1]]`. Shape (text_count + 1,).
        origins: Each character's offset in the normalized codes, which include all spaces.
        is_edge: Within a segmented span, whether a token starts or ends at each offset.
    """

    __slots__ = (
        "_is_segmented",
        "_normalized",
        "_normalized_offsets",
        "_segmenter",
        "codes",
        "is_edge",
        "offsets",
        "origins",
    )

    def __init__(self, normalized: Codes, offsets: Ints, segmenter: Segmenter) -> None:
        self.codes, self.offsets, self.origins = _drop_redundant_spaces(normalized, offsets)
        self.is_edge = np.zeros(len(self.codes) + 1, bool)
        self._is_segmented = np.zeros(len(self.codes), bool)
        self._normalized, self._normalized_offsets = normalized, offsets
        self._segmenter = segmenter

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def find_leads(self, length: int | None = None, texts: Ints | None = None) -> Ints:
        """Return the span of each text up to the first clause boundary after `length` characters.

        Without `length`, the spans are the whole texts. `texts` selects texts by their indices.
        """
        texts = np.arange(len(self)) if texts is None else texts
        return _find_leads(self.codes, self.offsets, texts, length or len(self.codes))

    def segment(self, spans: Ints) -> None:
        """Fill `is_edge` within `spans`, each of which must end at a clause boundary."""
        ranges = _claim_ranges(self.codes, self.offsets, spans, self._is_segmented)
        if len(ranges):
            self._segmenter.mark_edges(self.codes, ranges, self.is_edge)

    def mark_edges_with_spaces(self) -> Mask:
        """Return `is_edge` for the whole normalized codes, where each space is a token too."""
        self.segment(self.find_leads())
        is_edge, ranges = _restore_spaces(
            self.is_edge, self.offsets, self.origins, len(self._normalized)
        )
        if len(ranges):
            self._segmenter.mark_edges(self._normalized, ranges, is_edge)
        return is_edge


@jit_in_place
def find_clause_end(codes: Codes, position: int, text_end: int) -> int:
    """Return the first offset from `position` on, up to `text_end`, that follows a clause mark.

    Splitting a text there changes none of its tokens. `position` must exceed the text's start.
    """
    while position < text_end and codes[position - 1] not in _CLAUSE_MARKS:
        position += 1
    return min(position, text_end)


@jit
def _find_leads(codes: Codes, offsets: Ints, texts: Ints, length: int) -> Ints:
    spans = np.empty((len(texts), 3), np.int64)
    for row, text in enumerate(texts):
        spans[row, TEXT], spans[row, START] = text, offsets[text]
        spans[row, END] = find_clause_end(codes, offsets[text] + length, offsets[text + 1])
    return spans


@jit
def _drop_redundant_spaces(codes: Codes, offsets: Ints) -> tuple[Codes, Ints, Ints]:
    """Return the remaining codes, the texts' offsets in them, and each code's offset in `codes`."""
    kept, origins = np.empty(len(codes), np.uint32), np.empty(len(codes), np.int32)
    kept_offsets = np.empty(len(offsets), np.int64)
    kept_offsets[0] = size = 0
    for text in range(len(offsets) - 1):
        follows_space = False
        for position in range(offsets[text], offsets[text + 1]):
            code = codes[position]
            if code == _SPACE or code == _NEWLINE:  # noqa: SIM109
                follows_space = size > kept_offsets[text]
                continue
            if follows_space and _is_alphabetic(kept[size - 1]) and _is_alphabetic(code):
                kept[size], origins[size] = _SPACE, position - 1
                size += 1
            kept[size], origins[size] = code, position
            size, follows_space = size + 1, False
        kept_offsets[text + 1] = size
    return kept[:size], kept_offsets, origins[:size]


@jit_in_place
def _is_alphabetic(code: int) -> bool:
    return code < len(_IS_ALPHABETIC) and _IS_ALPHABETIC[code]


@jit
def _claim_ranges(codes: Codes, offsets: Ints, spans: Ints, is_segmented: Mask) -> Ints:
    """Mark the clauses that overlap `spans` as segmented, and return those that were not.

    The result has a (start, end) row for each run of such clauses.
    """
    bounds: list[Any] = []
    for row in range(len(spans)):
        start, end = spans[row, START], spans[row, END]
        while start < end:
            if is_segmented[start]:
                start += 1
                continue
            while start > offsets[spans[row, TEXT]] and codes[start - 1] not in _CLAUSE_MARKS:
                start -= 1
            bounds.append(start)
            while start < end and not is_segmented[start]:
                is_segmented[start] = True
                start += 1
            bounds.append(start)
    return _to_ranges(bounds)


@jit
def _restore_spaces(is_edge: Mask, offsets: Ints, origins: Ints, size: int) -> tuple[Mask, Ints]:
    """Return `is_edge` for the `size` codes with their spaces, and the ranges to segment again.

    Those are the ranges in which a token crosses a removed space, as 涨停 does in 大涨 停牌.
    """
    restored = np.ones(size + 1, dtype=np.bool_)
    bounds: list[Any] = []
    for text in range(len(offsets) - 1):
        previous_start = start = covered_end = offsets[text]
        was_merged = False
        for end in range(offsets[text] + 1, offsets[text + 1] + 1):
            if not is_edge[end]:
                restored[origins[end]] = False
                continue
            is_merged = origins[end - 1] - origins[start] >= end - start
            if is_merged or was_merged:  # the merged token and its two neighbors
                if previous_start >= covered_end:
                    bounds.append(np.int64(origins[previous_start]))
                    bounds.append(np.int64(0))
                bounds[-1], covered_end = origins[end - 1] + 1, end
            previous_start, start, was_merged = start, end, is_merged
    return restored, _to_ranges(bounds)


@jit
def _to_ranges(bounds: list[int]) -> Ints:
    """Convert interleaved start and end offsets to an array with a (start, end) row for each."""
    ranges = np.empty((len(bounds) // 2, 2), np.int64)
    for index in range(len(bounds)):
        ranges[index // 2, index % 2] = bounds[index]
    return ranges
