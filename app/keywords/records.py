"""Types for NumPy structured arrays, whose fields compiled code accesses as attributes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Record = Any  # one element of a structured array
Records = NDArray[Any]


def make_feature_dtype(*names: str) -> np.dtype[np.void]:
    """Return a structured dtype with one float32 field per name."""
    return np.dtype([(name, np.float32) for name in names])


def list_feature_names(dtype: np.dtype[Any], prefix: str = "") -> list[str]:
    """Return the dotted names of a nested dtype's fields, such as `first.term.idf`, in order."""
    if not dtype.names:
        return [prefix.removesuffix(".")]
    return [
        name
        for field in dtype.names
        for name in list_feature_names(dtype[field], f"{prefix}{field}.")
    ]
