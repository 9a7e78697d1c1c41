"""The local ranker's features: an edit's window before and after the edit, and its context."""

from functools import partial
from typing import NamedTuple

import numpy as np

from newsbayes.numeric.arrays import Floats, Ints
from newsbayes.numeric.jit import bind_signature, jit_in_place
from newsbayes.spelling.chinese.channel import SIMILARITY_TYPES
from newsbayes.spelling.chinese.edits import (
    EDIT,
    ERROR_TYPES,
    MARGIN,
    MAX_EDIT_LENGTH,
    NGRAM_FEATURES,
    USAGE,
    Edits,
    fill_ngram_features,
    fill_window,
)
from newsbayes.spelling.chinese.language_model import (
    CODE_POINT_COUNT,
    NEWLINE,
    ScoredText,
    ends_sentence,
    get_symbol,
    is_han,
)
from newsbayes.spelling.chinese.model import ChineseModel
from newsbayes.spelling.chinese.stored_names import to_stored_name
from newsbayes.spelling.chinese.window_features import (
    WINDOW,
    WINDOW_CATEGORIES,
    WINDOW_FEATURE_NAMES,
    FeatureTables,
    Window,
    extract_window_features,
)


class ContextFeatures(NamedTuple):
    """Features that both windows share. The last three distinguish edited prose from chat."""

    odds: float
    log_likelihood: float
    times_attested: float
    usage: float
    usage_lead: float  # over the other members of its confusion set
    words_gain: float
    fit_gain: float
    lead_here: float  # over the best other edit of the same span
    lead_overlapping: float
    lead_nearby: float
    original_length: float
    previous_log: float
    previous_order: float
    previous_unigram_log: float
    next_unigram_log: float
    fluency: float
    mean_order: float
    pronouns: float


_IS_INFORMAL = np.zeros(CODE_POINT_COUNT, dtype=np.uint8)
_IS_INFORMAL[[ord(char) for char in "我你您他她很吗吧呢啊"]] = 1

_CATEGORIES = {
    **{f"typed_{name}": size for name, size in WINDOW_CATEGORIES.items()},
    **{f"meant_{name}": size for name, size in WINDOW_CATEGORIES.items()},
    "slip": len(ERROR_TYPES),
    "likeness": len(SIMILARITY_TYPES),
}
_NUMERIC_FEATURES = (
    *(f"{side}_{name}" for side in ("typed", "meant") for name in WINDOW_FEATURE_NAMES),
    *map(to_stored_name, ContextFeatures._fields),
)
FEATURE_NAMES = (*_NUMERIC_FEATURES, *_CATEGORIES)
CATEGORY_COUNT = sum(_CATEGORIES.values())
_FIRST_ROWS = np.cumsum([0, *_CATEGORIES.values()])[:-1]
_WORDS_LOG, _WORD_FIT = map(WINDOW_FEATURE_NAMES.index, ("words_log", "word_fit"))
_NGRAM_COLUMNS, _WINDOW_COLUMNS = len(NGRAM_FEATURES), len(WINDOW_FEATURE_NAMES)
_WINDOW_CATEGORY_COLUMNS = len(WINDOW_CATEGORIES)
_SENTENCE_RADIUS = 20
_NO_COMPETITOR = -9.0


class LocalFeatureExtractor:
    """Computes the local ranker's inputs with the tables of `model`."""

    def __init__(self, model: ChineseModel) -> None:
        arguments = FeatureTables.from_model(model), WINDOW
        example = ScoredText.allocate(0), np.empty(0, EDIT), 0, *_allocate_rows(0)
        loop = bind_signature(_fill_features, *arguments, *example)
        self._fill_features = partial(loop, *arguments)

    def extract_features(
        self, text: ScoredText, edits: Edits, first: int, last: int
    ) -> tuple[Floats, Ints]:
        """Return the numeric and the categorical features of `edits[first:last]`.

        Both arrays have `last - first` rows. Their columns, in order, are `FEATURE_NAMES`.
        """
        rows = _allocate_rows(last - first)
        self._fill_features(text, edits, first, *rows)
        return rows


def _allocate_rows(row_count: int) -> tuple[Floats, Ints]:
    """Return uninitialized arrays for the numeric and the categorical features."""
    numeric_features = np.empty((row_count, len(_NUMERIC_FEATURES)), np.float32)
    return numeric_features, np.empty((row_count, len(_CATEGORIES)), np.int64)


