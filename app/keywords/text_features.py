"""Features of a whole text: its genre and its embedding.

Keywords are assigned differently in, for example, a research paper and a sports report.
"""

from math import log, sqrt

import numpy as np

from newsbayes.keywords import fields, pos
from newsbayes.keywords.candidates import LEAD_LENGTH
from newsbayes.keywords.fields import read_field, read_idf
from newsbayes.keywords.records import Record, Records, list_feature_names, make_feature_dtype
from newsbayes.keywords.words import NO_TERM, SegmentedText
from newsbayes.numeric.arrays import Floats, Ints
from newsbayes.numeric.embeddings import WordVectors, embed_words
from newsbayes.numeric.hash_table import ABSENT, look_up_all
from newsbayes.numeric.jit import jit, jit_in_place

COMPONENT_COUNT = 12  # the embedding is projected onto this many principal components
_GENRE_DTYPE = make_feature_dtype(
    *("log_text_length", "log_title_length", "log_lines", "title_in_body", "top_count"),
    *("title_has_space", "title_has_comma", "title_exclaims"),
    *("commas", "full_stops", "exclamations", "spaces", "quotes", "digits", "letters", "de", "le"),
    *("mean_idf", "mean_once", "mean_tagged", "mean_headline_rate"),
)
TEXT_FEATURES = [
    *list_feature_names(_GENRE_DTYPE, "text."),
    *(f"subject.{component}" for component in range(COMPONENT_COUNT)),
]
_GENRE_FEATURE_COUNT = len(TEXT_FEATURES) - COMPONENT_COUNT
_NEWLINE, _SPACE, _COMMA, _PERIOD, _EXCLAMATION, _QUESTION, _QUOTE = map(ord, "\n ,。!?“")
_ZERO, _NINE, _A, _Z, _DE, _LE = map(ord, "09az的了")
_FIXED_POINT_SCALE = 2**14


@jit
def extract_text_features(
    text: SegmentedText, terms: Records, vectors: WordVectors
) -> tuple[Floats, Floats]:
    """Return the text's genre features and embedding, and set each salient term's `similarity`."""
    genre = np.zeros(_GENRE_FEATURE_COUNT, np.float32)
    row = np.frombuffer(genre, _GENRE_DTYPE)[0]  # a view with named fields
    _fill_character_statistics(text, row)
    salient_indices = np.empty(len(terms) + 1, np.int64)
    salient_count = _fill_word_statistics(text, terms, row, salient_indices)
    keys, counts = np.empty(salient_count, np.uint64), np.empty(salient_count, np.int64)
    for index in range(salient_count):
        term = terms[salient_indices[index]]
        keys[index], counts[index] = term.key, term.count
    embedding, _ = embed_words(vectors, keys, counts)
    # The dot product uses integers, whose addition is associative and so can be vectorized.
    fixed_point = np.empty(len(embedding), np.int32)
    for dimension in range(len(embedding)):
        fixed_point[dimension] = embedding[dimension] * _FIXED_POINT_SCALE
    vector_indices = look_up_all(vectors.words, keys, ABSENT)
    for index in range(salient_count):
        if vector_indices[index] != ABSENT:
            dot_product = squared_norm = 0
            for dimension in range(len(embedding)):
                value = vectors.rows[vector_indices[index], dimension]
                dot_product += value * fixed_point[dimension]
                squared_norm += value * value
            term = terms[salient_indices[index]]
            term.similarity = dot_product / _FIXED_POINT_SCALE / sqrt(squared_norm + 1)
    return genre, embedding


@jit_in_place
def _fill_character_statistics(text: SegmentedText, row: Record) -> None:
    """Fill `row` with the text's lengths and its frequencies of punctuation and particles."""
    codes, title_end = text.codes, text.title_end
    weight, line_count = 1 / max(len(codes), 50), 1
    for offset in range(len(codes)):
        code = codes[offset]
        if code > _LE and code != _DE:  # skips most Chinese characters
            continue
        is_emphatic = code in (_EXCLAMATION, _QUESTION)
        if offset < title_end:
            row.title_has_space = row.title_has_space > 0 or code == _SPACE
            row.title_has_comma = row.title_has_comma > 0 or code == _COMMA
            row.title_exclaims = row.title_exclaims > 0 or is_emphatic
        line_count += code == _NEWLINE
        row.commas += weight * (code == _COMMA)
        row.full_stops += weight * (code == _PERIOD)
        row.exclamations += weight * is_emphatic
        row.spaces += weight * (code == _SPACE)
        row.quotes += weight * (code == _QUOTE)
        row.digits += weight * (_ZERO <= code <= _NINE)
        row.letters += weight * (_A <= code <= _Z)
        row.de += weight * (code == _DE)
        row.le += weight * (code == _LE)
    row.log_text_length, row.log_title_length = log(max(len(codes), 1)), log(title_end + 1)
    row.log_lines = log(line_count)


@jit_in_place
def _fill_word_statistics(
    text: SegmentedText, terms: Records, row: Record, salient_indices: Ints
) -> int:
    """Fill `row` with statistics of the salient words, and return how many there are.

    A salient word is a content word that is repeated, or occurs in the title or the lead. The
    words' indices in `terms` are written to `salient_indices`, which needs one spare element.
    """
    if not len(terms):
        return 0
    salient_count = title_word_count = 0
    for word in text.words:
        # The operators | and & avoid branches that the CPU cannot predict.
        term = terms[max(word.term_index, 0)]
        is_content = (word.end - word.start > 1) & (word.tag < pos.SERIAL)
        is_salient = (term.count > 1) | (word.start < text.title_end + LEAD_LENGTH)
        is_first = (word.term_index != NO_TERM) & (term.start == word.start)
        salient_indices[salient_count] = word.term_index
        salient_count += is_content & is_salient & is_first
    for term_index in salient_indices[:salient_count]:
        term = terms[term_index]
        title_word_count += term.title_count > 0
        row.title_in_body += 0 < term.title_count < term.count
        row.top_count = max(row.top_count, term.count)
        row.mean_idf += read_idf(term.entry)
        row.mean_once += term.count == 1
        row.mean_tagged += read_field(term.label_entry, fields.KEYWORD_COUNT)
        row.mean_headline_rate += read_field(term.entry, fields.HEADLINE_RATE)
    row.title_in_body /= title_word_count + 1
    row.top_count = log(row.top_count + 1)
    row.mean_idf /= max(salient_count, 1)
    row.mean_once /= max(salient_count, 1)
    row.mean_tagged /= max(salient_count, 1)
    row.mean_headline_rate /= max(salient_count, 1)
    return salient_count
