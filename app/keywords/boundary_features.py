"""Features of a candidate's start and end, which separate complete terms from fragments."""

import numpy as np

from newsbayes.keywords import fields
from newsbayes.keywords.fields import read_field
from newsbayes.keywords.lexicon import (
    FOREIGN_NAME,
    GIVEN_NAME,
    MAX_CODE,
    NOUN_END,
    NOUN_START,
    STANDALONE,
    SURNAME,
)
from newsbayes.keywords.logarithms import log_integer
from newsbayes.keywords.records import Records, make_feature_dtype
from newsbayes.keywords.terms import TermTable
from newsbayes.keywords.words import SegmentedText
from newsbayes.numeric.arrays import Codes, Ints
from newsbayes.numeric.jit import jit, jit_in_place

BOUNDARY_DTYPE = make_feature_dtype(
    # The term's occurrence counts, normalized.
    *("on_edges", "uncut", "plain", "free_before", "free_after", "same_before", "same_after"),
    # Whether an end splits another candidate that is repeated, in the lexicon, or a known keyword.
    *("start_cuts_repeat", "start_cuts_term", "start_cuts_tag"),
    *("end_cuts_repeat", "end_cuts_term", "end_cuts_tag", "times_alone"),
    # The `KeywordLexicon.characters` scores of its own and the adjacent characters.
    *("foreign", "foreign_before", "foreign_after", "surname", "given_name", "given_name_after"),
    *("noun_start", "noun_end", "start_is_a_word", "end_is_a_word"),
)
# For one offset in the text: maxima over the candidates that cross it.
_CROSSING_DTYPE = np.dtype([(name, "i4") for name in ("repeats", "commonness", "keyword_count")])


@jit
def fill_crossing_features(
    text: SegmentedText, terms: TermTable, candidates: Ints, rows: Records
) -> None:
    """Fill each candidate's row with features of the other candidates that cross its ends."""
    distinct, occurrences = terms
    row_numbers = np.zeros(len(distinct), np.int32)  # a term's row index plus 1, or 0 for none
    crossings = np.zeros(len(text.boundaries), _CROSSING_DTYPE)
    for index in range(len(candidates)):
        row_numbers[candidates[index]] = index + 1
    occurrence_indices, occurrence_count = np.empty(len(occurrences), np.int64), 0
    for index in range(len(occurrences)):  # keeps those of candidates, without a branch
        occurrence_indices[occurrence_count] = index
        occurrence_count += row_numbers[occurrences[index].term_index] > 0

    for index in range(occurrence_count):
        occurrence = occurrences[occurrence_indices[index]]
        term = distinct[occurrence.term_index]
        is_bursty = read_field(term.entry, fields.BURSTINESS) > 2  # accidental n-grams are not
        commonness = read_field(term.entry, fields.COMMONNESS) * is_bursty
        keyword_count = read_field(term.label_entry, fields.KEYWORD_COUNT)
        for offset in range(occurrence.start + 1, occurrence.end):
            crossing = crossings[offset]
            crossing.repeats = max(crossing.repeats, term.count - 1)
            crossing.commonness = max(crossing.commonness, commonness)
            crossing.keyword_count = max(crossing.keyword_count, keyword_count)

    for index in range(occurrence_count):
        occurrence = occurrences[occurrence_indices[index]]
        term = distinct[occurrence.term_index]
        row = rows[row_numbers[occurrence.term_index] - 1].boundary
        at_start, at_end = crossings[occurrence.start], crossings[occurrence.end]
        weight, repeats = 1 / term.count, max(term.count - 1, 1)
        row.start_cuts_repeat += weight * min(at_start.repeats / repeats, 2.0)
        row.end_cuts_repeat += weight * min(at_end.repeats / repeats, 2.0)
        row.start_cuts_term += weight * _score_crossing(at_start.commonness, term.entry)
        row.end_cuts_term += weight * _score_crossing(at_end.commonness, term.entry)
        row.start_cuts_tag += weight * at_start.keyword_count
        row.end_cuts_tag += weight * at_end.keyword_count
        row.times_alone += at_start.repeats + at_end.repeats == 0
    for index in range(len(candidates)):
        rows[index].boundary.times_alone = log_integer(1 + int(rows[index].boundary.times_alone))


@jit_in_place
def _score_crossing(crossing_commonness: int, entry: int) -> float:
    """Return 5 plus the log frequency ratio of a crossing term to `entry`, clipped to [0, 7]."""
    log_ratio = (crossing_commonness - read_field(entry, fields.COMMONNESS)) / fields.IDF_SCALE
    return min(max(5 + log_ratio, 0.0), 7.0) if crossing_commonness else 0.0


@jit_in_place
def fill_context_features(
    codes: Codes, terms: Records, candidates: Ints, characters: Ints, rows: Records
) -> None:
    """Fill each candidate's row with its context counts and its character scores."""
    for index in range(len(candidates)):
        term, row = terms[candidates[index]], rows[index].boundary
        start, end, count = term.start, term.end, term.count
        row.on_edges = term.aligned_count / count
        row.uncut = term.intact_count / count
        row.plain = term.content_count / count
        row.free_before = term.free_before_count / count
        row.free_after = term.free_after_count / count
        row.same_before = log_integer(term.same_before_count)
        row.same_after = log_integer(term.same_after_count)

        before = min(codes[start - 1], MAX_CODE) if start else 0
        first = min(codes[start], MAX_CODE)
        last = min(codes[end - 1], MAX_CODE)
        after = min(codes[end], MAX_CODE) if end < len(codes) else 0
        for offset in range(start, end):
            code = min(codes[offset], MAX_CODE)
            row.foreign += characters[code, FOREIGN_NAME] / (end - start)
            if offset > start and end - start <= 3:
                row.surname = characters[first, SURNAME]
                row.given_name += characters[code, GIVEN_NAME] / (end - start - 1)
        row.foreign_before = characters[before, FOREIGN_NAME]
        row.foreign_after = characters[after, FOREIGN_NAME]
        row.given_name_after = characters[after, GIVEN_NAME]
        row.noun_start = characters[first, NOUN_START]
        row.noun_end = characters[last, NOUN_END]
        row.start_is_a_word = characters[first, STANDALONE]
        row.end_is_a_word = characters[last, STANDALONE]