@jit_in_place
def _fill_features(
    tables: FeatureTables,
    window: Window,
    text: ScoredText,
    edits: Edits,
    first: int,
    numeric_features: Floats,
    categories: Ints,
) -> None:
    """Fill each row of `numeric_features` and `categories`, starting with `edits[first]`."""
    symbols, unigrams, (codes, log_probabilities, orders) = tables.symbols, tables.unigrams, text
    for index in range(len(numeric_features)):
        edit, row, category_row = edits[first + index], numeric_features[index], categories[index]
        original = 0
        for offset in range(edit.end - 1, edit.start - 1, -1):
            original = original << 16 | codes[offset]
        for side in range(2):
            packed = edit.replacement if side else original
            extract_window_features(
                tables,
                window,
                fill_window(codes, edit.start, edit.end, packed, MARGIN, window.codes),
                row[side * _WINDOW_COLUMNS + _NGRAM_COLUMNS :],
                category_row[side * _WINDOW_CATEGORY_COLUMNS :],
            )
        fill_ngram_features(text, edit.start, edit.end, row)
        for column in range(_NGRAM_COLUMNS):
            row[_WINDOW_COLUMNS + column] = edit.ngram_features[column]

        same_span, overlapping, nearby, usage = _find_best_competitors(edits, first + index)
        fluency, mean_order, pronouns = _measure_formality(text, edit.start)
        context_features = ContextFeatures(
            odds=edit.odds,
            log_likelihood=edit.log_likelihood,
            times_attested=np.log1p(edit.attested >> 3),
            usage=edit.usage,
            usage_lead=(edit.usage - usage) * (edit.error_type == USAGE),
            words_gain=np.float64(row[_WINDOW_COLUMNS + _WORDS_LOG] - row[_WORDS_LOG]),
            fit_gain=np.float64(row[_WINDOW_COLUMNS + _WORD_FIT] - row[_WORD_FIT]),
            lead_here=min(edit.odds - same_span, 6.0),
            lead_overlapping=min(edit.odds - overlapping, 6.0),
            lead_nearby=min(edit.odds - nearby, 6.0),
            original_length=np.float64(edit.end - edit.start),
            previous_log=log_probabilities[edit.start - 1],
            previous_order=np.float64(orders[edit.start - 1]),
            previous_unigram_log=np.float64(
                unigrams[0, get_symbol(symbols, codes[edit.start - 1])]
            ),
            next_unigram_log=np.float64(unigrams[0, get_symbol(symbols, codes[edit.end])]),
            fluency=fluency,
            mean_order=mean_order,
            pronouns=pronouns,
        )
        for column in range(len(context_features)):
            row[2 * _WINDOW_COLUMNS + column] = context_features[column]
        category_row[-2], category_row[-1] = edit.error_type, edit.attested & 7
        for column in range(len(category_row)):
            category_row[column] += _FIRST_ROWS[column]


@jit_in_place
def _find_best_competitors(edits: Edits, index: int) -> tuple[float, float, float, float]:
    """Return the best log-odds of competing edits: same span, overlapping, nearby, and usage."""
    edit = edits[index]
    same_span = overlapping = nearby = _NO_COMPETITOR
    other_index, usage = index, 0.0
    while other_index > 0 and edits[other_index - 1].start >= edit.start - MAX_EDIT_LENGTH:
        other_index -= 1
    while other_index < len(edits) and edits[other_index].start <= edit.end + 2:
        competitor = edits[other_index]
        if other_index == index:
            pass
        elif competitor.start == edit.start and competitor.end == edit.end:
            same_span, usage = max(same_span, competitor.odds), max(usage, competitor.usage)
        elif competitor.start <= edit.end and edit.start <= competitor.end:
            overlapping = max(overlapping, competitor.odds)
        elif competitor.end + 2 >= edit.start:
            nearby = max(nearby, competitor.odds)
        other_index += 1
    return same_span, overlapping, nearby, usage


@jit_in_place
def _measure_formality(text: ScoredText, position: int) -> tuple[float, float, float]:
    """Return the sentence's mean log probability, n-gram order and rate of informal characters.

    Each mean covers the sentence around `position`, and is smoothed toward that of ordinary news.
    """
    codes, log_probabilities, orders = text
    start = position
    while start > position - _SENTENCE_RADIUS and not _is_sentence_boundary(codes[start - 1]):
        start -= 1
    size, fluency, order, pronouns = 5.0, 0.0, 0.0, 0.0
    for offset in range(start, position + _SENTENCE_RADIUS):
        if _is_sentence_boundary(codes[offset]):
            break
        if is_han(codes[offset]):
            size += 1
            fluency += log_probabilities[offset] + 4
            order += orders[offset] - 3
            pronouns += _IS_INFORMAL[codes[offset]]
    return fluency / size, order / size, pronouns / size


@jit_in_place
def _is_sentence_boundary(code: int) -> bool:
    return code == NEWLINE or ends_sentence(code)
