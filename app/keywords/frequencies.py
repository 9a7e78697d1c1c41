"""Term frequencies from a user's corpus. They depend on no ranker, so every release reads them."""

from typing import NamedTuple

import numpy as np

from newsbayes.keywords import fields
from newsbayes.numeric.arrays import Ints, Keys, as_read_only
from newsbayes.numeric.hash_table import HashTable, look_up
from newsbayes.numeric.jit import jit_in_place
from newsbayes.storage.model_directory import SavedModel

STORED_TABLE_NAME = "own"
_EMPTY_TABLE = HashTable(as_read_only(np.empty(0, np.uint16)), as_read_only(np.empty(0, np.uint64)))


class CorpusFrequencies(NamedTuple):
    """Statistics that override those of the bundled lexicon.

    An entry has one byte each for commonness, title rate and burstiness. A rate of 0 is unknown.
    An unused table is empty, not None, so that every model has the same Numba type.
    """

    primary: HashTable = _EMPTY_TABLE
    fallback: HashTable = _EMPTY_TABLE  # for the terms that `primary` lacks

    @classmethod
    def from_saved(cls, saved: SavedModel) -> CorpusFrequencies:
        """Load the frequencies, or return NO_FREQUENCIES if `saved` has a lexicon and rankers."""
        if f"{STORED_TABLE_NAME}_slots" in saved.arrays:
            names = [STORED_TABLE_NAME]
        elif saved.manifest["format"] == 1:  # built by the recipe, from the user's data
            names = ["words", "phrases"]
        else:
            return NO_FREQUENCIES
        return cls(*(HashTable.from_arrays(name, saved.arrays) for name in names))


NO_FREQUENCIES = CorpusFrequencies()


@jit_in_place
def override_entries(frequencies: CorpusFrequencies, keys: Keys, entries: Ints) -> None:
    """Replace the `KeywordLexicon.terms` entries of `keys` with those of `frequencies`, if any.

    Only the three fields of CorpusFrequencies are then set. An unknown rate keeps its value.
    """
    if not len(frequencies.primary.slots):
        return
    for index in range(len(keys)):
        entry = max(look_up(frequencies.primary, keys[index]), 0)
        if not entry & 0xFF and len(frequencies.fallback.slots):
            entry = max(look_up(frequencies.fallback, keys[index]), 0)
        merged = entry & 0xFF
        for offset, _ in (fields.TITLE_RATE, fields.BURSTINESS):
            entry >>= 8
            rate = entry & 0xFF
            merged |= (rate + 8) // 17 << offset if rate else entries[index] & 15 << offset
        entries[index] = merged
