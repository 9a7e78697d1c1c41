"""The last step of a recipe: evaluate the saved model, then write it with its model card."""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from newsbayes.numeric.arrays import Arrays
from newsbayes.storage.model_writer import save_model


class RecipeEvaluation(NamedTuple):
    """The evaluation results that are published with a model."""

    card: Mapping[str, Any]  # values for the {placeholders} in the recipe's card.md
    manifest: Mapping[str, Any] = {}  # entries to add to the manifest


def publish_model(
    recipe_file: str,
    output_directory: Path,
    *,
    kind: str,
    manifest: Mapping[str, Any],
    arrays: Arrays,
    measure: Callable[[Path], RecipeEvaluation],
) -> None:
    """Save a model with its model card as README.md, and print the card.

    Args:
        recipe_file: The `__file__` of a module in the same directory as the card.md template.
        output_directory: The model directory to write.
        kind: The model kind to record in the manifest.
        manifest: The model's manifest entries.
        arrays: The model's arrays, by name.
        measure: Evaluates the model, given the directory of a temporary saved copy.
    """
    with tempfile.TemporaryDirectory() as temporary_directory:
        staging_directory = Path(temporary_directory, output_directory.name)
        save_model(staging_directory, kind=kind, manifest=manifest, arrays=arrays, extra_files={})
        evaluation = measure(staging_directory)
    card = Path(recipe_file).with_name("card.md").read_text("utf-8").format(**evaluation.card)
    save_model(
        output_directory,
        kind=kind,
        manifest={**manifest, **evaluation.manifest},
        arrays=arrays,
        extra_files={"README.md": card.encode()},
    )
    print(card)
