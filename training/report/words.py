"""The most characteristic words of each class, from a sample of its texts."""

from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

from newsbayes.io.spool import Spool
from newsbayes.text.normalization import normalize_text
from newsbayes.text.segmentation import get_segmenter
from newsbayes.training.corpus import Example
from newsbayes.training.data.counting import load_default_stop_words
from newsbayes.training.evaluation.metrics import Predictions

SAMPLE_PER_CLASS = 300
_MAX_TEXT_LENGTH = 2000
_TOP_WORD_COUNT = 60


class TopWords(NamedTuple):
    """Two rankings of a class's words, each with its totals in descending order."""

    by_count: dict[str, float]
    by_tf_idf: dict[str, float]


def find_top_words(predictions: Predictions, examples: Spool[Example]) -> dict[str, TopWords]:
    """Return the top words of each class that has scored texts."""
    stop_words, rng = set(load_default_stop_words()), np.random.default_rng(0)

    def extract_words(row: int) -> list[str]:
        tokens = get_segmenter().cut(normalize_text(examples[row].text)[:_MAX_TEXT_LENGTH])
        return [word for word in tokens if word[0].isalpha() and word not in stop_words]

    samples = [
        rng.permutation(predictions.rows[is_member])[:SAMPLE_PER_CLASS]
        for is_member in predictions.truth.T
    ]
    word_lists = [extract_words(row) for rows in samples for row in rows]
    if not any(word_lists):
        return {}
    vectorizer = CountVectorizer(analyzer=list)
    counts = vectorizer.fit_transform(word_lists)
    matrices = counts, TfidfTransformer().fit_transform(counts)
    words = vectorizer.get_feature_names_out()

    def rank_words(class_totals: np.matrix) -> dict[str, float]:
        totals = np.asarray(class_totals).ravel()
        order = np.argsort(-totals, kind="stable")[:_TOP_WORD_COUNT]
        return {words[index]: float(totals[index]) for index in order if totals[index]}

    top_words, end = {}, 0
    for label, rows in zip(predictions.classes, samples, strict=True):
        start, end = end, end + len(rows)
        if len(rows):
            rankings = (rank_words(matrix[start:end].sum(axis=0)) for matrix in matrices)
            top_words[label] = TopWords._make(rankings)
    return top_words
