"""The score of the hypothesis that an out-of-vocabulary word is correct as written."""

from typing import NamedTuple

import numpy as np

from newsbayes.numeric.arrays import Ints
from newsbayes.numeric.jit import jit_in_place
from newsbayes.spelling.english.prior import (
    ALPHABET_SIZE,
    IS_NAME,
    IS_WORD,
    LETTER_CODES,
    LOG_STEP,
    MAX_FUNCTION_WORD_ID,
    MAX_WORD_LENGTH,
    WordPrior,
    look_up_word,
)
from newsbayes.spelling.english.tokens import (
    CASE,
    IS_TERM,
    LOWER,
    MIXED,
    RARE_ENTRY,
    UPPER,
    WORD_ID,
)

# Log-odds relative to a lowercase word in prose. They are not fitted, because no training set
# labels both names and misspellings.
_LOG_ODDS_BY_CASE = np.array([0.0, 1.0, 5.0, 1.5])
_TERM_LOG_ODDS, _CAPITALIZED_TERM_LOG_ODDS = 4.0, 5.0
_MAX_ACRONYM_LENGTH, _MAX_JARGON_LENGTH = 5, 4
_SHORT_PREFIXES = tuple(int.from_bytes(prefix) for prefix in (b"co", b"de", b"re", b"un", b"pre"))


class HypothesisFeatures(NamedTuple):
    """The features of one hypothesis for an unknown word, or their weights.

    The first three describe a correction, and the others the unchanged word. Models store the
    field names.
    """

    channel: float = 0.0
    log_frequency: float = 0.0
    is_split: float = 0.0
    is_unchanged: float = 0.0
    was_seen: float = 0.0
    seen_frequency: float = 0.0
    is_name: float = 0.0
    is_coined: float = 0.0
    coined_frequency: float = 0.0
    log_spelling: float = 0.0
    length: float = 0.0


_FEATURE_COUNT = len(HypothesisFeatures._fields)


@jit_in_place
def score_unchanged(
    token: Ints, original: Ints, prior: WordPrior, weights: HypothesisFeatures
) -> float:
    """Return the unnormalized log-odds that the letters `original` of `token` are correct."""
    features, score = (
        extract_unchanged_features(original, token[RARE_ENTRY], prior),
        _LOG_ODDS_BY_CASE[token[CASE]],
    )
    for index in range(_FEATURE_COUNT):
        score += weights[index] * features[index]
    return float(
        score
        + token[IS_TERM] * (_TERM_LOG_ODDS + _CAPITALIZED_TERM_LOG_ODDS * (token[CASE] != LOWER))
    )


@jit_in_place
def needs_correction_search(token: Ints, original: Ints) -> bool:
    """Return whether `token` is neither a known word nor a name, acronym or identifier."""
    rare_entry, case = token[RARE_ENTRY], token[CASE]
    if token[WORD_ID] or rare_entry & IS_WORD or case == MIXED or len(original) > MAX_WORD_LENGTH:
        return False
    if rare_entry & IS_NAME and (token[IS_TERM] or case != LOWER):
        return False
    if case == UPPER:
        return len(original) > _MAX_ACRONYM_LENGTH
    return len(original) > (_MAX_JARGON_LENGTH if token[IS_TERM] else 1)


@jit_in_place
def extract_unchanged_features(
    original: Ints, rare_entry: int, prior: WordPrior
) -> HypothesisFeatures:
    """Return the features of the hypothesis that the unknown word `original` is correct."""
    log_spelling, trigram, is_coined, prefix = 0.0, 0, 0.0, 0
    for index in range(len(original) + 1):
        letter = LETTER_CODES[original[index]] if index < len(original) else 0
        trigram = trigram % (ALPHABET_SIZE * ALPHABET_SIZE) * ALPHABET_SIZE + letter
        log_spelling += prior.trigrams[trigram]
    # A coined word is a prefix or a content word followed by a known word.
    for split_index in range(1, len(original) - 3):
        prefix = prefix << 8 | original[split_index - 1]
        is_word = (
            split_index > 2
            and look_up_word(prior.common, original, 0, split_index) > MAX_FUNCTION_WORD_ID
        )
        if (is_word or prefix in _SHORT_PREFIXES) and look_up_word(
            prior.common, original, split_index, len(original)
        ):
            is_coined = 1.0
    relative_log_frequency = LOG_STEP * (rare_entry & 255)
    return HypothesisFeatures(
        channel=0.0,
        log_frequency=0.0,
        is_split=0.0,
        is_unchanged=1.0,
        was_seen=1.0 if relative_log_frequency else 0.0,
        seen_frequency=relative_log_frequency,
        is_name=1.0 if rare_entry & IS_NAME else 0.0,
        is_coined=is_coined,
        coined_frequency=is_coined * relative_log_frequency,
        log_spelling=log_spelling,
        length=float(len(original)),
    )
