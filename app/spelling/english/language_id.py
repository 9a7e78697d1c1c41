"""Word-level language identification, so that other languages are not corrected as English.

A hidden Markov model has one state per language. A state emits a word with its frequency in that
language, and backs off to letter bigrams. The language usually changes only at punctuation, so a
short quotation is identified independently of the sentence around it.
"""

import math
from typing import NamedTuple

import numpy as np

from newsbayes.numeric.arrays import Arrays, Codes, Floats, Ints, Mask
from newsbayes.numeric.hash_table import HashTable
from newsbayes.numeric.jit import jit, jit_in_place
from newsbayes.spelling.english.prior import (
    ALPHABET_SIZE,
    LOG_STEP,
    MIN_LOG_FREQUENCY,
    look_up_word,
)
from newsbayes.text.hashing import hash_span

ENGLISH = 0  # the index of its state
_LEVEL_FREQUENCIES = np.exp(MIN_LOG_FREQUENCY + LOG_STEP * np.arange(256))
_APOSTROPHE, _SPACE, _HYPHEN, _A, _Z = b"' -az"
_MIN_EXTENDED_LETTER, _MAX_EXTENDED_LETTER = 0xDF, 0x2AF  # ß, đ, ı and others have no ASCII form
_MAX_SCORED_LETTERS = 16  # keeps the product of bigram probabilities within float32

# The probabilities of leaving English and of returning to it, by what precedes a word.
_TRANSITIONS_AT_START = (0.03, 0.0)
_TRANSITIONS_AT_PUNCTUATION = (0.03, 0.5)
_TRANSITIONS_AT_SPACE = (1e-5, 1e-5)
_ENGLISH_UNLISTED_RATE, _FOREIGN_UNLISTED_RATE = 0.01, 0.3  # of words scored by their letters
_LOANWORD_RATE = 0.003  # of English words in other languages
_ENGLISH_ACCENT_RATE = 0.02  # relative to other languages
_NAME_FREQUENCY = 1e-5  # a capitalized word may be a name in any language


