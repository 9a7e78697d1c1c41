"""The language identification tables, from wordfreq's frequencies and Stopwords ISO."""

import re
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import stopwordsiso
import wordfreq

from newsbayes.numeric.arrays import Floats
from newsbayes.spelling.english.language_id import LanguageTables, get_letter_index
from newsbayes.spelling.english.prior import ALPHABET_SIZE, LOG_STEP, MIN_LOG_FREQUENCY
from newsbayes.text.hashing import hash_words
from newsbayes.text.normalization import normalize_text

_LATIN_WORD = re.compile("[a-zß-ʯ]+")
_MAX_ENTRIES = 140_000  # six bytes each
_WORDS_PER_LANGUAGE = 15_000
_MIN_RATIO_TO_ENGLISH = 0.3  # a word below this ratio is quoted English
_LENGTH_PENALTY = 0.2  # in nats per letter: short words are more often mistaken for English typos
_STOPWORD_MASS = 0.3  # the assumed share of stopwords in running text


def build_language_tables() -> LanguageTables:
    """Build the tables for English and every Latin-script language of the two sources."""
    english = _read_frequencies("en")
    counted = wordfreq.available_languages("small").keys()
    languages = [
        _read_frequencies(code)
        for code in sorted(counted - {"en"})
        if _is_latin_script(wordfreq.top_n_list(code, 100, "small"))
    ]
    counts = [_count_letter_bigrams(frequencies) for frequencies in (english, *languages)]
    pooled_counts = np.mean(counts[1:], axis=0)
    for code in sorted(set(stopwordsiso.langs()) - counted):
        words = [normalize_text(word) for word in sorted(stopwordsiso.stopwords(code))]
        if _is_latin_script(words):
            languages.append(dict.fromkeys(words, _STOPWORD_MASS / len(words)))
            counts.append(_count_letter_bigrams(languages[-1]) + 0.02 * pooled_counts)
    bigrams = np.stack(counts, axis=-1) + 0.1
    bigrams /= bigrams.sum(axis=1, keepdims=True)

    rows = [
        (word, language, np.log(frequency))
        for language, frequencies in enumerate(languages, 1)
        for word, frequency in frequencies.items()
        if frequency > _MIN_RATIO_TO_ENGLISH * english.get(word, 0)
    ]
    rows.sort(key=lambda row: _LENGTH_PENALTY * len(row[0]) - row[2])
    rows = rows[:_MAX_ENTRIES]
    hashes = (hash_words([row[0] for row in rows]) >> 32).astype(np.uint32)
    entries = [
        language << 8 | round((log_frequency - MIN_LOG_FREQUENCY) / LOG_STEP)
        for _, language, log_frequency in rows
    ]
    order = hashes.argsort(kind="stable")
    return LanguageTables(
        hashes[order],
        np.array(entries, np.uint16)[order],
        bigrams.reshape(ALPHABET_SIZE**2, -1).astype(np.float32),
    )


def _is_latin_script(words: list[str]) -> bool:
    """Return whether most of the lowercase `words` consist of Latin letters."""
    return 2 * sum(bool(_LATIN_WORD.fullmatch(normalize_text(word))) for word in words) > len(words)


def _read_frequencies(code: str) -> dict[str, float]:
    """Return the frequencies of the most frequent words of language `code`, without accents."""
    source = list(wordfreq.get_frequency_dict(code, "small").items())[:_WORDS_PER_LANGUAGE]
    frequencies: defaultdict[str, float] = defaultdict(float)
    for spelling, frequency in source:
        if _LATIN_WORD.fullmatch(word := normalize_text(spelling)):
            frequencies[word] += frequency
    return frequencies


def _count_letter_bigrams(words: Mapping[str, float]) -> Floats:
    """Count letter pairs over word types, in an array of shape (previous letter, letter)."""
    indices = {letter: get_letter_index(ord(letter)) for letter in set("".join(words))} | {" ": 0}
    counts = np.zeros((ALPHABET_SIZE, ALPHABET_SIZE))
    letters = np.array([indices[letter] for letter in f" {' '.join(words)} "])
    np.add.at(counts, (letters[:-1], letters[1:]), 1)
    return counts
