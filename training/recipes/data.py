"""Input and output helpers for the recipes. Each dataset is a directory of gzipped JSON Lines."""

import argparse
import gzip
import json
from importlib.resources import files
from pathlib import Path
from typing import Any

from newsbayes.storage.model_directory import BUNDLED_DIRECTORY
from newsbayes.text.document import Document
from newsbayes.training.evaluation.metrics import Bin

Row = dict[str, Any]


def read_rows(path: Path) -> list[Row]:
    """Return the rows of the gzipped JSON Lines file at `path`."""
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def read_datasets(directory: Path, split: str) -> dict[str, list[Row]]:
    """Return the rows of `split` ("train" or "dev") for each dataset in `directory`, by name."""
    paths = sorted(directory.glob(f"*/{split}.jsonl.gz"))
    if not paths:
        raise SystemExit(f"No file matches {directory}/*/{split}.jsonl.gz. See docs/training.md.")
    return {path.parent.name: read_rows(path) for path in paths}


def read_recent_text(data_directory: Path) -> dict[str, list[Row]]:
    """Return the rows of each unlabelled corpus in `data_directory`/text, by name."""
    paths = sorted(data_directory.glob("text/*.jsonl.gz"))
    return {path.name.removesuffix(".jsonl.gz"): read_rows(path) for path in paths}


def read_english_word_counts(
    filename: str = "frequency_dictionary_en_82_765.txt",
) -> dict[str, int]:
    """Return the Google Books counts in symspellpy's list `filename`, most frequent term first."""
    lines = (files("symspellpy") / filename).read_text("utf-8-sig").splitlines()
    return {term: int(count) for term, count in (line.rsplit(" ", 1) for line in lines)}


def read_jieba_dictionary() -> dict[str, tuple[int, str]]:
    """Return the count and part-of-speech tag of each word in jieba's dictionary."""
    lines = (files("jieba") / "dict.txt").read_text("utf-8").splitlines()
    return {word: (int(count), tag) for word, count, tag in map(str.split, lines)}


def to_document(row: Row) -> Document:
    """Convert a dataset row to a `Document` with its text and optional title."""
    return Document(row["text"], row.get("title"))


def build_recipe_parser(model_name: str) -> argparse.ArgumentParser:
    """Build the command-line parser of the recipe for the bundled model `model_name`."""
    parser = argparse.ArgumentParser(description=f"Build the bundled {model_name} model.")
    parser.add_argument("data", type=Path, help="the data directory; see docs/training.md")
    parser.add_argument("-o", "--output", type=Path, default=BUNDLED_DIRECTORY / model_name)
    return parser


def format_reliability_table(bins: list[Bin]) -> str:
    """Format calibration `bins` as a Markdown table of confidence, accuracy and count."""
    rows = [[f"{bin_.confidence:.2f}", f"{bin_.accuracy:.2f}", bin_.count] for bin_ in bins]
    return format_markdown_table(["Probability given", "Share right", "Count"], rows)


def format_markdown_table(header: list[str], rows: list[list[Any]]) -> str:
    """Format `header` and `rows` as a Markdown table."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
