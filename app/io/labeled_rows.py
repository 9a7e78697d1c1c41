"""Reading the labeled rows of a corpus, including feedback files and a file per class."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from newsbayes.errors import InputError
from newsbayes.io.columns import Columns
from newsbayes.io.labels import Labels, LabelSyntax, parse_labels
from newsbayes.io.review_rows import filter_review_rows, read_review_corrections
from newsbayes.io.rows import Corpus, Row, SkipCounter
from newsbayes.storage.feedback import is_sqlite, read_feedback

_UNACCEPTED_ANSWERS = ("reject", "ignore")  # Prodigy exports these rows with their proposed label


def read_labeled_rows(
    corpus: Corpus, syntax: LabelSyntax, model_name: str
) -> Iterator[tuple[Row, Labels]]:
    """Yield each row of `corpus` with its labels.

    A correction, in a feedback file or a review sheet, replaces every row with its text.
    `model_name` selects the corrections in a feedback file that has those of several models.
    """
    corpus.skipped = SkipCounter()
    feedback_paths = [path for path in corpus.paths if path.is_file() and is_sqlite(path)]
    edits = {  # the last sheet wins
        make_text_key(row.document.joined): row
        for path in corpus.paths
        if path.is_file() and path not in feedback_paths
        for row in read_review_corrections(path, corpus)
    }
    corrections = [
        row for path in feedback_paths for row in _read_corrections(path, corpus, model_name)
    ]
    feedback_texts = {make_text_key(row.document.joined) for row in corrections}
    corrections += [row for key, row in edits.items() if key not in feedback_texts]
    corrected_texts = feedback_texts | edits.keys()

    def filter_rows(rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            if corrected_texts and make_text_key(row.document.joined) in corrected_texts:
                corpus.skipped.add("replaced by a correction", row.location)
            elif (answer := row.cells.get("answer")) in _UNACCEPTED_ANSWERS and row.label != answer:
                corpus.skipped.add(f"its answer is {answer!r}", row.location)
            else:
                yield row

    for path in corpus.paths:
        if path in feedback_paths:
            continue
        if path.is_dir() and not any(path.glob("[!._]*/**/*.[tT][xX][tT]")):
            rows = _read_class_files(path, corpus)
        else:
            rows = filter_review_rows(corpus.read_rows(path, require_labels=True), corpus.skipped)
        yield from parse_labels(filter_rows(rows), syntax)
    yield from parse_labels(corrections, syntax)


def make_text_key(text: str) -> str:
    """Return `text` without whitespace, and without the apostrophe that escapes a CSV formula."""
    return "".join(text.split()).lstrip("'")


def _read_corrections(path: Path, corpus: Corpus, model_name: str) -> Iterator[Row]:
    """Yield the corrections to `model_name`, or to the only model in the feedback file."""
    corrections = read_feedback(path)
    model_names = sorted({correction.model for correction in corrections})
    if len(model_names) == 1:
        model_name = model_names[0]
    elif model_names and model_name not in model_names:
        raise InputError(
            f"{path} has corrections to {' and '.join(model_names)}. "
            "Name one with --corrections-to."
        )
    for correction in corrections:
        location, label = f"{path}, correction {correction.id}", correction.label
        if correction.model == model_name:
            yield Row(location, {}, correction.document, label if type(label) is str else [*label])
        else:
            corpus.skipped.add(f"a correction to {correction.model}, not to {model_name}", location)


def _read_class_files(directory: Path, corpus: Corpus) -> Iterator[Row]:
    """Yield the lines of each .txt file in `directory`, labeled with the file's name."""
    paths = sorted(directory.glob("[!.]*"))
    class_paths = [path for path in paths if path.suffix.lower() == ".txt"]
    if not class_paths or sum(bool(re.search(r"\d$", path.stem)) for path in class_paths) > 2:
        raise InputError(
            f"{directory} needs a directory per class, or a .txt file named after each class."
        )
    for path in paths:
        if path not in class_paths:
            corpus.skipped.add("not a .txt file", str(path))
            continue
        for row in replace(corpus, columns=Columns()).read_rows(path):
            if list(row.cells) != ["text"]:
                raise InputError(f"{path} has columns. Give the file, and not its directory.")
            yield row._replace(label=path.stem)
