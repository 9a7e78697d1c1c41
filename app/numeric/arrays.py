"""Array types, and the few NumPy idioms that several engines share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.uint32]  # Unicode code points
Keys = NDArray[np.uint64]  # 64-bit hashes of terms
Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Spans = tuple[Ints, Ints]  # start offsets and end offsets
Arrays = dict[str, NDArray[Any]]  # a model's arrays, by name


def as_read_only[Array: NDArray[Any]](array: Array) -> Array:
    """Return a read-only view of `array`.

    A loaded model's arrays are read-only, and Numba compiles another overload for writable ones.
    """
    view = array.view()
    view.flags.writeable = False
    return view


def find_run_boundaries(sorted_values: NDArray[Any]) -> Ints:
    """Return the start index of each run of equal values, followed by `len(sorted_values)`."""
    is_boundary = np.empty(len(sorted_values) + 1, dtype=bool)
    is_boundary[0] = is_boundary[-1] = True
    np.not_equal(sorted_values[1:], sorted_values[:-1], out=is_boundary[1:-1])
    return is_boundary.nonzero()[0]


def softmax(scores: Floats) -> Floats:
    """Convert log-scores to probabilities along the last axis, without importing SciPy."""
    probabilities: Floats = np.exp(scores - np.maximum.reduce(scores, axis=-1, keepdims=True))
    probabilities /= np.add.reduce(probabilities, axis=-1, keepdims=True)
    return probabilities
