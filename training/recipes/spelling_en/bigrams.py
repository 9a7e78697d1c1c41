"""The bigram model: counts from books, interpolated with a smoothed model of speech and news.

The book counts cover only the most frequent bigrams. PocketSphinx's language model has ten times as
many, and includes contractions and sentence boundaries.
"""

from typing import NamedTuple

import numpy as np
import pocketsphinx

from newsbayes.numeric.arrays import Floats, Ints
from newsbayes.spelling.english.prior import FULL_STOP, Bigrams

# PocketSphinx cannot enumerate bigrams. Query those whose frequency ranks multiply to at most this.
_MAX_RANK_PRODUCT = 8_000_000
_UNKNOWN_LOG_PROBABILITY = -100  # out-of-vocabulary words score below this
_WRITTEN_WEIGHT = 0.5
_MIN_PMI_GAIN = 0.8


class BigramList(NamedTuple):
    """Parallel arrays of first word ids, second word ids and PMIs."""

    firsts: Ints
    seconds: Ints
    pmis: Floats


def mix_bigrams(words: list[str], frequencies: Floats, written: BigramList) -> Bigrams:
    """Interpolate `written` with the spoken bigrams. `words` is in descending frequency order."""
    spoken, backoffs = _read_spoken_bigrams(words, frequencies)
    spoken_keys, written_keys = (
        spoken.firsts << 16 | spoken.seconds,
        written.firsts << 16 | written.seconds,
    )
    indices = spoken_keys.searchsorted(written_keys).clip(max=len(spoken_keys) - 1)
    unlisted = backoffs[written.firsts, 0] + backoffs[written.seconds, 1]
    spoken_pmis = np.where(spoken_keys[indices] == written_keys, spoken.pmis[indices], unlisted)
    ratios = _WRITTEN_WEIGHT * np.exp(written.pmis) + (1 - _WRITTEN_WEIGHT) * np.exp(spoken_pmis)
    mixed = written._replace(pmis=np.log(ratios))
    firsts, seconds, pmis = BigramList._make(map(np.concatenate, zip(mixed, spoken, strict=True)))
    # Prune the spoken bigrams whose PMI is close to the back-off estimate.
    keep_mask = abs(pmis - backoffs[firsts, 0] - backoffs[seconds, 1]) > _MIN_PMI_GAIN
    keep_mask[: len(mixed.pmis)] = True
    return Bigrams.from_pairs(firsts[keep_mask], seconds[keep_mask], pmis[keep_mask], backoffs)


def _read_spoken_bigrams(words: list[str], frequencies: Floats) -> tuple[BigramList, Floats]:
    """Return PocketSphinx's bigrams in ascending id order, and back-offs of shape (words, 2)."""
    log_math = pocketsphinx.LogMath()
    path = pocketsphinx.get_model_path("en-us/en-us.lm.bin")
    model, unit = (
        pocketsphinx.NGramModel(pocketsphinx.Config(), log_math, path),
        log_math.log_to_ln(1),
    )
    targets = ["</s>" if word == FULL_STOP else word for word in words]
    unigrams = unit * np.array([model.prob([word]) for word in targets])
    known = np.flatnonzero(unigrams > _UNKNOWN_LOG_PROBABILITY)
    targets = [targets[word_id] for word_id in known]
    backoffs, rows = np.zeros((len(words), 2)), []
    for rank, first in enumerate(known, 1):
        history = "<s>" if words[first] == FULL_STOP else words[first]
        queries = targets[: _MAX_RANK_PRODUCT // rank]
        log_probabilities = unit * np.array([model.prob([word, history]) for word in queries])
        # Most words never follow `history`, so the modal gain is its back-off weight.
        gains = (log_probabilities - unigrams[known[: len(queries)]]).round(2)
        values, counts = np.unique(gains, return_counts=True)
        backoffs[first, 0] = values[counts.argmax()]
        observed = np.flatnonzero(abs(gains - backoffs[first, 0]) > 0.015)
        rows.append((np.full(len(observed), first), known[observed], log_probabilities[observed]))
    firsts, seconds, conditionals = map(np.concatenate, zip(*rows, strict=True))
    # P(second) is summed over all first words, since the model's unigrams are only for backing off.
    excess = np.exp(conditionals) - np.exp(backoffs[firsts, 0] + unigrams[seconds])
    backed_off = np.exp(unigrams) * (frequencies @ np.exp(backoffs[:, 0]))
    observed_mass = np.bincount(seconds, frequencies[firsts] * excess, len(words))
    marginals = (observed_mass + backed_off) / frequencies.sum()
    backoffs[known, 1] = unigrams[known] - np.log(marginals[known])
    return BigramList(firsts, seconds, conditionals - np.log(marginals[seconds])), backoffs
