"""Spans that only the author can verify: names, locations, titles, numbers, addresses and puns.

An edit that overlaps such a span, in the original or the corrected text, is suggested and never
applied. The word lists are in protected_spans.toml.
"""

import re

from newsbayes.spelling.chinese.countries import is_country_edit
from newsbayes.spelling.chinese.edit_context import CONTEXT_LENGTH, EditContext, WordSpan
from newsbayes.spelling.chinese.language_model import COST_SCALE
from newsbayes.spelling.chinese.segmentation import (
    IMPOSSIBLE_COST,
    LOCATION,
    PERSON,
    SURNAME,
    UNKNOWN,
    SegmentationLexicon,
)
from newsbayes.spelling.chinese.word_lists import build_alternation, read_word_lists

_MAX_TITLE_LENGTH = 80
_NAME_SEARCH_RADIUS = 2000  # characters around an edit in which a name may be introduced
# Any surname plus a common character could be a name, but only a known name costs less than this.
_KNOWN_NAME_COST, _THIRD_CHARACTER_COST = 15.5 * COST_SCALE, 2.5 * COST_SCALE

_LISTS = read_word_lists("protected_spans.toml")
_NON_NAMES, _NON_LOCATIONS = frozenset(_LISTS["non_names"]), frozenset(_LISTS["non_locations"])
_UNIT = build_alternation(_LISTS["units"])
_DIGIT = f"[0-9{''.join(_LISTS['numerals'])}]"
_TRANSLITERATED = f"[{''.join(_LISTS['transliteration_characters'])}]"

_NUMERAL = re.compile(_DIGIT)
# 一 before a classifier is usually the indefinite article.
_QUANTITY = re.compile(f"{_DIGIT}{{2,}}[多余]?{_UNIT}?|(?!一){_DIGIT}[多余]?{_UNIT}")
_QUANTITY_PART = re.compile(f"{_DIGIT}|[元米吨斤克亩岁倍]")
_OPEN_TITLE = re.compile(r"(?:《[^》\n]*|〈[^〉\n]*)\Z")
# Quotation marks around a few characters announce a pun or a coinage, as in “笑果”.
_WORDPLAY = re.compile('[“「‘"][\u4e00-\u9fff]{1,4}[”」’"]')
# Intentional repetition: an exclamation such as 注意注意!, or 很早很早, 一家一家 and 一小块小块.
_REPETITION = re.compile(r"(?<!\w)(\w{2,4})\1(?=[!,~])|([一很好真]\w{1,3})\2|一(\w\w)\3")
_LETTER = re.compile("[a-z]")
# Chinese may occur in the path of a URL or file, in a user's handle, or in a mailbox name.
_OPEN_ADDRESS = re.compile(
    r"""(?:(?://|www\.|\.[a-z]{2,4}/|[a-z]:\\)[^\s,。;!、"“”()<>]*|@\w{0,10})\Z"""
)
_MAILBOX_END = re.compile(r"\w{0,8}@[a-z0-9]")

_TRANSLITERATED_PAIR, _TRANSLITERATED_NAME, _LONG_TRANSLITERATED_NAME = (
    re.compile(f"{_TRANSLITERATED}{{{min_length},}}") for min_length in (2, 3, 4)
)
_SURNAME_BEFORE_HONORIFIC = re.compile(".(?=先生|女士|小姐)")
_NAME_PREFIX = re.compile(f"{build_alternation(_LISTS['name_prefixes'])}[ :]*$")
_NAME_SUFFIX = re.compile(build_alternation(_LISTS["name_suffixes"]))
_LOCATION_SUFFIXES = frozenset(_LISTS["location_suffixes"])
_MINOR_LOCATION = re.compile("..+[村路街巷镇乡县](?<![公铁道电线之农乡城家][路村镇乡])")


def is_protected_edit(
    lexicon: SegmentationLexicon, text: str, start: int, end: int, replacement: str
) -> bool:
    """Return whether putting `replacement` at `text[start:end]` affects a protected span.

    `text` is the whole normalized text, and `lexicon` segments the part around the edit.
    """
    search_start = max(start - _MAX_TITLE_LENGTH, 0)
    if _OPEN_TITLE.search(text, search_start, start):
        return True
    if _OPEN_ADDRESS.search(text, search_start, start) or _MAILBOX_END.match(text, end):
        return True
    while replacement and start < end and replacement[0] == text[start]:
        start, replacement = start + 1, replacement[1:]
    while replacement and start < end and replacement[-1] == text[end - 1]:
        end, replacement = end - 1, replacement[:-1]
    before = text[max(start - CONTEXT_LENGTH, 0) : start].rjust(CONTEXT_LENGTH, "\n")
    after = text[end : end + CONTEXT_LENGTH].ljust(CONTEXT_LENGTH, "\n")
    original = EditContext(lexicon, before + text[start:end] + after)
    corrected = EditContext(lexicon, before + replacement + after)
    article = text[max(start - _NAME_SEARCH_RADIUS, 0) : end + _NAME_SEARCH_RADIUS]
    return (
        any(map(original.has_edited_match, (_QUANTITY, _WORDPLAY, _REPETITION)))
        or bool(_QUANTITY_PART.search(replacement) and corrected.has_edited_match(_QUANTITY))
        or bool(_NUMERAL.fullmatch(replacement) and _NUMERAL.fullmatch(text, start, end))
        or (len(replacement) == end - start and _is_word_beside_letters(original))
        or is_country_edit(original, corrected)
        or _is_person_edit(original, corrected, article)
        or _is_location_edit(original, corrected)
    )


