"""Building the perfect hash table from difficult keys."""

import numpy as np
import pytest

from newsbayes.numeric.hash_table import HashTable

# A key of a real term. Under every seed, it reaches only the first few slots of a table.
CONSTRAINED_KEY = 0x31EC84E530612A6B ^ 0x31EC84E5


@pytest.mark.parametrize("seed", range(8))
def test_key_that_reaches_few_slots_is_stored(seed):
    keys = np.random.default_rng(seed).integers(2**64, size=1000, dtype=np.uint64)
    keys[0] = CONSTRAINED_KEY
    table = HashTable.build(keys, np.arange(len(keys), dtype=np.uint32))
    assert table.get(keys, -1).tolist() == list(range(len(keys)))


def test_duplicate_keys_are_rejected():
    with pytest.raises(ValueError, match="distinct"):
        HashTable.build(np.array([7, 9, 7], np.uint64), np.arange(3, dtype=np.uint32))
