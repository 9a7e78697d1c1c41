"""The text around an edit, segmented into words, for the rules that protect spans."""

import re
from typing import NamedTuple

from newsbayes.spelling.chinese.segmentation import SegmentationLexicon, build_lattice
from newsbayes.text.characters import to_codes

CONTEXT_LENGTH = 12  # characters on each side of the edit


class WordSpan(NamedTuple):
    """A word at `start:end` of a context, with its quantized cost and its index in `TAGS`."""

    text: str
    start: int
    end: int
    cost: int
    tag: int


class EditContext:
    """One version, original or corrected, of the text around an edit.

    Attributes:
        text: The edited characters, with `CONTEXT_LENGTH` characters on each side.
        start, end: The span of the edited characters in `text`. It may be empty.
        words: The segmentation of `text`, in order.
        edited_words: The items of `words` that overlap the edit.
    """

    def __init__(self, lexicon: SegmentationLexicon, text: str) -> None:
        self.lexicon, self.text = lexicon, text
        self.start, self.end = CONTEXT_LENGTH, len(text) - CONTEXT_LENGTH
        self.words: list[WordSpan] = []
        lattice, end = build_lattice(lexicon, to_codes(text).copy()).tolist(), len(text)
        while end:
            length, cost, tag, _ = lattice[end]
            self.words.insert(0, WordSpan(text[end - length : end], end - length, end, cost, tag))
            end -= length
        self.edited_words = [word for word in self.words if self.is_edited(word.start, word.end)]

    def is_edited(self, start: int, end: int) -> bool:
        """Return whether the span `start:end` overlaps the edit, or surrounds an empty one."""
        return start < self.end and self.start < end

    def has_edited_match(self, pattern: re.Pattern[str]) -> bool:
        """Return whether a match of `pattern` overlaps the edit."""
        return any(self.is_edited(*match.span()) for match in pattern.finditer(self.text))

    def find_enclosing_word(self) -> WordSpan | None:
        """Return the word of two or more characters that contains the whole edit, if any."""
        [word] = [word for word in self.words if word.start <= self.start < word.end]
        return word if word.end >= max(self.end, word.start + 2) else None
