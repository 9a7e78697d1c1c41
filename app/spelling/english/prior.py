"""The prior probability of a word: unigram frequencies and a back-off bigram model."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from newsbayes.numeric.arrays import Arrays, Floats, Ints, as_read_only
from newsbayes.numeric.hash_table import HashTable, look_up
from newsbayes.numeric.jit import bind_signature, jit_in_place
from newsbayes.text.hashing import hash_span, hash_words

NO_WORD = 0  # the id of an out-of-vocabulary word, whose log frequency is MIN_LOG_FREQUENCY
FULL_STOP = "."  # has a word id, because sentence boundaries are useful bigram context
MAX_FUNCTION_WORD_ID = 55  # ids are in descending order of frequency
MAX_WORD_LENGTH = 28
# A value of the rare-word table has these two flags. Its low byte is the word's log frequency, in
# units of LOG_STEP above MIN_LOG_FREQUENCY.
IS_WORD, IS_NAME = 1 << 9, 1 << 8
MIN_LOG_FREQUENCY = -19.0
LOG_STEP = 0.1
ALPHABET_SIZE = 28  # the word boundary, a to z, and the apostrophe
LETTER_CODES = np.array([max(" abcdefghijklmnopqrstuvwxyz'".find(chr(c)), 0) for c in range(128)])
# Widens an argument, because Numba would compile another overload for a narrower integer.
int64 = cast(Callable[[Any], int], np.int64)


class Bigrams(NamedTuple):
    """A back-off model of pointwise mutual information (PMI), stored as a CSR matrix."""

    edges: Ints  # the bigrams that start with word id n are edges[n]:edges[n + 1]
    seconds: Ints  # the id of each bigram's second word, ascending within a row
    steps: Ints  # each bigram's PMI, in units of LOG_STEP
    backoffs: Floats  # an unlisted bigram's PMI is backoffs[first, 0] + backoffs[second, 1]

    @classmethod
    def from_pairs(cls, firsts: Ints, seconds: Ints, pmis: Floats, backoffs: Floats) -> Bigrams:
        """Build the model from parallel arrays of word ids and PMIs.

        `backoffs` has shape (vocabulary size, 2). A duplicate bigram keeps its first PMI.
        """
        keys, indices = np.unique(firsts.astype(np.int64) << 16 | seconds, return_index=True)
        return cls(
            as_read_only(
                np.searchsorted(keys >> 16, np.arange(len(backoffs) + 1)).astype(np.int32)
            ),
            as_read_only(keys.astype(np.uint16)),
            as_read_only(np.clip(np.round(pmis[indices] / LOG_STEP), -127, 127).astype(np.int8)),
            as_read_only(backoffs.astype(np.float32)),
        )

    def to_arrays(self) -> Arrays:
        """Return the arrays under their stored names."""
        return {f"bigram_{name}": array for name, array in self._asdict().items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Bigrams:
        """Read the model from the stored arrays."""
        return cls(*(arrays[f"bigram_{name}"] for name in cls._fields))


class WordPrior(NamedTuple):
    """The prior's arrays. Common words have ids and can be suggested; rare words cannot."""

    common: HashTable  # word -> id
    rare: HashTable  # word -> flags and log frequency
    full_stop_id: int
    log_frequencies: Floats  # by word id
    trigrams: Floats  # log P(letter | two previous letters), flattened
    bigrams: Bigrams


@jit_in_place
def score_context(
    bigrams: Bigrams, previous_id: int, first_id: int, last_id: int, next_id: int
) -> float:
    """Sum the PMIs of a phrase's first and last word with their neighbors."""
    return get_pmi(bigrams, previous_id, first_id) + get_pmi(bigrams, last_id, next_id)


@jit_in_place
def get_pmi(bigrams: Bigrams, first_id: int, second_id: int) -> float:
    """Return the PMI of a bigram, or 0 if either id is NO_WORD."""
    if first_id == NO_WORD or second_id == NO_WORD:
        return 0.0
    low = int64(bigrams.edges[first_id])
    size = bigrams.edges[first_id + 1] - low
    while size > 1:  # a binary search without unpredictable branches
        half = size >> 1
        low += half * (bigrams.seconds[low + half] <= second_id)
        size -= half
    if size and bigrams.seconds[low] == second_id:
        return float(LOG_STEP * bigrams.steps[low])
    return float(bigrams.backoffs[first_id, 0] + bigrams.backoffs[second_id, 1])


@jit_in_place
def look_up_word(table: HashTable, letters: NDArray[Any], start: int, end: int) -> int:
    """Return the value of `letters[start:end]` in `table`, or 0 if it is absent."""
    return max(look_up(table, hash_span(letters, start, end)), 0)


class EnglishVocabulary:
    """The prior, with the mappings between common words and their ids."""

    def __init__(self, arrays: Arrays) -> None:
        self.spellings = unpack_strings(arrays["words"])  # by id; proper nouns are capitalized
        self.word_ids = {word.lower(): word_id for word_id, word in enumerate(self.spellings)}
        self.prior = WordPrior(
            HashTable.from_arrays("common", arrays),
            HashTable.from_arrays("rare", arrays),
            self.word_ids[FULL_STOP],
            arrays["log_frequencies"],
            arrays["trigrams"].astype(np.float32),
            Bigrams.from_arrays(arrays),
        )
        self._established = HashTable.from_arrays("established", arrays)
        self._look_up_word = bind_signature(look_up_word, self.prior.rare, to_letters(""), 0, 0)

    def get_log_frequency(self, word: str) -> float:
        """Return the log frequency of a lowercase common word."""
        return float(self.prior.log_frequencies[self.word_ids[word]])

    def get_rare_entry(self, word: str) -> int:
        """Return a lowercase word's value in the rare-word table, or 0 if it is absent."""
        return self._look_up_word(self.prior.rare, to_letters(word), 0, len(word))

    def is_established(self, word: str) -> bool:
        """Return whether large dictionaries list a lowercase word that may also be a typo."""
        return bool(self._look_up_word(self._established, to_letters(word), 0, len(word)))


def build_word_arrays(spellings: list[str]) -> Arrays:
    """Build the stored word list and its hash table. `spellings[0]` is the NO_WORD placeholder."""
    keys = hash_words([spelling.lower() for spelling in spellings[1:]])
    common = HashTable.build(keys, np.arange(1, len(spellings), dtype=np.uint16))
    return {"words": pack_strings(spellings), **common.to_arrays("common")}


def to_letters(word: str) -> Ints:
    """Encode `word` as a writable array of UTF-8 bytes."""
    return np.frombuffer(bytearray(word.encode()), np.uint8)


def pack_strings(strings: Sequence[str]) -> Ints:
    """Encode `strings` as one newline-separated byte array."""
    return to_letters("\n".join(strings))


def unpack_strings(letters: Ints) -> list[str]:
    """Decode the result of `pack_strings`."""
    return letters.tobytes().decode().split("\n")
