"""Text normalization: one form for every way of writing the same text.

Markup and invisible characters are removed. Entities, full-width forms, capitals, accents and
Traditional characters are mapped to their plain counterparts. White space becomes " " or "\\n".
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from newsbayes.io.documents.mixed import find_markup
from newsbayes.io.documents.spans import TRANSPARENT, Span, SpanKind, replace_spans
from newsbayes.numeric.arrays import Codes, Ints
from newsbayes.numeric.jit import jit, jit_in_place
from newsbayes.text.characters import NORMALIZED_CODES, to_codes, to_text

# Recorded in every model, because its terms are valid only under the same normalization.
# Version 1 differs in one way: it treats <NBA 湖人夺冠> as a tag.
VERSION = 2

# Characters of both scripts that Traditional also uses where Simplified has another character.
# Each maps to a pattern for that use, and to the Simplified character.
_AMBIGUOUS = {
    "著": (re.compile("著(?<![显昭卓编专名原巨土论译合]著)(?![名作称者述])"), "着"),
    "乾": (re.compile("乾(?![隆坤])"), "干"),
    "藉": (re.compile("藉(?<![狼慰蕴]藉)"), "借"),
    "俱": (re.compile("俱(?<=家俱)"), "具"),
    "覆": (re.compile("覆(?<=[反回答批]覆)|覆(?=[核议])"), "复"),
}
_AMBIGUOUS_CODES = tuple(map(ord, _AMBIGUOUS))


@dataclass(frozen=True, slots=True)
class AlignedText:
    """Normalized text with the source offsets of each character.

    Attributes:
        source: The original text.
        text: The normalized text.
        codes: The code points of `text`, of shape (len(text),).
        starts: The start in `source` of each character of `text`, of shape (len(text),).
        ends: The end in `source` of each character of `text`, of shape (len(text),).
        masked_source: `source` with its markup replaced, at the same length.
    """

    source: str
    text: str
    codes: Codes
    starts: Ints
    ends: Ints
    masked_source: str

    def to_source_span(self, start: int, end: int) -> tuple[int, int]:
        """Convert the non-empty span `text[start:end]` to a span of `source`."""
        return self.starts.item(start), self.ends.item(end - 1)

    def get_source_text(self, start: int, end: int) -> str:
        """Return `text[start:end]` as it was written, without markup and invisible characters."""
        written = self.masked_source[slice(*self.to_source_span(start, end))]
        if len(written) == end - start:
            return written
        return "".join(char for char in written if NORMALIZED_CODES[ord(char)])


class AlignedBatch:
    """Several normalized texts, concatenated in one array. `batch[i]` is text `i` by itself.

    Args:
        sources: The original texts.
        markup: Maps the index of each text that has markup to the spans of that markup. Nothing
            else is treated as markup.

    Attributes:
        codes: The normalized code points of all texts.
        offsets: Text `i` is `codes[offsets[i]:offsets[i + 1]]`. Shape (len(sources) + 1,).
        starts: The start of each of `codes` in its own source text.
        masked_sources: `sources` with their markup replaced, at the same lengths.
    """

    __slots__ = ("_markup", "codes", "masked_sources", "offsets", "sources", "starts")

    def __init__(self, sources: Sequence[str], markup: Mapping[int, list[Span]]) -> None:
        self.sources, self._markup = sources, markup
        self.masked_sources = masked = list(sources)
        for index, spans in markup.items():
            masked[index] = replace_spans(sources[index], spans, _build_mask)
        self.offsets = np.array([0, *map(len, masked)], np.int64)
        source_codes = to_codes("".join(masked))
        codes, starts = (
            np.empty(len(source_codes), np.uint32),
            np.empty(len(source_codes), np.int64),
        )
        size, has_ambiguous = _map_codes(
            source_codes, NORMALIZED_CODES, self.offsets, codes, starts
        )
        self.codes, self.starts = codes[:size], starts[:size]
        if has_ambiguous:
            for index in _find_ambiguous_texts(self.codes, self.offsets):
                _resolve_ambiguous(self.codes[self.offsets[index] : self.offsets[index + 1]])

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, index: int) -> AlignedText:
        first, last = self.offsets.item(index), self.offsets.item(index + 1)
        codes, starts = self.codes[first:last], self.starts[first:last]
        source, masked = self.sources[index], self.masked_sources[index]
        ends = starts + 1
        if spans := self._markup.get(index):
            source_ends = np.arange(1, len(source) + 1)
            for span in spans:  # a decoded character ends where its entity does
                source_ends[span.start : span.start + len(_get_replacement(span))] = span.end
            ends = source_ends.take(starts)
        return AlignedText(source, to_text(codes), codes, starts, ends, masked)


def align_texts(texts: Sequence[str], version: int = VERSION) -> AlignedBatch:
    """Normalize `texts` under normalization `version`, and keep the offsets back to them."""
    is_version_1 = version == 1
    markup = {
        index: spans
        for index, text in enumerate(texts)
        if (spans := find_markup(text, is_version_1))
    }
    return AlignedBatch(texts, markup)


def align_text(text: str, version: int = VERSION) -> AlignedText:
    """Like `align_texts`, for one text."""
    return align_texts([text], version)[0]


def align_prose(prose: str) -> AlignedText:
    """Like `align_text`, for text that is already parsed. Nothing in it is treated as markup."""
    return AlignedBatch([prose], {})[0]


def normalize_text(text: str, version: int = VERSION) -> str:
    """Return the normalized form of `text` under normalization `version`."""
    return to_text(align_texts([text], version).codes)


def strip_markup(text: str, version: int = VERSION) -> str:
    """Remove the markup of `text`, and decode its entities. A block's tag becomes a line end."""
    spans = find_markup(text, version == 1)
    return replace_spans(text, spans, _get_replacement) if spans else text


