"""The keyword model's corpus statistics for characters, words and terms."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from newsbayes.numeric.arrays import Arrays, Codes
from newsbayes.numeric.hash_table import HashTable, look_up
from newsbayes.numeric.jit import jit_in_place
from newsbayes.text.hashing import hash_span

# Columns of `KeywordLexicon.characters`: how typical a character is of each use, from 0 to 255.
FOREIGN_NAME, SURNAME, GIVEN_NAME, NOUN_START, NOUN_END, STANDALONE = range(6)
STANDALONE_TAG = 6  # the last column is the character's POS tag as a one-character word
MAX_CODE = 0x9FFF  # the last row, which all higher code points share
_STORED_TABLE_NAMES = ("words", "terms", "picks")


class KeywordLexicon(NamedTuple):
    """Lookup tables for keyword features. The module `fields` defines the hash tables' entries."""

    characters: NDArray[np.uint8]  # shape (MAX_CODE + 1, STANDALONE_TAG + 1)
    words: HashTable  # each word's POS tag
    terms: HashTable  # each term's statistics in unlabeled news
    labels: HashTable  # each term's statistics in texts labeled with keywords

    def to_arrays(self) -> Arrays:
        """Return the arrays under the names that a model directory stores."""
        arrays: Arrays = {"characters": self.characters}
        tables = (self.words, self.terms, self.labels)
        for name, table in zip(_STORED_TABLE_NAMES, tables, strict=True):
            arrays |= table.to_arrays(name)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> KeywordLexicon:
        """Build the lexicon from the result of `to_arrays`."""
        tables = (HashTable.from_arrays(name, arrays) for name in _STORED_TABLE_NAMES)
        return cls(arrays["characters"], *tables)


@jit_in_place
def look_up_span(table: HashTable, codes: Codes, start: int, end: int) -> int:
    """Return the entry of `codes[start:end]` in `table`, or 0 if it is absent."""
    return max(look_up(table, hash_span(codes, start, end)), 0)
