"""Migration of model directories that earlier releases built, possibly from a user's own text.

The vocabulary, frequencies and bigrams depend on that text and are kept. Arrays that the directory
lacks do not depend on it, and come from the bundled model.
"""

import numpy as np

from newsbayes.numeric.arrays import Arrays, Ints, as_read_only
from newsbayes.spelling.english.prior import (
    FULL_STOP,
    LOG_STEP,
    NO_WORD,
    Bigrams,
    build_word_arrays,
    unpack_strings,
)


def migrate_arrays(stored: Arrays, format_version: int, bundled: Arrays) -> Arrays:
    """Return the arrays `stored` in the current format, with any tables that they lack."""
    return _migrate_format_1(stored, bundled) if format_version == 1 else {**bundled, **stored}


def _migrate_format_1(old: Arrays, bundled: Arrays) -> Arrays:
    """Convert the format 1 arrays `old` to the current format."""
    words, spellings = [*unpack_strings(old["words"]), FULL_STOP], unpack_strings(bundled["words"])
    bundled_words = [spelling.lower() for spelling in spellings]
    to_bundled, from_bundled = (
        _map_word_ids(words, bundled_words),
        _map_word_ids(bundled_words, words),
    )
    log_frequencies = np.append(old["log_frequencies"], np.float32(0))

    confused_ids = from_bundled[bundled["rivals"][to_bundled]]
    log_frequency_change = log_frequencies - bundled["log_frequencies"][to_bundled]
    log_odds = (
        bundled["rival_log_odds"][to_bundled]
        + log_frequency_change[confused_ids]
        - log_frequency_change[:, None]
    )

    bundled_bigrams, pairs = (
        Bigrams.from_arrays(bundled),
        old["pairs"][:-1],  # the last is a sentinel
    )
    bigrams = Bigrams.from_pairs(
        np.append(pairs >> 16, from_bundled.repeat(np.diff(bundled_bigrams.edges))),
        np.append(pairs & 0xFFFF, from_bundled[bundled_bigrams.seconds]),
        np.append(old["pair_lifts"][:-1], LOG_STEP * bundled_bigrams.steps),
        bundled_bigrams.backoffs[to_bundled],
    )
    return {
        **bundled,
        **{name: old[name] for name in ("rare_seeds", "rare_slots", "trigrams")},
        **bigrams.to_arrays(),
        **build_word_arrays(
            [spellings[n] or word for n, word in zip(to_bundled, words, strict=True)]
        ),
        "log_frequencies": as_read_only(log_frequencies),
        "rivals": as_read_only(confused_ids),
        "rival_log_odds": np.where(confused_ids == NO_WORD, -np.inf, log_odds),
    }


def _map_word_ids(words: list[str], vocabulary: list[str]) -> Ints:
    """Return the index of each word in `vocabulary`, or NO_WORD if it is absent."""
    word_ids = {word: word_id for word_id, word in enumerate(vocabulary)}
    return np.array([word_ids.get(word, NO_WORD) for word in words], np.uint16)
