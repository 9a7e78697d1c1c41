"""Score the news model on every `dev` set, for its manifest and its card."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from newsbayes.classify.classifier import Classifier
from newsbayes.classify.early_exit import EarlyExitPolicy
from newsbayes.training.corpus import Example
from newsbayes.training.evaluation.metrics import Predictions
from newsbayes.training.evaluation.scoring import evaluate
from newsbayes.training.recipes import data, editor
from newsbayes.training.recipes.publishing import RecipeEvaluation


def read_publisher_sets(data_directory: Path) -> dict[str, list[Example]]:
    """Return the raw `dev` texts by source, with labels mapped to the classes of the model."""
    classes = editor.map_labels_to_classes(data_directory)
    return {
        source: [
            Example(data.to_document(row).joined, classes[row["label"]])
            for row in rows
            if row.get("label") in classes
        ]
        for source, rows in data.read_datasets(data_directory / "news", "dev").items()
    }


def compute_acceptable_percentage(labels: Sequence[str | None], rows: Sequence[data.Row]) -> float:
    """Return the percentage of labels that are among their text's model-labelled sections."""
    pairs = zip(labels, rows, strict=True)
    return 100 * sum(label in row["sections"] for label, row in pairs) / len(rows)


def measure_model(
    data_directory: Path, unlabeled_count: int, classifier: Classifier
) -> RecipeEvaluation:
    """Compute the card's figures. This removes the regression from `classifier`."""
    rows = editor.read_editor_rows(data_directory, "dev")
    examples = [Example(data.to_document(row).joined, row["sections"][0]) for row in rows]
    predictions = evaluate(classifier, examples)
    scores = predictions.compute_scores()
    by_class = [
        [label, class_scores["count"], f"{100 * class_scores['f1']:.1f}"]
        for label, class_scores in scores["classes"].items()
    ]
    by_source = [
        [name, len(texts), f"{100 * evaluate(classifier, texts).compute_scores()['accuracy']:.1f}"]
        for name, texts in read_publisher_sets(data_directory).items()
    ]
    model = classifier.model
    classifier.model = replace(
        model,
        head=model.head._replace(regression_weight=0.0, bias=0 * model.head.bias),
        early_exit=EarlyExitPolicy(),
    )
    card = {
        "others": unlabeled_count,
        "scores": scores,
        "acceptable": compute_acceptable_percentage(_get_predicted_labels(predictions), rows),
        "alone": compute_acceptable_percentage(
            _get_predicted_labels(evaluate(classifier, examples)), rows
        ),
        "by_class": data.format_markdown_table(["Class", "Texts", "F1"], by_class),
        "by_source": data.format_markdown_table(["Set", "Texts", "Accuracy"], by_source),
    }
    return RecipeEvaluation(card, {"scores": scores})


def _get_predicted_labels(predictions: Predictions) -> list[str | None]:
    return [
        predictions.classes[row.argmax()] if row.any() else None for row in predictions.predicted
    ]
