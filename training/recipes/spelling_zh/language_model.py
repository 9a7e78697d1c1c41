"""Counting, smoothing and pruning the character language model."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from newsbayes.numeric.arrays import Floats, Ints, Keys, as_read_only, find_run_boundaries
from newsbayes.numeric.hash_table import HashTable
from newsbayes.spelling.chinese.language_model import (
    CODE_POINT_COUNT,
    COST_SCALE,
    ORDER,
    SYMBOL_BITS,
    LanguageModel,
)
from newsbayes.text.characters import to_codes
from newsbayes.text.hashing import BASE

MAX_NGRAMS = (1_200_000, 2_700_000, 3_450_000)  # together, 31 MB
_DISCOUNT = 0.9
_MAX_SYMBOLS = 7000


class NgramLevel(NamedTuple):
    """The kept n-grams of one length."""

    packed: Keys  # ascending
    counts: Ints
    probabilities: Floats


def fit_language_model(text: str) -> LanguageModel:
    """Fit by absolute discounting, because Kneser-Ney's lower orders suit only light pruning."""
    symbols = _assign_symbols(text)
    stream = symbols.astype(np.uint16).take(to_codes(text), mode="clip")
    counts = np.bincount(stream, minlength=symbols.max() + 1) + 1
    levels = [NgramLevel(np.arange(len(counts), dtype=np.uint64), counts, counts / counts.sum())]
    backoffs = []
    packed = stream.astype(np.uint64)
    for n, max_count in enumerate(MAX_NGRAMS, 1):
        packed = packed[:-1] << np.uint64(SYMBOL_BITS) | stream[n:]
        level, backoff = _build_next_level(levels[-1], np.sort(packed), n, max_count)
        levels.append(level)
        backoffs.append(backoff)
    tables = []
    for n, level in enumerate(levels[1:], 2):
        values = to_cost(level.probabilities)
        if n < ORDER:
            values = np.column_stack([values, to_cost(backoffs[n - 1])]).view("<u2").ravel()
        tables.append(HashTable.build(level.packed * BASE + BASE, values))
    unigrams = np.log([levels[0].probabilities, backoffs[0]]).astype(np.float32)
    return LanguageModel.from_tables(as_read_only(symbols), as_read_only(unigrams), tables)


def _build_next_level(
    shorter: NgramLevel, sorted_ngrams: Keys, n: int, max_count: int
) -> tuple[NgramLevel, Floats]:
    """Return the pruned n-grams one longer than `shorter`, and the backoffs of `shorter`."""
    edges = find_run_boundaries(sorted_ngrams)
    packed, counts = sorted_ngrams[edges[:-1]], np.diff(edges)
    contexts = shorter.packed.searchsorted(packed >> np.uint64(SYMBOL_BITS)).clip(
        max=len(shorter.packed) - 1
    )
    has_context = shorter.packed[contexts] == packed >> np.uint64(SYMBOL_BITS)
    continuation_counts = np.bincount(contexts[has_context], minlength=len(shorter.packed))
    is_candidate = has_context & (counts > 1)
    packed, counts, contexts = packed[is_candidate], counts[is_candidate], contexts[is_candidate]

    suffixes = packed & np.uint64((1 << SYMBOL_BITS * n) - 1)
    suffix_indices = shorter.packed.searchsorted(suffixes).clip(max=len(shorter.packed) - 1)
    lower = shorter.probabilities[suffix_indices]
    interpolated_mass = _DISCOUNT * continuation_counts[contexts] * lower
    probabilities = (counts - _DISCOUNT + interpolated_mass) / shorter.counts[contexts]
    # Roughly the log-likelihood that the corpus would lose without the n-gram.
    importance = (
        counts
        * np.log1p((counts - _DISCOUNT) / interpolated_mass)
        * (shorter.packed[suffix_indices] == suffixes)
    )
    kept = np.sort(
        np.argsort(-importance, kind="stable")[: min(max_count, np.count_nonzero(importance))]
    )

    kept_mass, lower_kept_mass = (
        np.bincount(contexts[kept], values[kept], len(shorter.packed))
        for values in (probabilities, lower)
    )
    backoff = np.maximum(1 - kept_mass, 1e-6) / np.maximum(1 - lower_kept_mass, 1e-6)
    return NgramLevel(packed[kept], counts[kept], probabilities[kept]), backoff


def _assign_symbols(text: str) -> Ints:
    """Return the symbol of each code point, numbered by decreasing frequency in `text`."""
    counts = np.bincount(
        np.minimum(to_codes(text), CODE_POINT_COUNT - 1), minlength=CODE_POINT_COUNT
    )
    counts[-1] = 0
    frequent_codes = np.argsort(-counts, kind="stable")[
        : min(_MAX_SYMBOLS, np.count_nonzero(counts))
    ]
    symbols = np.zeros(CODE_POINT_COUNT, dtype=np.uint16)
    symbols[frequent_codes] = np.arange(1, len(frequent_codes) + 1)
    for equivalents in ("0123456789", "abcdefghijklmnopqrstuvwxyz", "\n ", '"“”「」'):
        symbols[to_codes(equivalents)] = symbols[ord(equivalents[0])]
    return symbols


def to_cost(probabilities: Floats) -> NDArray[np.unsignedinteger[Any]]:
    """Quantize `probabilities` to byte costs."""
    return np.asarray(
        np.clip(np.round(-COST_SCALE * np.log(probabilities)), 0, 255), dtype=np.uint8
    )