class LanguageTables(NamedTuple):
    """The frequent words and the letter bigrams of each language."""

    hashes: (
        Ints  # sorted; a word has one element for each language other than English that lists it
    )
    entries: Ints  # language << 8 | log frequency in units of LOG_STEP above MIN_LOG_FREQUENCY
    bigrams: Floats  # P(letter | previous letter), of shape (letter pairs, languages)

    def to_arrays(self) -> Arrays:
        """Return the arrays under their stored names."""
        return {f"language_{name}": array for name, array in self._asdict().items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> LanguageTables:
        """Read the tables from the stored arrays."""
        return cls(*(arrays[f"language_{name}"] for name in cls._fields))


@jit
def compute_english_probabilities(
    tables: LanguageTables,
    common: HashTable,
    rare: HashTable,
    log_frequencies: Floats,
    normalized_codes: Codes,
    codes: Codes,
    typo_frequencies: Floats,
) -> Floats:
    """Return, for each character of a passage, the probability that its word is English.

    `common`, `rare` and `log_frequencies` are those of `WordPrior`. `normalized_codes` maps a code
    point to its lowercase, unaccented form. `typo_frequencies` is parallel to `codes`: at the start
    of a word, its expected frequency as an English typo.
    """
    language_count = tables.bigrams.shape[1]
    emissions = np.empty((len(codes) // 2 + 1, language_count), np.float32)
    starts = np.empty(len(emissions) + 1, np.int64)
    follows_punctuation = np.empty(len(emissions), np.bool_)
    letters = np.empty(len(codes), np.uint32)
    count = end = 0
    has_punctuation = False
    while end < len(codes):
        start, length, has_accent = end, 0, False
        while end < len(codes):
            letter = normalized_codes[codes[end]]
            if (
                _A <= letter <= _Z
                or _MIN_EXTENDED_LETTER <= letter <= _MAX_EXTENDED_LETTER
                or (
                    letter == _APOSTROPHE
                    and length > 2  # an elided "l'" or "qu'" is a separate word
                )
            ):
                letters[length], length = letter, length + 1
                has_accent |= codes[end] > 127
            elif letter or not length:  # an invisible character does not end a word
                break
            end += 1
        if not length:
            has_punctuation |= codes[end] not in (_SPACE, _HYPHEN) and not (
                codes[end] == _APOSTROPHE and count and codes[end - 1] != _SPACE
            )
            end += 1
            continue
        length -= letters[length - 1] == _APOSTROPHE
        row = emissions[count]
        word = letters[:length]
        frequency = _get_english_frequency(common, rare, log_frequencies, word)
        _fill_emissions(row, tables, word, frequency, typo_frequencies[start])
        if has_accent:
            row[ENGLISH] *= _ENGLISH_ACCENT_RATE
        if codes[start] < _A:
            for language in range(language_count):
                row[language] += _NAME_FREQUENCY
        starts[count], follows_punctuation[count] = start, has_punctuation
        count, has_punctuation = count + 1, False
    starts[count] = len(codes)
    posteriors = _run_forward_backward(emissions[:count], follows_punctuation)
    probabilities = np.ones(len(codes), np.float64)
    for index in range(count):
        for offset in range(starts[index], starts[index + 1]):
            probabilities[offset] = posteriors[index]
    return probabilities


@jit_in_place
def _get_english_frequency(
    common: HashTable, rare: HashTable, log_frequencies: Floats, word: Codes
) -> float:
    """Return the frequency of `word` in English, or 0 if it is not listed."""
    word_id = look_up_word(common, word, 0, len(word))
    if word_id:
        return math.exp(log_frequencies[word_id])
    rare_entry = look_up_word(rare, word, 0, len(word))
    return _LEVEL_FREQUENCIES[rare_entry & 255] if rare_entry else 0.0


@jit_in_place
def _fill_emissions(
    emissions: Floats,
    tables: LanguageTables,
    word: Codes,
    frequency: float,
    typo_frequency: float,
) -> None:
    """Set `emissions[language]` to P(word | language). `frequency` is that in English."""
    for language in range(len(emissions)):
        emissions[language] = _FOREIGN_UNLISTED_RATE
    emissions[ENGLISH] = _ENGLISH_UNLISTED_RATE
    previous, length = 0, min(len(word), _MAX_SCORED_LETTERS)
    for index in range(length + 1):
        letter = get_letter_index(word[index]) if index < length else 0
        pair, previous = previous * ALPHABET_SIZE + letter, letter
        for language in range(len(emissions)):
            emissions[language] *= tables.bigrams[pair, language]

    for language in range(len(emissions)):
        emissions[language] += np.float32(_LOANWORD_RATE * frequency + 1e-30)
    emissions[ENGLISH] += frequency + typo_frequency

    key = np.uint32(hash_span(word, 0, len(word)) >> np.uint64(32))
    low, high = 0, len(tables.hashes)
    while low < high:
        middle = (low + high) >> 1
        if tables.hashes[middle] < key:
            low = middle + 1
        else:
            high = middle
    while low < len(tables.hashes) and tables.hashes[low] == key:
        emissions[tables.entries[low] >> 8] += _LEVEL_FREQUENCIES[tables.entries[low] & 255]
        low += 1


@jit_in_place
def get_letter_index(code: int) -> int:
    """Return a lowercase letter's index in the bigram table. All but a to z share the last one."""
    return code - _A + 1 if _A <= code <= _Z else ALPHABET_SIZE - 1


@jit
def _run_forward_backward(emissions: Floats, follows_punctuation: Mask) -> Floats:
    """Return P(English) for each row of `emissions`, which has shape (words, languages)."""
    word_count, language_count = emissions.shape
    posteriors, scales = np.empty(word_count, np.float64), np.empty(word_count, np.float64)
    states = np.zeros(language_count, np.float64)
    states[ENGLISH] = 1.0
    for index in range(word_count):
        to_foreign, to_english = _get_transitions(index, follows_punctuation[index])
        english, total = states[ENGLISH], 0.0
        inflow = english * to_foreign / (language_count - 1)
        for language in range(1, language_count):
            states[language] = (states[language] * (1 - to_english) + inflow) * emissions[
                index, language
            ]
            total += states[language]
        states[ENGLISH] = (english * (1 - to_foreign) + (1 - english) * to_english) * emissions[
            index, ENGLISH
        ]
        scales[index] = 1 / (total + states[ENGLISH])
        for language in range(language_count):
            states[language] *= scales[index]
        posteriors[index] = states[ENGLISH]

    for language in range(language_count):
        states[language] = 1.0
    for index in range(word_count - 1, -1, -1):
        posteriors[index] *= states[ENGLISH]
        to_foreign, to_english = _get_transitions(index, follows_punctuation[index])
        english, total = states[ENGLISH] * emissions[index, ENGLISH] * scales[index], 0.0
        for language in range(1, language_count):
            foreign = states[language] * emissions[index, language] * scales[index]
            states[language] = foreign * (1 - to_english) + english * to_english
            total += foreign
        states[ENGLISH] = english * (1 - to_foreign) + total * to_foreign / (language_count - 1)
    return posteriors


@jit_in_place
def _get_transitions(index: int, follows_punctuation: int) -> tuple[float, float]:
    """Return the probabilities of leaving English and of returning to it before word `index`."""
    if index == 0:
        return _TRANSITIONS_AT_START
    return _TRANSITIONS_AT_PUNCTUATION if follows_punctuation else _TRANSITIONS_AT_SPACE
