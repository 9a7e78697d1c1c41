"""The rankers' input features. Models store the feature names, and are checked against them."""

from math import log
from typing import NamedTuple

import numpy as np

from newsbayes.keywords import fields, pos
from newsbayes.keywords.boundary_features import (
    BOUNDARY_DTYPE,
    fill_context_features,
    fill_crossing_features,
)
from newsbayes.keywords.candidates import find_candidates
from newsbayes.keywords.fields import read_field, read_idf
from newsbayes.keywords.frequencies import CorpusFrequencies, override_entries
from newsbayes.keywords.lexicon import MAX_CODE, STANDALONE_TAG, KeywordLexicon
from newsbayes.keywords.logarithms import log_integer
from newsbayes.keywords.records import Record, Records, list_feature_names, make_feature_dtype
from newsbayes.keywords.terms import TermTable
from newsbayes.keywords.text_features import extract_text_features
from newsbayes.keywords.words import SegmentedText, get_term_index
from newsbayes.numeric.arrays import Floats, Ints
from newsbayes.numeric.embeddings import WordVectors
from newsbayes.numeric.hash_table import look_up_all
from newsbayes.numeric.jit import jit, jit_in_place, jit_inline

TITLE_BONUS = 2  # added to the count of a term that occurs in the title

# Computed for three terms: the candidate, its first word and its last word.
_TERM_DTYPE = make_feature_dtype(
    *("log_count", "in_title", "tf_idf_share", "idf", "title_rate", "burstiness"),
    *("picked", "passed_over", "tagged"),
    *("usually_free_before", "usually_free_after", "usually_bound_before", "usually_bound_after"),
)
# Computed for the candidate's first word and its last word.
_PART_DTYPE = make_feature_dtype(
    *("length", "in_dictionary", "is_cut", "inside_share", "idf_gap", "closeness"),
    *("starts_tags", "ends_tags"),
)
# Computed for the candidate only.
_USAGE_DTYPE = make_feature_dtype(
    *("once", "count_share", "log_tf_idf", "words", "is_word", "log_length", "quoted"),
    *("log_start", "relative_start", "start_in_body", "spread"),
    *("in_title_and_body", "to_title_end", "characters_in_title"),
    *("is_known", "quote_rate", "headline_rate", "is_tag", "tag_rate"),
)
_WORD_DTYPE = np.dtype([("term", _TERM_DTYPE), ("part", _PART_DTYPE)])
_ROW_DTYPE = np.dtype(
    [
        *(("term", _TERM_DTYPE), ("use", _USAGE_DTYPE), ("boundary", BOUNDARY_DTYPE)),
        *(("first", _WORD_DTYPE), ("last", _WORD_DTYPE)),
    ]
)
CANDIDATE_FEATURES = list_feature_names(_ROW_DTYPE)
CANDIDATE_FEATURE_COUNT = len(CANDIDATE_FEATURES)
# The categorical features are the POS tags of the previous, first, last and next word, and of the
# first and last character as one-character words.
_CATEGORICAL_FEATURE_COUNT, _TAG_COUNT = 6, len(pos.TAG_NAMES)
CATEGORY_COUNT = _CATEGORICAL_FEATURE_COUNT * _TAG_COUNT
_TITLE_BUCKET_COUNT = 4096  # the title's code points are indexed modulo this number


class FeatureMatrix(NamedTuple):
    """The input of an MLP, with one row per candidate."""

    numeric: Floats  # shape (row_count, feature_count), starting with CANDIDATE_FEATURES
    categories: Ints  # shape (row_count, 6), with values below CATEGORY_COUNT


class RankerInput(NamedTuple):
    """The candidates of one text, and all of their features."""

    terms: Records  # the text's distinct terms
    candidates: Ints  # shape (candidate_count,): indices in `terms`
    matrix: FeatureMatrix
    genre: Floats  # the `text.*` features of TEXT_FEATURES
    embedding: Floats  # shape (dimension_count,)


