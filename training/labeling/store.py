"""The labels file: JSON Lines that `newsbayes train` reads, synced to disk on every change."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field, StringConstraints, ValidationError

from newsbayes.errors import InputError
from newsbayes.io.output import write_atomically
from newsbayes.text.document import Document

_ClassName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_ROW_PREFIX = b'{"text": '


class Annotation(NamedTuple):
    """The label of one text.

    Attributes:
        label: One class name, or a tuple of them for a multi-label text.
        sampling_probability: The probability with which the text was drawn, or None if it was
            not drawn at random.
    """

    label: str | tuple[str, ...]
    sampling_probability: float | None = None

    @property
    def class_names(self) -> tuple[str, ...]:
        """The label as a tuple, in either mode."""
        return (self.label,) if isinstance(self.label, str) else self.label


class _Row(BaseModel):
    text: str
    title: str | None = None
    label: _ClassName | tuple[_ClassName, ...]
    sampling_probability: float | None = Field(None, gt=0, le=1)


class LabelStore:
    """Reads and edits a labels file. Rows that an edit does not affect keep their bytes.

    Attributes:
        annotations: By document, from the oldest to the most recent.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.annotations: dict[Document, Annotation] = {}
        self._lines: list[tuple[Document, bytes]] = []
        content = path.read_bytes() if path.exists() else b""
        self._can_append = content.endswith(b"\n")
        lines = content.removeprefix("\ufeff".encode()).splitlines(keepends=True)
        for number, line in enumerate(lines, 1):
            if line.strip() and not _is_partial_row(line):
                document, annotation = _parse_row(line, f"{path}:{number}")
                self.annotations[document] = annotation
                self._lines.append((document, line.rstrip() + b"\n"))

    def set_annotation(self, document: Document, annotation: Annotation | None) -> None:
        """Store `annotation`, or delete the document's row if it is None.

        Raises:
            OSError: If the file cannot be written. `annotations` is then unchanged.
        """
        new_lines = [(document, _format_row(document, annotation))] if annotation else []
        lines = [entry for entry in self._lines if entry[0] != document] + new_lines
        should_append = self._can_append and document not in self.annotations and self.path.exists()
        self._can_append = False  # a failed write may leave a partial row
        with self.path.open("ab") if should_append else write_atomically(self.path) as file:
            file.writelines(line for _, line in (new_lines if should_append else lines))
            file.flush()
            os.fsync(file.fileno())
        self._lines, self._can_append = lines, True
        self.annotations.pop(document, None)
        if annotation:
            self.annotations[document] = annotation


@contextmanager
def lock_labels(path: Path) -> Iterator[None]:
    """Hold a lock on the labels file `path`. Raises InputError if another process holds it."""
    # The lock needs a file of its own, because an edit replaces the labels file.
    with path.resolve().with_name(f".{path.resolve().name}.lock").open("w") as file:
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError, PermissionError:
            raise InputError(
                f"Another `newsbayes label` is using {path}. Stop it, or give another --labels."
            ) from None
        yield


def _format_row(document: Document, annotation: Annotation) -> bytes:
    fields = document._asdict() | annotation._asdict()
    row = {name: value for name, value in fields.items() if value is not None}
    # An unpaired surrogate becomes a JSON escape.
    return json.dumps(row, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def _parse_row(line: bytes, location: str) -> tuple[Document, Annotation]:
    try:
        row = _Row.model_validate(json.loads(line))
    except ValidationError, ValueError, RecursionError:
        raise InputError(
            f'{location} is not a UTF-8 row such as {{"text": "...", "label": "..."}}. '
            "Correct it, or give another --labels."
        ) from None
    return Document(row.text, row.title or None), Annotation(row.label, row.sampling_probability)


def _is_partial_row(line: bytes) -> bool:
    """Return whether `line` is the remainder of an append that was interrupted."""
    if line.endswith((b"\n", b"\r")) or not _ROW_PREFIX.startswith(line[: len(_ROW_PREFIX)]):
        return False
    try:
        json.loads(line)
    except ValueError:
        return True
    return False
