"""The noisy channel P(original | replacement): which errors writers make, and how often."""

from typing import NamedTuple

import numpy as np

from newsbayes.numeric.arrays import Arrays, Codes, Ints
from newsbayes.numeric.hash_table import HashTable
from newsbayes.numeric.jit import jit_in_place
from newsbayes.spelling.chinese.language_model import CODE_POINT_COUNT
from newsbayes.spelling.chinese.stored_names import to_stored_name
from newsbayes.text.hashing import BASE, hash_span

# The ways in which two characters can be similar, from closest to unrelated.
SIMILARITY_TYPES = ("tone", "syllable", "other reading", "accent", "one letter", "shape", "none")
NO_SIMILARITY = SIMILARITY_TYPES.index("none")
# The numbers of characters before and after a gap that form a key of the gap table. A shape that is
# listed twice also stores its second most frequent filler.
GAP_CONTEXTS = ((1, 1), (1, 1), (2, 0), (0, 2), (0, 2), (2, 1), (1, 2), (3, 0), (0, 3))
MAX_HOMOPHONES = 3
# Row indices of `CharacterChannel.by_character`.
EXTRA_COST, MISSING_COST, SYLLABLE = range(3)


class CharacterChannel(NamedTuple):
    """Error statistics keyed by code point, so they are independent of the language model.

    A cost is a negative log probability multiplied by `COST_SCALE`.
    """

    # The candidates for the character `code` are at `bounds[code] : bounds[code + 1]` of the next
    # three arrays, in order of decreasing probability.
    bounds: Ints
    replacements: Ints
    costs: Ints
    attested: Ints  # low three bits: the similarity type; the rest: the count in training data
    by_character: Ints
    # Words grouped by their syllables, each group in order of decreasing frequency.
    homophones: Ints  # encoded by `pack_text`
    # Maps `hash_syllables` to a group: its size in the low two bits, and its start in the rest.
    sounds: HashTable
    gaps: HashTable  # maps `hash_gap_context` to the most frequent missing character
    # Maps a training bigram or trigram to its counts: correct (low byte) and erroneous (high byte).
    contexts: HashTable

    def to_arrays(self) -> Arrays:
        """Return the arrays under their stored names."""
        arrays: Arrays = {}
        for name, part in self._asdict().items():
            arrays |= part.to_arrays(name) if name in _TABLES else {_ARRAY_NAMES[name]: part}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> CharacterChannel:
        """Build the channel from the result of `to_arrays`."""
        lists = {name: arrays[_ARRAY_NAMES[name]] for name in cls._fields if name not in _TABLES}
        tables = {name: HashTable.from_arrays(name, arrays) for name in _TABLES}
        return cls(**lists, **tables)  # type: ignore[arg-type]


_TABLES = ("sounds", "gaps", "contexts")
_ARRAY_NAMES = {name: f"channel_{to_stored_name(name)}" for name in CharacterChannel._fields}


@jit_in_place
def hash_syllables(by_character: Ints, codes: Codes, start: int, end: int) -> np.uint64:
    """Return a hash of the syllables of `codes[start:end]`."""
    key = np.uint64(0)
    for position in range(start, end):
        syllable = by_character[SYLLABLE, min(codes[position], CODE_POINT_COUNT - 1)]
        key = (key + np.uint64(syllable)) * BASE
        key ^= key >> np.uint64(29)
    return key


@jit_in_place
def hash_gap_context(codes: Codes, gap: int, context: int) -> np.uint64:
    """Return a hash of the characters that `GAP_CONTEXTS[context]` selects around `gap`."""
    before, after = GAP_CONTEXTS[context]
    return (hash_span(codes, gap - before, gap + after) + np.uint64(context)) * BASE
