"""The second pass over a corpus: vectorize its texts into shuffled blocks that fit in memory."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from newsbayes.classify.weighting import Vector, Vectorizer
from newsbayes.io.spool import Spool
from newsbayes.numeric.arrays import Floats, Ints
from newsbayes.training.data.counting import CountedTexts

# Sizes are numbers of nonzero matrix entries.
_BLOCK_SIZE = 2_000_000
_MAX_SIZE_IN_MEMORY = 4_000_000
_EMBEDDING_SIZE = 64  # the approximate memory of one embedding, in entries
_SHUFFLE_MULTIPLIER = np.uint64(0xD6E8FEB86659FD93)


class Block(NamedTuple):
    """The feature vectors of some of a corpus's texts."""

    rows: Ints  # each text's index in the corpus
    terms: csr_array  # shape (text_count, term_count)
    embeddings: Floats  # shape (text_count, dimension_count); no columns without word vectors


type Blocks = Iterable[Block]  # may be iterated any number of times


def make_blocks(counted: CountedTexts, vectorizer: Vectorizer) -> Blocks:
    """Vectorize every text, in a pseudorandom order that depends only on the texts' contents."""
    order = np.argsort(counted.fingerprints * _SHUFFLE_MULTIPLIER, kind="stable")
    size = counted.entry_count + _EMBEDDING_SIZE * len(counted)
    blocks: list[Block] | Spool[Block] = [] if size < _MAX_SIZE_IN_MEMORY else Spool()
    for rows in np.array_split(order, min(math.ceil(size / _BLOCK_SIZE), len(order))):
        vectors = [vectorizer.vectorize_counts(*counted[row]) for row in rows.tolist()]
        embeddings = np.array([vector.embedding for vector in vectors])
        blocks.append(Block(rows, stack_terms(vectors, len(vectorizer.idf)), embeddings))
    return blocks


def stack_terms(vectors: Sequence[Vector], term_count: int) -> csr_array:
    """Return the term weights of `vectors`, of shape (len(vectors), term_count)."""
    if not vectors:
        return csr_array((0, term_count))
    columns, values, _, _ = zip(*vectors, strict=True)
    offsets = np.cumsum([0, *map(len, columns)], dtype=np.int32)
    entries = np.concatenate(values), np.concatenate(columns, dtype=np.int32), offsets
    return csr_array(entries, shape=(len(vectors), term_count))
