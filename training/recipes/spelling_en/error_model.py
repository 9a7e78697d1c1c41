"""Fitting of the error model and the hypothesis weights, by maximum conditional likelihood."""

import zlib
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

from newsbayes.numeric.arrays import Arrays, Floats, Keys, as_read_only
from newsbayes.numeric.hash_table import HashTable
from newsbayes.spelling.english.candidates import DeletionIndex, find_candidates, split_word
from newsbayes.spelling.english.distance import build_letter_masks, compute_edit_distance
from newsbayes.spelling.english.error_model import (
    LetterErrorModel,
    compute_log_likelihood,
    extract_edit_features,
)
from newsbayes.spelling.english.prior import IS_WORD, EnglishVocabulary, get_pmi, to_letters
from newsbayes.spelling.english.unknown_words import HypothesisFeatures, extract_unchanged_features
from newsbayes.training.recipes.spelling_en.examples import SpellingExample

_L2_PENALTY = 3.0
_MIN_FEATURE_COUNT, _MIN_FEATURE_WEIGHT = 4, 0.03
_HOLDOUT_MODULUS = 8  # one word in eight is held out
# The held-out misspellings are harder than those of running text, so the fit is underconfident.
INVERSE_TEMPERATURE = 1.2


class WordCandidate(NamedTuple):
    """A candidate correction, with the feature keys of its edits."""

    word: str
    log_frequency: float
    features: Keys
    is_close: bool  # one edit away, or with the same phonetic key


def list_candidates(
    original: str, vocabulary: EnglishVocabulary, index: DeletionIndex
) -> list[WordCandidate]:
    """Return the candidate corrections of the word `original`."""
    letters, candidates = to_letters(original), []
    masks = build_letter_masks(letters)
    for word_id, sound_edits in find_candidates(index, letters).tolist():
        word = vocabulary.spellings[word_id].lower()
        features = extract_edit_features(to_letters(word), letters, sound_edits)
        is_close = (
            sound_edits == 0
            or compute_edit_distance(to_letters(word), 0, len(word), masks, len(original)) == 1
        )
        candidates.append(
            WordCandidate(word, vocabulary.get_log_frequency(word), features, is_close)
        )
    return candidates


def fit_error_model(
    examples: list[SpellingExample], vocabulary: EnglishVocabulary, index: DeletionIndex
) -> Arrays:
    """Fit the edit weights on all `examples`, and the hypothesis weights on a held-out part."""
    cases = [
        (example, candidates)
        for example in examples
        if example.original == example.intended
        or not vocabulary.get_rare_entry(example.original) & IS_WORD
        if (candidates := list_candidates(example.original, vocabulary, index))
    ]
    holdout_model = _fit_edits([case for case in cases if not _is_held_out(case[0])])
    held_out = [case for case in cases if _is_held_out(case[0])]
    weights = _fit_features(held_out, LetterErrorModel.from_arrays(holdout_model), vocabulary)
    return _fit_edits(cases) | {"weights": INVERSE_TEMPERATURE * weights}


def _is_held_out(example: SpellingExample) -> bool:
    """Split by intended word, because misspellings of one word are correlated."""
    return zlib.crc32(example.intended.encode()) % _HOLDOUT_MODULUS == 0


def _fit_edits(cases: list[tuple[SpellingExample, list[WordCandidate]]]) -> Arrays:
    """Fit the weights of the edit features, and return them as stored arrays."""
    cases = [
        (example, candidates)
        for example, candidates in cases
        if example.intended in (candidate.word for candidate in candidates)
    ]
    rows = [candidate for _, candidates in cases for candidate in candidates]
    keys, columns, counts = np.unique(
        np.concatenate([row.features for row in rows]), return_inverse=True, return_counts=True
    )
    edges = np.cumsum([0, *(len(row.features) for row in rows)])
    is_common = counts >= _MIN_FEATURE_COUNT
    matrix = sparse.csr_matrix((np.ones(len(columns)), columns, edges))[:, is_common]
    matrix.sum_duplicates()
    weights = _fit_conditional_logit(
        sparse.hstack([matrix, np.array([[row.log_frequency] for row in rows])], format="csr"),
        [
            [candidate.word == example.intended for candidate in candidates]
            for example, candidates in cases
        ],
        [example.weight for example, _ in cases],
        _L2_PENALTY,
    )[:-1]
    is_significant = abs(weights) > _MIN_FEATURE_WEIGHT
    table = HashTable.build(
        keys[is_common][is_significant], np.arange(is_significant.sum(), dtype=np.uint16)
    )
    kept = as_read_only(weights[is_significant].astype(np.float32))
    return table.to_arrays("channel") | {"channel_weights": kept}


def _fit_features(
    cases: list[tuple[SpellingExample, list[WordCandidate]]],
    channel: LetterErrorModel,
    vocabulary: EnglishVocabulary,
) -> Floats:
    """Fit the weights of `HypothesisFeatures`, given the fixed error model `channel`."""
    prior, rows, labels = vocabulary.prior, [], []
    for (original, intended, _), candidates in cases:
        hypotheses = {
            candidate.word: HypothesisFeatures(
                compute_log_likelihood(channel, candidate.features), candidate.log_frequency
            )
            for candidate in candidates
        }
        for split_index in range(len(original)):
            head, tail = split_word(
                to_letters(original), split_index, prior.common, prior.log_frequencies
            )
            if head:
                log_frequency = float(prior.log_frequencies[[head, tail]].sum())
                log_frequency += get_pmi(prior.bigrams, head, tail)
                hypotheses[f"{original[:split_index]} {original[split_index:]}"] = (
                    HypothesisFeatures(log_frequency=log_frequency, is_split=1)
                )
        rows += [
            *hypotheses.values(),
            extract_unchanged_features(
                to_letters(original), vocabulary.get_rare_entry(original), prior
            ),
        ]
        # If no candidate is right, it is best to abstain.
        labels.append([*(text == intended for text in hypotheses), intended not in hypotheses])
    matrix = sparse.csr_matrix(np.array(rows, dtype=float))
    return _fit_conditional_logit(matrix, labels, [example.weight for example, _ in cases], 0.01)


def _fit_conditional_logit(
    matrix: sparse.csr_matrix, labels: list[list[bool]], weights: list[float], penalty: float
) -> Floats:
    """Fit a softmax over each example's rows of `matrix`; `labels` marks the correct row."""
    sizes = np.array([len(label) for label in labels])
    starts = np.cumsum(sizes) - sizes
    is_true, row_weights = np.concatenate(labels), np.repeat(weights, sizes)
    # Precondition the columns, so that frequent and rare features converge at the same rate.
    scale = 1 / np.sqrt(0.02 * (matrix.power(2).T @ row_weights) + penalty)

    def compute_loss(scaled: Floats) -> tuple[float, Floats]:
        theta = scaled * scale
        scores = matrix @ theta
        scores -= np.repeat(np.logaddexp.reduceat(scores, starts), sizes)
        gradient = matrix.T @ (row_weights * (np.exp(scores) - is_true)) + penalty * theta
        return penalty * theta @ theta / 2 - (row_weights * scores)[is_true].sum(), gradient * scale

    result = optimize.minimize(
        compute_loss, np.zeros(len(scale)), jac=True, method="L-BFGS-B", options={"maxiter": 200}
    )
    return np.asarray(result.x * scale)
