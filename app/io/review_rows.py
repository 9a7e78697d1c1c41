"""Reading a completed review sheet, whose rows add labels or correct those of other files."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from newsbayes.io.columns import format_cell
from newsbayes.io.rows import Corpus, Row, SkipCounter

REASON_COLUMN, PREVIOUS_LABEL_COLUMN = "why", "was"
LIKELY_WRONG, LABEL_NEXT = "likely wrong", "label next"


def read_review_corrections(path: Path, corpus: Corpus) -> Iterator[Row]:
    """Yield the "likely wrong" rows whose label was edited. Another file is read for one row."""
    rows = replace(corpus, skipped=SkipCounter()).read_rows(path, require_labels=True)
    for row in takewhile(_is_review_row, rows):
        previous_label = format_cell(row.cells.get(PREVIOUS_LABEL_COLUMN))
        if _is_likely_wrong(row) and format_cell(row.label).strip() != previous_label:
            yield _unwrap_label(row)


def filter_review_rows(rows: Iterable[Row], skipped: SkipCounter) -> Iterator[Row]:
    """Yield `rows`, except a review sheet's "likely wrong" rows and those that were left empty."""
    for row in rows:
        if not _is_review_row(row):
            yield row
        elif _is_likely_wrong(row):
            continue  # it repeats a row of another file, or `read_review_corrections` yields it
        elif format_cell(row.label).strip():
            yield _unwrap_label(row)
        else:
            skipped.add("no label", row.location)


def _is_review_row(row: Row) -> bool:
    return {REASON_COLUMN, "place", "suggested"} <= row.cells.keys()


def _is_likely_wrong(row: Row) -> bool:
    return bool(row.cells[REASON_COLUMN] == LIKELY_WRONG)


def _unwrap_label(row: Row) -> Row:
    """Convert a list of one label, which must not make the data multi-label, to that label."""
    is_single = isinstance(row.label, list) and len(row.label) == 1
    return row._replace(label=row.label[0]) if is_single else row
