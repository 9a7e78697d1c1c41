"""The search for candidate edits: each error type proposes some, and Bayes' rule filters them.

Cache misses dominate the search, so each step runs over a block of positions, where they overlap.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from newsbayes.numeric.arrays import Codes, Floats, Ints
from newsbayes.numeric.jit import bind_signature, jit_in_place
from newsbayes.spelling.chinese.channel import CharacterChannel
from newsbayes.spelling.chinese.confusion_sets import FEATURE_COUNT, SET_INDEX, find_feature_slots
from newsbayes.spelling.chinese.edits import (
    EDIT,
    MAX_EDIT_LENGTH,
    WINDOW_LENGTH,
    Edits,
    fill_ngram_features,
    fill_window,
    get_packed_length,
)
from newsbayes.spelling.chinese.language_model import (
    HISTORY_LENGTH,
    LanguageModel,
    LookupBuffer,
    NgramMatches,
    ScoredText,
    allocate_scoring_buffers,
    is_han,
    score_bigrams,
    score_codes,
)
from newsbayes.spelling.chinese.model import ChineseModel
from newsbayes.spelling.chinese.proposals import (
    MIN_BIGRAM_LOG_ODDS,
    MIN_UPPER_BOUND,
    SPACE,
    propose_extra_or_swapped,
    propose_homophones,
    propose_missing,
    propose_set_members,
)
from newsbayes.spelling.chinese.segmentation import LATTICE_NODE, Lattice, SegmentationLexicon
from newsbayes.spelling.chinese.substitutions import (
    CANDIDATE,
    Candidates,
    list_candidates,
    propose_substitutions,
    score_candidates,
)

_MIN_LOG_ODDS = (-7.0, -99.0, -3.0, -4.5, -2.5, -4.0, -3.0)  # by error type
_BEAM_WIDTH = 4  # edits kept per position
_BLOCK_SIZE = 64  # positions
_MAX_PROPOSALS = 256 * _BLOCK_SIZE  # the recipe lists at most 110 replacements per character


class _Workspace(NamedTuple):
    """Buffers that the search reuses for every block."""

    positions: Ints
    candidates: Candidates
    proposals: Edits
    windows: ScoredText  # each proposal's replacement, with `HISTORY_LENGTH` characters each side
    matches: NgramMatches
    lookups: LookupBuffer
    lattice: Lattice
    feature_slots: Ints


# All threads share one workspace, because a compiled loop holds the GIL until it returns.
_WORKSPACE = _Workspace(
    np.empty(_BLOCK_SIZE, np.int64),
    np.empty(_MAX_PROPOSALS, CANDIDATE),
    np.empty(_MAX_PROPOSALS, EDIT),
    ScoredText.allocate(_MAX_PROPOSALS * (2 * HISTORY_LENGTH + MAX_EDIT_LENGTH)),
    allocate_scoring_buffers()[0],
    LookupBuffer.allocate(2 * _MAX_PROPOSALS),
    np.empty(WINDOW_LENGTH + 1, LATTICE_NODE),
    np.empty(FEATURE_COUNT, np.int64),
)


class EditSearch:
    """Finds candidate edits with the tables of `model`."""

    def __init__(self, model: ChineseModel) -> None:
        arguments = model.language, model.channel, model.lexicon, model.usage_weights, _WORKSPACE
        loop = bind_signature(_search_edits, *arguments, ScoredText.allocate(0), np.empty(0, EDIT))
        self._search_edits = partial(loop, *arguments)

    def find_edits(self, text: ScoredText) -> Edits:
        """Return the edits of the padded `text`, sorted by start, with offsets into it."""
        edits = np.empty(_BEAM_WIDTH * len(text.codes), EDIT)
        return edits[: self._search_edits(text, edits)]


@jit_in_place
def _search_edits(
    language: LanguageModel,
    channel: CharacterChannel,
    lexicon: SegmentationLexicon,
    usage_weights: Ints,
    workspace: _Workspace,
    text: ScoredText,
    edits: Edits,
) -> int:
    """Fill `edits` with the best proposals at each position, and return their number."""
    position_buffer, candidate_buffer, proposals, windows, matches, lookups, lattice, slots = (
        workspace
    )
    codes = text.codes
    position = edit_count = 0
    while position < len(codes):
        size = 0
        while size < _BLOCK_SIZE and position < len(codes):
            if codes[position] > SPACE and not _is_triple_repetition(codes, position):
                position_buffer[size], size = position, size + 1
            position += 1
        positions = position_buffer[:size]
        candidate_count = list_candidates(language, channel, text, positions, candidate_buffer)
        candidates = candidate_buffer[:candidate_count]
        score_candidates(language, candidates, lookups)

        count = propose_missing(channel, text, positions, lookups, proposals, 0)
        for index in range(size):
            start = positions[index]
            if is_han(codes[start]) and SET_INDEX[codes[start]]:
                find_feature_slots(
                    lexicon, codes, start, len(usage_weights), lattice, lookups.values, slots
                )
                count = propose_set_members(
                    channel, usage_weights, slots, codes[start], start, proposals, count
                )
        count = propose_substitutions(channel, codes, candidates, proposals, count)
        count = propose_homophones(channel, text, positions, lookups, proposals, count)
        count = propose_extra_or_swapped(channel.by_character, codes, positions, proposals, count)

        count = _filter_by_upper_bound(text.log_probabilities, proposals[:count])
        length = 0
        for index in range(count):
            edit, window = proposals[index], windows.codes[length:]
            length += fill_window(
                codes, edit.start, edit.end, edit.replacement, HISTORY_LENGTH, window
            )
        score_codes(language, windows, length, matches, lookups)
        count = _filter_by_log_odds(language, codes, windows, proposals[:count])
        edit_count = _append_best_edits(proposals[:count], edits, edit_count)
    return edit_count


@jit_in_place
def _is_triple_repetition(codes: Codes, position: int) -> bool:
    """Return whether `position` is in a triple repetition such as 哈哈哈, which is intentional."""
    for length in range(1, MAX_EDIT_LENGTH + 1):
        first = last = position
        while last < position + 2 * length and codes[last] == codes[last - length]:
            last += 1
        while (
            last > position
            and first > last - 2 * length
            and codes[first - 1] == codes[first - 1 - length]
        ):
            first -= 1
        if last - first == 2 * length:
            return True
    return False


@jit_in_place
def _filter_by_upper_bound(log_probabilities: Floats, proposals: Edits) -> int:
    """Keep the `proposals` that a replacement of probability 1 would justify. Return their number.

    Their `odds` become log P(original | replacement) - log P(original).
    """
    count = 0
    for index in range(len(proposals)):
        edit = proposals[index]
        log_odds, near_end = edit.log_likelihood, max(edit.end + 1, edit.start + 2)
        for offset in range(edit.start, near_end):
            log_odds -= log_probabilities[offset]
        if log_odds >= MIN_UPPER_BOUND[edit.error_type]:
            for offset in range(near_end, edit.end + HISTORY_LENGTH):
                log_odds -= log_probabilities[offset]
            edit.odds = log_odds
            proposals[count], count = edit, count + 1
    return count


@jit_in_place
def _filter_by_log_odds(
    language: LanguageModel, codes: Codes, windows: ScoredText, proposals: Edits
) -> int:
    """Add log P(replacement) to `odds`, keep the probable `proposals`, and return their number.

    An edit must be probable under both the full model and the bigram model. `windows` holds the
    scored replacements, in order.
    """
    count, end = 0, -HISTORY_LENGTH
    for index in range(len(proposals)):
        edit, start = proposals[index], end + 2 * HISTORY_LENGTH
        end = start + get_packed_length(edit.replacement)
        for offset in range(start, end + HISTORY_LENGTH):
            edit.odds += windows.log_probabilities[offset]
        if edit.odds <= _MIN_LOG_ODDS[edit.error_type]:
            continue
        log_odds = edit.log_likelihood + score_bigrams(language, windows.codes, start, end + 1)
        log_odds -= score_bigrams(language, codes, edit.start, edit.end + 1)
        if log_odds >= MIN_BIGRAM_LOG_ODDS[edit.error_type]:
            fill_ngram_features(windows, start, end, edit.ngram_features)
            proposals[count], count = edit, count + 1
    return count


@jit_in_place
def _append_best_edits(proposals: Edits, edits: Edits, edit_count: int) -> int:
    """Append the best `proposals` of each start to `edits[:edit_count]`. Return the new count.

    They are ordered by start and then by descending log-odds, with a stable insertion sort.
    """
    for index in range(len(proposals)):
        edit, slot = proposals[index], edit_count
        while slot and edits[slot - 1].start > edit.start:
            slot -= 1
        beam_end, priority = slot, edit.odds + edit.usage
        while (
            slot
            and edits[slot - 1].start == edit.start
            and edits[slot - 1].odds + edits[slot - 1].usage < priority
        ):
            slot -= 1
        is_full = beam_end >= _BEAM_WIDTH and edits[beam_end - _BEAM_WIDTH].start == edit.start
        last = beam_end - 1 if is_full else edit_count  # a full beam loses its last edit
        if slot <= last:
            for target in range(last, slot, -1):
                edits[target] = edits[target - 1]
            edits[slot] = edit
            edit_count += not is_full
    return edit_count
