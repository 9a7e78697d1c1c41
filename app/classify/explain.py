"""Attributing a classification to the words of the text."""

from dataclasses import dataclass

import numpy as np

from newsbayes.classify.head import compute_log_odds
from newsbayes.classify.model import ClassifierModel
from newsbayes.classify.terms import allocate_occurrences, find_terms, find_words
from newsbayes.numeric.arrays import Floats, Ints
from newsbayes.numeric.embeddings import embed_words
from newsbayes.text.batch import PreparedBatch
from newsbayes.text.characters import CHARACTER_KINDS
from newsbayes.text.hashing import hash_spans
from newsbayes.text.tokens import END, START, TEXT, TokenBatch

_MAX_WORDS = 10


@dataclass(slots=True)
class Evidence:
    """A word that spoke for the label.

    `weight` is what it added to the label's log-odds against the average class. `spans` are its
    places in `text`, as [start, end) in code points; a word of the title alone has none.
    """

    term: str
    weight: float
    spans: list[tuple[int, int]]


def find_evidence(
    model: ClassifierModel, batch: PreparedBatch, span: Ints, label: str | None
) -> list[Evidence]:
    """Return the words of `span` that add most to the log-odds of `label`, strongest first.

    Each word is located throughout its text, also outside `span`. The list is empty if `label` is
    not one of the model's classes.
    """
    if label not in model.classes:
        return []
    text, tokens = span.item(TEXT), model.terms.get_tokens(batch)
    text_start, text_end = tokens.offsets[text : text + 2]
    tokens.segment(tokens.find_leads(None, np.array([text])))
    codes = tokens.codes[text_start:text_end]
    support = np.zeros(len(codes) + 1)
    support[span[START] - text_start + 1 : span[END] - text_start + 1] = _attribute_to_characters(
        model, tokens, span, model.classes.index(label)
    )
    support = support.cumsum()

    starts, ends = np.empty((2, len(codes)), np.int64)
    word_count = find_words(codes, tokens.is_edge[text_start:], CHARACTER_KINDS, starts, ends)
    starts, ends = starts[:word_count], ends[:word_count]
    _, words = np.unique(hash_spans(codes, starts, ends), return_inverse=True)
    weights = np.bincount(words, support[ends] - support[starts]).round(4)

    alignment = batch.get_alignment(model.terms.features.normaliser)
    aligned, origins = (
        alignment[text],
        tokens.origins[text_start:text_end] - alignment.offsets[text],
    )
    starts, ends = origins[starts], origins[ends - 1] + 1
    evidence = []
    for word in np.argsort(-weights, kind="stable")[: min(_MAX_WORDS, (weights > 0).sum())]:
        occurrences = list(zip(starts[words == word], ends[words == word], strict=True))
        source_spans = (aligned.to_source_span(*occurrence) for occurrence in occurrences)
        spans = batch.documents[text].to_text_spans(source_spans)
        term = aligned.get_source_text(*occurrences[0])
        evidence.append(Evidence(term, float(weights[word]), spans))
    return evidence


def _attribute_to_characters(
    model: ClassifierModel, tokens: TokenBatch, span: Ints, label: int
) -> Floats:
    """Return what each character of `span` adds to the log-odds of `label`.

    A term's contribution is divided equally among its characters, so character n-grams, which mean
    little to a reader, are credited to the words that they overlap.
    """
    [(keys, counts)] = model.terms.count_terms(tokens, span[None])
    vector, head = model.vectorizer.vectorize_counts(keys, counts), model.head
    # The head is linear, so each score contributes to the label's log-odds by a constant factor.
    contrast = np.eye(len(model.classes))[label] - (0 if head.multi_label else 1 / len(head.bias))
    jacobian = np.empty(head.mixing.shape)
    for unit_scores, row in zip(np.eye(len(jacobian)), jacobian, strict=True):
        compute_log_odds(head, unit_scores, np.zeros(len(head.bias)), vector.mass, row)
    by_column = model.scorer.weights[vector.columns] @ (jacobian @ contrast) * model.scorer.unit
    by_term = np.zeros(len(keys))
    if model.regression and (vectors := model.vectorizer.word_vectors):
        linear, factors = model.regression.terms, head.regression_weight * contrast
        by_column += linear.weights[vector.columns] @ factors * linear.unit
        has_vector, rows = vectors.words.find(keys)
        word_weights = has_vector * (1 + np.log(counts)) / embed_words(vectors, keys, counts)[1]
        projections = vectors.rows[rows] @ (model.regression.embedding @ factors)
        by_term = word_weights * vectors.scales[rows] * projections
    by_term[model.vectorizer.vocabulary.find(keys)[0]] += vector.values * by_column

    codes, rules = tokens.codes[span[START] : span[END]], model.terms.rules
    occurrences = allocate_occurrences(span[None], rules)
    _, size = find_terms(codes, tokens.is_edge[span[START] :], rules, occurrences)
    occurrence_keys, starts, ends = (array[:size] for array in occurrences[:3])
    _, terms, frequencies = np.unique(occurrence_keys, return_inverse=True, return_counts=True)
    shares = (by_term[keys.argsort()] / frequencies)[terms] / (ends - starts)
    steps = np.bincount(starts, shares, len(codes) + 1) - np.bincount(ends, shares, len(codes) + 1)
    by_seed = model.seeds.attribute_to_characters(codes, contrast) if model.seeds else 0
    return steps.cumsum()[:-1] + by_seed
