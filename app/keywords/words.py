"""Word segmentation for keywords: jieba's tokens, with names merged and a POS tag per word."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from newsbayes.keywords import fields, pos
from newsbayes.keywords.fields import read_field
from newsbayes.keywords.lexicon import MAX_CODE, KeywordLexicon
from newsbayes.keywords.merging import SUBWORD_BOUNDARY, WORD_BOUNDARY, merge_tokens
from newsbayes.keywords.names import UNITS
from newsbayes.keywords.records import Record, Records
from newsbayes.keywords.span_keys import compute_span_key, fill_suffix_keys
from newsbayes.keywords.triggers import NUMERALS
from newsbayes.numeric.arrays import Codes, Ints, Keys
from newsbayes.numeric.hash_table import HashTable, look_up, look_up_into
from newsbayes.numeric.jit import jit_in_place, jit_inline
from newsbayes.text.batch import PreparedBatch, prepare_batches
from newsbayes.text.characters import CHARACTER_KINDS, HAN, to_codes
from newsbayes.text.document import Document
from newsbayes.text.glossary import Glossary

MAX_WORD_LENGTH = 40
NO_TERM = -1
_WORD_DTYPE = np.dtype(
    [
        *((name, "i8") for name in ("start", "end")),
        # Set by `find_terms`. Punctuation, stop words and overlong words keep NO_TERM.
        ("term_index", "i4"),
        ("tag", "i2"),
        ("in_dictionary", "?"),
        ("is_merged", "?"),  # its span comes from a rule or a word list, not from jieba
    ]
)
_IS_UNIT = np.isin(np.arange(MAX_CODE + 1), [*map(ord, UNITS)])
_IS_NUMERAL = np.isin(np.arange(MAX_CODE + 1), to_codes(NUMERALS))
_MIN_HEADLINE_LENGTH, _MAX_HEADLINE_LENGTH = 2, 50
_ZERO, _NINE, _A, _Z, _SPACE, _NEWLINE, _PERIOD, _NUMBER_SIGN = map(ord, "09az \n。号")


class SegmentedText(NamedTuple):
    """A normalized text, title first, divided into tagged words."""

    codes: Codes  # shape (length,)
    boundaries: Ints  # shape (length + 1,): the boundary type before each character, and at the end
    words: Records  # with an empty sentinel at each end, so that every word has two neighbors
    word_indices: Ints  # shape (length,): the index in `words` of each character's word
    suffix_keys: Keys  # shape (length + 1,): the input of `compute_span_key`
    title_end: int  # the offset at which the title ends, or 0


class SegmentedBatch(NamedTuple):
    """The fields of several SegmentedTexts, concatenated.

    Adjacent texts share a sentinel word. `words` may have unused records after the last sentinel.
    """

    codes: Codes
    boundaries: Ints
    words: Records
    word_indices: Ints
    suffix_keys: Keys
    title_ends: Ints  # shape (text_count,)
    offsets: Ints  # shape (text_count + 1,): the start of each text in `codes`
    word_offsets: Ints  # shape (text_count + 1,): the index of each sentinel in `words`


def segment_batch(
    batch: PreparedBatch,
    lexicon: KeywordLexicon,
    user_words: Glossary | None = None,
    stop_glossaries: Sequence[Glossary] = (),
) -> SegmentedBatch:
    """Segment and tag `batch`. Each name, user word, stop word or boilerplate span is one word."""
    aligned = batch.get_alignment()
    codes, offsets = aligned.codes, aligned.offsets
    boundaries, forced_tags = merge_tokens(batch, lexicon, user_words, stop_glossaries)
    title_ends = np.array([len(title or "") for _, title in batch.documents], np.int64)
    _find_title_ends(codes, offsets, aligned.starts, title_ends)
    words = np.zeros(np.count_nonzero(boundaries) + len(batch), _WORD_DTYPE)
    word_indices, word_offsets = np.empty(len(codes), np.int32), np.empty_like(offsets)
    suffix_keys = np.empty(len(codes) + 1, np.uint64)
    segmented = SegmentedBatch(
        codes, boundaries, words, word_indices, suffix_keys, title_ends, offsets, word_offsets
    )
    keys, entries = np.empty(len(words), np.uint64), np.empty(len(words), np.int64)
    _fill_words(*segmented, forced_tags, *lexicon.words, CHARACTER_KINDS, keys, entries)
    return segmented


def segment_documents(
    documents: Iterable[Document], lexicon: KeywordLexicon
) -> Iterator[SegmentedText]:
    """Segment `documents` in batches, and yield them one by one."""
    for batch in prepare_batches(documents):
        segmented = segment_batch(batch, lexicon)
        yield from (slice_text(segmented, index) for index in range(len(batch)))


@jit_inline
def slice_text(batch: SegmentedBatch, index: int) -> SegmentedText:
    """Return text `index` of `batch`, as views of its arrays."""
    start, end = batch.offsets[index], batch.offsets[index + 1]
    return SegmentedText(
        batch.codes[start:end],
        batch.boundaries[start : end + 1],
        batch.words[batch.word_offsets[index] : batch.word_offsets[index + 1] + 1],
        batch.word_indices[start:end],
        batch.suffix_keys[start : end + 1],
        batch.title_ends[index],
    )


@jit_in_place
def is_content_word(tag: int, length: int) -> bool:
    """Return whether a word with this POS tag and length can be a keyword by itself."""
    return (tag < pos.SERIAL) & (length <= MAX_WORD_LENGTH) | (tag == pos.VERBATIM)


@jit_in_place
def get_term_index(word: Record, default: int) -> int:
    """Return the index of `word` among the text's distinct terms, or `default` if it has none."""
    return default if word.term_index == NO_TERM else int(word.term_index)


