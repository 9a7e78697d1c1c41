"""Detection of unknown words that are plausible English, such as "livestream" and "statin"."""

import math
import re
from pathlib import Path

from rapidfuzz.distance import OSA

from newsbayes.spelling.english.phonetic_key import compute_phonetic_key
from newsbayes.spelling.english.prior import (
    LOG_STEP,
    MAX_FUNCTION_WORD_ID,
    MIN_LOG_FREQUENCY,
    NO_WORD,
    EnglishVocabulary,
    to_letters,
)

# Even a common misspelling has only a few percent of the frequency of its correct spelling.
_MAX_TYPO_LOG_RATIO = math.log(0.04)
# The limit is lower if the word is in a dictionary, or is several edits from its correction.
_MAX_UNLIKELY_TYPO_LOG_RATIO = math.log(0.01)
_MIN_STEM_LENGTH = 4
# An elided article or particle of French, Italian or Irish, as in "d'affaires" and "dell'arte".
_ELISION = re.compile("(?:[cdjlmnost]|qu|un|(?:a|da|de|ne|su)ll)'[a-z]{3}")


def _read_affixes(kind: str) -> tuple[str, ...]:
    """Read the affixes whose first column is `kind`."""
    lines = Path(__file__).with_name("affixes.tsv").read_text("utf-8").splitlines()
    return tuple(affix for line in lines if line.startswith(kind) for affix in line.split()[1:])


_PREFIXES, _SUFFIXES = _read_affixes("prefix"), _read_affixes("suffix")


def is_plausible_word(original: str, replacement: str, vocabulary: EnglishVocabulary) -> bool:
    """Return whether the unknown word `original` may be intentional.

    `replacement` is its best correction, of one or two common words. Both are lowercase.
    """
    if _ELISION.match(original):
        return True
    is_established = vocabulary.is_established(original)
    if " " in replacement:
        is_compound = all(_is_content_word(word, vocabulary) for word in replacement.split())
        return is_established or is_compound or _has_prefix(original, replacement, vocabulary)
    level = vocabulary.get_rare_entry(original) & 255
    log_ratio = MIN_LOG_FREQUENCY + LOG_STEP * level - vocabulary.get_log_frequency(replacement)
    edit_count = OSA.distance(original, replacement)
    is_unlikely_typo = is_established or edit_count > 1
    max_log_ratio = _MAX_UNLIKELY_TYPO_LOG_RATIO if is_unlikely_typo else _MAX_TYPO_LOG_RATIO
    if level and log_ratio > max_log_ratio:
        return True
    # Large dictionaries also list old spellings, such as "develope", which are errors today.
    if is_established and (edit_count > 1 or not has_same_phonetic_key(original, replacement)):
        return True
    # A misspelling that is far from its word still sounds like it.
    is_distant = edit_count > (2 if original[0] == replacement[0] else 1)
    if is_distant and not has_same_phonetic_key(original, replacement):
        return True
    if _has_prefix(original, replacement, vocabulary) or _has_suffix(
        original, replacement, vocabulary
    ):
        return True
    # Many one-letter typos divide into two words by coincidence, as "carefull" does.
    return edit_count > 1 and _is_compound(original, vocabulary)


def has_same_phonetic_key(first: str, second: str) -> bool:
    """Return whether two lowercase words have equal phonetic keys."""
    first_key, second_key = (compute_phonetic_key(to_letters(word)) for word in (first, second))
    return first_key.tobytes() == second_key.tobytes()


def _is_content_word(word: str, vocabulary: EnglishVocabulary) -> bool:
    """Return whether `word` is a common word other than a function word."""
    return vocabulary.word_ids.get(word, NO_WORD) > MAX_FUNCTION_WORD_ID


def _is_compound(word: str, vocabulary: EnglishVocabulary) -> bool:
    """Return whether `word` is two content words of at least three letters each."""
    return any(
        _is_content_word(word[index:], vocabulary) and _is_content_word(word[:index], vocabulary)
        for index in range(3, len(word) - 2)
    )


def _has_prefix(word: str, replacement: str, vocabulary: EnglishVocabulary) -> bool:
    """Return whether `word` is a prefix and a stem, and `replacement` is not a mere respelling."""
    if not word.startswith(_PREFIXES):
        return False
    is_respelling = " " not in replacement and OSA.distance(word, replacement) == 1
    return any(
        _is_stem(word.removeprefix(prefix), vocabulary)
        for prefix in _PREFIXES
        if word.startswith(prefix) and not (is_respelling and replacement.startswith(prefix))
    )


def _has_suffix(word: str, replacement: str, vocabulary: EnglishVocabulary) -> bool:
    """Return whether `word` is a stem and a suffix, and `replacement` discards one of them.

    A replacement that keeps the stem corrects the inflection, as "occurred" does for "occured".
    """
    if not word.endswith(_SUFFIXES):
        return False
    stems = [word.removesuffix(suffix) for suffix in _SUFFIXES if word.endswith(suffix)]
    return any(
        _is_stem(stem, vocabulary) or (word != f"{stem}s" and _is_stem(f"{stem}e", vocabulary))
        for stem in stems
        if len(stem) >= _MIN_STEM_LENGTH
        and (replacement == stem or not replacement.startswith(stem[:-1]))
    )


def _is_stem(word: str, vocabulary: EnglishVocabulary) -> bool:
    """Return whether `word` is a content word that is long enough to take an affix."""
    return len(word) >= _MIN_STEM_LENGTH and _is_content_word(word, vocabulary)
