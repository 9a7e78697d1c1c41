"""The input of the compiled loops: texts in one array, separated by padding and scored."""

from functools import partial
from typing import NamedTuple

import numpy as np

from newsbayes.numeric.arrays import Codes, Ints
from newsbayes.numeric.jit import bind_signature, jit_in_place
from newsbayes.spelling.chinese.language_model import (
    NEWLINE,
    LanguageModel,
    LookupBuffer,
    NgramMatches,
    ScoredText,
    allocate_scoring_buffers,
    score_codes,
)
from newsbayes.text.characters import to_codes

# Newlines on each side of a text. No loop reads further, so none needs bounds checks, and the texts
# of a batch do not affect each other.
PADDING = 12


class PaddedBatch(NamedTuple):
    """Scored texts. With its padding, text `i` is at `offsets[i] : offsets[i + 1] + PADDING`."""

    text: ScoredText
    offsets: Ints


class TextScorer:
    """Pads normalized texts, and scores each character with `language`."""

    def __init__(self, language: LanguageModel) -> None:
        arguments = language, *allocate_scoring_buffers()
        indices, text = np.empty(0, np.int64), ScoredText.allocate(0)
        loop = bind_signature(
            _pad_and_score, *arguments, text.codes, indices, indices, text, indices
        )
        self._pad_and_score = partial(loop, *arguments)

    def score_batch(self, codes: Codes, offsets: Ints, text_indices: Ints) -> PaddedBatch:
        """Score the text `codes[offsets[i]:offsets[i + 1]]` for each `i` of `text_indices`.

        `codes` must be writable, and the other two arrays of type int64.
        """
        text = ScoredText.allocate(len(codes) + PADDING * (len(text_indices) + 1))
        padded_offsets = np.empty(len(text_indices) + 1, np.int64)
        length = self._pad_and_score(codes, offsets, text_indices, text, padded_offsets)
        return PaddedBatch(ScoredText._make([array[:length] for array in text]), padded_offsets)

    def score_text(self, text: str) -> PaddedBatch:
        """Score `text` as a batch of one."""
        offsets = np.array([0, len(text)])
        return self.score_batch(to_codes(text).copy(), offsets, offsets[:1])


def pad_text(text: str) -> Codes:
    """Return the padded code points of `text`, writable like a window, so loops compile once."""
    return to_codes("\n" * PADDING + text + "\n" * PADDING).copy()


@jit_in_place
def _pad_and_score(
    language: LanguageModel,
    matches: NgramMatches,
    lookups: LookupBuffer,
    codes: Codes,
    offsets: Ints,
    text_indices: Ints,
    text: ScoredText,
    padded_offsets: Ints,
) -> int:
    """Fill `text` and `padded_offsets` with the selected texts, and return the total length."""
    padded, length = text.codes, 0
    for row in range(len(padded_offsets)):
        padded_offsets[row] = length
        for _ in range(PADDING):
            padded[length], length = NEWLINE, length + 1
        if row < len(text_indices):
            for offset in range(offsets[text_indices[row]], offsets[text_indices[row] + 1]):
                padded[length], length = codes[offset], length + 1
    score_codes(language, text, length, matches, lookups)
    return length
