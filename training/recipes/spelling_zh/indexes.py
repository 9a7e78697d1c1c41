"""Building the tables that propose homophonous words and missing characters."""

from collections import Counter, defaultdict

import numpy as np
from pypinyin import lazy_pinyin

from newsbayes.numeric.arrays import Codes, Ints, as_read_only
from newsbayes.numeric.hash_table import HashTable
from newsbayes.spelling.chinese.channel import (
    GAP_CONTEXTS,
    MAX_HOMOPHONES,
    SYLLABLE,
    hash_gap_context,
    hash_syllables,
)
from newsbayes.spelling.chinese.edits import MAX_EDIT_LENGTH, pack_text, unpack_text
from newsbayes.spelling.chinese.language_model import CODE_POINT_COUNT
from newsbayes.text.characters import to_codes
from newsbayes.training.recipes.spelling_zh.compilation import jit_uncached
from newsbayes.training.recipes.spelling_zh.lexicon import HAN, WordEntry
from newsbayes.training.recipes.spelling_zh.similarity import normalize_accent

_MAX_HOMOPHONE_WORDS, _MAX_GAPS = 60_000, 380_000
_LINE_STRIDE = 8  # one line in this many is counted


def build_syllable_table() -> Ints:
    """Return, by code point, the id of its usual syllable without tone or accent."""
    syllable_ids: dict[str, int] = {}
    syllables = np.zeros(CODE_POINT_COUNT, dtype=np.uint16)
    for code in range(0x4E00, 0xA000):
        syllable = normalize_accent(lazy_pinyin(chr(code))[0])
        syllables[code] = syllable_ids.setdefault(syllable, len(syllable_ids) + 1)
    return syllables


def filter_common_words(words: list[WordEntry]) -> list[WordEntry]:
    """Drop names and words outside jieba's dictionary, which may be frequent misspellings."""
    return [
        word
        for word in words
        if word.tag != "unknown"
        and (word.tag != "nr" or word.frequency > 300)
        and len(word.text) > 1
        and HAN.fullmatch(word.text)
    ]


def index_homophones(words: list[WordEntry], syllables: Ints) -> tuple[Ints, HashTable]:
    """Return `CharacterChannel.homophones` and `CharacterChannel.sounds`."""
    by_character = as_read_only(np.tile(syllables, (SYLLABLE + 1, 1)))
    groups = defaultdict(list)
    short = [word for word in words if len(word.text) <= MAX_EDIT_LENGTH]
    # Idioms are rare, and often mistyped.
    short.sort(key=lambda word: -word.frequency * (8 if word.tag == "i" else 1))
    for word in short[:_MAX_HOMOPHONE_WORDS]:
        codes = to_codes(word.text).copy()
        groups[_hash_syllables(by_character, codes)].append(pack_text(word.text))
    packed: list[int] = []
    values = []
    for group in groups.values():
        values.append(len(packed) << 2 | min(len(group), MAX_HOMOPHONES))
        packed += group[:MAX_HOMOPHONES]
    table = HashTable.build(np.array([*groups], np.uint64), np.array(values, np.uint32))
    return as_read_only(np.array(packed, dtype=np.int64)), table


def index_gaps(words: list[WordEntry], text: str) -> HashTable:
    """Map contexts to the character that they surround in a long word or a frequent trigram."""
    counts: Counter[tuple[str, str, str]] = Counter()
    for word, count, _ in words:
        for gap in range(len(word) if len(word) > 2 and count > 3 else 0):
            after = word[gap + 1 : gap + 1 + max(3 - gap, 1)]
            counts[word[:gap][len(after) - 3 :], word[gap], after] += count
    for phrase, count in _count_trigrams(text):
        counts[phrase[0], phrase[1], phrase[2]] += count
    fillers: dict[int, int] = {}
    for (before, filler, after), _ in counts.most_common():
        codes = to_codes(before + after).copy()
        for context, shape in enumerate(GAP_CONTEXTS):
            if shape == (len(before), len(after)) and len(fillers) < _MAX_GAPS:
                key = int(_hash_gap_context(codes, len(before), context))
                if fillers.setdefault(key, ord(filler)) == ord(filler):
                    break
    keys, values = np.array([*fillers], np.uint64), np.array([*fillers.values()], np.uint16)
    return HashTable.build(keys, values)


@jit_uncached
def _hash_syllables(by_character: Ints, codes: Codes) -> np.uint64:
    return hash_syllables(by_character, codes, 0, len(codes))


@jit_uncached
def _hash_gap_context(codes: Codes, gap: int, context: int) -> np.uint64:
    return hash_gap_context(codes, gap, context)


def _count_trigrams(text: str) -> list[tuple[str, int]]:
    """Return frequent trigrams with counts from a sample, so they weigh less than words."""
    codes = to_codes("\n".join(text.split("\n")[::_LINE_STRIDE])).astype(np.int64)
    is_han = (codes >= 0x4E00) & (codes <= 0x9FFF)
    packed = codes[:-2] | codes[1:-1] << 16 | codes[2:] << 32
    trigrams, counts = np.unique(
        packed[is_han[:-2] & is_han[1:-1] & is_han[2:]], return_counts=True
    )
    common = zip(trigrams[counts > 3].tolist(), counts[counts > 3].tolist(), strict=True)
    return [(unpack_text(trigram), count) for trigram, count in common]
