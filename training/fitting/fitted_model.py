"""A fitted model with its metadata, which can predict, be pickled and be saved."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from newsbayes.classify.model import ClassifierModel, predict_texts
from newsbayes.classify.serialization import from_stored, to_stored
from newsbayes.numeric.arrays import Arrays, Floats
from newsbayes.storage.classifier_format import (
    ClassifierMetadata,
    StoredClassifier,
    Whitening,
    decode_contents,
    encode_classifier,
)
from newsbayes.text.batch import prepare_batches
from newsbayes.text.document import Document


@dataclass(frozen=True, slots=True)
class FittedModel:
    """The model that the service runs, its metadata, and the estimator that it was exported from.

    `estimator` is None for a loaded model, since a model directory stores only its weights.
    """

    model: ClassifierModel
    metadata: ClassifierMetadata
    estimator: Any = None

    @classmethod
    def from_stored(cls, stored: StoredClassifier, estimator: Any = None) -> FittedModel:
        """Build the model from its stored form."""
        return cls(from_stored(stored), stored.metadata, estimator)

    def to_stored(self) -> StoredClassifier:
        """Return the stored form, which `storage.classifier_format` encodes."""
        return to_stored(self.model, self.metadata)

    def predict_probabilities(self, texts: Iterable[str | Document]) -> Floats:
        """Return the service's probabilities, of shape (text_count, class_count)."""
        batches = [
            predict_texts(self.model, batch).probabilities for batch in prepare_batches(texts)
        ]
        return np.concatenate([np.empty((0, len(self.model.classes))), *batches])

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the stored form, because the model's segmenter cannot be pickled."""
        return _restore_model, (*encode_classifier(self.to_stored()), self.estimator)


def _restore_model(manifest: dict[str, Any], arrays: Arrays, estimator: Any) -> FittedModel:
    return FittedModel.from_stored(decode_contents(manifest, arrays), estimator)


def fit_whitening(embeddings: Floats) -> Whitening | None:
    """Fit the transform under which corrections compare embeddings. None if all are zero."""
    if not embeddings.any():
        return None
    center = embeddings.mean(axis=0)
    variances, axes = np.linalg.eigh((embeddings - center).T @ (embeddings - center))
    # The variances are noisy estimates, so they are shrunk halfway toward their mean.
    matrix = axes / np.sqrt(variances / (variances.mean() or 1) + 1)
    return Whitening(center, matrix.astype(np.float32))
