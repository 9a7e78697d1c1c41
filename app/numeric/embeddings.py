"""Word vectors, quantized to one byte per dimension, and text embeddings computed from them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from newsbayes.numeric.arrays import Arrays, Floats, Ints, Keys, as_read_only
from newsbayes.numeric.hash_table import ABSENT, HashTable, look_up_into
from newsbayes.numeric.jit import jit, jit_reordered, prefetch


class WordVectors(NamedTuple):
    """A table of word vectors. A word's vector is its row multiplied by its scale.

    The norm is about 1, and lower for a word that says little about a text's subject.
    """

    words: HashTable  # maps a word's key to its row index
    rows: NDArray[np.int8]  # shape (word_count, dimension_count)
    scales: Floats  # shape (word_count,)

    def exclude_words(self, keys: Keys) -> WordVectors:
        """Return a copy in which the words in `keys` have zero vectors."""
        is_known, rows = self.words.find(keys)
        scales = self.scales.copy()
        scales[rows[is_known]] = 0
        return self._replace(scales=as_read_only(scales))

    def to_arrays(self) -> Arrays:
        """Return the arrays under the names that a model directory stores."""
        arrays = {"vector_rows": self.rows, "vector_scales": self.scales}
        return arrays | self.words.to_arrays("vector_words")

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> WordVectors:
        """Build the table from the result of `to_arrays`."""
        words = HashTable.from_arrays("vector_words", arrays)
        return cls(words, arrays["vector_rows"], arrays["vector_scales"])


@jit
def embed_words(vectors: WordVectors, keys: Keys, counts: Ints) -> tuple[Floats, float]:
    """Return a text's embedding, of shape (dimension_count,), and its normalizing divisor.

    `keys` holds the text's distinct words and `counts` their frequencies. The divisor is
    sqrt(1 + norm ** 2), so a text with few known words has an embedding of small norm.
    """
    embedding = np.empty(vectors.rows.shape[1], np.float32)
    return embedding, embed_into(vectors, keys, counts, np.empty(len(keys), np.int64), embedding)


@jit_reordered
def embed_into(
    vectors: WordVectors, keys: Keys, counts: Ints, rows: Ints, embedding: Floats
) -> float:
    """Like `embed_words`, but write to `embedding`. `rows` is scratch space as long as `keys`."""
    look_up_into(vectors.words, keys, ABSENT, rows)
    for word in range(len(keys)):
        prefetch(vectors.rows, rows[word])
        prefetch(vectors.scales, rows[word])
    for dimension in range(len(embedding)):
        embedding[dimension] = 0
    for word in range(len(keys)):
        if rows[word] != ABSENT:
            weight = np.float32((1 + np.log(counts[word])) * vectors.scales[rows[word]])
            cells = vectors.rows[rows[word]]
            for dimension in range(len(embedding)):
                embedding[dimension] += weight * np.float32(cells[dimension])
    sum_of_squares = 1.0
    for dimension in range(len(embedding)):
        sum_of_squares += float(embedding[dimension] * embedding[dimension])
    divisor = np.sqrt(sum_of_squares)
    for dimension in range(len(embedding)):
        embedding[dimension] *= np.float32(1 / divisor)
    return float(divisor)
