"""Conversion between a `ClassifierModel` and its stored form, a `StoredClassifier`."""

from typing import Any

import numpy as np

from newsbayes.classify.early_exit import EarlyExitPolicy
from newsbayes.classify.features import Features, get_term_finder
from newsbayes.classify.head import Head
from newsbayes.classify.model import ClassifierModel, Regression
from newsbayes.classify.naive_bayes import Linear
from newsbayes.classify.seeds import SeedWeights
from newsbayes.classify.weighting import WEIGHTINGS, Vectorizer
from newsbayes.storage.classifier_format import (
    ClassifierMetadata,
    StoredClassifier,
    StoredLinear,
    StoredRegression,
)


def from_stored(stored: StoredClassifier) -> ClassifierModel:
    """Build a model that shares the arrays of `stored`."""
    regression = word_vectors = None
    if stored.regression:
        terms, embedding, word_vectors = stored.regression
        regression = Regression(Linear(*terms), embedding)
    head_fields: dict[str, Any] = {
        name: np.array(value) if isinstance(value, list) else value
        for name, value in stored.calibration.items()
    }
    weighting = WEIGHTINGS.index(stored.weighting)
    return ClassifierModel(
        classes=stored.classes,
        terms=get_term_finder(Features.from_json(stored.features)),
        vectorizer=Vectorizer(stored.vocabulary, stored.idf, weighting, word_vectors),
        scorer=Linear(*stored.scorer),
        regression=regression,
        head=Head(**head_fields),
        seeds=SeedWeights.from_json(stored.seeds) if stored.seeds else None,
        early_exit=EarlyExitPolicy.from_json(stored.early_exit),
    )


def to_stored(model: ClassifierModel, metadata: ClassifierMetadata) -> StoredClassifier:
    """Return the stored form of `model`, which shares its arrays."""
    vectorizer, regression = model.vectorizer, None
    if model.regression and vectorizer.word_vectors:
        terms, embedding = model.regression
        regression = StoredRegression(StoredLinear(*terms), embedding, vectorizer.word_vectors)
    head_fields = model.head._asdict()
    return StoredClassifier(
        classes=model.classes,
        features=model.terms.features.to_json(),
        weighting=WEIGHTINGS[vectorizer.weighting],
        vocabulary=vectorizer.vocabulary,
        idf=vectorizer.idf,
        scorer=StoredLinear(*model.scorer),
        regression=regression,
        calibration={name: np.asarray(value).tolist() for name, value in head_fields.items()},
        early_exit=model.early_exit.to_json(),
        metadata=metadata,
        seeds=model.seeds.to_json() if model.seeds else None,
    )
