"""Converting a text's term counts to the weights of a model's columns."""

from typing import Literal, NamedTuple, get_args

import numpy as np

from newsbayes.numeric.arrays import Floats, Ints, Keys
from newsbayes.numeric.embeddings import WordVectors, embed_words
from newsbayes.numeric.hash_table import ABSENT, HashTable, look_up_into
from newsbayes.numeric.jit import jit_in_place, prefetch

Weighting = Literal["tfidf", "counts", "binary"]
WEIGHTINGS = get_args(Weighting)
_TFIDF, _COUNTS, _BINARY = range(3)
_SUBLINEAR_COUNTS = 1 + np.log(np.arange(64).clip(1))  # a lookup is faster than a logarithm


class Vector(NamedTuple):
    """One text as a sparse vector of term weights, with its embedding."""

    columns: Ints
    values: Floats
    mass: float  # the sum of `values`
    embedding: Floats  # empty for a model without word vectors


class Vectorizer(NamedTuple):
    """A fitted vocabulary, with the weighting of its terms."""

    vocabulary: HashTable  # maps a term's key to its column
    idf: Floats  # shape (column_count,)
    weighting: int  # an index of WEIGHTINGS
    word_vectors: WordVectors | None

    def vectorize_counts(self, keys: Keys, counts: Ints) -> Vector:
        """Return the vector of a text with the distinct terms `keys` and their `counts`."""
        columns, values = np.empty(len(keys), np.int64), np.empty(len(keys), np.float32)
        size, mass = weight_terms(keys, counts, *self[:3], columns, values)
        vectors = self.word_vectors
        embedding = embed_words(vectors, keys, counts)[0] if vectors else values[:0]
        return Vector(columns[:size], values[:size], mass, embedding)


@jit_in_place
def weight_terms(
    keys: Keys,
    counts: Ints,
    vocabulary: HashTable,
    idf: Floats,
    weighting: int,
    columns: Ints,
    values: Floats,
) -> tuple[int, float]:
    """Write the known terms' `columns` and `values`, and return their number and their sum.

    TF-IDF is sublinear, and normalized to an L2 norm of 1.
    """
    look_up_into(vocabulary, keys, ABSENT, columns)
    size, sum_of_squares = 0, 0.0
    for term in range(len(keys)):
        column = columns[term]
        prefetch(idf, column)
        columns[size], values[size] = column, 1 if weighting == _BINARY else counts[term]
        size += column != ABSENT
    if weighting == _TFIDF:
        for cell in range(size):
            count = int(values[cell])
            is_tabulated = count < len(_SUBLINEAR_COUNTS)
            frequency = _SUBLINEAR_COUNTS[count] if is_tabulated else 1 + np.log(count)
            values[cell] = value = frequency * idf[columns[cell]]
            sum_of_squares += value * value
    norm, mass = np.sqrt(sum_of_squares) if weighting == _TFIDF else 1.0, 0.0
    for cell in range(size):
        values[cell] /= norm
        mass += values[cell]
    return size, mass
