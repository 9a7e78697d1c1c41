"""Merging of jieba's tokens: each name, user word, stop word or boilerplate span is one word."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from newsbayes.keywords import pos
from newsbayes.keywords.boilerplate import find_boilerplate
from newsbayes.keywords.lexicon import KeywordLexicon
from newsbayes.keywords.names import find_names
from newsbayes.keywords.triggers import DOTS, find_triggers
from newsbayes.numeric.arrays import Codes, Ints
from newsbayes.text.batch import PreparedBatch
from newsbayes.text.glossary import Glossary
from newsbayes.text.segmentation import get_segmenter

# The types of boundary between two characters.
NO_BOUNDARY = 0
WORD_BOUNDARY = 1
SUBWORD_BOUNDARY = 2  # inside an out-of-vocabulary word or a compound, where a term may end
NAME_PART_BOUNDARY = 3  # inside a name; a term that ends here is counted, but splits the name

_NAME_SEPARATORS = {pos.LATIN: re.compile(" "), pos.PERSON: re.compile(f"[{DOTS}-]")}


def merge_tokens(
    batch: PreparedBatch,
    lexicon: KeywordLexicon,
    user_words: Glossary | None,
    stop_glossaries: Sequence[Glossary],
) -> tuple[Ints, Ints]:
    """Return the boundary types and the forced POS tags for the normalized codes of `batch`.

    There is a boundary type before each character and at the end. A character's tag is 0 unless it
    is in a merged span.
    """
    aligned = batch.get_alignment()
    boundaries = bytearray(batch.get_tokens(get_segmenter()).mark_edges_with_spaces().data)
    tags = bytearray(len(aligned.codes))

    def merge_span(start: int, end: int, tag: int) -> None:
        start, end = text_start + start, text_start + end
        boundaries[start:end] = bytes(end - start)
        boundaries[start] = boundaries[end] = WORD_BOUNDARY
        tags[start:end] = tag.to_bytes() * (end - start)

    triggers = find_triggers(aligned)
    for index in range(len(batch)) if user_words or stop_glossaries else triggers:
        text, text_start = aligned[index], aligned.offsets.item(index)
        is_boundary = boundaries[text_start : text_start + len(text.text) + 1]
        names = find_names(text, triggers[index], is_boundary, lexicon)
        if user_words:
            names += [(*span, pos.VERBATIM) for span in _find_spans(user_words, text.codes)]
        for start, end in find_boilerplate(text.text, triggers[index]):
            merge_span(start, end, pos.STOP)
        for start, end, tag in reversed(names):  # of two overlapping spans, the later has priority
            if any(tags[text_start + start : text_start + end]):
                continue
            merge_span(start, end, tag)
            if tag in _NAME_SEPARATORS:
                for separator in _NAME_SEPARATORS[tag].finditer(text.text, start, end):
                    offset = text_start + separator.start()
                    boundaries[offset] = boundaries[offset + 1] = NAME_PART_BOUNDARY
        for glossary in stop_glossaries:
            for start, end in _find_spans(glossary, text.codes):
                # 车 does not split 汽车.
                if boundaries[text_start + start] == boundaries[text_start + end] == WORD_BOUNDARY:
                    merge_span(start, end, pos.STOP)
    return np.frombuffer(boundaries, np.uint8), np.frombuffer(tags, np.uint8)


def _find_spans(glossary: Glossary, codes: Codes) -> Iterator[tuple[int, int]]:
    """Return the (start, end) span of each match of `glossary` in one text's `codes`."""
    starts, ends = glossary.find(codes)
    return zip(starts.tolist(), ends.tolist(), strict=True)
