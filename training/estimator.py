"""The trainer as a scikit-learn estimator."""

from dataclasses import replace
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from newsbayes.errors import InputError
from newsbayes.numeric.arrays import Floats
from newsbayes.text.document import as_documents
from newsbayes.training.base_estimator import BaseTextClassifier
from newsbayes.training.corpus import Example
from newsbayes.training.data.labels import get_labels
from newsbayes.training.data.seeds import Seeds
from newsbayes.training.data.targets import match_seeds, parse_targets
from newsbayes.training.fitting.fitted_model import FittedModel
from newsbayes.training.pipeline import build_pipeline, save_classifier
from newsbayes.training.trainer import DEFAULT_FEATURES, Options, train


class TextClassifier(BaseTextClassifier):
    """The model that `newsbayes train` fits, for a list or a Series of texts.

    `algorithm` is a choice of `--algorithm`. `alpha` is the smoothing of Naive Bayes, and None
    searches for it. `word_vectors` adds the logistic regression. `seeds` maps labels to lists of
    words, where an empty list marks the class that stands for everything else.
    """

    _examples: list[Example]
    _unlabeled: list[Example]
    _labels: list[Any]  # those of `y` and `classes`, in order of appearance
    _seeds: dict[Any, Any]  # keyed by elements of `classes_`
    _fitted: FittedModel | None  # None if texts were added since the last training

    def __init__(
        self,
        algorithm: str = "multinomial-nb",
        alpha: float | None = None,
        word_vectors: bool = True,
        seeds: Seeds | None = None,
    ) -> None:
        self.algorithm = algorithm
        self.alpha = alpha
        self.word_vectors = word_vectors
        self.seeds = seeds

    def fit(self, X: Any = (), y: Any = (), *, unlabelled: Any = ()) -> Self:
        """Fit to the texts `X`, the seeds and the `unlabelled` texts.

        `y` has a label for each text. For a multi-label model it has a list of labels for each,
        or is a matrix of 0s and 1s of shape (text_count, class_count).
        """
        self._reset_data()
        self._unlabeled = [Example(document.joined, ()) for document in as_documents(unlabelled)]
        self.partial_fit(X, y)._get_fitted()
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Add the texts `X`, which may have new classes. `y` is as in `fit`.

        The estimator keeps its texts, and refits on all of them at the next prediction or save.
        `classes` adds labels to `classes_`, and must include every label in `y`.
        """
        if not hasattr(self, "_examples"):
            self._reset_data()
        targets = parse_targets(y)
        examples, labels = targets.to_examples(X), targets.classes
        if classes is not None:
            labels = np.asarray(classes).tolist()
            if unknown := [label for label in targets.classes if label not in labels]:
                raise InputError(f"y has labels that are not in classes: {unknown[:10]}.")
        labels = list(dict.fromkeys([*self._labels, *labels]))
        seeds = match_seeds(self.seeds or {}, labels, [*self._examples, *examples])
        self.classes_ = np.array(targets.order_classes([*labels, *seeds]))
        self._labels, self._seeds, self._fitted = labels, seeds, None
        self._examples += examples
        self.multi_label_ |= targets.multi_label
        return self

    @property
    def pipeline_(self) -> Pipeline:
        """The fitted Pipeline. Its classes are the labels as strings, in sorted order."""
        return build_pipeline(self._get_fitted())

    def save(self, directory: str | PathLike[str]) -> None:
        """Write a model directory for `Classifier` and `newsbayes serve`."""
        save_classifier(directory, self._get_fitted())

    def _reset_data(self) -> None:
        self._examples, self._unlabeled, self._labels = [], [], []
        self._fitted, self.multi_label_ = None, False
        self.__dict__.pop("classes_", None)

    def _get_fitted(self) -> FittedModel:
        """Return the model, training it first if texts were added since the last training."""
        check_is_fitted(self, "classes_")
        if self._fitted is None:
            features = replace(DEFAULT_FEATURES, word_vectors=self.word_vectors)
            seeds = {str(label): words for label, words in self._seeds.items()}
            self._fitted = train(
                self._examples,
                Options(algorithm=self.algorithm, alpha=self.alpha, features=features),
                seeds=seeds,
                unlabelled=self._unlabeled,
            ).fitted
        return self._fitted

    def _predict_by_class(self, X: Any) -> dict[str, Floats]:
        if self._fitted is None and len(self.classes_) > 1:
            seen = {label for example in self._examples for label in get_labels(example)}
            if len(seen := seen | set(map(str, self._seeds))) == 1:  # the batches had one class
                return {seen.pop(): np.ones(len([*as_documents(X)]))}
        fitted = self._get_fitted()
        return dict(zip(fitted.model.classes, fitted.predict_probabilities(X).T, strict=True))