@jit_inline
def extract_features(
    text: SegmentedText,
    terms: TermTable,
    lexicon: KeywordLexicon,
    vectors: WordVectors,
    frequencies: CorpusFrequencies,
    top_k: int,
) -> RankerInput:
    """Choose the candidates among `terms` and compute their features, for serving or training.

    `frequencies` overrides the lexicon's. A large `top_k` relaxes the candidate filter.
    """
    distinct = terms.distinct
    _fill_entries(distinct, lexicon, frequencies)
    candidates = find_candidates(text, distinct, lexicon.characters, top_k)
    genre, embedding = extract_text_features(text, distinct, vectors)
    numeric = np.zeros((len(candidates), CANDIDATE_FEATURE_COUNT), np.float32)
    categories = np.empty((len(candidates), _CATEGORICAL_FEATURE_COUNT), np.int64)
    rows = np.frombuffer(numeric, _ROW_DTYPE)  # a view with named fields
    _fill_word_features(text, distinct, candidates, rows)
    _fill_usage_features(text, distinct, candidates, np.zeros(_TITLE_BUCKET_COUNT, np.uint8), rows)
    fill_crossing_features(text, terms, candidates, rows)
    fill_context_features(text.codes, distinct, candidates, lexicon.characters, rows)
    _fill_categories(text, distinct, candidates, lexicon.characters, categories)
    return RankerInput(distinct, candidates, FeatureMatrix(numeric, categories), genre, embedding)


@jit
def _fill_entries(terms: Records, lexicon: KeywordLexicon, frequencies: CorpusFrequencies) -> None:
    """Set each term's lexicon entries."""
    keys = np.empty(len(terms), np.uint64)
    for index in range(len(terms)):
        keys[index] = terms[index].key
    entries = look_up_all(lexicon.terms, keys, 0)
    label_entries = look_up_all(lexicon.labels, keys, 0)
    for index in range(len(terms)):
        term = terms[index]
        term.entry, term.label_entry = entries[index], label_entries[index]
    override_entries(frequencies, keys, entries)
    for index in range(len(terms)):
        terms[index].frequency_entry = entries[index]


@jit_in_place
def _fill_word_features(
    text: SegmentedText, terms: Records, candidates: Ints, rows: Records
) -> None:
    """Fill each row with the statistics of the candidate, its first word and its last word."""
    _, _, words, word_indices, _, _ = text
    max_count, max_tf_idf = 1.0, 1.0
    for term_index in candidates:
        max_count = max(max_count, float(terms[term_index].count))
        max_tf_idf = max(max_tf_idf, _compute_tf_idf(terms[term_index]))
    for index in range(len(candidates)):
        term, row = terms[candidates[index]], rows[index]
        row.use.count_share = term.count / max_count
        row.use.log_tf_idf = log(_compute_tf_idf(term))
        _fill_term_features(term, max_tf_idf, row.term)
        for is_last in range(2):
            word = words[word_indices[term.end - 1 if is_last else term.start]]
            word_row = row.last if is_last else row.first
            word_term = terms[get_term_index(word, candidates[index])]
            _fill_term_features(word_term, max_tf_idf, word_row.term)
            part = word_row.part
            part.length = min(word.end - word.start, 4)
            part.in_dictionary = word.in_dictionary
            part.is_cut = word.end != term.end if is_last else word.start != term.start
            part.inside_share = min(term.count / word_term.count, 1.0)
            if term.entry:
                part.idf_gap = min(read_idf(term.entry) - read_idf(word_term.entry), 6.0)
            part.closeness = word_term.similarity
            part.starts_tags = read_field(word_term.label_entry, fields.FIRST_WORD_COUNT)
            part.ends_tags = read_field(word_term.label_entry, fields.LAST_WORD_COUNT)