def _is_word_beside_letters(context: EditContext) -> bool:
    """Return whether the edit is in a dictionary word that adjoins a Latin letter.

    The language model maps all letters to one symbol, so it cannot tell 回复TD from 恢复IPO.
    """
    word = context.edited_words[0]
    neighbors = context.text[word.start - 1] + context.text[word.end]
    return _is_in_ordinary_word(context) and bool(_LETTER.search(neighbors))


def _is_in_ordinary_word(context: EditContext) -> bool:
    """Return whether the edit lies inside one word that is not a person's name."""
    word = context.find_enclosing_word()
    return word is not None and not _is_person_name(context, word)


def _is_person_edit(original: EditContext, corrected: EditContext, article: str) -> bool:
    """Return whether the edit affects a person's name, which `article` may introduce elsewhere."""
    becomes_surname = any(word.tag == SURNAME for word in corrected.edited_words)
    if becomes_surname and original.has_edited_match(_SURNAME_BEFORE_HONORIFIC):
        return True
    for name in _find_edited_names(corrected):
        is_known = name.cost < _KNOWN_NAME_COST + _THIRD_CHARACTER_COST * (len(name.text) > 2)
        if is_known or _is_introduced(name.text, corrected.text):
            return True
    for name in _find_edited_names(original):
        # 高心 could be a name, but is more likely 高兴 unless its context is that of a name.
        covers_surname = any(word.start <= name.start for word in corrected.edited_words)
        if not (covers_surname and _is_in_ordinary_word(corrected)):
            return True
        if _is_introduced(name.text, article) or _is_in_name_list(original, name):
            return True
    is_transliterated = any(
        context.has_edited_match(_TRANSLITERATED_NAME) for context in (original, corrected)
    )
    if is_transliterated and not _is_in_ordinary_word(corrected):
        return True
    return corrected.has_edited_match(_LONG_TRANSLITERATED_NAME)


def _find_edited_names(context: EditContext) -> list[WordSpan]:
    """Return the words that overlap the edit and may be people's names."""
    return [word for word in context.edited_words if _is_person_name(context, word)]


def _is_person_name(context: EditContext, word: WordSpan) -> bool:
    """Return whether `word` has the form of a Chinese or a transliterated name."""
    # Most names are not in the dictionary, and some words that it tags as names are idioms.
    if len(word.text) < 2 or word.tag not in (PERSON, UNKNOWN) or word.text[:2] in _NON_NAMES:
        return False
    has_surname = context.lexicon.names[0].take(ord(word.text[0]), mode="clip") != IMPOSSIBLE_COST
    return bool((has_surname and len(word.text) < 4) or _TRANSLITERATED_PAIR.search(word.text))


def _is_in_name_list(context: EditContext, word: WordSpan) -> bool:
    """Return whether an enumeration comma (、) joins `word` to a person's name."""
    commas = [index for index in (word.start - 1, word.end) if context.text.startswith("、", index)]
    return any(
        _is_person_name(context, neighbor)
        for neighbor in context.words
        if neighbor != word and (neighbor.end in commas or neighbor.start - 1 in commas)
    )


def _is_introduced(name: str, text: str) -> bool:
    """Return whether `name` occurs in `text` after a role, or before a title or speech verb."""
    start = text.find(name)
    while start >= 0:
        has_prefix = _NAME_PREFIX.search(text, max(start - CONTEXT_LENGTH, 0), start)
        if has_prefix or _NAME_SUFFIX.match(text, start + len(name)):
            return True
        start = text.find(name, start + 1)
    return False


def _is_location_edit(original: EditContext, corrected: EditContext) -> bool:
    """Return whether the edit affects the name of a location."""
    for word in original.edited_words + corrected.edited_words:
        if word.tag == LOCATION and len(word.text) > 1 and word.text not in _NON_LOCATIONS:
            return True
    # A location that the dictionary lacks is recognized by its suffix, as in 青衫村 and 幸副路.
    return any(_MINOR_LOCATION.fullmatch(word.text) for word in corrected.edited_words) or any(
        word.text in _LOCATION_SUFFIXES and 0 <= word.start - corrected.end <= 1
        for word in corrected.words
    )
