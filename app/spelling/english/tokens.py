"""Tokenization of a passage into a table with one row per word."""

import numpy as np

from newsbayes.numeric.arrays import Ints
from newsbayes.numeric.hash_table import HashTable
from newsbayes.numeric.jit import jit
from newsbayes.spelling.english.prior import NO_WORD, look_up_word

# The columns of the token table.
START, END = 0, 1  # the span in the passage
LETTER_OFFSET = 2  # the start in the array of lowercase letters
PREVIOUS_ID, WORD_ID, NEXT_ID = 3, 4, 5
JOINED_ID = 6  # the id of the previous token concatenated with this one
RARE_ENTRY = 7  # the value in the rare-word table, if WORD_ID is NO_WORD
CASE = 8
IS_TERM = 9  # 1 in Chinese text, code or a compound; 0 in English prose
# The values of CASE. A capitalized word is SENTENCE_INITIAL or, elsewhere in a sentence, TITLE.
LOWER, SENTENCE_INITIAL, TITLE, UPPER, MIXED = range(5)

_APOSTROPHE, _SPACE, _DOT, _S, _LOWERCASE_BIT = b"' .s "
_IS_LETTER = np.array([chr(code).isalpha() for code in range(128)])
_IS_CONNECTOR = np.array([chr(code) in "-_@#$%&/\\=+~^|0123456789" for code in range(128)])
# "?" is omitted because it replaces every non-ASCII character.
_ENDS_CLAUSE = np.array([chr(code) in ".,;:!" for code in range(128)])
_PRECEDES_SENTENCE = np.array([chr(code) in '.!?:"' for code in range(128)])


@jit
def tokenize_passage(
    text: Ints, is_prose: bool, common: HashTable, rare: HashTable, full_stop_id: int
) -> tuple[Ints, Ints]:
    """Return the token table, of shape (words, 10), and the words' concatenated lowercase letters.

    `text` is ASCII, padded with two spaces at each end.
    """
    tokens = np.empty((len(text) // 2, IS_TERM + 1), np.int64)
    letters = np.empty(len(text), np.uint8)
    count = letter_count = end = 0
    starts_sentence = True
    while end < len(text):
        start, offset, capital_count = end, letter_count, 0
        while _IS_LETTER[text[end + (text[end] == _APOSTROPHE and end > start)]]:
            letters[letter_count] = text[end] | _LOWERCASE_BIT
            capital_count += letters[letter_count] != text[end]
            letter_count, end = letter_count + 1, end + 1
        if end == start:
            starts_sentence, end = starts_sentence or _PRECEDES_SENTENCE[text[end]], end + 1
            continue
        word_id, stem_end = look_up_word(common, letters, offset, letter_count), end
        if word_id == NO_WORD and text[end - 2] == _APOSTROPHE and text[end - 1] == _S:
            stem_end, letter_count = end - 2, letter_count - 2  # check a possessive by its stem
            word_id = look_up_word(common, letters, offset, letter_count)
        case = LOWER if capital_count == 0 else MIXED
        if capital_count == 1 and letters[offset] != text[start]:
            case = SENTENCE_INITIAL if starts_sentence else TITLE
        elif capital_count and 2 * capital_count > end - start + 2:
            case = UPPER
        previous_id, joined_id = full_stop_id if text[start - 2] == _DOT else NO_WORD, NO_WORD
        if count and tokens[count - 1, END] == start - 1 and text[start - 1] == _SPACE:
            previous_id, tokens[count - 1, NEXT_ID] = tokens[count - 1, WORD_ID], word_id
            previous_offset = tokens[count - 1, LETTER_OFFSET]
            joined_id = look_up_word(common, letters, previous_offset, letter_count)
        is_term = not is_prose or _IS_CONNECTOR[text[start - 1]] or _IS_CONNECTOR[text[end]]
        token = (
            start,
            stem_end,
            offset,
            previous_id,
            word_id,
            full_stop_id if _ENDS_CLAUSE[text[stem_end]] else NO_WORD,
            joined_id,
            0 if word_id else look_up_word(rare, letters, offset, letter_count),
            case,
            1 if is_term else 0,
        )
        for column in range(IS_TERM + 1):
            tokens[count, column] = token[column]
        count, starts_sentence = count + 1, False
    return tokens[:count], letters
