"""A read-only hash table in two flat arrays.

It is a perfect hash of the "hash and displace" kind. A key picks a bucket, the bucket's seed sends
the key to a slot of its own, and the slot holds the value under the key's fingerprint. So a lookup
reads two cells, with no probing and nothing to build at start.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from newsbayes.numeric.arrays import Ints, Keys, Mask, as_read_only
from newsbayes.numeric.jit import jit, jit_in_place, prefetch

ABSENT = -1
_KEYS_PER_BUCKET = 2.5
_LOAD_FACTOR = 0.9
_SEED_COUNT = 1 << 16
_MAX_BUILD_ATTEMPTS = 100
_SEED_STEP = np.uint64(0xD6E8FEB86659FD93)
_HALF_WIDTH = np.uint64(32)


class HashTable(NamedTuple):
    """Maps 64-bit keys to unsigned integers.

    Half of a slot is fingerprint and half is value. So with values of 8, 16 or 32 bits, one
    absent key in 2**8, 2**16 or 2**32 is a false positive.
    """

    seeds: NDArray[np.uint16]
    slots: NDArray[np.unsignedinteger[Any]]

    @classmethod
    def build(cls, keys: Keys, values: NDArray[np.unsignedinteger[Any]]) -> HashTable:
        """Build a table that maps each of `keys`, which must be distinct, to its value."""
        seeds = np.zeros(int(len(keys) / _KEYS_PER_BUCKET) + 1, dtype=np.uint16)
        mixed_keys = keys ^ (keys >> _HALF_WIDTH)
        order = np.argsort(mixed_keys)
        sorted_keys = mixed_keys[order]
        if not np.diff(sorted_keys).all():
            raise ValueError("keys must be distinct")
        size = int(len(keys) / _LOAD_FACTOR) + 16
        # A rare key reaches only a few slots under all seeds. In a larger table they may be free.
        for _ in range(_MAX_BUILD_ATTEMPTS):
            with suppress(ValueError):
                key_slots = _assign_slots(sorted_keys, seeds, size)
                break
            size += size // 50 + 1
        else:
            raise ValueError(f"no perfect hash of {len(keys)} keys fits in {size} slots")
        slots = np.zeros(size, dtype=f"u{2 * values.itemsize}")
        cells = mixed_keys.astype(slots.dtype) << 8 * values.itemsize | values
        slots[key_slots] = cells[order]
        return cls(as_read_only(seeds), as_read_only(slots))

    def find(self, keys: Keys) -> tuple[Mask, Ints]:
        """Return a presence mask and the values, shaped like `keys`. Absent keys give ABSENT."""
        values = self.get(keys, ABSENT)
        return values != ABSENT, values

    def get(self, keys: Keys, default: int = 0) -> Ints:
        """Return the values, shaped like `keys`, with `default` for absent keys."""
        return look_up_all(self, as_read_only(keys.ravel()), default).reshape(keys.shape)

    def to_arrays(self, name: str) -> dict[str, NDArray[Any]]:
        """Return the two arrays, with `name` as the prefix of their names."""
        return {f"{name}_seeds": self.seeds, f"{name}_slots": self.slots}

    @classmethod
    def from_arrays(cls, name: str, arrays: Mapping[str, NDArray[Any]]) -> HashTable:
        """Build the table from the result of `to_arrays(name)`."""
        return cls(arrays[f"{name}_seeds"], arrays[f"{name}_slots"])


@jit_in_place
def look_up(table: HashTable, key: np.uint64) -> int:
    """Return the value of `key`, or ABSENT."""
    return _read_value(table, _find_slot(table, key), key)


@jit
def look_up_all(table: HashTable, keys: Keys, default: int) -> Ints:
    """Return the value of each key, or `default`."""
    values = np.empty(len(keys), dtype=np.int64)
    look_up_into(table, keys, default, values)
    return values


@jit_in_place
def look_up_into(table: HashTable, keys: Keys, default: int, values: Ints) -> None:
    """Write each key's value, or `default`, to `values`. Prefetching overlaps the cache misses."""
    for index in range(len(keys)):
        values[index] = _find_slot(table, keys[index])
        prefetch(table.slots, values[index])
    for index in range(len(keys)):
        value = _read_value(table, values[index], keys[index])
        values[index] = default if value == ABSENT else value


@jit_in_place
def _find_slot(table: HashTable, key: np.uint64) -> np.uint64:
    mixed_key = key ^ (key >> _HALF_WIDTH)  # a polynomial hash leaves its low bits weak
    return _compute_slot(
        mixed_key, table.seeds[_scale_hash(mixed_key, len(table.seeds))], len(table.slots)
    )


@jit_in_place
def _read_value(table: HashTable, slot: np.uint64, key: np.uint64) -> int:
    cell, bits = np.uint64(table.slots[slot]), np.uint64(4 * table.slots.itemsize)
    low_half = (np.uint64(1) << bits) - np.uint64(1)
    is_present = cell >> bits == (key ^ (key >> _HALF_WIDTH)) & low_half
    return int(np.int64(cell & low_half)) if is_present else ABSENT


@jit
def _scale_hash(hashed: np.uint64, size: int) -> np.uint64:
    """Map hashes evenly onto range(size) by their high bits, which is faster than dividing."""
    return ((hashed >> _HALF_WIDTH) * np.uint64(size)) >> _HALF_WIDTH


@jit
def _compute_slot(mixed_key: np.uint64, seed: int, size: int) -> np.uint64:
    return _scale_hash(mixed_key * np.uint64(2 * np.int64(seed) + 1) * _SEED_STEP, size)


@jit
def _assign_slots(mixed_keys: Keys, seeds: NDArray[np.uint16], size: int) -> Ints:
    """Fill `seeds`, largest bucket first, and return the slot of each of the sorted keys."""
    bounds = np.zeros(len(seeds) + 1, dtype=np.int64)
    max_bucket_size = 0
    for key in mixed_keys:
        bounds[np.int64(_scale_hash(key, len(seeds))) + 1] += 1
    for bucket in range(len(seeds)):
        max_bucket_size = max(max_bucket_size, bounds[bucket + 1])
        bounds[bucket + 1] += bounds[bucket]
    key_slots, is_occupied = (
        np.empty(len(mixed_keys), dtype=np.int64),
        np.zeros(size, dtype=np.bool_),
    )
    for bucket_size in range(max_bucket_size, 0, -1):
        for bucket in range(len(seeds)):
            start, end = bounds[bucket], bounds[bucket + 1]
            if end - start == bucket_size:
                seeds[bucket] = _find_free_seed(
                    mixed_keys[start:end], key_slots[start:end], is_occupied
                )
    return key_slots


@jit
def _find_free_seed(mixed_keys: Keys, key_slots: Ints, is_occupied: Mask) -> int:
    """Return the first seed that sends one bucket's keys to free slots, and occupy those."""
    for seed in range(_SEED_COUNT):
        assigned_count = 0
        while assigned_count < len(mixed_keys):
            key_slots[assigned_count] = _compute_slot(
                mixed_keys[assigned_count], seed, len(is_occupied)
            )
            if is_occupied[key_slots[assigned_count]]:
                break
            is_occupied[key_slots[assigned_count]] = True
            assigned_count += 1
        if assigned_count == len(mixed_keys):
            return seed
        for index in range(assigned_count):
            is_occupied[key_slots[index]] = False
    raise ValueError("no seed sends the bucket to free slots")
