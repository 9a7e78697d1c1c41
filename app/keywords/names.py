"""Rules that find names which jieba splits, but whose spelling marks their start and end."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import Any

from newsbayes.keywords import fields, pos
from newsbayes.keywords.fields import read_field
from newsbayes.keywords.lexicon import (
    FOREIGN_NAME,
    MAX_CODE,
    NOUN_END,
    STANDALONE,
    KeywordLexicon,
    look_up_span,
)
from newsbayes.keywords.triggers import FOREIGN_LETTERS, NUMERALS, Rule, Triggers
from newsbayes.numeric.arrays import Codes
from newsbayes.numeric.hash_table import HashTable
from newsbayes.numeric.jit import jit_in_place
from newsbayes.text.normalization import AlignedText

NameSpan = tuple[int, int, int]  # start offset, end offset and POS tag

# Characters that make the preceding number a quantity or a date.
UNITS = frozenset(
    "个人名位家次件条只台辆架艘起例种项款年月日号时点分秒天周岁元块万亿千百多余倍米吨克斤升度级届期"
    "场轮座所户份张本部套枚支头亩公美欧港英平小至到比连强胜负球大省市国城字层楼批类篇笔成折寸核死伤"
    "宗股季集%‰℃°~:/.-—"
)

# 《三体》, and short names in quotation marks.
_VERBATIM_PATTERNS = {
    Rule.WORK_TITLE: re.compile("《[^《》\n]{2,15}》"),
    Rule.QUOTED_NAME: re.compile("“[一-鿿]{2,4}”|「[一-鿿]{2,4}」"),
}
_LETTER = f"[a-z0-9{FOREIGN_LETTERS}]"
_WORD = re.compile(rf"{_LETTER}++(?:[-.&']{_LETTER}++)*+[+#]*+")
_WORD_SEQUENCE = re.compile(rf"{_LETTER}{_LETTER}*+(?:[-.&' ]{_LETTER}++|[+#]++)*+")
_SEQUENCE_CHARACTERS = re.compile(f"[-.&' +#a-z0-9{FOREIGN_LETTERS}]+")
_MAX_NAME_WORDS = 4
# Words that may be adjacent to a name, but are never part of one.
_NON_NAME_WORD_LIST = """a an the in on at of for and or but to by with is as if when while vs
                         ceo cfo cto coo mr mrs ms dr i we he she it they this that"""
_NON_NAME_WORDS = frozenset(_NON_NAME_WORD_LIST.split())
_MAX_PART_LENGTH = 8
_SCORE_THRESHOLD = 128  # on `KeywordLexicon.characters`
_MAX_NUMBER_LENGTH = 4
_HYPHENATED_NUMBER = re.compile("-[0-9]{1,3}+[a-z]?+(?![a-z0-9])")


def find_names(
    aligned: AlignedText, triggers: Triggers, is_boundary: bytearray, lexicon: KeywordLexicon
) -> list[NameSpan]:
    """Return the names in the text. Of two that overlap, the later one has priority.

    `is_boundary` is 1 at each offset where one of jieba's tokens starts or ends.
    """
    names: list[NameSpan] = []
    if offsets := triggers.get(Rule.ALPHABETIC_NAME):
        names += _find_alphabetic_names(aligned, offsets)
    if offsets := triggers.get(Rule.NUMBERED_NOUN):
        names += _find_numbered_nouns(aligned, offsets, is_boundary, lexicon)
    if offsets := triggers.get(Rule.MODEL_NAME):
        names += _find_model_names(aligned, offsets, is_boundary, lexicon)
    if offsets := triggers.get(Rule.DOTTED_NAME):
        names += _find_dotted_names(aligned, offsets, is_boundary, lexicon)
    for rule, pattern in _VERBATIM_PATTERNS.items():
        for offset in triggers.get(rule, ()):
            if quotation := pattern.match(aligned.text, offset):
                names.append((offset + 1, quotation.end() - 1, pos.VERBATIM))
    return names


def _find_word_sequences(text: str, offsets: list[int]) -> Iterator[re.Match[str]]:
    """Yield the matches of _WORD_SEQUENCE in the runs of its characters that contain `offsets`."""
    end = 0
    for offset in offsets:
        if offset >= end and (run := _SEQUENCE_CHARACTERS.match(text, offset)):
            start, end = offset, run.end()
            while start and _SEQUENCE_CHARACTERS.match(text, start - 1, start):
                start -= 1
            yield from _WORD_SEQUENCE.finditer(text, start, end)


def _find_alphabetic_names(aligned: AlignedText, offsets: list[int]) -> Iterator[NameSpan]:
    """Yield non-ASCII words, such as Москва, and multi-word names, such as Apple Vision Pro."""
    text = aligned.text
    for sequence in _find_word_sequences(text, offsets):
        if sequence[0].isascii() and " " not in sequence[0]:
            continue
        words = list(_WORD.finditer(text, *sequence.span()))
        yield from ((*word.span(), pos.LATIN) for word in words if not word[0].isascii())
        # Inside Chinese text, a few words form a name even in lowercase: vivo x100.
        context = text[max(sequence.start() - 2, 0) : sequence.end() + 2]
        is_embedded = len(words) <= _MAX_NAME_WORDS + 1 and any(
            "一" <= char <= "鿿" for char in context
        )
        for is_name, group in groupby(words, partial(_is_name_word, aligned, is_embedded)):
            name, tag = list(group), pos.LATIN
            first, start = name[0][0], name[0].start()
            if first.isdigit() and len(first) < 4 and text[max(start - 1, 0) : start].isalpha():
                tag = pos.SERIAL  # the 14 Ultra of 小米14 Ultra
            elif first[0].isdigit() and first[-1].isdigit():
                del name[0]
            if is_name and 1 < len(name) <= _MAX_NAME_WORDS + is_embedded:
                yield name[0].start(), name[-1].end(), tag


def _is_name_word(aligned: AlignedText, is_embedded: bool, word: re.Match[str]) -> bool:
    """Return whether `word` can be part of a name. `is_embedded` allows lowercase words."""
    is_quantity = word[0][0].isdigit() and aligned.text[word.end() : word.end() + 1] in UNITS
    if is_quantity or word[0] in _NON_NAME_WORDS:
        return False
    return is_embedded or not aligned.get_source_text(*word.span()).islower()


def _find_numbered_nouns(
    aligned: AlignedText, offsets: list[int], is_boundary: bytearray, lexicon: KeywordLexicon
) -> Iterator[NameSpan]:
    """Yield each number with 号 and a one-character noun, such as 三号线 or 12号楼."""
    text = aligned.text
    for sign_offset in offsets:
        before = text[max(sign_offset - _MAX_NUMBER_LENGTH, 0) : sign_offset]
        start = sign_offset - len(before) + len(before.rstrip(f"0123456789{NUMERALS}"))
        noun, end = text[sign_offset + 1], sign_offset + 2
        tag, _ = _look_up_word(aligned.codes, end - 1, end, *lexicon.words)
        # jieba may have joined the noun to the next word: 三号/线东/延段.
        _, is_unlisted = _look_up_word(
            aligned.codes, end - 1, is_boundary.find(1, end), *lexicon.words
        )
        is_noun_ending = _score_characters(noun, NOUN_END, lexicon) > _SCORE_THRESHOLD
        can_end = is_boundary[end] or (is_unlisted and is_noun_ending)
        if tag in (pos.NOUN, pos.SUFFIX) and is_boundary[start] and can_end:
            yield start, end, pos.SERIAL


def _find_model_names(
    aligned: AlignedText, offsets: list[int], is_boundary: bytearray, lexicon: KeywordLexicon
) -> Iterator[NameSpan]:
    """Yield hyphenated model names, such as 歼-20 or 东风-41."""
    text = aligned.text
    for offset in offsets:
        number = _HYPHENATED_NUMBER.match(text, offset)
        if number and text[number.end() : number.end() + 1] not in UNITS:
            start = is_boundary.rfind(1, 0, offset)
            _, is_unlisted = _look_up_word(aligned.codes, start, offset, *lexicon.words)
            yield offset - 1 if is_unlisted else start, number.end(), pos.PROPER_NOUN


def _find_dotted_names(
    aligned: AlignedText, offsets: list[int], is_boundary: bytearray, lexicon: KeywordLexicon
) -> Iterator[NameSpan]:
    """Yield names whose parts are joined by dots, such as 阿依努尔·买买提.

    A dot also separates the parts of a heading, so one side must resemble a transliteration.
    """
    text, name_start, name_end = aligned.text, 0, 0
    for dot_offset in offsets:
        start = _find_part_limit(aligned, is_boundary, lexicon, dot_offset, -1)
        end = _find_part_limit(aligned, is_boundary, lexicon, dot_offset + 1, 1)
        parts = text[start:dot_offset], text[dot_offset + 1 : end]
        if all(parts) and any(len(part) > 1 and _is_foreign(part, lexicon) for part in parts):
            if start >= name_end or end - name_start > 4 * _MAX_PART_LENGTH:
                name_start = start
            name_end = end
            yield name_start, name_end, pos.PERSON


def _find_part_limit(
    aligned: AlignedText,
    is_boundary: bytearray,
    lexicon: KeywordLexicon,
    dot_offset: int,
    step: int,
) -> int:
    """Return the far offset of the name part next to `dot_offset`. `step` is 1 or -1."""
    offset = dot_offset
    while abs(offset - dot_offset) < _MAX_PART_LENGTH:
        next_offset = (
            is_boundary.find(1, offset + 1) if step > 0 else is_boundary.rfind(1, 0, offset)
        )
        if next_offset < 0:
            break
        start, end = min(offset, next_offset), max(offset, next_offset)
        word = aligned.text[start:end]
        if not word.isalpha() or (word.isascii() and len(word) > 1):
            break
        tag, is_unlisted = _look_up_word(aligned.codes, start, end, *lexicon.words)
        outer_character = word[-1] if step > 0 else word[0]
        # jieba may have joined the next word to the name's last character: 普列汉诺/夫说.
        is_joined = is_unlisted and len(word) > 1 and not _is_foreign(outer_character, lexicon)
        if is_joined and _score_characters(outer_character, STANDALONE, lexicon) > _SCORE_THRESHOLD:
            return next_offset - step
        may_be_name = is_unlisted or tag == pos.PERSON or (len(word) == 1 and tag < pos.SERIAL)
        if offset == dot_offset:
            is_name_part = may_be_name or len(word) == 1 or _is_foreign(word, lexicon)
        else:
            is_name_part = may_be_name and _is_foreign(word, lexicon)
        if not is_name_part:
            break
        offset = next_offset
    return offset


@jit_in_place
def _look_up_word(codes: Codes, start: int, end: int, seeds: Any, slots: Any) -> tuple[int, bool]:
    """Return the POS tag of `codes[start:end]`, and whether jieba's dictionary lacks the word.

    `seeds` and `slots` are the fields of `KeywordLexicon.words`. A tuple dispatches slowly.
    """
    entry = look_up_span(HashTable(seeds, slots), codes, start, end)
    return read_field(entry, fields.POS_TAG), not read_field(entry, fields.IN_DICTIONARY)


def _is_foreign(word: str, lexicon: KeywordLexicon) -> bool:
    """Return whether the characters of `word` are typical of transliterated names."""
    return _score_characters(word, FOREIGN_NAME, lexicon) >= _SCORE_THRESHOLD


def _score_characters(word: str, column: int, lexicon: KeywordLexicon) -> float:
    """Return the mean over `word` of one column of `lexicon.characters`."""
    codes = (min(ord(char), MAX_CODE) for char in word)
    return sum(lexicon.characters.item(code, column) for code in codes) / len(word)
