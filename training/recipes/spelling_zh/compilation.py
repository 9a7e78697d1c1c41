"""Compiling the recipe's own loops."""

from collections.abc import Callable
from typing import Any, cast

from numba import njit


def jit_uncached[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` without the disk cache, which misses changes to the speller's loops.

    `fastmath` lets sums be reordered, which makes dot products several times faster.
    """
    return cast(Function, njit(function, fastmath=True))
