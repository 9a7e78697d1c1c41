"""Read the model-labelled `editor` dataset, and build section and topic targets from it."""

import hashlib
import json
from pathlib import Path

import numpy as np

from newsbayes.numeric.arrays import Floats
from newsbayes.training.recipes.data import (
    Row,
    read_datasets,
    read_recent_text,
    read_rows,
    to_document,
)


def read_editor_rows(data_directory: Path, split: str) -> list[Row]:
    """Return the rows of `split` ("train" or "dev") of the `editor` dataset."""
    return read_rows(data_directory / "editor" / f"{split}.jsonl.gz")


def read_training_rows(data_directory: Path) -> list[Row]:
    """Return the `train` rows, plus the rows of other datasets that editor.tsv labels."""
    lines = Path(__file__).with_suffix(".tsv").read_text("utf-8").splitlines()[1:]
    labels = {digest: fields for digest, *fields in (line.split("\t") for line in lines)}
    rows = read_editor_rows(data_directory, "train")
    datasets = read_datasets(data_directory / "news", "train") | read_recent_text(data_directory)
    for dataset_rows in datasets.values():
        for row in dataset_rows:
            if label_fields := labels.pop(compute_digest(row), None):
                sections, topics = map(str.split, label_fields)
                rows.append(row | {"sections": sections, "topics": topics, "picked": "hard"})
    return rows


def compute_digest(row: Row) -> str:
    """Return the SHA-256 prefix that identifies the text of `row` in editor.tsv."""
    return hashlib.sha256(to_document(row).joined.encode(errors="replace")).hexdigest()[:12]


def read_sections(data_directory: Path) -> dict[str, list[str]]:
    """Return the publishers' labels for each class of the `news` model, sorted by class."""
    return dict(sorted(json.loads((data_directory / "labels.json").read_text("utf-8")).items()))


def read_topics(data_directory: Path) -> dict[str, dict[str, str]]:
    """Return the English name, usual section and definition of each topic, sorted by topic."""
    topics = json.loads((data_directory / "topics.json").read_text("utf-8"))
    return dict(sorted((topic.pop("topic"), topic) for topic in topics))


def build_section_targets(rows: list[Row], sections: list[str]) -> Floats:
    """Return soft targets of shape (len(rows), len(sections)), each row summing to 1.

    The primary section of a row has twice the weight of each of its alternative sections.
    """
    row_votes = (row["sections"] + row["sections"][:1] for row in rows)
    weights = [[votes.count(section) for section in sections] for votes in row_votes]
    return np.asarray(weights / np.sum(weights, axis=1, keepdims=True), np.float32)


def build_topic_targets(rows: list[Row], topics: list[str]) -> Floats:
    """Return binary multi-label targets of shape (len(rows), len(topics))."""
    return np.array([[topic in row["topics"] for topic in topics] for row in rows], np.float32)


def map_labels_to_classes(data_directory: Path) -> dict[str, str]:
    """Map each publisher's label to its class in the `news` model."""
    sections = read_sections(data_directory)
    return {label: section for section, labels in sections.items() for label in labels}
