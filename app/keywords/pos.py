"""Part-of-speech (POS) tags: jieba's, extended with tags for keyword extraction.

A tag's value is its index in `TAG_NAMES`, and models store those values. Tags are ordered from the
least to the most restricted use in a keyword, so that `tag < SERIAL` tests for a content word.
"""

TAG_NAMES = (
    *("unknown", "n", "nr", "ns", "nt", "nz", "vn", "j", "l", "i", "latin", "surname", "suffix"),
    *("v", "a", "b", "d", "f", "t", "other"),
    "serial",  # never starts a keyword: the 14 of 小米14, the 五号 of 嫦娥五号
    *("function", "numeral"),  # only inside a known name, such as 饿了么 or 一带一路
    "space",  # only next to a Latin word
    "verbatim",  # a work's title or a user word, which never combines with another word
    *("stop", "de", "quantity", "quote", "list_comma", "colon", "punctuation"),  # in no keyword
)
UNKNOWN, NOUN, PERSON, PROPER_NOUN, LATIN, SUFFIX, VERB, SERIAL = map(
    TAG_NAMES.index, ["unknown", "n", "nr", "nz", "latin", "suffix", "v", "serial"]
)
FUNCTION, NUMERAL, SPACE, VERBATIM, STOP, QUANTITY, QUOTE, PUNCTUATION = map(
    TAG_NAMES.index,
    ["function", "numeral", "space", "verbatim", "stop", "quantity", "quote", "punctuation"],
)
