"""The feature settings of a classifier, and the term counter that training and serving share."""

import sys
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from newsbayes.classify.terms import (
    FIRST_TERM,
    TERM_COUNT,
    TermRules,
    allocate_counts,
    count_spans,
)
from newsbayes.numeric.arrays import Ints, Keys
from newsbayes.storage.manifest_settings import ManifestSettings
from newsbayes.text import normalization
from newsbayes.text.batch import PreparedBatch
from newsbayes.text.characters import CHARACTER_KINDS
from newsbayes.text.segmentation import get_segmenter
from newsbayes.text.tokens import TEXT, TokenBatch


@dataclass(frozen=True, slots=True, kw_only=True)
class Features(ManifestSettings):
    """The terms that a model extracts from a text. The field names are those of the manifest.

    Attributes:
        word_ngrams: The lengths of the word n-grams.
        char_ngrams: The lengths of the character n-grams, which help on short texts.
        char_ngrams_end: The offset from which no character n-gram starts, or None for no limit.
        han_ngrams: Whether n-grams consist of Chinese characters only, and equal a word with the
            same characters. This suits a model for many publishers, whose punctuation differs.
        lead_ends: A term counts once more for each of these offsets that it starts before.
        fold_digits: Whether every digit is read as 0.
        digit_mask: A letter that stands for a hidden digit in the corpus, and is read as 0.
        user_words: Words that the segmenter never splits.
        word_vectors: Whether the model has an embedding, and a logistic regression that uses it.
        normaliser: The version of the text normalizer.
    """

    word_ngrams: tuple[int, ...] = (1,)
    char_ngrams: tuple[int, ...] = ()
    char_ngrams_end: int | None = None
    han_ngrams: bool = False
    lead_ends: tuple[int, ...] = ()
    fold_digits: bool = False
    digit_mask: str = ""
    user_words: tuple[str, ...] = ()
    word_vectors: bool = False
    normaliser: int = normalization.VERSION


class TermFinder:
    """Finds the terms that `features` specifies in the texts of a batch."""

    def __init__(self, features: Features) -> None:
        self.features = features
        self.segmenter = get_segmenter(features.user_words, features.normaliser)
        self.rules = TermRules(
            CHARACTER_KINDS,
            np.array(features.word_ngrams, np.int64),
            np.array(sorted(set(features.char_ngrams)), np.int64),
            features.char_ngrams_end or sys.maxsize,
            features.han_ngrams,
            np.array(features.lead_ends, np.int64),
            features.fold_digits,
        )

    def get_tokens(self, batch: PreparedBatch) -> TokenBatch:
        """Return the tokens of `batch` under these features."""
        return batch.get_tokens(self.segmenter, self.features.digit_mask)

    def segment_spans(self, tokens: TokenBatch, spans: Ints) -> None:
        """Segment `spans`, unless these features have no words."""
        if self.features.word_ngrams:
            tokens.segment(spans)

    def count_terms(self, tokens: TokenBatch, spans: Ints) -> list[tuple[Keys, Ints]]:
        """Return the distinct term keys of each of `spans`, with their counts.

        `spans` has at most one span for each text.
        """
        self.segment_spans(tokens, spans)
        rows, keys, counts = out = allocate_counts(tokens.offsets, self.rules)
        count_spans(tokens.codes, tokens.is_edge, spans, self.rules, out)
        bounds = rows[spans[:, TEXT, None], [FIRST_TERM, TERM_COUNT]].cumsum(axis=1)
        return [(keys[start:end], counts[start:end]) for start, end in bounds.tolist()]


@lru_cache(maxsize=8)
def get_term_finder(features: Features) -> TermFinder:
    """Return a shared finder, so that models with equal features share their term counts."""
    return TermFinder(features)