@jit_in_place
def _fill_term_features(term: Record, max_tf_idf: float, row: Record) -> None:
    """Fill `row`, a record of _TERM_DTYPE, from the counts and lexicon entries of `term`."""
    row.log_count = log_integer(term.count)
    row.in_title = term.title_count > 0
    row.tf_idf_share = min(_compute_tf_idf(term) / max_tf_idf, 2.0)
    row.idf = read_idf(term.frequency_entry)
    row.title_rate = read_field(term.frequency_entry, fields.TITLE_RATE)
    row.burstiness = read_field(term.frequency_entry, fields.BURSTINESS)
    row.picked = read_field(term.label_entry, fields.POSITIVE_COUNT)
    row.passed_over = read_field(term.label_entry, fields.NEGATIVE_COUNT)
    row.tagged = read_field(term.label_entry, fields.KEYWORD_COUNT)
    row.usually_free_before = read_field(term.entry, fields.FREE_BEFORE)
    row.usually_free_after = read_field(term.entry, fields.FREE_AFTER)
    row.usually_bound_before = read_field(term.entry, fields.BOUND_BEFORE)
    row.usually_bound_after = read_field(term.entry, fields.BOUND_AFTER)


@jit_in_place
def _compute_tf_idf(term: Record) -> float:
    """Return the count of `term`, with the title bonus, multiplied by its IDF."""
    return float(term.count + TITLE_BONUS * (term.title_count > 0)) * read_idf(term.frequency_entry)


@jit_in_place
def _fill_usage_features(
    text: SegmentedText, terms: Records, candidates: Ints, is_in_title: Ints, rows: Records
) -> None:
    """Fill each row with the candidate's length and offsets. `is_in_title` is a zeroed buffer."""
    codes, _, _, word_indices, _, title_end = text
    for offset in range(title_end):
        is_in_title[codes[offset] % _TITLE_BUCKET_COUNT] = True
    for index in range(len(candidates)):
        term, row = terms[candidates[index]], rows[index].use
        start, end, in_body = term.start, term.end, term.title_count < term.count
        word_count = word_indices[end - 1] - word_indices[start] + 1
        row.once = term.count == 1
        row.words = word_count
        row.is_word = word_count == 1 and term.aligned_count > 0
        # The cap keeps English words in the same range as long Chinese words.
        row.log_length = log_integer(min(end - start, 3 * word_count + 2))
        row.quoted = log_integer(1 + term.quoted_count)
        row.log_start = log_integer(min(start, 4000) + 5)
        row.relative_start = start / len(codes)
        body_offset = term.first_body_start - title_end
        row.start_in_body = log_integer(min(body_offset, 1000) + 5) if in_body else 7.0
        row.spread = (term.last_start - start) / len(codes)
        row.in_title_and_body = in_body and term.title_count > 0
        row.to_title_end = max(title_end - end, 0) / (title_end + 1)
        for offset in range(start, end):  # per character, because titles use abbreviations
            bucket = codes[offset] % _TITLE_BUCKET_COUNT
            row.characters_in_title += is_in_title[bucket] / (end - start)
        row.is_known = term.entry > 0
        row.quote_rate = read_field(term.entry, fields.QUOTE_RATE)
        row.headline_rate = read_field(term.entry, fields.HEADLINE_RATE)
        keyword_count = read_field(term.label_entry, fields.KEYWORD_COUNT)
        row.is_tag = keyword_count > 0
        if keyword_count:
            row.tag_rate = keyword_count / fields.LOG_COUNT_SCALE + read_idf(term.entry) - 9


@jit_in_place
def _fill_categories(
    text: SegmentedText, terms: Records, candidates: Ints, characters: Ints, categories: Ints
) -> None:
    """Fill `categories` with POS tags, offset so that each column has its own range of values."""
    codes, _, words, word_indices, _, _ = text
    for index in range(len(candidates)):
        start, last_offset = terms[candidates[index]].start, terms[candidates[index]].end - 1
        categories[index, 0] = words[word_indices[start] - 1].tag
        categories[index, 1] = words[word_indices[start]].tag
        categories[index, 2] = words[word_indices[last_offset]].tag
        categories[index, 3] = words[word_indices[last_offset] + 1].tag
        categories[index, 4] = characters[min(codes[start], MAX_CODE), STANDALONE_TAG]
        categories[index, 5] = characters[min(codes[last_offset], MAX_CODE), STANDALONE_TAG]
        for column in range(_CATEGORICAL_FEATURE_COUNT):
            categories[index, column] += column * _TAG_COUNT
