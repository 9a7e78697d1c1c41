"""Candidate edits for each error type.

Each `propose_*` function appends to `proposals[:count]` and returns the new count.
"""

from newsbayes.numeric.arrays import Codes, Ints
from newsbayes.numeric.hash_table import ABSENT, look_up_into
from newsbayes.numeric.jit import jit_in_place
from newsbayes.spelling.chinese.channel import (
    EXTRA_COST,
    GAP_CONTEXTS,
    MISSING_COST,
    NO_SIMILARITY,
    CharacterChannel,
    hash_gap_context,
    hash_syllables,
)
from newsbayes.spelling.chinese.confusion_sets import (
    SET_INDEX,
    compute_usage_log_odds,
)
from newsbayes.spelling.chinese.edits import (
    DOUBLED,
    EXTRA,
    HOMOPHONE,
    MAX_EDIT_LENGTH,
    MISSING,
    SWAPPED,
    USAGE,
    Edits,
    get_packed_length,
)
from newsbayes.spelling.chinese.language_model import (
    LookupBuffer,
    ScoredText,
    is_han,
    to_log_probability,
)

# The thresholds are natural logarithms. Lower ones find few more errors and are much slower.
_MIN_USAGE_LOG_ODDS = -3.0
# Above these log probabilities of two characters, no substitution or insertion is proposed: an
# error cannot explain a text that is more probable than the error itself.
FLUENT_SCORE, _FLUENT_GAP_SCORE = -5.0, -8.5
# By error type: the minimum log-odds if the replacement had probability 1, and under bigrams.
MIN_UPPER_BOUND = (1.0, -99.0, 10.5, 3.0, 3.0, 1.0, 8.0)
MIN_BIGRAM_LOG_ODDS = (-9.0, -99.0, -6.0, -12.0, -4.5, -7.0, -7.5)
_HOMOPHONE_LOG_LIKELIHOOD, _DOUBLED_LOG_LIKELIHOOD, _SWAPPED_LOG_LIKELIHOOD = -7.5, -4.0, -7.5
SPACE = ord(" ")


@jit_in_place
def propose_set_members(
    channel: CharacterChannel,
    weights: Ints,
    slots: Ints,
    code: int,
    position: int,
    proposals: Edits,
    count: int,
) -> int:
    """Propose the other members of the confusion set of `code`, given its feature `slots`."""
    for entry in range(channel.bounds[code], channel.bounds[code + 1]):
        replacement = channel.replacements[entry]
        if SET_INDEX[replacement] == SET_INDEX[code]:
            usage = compute_usage_log_odds(weights, slots, code, replacement)
            if usage > _MIN_USAGE_LOG_ODDS:
                log_likelihood = to_log_probability(channel.costs[entry])
                count = append_edit(
                    proposals, count, position, 1, replacement, USAGE, log_likelihood
                )
                proposals[count - 1].attested = channel.attested[entry]
                proposals[count - 1].usage = usage
    return count


@jit_in_place
def propose_homophones(
    channel: CharacterChannel,
    text: ScoredText,
    positions: Ints,
    lookups: LookupBuffer,
    proposals: Edits,
    count: int,
) -> int:
    """Propose homophonous words that differ in two or more characters, such as 即使 and 及时."""
    (codes, log_probabilities, _), (keys, groups, spans) = text, lookups
    key_count = 0
    for index in range(len(positions)):
        position = positions[index]
        original_score = log_probabilities[position] + log_probabilities[position + 1]
        if original_score >= FLUENT_SCORE or not is_han(codes[position]):
            continue
        for end in range(position + 2, position + MAX_EDIT_LENGTH + 1):
            original_score += log_probabilities[end]
            if not is_han(codes[end - 1]):
                break
            if _HOMOPHONE_LOG_LIKELIHOOD - original_score >= MIN_UPPER_BOUND[HOMOPHONE]:
                keys[key_count] = hash_syllables(channel.by_character, codes, position, end)
                spans[2 * key_count], spans[2 * key_count + 1] = position, end - position
                key_count += 1
    look_up_into(channel.sounds, keys[:key_count], 0, groups)
    for index in range(key_count):
        position, length, group = spans[2 * index], spans[2 * index + 1], groups[index]
        for entry in range(group >> 2, min((group >> 2) + (group & 3), len(channel.homophones))):
            word, difference_count = channel.homophones[entry], 0
            for offset in range(length):
                difference_count += (word >> 16 * offset & 0xFFFF) != codes[position + offset]
            if difference_count >= 2 and get_packed_length(word) == length:
                count = append_edit(
                    proposals, count, position, length, word, HOMOPHONE, _HOMOPHONE_LOG_LIKELIHOOD
                )
    return count


