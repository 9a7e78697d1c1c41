"""A model as a scikit-learn Pipeline, which predicts like the service and can be refitted."""

import io
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import joblib
import numpy as np
from sklearn.pipeline import Pipeline

from newsbayes.classify.features import Features
from newsbayes.classify.weighting import Weighting
from newsbayes.numeric.arrays import Floats
from newsbayes.storage import classifier_format
from newsbayes.storage.model_directory import open_model
from newsbayes.storage.model_writer import save_model
from newsbayes.training.base_estimator import BaseTextClassifier
from newsbayes.training.data.counting import VocabularyRule
from newsbayes.training.data.seeds import Seeds, get_model_seeds
from newsbayes.training.data.targets import match_seeds, parse_targets
from newsbayes.training.fitting.algorithms import ALGORITHMS, wrap_estimator
from newsbayes.training.fitting.fitted_model import FittedModel
from newsbayes.training.trainer import Options, train


class CalibratedTextClassifier(BaseTextClassifier):
    """Vectorizes texts, fits a clone of `estimator` to them, and calibrates its scores.

    `estimator` is a MultinomialNB, ComplementNB, BernoulliNB or LinearSVC, whose parameters are
    used without a search. It is None for a watch list, whose `seeds` have a background class.
    The other parameters are those of `Options`.
    """

    def __init__(
        self,
        estimator: Any,
        features: Features,
        weighting: Weighting,
        vocabulary: VocabularyRule,
        seeds: Seeds | None = None,
    ) -> None:
        self.estimator = estimator
        self.features = features
        self.weighting = weighting
        self.vocabulary = vocabulary
        self.seeds = seeds

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to the texts `X`. `y` has a label or a list of labels each, or is a 0/1 matrix."""
        targets = parse_targets(y)
        options = Options(
            features=self.features, weighting=self.weighting, vocabulary=self.vocabulary
        )
        if self.estimator is not None:
            options = replace(options, algorithm=wrap_estimator(self.estimator))
        examples = targets.to_examples(X)
        seeds = match_seeds(self.seeds or {}, targets.classes, examples)
        named_seeds = {str(label): words for label, words in seeds.items()}
        fitted = train(examples, options, seeds=named_seeds).fitted
        return self.set_model(fitted, targets.order_classes([*targets.classes, *seeds]))

    def set_model(self, fitted: FittedModel, classes: Any) -> Self:
        """Make this the classifier of `fitted`, with `classes` as its labels."""
        self.fitted_, self.classes_ = fitted, np.array(classes)
        self.multi_label_ = fitted.model.head.multi_label
        if fitted.estimator is not None:
            self.estimator_ = fitted.estimator
        return self

    def _predict_by_class(self, X: Any) -> dict[str, Floats]:
        probabilities = self.fitted_.predict_probabilities(X)
        return dict(zip(self.fitted_.model.classes, probabilities.T, strict=True))


def load_pipeline(model: str | PathLike[str]) -> Pipeline:
    """Return the fitted Pipeline of a model directory or a bundled model, without unpickling."""
    stored = classifier_format.decode_classifier(open_model(model, kind=classifier_format.KIND))
    return build_pipeline(FittedModel.from_stored(stored))


def build_pipeline(fitted: FittedModel) -> Pipeline:
    """Wrap `fitted` in a Pipeline whose parameters are the settings that it was trained with."""
    estimator, settings = None, dict(fitted.metadata.settings)
    if algorithm := ALGORITHMS.get(fitted.metadata.algorithm):
        estimator = algorithm.create_estimator(settings.pop(algorithm.parameter))
    stored = fitted.to_stored()
    classifier = CalibratedTextClassifier(
        estimator,
        Features.from_json(stored.features),
        stored.weighting,  # type: ignore[arg-type]
        VocabularyRule.from_json(settings),
        get_model_seeds(fitted.model),
    )
    return Pipeline([("classifier", classifier.set_model(fitted, stored.classes))])


def save_classifier(directory: str | PathLike[str], fitted: FittedModel) -> None:
    """Write a model directory, which includes a pickle of what `load_pipeline` returns."""
    pickled = io.BytesIO()
    # The estimator's double-precision counts and weights would triple the size of the pickle.
    joblib.dump(build_pipeline(replace(fitted, estimator=None)), pickled)
    manifest, arrays = classifier_format.encode_classifier(fitted.to_stored())
    save_model(
        Path(directory),
        kind=classifier_format.KIND,
        manifest=manifest,
        arrays=arrays,
        extra_files={classifier_format.PIPELINE_FILE: pickled.getvalue()},
    )
