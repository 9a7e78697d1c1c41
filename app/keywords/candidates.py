"""The rule-based filter that chooses which terms the rankers score."""

import numpy as np

from newsbayes.keywords import fields, pos
from newsbayes.keywords.fields import read_field, read_idf
from newsbayes.keywords.lexicon import FOREIGN_NAME, GIVEN_NAME, MAX_CODE, SURNAME
from newsbayes.keywords.records import Records
from newsbayes.keywords.words import SegmentedText, get_term_index
from newsbayes.numeric.arrays import Codes, Ints
from newsbayes.numeric.jit import jit, jit_in_place

LEAD_LENGTH = 250  # the lead is this many characters after the title
_FOREIGN_NAME_THRESHOLD, _CHINESE_NAME_THRESHOLD = 140, 100  # on `KeywordLexicon.characters`
_COMMON_IDF, _RARE_IDF = 4.0, 5.0
_SHORT_TEXT_LENGTH, _CHARACTERS_PER_KEYWORD = 400, 25
_MAX_ASCII, _NUMBER_SIGN = 0x7F, ord("号")


@jit
def find_candidates(text: SegmentedText, terms: Records, characters: Ints, top_k: int) -> Ints:
    """Return the indices in `terms` of the candidates, and set `is_name` in numbered names.

    The terms' lexicon entries must be set. In a text that is long relative to `top_k`, a candidate
    needs two signals of importance.
    """
    codes, _, words, word_indices, _, title_end = text
    is_short = len(codes) <= max(_SHORT_TEXT_LENGTH, _CHARACTERS_PER_KEYWORD * top_k)
    candidates, candidate_count = np.empty(len(terms), np.int64), 0
    for term_index in range(len(terms)):
        term = terms[term_index]
        start, end = term.start, term.end
        is_early, in_title = start < title_end + LEAD_LENGTH, term.title_count > 0
        is_repeated, is_rare = term.count > 1, read_idf(term.entry) > _RARE_IDF
        is_label = read_field(term.label_entry, fields.KEYWORD_COUNT) > 0
        signal_count = is_early + in_title + is_repeated + (term.count > 3) + is_label + is_rare
        if (signal_count < 2 and not is_short) or end - start < 2 or not term.intact_count:
            continue

        first, last = words[word_indices[start]], words[word_indices[end - 1]]
        if first.start == start and first.end == end:
            is_candidate = term.content_count > 0
        elif term.content_count and term.aligned_count:
            has_digits = last.tag == pos.SERIAL and codes[end - 1] <= _MAX_ASCII
            has_space = False
            for word_index in range(word_indices[start], word_indices[end - 1]):
                has_space |= words[word_index].tag == pos.SPACE
            is_attested = is_label or is_repeated or term.entry > 0 or term.quoted_count > 0
            is_prominent = in_title or (is_short and is_early)
            is_candidate = is_attested or (is_prominent and not has_digits and not has_space)
            if last.tag == pos.SERIAL and first.end == last.start and first.tag < pos.VERB:
                term.is_name = _is_numbered_name(text, terms, term_index)
        else:
            # The term splits one of jieba's words, or contains a function word.
            is_likely = (
                read_field(term.entry, fields.BURSTINESS) > 3
                or read_field(term.entry, fields.QUOTE_RATE) > 1
                or _is_name_like(codes, start, end, characters)
            )
            has_varied_context = (
                term.content_count
                and max(term.same_before_count, term.same_after_count) < term.count
            )
            is_candidate = (
                is_label
                or has_varied_context
                or term.quoted_count > 0
                or (is_likely and (is_repeated or is_early))
            )
        if is_candidate:
            candidates[candidate_count] = term_index
            candidate_count += 1
    return candidates[:candidate_count]


@jit_in_place
def _is_numbered_name(text: SegmentedText, terms: Records, term_index: int) -> bool:
    """Return whether a noun and its serial number form a name: 小米14, 嫦娥五号, 地铁三号线.

    In 核电站二号机组 they do not, because the number modifies the next word.
    """
    codes, _, words, word_indices, _, _ = text
    term = terms[term_index]
    last_code = codes[term.end - 1]
    if last_code != _NUMBER_SIGN:
        return bool(last_code > _MAX_ASCII or term.entry)
    noun = terms[get_term_index(words[word_indices[term.start]], term_index)]
    is_known_name = term.entry > 0 and read_idf(noun.entry) >= _COMMON_IDF
    return bool(is_known_name or words[word_indices[term.end - 1] + 1].tag >= pos.VERB)


@jit_in_place
def _is_name_like(codes: Codes, start: int, end: int, characters: Ints) -> bool:
    """Return whether `codes[start:end]` is typical of a transliterated or a Chinese name."""
    is_foreign, is_chinese = end - start > 2, end - start < 4
    for offset in range(start, end):
        code = min(codes[offset], MAX_CODE)
        column = GIVEN_NAME if offset > start else SURNAME
        is_foreign &= characters[code, FOREIGN_NAME] > _FOREIGN_NAME_THRESHOLD
        is_chinese &= characters[code, column] > _CHINESE_NAME_THRESHOLD
    return is_foreign or is_chinese
