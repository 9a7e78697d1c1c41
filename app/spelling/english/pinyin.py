"""Detection of pinyin, so that it is not corrected as English."""

import math
import re
from collections.abc import Container

from newsbayes.numeric.arrays import Arrays
from newsbayes.spelling.english.prior import unpack_strings

# On the scale of the corrections' odds. In English prose only a very probable typo exceeds them.
_ODDS_IN_PROSE, _ODDS_ALONE = math.exp(-5.8), math.exp(-1)
_SYLLABLE_SHAPES = re.compile(
    "(?:(?:[zcs]h|[^aeiouv])?[aeiouv]++(?:ng?|r)?){1,9}"
)  # a fast prefilter
_WORD = re.compile("[a-z]+")
_CONTEXT_LENGTH = 30  # in characters


class PinyinDetector:
    """The set of lowercase words that are sequences of pinyin syllables."""

    def __init__(self, arrays: Arrays, english_words: Container[str]) -> None:
        syllables = unpack_strings(arrays["syllables"])
        # Within a word, a syllable that starts with a vowel has an apostrophe before it.
        noninitial = [
            f"'{syllable}" if syllable[0] in "aeo" else syllable for syllable in syllables
        ]
        self._pattern = re.compile(
            f"(?:{'|'.join(syllables)})(?:{'|'.join(noninitial)}|er$){{0,8}}"
        )
        self._english_words = english_words

    def __contains__(self, word: str) -> bool:
        return bool(_SYLLABLE_SHAPES.fullmatch(word) and self._pattern.fullmatch(word))

    def estimate_odds(self, text: str, start: int, end: int) -> float:
        """Return the odds that `text[start:end]` is pinyin: infinite if its neighbors are too."""
        if text[start:end].lower() not in self:
            return 0
        before = text[max(start - _CONTEXT_LENGTH, 0) : start].rpartition("\n")[2].lower()
        after = text[end : end + _CONTEXT_LENGTH].partition("\n")[0].lower()
        neighbors = _WORD.findall(before)[-2:] + _WORD.findall(after)[:2]
        if not neighbors:
            return _ODDS_ALONE
        pinyin = [word for word in neighbors if word in self]
        if pinyin == neighbors != ["a"] or any(word not in self._english_words for word in pinyin):
            return math.inf
        return _ODDS_IN_PROSE
