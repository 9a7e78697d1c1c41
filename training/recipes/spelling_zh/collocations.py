"""Fitting the collocation embeddings by negative sampling, with homophones as hard negatives."""

import numpy as np

from newsbayes.numeric.arrays import Codes, Floats, Ints, as_read_only
from newsbayes.numeric.hash_table import HashTable
from newsbayes.spelling.chinese.collocations import (
    DIMENSIONS,
    OFFSETS,
    Collocations,
    find_word_rows,
)
from newsbayes.spelling.chinese.segmentation import (
    TAGS,
    Lattice,
    SegmentationLexicon,
    build_lattice,
)
from newsbayes.text.characters import to_codes
from newsbayes.text.hashing import hash_words
from newsbayes.training.recipes.spelling_zh.compilation import jit_uncached
from newsbayes.training.recipes.spelling_zh.lexicon import WordEntry

_MAX_WORDS = 30_000
_CHUNK_LENGTH = 5000  # characters, which are segmented together and then shuffled as a block
_EPOCHS, _LEARNING_RATE, _SUBSAMPLING = 2, 0.05, 3e-4
_NEGATIVES, _HOMOPHONE_NEGATIVES = 6, 2


def fit_collocations(
    text: str, lexicon: SegmentationLexicon, words: list[WordEntry], syllables: Ints
) -> Collocations:
    """Fit embeddings of the most frequent `words` on `text`, segmented with `lexicon`."""
    vocabulary = [word.text for word in words if not word.text.isascii() or len(word.text) == 1]
    # Homophones are adjacent, so that a hard negative is sampled from one range of rows.
    sounds = {
        word: tuple(syllables.take(to_codes(word), mode="clip").tolist())
        for word in vocabulary[:_MAX_WORDS]
    }
    vocabulary = sorted(sounds, key=sounds.__getitem__)
    size = len(TAGS) + len(vocabulary)
    table = HashTable.build(hash_words(vocabulary), np.arange(len(TAGS), size, dtype=np.uint16))
    group_ids: dict[object, int] = {}
    groups = [
        group_ids.setdefault(key, len(group_ids)) for key in (*TAGS, *map(sounds.get, vocabulary))
    ]

    rng = np.random.default_rng(0)
    stream = _encode_corpus(text, lexicon, table, size, rng)
    frequencies = (np.bincount(stream, minlength=size) + 1) / len(stream)
    keep_probabilities = np.minimum(np.sqrt(_SUBSAMPLING / frequencies), 1)
    noise = (frequencies * keep_probabilities) ** 0.75
    # Each row occurs in the sampling table in proportion to its noise probability.
    repeats = np.ceil(noise / noise.sum() * 20 * size).astype(np.int64)
    sampling_table = np.arange(size, dtype=np.uint16).repeat(repeats)
    edges = np.append(0, repeats.cumsum())
    homophone_ranges = edges[
        [np.searchsorted(groups, groups, side) for side in ("left", "right")]
    ].T.copy()

    as_context = rng.uniform(-0.05, 0.05, (size, DIMENSIONS)).astype(np.float32)
    as_target = np.zeros_like(as_context)
    by_position = rng.uniform(0.2, 0.8, (len(OFFSETS) + 1, DIMENSIONS)).astype(np.float32)
    by_position[-1] = 0
    _run_sgd(
        stream,
        keep_probabilities,
        sampling_table,
        homophone_ranges,
        as_context,
        as_target,
        by_position,
    )

    contexts, context_scale = _quantize_vectors(as_context)
    targets, target_scale = _quantize_vectors(as_target)
    by_position[:-1] *= context_scale
    by_position *= target_scale
    return Collocations(
        table, as_read_only(contexts), as_read_only(targets), as_read_only(by_position)
    )


def _encode_corpus(
    text: str, lexicon: SegmentationLexicon, table: HashTable, size: int, rng: np.random.Generator
) -> Ints:
    """Return the embedding row of every word of `text`, in shuffled blocks."""
    blocks = []
    for start in rng.permutation(range(0, len(text), _CHUNK_LENGTH)):
        codes = to_codes(text[start : start + _CHUNK_LENGTH]).copy()
        blocks.append(_get_word_rows(table, size, codes, build_lattice(lexicon, codes)))
    return np.concatenate(blocks)


@jit_uncached
def _get_word_rows(table: HashTable, size: int, codes: Codes, words: Lattice) -> Ints:
    rows = np.empty(len(codes), np.uint16)
    return rows[: find_word_rows(table, size, codes, len(codes), words, rows)]


def _quantize_vectors(vectors: Floats) -> tuple[Ints, Floats]:
    """Return `vectors` as signed bytes, and the scale of each column."""
    scale = np.quantile(abs(vectors), 0.9999, axis=0) / 127 + 1e-9
    return np.round(vectors / scale).clip(-127, 127).astype(np.int8), scale


@jit_uncached
def _run_sgd(
    stream: Ints,
    keep_probabilities: Floats,
    sampling_table: Ints,
    homophone_ranges: Ints,
    as_context: Floats,
    as_target: Floats,
    by_position: Floats,
) -> None:
    """Update the three parameter arrays in place by stochastic gradient descent over `stream`."""
    np.random.seed(0)
    context, gradient = np.empty(DIMENSIONS, np.float32), np.empty(DIMENSIONS, np.float32)
    sampled_rows = np.empty(_NEGATIVES + 1, np.int64)
    for epoch in range(_EPOCHS):
        for index in range(max(OFFSETS), len(stream) - max(OFFSETS)):
            word = stream[index]
            if np.random.random() > keep_probabilities[word]:
                continue
            rate = np.float32(_LEARNING_RATE * (1 - (epoch + index / len(stream)) / _EPOCHS))
            sampled_rows[0] = word
            for sample_index in range(1, len(sampled_rows)):
                first, last = homophone_ranges[word, 0], homophone_ranges[word, 1]
                if sample_index > _HOMOPHONE_NEGATIVES:
                    first, last = 0, len(sampling_table)
                sampled_rows[sample_index] = sampling_table[
                    first + int(np.random.random() * (last - first))
                ]

            for column in range(DIMENSIONS):
                context[column], gradient[column] = by_position[-1, column], 0
            for position in range(len(OFFSETS)):
                row = stream[index + OFFSETS[position]]
                for column in range(DIMENSIONS):
                    context[column] += by_position[position, column] * as_context[row, column]
            for sample_index in range(len(sampled_rows)):
                row = sampled_rows[sample_index]
                if sample_index and row == word:
                    continue
                score = np.float32(0)
                for column in range(DIMENSIONS):
                    score += context[column] * as_target[row, column]
                probability = 1 / (1 + np.exp(-min(max(float(score), -12.0), 12.0)))
                step = np.float32(rate * ((sample_index == 0) - probability))
                for column in range(DIMENSIONS):
                    gradient[column] += step * as_target[row, column]
                    as_target[row, column] += step * context[column]
            # The position weights are updated at every step, so their learning rate is lower.
            for position in range(len(OFFSETS)):
                row = stream[index + OFFSETS[position]]
                for column in range(DIMENSIONS):
                    weight, value = by_position[position, column], as_context[row, column]
                    as_context[row, column] += gradient[column] * weight
                    by_position[position, column] += np.float32(0.01) * gradient[column] * value
            for column in range(DIMENSIONS):
                by_position[-1, column] += np.float32(0.01) * gradient[column]
