"""The prediction methods that `TextClassifier` and the Pipeline's classifier share."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from newsbayes.numeric.arrays import Floats
from newsbayes.training.data.targets import parse_targets


class BaseTextClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A scikit-learn classifier whose `X` is a list or a Series of texts.

    Fitting sets `classes_`, the labels with their original types, and `multi_label_`.
    """

    classes_: NDArray[Any]
    multi_label_: bool

    @abstractmethod
    def _predict_by_class(self, X: Any) -> dict[str, Floats]:
        """Return the probabilities of each trained class, keyed by its label as a string."""

    def predict_proba(self, X: Any) -> Floats:
        """Return the probabilities of `classes_`, of shape (text_count, class_count).

        A class that had no training text gets a probability of 0.
        """
        check_is_fitted(self, "classes_")
        columns = self._predict_by_class(X)
        zeros = np.zeros_like(next(iter(columns.values())))
        return np.column_stack([columns.get(str(label), zeros) for label in self.classes_.tolist()])

    def predict_log_proba(self, X: Any) -> Floats:
        """Return the logarithm of `predict_proba(X)`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each text's label, or for a multi-label model a row of 0s and 1s by class."""
        probabilities = self.predict_proba(X)
        if self.multi_label_:
            return (probabilities > 0.5).astype(int)
        return np.asarray(self.classes_[probabilities.argmax(axis=1)])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the fraction of texts whose labels are all correct. `y` is as in `fit`."""
        predicted, targets = self.predict(X), parse_targets(y)
        check_consistent_length(predicted, targets.label_lists, sample_weight)
        predicted_lists = (
            [self.classes_[row == 1] for row in predicted]
            if self.multi_label_
            else predicted[:, None]
        )
        label_lists = targets.label_lists
        if targets.is_matrix and not hasattr(y, "columns"):  # unnamed columns follow `classes_`
            label_lists = [self.classes_[indexes].tolist() for indexes in label_lists]
        is_correct = [
            set(actual.tolist()) == set(expected)
            for actual, expected in zip(predicted_lists, label_lists, strict=True)
        ]
        return float(np.average(is_correct, weights=sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_label = True
        return tags
