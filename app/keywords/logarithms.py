"""Logarithms of small integers from a table, because each candidate's features need a dozen."""

from math import inf, log

import numpy as np

from newsbayes.numeric.jit import jit_in_place

_LOGARITHMS = np.array([-inf, *map(log, range(1, 512))])


@jit_in_place
def log_integer(value: int) -> float:
    """Return the natural logarithm of the positive integer `value`."""
    return float(_LOGARITHMS[value]) if value < len(_LOGARITHMS) else log(value)
