"""Scoring of keyword candidates with the relevance and wholeness MLPs."""

from math import exp
from typing import NamedTuple

import numpy as np

from newsbayes.errors import ModelError
from newsbayes.keywords.features import CANDIDATE_FEATURES, RankerInput, extract_features
from newsbayes.keywords.frequencies import CorpusFrequencies
from newsbayes.keywords.lexicon import KeywordLexicon
from newsbayes.keywords.neighbor_features import NEIGHBOR_FEATURES, append_neighbor_features
from newsbayes.keywords.records import Records
from newsbayes.keywords.selection import RANKED_DTYPE, find_top_indices
from newsbayes.keywords.terms import find_terms
from newsbayes.keywords.text_features import TEXT_FEATURES
from newsbayes.keywords.words import SegmentedBatch, SegmentedText, slice_text
from newsbayes.numeric.arrays import Arrays, Floats, Ints
from newsbayes.numeric.embeddings import WordVectors
from newsbayes.numeric.hash_table import HashTable
from newsbayes.numeric.jit import jit, jit_inline
from newsbayes.numeric.mlp import MLP, compute_log_odds
from newsbayes.storage.model_directory import SavedModel, load_bundled_vectors

_RELEVANCE_FEATURES = CANDIDATE_FEATURES + TEXT_FEATURES
_WHOLENESS_FEATURES = CANDIDATE_FEATURES + NEIGHBOR_FEATURES
_MAX_PREDICTED_WHOLENESS = 1 - 1e-9  # exactly 1 is reserved for names


class KeywordRankers(NamedTuple):
    """The two MLPs that score a candidate, and the preprocessing of their text features."""

    relevance: MLP  # the log-odds that an editor would choose the candidate
    wholeness: MLP  # the log-odds that it is a complete term, not a fragment or accidental n-gram
    components: Floats  # shape (dimension_count, COMPONENT_COUNT): projects a text's embedding
    limits: Floats  # shape (2, len(TEXT_FEATURES)): the range to which each feature is clipped

    def to_arrays(self) -> Arrays:
        """Return the arrays under the names that a model directory stores."""
        return {
            **self.relevance.to_arrays("relevance", _RELEVANCE_FEATURES),
            **self.wholeness.to_arrays("wholeness", _WHOLENESS_FEATURES),
            "subject_axes": self.components,
            "text_limits": self.limits,
        }

    @classmethod
    def from_saved(cls, saved: SavedModel) -> KeywordRankers:
        """Load the rankers. Raise ModelError if they need other word vectors or features."""
        if saved.manifest.get("vectors") != get_vectors_checksum():
            raise ModelError(
                f"{saved.directory} was fitted with other word vectors than this newsbayes has. "
                "Build the model again with this version."
            )
        arrays = saved.arrays
        return cls(
            MLP.from_arrays("relevance", arrays, _RELEVANCE_FEATURES),
            MLP.from_arrays("wholeness", arrays, _WHOLENESS_FEATURES),
            arrays["subject_axes"],
            arrays["text_limits"],
        )


def get_vectors_checksum() -> str:
    """Return the checksum of the bundled word vectors, which a keyword model's manifest records."""
    return str(load_bundled_vectors().manifest["files"]["vector_rows.npy"])


@jit
def rank_batch(
    lexicon: KeywordLexicon,
    vectors: WordVectors,
    frequencies: CorpusFrequencies,
    rankers: KeywordRankers,
    kinds: Ints,
    batch: SegmentedBatch,
    top_k: int,
) -> Records:
    """Return each text's most relevant candidates as RANKED_DTYPE records.

    They are ordered by text, and then by descending score. `kinds` is CHARACTER_KINDS.
    """
    # Selection removes fragments, so more than `top_k` candidates are ranked.
    limit = 3 * max(top_k, 5) + 3
    ranked, count = np.empty(0, RANKED_DTYPE), 0
    for index in range(len(batch.title_ends)):
        text = slice_text(batch, index)
        terms = find_terms(text, kinds)
        features = extract_features(text, terms, lexicon, vectors, frequencies, top_k)
        row_count = min(limit, len(features.candidates))
        if count + row_count > len(ranked):
            previous, ranked = ranked, np.empty(2 * (count + row_count), RANKED_DTYPE)
            for row in range(count):
                ranked[row] = previous[row]
        _rank_candidates(
            text, index, features, rankers, lexicon.terms, ranked[count : count + row_count]
        )
        count += row_count
    return ranked[:count]


@jit_inline
def _rank_candidates(
    text: SegmentedText,
    text_index: int,
    features: RankerInput,
    rankers: KeywordRankers,
    term_table: HashTable,
    ranked: Records,
) -> None:
    """Fill `ranked` with the most relevant candidates of one text, by descending score."""
    terms, candidates, (numeric, categories), genre, embedding = features
    text_features = _transform_text_features(rankers, genre, embedding)
    relevance_mlp = bind_last_features(rankers.relevance, text_features)
    relevance = compute_log_odds(relevance_mlp, numeric, categories)
    top_rows = find_top_indices(relevance, len(ranked))
    numeric, categories = append_neighbor_features(text, features, term_table, top_rows)
    # Binding no features gives both MLPs one Numba type, so `compute_log_odds` compiles once.
    wholeness_mlp = bind_last_features(rankers.wholeness, text_features[:0])
    wholeness = compute_log_odds(wholeness_mlp, numeric, categories)
    for rank in range(len(top_rows)):
        term, row = terms[candidates[top_rows[rank]]], ranked[rank]
        row.text_index, row.start, row.end, row.count = text_index, term.start, term.end, term.count
        row.score = 1 / (1 + exp(-relevance[top_rows[rank]]))
        predicted_wholeness = _MAX_PREDICTED_WHOLENESS / (1 + exp(-wholeness[rank]))
        row.wholeness = 1.0 if term.is_name else predicted_wholeness


@jit
def bind_last_features(mlp: MLP, values: Floats) -> MLP:
    """Return `mlp` with its last `len(values)` inputs fixed to `values`, as part of the bias."""
    free_count = len(mlp.weights) - len(values)
    bias = np.empty(len(mlp.bias), np.float32)
    for unit in range(len(bias)):
        bias[unit] = mlp.bias[unit]
    for feature, value in enumerate(values):
        for unit in range(len(bias)):
            bias[unit] += value * mlp.weights[free_count + feature, unit]
    return MLP(mlp.weights[:free_count], mlp.embeddings, bias, mlp.output)


@jit
def _transform_text_features(rankers: KeywordRankers, genre: Floats, embedding: Floats) -> Floats:
    """Return TEXT_FEATURES: `genre` and the projected `embedding`, clipped to the fitted range."""
    values = np.empty(rankers.limits.shape[1], np.float32)
    for feature in range(len(values)):
        value = genre[feature] if feature < len(genre) else 0.0
        if feature >= len(genre):
            for dimension in range(len(embedding)):
                value += embedding[dimension] * rankers.components[dimension, feature - len(genre)]
        values[feature] = min(max(value, rankers.limits[0, feature]), rankers.limits[1, feature])
    return values
