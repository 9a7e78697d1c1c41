"""Conversion between strings and code point arrays, and per-character lookup tables."""

import codecs
from pathlib import Path

import numpy as np

from newsbayes.numeric.arrays import Codes

# The values of CHARACTER_KINDS. ALPHANUMERIC covers every other script's letters and
# digits, and currency signs.
OTHER, SPACE, HAN, ALPHANUMERIC = range(4)
_CODE = np.dtype("<u4")

with np.load(Path(__file__).with_name("characters.npz")) as _tables:
    CHARACTER_KINDS = _tables["kind"]
    # Each code point's normalized form, or 0 if it is invisible.
    NORMALIZED_CODES: Codes = _tables["change"] ^ np.arange(len(CHARACTER_KINDS), dtype=np.uint32)


def to_codes(text: str) -> Codes:
    """Return the code points of `text` as a read-only array."""
    return np.frombuffer(codecs.utf_32_le_encode(text, "surrogatepass")[0], _CODE)


def to_text(codes: Codes) -> str:
    """Return the string with the code points `codes`."""
    return codecs.utf_32_le_decode(codes.data)[0]
