"""Assignment of texts to cross-validation folds."""

import numpy as np

from newsbayes.numeric.arrays import Ints, Keys

FOLD_COUNT = 5
NEVER_HELD_OUT = -1
MIN_CLASS_SIZE = 3  # the distinct texts that a class needs for any of them to be held out


def assign_folds(fingerprints: Keys, strata: Ints) -> Ints:
    """Return each text's fold, stratified by `strata`. All arrays have shape (text_count,).

    Texts with equal fingerprints share a fold. A stratum's texts are assigned round-robin in
    fingerprint order, which is pseudorandom and independent of the order of the corpus.
    A text whose stratum is NEVER_HELD_OUT gets a fold only as a duplicate of an earlier text.
    """
    _, first_rows, groups = np.unique(fingerprints, return_index=True, return_inverse=True)
    group_strata, assigned_count = strata[first_rows], 0
    group_folds = np.full(len(first_rows), NEVER_HELD_OUT)
    for stratum in np.unique(group_strata[group_strata != NEVER_HELD_OUT]):
        members = (group_strata == stratum).nonzero()[0]
        if len(members) >= MIN_CLASS_SIZE:
            group_folds[members] = (assigned_count + np.arange(len(members))) % FOLD_COUNT
            assigned_count += len(members)
    return np.asarray(group_folds[groups])
