"""The record type of a candidate edit, and the window of text around an edit."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from newsbayes.numeric.arrays import Codes, Floats
from newsbayes.numeric.jit import jit_in_place
from newsbayes.spelling.chinese.language_model import HISTORY_LENGTH, ScoredText

# The columns that `fill_ngram_features` writes, as the model stores them. `log` is a log
# probability, and `order` is the length of the longest known n-gram.
NGRAM_FEATURES = (
    *("log", "next_log", "second_log", "third_log"),
    *("order", "next_order", "second_order", "third_order"),
)
ERROR_TYPES = ("character", "usage", "homophone", "missing", "extra", "doubled", "swapped")
CHARACTER, USAGE, HOMOPHONE, MISSING, EXTRA, DOUBLED, SWAPPED = range(len(ERROR_TYPES))
EDIT = np.dtype(
    [
        ("start", "i8"),
        ("end", "i8"),
        ("replacement", "i8"),  # encoded by `pack_text`
        ("error_type", "i8"),
        ("attested", "i8"),  # encoded like `CharacterChannel.attested`
        ("log_likelihood", "f8"),  # log P(original | replacement)
        ("usage", "f8"),  # the log-odds from confusion_sets.py
        ("odds", "f8"),  # log P(replacement) + log_likelihood - log P(original)
        ("ngram_features", "f4", len(NGRAM_FEATURES)),  # of the replacement
    ],
    align=True,
)
Edits = NDArray[Any]
MAX_EDIT_LENGTH = 4
MARGIN = 7  # the characters on each side of an edit that its window holds
WINDOW_LENGTH = 2 * MARGIN + MAX_EDIT_LENGTH


@jit_in_place
def fill_ngram_features(text: ScoredText, start: int, end: int, row: Floats) -> None:
    """Write the `NGRAM_FEATURES` of the span `start:end` and the characters after it to `row`."""
    _, log_probabilities, orders = text
    total, order_column = 0.0, HISTORY_LENGTH + 1
    for offset in range(start, end):
        total += log_probabilities[offset]
    # For an empty span, this order is the preceding character's, within the span's history.
    row[0], row[order_column] = total, min(orders[end - 1], HISTORY_LENGTH + end - start)
    for offset in range(HISTORY_LENGTH):
        row[1 + offset] = log_probabilities[end + offset]
        row[order_column + 1 + offset] = orders[end + offset]


@jit_in_place
def fill_window(
    codes: Codes, start: int, end: int, replacement: int, margin: int, window: Codes
) -> int:
    """Fill `window` with `replacement` and `margin` characters on each side. Return its length."""
    length = get_packed_length(replacement)
    for offset in range(margin):
        window[offset] = codes[start - margin + offset]
        window[margin + length + offset] = codes[end + offset]
    for offset in range(length):
        window[margin + offset] = replacement >> 16 * offset & 0xFFFF
    return 2 * margin + length


@jit_in_place
def get_packed_length(packed: int) -> int:
    """Return the number of characters in a result of `pack_text`."""
    length = 0
    while length < MAX_EDIT_LENGTH and packed >> 16 * length:
        length += 1
    return length


def pack_text(text: str) -> int:
    """Encode up to four 16-bit characters as an integer, with the first in the lowest bits."""
    return int.from_bytes(text.encode("utf-16-le").ljust(8, b"\0"), "little", signed=True)


def unpack_text(packed: int) -> str:
    """Decode a result of `pack_text`."""
    return packed.to_bytes(8, "little", signed=True).decode("utf-16-le").rstrip("\0")
