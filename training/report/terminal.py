"""Scores as tables in the terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from newsbayes.errors import replace_control_characters


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print `rows` as literal text, with every column but the first aligned right."""
    table = Table(box=box.SIMPLE_HEAD)
    for index, name in enumerate(header):
        table.add_column(name, justify="right" if index else "left")
    for row in rows:
        table.add_row(*(Text(replace_control_characters(cell)) for cell in row))
    Console().print(table)


def format_percent(fraction: float | None) -> str:
    """Format `fraction` as a percentage, or as a dash if it could not be measured."""
    return "–" if fraction is None else f"{fraction:.1%}"


def describe_coverage(scores: Mapping[str, Any]) -> str:
    """Return a sentence on the classes that `scores` cover, or "" if they cover all."""
    coverage = f"{len(scores['classes'])} of the model's {scores['class_count']} classes"
    if scores["macro_f1"] is None:
        return f"There is no overall score, because only {coverage} could be scored."
    is_partial = len(scores["classes"]) < scores["class_count"]
    return f"These scores cover only {coverage}." if is_partial else ""


def print_scores(scores: Mapping[str, Any], description: str) -> None:
    """Print the result of `Predictions.compute_scores`. `description` names the scored texts."""
    rows = [
        [
            label,
            *(format_percent(class_scores[name]) for name in ("precision", "recall", "f1")),
            f"{class_scores['count']:,}",
        ]
        for label, class_scores in scores["classes"].items()
    ]
    print_table(["Class", "Precision", "Recall", "F1", "Texts"], rows)
    if scores["macro_f1"] is not None:
        print(f"On {scores['count']:,} {description}: {_format_overall_scores(scores)}")
    if coverage := describe_coverage(scores):
        print(coverage)


def _format_overall_scores(scores: Mapping[str, Any]) -> str:
    low, high = scores["accuracy_interval"]
    accuracy = f"{scores['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%})"
    summary = f"accuracy {accuracy}"
    if "micro_f1" in scores:
        summary = f"every label right {accuracy}, micro F1 {scores['micro_f1']:.1%}"
    return f"{summary}, macro F1 {scores['macro_f1']:.1%}, calibration error {scores['ece']:.3f}"
