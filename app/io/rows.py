"""Converting records to documents and labels, and counting the records that are skipped."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from newsbayes.errors import InputError
from newsbayes.io.columns import (
    Columns,
    Record,
    SheetPosition,
    format_cell,
    make_column_error,
    match_columns,
)
from newsbayes.io.formats import read_directory, read_file
from newsbayes.text.document import Document, check_text_length

_MAX_LISTED_LOCATIONS = 3
_MAX_LOOKAHEAD_ROWS = 10_000  # in JSON, the first rows may lack a field
_PROSE = re.compile(r"[^\0-\x7f]|[A-Za-z] ")  # URLs, dates and ids have no match


class Row(NamedTuple):
    """An input row: its location, its original cells, and the document and label in them."""

    location: str
    cells: dict[str, Any]
    document: Document
    label: Any = None  # the unparsed cell
    position: SheetPosition | None = None


class SkipCounter:
    """The number of skipped records for each reason, with the first few locations."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._locations: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, reason: str, location: str) -> None:
        """Count the record at `location` as skipped for `reason`."""
        self.counts[reason] += 1
        if (count := self.counts[reason]) <= _MAX_LISTED_LOCATIONS + 1:
            self._locations[reason].append(location if count <= _MAX_LISTED_LOCATIONS else "…")

    def format_summary(self) -> list[str]:
        """Return a summary line for each reason, the most frequent first."""
        return [
            f"Skipped {count:,} ({reason}): {', '.join(self._locations[reason])}"
            for reason, count in self.counts.most_common()
        ]


@dataclass
class Corpus:
    """Files and directories of texts, which are streamed again on every iteration.

    Attributes:
        paths: The files and directories. `-` is standard input.
        columns: The column names that the user specified.
        encoding: The encoding of the files, or None to detect it.
        skipped: The records that the latest iteration skipped.
    """

    paths: Sequence[Path]
    columns: Columns = field(default_factory=Columns)
    encoding: str | None = None
    skipped: SkipCounter = field(default_factory=SkipCounter)

    def iter_documents(self) -> Iterator[Document]:
        """Yield the non-empty documents of all the files."""
        return (row.document for row in self.iter_rows())

    def iter_rows(self) -> Iterator[Row]:
        """Yield the rows of all the files that have a text."""
        self.skipped = SkipCounter()
        return (row for path in self.paths for row in self.read_rows(path))

    def read_rows(
        self, path: Path, *, require_labels: bool = False, keep_all: bool = False
    ) -> Iterator[Row]:
        """Yield the rows of `path` that have a text, and count the others in `skipped`.

        With `require_labels`, a file without exactly one label column is an error. With
        `keep_all`, rows without a text are yielded too, and a malformed row is an error.
        """
        annotation_columns: dict[str, None] = {}
        for record in self._read_records(path, require_labels):
            location, cells = record.location, record.cells
            texts, titles, labels = match_columns(self.columns, tuple(cells))
            if record.label_columns is not None and not self.columns.label:
                annotation_columns |= dict.fromkeys(record.label_columns)
                labels = list(annotation_columns) if record.label_columns else []
            for names in (texts, labels) if require_labels else (texts,):
                if len(names) > 1:
                    raise make_column_error(location, cells, f"both {names[0]!r} and {names[1]!r}")
            text, title, label = (
                cells.get(names[0]) if names else None for names in (texts, titles, labels)
            )
            document = Document(format_cell(text), format_cell(title) or None)
            check_text_length(document, location)
            if record.skip_reason and record.is_row and keep_all:
                raise InputError(f"{location}: {record.skip_reason}.")
            if record.skip_reason or not (keep_all or document.joined.strip()):
                self.skipped.add(record.skip_reason or "no text", location)
            else:
                yield Row(location, cells, document, label, record.position)

    def _read_records(self, path: Path, require_labels: bool) -> Iterator[Record]:
        """Return the records of `path`, after checking that the first ones have the columns."""
        records = (
            read_directory(path, self.encoding)
            if path.is_dir()
            else read_file(path, self.columns, self.encoding)
        )
        head, prose_sizes, cause = [], Counter[str](), None
        for record in records:
            head.append(record)
            for name, cell in record.cells.items():
                prose_size = len(_PROSE.findall(format_cell(cell)[:500]))
                prose_sizes[name] += prose_size + (cell not in ("", None))
            require_labels = require_labels and record.label_columns is None
            cause = self._describe_missing_column(prose_sizes, require_labels)
            has_text_column = match_columns(self.columns, tuple(prose_sizes)).text
            is_conclusive = prose_sizes and (has_text_column or all(prose_sizes.values()))
            if (is_conclusive and not cause) or len(head) == _MAX_LOOKAHEAD_ROWS:
                break
        if require_labels and list(prose_sizes) == ["text"] and not self.columns.label:
            raise InputError(
                f"{path} has texts but no labels. Add a column of them (see --label-column), or "
                "give the file with --unlabelled, or with --seeds if it holds seed words."
            )
        if prose_sizes and cause:
            location = next(record.location for record in head if record.cells)
            raise make_column_error(location, prose_sizes, cause)
        if head and not prose_sizes:
            reason = head[0].skip_reason or "it has no fields"
            raise InputError(f"Nothing can be read from {head[0].location}: {reason}.")
        return chain(head, records)

    def _describe_missing_column(
        self, prose_sizes: Counter[str], require_labels: bool
    ) -> str | None:
        """Describe a required column that is not a key of `prose_sizes`, if there is one."""
        texts, titles, labels = matches = match_columns(self.columns, tuple(prose_sizes))
        for name, candidates in zip(self.columns, matches, strict=True):
            if name and not candidates:
                return f"no column {name!r}"
        max_size = max((prose_sizes[name] for name in prose_sizes if name not in labels), default=0)
        if not (texts or self.columns.title or (titles and prose_sizes[titles[0]] == max_size)):
            return "no column known to hold the text"
        return "no column known to hold the label" if require_labels and not labels else None
