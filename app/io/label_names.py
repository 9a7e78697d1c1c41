"""Cleaning and comparing single class names, as they occur in label cells."""

import re
import unicodedata
from functools import lru_cache

from newsbayes.text.names import normalize_name
from newsbayes.text.normalization import align_prose

# What databases, pandas and spreadsheets export for a missing value. None, NA and N/A are omitted,
# because people also use them as class names.
_NULL_MARKER = re.compile(
    r"null|\(null\)|nan|\\n|<na>|#n/a|#name\?|#(?:ref|value|num|null|div/0)!", re.IGNORECASE
)
_INTEGRAL_FLOAT = re.compile(r"(-?\d+)\.0+")
_BRACKETED_NAME = re.compile(r"[\[［【〖]([^\[\]［］【】〖〗]*)[\]］】〗]")
_JOINERS = "\u200c\u200d"  # format characters that change how emoji and some scripts are drawn


def remove_invisible(text: str) -> str:
    """Return `text` without padding and format characters, such as U+200B."""
    if not text.isprintable():
        text = "".join(
            char for char in text if char in _JOINERS or unicodedata.category(char) != "Cf"
        )
    return text.strip()


def clean_label(name: str) -> str:
    """Return `name` without invisible characters, square brackets or an integer's `.0`.

    A null marker, such as `NULL`, gives an empty string.
    """
    name = remove_invisible(name)
    for pattern in (_BRACKETED_NAME, _INTEGRAL_FLOAT):
        if match := pattern.fullmatch(name):
            name = match[1].strip()
    return "" if _NULL_MARKER.fullmatch(name) else name


@lru_cache(maxsize=2048)
def make_label_key(name: str) -> str:
    """Return a key that ignores case, width, accents, script and what `clean_label` removes."""
    name = clean_label(name) or name
    return normalize_name(align_prose(name).text or name)