def _get_replacement(span: Span) -> str:
    return "\n" if span.kind is SpanKind.BREAK else span.decoded


def _build_mask(span: Span) -> str:
    return _get_replacement(span).ljust(span.end - span.start, TRANSPARENT)


def _resolve_ambiguous(codes: Codes) -> None:
    """Replace the Traditional uses of the characters of _AMBIGUOUS in one text's `codes`."""
    text = to_text(codes)
    for char, (traditional_use, simplified) in _AMBIGUOUS.items():
        for match in traditional_use.finditer(text) if char in text else ():
            codes[match.start()] = ord(simplified)


@jit_in_place
def _map_codes(
    source_codes: Codes, table: Codes, offsets: Ints, codes: Codes, starts: Ints
) -> tuple[int, bool]:
    """Map `source_codes` through `table` to `codes`, dropping zeros, and fill `starts`.

    `offsets[1:]` holds the source texts' lengths, and is overwritten with their end offsets in
    `codes`. Return the number of codes, and whether any is in _AMBIGUOUS.
    """
    size = first = 0
    for text in range(1, len(offsets)):
        text_codes = source_codes[first : first + offsets[text]]
        for offset in range(len(text_codes)):
            code = table[text_codes[offset]]
            codes[size], starts[size] = code, offset
            size += code != 0
        first, offsets[text] = first + len(text_codes), size
    return size, _contains_ambiguous(codes[:size])


@jit_in_place
def _contains_ambiguous(codes: Codes) -> bool:
    is_found = False
    for ambiguous_code in _AMBIGUOUS_CODES:
        for index in range(len(codes)):
            is_found |= codes[index] == np.uint32(ambiguous_code)
    return is_found


@jit
def _find_ambiguous_texts(codes: Codes, offsets: Ints) -> list[int]:
    return [
        text
        for text in range(len(offsets) - 1)
        if _contains_ambiguous(codes[offsets[text] : offsets[text + 1]])
    ]
