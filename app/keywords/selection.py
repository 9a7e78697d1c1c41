"""Selection of keywords from ranked candidates: no fragments, and none contained in another."""

import numpy as np

from newsbayes.keywords.records import Record, Records
from newsbayes.numeric.arrays import Codes, Floats, Ints
from newsbayes.numeric.jit import jit, jit_in_place

RANKED_DTYPE = np.dtype(
    [
        ("text_index", "i8"),
        *(("start", "i8"), ("end", "i8")),  # of the first occurrence, in its text
        *(("count", "i8"), ("score", "f8")),
        ("wholeness", "f8"),  # exactly 1 for a name
        ("signature", "i8"),  # set by `select_keywords`: a bit for each code point, modulo 64
    ]
)
# The minimum wholeness decreases linearly as the candidate's score increases.
_MIN_WHOLENESS, _WHOLENESS_DISCOUNT_PER_SCORE = 0.95, 0.8
_HIGH_WHOLENESS, _FIXED_PHRASE_WHOLENESS = 0.95, 0.99
_DROPPED, _SELECTED, _NESTED = range(3)  # _NESTED: it contains or is in a selected candidate
_ZERO, _NINE, _A, _Z = map(ord, "09az")


@jit
def find_top_indices(scores: Floats, count: int) -> Ints:
    """Return the indices of the `count` highest scores, highest first and then lowest index.

    It uses insertion sort, because Numba's `argsort` takes seconds to compile.
    """
    top_indices = np.empty(count + 1, np.int64)
    for index in range(len(scores)):
        rank = min(index, count)
        while rank and scores[top_indices[rank - 1]] < scores[index]:
            top_indices[rank] = top_indices[rank - 1]
            rank -= 1
        top_indices[rank] = index
    return top_indices[:count]


def select_keywords(codes: Codes, offsets: Ints, ranked: Records, top_k: int) -> Records:
    """Greedily select up to `top_k` of each text's `ranked` candidates, overwriting that array.

    Text `i` is `codes[offsets[i]:offsets[i + 1]]`. A phrase that replaces higher-ranked parts of
    itself takes the best part's rank and score.
    """
    return ranked[: _select_in_place(codes, offsets, ranked, np.zeros(len(ranked), np.int8), top_k)]


@jit_in_place
def _select_in_place(codes: Codes, offsets: Ints, ranked: Records, states: Ints, top_k: int) -> int:
    """Move the selected candidates to the front of `ranked`, and return their number."""
    selected_count = end = 0
    for text_index in range(len(offsets) - 1):
        text_codes, start = codes[offsets[text_index] : offsets[text_index + 1]], end
        while end < len(ranked) and ranked[end].text_index == text_index:
            signature = 0
            for offset in range(ranked[end].start, ranked[end].end):
                signature |= 1 << (text_codes[offset] & 63)
            ranked[end].signature = signature
            end += 1
        _assign_states(text_codes, ranked[start:end], states[start:end])
        limit = selected_count + top_k
        for rank in range(start, end):
            if states[rank] == _SELECTED and selected_count < limit:
                ranked[selected_count] = ranked[rank]
                selected_count += 1
    return selected_count


@jit_in_place
def _assign_states(codes: Codes, ranked: Records, states: Ints) -> None:
    """Set the state of each of one text's `ranked` candidates."""
    for rank in range(len(ranked)):
        candidate = ranked[rank]
        if candidate.wholeness < _MIN_WHOLENESS - _WHOLENESS_DISCOUNT_PER_SCORE * candidate.score:
            continue
        nested_count, replaceable_count, is_remainder = 0, 0, False
        is_reliable = candidate.wholeness == 1 or (
            candidate.count > 1 and candidate.wholeness > _HIGH_WHOLENESS
        )
        for higher_rank in range(rank):
            other = ranked[higher_rank]
            if not other.signature & candidate.signature:  # they have no character in common
                continue
            if states[higher_rank] == _SELECTED:
                if _contains_part(codes, candidate, other):
                    nested_count += 1
                    replaceable_count += _can_replace(candidate, other)
                    is_reliable |= candidate.wholeness > other.wholeness
                elif _contains_part(codes, other, candidate):
                    nested_count += 1
                # 公交线路 is a remainder after 城市公交 is selected from 城市公交线路.
                overlaps = other.start < candidate.end and candidate.start < other.end
                is_remainder |= overlaps and other.count >= candidate.count
            elif states[higher_rank] == _NESTED and _contains_part(codes, other, candidate):
                # 中国式 is a remainder after 现代化 is selected instead of 中国式现代化.
                is_mostly_inside = other.count >= 0.9 * candidate.count
                is_remainder |= is_mostly_inside and other.wholeness > candidate.wholeness
        if not nested_count:
            states[rank] = _DROPPED if is_remainder else _SELECTED
        elif replaceable_count == nested_count and (nested_count > 1 or is_reliable):
            _replace_parts(codes, ranked, states, rank)
        else:
            states[rank] = _NESTED


@jit_in_place
def _can_replace(phrase: Record, part: Record) -> bool:
    """Return whether `phrase` may replace the higher-ranked `part` that it contains.

    `part` must occur only inside `phrase`. `phrase` must be a name, be a fixed phrase such as
    新质生产力, or have at least half the score of `part`.
    """
    is_fixed = phrase.wholeness == 1 or (
        phrase.count > 2 and phrase.wholeness > _FIXED_PHRASE_WHOLENESS
    )
    return bool((is_fixed or phrase.score >= part.score / 2) and part.count <= phrase.count)


@jit_in_place
def _replace_parts(codes: Codes, ranked: Records, states: Ints, rank: int) -> None:
    """Drop the selected parts of `ranked[rank]`, and give it the best one's rank and score."""
    phrase, best_rank = ranked[rank], rank
    for higher_rank in range(rank - 1, -1, -1):
        if states[higher_rank] == _SELECTED and _contains_part(codes, phrase, ranked[higher_rank]):
            states[higher_rank], best_rank = _DROPPED, higher_rank
    phrase.score = ranked[best_rank].score
    ranked[best_rank], states[best_rank] = phrase, _SELECTED


@jit_in_place
def _contains_part(codes: Codes, phrase: Record, part: Record) -> bool:
    """Return whether `part` is a substring of `phrase` that splits no ASCII word.

    For example, "party" does not contain "art".
    """
    if part.signature & ~phrase.signature:
        return False
    length = part.end - part.start
    for start in range(phrase.start, phrase.end - length + 1):
        matched = 0
        while matched < length and codes[start + matched] == codes[part.start + matched]:
            matched += 1
        if matched == length:
            end = start + length
            splits_start = start > phrase.start and _is_inside_word(codes[start - 1], codes[start])
            splits_end = end < phrase.end and _is_inside_word(codes[end - 1], codes[end])
            if not (splits_start or splits_end):
                return True
    return False


@jit_in_place
def _is_inside_word(before: int, after: int) -> bool:
    """Return whether two adjacent code points are both ASCII letters or digits."""
    follows_alphanumeric = _A <= before <= _Z or _ZERO <= before <= _NINE
    return follows_alphanumeric and (_A <= after <= _Z or _ZERO <= after <= _NINE)
