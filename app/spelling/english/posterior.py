"""The posterior of each correction, with "no change" as one of the hypotheses.

P(intended | original) ∝ P(intended, context) P(original | intended)
"""

import math
from typing import NamedTuple

import numpy as np

from newsbayes.numeric.arrays import Ints
from newsbayes.numeric.jit import jit, jit_in_place
from newsbayes.spelling.english.candidates import DeletionIndex, find_candidates, split_word
from newsbayes.spelling.english.error_model import (
    LetterErrorModel,
    compute_log_likelihood,
    extract_edit_features,
)
from newsbayes.spelling.english.prior import NO_WORD, WordPrior, get_pmi, score_context
from newsbayes.spelling.english.real_words import (
    Hypothesis,
    WordConfusions,
    add_real_word_hypotheses,
)
from newsbayes.spelling.english.tokens import (
    END,
    IS_TERM,
    LETTER_OFFSET,
    NEXT_ID,
    PREVIOUS_ID,
    START,
    WORD_ID,
    tokenize_passage,
)
from newsbayes.spelling.english.unknown_words import (
    HypothesisFeatures,
    needs_correction_search,
    score_unchanged,
)

# Pseudocounts for the estimate of a passage's error rate.
_PRIOR_ERROR_COUNT, _PRIOR_WORD_COUNT = 0.15, 10
_TYPICAL_ERROR_RATE, _MIN_ERROR_FACTOR = 0.007, 0.1
# A passage is skipped if its unknown words exceed half of its words by more than this.
_MAX_EXCESS_UNKNOWN_WORDS = 20
# A cache language model: the probability that a particular word in the window comes next.
_RECURRENCE_PROBABILITY, _RECURRENCE_WINDOW = 3e-4, 60


class NoisyChannelModel(NamedTuple):
    """All the parameters that `score_passage` needs."""

    prior: WordPrior
    deletion_index: DeletionIndex
    error_model: LetterErrorModel
    weights: HypothesisFeatures
    confusions: WordConfusions


@jit
def score_passage(
    model: NoisyChannelModel, text: Ints, is_prose: bool
) -> tuple[Ints, list[Hypothesis]]:
    """Return the token table of the padded ASCII `text`, and the hypotheses for its tokens."""
    prior, deletion_index, error_model, weights, confusions = model
    common, rare, full_stop_id, log_frequencies, _, bigrams = prior
    tokens, letters = tokenize_passage(text, is_prose, common, rare, full_stop_id)
    hypotheses = [(0, 0, 0.0, 0, 0, 0.0)][:0]  # an empty list whose type Numba can infer
    unchanged_odds = np.empty(len(tokens), np.float64)
    changed_odds = np.empty(len(tokens), np.float64)
    unknown_count = 0
    for index in range(len(tokens)):
        unknown_count += tokens[index, WORD_ID] == NO_WORD
    if unknown_count > _MAX_EXCESS_UNKNOWN_WORDS + len(tokens) / 2:
        return tokens, hypotheses

    # Each out-of-vocabulary word is either a misspelling or a correct new word.
    error_count = _PRIOR_ERROR_COUNT
    for index in range(len(tokens)):
        token = tokens[index]
        original = letters[token[LETTER_OFFSET] : token[LETTER_OFFSET] + token[END] - token[START]]
        if not needs_correction_search(token, original):
            continue
        candidates, total = find_candidates(deletion_index, original), 0.0
        split_count = 0 if token[IS_TERM] else len(original)  # account names omit spaces
        for row in range(len(candidates) + split_count):
            if row < len(candidates):
                first_id = last_id = candidates[row, 0]
                starts, second_id = deletion_index.starts, NO_WORD
                intended = deletion_index.letters[starts[2 * first_id] : starts[2 * first_id + 1]]
                features = extract_edit_features(intended, original, candidates[row, 1])
                score = weights.channel * compute_log_likelihood(error_model, features)
            else:
                split_index = row - len(candidates)
                first_id, second_id = split_word(original, split_index, common, log_frequencies)
                if first_id == NO_WORD:
                    continue
                last_id = second_id
                second_score = log_frequencies[second_id] + get_pmi(bigrams, first_id, second_id)
                score = weights.is_split + weights.log_frequency * second_score
            score += weights.log_frequency * log_frequencies[first_id]
            score += _score_recurrence(tokens, index, last_id, log_frequencies[last_id])
            score += score_context(bigrams, token[PREVIOUS_ID], first_id, last_id, token[NEXT_ID])
            odds = math.exp(score)
            hypotheses.append((index, index, odds, first_id, second_id, 0.0))
            total += odds
        changed_odds[index] = total
        unchanged_odds[index] = math.exp(score_unchanged(token, original, prior, weights))
        # Squaring keeps many unfamiliar but correct terms from inflating the error rate.
        error_count += (total / (total + unchanged_odds[index])) ** 2.0

    # Weight each word's corrections by the error rate of the rest of the passage.
    word_count = _PRIOR_WORD_COUNT + len(tokens)
    for row in range(len(hypotheses)):
        index, _, odds, first_id, second_id, _ = hypotheses[row]
        own_error = (changed_odds[index] / (changed_odds[index] + unchanged_odds[index])) ** 2.0
        error_rate = (error_count - own_error) / word_count
        factor = max((error_rate / _TYPICAL_ERROR_RATE) ** 1.5, _MIN_ERROR_FACTOR)
        total = changed_odds[index] + unchanged_odds[index] / factor
        hypotheses[row] = (index, index, odds / total, first_id, second_id, total)
    if len(tokens) > 1:
        error_rate = error_count / word_count
        add_real_word_hypotheses(
            hypotheses, tokens, error_rate, confusions, log_frequencies, bigrams
        )
    return tokens, hypotheses


@jit_in_place
def _score_recurrence(tokens: Ints, index: int, word_id: int, log_frequency: float) -> float:
    """Return the gain in log probability of `word_id` if it also occurs near token `index`."""
    start, end = max(index - _RECURRENCE_WINDOW, 0), min(index + _RECURRENCE_WINDOW, len(tokens))
    for neighbor in range(start, end):
        if tokens[neighbor, WORD_ID] == word_id:
            return math.log1p(_RECURRENCE_PROBABILITY / math.exp(log_frequency))
    return 0.0