@jit_in_place
def _find_title_ends(codes: Codes, offsets: Ints, source_offsets: Ints, title_ends: Ints) -> None:
    """Replace each title's source length in `title_ends` with its normalized length.

    A short first line with no 。 is the title of a text that has none.
    """
    for index in range(len(title_ends)):
        offset, text_end = offsets[index], offsets[index + 1]
        if title_ends[index]:
            while offset < text_end and source_offsets[offset] < title_ends[index]:
                offset += 1
        else:
            while offset < text_end and (codes[offset] == _SPACE or codes[offset] == _NEWLINE):
                offset += 1
            line_start, limit = offset, min(offset + _MAX_HEADLINE_LENGTH, text_end)
            while offset < limit and codes[offset] != _NEWLINE and codes[offset] != _PERIOD:
                offset += 1
            ends_line = offset == text_end or codes[offset] == _NEWLINE
            if not ends_line or offset - line_start < _MIN_HEADLINE_LENGTH:
                offset = offsets[index]
        title_ends[index] = offset - offsets[index]


@jit_in_place
def _fill_words(
    codes: Codes,
    boundaries: Ints,
    words: Records,
    word_indices: Ints,
    suffix_keys: Keys,
    title_ends: Ints,
    offsets: Ints,
    word_offsets: Ints,
    forced_tags: Ints,
    seeds: Any,
    slots: Any,
    kinds: Ints,
    keys: Keys,
    entries: Ints,
) -> None:
    """Complete a SegmentedBatch, which is passed as its fields because arrays dispatch faster.

    `seeds` and `slots` are the fields of `KeywordLexicon.words`. `keys` and `entries` are scratch
    space as long as `words`.
    """
    batch = SegmentedBatch(
        codes, boundaries, words, word_indices, suffix_keys, title_ends, offsets, word_offsets
    )
    fill_suffix_keys(codes, suffix_keys)
    word_offsets[0] = 0
    for index in range(len(title_ends)):
        start, first_word, word_index = offsets[index], word_offsets[index], 1
        for offset in range(start, offsets[index + 1]):
            word_indices[offset] = word_index
            words[first_word + word_index].end = offset + 1 - start
            word_index += boundaries[offset + 1] == WORD_BOUNDARY
        word_offsets[index + 1] = first_word + word_index
        text = slice_text(batch, index)
        _tag_words(text, forced_tags[start:], HashTable(seeds, slots), kinds, keys, entries)


