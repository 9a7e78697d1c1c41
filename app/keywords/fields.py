"""The bit fields of the integer entries in a `KeywordLexicon`. They are part of the model format.

An absent key has the entry 0, so all of its fields are 0.
"""

from newsbayes.numeric.jit import jit_in_place

BitField = tuple[int, int]  # the offset of the lowest bit, and the width in bits

# Fields of `KeywordLexicon.words`.
POS_TAG, IN_DICTIONARY = (0, 5), (5, 1)

# Fields of `KeywordLexicon.terms`. All but the first are fractions of the texts with the term.
COMMONNESS = (0, 8)  # (MAX_IDF - IDF) * IDF_SCALE
TITLE_RATE = (8, 4)  # it is in the title, given that it is in the body
BURSTINESS = (12, 4)  # it occurs more than once
FREE_BEFORE, FREE_AFTER = (16, 3), (19, 3)  # it is next to punctuation or a stop word
BOUND_BEFORE, BOUND_AFTER = (22, 3), (25, 3)  # it has the same adjacent character in another text
QUOTE_RATE = (28, 2)  # it is in quotation marks
HEADLINE_RATE = (30, 2)  # it is in the title
MIN_IDF, MAX_IDF, IDF_SCALE = 0.05, 12.0, 20

# Fields of `KeywordLexicon.labels`. Each is LOG_COUNT_SCALE * log(1 + a number of labeled texts).
POSITIVE_COUNT = (0, 6)  # the term occurs in the text and is one of its keywords
NEGATIVE_COUNT = (6, 6)  # it occurs in the text and is not a keyword
KEYWORD_COUNT = (12, 6)  # it is a keyword, whether or not it occurs in the text
FIRST_WORD_COUNT, LAST_WORD_COUNT = (18, 6), (24, 6)  # it starts or ends a multi-word keyword
LOG_COUNT_SCALE = 8


@jit_in_place
def read_field(entry: int, field: BitField) -> int:
    """Return the value of one bit field of `entry`."""
    offset, width = field
    return (entry >> offset) & ((1 << width) - 1)


@jit_in_place
def read_idf(entry: int) -> float:
    """Return the inverse document frequency in an entry of `KeywordLexicon.terms`."""
    return max(MAX_IDF - read_field(entry, COMMONNESS) / IDF_SCALE, MIN_IDF)
