"""Fitting the relevance and wholeness rankers."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from scipy.special import expit

from newsbayes.keywords.features import (
    CANDIDATE_FEATURES,
    CATEGORY_COUNT,
    RankerInput,
    extract_features,
)
from newsbayes.keywords.frequencies import NO_FREQUENCIES
from newsbayes.keywords.lexicon import KeywordLexicon
from newsbayes.keywords.neighbor_features import append_neighbor_features
from newsbayes.keywords.ranking import KeywordRankers, bind_last_features
from newsbayes.keywords.text_features import COMPONENT_COUNT
from newsbayes.numeric.arrays import Floats
from newsbayes.numeric.embeddings import WordVectors
from newsbayes.numeric.hash_table import HashTable
from newsbayes.numeric.mlp import MLP, compute_log_odds
from newsbayes.training.fitting.mlp import fit_mlp
from newsbayes.training.recipes.keywords.labeled_texts import (
    FOLD_COUNT,
    HEADLINE_SOURCE,
    LabeledText,
    build_label_table,
)
from newsbayes.training.recipes.keywords.wholeness_labels import WholenessExample

KeywordExample = tuple[LabeledText, RankerInput]

# The sets of complete articles are small, and the most similar to what users send.
_SOURCE_WEIGHTS = {"portals": 5.0, "sohu2019": 2.5, "csl": 0.85, HEADLINE_SOURCE: 0.2}
_VARIANT_WEIGHTS = {"full": 1.0, "body": 0.6, "title": 0.3}
# For negative candidates that occur once in a body or are in a bare headline, the large majority.
_NEGATIVE_SAMPLING_RATE = 0.25
_WHOLENESS_OVERSAMPLING = 24
_KEYWORD_SAMPLING_RATE = 0.4  # the fraction of keywords added as positive wholeness examples


def extract_out_of_fold_features(
    texts: Sequence[LabeledText], lexicon: KeywordLexicon, vectors: WordVectors
) -> Iterator[KeywordExample]:
    """Yield each text's features, with label statistics from the other folds to avoid leakage."""
    for fold in range(FOLD_COUNT):
        labels = build_label_table([labeled for labeled in texts if labeled.fold != fold])
        fold_lexicon = lexicon._replace(labels=labels)
        for labeled in (labeled for labeled in texts if labeled.fold == fold):
            features = extract_features(
                labeled.text, labeled.terms, fold_lexicon, vectors, NO_FREQUENCIES, top_k=0
            )
            if len(features.candidates):
                yield labeled, features


def fit_rankers(
    examples: Sequence[KeywordExample],
    wholeness_examples: Sequence[WholenessExample],
    term_table: HashTable,
) -> KeywordRankers:
    """Fit the embedding's principal components, the text features' limits and both MLPs."""
    embeddings = np.array(
        [features.embedding for labeled, features in examples if labeled.variant == "full"]
    )
    _, eigenvectors = np.linalg.eigh(np.cov(embeddings.T))
    components = eigenvectors[:, ::-1][:, :COMPONENT_COUNT].astype(np.float32)
    text_features = np.array(
        [np.append(features.genre, features.embedding @ components) for _, features in examples]
    )
    limits = np.quantile(text_features, [0.005, 0.995], axis=0).astype(np.float32)
    relevance = _fit_relevance(examples, text_features.clip(*limits))
    wholeness = _fit_wholeness(examples, wholeness_examples, term_table)
    return KeywordRankers(relevance, wholeness, components, limits)


def _fit_relevance(examples: Sequence[KeywordExample], text_features: Floats) -> MLP:
    """Fit an ensemble that predicts keywords, and distill it into one small MLP."""
    rng, blocks = np.random.default_rng(0), []
    once_column, title_column = map(CANDIDATE_FEATURES.index, ["use.once", "term.in_title"])
    for (labeled, features), text_row in zip(examples, text_features, strict=True):
        numeric, categories = features.matrix
        targets = labeled.is_keyword[features.candidates]
        is_once_in_body = numeric[:, once_column] > numeric[:, title_column]
        is_sampled = (is_once_in_body | (labeled.variant == "title")) & ~targets
        is_kept = ~is_sampled | (rng.random(len(targets)) < _NEGATIVE_SAMPLING_RATE)
        weight = _SOURCE_WEIGHTS.get(labeled.source, 1.0) * _VARIANT_WEIGHTS[labeled.variant]
        weights = np.where(is_sampled, weight / _NEGATIVE_SAMPLING_RATE, weight)
        numeric = np.hstack([numeric[is_kept], np.tile(text_row, (int(is_kept.sum()), 1))])
        blocks.append((numeric, categories[is_kept], targets[is_kept], weights[is_kept]))
    numeric, categories, targets, weights = map(np.concatenate, zip(*blocks, strict=True))
    fit = partial(fit_mlp, numeric, categories, category_count=CATEGORY_COUNT, weights=weights)
    ensemble = fit(targets, members=4, units=32, epochs=10, penalty=0.05)
    soft_targets = expit(compute_log_odds(ensemble, numeric, categories))
    return fit(soft_targets, members=1, units=32, epochs=10, penalty=0.005)


def _fit_wholeness(
    examples: Sequence[KeywordExample],
    wholeness_examples: Sequence[WholenessExample],
    term_table: HashTable,
) -> MLP:
    """Fit an MLP that predicts whether a candidate is a complete term.

    Wholeness labels are few, so an auxiliary task separates each keyword from the candidates that
    mostly overlap it. An extra last feature is 1 for the main task, and is fixed after fitting.
    """
    blocks = [(*matrix, targets, np.ones(len(targets))) for matrix, targets in wholeness_examples]
    blocks *= _WHOLENESS_OVERSAMPLING
    rng = np.random.default_rng(0)
    for labeled, features in examples:
        if labeled.label_keys:
            rows = np.flatnonzero(labeled.overlap[features.candidates] > 0.6)
            numeric, categories = append_neighbor_features(labeled.text, features, term_table, rows)
            targets = labeled.is_keyword[features.candidates][rows]
            blocks.append((numeric, categories, targets, np.zeros(len(targets))))
            mask = targets & (rng.random(len(targets)) < _KEYWORD_SAMPLING_RATE)
            blocks.append((numeric[mask], categories[mask], targets[mask], np.ones(mask.sum())))
    numeric, categories, targets, is_main_task = map(np.concatenate, zip(*blocks, strict=True))
    numeric = np.column_stack([numeric, is_main_task.astype(np.float32)])
    mlp = fit_mlp(
        numeric, categories, targets, category_count=CATEGORY_COUNT, members=4, epochs=5, penalty=1
    )
    return bind_last_features(mlp, np.ones(1, np.float32))
