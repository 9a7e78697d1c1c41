"""Detection of the spans that may be English, and of tokens that are only part of a word."""

import re
from collections.abc import Container, Iterator

from newsbayes.spelling.english.prior import MAX_WORD_LENGTH
from newsbayes.spelling.findings import HIDDEN

_HAN = "\u3001-\u9fff\uff01-\uff1f"
_HAN_CHARACTER = re.compile(f"[{_HAN}]")
_PASSAGE = re.compile(f"[^\r\n{_HAN}]+")
_WORD = re.compile("[A-Za-z](?:[a-z]|[A-Z]{5})")  # not A股, 5G or GDP
_LOWER_CASE_TERM = re.compile("(?<![A-Za-z])[a-z]{5}")  # other terms in Chinese may be brands
_MIN_PROSE_SPACES = 3
_CODE = re.compile(r"[{}=]|\);")

# Accented Latin, Greek and Cyrillic letters, combining marks, ligatures, and undecodable bytes.
_NON_ASCII_LETTERS = r"\u00c0-\u052f\u1ab0-\u1aff\u1d00-\u1eff\ua720-\ua7ff\ufb00-\ufb06\ufffd"
_UNICODE_HYPHEN = re.compile(r"[\u2010-\u2012\u2212\ufe63\uff0d](?<=[A-Za-z].)(?=[A-Za-z])")
# An apostrophe that the tokenizer does not keep inside its word: "doesn´t", "qu'à", "café's".
_APOSTROPHE_SUFFIX = rf"[‘´`′][a-z]|['’][{_NON_ASCII_LETTERS}]"
_APOSTROPHE_PREFIX = rf"[A-Za-z][‘´`′]|[{_NON_ASCII_LETTERS}]['’]"
_ENTITY = "&#?[0-9A-Za-z]{1,31};"
# Letters, digits, and the symbols that occur in code and addresses.
_IDENTIFIER_CHARACTER = rf"[0-9A-Za-z_@#$%&/\\=+~^|{_NON_ASCII_LETTERS}]"
# A separator inside one word: an end-of-line hyphen, even if the lines were joined afterwards, or
# invisible or hidden characters.
_WORD_BREAK = rf"(?:[-‐‑\xad]\s{{1,12}}|[\xad\u200b-\u200d\u2060{HIDDEN}]{{1,40}})"
_CODE_SUFFIX = re.compile(
    rf"(?:-[A-Za-z]++){{0,4}}+[-.:]?(?![A-Za-z]){_IDENTIFIER_CHARACTER}|[.:]{_IDENTIFIER_CHARACTER}|::|\(\S"
)
_BROKEN_WORD_SUFFIX = re.compile(rf"{_WORD_BREAK}[A-Za-z]|{_APOSTROPHE_SUFFIX}")
_FRAGMENT_PREFIX = re.compile(
    rf"(?:{_IDENTIFIER_CHARACTER}:?|(?<!\.)\.|::|(?<![A-Za-z])-|[A-Za-z]{_WORD_BREAK}"
    rf"|{_APOSTROPHE_PREFIX}|{_ENTITY})\Z"
)
_PREVIOUS_LINE_END = re.compile(r"([A-Za-z]+)[ \r]{0,2}\n\Z")
_NEXT_LINE_START = re.compile(rf"[ \r]{{0,2}}\n([a-z]{{1,{MAX_WORD_LENGTH}}})")
_CLITICS = ("'d", "'ll", "'re", "'ve", "'m")  # these attach to any word
_BETWEEN_WORDS = re.compile("(?<=[A-Za-z,] )[A-Za-z]++[,.]? [A-Za-z]")


def normalize_hyphens(text: str) -> str:
    """Replace each Unicode hyphen between two letters with "-", which preserves offsets."""
    return text if text.isascii() else _UNICODE_HYPHEN.sub("-", text)


def has_latin_word(text: str) -> bool:
    """Return whether `text` has a word that may be English. If not, it has no passage."""
    return _WORD.search(text) is not None


def find_passages(text: str) -> Iterator[tuple[int, int, bool]]:
    """Yield (start, end, is_prose) for each line, or part of a line between Chinese characters."""
    for passage in _PASSAGE.finditer(text):
        start, end = passage.span()
        if not _WORD.search(text, start, end):
            continue
        if passage[0].strip().count(" ") >= _MIN_PROSE_SPACES or not (
            _HAN_CHARACTER.match(text, end) or (start and _HAN_CHARACTER.match(text, start - 1))
        ):
            yield start, end, not _CODE.search(text, start, end)
        elif _LOWER_CASE_TERM.search(text, start, end):
            yield start, end, False


def is_fragment(text: str, start: int, end: int, words: Container[str]) -> bool:
    """Return whether `text[start:end]` is part of code, of an address, or of a broken word."""
    if _BETWEEN_WORDS.match(text, start):  # fast path for the common case
        return False
    original, window_start = text[start:end].lower().replace("’", "'"), max(start - 42, 0)
    head, tail = (
        _PREVIOUS_LINE_END.search(text, window_start, start),
        _NEXT_LINE_START.match(text, end),
    )
    return bool(
        original.endswith(_CLITICS)
        or _CODE_SUFFIX.match(text, end)
        or _BROKEN_WORD_SUFFIX.match(text, end)
        or _FRAGMENT_PREFIX.search(text, window_start, start)
        or (head and head[1].lower() + original in words)
        or (tail and original + tail[1] in words)
    )
