"""Proposing characters of similar sound or shape, which are most of the search's candidates."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from newsbayes.numeric.arrays import Codes, Ints
from newsbayes.numeric.hash_table import ABSENT, look_up_into
from newsbayes.numeric.jit import jit_in_place, prefetch
from newsbayes.spelling.chinese.channel import CharacterChannel
from newsbayes.spelling.chinese.confusion_sets import SET_INDEX
from newsbayes.spelling.chinese.edits import CHARACTER, Edits
from newsbayes.spelling.chinese.language_model import (
    LanguageModel,
    LookupBuffer,
    ScoredText,
    decode_bigram,
    get_context_symbol,
    get_symbol,
    hash_bigram,
    is_han,
    to_log_probability,
)
from newsbayes.spelling.chinese.proposals import (
    FLUENT_SCORE,
    MIN_BIGRAM_LOG_ODDS,
    MIN_UPPER_BOUND,
    append_edit,
)

# A character in the context of one position. `before`, `symbol` and `after` are symbols.
CANDIDATE = np.dtype(
    [
        ("position", "i4"),
        ("entry", "i4"),  # in the channel's arrays, or _ORIGINAL
        ("before", "i4"),
        ("symbol", "i4"),
        ("after", "i4"),
        ("score", "f8"),  # log P(symbol | before) + log P(after | symbol)
    ],
    align=True,
)
Candidates = NDArray[Any]
_ORIGINAL = -1
_MIN_RARITY_SCORE = -7.0


@jit_in_place
def list_candidates(
    language: LanguageModel,
    channel: CharacterChannel,
    text: ScoredText,
    positions: Ints,
    candidates: Candidates,
) -> int:
    """Fill `candidates` with each original character and its replacements. Return their number."""
    codes, log_probabilities, _ = text
    for index in range(len(positions)):
        code = codes[positions[index]]
        entry = channel.bounds[code if is_han(code) else 0]
        prefetch(channel.replacements, entry)
        prefetch(channel.costs, entry)
        prefetch(channel.attested, entry)
    count = 0
    for index in range(len(positions)):
        position = positions[index]
        code = codes[position]
        original_score = log_probabilities[position] + log_probabilities[position + 1]
        if original_score >= FLUENT_SCORE or not is_han(code):
            continue
        before = get_context_symbol(language.symbols, codes[position - 1])
        after = get_symbol(language.symbols, codes[position + 1])
        candidate = candidates[count]
        candidate.position, candidate.entry = position, _ORIGINAL
        candidate.before, candidate.after = before, after
        candidate.symbol = get_symbol(language.symbols, code)
        count += 1
        for entry in range(channel.bounds[code], channel.bounds[code + 1]):
            log_likelihood = to_log_probability(channel.costs[entry])
            if log_likelihood - original_score < MIN_UPPER_BOUND[CHARACTER]:
                break
            symbol = language.symbols[channel.replacements[entry]]
            is_common = (
                log_likelihood + language.unigrams[0, symbol] > original_score + _MIN_RARITY_SCORE
            )
            candidate = candidates[count]
            candidate.position, candidate.entry = position, entry
            candidate.before, candidate.symbol, candidate.after = before, symbol, after
            # A branch would be unpredictable, so the next candidate overwrites a rejected one.
            count += (symbol != 0) & (is_common | (channel.attested[entry] >> 3 != 0))
    return count


@jit_in_place
def score_candidates(
    language: LanguageModel, candidates: Candidates, lookups: LookupBuffer
) -> None:
    """Set the `score` of `candidates`: from the dense matrices, or else from the bigram table."""
    following, preceding, unigrams = language.following, language.preceding, language.unigrams
    keys, values, rare_indices = lookups
    last, rare_count = len(following) - 1, 0
    for index in range(len(candidates)):
        candidate = candidates[index]
        before, symbol, after = candidate.before, candidate.symbol, candidate.after
        is_rare = max(before, symbol, after) > last
        rare_indices[rare_count] = index
        rare_count += is_rare
        column = symbol * (not is_rare)  # the score of a rare candidate is overwritten below
        candidate.score = to_log_probability(
            following[min(before, last), column]
        ) + to_log_probability(preceding[min(after, last), column])
    for index in range(rare_count):
        candidate = candidates[rare_indices[index]]
        keys[2 * index] = hash_bigram(candidate.before, candidate.symbol)
        keys[2 * index + 1] = hash_bigram(candidate.symbol, candidate.after)
    look_up_into(language.bigrams, keys[: 2 * rare_count], ABSENT, values)
    for index in range(rare_count):
        candidate = candidates[rare_indices[index]]
        candidate.score = decode_bigram(
            unigrams, values[2 * index], candidate.before, candidate.symbol
        ) + decode_bigram(unigrams, values[2 * index + 1], candidate.symbol, candidate.after)


@jit_in_place
def propose_substitutions(
    channel: CharacterChannel, codes: Codes, candidates: Candidates, proposals: Edits, count: int
) -> int:
    """Append the scored `candidates` that rival their original to `proposals[:count]`.

    Return the new count.
    """
    threshold = 0.0
    for index in range(len(candidates)):
        candidate = candidates[index]
        position, entry = candidate.position, candidate.entry
        if entry == _ORIGINAL:
            threshold = candidate.score + MIN_BIGRAM_LOG_ODDS[CHARACTER]
            continue
        log_likelihood = to_log_probability(channel.costs[entry])
        if log_likelihood + candidate.score > threshold:
            replacement, set_index = channel.replacements[entry], SET_INDEX[codes[position]]
            if not set_index or set_index != SET_INDEX[replacement]:
                count = append_edit(
                    proposals, count, position, 1, replacement, CHARACTER, log_likelihood
                )
                proposals[count - 1].attested = channel.attested[entry]
    return count
