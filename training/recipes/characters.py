"""Build the normalizer's character tables: `python -m newsbayes.training.recipes.characters`.

The tables are shipped, not computed at start, so that every Python version normalizes text alike.
Raise `normalization.VERSION` whenever they change.
"""

import sys
import unicodedata
from pathlib import Path

import numpy as np
from opencc import OpenCC

from newsbayes import text

_TRADITIONAL = OpenCC("t2s")
_VARIANTS = [OpenCC("tw2t"), OpenCC("hk2t")]
# Letters and marks by category that print as nothing: fillers and variation selectors.
_BLANK_NAMES = ("FILLER", "VARIATION SELECTOR", "COMBINING GRAPHEME JOINER")
_LINE_BREAKS = "\n\r\v\f\x85\u2028\u2029"
_APOSTROPHES = "’ʼ"
# Also Simplified characters. The normalizer resolves these from their context.
_AMBIGUOUS = "著乾"
# Traditional variants that OpenCC converts only inside listed phrases, or not at all.
_MORE_VARIANTS = dict(zip("甦揹暱甯伕妳牠瞭", "苏背昵宁夫你它了", strict=True))


def is_han(char: str) -> bool:
    """Return whether `char` is a Han character."""
    return unicodedata.name(char, "").startswith("CJK UNIFIED") or char == "〇"


def simplify_character(char: str) -> str:
    """Return the Simplified form of the Han character `char`."""
    if char in _AMBIGUOUS:
        return char
    if char in _MORE_VARIANTS:
        return _MORE_VARIANTS[char]
    # A regional variant (裡, 祕) is known to OpenCC only by way of the standard form (裏, 秘).
    # Characters of GB 2312 are Simplified already, whatever they mean in a region.
    in_gb2312 = bool(char.encode("gb2312", "ignore"))
    forms = [char] if in_gb2312 else [char, *(variant.convert(char) for variant in _VARIANTS)]
    for form in forms:
        if (simplified := _TRADITIONAL.convert(form)) != char:
            return str(_TRADITIONAL.convert(simplified))
    return char


def normalize_character(char: str) -> str:
    """Return the normalized form of `char`, or NUL if it is invisible."""
    if char.isspace():
        return "\n" if char in _LINE_BREAKS else " "
    name = unicodedata.name(char, "")
    is_accent = "\u0300" <= char <= "\u036f"
    is_control = unicodedata.category(char) in {"Cc", "Cf", "Cs"}
    if is_control or is_accent or any(blank in name for blank in _BLANK_NAMES):
        return "\0"
    if char in _APOSTROPHES:
        return "'"
    if len(plain := unicodedata.normalize("NFKC", char)) == 1:
        char = plain
    if is_han(char):
        return simplify_character(char)
    letter, *marks = list(unicodedata.normalize("NFD", char.lower()))
    return letter if all("\u0300" <= mark <= "\u036f" for mark in marks) else char


def classify_character(char: str) -> int:
    """Return the kind constant of `text.characters`, which needs this table to be imported."""
    if char.isspace():
        return 1
    if is_han(char):
        return 2
    return 3 if char.isalnum() or unicodedata.category(char) == "Sc" else 0


def main() -> None:
    """Write the tables to `characters.npz` in the `text` package."""
    chars = [chr(code) for code in range(sys.maxunicode + 1)]
    np.savez_compressed(
        Path(text.__file__).with_name("characters.npz"),
        # Mostly zeros, so it compresses to almost nothing.
        change=np.array(
            [ord(normalize_character(char)) ^ ord(char) for char in chars], dtype=np.uint32
        ),
        kind=np.array([classify_character(char) for char in chars], dtype=np.uint8),
    )


if __name__ == "__main__":
    main()
