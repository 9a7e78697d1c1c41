"""One compiled pass that finds the offsets at which the regular expression rules can match.

Searching a whole text for each pattern would take longer than ranking its keywords.
"""

import re
from collections import defaultdict
from enum import IntEnum, auto
from functools import cache

import numpy as np

from newsbayes.numeric.arrays import Codes, Ints
from newsbayes.numeric.jit import jit_in_place
from newsbayes.text.characters import to_text
from newsbayes.text.normalization import AlignedBatch

# The contents of regular expression character classes.
NUMERALS = "零〇一二两三四五六七八九十百千万亿"
DOTS = "·‧•・∙"
# Latin with its accents, Greek, Cyrillic and the scripts up to Georgian; kana; hangul.
FOREIGN_LETTERS = "ß-öø-\u1fff\u3041-\u30fa\u30fc\uac00-\ud7a3"
_HAN, _ANY = "一-鿿", r"\s\S"


class Rule(IntEnum):
    """A rule of the module `boilerplate` or `names`."""

    BYLINE = auto()
    DATELINE = auto()
    ADDRESS = auto()
    ALPHABETIC_NAME = auto()
    NUMBERED_NOUN = auto()
    MODEL_NAME = auto()
    DOTTED_NAME = auto()
    WORK_TITLE = auto()
    QUOTED_NAME = auto()


Triggers = dict[Rule, list[int]]  # for one text: each triggered rule's offsets, ascending

# A rule, and the classes of the previous, the triggering and the next character. Every match of a
# rule's pattern must contain one of its trigrams.
_TRIGRAMS = (
    (Rule.BYLINE, _ANY, "记责编作通实摄校来", "者任辑编讯习影对源"),
    (Rule.DATELINE, r"\d", "日", "电讯"),
    (Rule.ADDRESS, _ANY, ".", "a-z"),
    (Rule.ADDRESS, "w", ".", _ANY),
    (Rule.ADDRESS, _ANY, ":", "/"),
    (Rule.ADDRESS, _ANY, "@", "a-z0-9"),
    (Rule.ALPHABETIC_NAME, _ANY, FOREIGN_LETTERS, _ANY),
    (Rule.ALPHABETIC_NAME, "a-z0-9+#", " ", "a-z0-9"),
    (Rule.NUMBERED_NOUN, f"0-9{NUMERALS}", "号", _HAN),
    (Rule.MODEL_NAME, _HAN, "-", "0-9"),
    (Rule.DOTTED_NAME, _ANY, DOTS, _ANY),
    (Rule.DOTTED_NAME, _HAN, "-", _HAN),  # sports news uses a hyphen, as in 泰伦-卢
    (Rule.WORK_TITLE, _ANY, "《", _ANY),
    (Rule.QUOTED_NAME, _ANY, "“「", _HAN),
)
_MAX_CODE = 0xD7FF  # higher code points share its column


def _build_masks() -> Ints:
    """Return, for each trigram position and code point, a bit per trigram that accepts it."""
    characters = to_text(np.arange(_MAX_CODE + 1, dtype=np.uint32))
    masks = np.zeros((3, len(characters)), np.uint16)
    for bit, (_, *classes) in enumerate(_TRIGRAMS):
        for position, character_class in enumerate(classes):
            if character_class == _ANY:
                masks[position] |= 1 << bit
                continue
            for run in re.finditer(f"[{character_class}]+", characters):
                masks[position, run.start() : run.end()] |= 1 << bit
    return masks


_MASKS = _build_masks()


def find_triggers(aligned: AlignedBatch) -> dict[int, Triggers]:
    """Return the triggers of each text that has any, by the text's index."""
    rows = np.empty((len(aligned.codes), 3), np.int32)
    row_count = _match_trigrams(aligned.codes, aligned.offsets, _MASKS, rows)
    triggers: dict[int, Triggers] = defaultdict(dict)
    for text_index, offset, mask in rows[:row_count].tolist():
        for rule in _list_rules(mask):
            triggers[text_index].setdefault(rule, []).append(offset)
    return triggers


@cache
def _list_rules(mask: int) -> set[Rule]:
    """Return the rules of the trigrams whose bits are set in `mask`."""
    return {trigram[0] for bit, trigram in enumerate(_TRIGRAMS) if mask >> bit & 1}


@jit_in_place
def _match_trigrams(codes: Codes, offsets: Ints, masks: Ints, rows: Ints) -> int:
    """Write a (text index, offset, trigram bits) row for each trigger, and return their number."""
    row_count = 0
    for text_index in range(len(offsets) - 1):
        text = codes[offsets[text_index] : offsets[text_index + 1]]
        for offset in range(len(text)):
            mask = masks[1, min(text[offset], _MAX_CODE)]
            if mask:
                previous = min(text[offset - 1], _MAX_CODE) if offset else 0
                following = min(text[offset + 1], _MAX_CODE) if offset + 1 < len(text) else 0
                rows[row_count, 0], rows[row_count, 1] = text_index, offset
                rows[row_count, 2] = mask & masks[0, previous] & masks[2, following]
                row_count += rows[row_count, 2] != 0
    return row_count
