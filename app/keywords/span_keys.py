"""The key of any span of a text in constant time. It equals the result of `hash_span`."""

import numpy as np

from newsbayes.numeric.arrays import Codes, Keys
from newsbayes.numeric.jit import jit_in_place
from newsbayes.text.hashing import BASE

_MAX_EXPONENT = 64
_POWERS = BASE ** np.arange(_MAX_EXPONENT + 1, dtype=np.uint64)


@jit_in_place
def fill_suffix_keys(codes: Codes, suffix_keys: Keys) -> None:
    """Set `suffix_keys[i]` to the key of `codes[i:]`, for each `i` up to `len(codes)` inclusive."""
    suffix_keys[len(codes)] = key = np.uint64(0)
    for offset in range(len(codes) - 1, -1, -1):
        suffix_keys[offset] = key = (key + np.uint64(codes[offset])) * BASE


@jit_in_place
def compute_span_key(suffix_keys: Keys, start: int, end: int) -> np.uint64:
    """Return the key of `codes[start:end]`, as the difference of two suffixes' keys."""
    tail, length = suffix_keys[end], end - start
    while length > _MAX_EXPONENT:
        tail, length = tail * _POWERS[_MAX_EXPONENT], length - _MAX_EXPONENT
    return np.uint64(suffix_keys[start] - tail * _POWERS[length])