@jit_in_place
def propose_missing(
    channel: CharacterChannel,
    text: ScoredText,
    positions: Ints,
    lookups: LookupBuffer,
    proposals: Edits,
    count: int,
) -> int:
    """Propose insertions before each position."""
    (codes, log_probabilities, _), (keys, fillers, gaps) = text, lookups
    gap_count, context_count = 0, len(GAP_CONTEXTS)
    for index in range(len(positions)):
        gap = positions[index]
        original_score = log_probabilities[gap] + log_probabilities[gap + 1]
        # A word that is split by a line break is not missing a character.
        if original_score < _FLUENT_GAP_SCORE and codes[gap - 1] > SPACE:
            for context in range(context_count):
                keys[gap_count * context_count + context] = hash_gap_context(codes, gap, context)
            gaps[gap_count], gap_count = gap, gap_count + 1
    look_up_into(channel.gaps, keys[: gap_count * context_count], ABSENT, fillers)
    for gap_index in range(gap_count):
        gap, first = gaps[gap_index], count
        for context in range(context_count):
            replacement = fillers[gap_index * context_count + context]
            if not is_han(replacement) or replacement == codes[gap - 1]:
                continue
            is_new = True
            for index in range(first, count):
                is_new &= proposals[index].replacement != replacement
            if is_new:
                log_likelihood = to_log_probability(channel.by_character[MISSING_COST, replacement])
                count = append_edit(proposals, count, gap, 0, replacement, MISSING, log_likelihood)
    return count


@jit_in_place
def propose_extra_or_swapped(
    by_character: Ints, codes: Codes, positions: Ints, proposals: Edits, count: int
) -> int:
    """Propose deletions and transpositions. `by_character` is the channel's."""
    for index in range(len(positions)):
        position = positions[index]
        code, following = codes[position], codes[position + 1]
        if not is_han(code):
            continue
        for length in range(1, MAX_EDIT_LENGTH + 1):
            end = position
            while end < position + length and codes[end] == codes[end - length]:
                if not is_han(codes[end]):
                    break
                end += 1
            # Deleting any two adjacent characters of 我们我们 gives one text, so propose the last.
            if end == position + length and codes[end] != code:
                count = append_edit(
                    proposals, count, position, length, 0, DOUBLED, _DOUBLED_LOG_LIKELIHOOD
                )
        if code == following:
            continue
        if code != codes[position - 1]:
            log_likelihood = to_log_probability(by_character[EXTRA_COST, code])
            count = append_edit(proposals, count, position, 1, 0, EXTRA, log_likelihood)
        if is_han(following):
            swapped = code << 16 | following
            count = append_edit(
                proposals, count, position, 2, swapped, SWAPPED, _SWAPPED_LOG_LIKELIHOOD
            )
    return count


@jit_in_place
def append_edit(
    proposals: Edits,
    count: int,
    start: int,
    length: int,
    replacement: int,
    error_type: int,
    log_likelihood: float,
) -> int:
    """Append an edit of `length` characters to `proposals[:count]`, and return the new count."""
    edit = proposals[count]
    edit.start, edit.end = start, start + length
    edit.replacement, edit.error_type = replacement, error_type
    edit.log_likelihood, edit.attested, edit.usage = log_likelihood, NO_SIMILARITY, 0.0
    return count + 1
