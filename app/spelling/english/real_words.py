"""Errors that consist of valid words: "more then", "I cant go", "beau tiful" and "the the"."""

import math
from typing import NamedTuple

import numpy as np

from newsbayes.numeric.arrays import Floats, Ints
from newsbayes.numeric.jit import jit
from newsbayes.spelling.english.prior import (
    LOG_STEP,
    NO_WORD,
    Bigrams,
    get_pmi,
    int64,
    score_context,
)
from newsbayes.spelling.english.tokens import (
    CASE,
    IS_TERM,
    JOINED_ID,
    NEXT_ID,
    PREVIOUS_ID,
    RARE_ENTRY,
    SENTENCE_INITIAL,
    WORD_ID,
)
from newsbayes.spelling.findings import MIN_LISTED_PROBABILITY

_EXTRA_SPACE_LOG_PROBABILITY = math.log(2e-4)
_MAX_CONTEXT_SCORE = 5.0  # an approximate bound, used to skip improbable candidates

# A proposed correction: the indices of its first and last token, its probability, the ids of its
# one or two replacement words, and the sum of odds by which the probability was normalized.
Hypothesis = tuple[int, int, float, int, int, float]


class WordConfusions(NamedTuple):
    """For each word id, a row of the words that it is mistyped for, the most probable first."""

    word_ids: Ints
    log_odds: Floats  # without context, and before multiplication by the passage's error rate


@jit
def add_real_word_hypotheses(
    hypotheses: list[Hypothesis],
    tokens: Ints,
    error_rate: float,
    confusions: WordConfusions,
    log_frequencies: Floats,
    bigrams: Bigrams,
) -> None:
    """Append the confused, repeated and wrongly split words of `tokens` to `hypotheses`."""
    odds = np.empty(confusions.word_ids.shape[1], np.float64)
    min_log_odds = math.log(MIN_LISTED_PROBABILITY / error_rate)
    for index in range(len(tokens)):
        token, previous = tokens[index], tokens[max(index - 1, 0)]
        previous_id, word_id, next_id = token[PREVIOUS_ID], token[WORD_ID], token[NEXT_ID]
        if token[IS_TERM] or token[CASE] > SENTENCE_INITIAL:
            continue
        if confusions.log_odds[word_id, 0] + 2 * _MAX_CONTEXT_SCORE > min_log_odds:
            baseline = score_context(bigrams, previous_id, word_id, word_id, next_id)
            total, count = 1.0, 0
            while (
                count < len(odds)
                and confusions.log_odds[word_id, count] + _MAX_CONTEXT_SCORE - baseline
                > min_log_odds
            ):
                other_id = int64(confusions.word_ids[word_id, count])
                gain = score_context(bigrams, previous_id, other_id, other_id, next_id) - baseline
                odds[count] = error_rate * math.exp(confusions.log_odds[word_id, count] + gain)
                odds[count] *= other_id != previous_id and other_id != next_id  # no repetition
                total, count = total + odds[count], count + 1
            for column in range(count if 1 - 1 / total > MIN_LISTED_PROBABILITY else 0):
                other_id = int64(confusions.word_ids[word_id, column])
                hypotheses.append((index, index, odds[column] / total, other_id, NO_WORD, np.inf))
        joined_id = token[JOINED_ID]
        if word_id and word_id == previous_id:
            hypotheses.append((index - 1, index, 1.0, word_id, NO_WORD, np.inf))
        elif joined_id:
            # The log-odds of two separate words against one word with an extra space.
            log_odds = get_pmi(bigrams, previous_id, word_id) - log_frequencies[joined_id]
            log_odds -= _EXTRA_SPACE_LOG_PROBABILITY
            log_odds += log_frequencies[previous_id] + LOG_STEP * (previous[RARE_ENTRY] & 255)
            log_odds += log_frequencies[word_id] + LOG_STEP * (token[RARE_ENTRY] & 255)
            log_odds += score_context(bigrams, previous[PREVIOUS_ID], previous_id, word_id, next_id)
            log_odds -= score_context(bigrams, previous[PREVIOUS_ID], joined_id, joined_id, next_id)
            probability = 1 / (1 + math.exp(log_odds))
            if probability >= MIN_LISTED_PROBABILITY:
                hypotheses.append((index - 1, index, probability, joined_id, NO_WORD, np.inf))
