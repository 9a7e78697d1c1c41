"""A stratified sample of the unlabeled texts, which bounds the cost of training a watch list."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from newsbayes.classify.features import Features
from newsbayes.io.spool import Spool
from newsbayes.numeric.arrays import Floats
from newsbayes.training.corpus import Example
from newsbayes.training.data.seeds import Seeds, match_texts, normalize_texts

_MAX_TEXTS_PER_WORD = 300
_MAX_UNMATCHED_TEXTS = 5000
_MIN_REPRESENTATIVE_TEXTS, _MAX_MATCH_RATIO = 1000, 1.5


class PoolSample(NamedTuple):
    """Some of the unlabeled texts, and how many texts of the pool each one represents."""

    examples: list[Example]
    weights: Floats  # shape (len(examples),)
    is_redundant: bool = False  # the labeled texts represent the pool, so the sample is empty


def sample_pool(
    pool: Iterable[Example], labeled: Spool[Example], seeds: Seeds, features: Features
) -> PoolSample:
    """Sample the texts with each seed word, and those with none, as separate strata.

    A text with several seed words is in the stratum of the rarest one. If `labeled` is large and
    has about the pool's share of matches, it shows the priors itself, and guesses add only noise.
    """
    all_words = (word for words in seeds.values() for word in words)
    words = list(filter(None, normalize_texts(all_words, features)))
    spool = Spool[Example]()
    matches = match_texts(words, (example.text for example in spool.record_items(pool)), features)
    if len(matches) and len(labeled) >= _MIN_REPRESENTATIVE_TEXTS:
        labeled_matches = match_texts(words, (example.text for example in labeled), features)
        if labeled_matches.any(axis=1).mean() <= _MAX_MATCH_RATIO * matches.any(axis=1).mean():
            return PoolSample([], np.empty(0), is_redundant=True)
    by_rarity = matches[:, matches.sum(axis=0).argsort(kind="stable")]
    strata = np.column_stack([by_rarity, np.ones(len(matches), bool)]).argmax(axis=1)
    weights, rng = np.zeros(len(strata)), np.random.default_rng(0)
    for stratum in np.unique(strata):
        rows = (strata == stratum).nonzero()[0]
        limit = _MAX_UNMATCHED_TEXTS if stratum == len(words) else _MAX_TEXTS_PER_WORD
        weights[rng.permutation(rows)[:limit]] = max(len(rows) / limit, 1)
    rows = weights.nonzero()[0]
    return PoolSample([spool[row] for row in rows.tolist()], weights[rows])
