"""Publishing a trained classifier in the compact form of the bundled models."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from newsbayes.classify.classifier import Classifier
from newsbayes.storage.classifier_format import KIND, encode_classifier, quantize_weights
from newsbayes.training.recipes.publishing import RecipeEvaluation, publish_model
from newsbayes.training.trainer import TrainingResult


def publish_classifier(
    recipe: str,
    output: Path,
    trained: TrainingResult,
    measure: Callable[[Classifier], RecipeEvaluation],
    **metadata: Any,
) -> None:
    """Save the model with int8 weights and a reference to the bundled word vectors.

    `recipe` and `measure` are as in `publish`. `metadata` sets fields of `ClassifierMetadata`.
    """
    fitted = replace(trained.fitted, metadata=replace(trained.fitted.metadata, **metadata))
    manifest, arrays = encode_classifier(quantize_weights(fitted.to_stored()), share_vectors=True)
    publish_model(
        recipe,
        output,
        kind=KIND,
        manifest=manifest,
        arrays=arrays,
        measure=lambda directory: measure(Classifier(directory)),
    )
