"""Detecting that two similar texts say opposite things, which word vectors cannot tell."""

import tomllib
from functools import cache
from pathlib import Path

import numpy as np
import rjieba

from newsbayes.classify.corrections.leads import (
    Lead,
    count_marked,
    find_boundary,
    mark_bigrams,
    match_word,
    write_lead,
)
from newsbayes.numeric.arrays import Mask
from newsbayes.numeric.hash_table import HashTable
from newsbayes.numeric.jit import jit_in_place
from newsbayes.text.characters import CHARACTER_KINDS, to_codes
from newsbayes.text.hashing import hash_words

MAX_AXES = 63  # an axis is a bit of an int64
# The lexicon's values. A word on one side of an axis has _FIRST_SIDE + 2 * axis + side.
_NEUTRAL, _NEGATION, _FIRST_SIDE = range(3)
_MAX_EDIT_LENGTH = 4
_TAGGED_LENGTH = 63  # a symbol is a bit of an int64
_PREDICATE_TAGS = frozenset({"v", "vd", "a", "ad", "an", "z", "i"})  # verbs, adjectives, idioms


@cache
def load_lexicon() -> HashTable:
    """Return the words of polarity.toml as a table for `find_polarity`."""
    data = tomllib.loads(Path(__file__).with_name("polarity.toml").read_text("utf-8"))
    sides = [side for axis in data["axes"].values() for side in axis]
    values, lead = {}, np.empty(8, np.uint16)
    for value, words in enumerate([data["neutral"], data["negations"], *sides]):
        for word in words.split():
            size = write_lead(to_codes(word).copy(), CHARACTER_KINDS, lead)
            values["".join(map(chr, lead[: size - 1]))] = value
    return HashTable.build(hash_words([*values]), np.array([*values.values()], np.uint32))


@jit_in_place
def find_polarity(lexicon: HashTable, lead: Lead) -> tuple[int, int, int, int]:
    """Return three masks with a bit per axis, and the number of negations in `lead`.

    The masks are the axes that `lead` mentions, and the sides of the first and the last mentions.
    """
    axes = first_sides = last_sides = negation_count = start = 0
    while start < len(lead):
        length, value = match_word(lexicon, lead, start)
        start += length
        negation_count += value == _NEGATION
        if value >= _FIRST_SIDE:
            bit = 1 << (value - _FIRST_SIDE) // 2
            side = bit * ((value - _FIRST_SIDE) % 2)
            first_sides |= side & ~axes
            axes, last_sides = axes | bit, last_sides & ~bit | side
    return axes, first_sides, last_sides, negation_count


@jit_in_place
def are_opposite(lexicon: HashTable, lead: Lead, other: Lead) -> bool:
    """Return whether the leads take different sides of an axis, or one negates the other."""
    axes, first_sides, last_sides, negation_count = find_polarity(lexicon, lead)
    other_axes, other_first, other_last, other_negation_count = find_polarity(lexicon, other)
    if axes & other_axes & (first_sides ^ other_first | last_sides ^ other_last):
        return True
    if abs(len(lead) - len(other)) <= _MAX_EDIT_LENGTH:
        return negation_count != other_negation_count
    return (negation_count > 0) != (other_negation_count > 0)


def find_predicates(lead: Lead) -> int:
    """Return a mask with a bit for each of the first symbols that is in a verb or an adjective."""
    mask = offset = 0
    for word, tag in rjieba.tag("".join(map(chr, lead[:_TAGGED_LENGTH].tolist()))):
        if tag in _PREDICATE_TAGS:
            mask |= (1 << len(word)) - 1 << offset
        offset += len(word)
    return mask


@jit_in_place
def replaces_predicate(
    lexicon: HashTable, lead: Lead, corrected: Lead, predicates: int, is_marked: Mask
) -> bool:
    """Return whether `lead` repeats a clause of `corrected`, except for one of its `predicates`.

    No lexicon lists every antonym, so such a replacement is trusted only if the lexicon has both
    words on one axis, whose sides `are_opposite` compares.
    """
    mark_bigrams(lead, is_marked, True)
    axes, is_replaced, start = find_polarity(lexicon, lead)[0], False, 0
    while start < min(len(corrected), _TAGGED_LENGTH):
        end = find_boundary(corrected, start)
        is_repeated = 5 * count_marked(corrected, start, end, is_marked) >= 2 * (end - 1 - start)
        for position in range(start, min(end, _TAGGED_LENGTH) if is_repeated else start):
            previous = max(position - 1, start)
            is_kept = count_marked(corrected, previous, position + 2, is_marked) > 0
            if predicates >> position & 1 and not is_kept:
                is_replaced |= (
                    not axes & find_polarity(lexicon, corrected[previous : position + 2])[0]
                )
        start = end + 1
    mark_bigrams(lead, is_marked, False)
    return is_replaced
