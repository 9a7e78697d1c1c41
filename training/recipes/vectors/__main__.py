"""Build the bundled word vectors: `python -m newsbayes.training.recipes.vectors DATA`."""

import random
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from uv import find_uv_bin

from newsbayes.numeric.arrays import Floats, as_read_only
from newsbayes.numeric.embeddings import WordVectors, embed_words
from newsbayes.numeric.hash_table import HashTable
from newsbayes.text.batch import PreparedBatch
from newsbayes.text.characters import to_text
from newsbayes.text.document import Document
from newsbayes.text.hashing import hash_words
from newsbayes.text.normalization import normalize_text
from newsbayes.text.segmentation import get_segmenter
from newsbayes.training.fitting.logistic import fit_logistic
from newsbayes.training.recipes import data, editor
from newsbayes.training.recipes.news.boilerplate import strip_boilerplate
from newsbayes.training.recipes.publishing import RecipeEvaluation, publish_model

VOCABULARY_SIZE, DIMENSIONS = 110_000, 128
LEAD_CHARACTERS = 500  # only the start of each text is used
WHITENING_EXPONENT = 0.3  # 1 would give every direction the same variance
SUBJECT_WEIGHT = 0.8  # of the section and topic directions, relative to the identity map
_WORD_CHARACTER = re.compile("[a-z\u3400-\u9fff]")


class SkipGram(NamedTuple):
    """The output of skip-gram training."""

    words: list[str]  # most frequent first
    counts: Floats  # shape (word_count,)
    vectors: Floats  # input plus context vectors, shape (word_count, DIMENSIONS)


def extract_words(row: data.Row) -> list[str]:
    """Return the normalized Chinese and English words in the lead of `row`."""
    lead = strip_boilerplate(normalize_text(data.to_document(row).joined[:LEAD_CHARACTERS]))
    segmenter = get_segmenter()
    tokens = segmenter.cut(to_text(PreparedBatch([Document(lead)]).get_tokens(segmenter).codes))
    return [token for token in tokens if _WORD_CHARACTER.search(token)]


def fit_skip_gram(data_directory: Path) -> SkipGram:
    """Train skip-gram vectors on the deduplicated leads of all training texts."""
    datasets = data.read_datasets(data_directory / "news", "train") | data.read_recent_text(
        data_directory
    )
    lines = (" ".join(extract_words(row)) + "\n" for rows in datasets.values() for row in rows)
    unique_lines = list({line[:60]: line for line in lines}.values())
    random.Random(0).shuffle(unique_lines)
    with tempfile.TemporaryDirectory() as temporary_directory:
        corpus_path = Path(temporary_directory, "corpus.txt")
        output_path = Path(temporary_directory, "vectors.npz")
        corpus_path.write_text("".join(unique_lines), "utf-8")
        script = Path(__file__).with_name("skip_gram.py")
        command = [find_uv_bin(), "run", "--script", script, corpus_path, DIMENSIONS, output_path]
        subprocess.run(list(map(str, command)), check=True)
        with np.load(output_path) as fitted:
            words, counts, vectors = (fitted[name][:VOCABULARY_SIZE] for name in SkipGram._fields)
    return SkipGram(words.tolist(), counts, vectors)


def weight_vectors(skip_gram: SkipGram) -> Floats:
    """Return centered, partly whitened and weighted vectors of shape (word_count, DIMENSIONS).

    Each vector is scaled by its word's smooth inverse frequency and by its own norm, which is
    larger for words that are specific to a subject.
    """
    frequencies = skip_gram.counts / skip_gram.counts.sum()
    sample_weights = np.sqrt(frequencies) / np.sqrt(frequencies).sum()
    vectors = skip_gram.vectors - sample_weights @ skip_gram.vectors
    directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(directions.T * sample_weights @ directions)
    vectors = vectors @ axes * np.maximum(variances, 1e-6) ** (-WHITENING_EXPONENT / 2)
    inverse_frequencies = 1e-3 / (1e-3 + frequencies)
    return np.asarray(vectors * (np.linalg.norm(vectors, axis=1) * inverse_frequencies)[:, None])


def scale_subject_directions(words: list[str], vectors: Floats, data_directory: Path) -> Floats:
    """Return `vectors`, scaled up along the directions that discriminate sections and topics.

    Distances then depend more on subject than on style or date. The input and the result have
    shape (len(words), DIMENSIONS).
    """
    rows = editor.read_editor_rows(data_directory, "train")
    word_vectors = quantize_vectors(words, vectors)
    word_counts = (np.unique(hash_words(extract_words(row)), return_counts=True) for row in rows)
    embeddings = np.array(
        [
            embed_words(word_vectors, keys, counts.astype(np.int32))[0]
            for keys, counts in word_counts
        ]
    )
    sections = editor.build_section_targets(rows, list(editor.read_sections(data_directory)))
    topics = editor.build_topic_targets(rows, list(editor.read_topics(data_directory)))
    directions = [np.eye(DIMENSIONS)]
    for targets, multi_label in ((sections, False), (topics, True)):
        coefficients, _ = fit_logistic(
            embeddings, targets, multi_label=multi_label, penalty=1, steps=20
        )
        mean_norm = np.linalg.norm(embeddings @ coefficients, axis=1).mean()
        directions.append(SUBJECT_WEIGHT * coefficients / mean_norm)
    axes, singular_values, _ = np.linalg.svd(np.hstack(directions), full_matrices=False)
    # A random rotation preserves distances, and equalizes the dimensions for quantization.
    rotation, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(DIMENSIONS, DIMENSIONS)))
    return np.asarray(vectors @ (axes * singular_values @ rotation))


def quantize_vectors(words: list[str], vectors: Floats) -> WordVectors:
    """Quantize `vectors`, shape (len(words), DIMENSIONS), to int8 with one scale per word."""
    vectors = vectors / np.median(np.linalg.norm(vectors, axis=1))
    scales = np.abs(vectors).max(axis=1) / 127
    return WordVectors(
        HashTable.build(hash_words(words), np.arange(len(words), dtype=np.uint32)),
        as_read_only((vectors / scales[:, None]).round().astype(np.int8)),
        as_read_only(scales.astype(np.float32)),
    )


def main() -> None:
    """Train, post-process and publish the word vectors."""
    arguments = data.build_recipe_parser("vectors").parse_args()
    skip_gram = fit_skip_gram(arguments.data)
    vectors = scale_subject_directions(skip_gram.words, weight_vectors(skip_gram), arguments.data)
    card_values = {"words": len(skip_gram.words), "millions": skip_gram.counts.sum() / 1e6}
    publish_model(
        __file__,
        arguments.output,
        kind="vectors",
        manifest={},
        arrays=quantize_vectors(skip_gram.words, vectors).to_arrays(),
        measure=lambda _: RecipeEvaluation(card_values),
    )


if __name__ == "__main__":
    main()
