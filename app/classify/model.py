"""A fitted classifier as plain arrays, and the compiled loop that scores a batch with it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from newsbayes.classify.early_exit import EarlyExitPolicy, Predictions
from newsbayes.classify.features import TermFinder
from newsbayes.classify.head import Head, compute_probabilities
from newsbayes.classify.naive_bayes import Linear, compute_scores
from newsbayes.classify.seeds import SeedWeights
from newsbayes.classify.terms import (
    FIRST_TERM,
    TERM_COUNT,
    WORD_COUNT,
    TermCounts,
    TermRules,
    allocate_counts,
    allocate_occurrences,
    count_span,
)
from newsbayes.classify.weighting import Vectorizer, weight_terms
from newsbayes.numeric.arrays import Codes, Floats, Ints, Keys, Mask
from newsbayes.numeric.embeddings import WordVectors, embed_into
from newsbayes.numeric.hash_table import HashTable
from newsbayes.numeric.jit import bind_signature, jit, jit_in_place, jit_reordered, prefetch
from newsbayes.text.batch import PreparedBatch
from newsbayes.text.tokens import END, START, TEXT


class Regression(NamedTuple):
    """A logistic regression over the terms and the embedding, which learns from few texts."""

    terms: Linear
    embedding: Floats  # shape (dimension_count, class_count)


@dataclass(frozen=True, kw_only=True)
class ClassifierModel:
    """The parts of a classifier, in the order in which a text passes through them."""

    classes: tuple[str, ...]
    terms: TermFinder
    vectorizer: Vectorizer
    scorer: Linear  # each row and the intercept are centered on zero
    regression: Regression | None
    head: Head
    seeds: SeedWeights | None = None
    early_exit: EarlyExitPolicy = field(default_factory=EarlyExitPolicy)

    def predict_spans(self, batch: PreparedBatch, spans: Ints) -> Predictions:
        """Score each of `spans` as if it were a whole text, in one compiled call.

        `spans` has at most one span for each text of `batch`. If a model with the same features has
        just scored a span, its term counts and its embedding are reused.
        """
        tokens = self.terms.get_tokens(batch)
        self.terms.segment_spans(tokens, spans)
        if (features := batch.shared.get(self._feature_key)) is None:
            features = batch.shared[self._feature_key] = self._allocate_features(tokens.offsets)
        probabilities = np.empty((len(spans), len(self.classes)))
        has_known_terms = np.empty(len(spans), bool)
        self._score_spans(
            tokens.codes, tokens.is_edge, spans, *features, probabilities, has_known_terms
        )
        predictions = Predictions(spans, probabilities, has_known_terms)
        if self.seeds:
            return self.seeds.adjust_predictions(predictions, tokens.codes, self.head.multi_label)
        return predictions

    @cached_property
    def _feature_key(self) -> object:
        """Equal for models whose terms and embeddings are equal."""
        vectors = self.regression and self.vectorizer.word_vectors
        return self.terms, vectors and vectors.scales.ctypes.data

    @cached_property
    def _allocate_features(self) -> Callable[[Ints], tuple[Any, ...]]:
        vectors = self.vectorizer.word_vectors
        arguments = self.terms.rules, vectors.rows.shape[1] if vectors else 0
        offsets = np.empty(0, np.int64)
        return partial(bind_signature(_allocate_features, *arguments, offsets), *arguments)

    @cached_property
    def _score_spans(self) -> Callable[..., None]:
        # Numba vectorizes a dot product well only along contiguous memory.
        regression = self.regression and self.regression._replace(
            embedding=np.ascontiguousarray(self.regression.embedding.T, np.float32)
        )
        parameters = self.terms.rules, *self.vectorizer, self.scorer, regression, self.head
        inputs = np.empty(0, np.uint32), np.empty(0, bool), np.empty((0, 3), np.int64)
        features = self._allocate_features(np.zeros(1, np.int64))
        outputs = np.empty((0, 0)), np.empty(0, bool)
        overload = bind_signature(_score_spans, *parameters, *inputs, *features, *outputs)
        return partial(overload, *parameters)


def predict_texts(model: ClassifierModel, batch: PreparedBatch) -> Predictions:
    """Return a prediction for each text of `batch`, reading as far as the model's policy says."""
    return model.early_exit.predict_texts(
        model.terms.get_tokens(batch), partial(model.predict_spans, batch), model.head.multi_label
    )


@jit
def _allocate_features(rules: TermRules, dimension_count: int, offsets: Ints) -> tuple[Any, ...]:
    """Return the fields of a TermCounts, and each text's embedding and its divisor."""
    rows, keys, counts = allocate_counts(offsets, rules)
    embeddings = np.empty((len(rows), dimension_count), np.float32)
    return rows, keys, counts, embeddings, np.empty(len(rows))


@jit
def _score_spans(
    rules: TermRules,
    vocabulary: HashTable,
    idf: Floats,
    weighting: int,
    word_vectors: WordVectors | None,
    scorer: Linear,
    regression: Regression | None,
    head: Head,
    codes: Codes,
    is_edge: Mask,
    spans: Ints,
    rows: Ints,
    all_keys: Keys,
    all_counts: Ints,
    embeddings: Floats,
    divisors: Floats,
    probabilities: Floats,
    has_known_terms: Mask,
) -> None:
    """Fill `probabilities` and `has_known_terms`, and update the features of the spans' texts."""
    occurrences, term_counts = (
        allocate_occurrences(spans, rules),
        TermCounts(rows, all_keys, all_counts),
    )
    columns = np.empty(len(occurrences.keys), np.int64)
    values = np.empty(len(columns), np.float32)
    scores, regression_scores = np.empty(len(scorer.intercept)), np.zeros(len(head.bias))
    for index in range(len(spans)):
        text = spans[index, TEXT]
        is_counted = (
            rows[text, START] == spans[index, START] and rows[text, END] == spans[index, END]
        )
        if not is_counted:
            count_span(codes, is_edge, spans[index], rules, occurrences, term_counts)
        first = rows[text, FIRST_TERM]
        keys, counts = all_keys[first : first + rows[text, TERM_COUNT]], all_counts[first:]
        size, mass = weight_terms(keys, counts, vocabulary, idf, weighting, columns, values)
        has_known_terms[index] = mass > 0
        _prefetch_rows(scorer.weights, columns[:size])
        if regression is not None and word_vectors is not None:
            _prefetch_rows(regression.terms.weights, columns[:size])
            if not is_counted:
                words, word_rows = keys[: rows[text, WORD_COUNT]], occurrences.starts
                divisors[text] = embed_into(
                    word_vectors, words, counts, word_rows, embeddings[text]
                )
            has_known_terms[index] |= divisors[text] > 1
            compute_scores(columns[:size], values, regression.terms, regression_scores)
            _add_dot_products(regression.embedding, embeddings[text], regression_scores)
        compute_scores(columns[:size], values, scorer, scores)
        if has_known_terms[index]:
            compute_probabilities(head, scores, regression_scores, mass, probabilities[index])
        else:
            for label in range(len(head.priors)):
                probabilities[index, label] = head.priors[label]


@jit_in_place
def _prefetch_rows(matrix: Floats, rows: Ints) -> None:
    for row in rows:
        prefetch(matrix, row)


@jit_reordered
def _add_dot_products(matrix: Floats, vector: Floats, out: Floats) -> None:
    """Add `matrix @ vector` to `out`."""
    for row in range(len(out)):
        total, weights = np.float32(0), matrix[row]
        for column in range(len(vector)):
            total += weights[column] * vector[column]
        out[row] += total
