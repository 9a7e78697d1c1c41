"""Character and word features of an edit's window, with the original or the replacement in it."""

from typing import NamedTuple

import numpy as np

from newsbayes.numeric.arrays import Codes, Floats, Ints
from newsbayes.numeric.hash_table import HashTable, look_up
from newsbayes.numeric.jit import jit_in_place, prefetch
from newsbayes.spelling.chinese.collocations import (
    DIMENSIONS,
    Collocations,
    find_word_rows,
    score_collocation,
)
from newsbayes.spelling.chinese.edits import MARGIN, NGRAM_FEATURES, WINDOW_LENGTH
from newsbayes.spelling.chinese.language_model import (
    CODE_POINT_COUNT,
    COST_SCALE,
    get_symbol,
)
from newsbayes.spelling.chinese.model import ChineseModel
from newsbayes.spelling.chinese.segmentation import (
    LATTICE_NODE,
    MAX_WORD_LENGTH,
    TAGS,
    Lattice,
    SegmentationLexicon,
    fill_lattice,
    find_word_end,
)
from newsbayes.text.hashing import hash_span


class WindowFeatures(NamedTuple):
    """The numeric features of a window, after `NGRAM_FEATURES`. The model stores the field names.

    `log` is a log probability, and `fit` is a collocation score.
    """

    unigram_log: float
    unigram_backoff: float
    # Log counts of correct (`_right`) and erroneous (`_wrong`) uses in the training data, for the
    # n-grams across the edit's left end, its right end and the whole edit.
    left_right: float
    left_wrong: float
    right_right: float
    right_wrong: float
    whole_right: float
    whole_wrong: float
    # The word that holds the edit's first character, and those beside it.
    words_log: float
    word_log: float
    word_length: float
    previous_word_log: float
    previous_word_length: float
    next_word_log: float
    next_word_length: float
    starts_word: float
    ends_word: float
    within_word: float
    is_lone_character: float
    word_fit: float
    previous_word_fit: float
    next_word_fit: float


# Frequently confused characters each have their own category: their index here plus 1.
COMMON_CHARACTERS = "的地得在再他她它那哪做作象像即既已以需须于与由有又了是一不"
COMMON_CHARACTER_INDEX = np.zeros(CODE_POINT_COUNT, dtype=np.uint8)
COMMON_CHARACTER_INDEX[[ord(char) for char in COMMON_CHARACTERS]] = range(
    1, len(COMMON_CHARACTERS) + 1
)
WINDOW_CATEGORIES = {
    "previous_tag": len(TAGS),
    "tag": len(TAGS),
    "next_tag": len(TAGS),
    "character": len(COMMON_CHARACTERS) + 1,
}
WINDOW_FEATURE_NAMES = (*NGRAM_FEATURES, *WindowFeatures._fields)


class FeatureTables(NamedTuple):
    """The tables of the model that features read. Each array adds to the time of compilation."""

    symbols: Ints
    unigrams: Floats
    contexts: HashTable
    lexicon: SegmentationLexicon
    collocations: Collocations

    @classmethod
    def from_model(cls, model: ChineseModel) -> FeatureTables:
        """Select the tables of `model`."""
        symbols, unigrams = model.language.symbols, model.language.unigrams
        return cls(symbols, unigrams, model.channel.contexts, model.lexicon, model.collocations)


class Window(NamedTuple):
    """The characters around an edit, and buffers for their features."""

    codes: Codes
    lattice: Lattice
    integers: Ints
    context: Floats


# All threads share one window, because a compiled loop holds the GIL until it returns.
WINDOW = Window(
    np.empty(WINDOW_LENGTH, np.uint32),
    np.empty(WINDOW_LENGTH + 1, LATTICE_NODE),
    np.empty(MAX_WORD_LENGTH * WINDOW_LENGTH, np.int64),
    np.empty(DIMENSIONS, np.float32),
)


@jit_in_place
def extract_window_features(
    tables: FeatureTables, window: Window, size: int, row: Floats, category_row: Ints
) -> None:
    """Write the `WindowFeatures` and categories of the first `size` characters of `window`.

    They go to the start of `row` and of `category_row`.
    """
    symbols, unigrams, contexts, lexicon, collocations = tables
    codes, lattice, rows, context = window
    start, end = MARGIN, size - MARGIN
    symbol = get_symbol(symbols, codes[start])

    left = max(look_up(contexts, hash_span(codes, start - 1, start + 1)), 0)
    right = max(look_up(contexts, hash_span(codes, end - 1, end + 1)), 0)
    whole = max(look_up(contexts, hash_span(codes, start - 1, end + 1)), 0)

    fill_lattice(lexicon, codes, 0, size, lattice, window.integers)
    word_stop = find_word_end(lattice, size, start)
    word = lattice[word_stop]
    previous = lattice[word_stop - word.length]
    following = lattice[find_word_end(lattice, size, word_stop)]

    count = find_word_rows(
        collocations.rows, len(collocations.as_target), codes, size, lattice, rows
    )
    word_index, offset = 0, size  # how many words follow the edited one
    while offset > word_stop:
        word_index, offset = word_index + 1, offset - lattice[offset].length
    for index in range(count):
        prefetch(collocations.as_context, rows[index])
    for index in range(word_index - 1, word_index + 2):
        prefetch(collocations.as_target, rows[index])

    features = WindowFeatures(
        unigram_log=np.float64(unigrams[0, symbol]),
        unigram_backoff=np.float64(unigrams[1, symbol]),
        left_right=np.log1p(left & 0xFF),
        left_wrong=np.log1p(left >> 8),
        right_right=np.log1p(right & 0xFF),
        right_wrong=np.log1p(right >> 8),
        whole_right=np.log1p(whole & 0xFF),
        whole_wrong=np.log1p(whole >> 8),
        words_log=-lattice[size].total / COST_SCALE,
        word_log=-word.cost / COST_SCALE,
        word_length=np.float64(word.length),
        previous_word_log=-previous.cost / COST_SCALE,
        previous_word_length=np.float64(previous.length),
        next_word_log=-following.cost / COST_SCALE,
        next_word_length=np.float64(following.length),
        starts_word=np.float64(word_stop - word.length == start),
        ends_word=np.float64(word_stop == end),
        within_word=np.float64((word_stop >= end) & (word.length > 1)),
        is_lone_character=np.float64(word.length == 1),
        word_fit=score_collocation(collocations, rows, count, word_index, context),
        previous_word_fit=score_collocation(collocations, rows, count, word_index + 1, context),
        next_word_fit=score_collocation(collocations, rows, count, word_index - 1, context),
    )
    for column in range(len(features)):
        row[column] = features[column]
    category_row[0], category_row[1], category_row[2] = previous.tag, word.tag, following.tag
    category_row[3] = COMMON_CHARACTER_INDEX[codes[start]] if end == start + 1 else 0