@jit_in_place
def _tag_words(
    text: SegmentedText,
    forced_tags: Ints,
    word_table: HashTable,
    kinds: Ints,
    keys: Keys,
    entries: Ints,
) -> None:
    """Complete the words of `text`, which have only their ends, and mark subword boundaries."""
    codes, boundaries, words, _, suffix_keys, _ = text
    sentinel_index = len(words) - 1
    keys[0] = 0
    for index in range(1, sentinel_index):
        word = words[index]
        word.start, word.term_index = words[index - 1].end, NO_TERM
        keys[index] = compute_span_key(suffix_keys, word.start, word.end)
    look_up_into(word_table, keys[:sentinel_index], 0, entries)

    words[0].tag = words[sentinel_index].tag = pos.PUNCTUATION
    words[0].term_index = words[sentinel_index].term_index = NO_TERM
    for index in range(1, sentinel_index):
        word, previous = words[index], words[index - 1]
        start, end = word.start, word.end
        word.in_dictionary = read_field(entries[index], fields.IN_DICTIONARY)
        if forced_tags[start]:
            word.tag, word.is_merged = forced_tags[start], True
            continue
        word.tag = read_field(entries[index], fields.POS_TAG)
        if not word.tag:
            is_one_character = previous.end - previous.start == 1
            allows_serial = previous.tag < (pos.SERIAL if is_one_character else pos.VERB)
            word.tag = _infer_tag(codes, kinds[codes[start]], start, end, allows_serial)
        previous_nonspace = words[index - 2] if previous.tag == pos.SPACE else previous
        if _is_number_suffix(codes, previous_nonspace, word):
            word.tag = previous_nonspace.tag
        if word.tag < pos.SERIAL and kinds[codes[start]] == HAN:
            # An out-of-vocabulary word may be wrong at any offset, as in 华晨/宇笑. A compound may
            # contain the end of a term, as in 新能源/汽车销量.
            for split in range(start + 1, end):
                if not word.in_dictionary or (
                    start + 2 <= split <= end - 2
                    and look_up(word_table, compute_span_key(suffix_keys, start, split)) > 0
                    and look_up(word_table, compute_span_key(suffix_keys, split, end)) > 0
                ):
                    boundaries[split] = SUBWORD_BOUNDARY


@jit_in_place
def _is_number_suffix(codes: Codes, previous: Record, word: Record) -> bool:
    """Return whether `previous` is a number and `word` is its unit or its continuation.

    Examples: 人 in 3人死亡, 月份 in 4月份, 亿千瓦 in 3亿千瓦, 十国集团 in 二十国集团.
    """
    if previous.tag != pos.QUANTITY and previous.tag != pos.NUMERAL:
        return False
    last, first = min(codes[previous.end - 1], MAX_CODE), min(codes[word.start], MAX_CODE)
    is_name = pos.PERSON <= word.tag <= pos.PROPER_NOUN  # 2024美国大选
    max_unit_length = 2 if _ZERO <= last <= _NINE and not is_name else 1
    is_unit = _IS_UNIT[first] and word.end - word.start <= max_unit_length
    is_continuation = _IS_NUMERAL[first] and (
        _IS_NUMERAL[last] or (max_unit_length > 1 and _IS_UNIT[first])
    )
    return bool(is_unit or is_continuation)


@jit_in_place
def _infer_tag(codes: Codes, kind: int, start: int, end: int, allows_serial: bool) -> int:
    """Return a POS tag for the unlisted word `codes[start:end]`, from its characters.

    `kind` is the first character's value in CHARACTER_KINDS. `allows_serial` says whether the
    previous word can take a serial number, as 小米 does in 小米14.
    """
    first, second, last = codes[start], codes[min(start + 1, end - 1)], codes[end - 1]
    if kind == HAN:
        second = min(second, MAX_CODE)
        if _IS_NUMERAL[min(first, MAX_CODE)] and (_IS_NUMERAL[second] or _IS_UNIT[second]):
            return pos.SERIAL if last == _NUMBER_SIGN else pos.NUMERAL
        return pos.UNKNOWN
    if not _ZERO <= first <= _NINE:
        is_currency_sign = end - start == 1 and not _A <= first <= _Z
        return pos.LATIN if kind > HAN and not is_currency_sign else pos.PUNCTUATION
    if _A <= second <= _Z:  # 5G, but not 150km
        return pos.LATIN
    next_start = end + (end + 1 < len(codes) and codes[end] == _SPACE)
    has_unit = next_start < len(codes) and _IS_UNIT[min(codes[next_start], MAX_CODE)]
    is_short_integer = end - start <= 4 and _ZERO <= last <= _NINE and not has_unit
    return pos.SERIAL if is_short_integer and allows_serial else pos.QUANTITY
