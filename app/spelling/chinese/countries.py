"""Detecting edits that create, remove or swap a country's name or abbreviation."""

import re
from collections.abc import Iterator
from itertools import pairwise

from newsbayes.spelling.chinese.edit_context import EditContext, WordSpan
from newsbayes.spelling.chinese.segmentation import PERSON, TAGS, UNKNOWN
from newsbayes.spelling.chinese.word_lists import build_alternation, read_word_lists

_LISTS = read_word_lists("countries.toml")
# A lookahead, so that overlapping names are all found.
_FULL_NAME = re.compile(f"(?=({build_alternation(_LISTS['cldr_names'] + _LISTS['other_names'])}))")
_UNAMBIGUOUS = frozenset(_LISTS["abbreviations"])
_ABBREVIATIONS = _UNAMBIGUOUS.union(_LISTS["ambiguous_abbreviations"])
_ABBREVIATION = build_alternation(sorted(_ABBREVIATIONS))
_PREFIX, _SUFFIX = (build_alternation(_LISTS[key]) for key in ("prefixes", "suffixes"))
# As in 美军, 中泰 and 访华. Each alternative has one group, which excludes the prefix.
_COMPOUND = re.compile(
    f"{_PREFIX}?({_ABBREVIATION}+{_SUFFIX}|{_ABBREVIATION}{{2,}})|{_PREFIX}({_ABBREVIATION})"
)
_FINAL_PARTICLE = re.compile("[啊吗吧呢][,。!?”」]")
# Words with these tags are often accidental joins of an abbreviation, as 据法媒 and 韩总理 are.
_UNRELIABLE_TAGS = (UNKNOWN, PERSON)
_NOUN_TAGS = frozenset(map(TAGS.index, ("n", "ns", "nt", "nz", "vn")))


def is_country_edit(original: EditContext, corrected: EditContext) -> bool:
    """Return whether the edit overlaps a country in the `original` or the `corrected` text."""
    # Alone at the end of a clause, 阿 and 马 are typos for the particles 啊 and 吗.
    if _FINAL_PARTICLE.match(corrected.text, corrected.start) and not _is_in_word(original):
        return False
    for context, other in ((original, corrected), (corrected, original)):
        if any(context.is_edited(*span) for span in _iter_country_spans(context)):
            return True
        # In 美个人 for 每个人, the noun 个人 is a fragment, and does not make 美 a country.
        is_fragment = any(word.end > other.end for word in other.edited_words)
        if not is_fragment and _has_abbreviation_before_noun(context):
            return True
    # With no other evidence, a lone abbreviation is a country unless it is a fragment of the word
    # that the other version has there, as 以 is in 以经 for 已经.
    return (_has_lone_character(original, _ABBREVIATIONS) and not _is_in_word(corrected)) or (
        _has_lone_character(corrected, _UNAMBIGUOUS) and not _is_in_word(original)
    )


def _iter_country_spans(context: EditContext) -> Iterator[tuple[int, int]]:
    """Yield the spans of full names, and of abbreviations that their context marks as such."""
    yield from (match.span(1) for match in _FULL_NAME.finditer(context.text))
    # A compound starts at a word boundary, so 参加方式 does not contain 加方.
    for word in _split_unknown_words(context.words):
        if compound := _COMPOUND.match(context.text, word.start):
            yield compound.span(1 if compound[1] else 2)


def _has_abbreviation_before_noun(context: EditContext) -> bool:
    """Return whether the edit is at a lone abbreviation that modifies a noun, as in 希导弹."""
    return any(
        word.text in _ABBREVIATIONS and len(next_word.text) > 1 and next_word.tag in _NOUN_TAGS
        for word, next_word in pairwise(_split_unknown_words(context.words))
        if context.is_edited(word.start, word.end)
    )


def _has_lone_character(context: EditContext, characters: frozenset[str]) -> bool:
    """Return whether one of `characters` is edited, and is not part of a dictionary word."""
    return any(
        word.text in characters and context.is_edited(word.start, word.end)
        for word in _split_unknown_words(context.edited_words)
    )


def _is_in_word(context: EditContext) -> bool:
    """Return whether the edit lies inside one dictionary word that is not a person's name."""
    word = context.find_enclosing_word()
    return word is not None and word in context.edited_words and word.tag not in _UNRELIABLE_TAGS


def _split_unknown_words(words: list[WordSpan]) -> Iterator[WordSpan]:
    """Yield `words`, with each one that has an unreliable tag split into its characters."""
    for word in words:
        if word.tag in _UNRELIABLE_TAGS:
            for index, character in enumerate(word.text, word.start):
                yield word._replace(text=character, start=index, end=index + 1)
        else:
            yield word
