"""Stores users' corrections in a SQLite file that every process of the service shares."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from newsbayes.errors import InputError, NewsbayesError
from newsbayes.text.document import Document

FORMAT = 1
MAX_ID = 2**63 - 1
MAX_FILE_BYTES = 200_000_000
MAX_NEW_CLASSES = 100  # per model
MAX_PAGE_ROWS = 1000

_MAX_PAGE_CHARACTERS = 1_000_000
_APPLICATION_ID = int.from_bytes(b"nbay")
_CREATE_STATEMENTS = (
    """CREATE TABLE feedback (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        time TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
        model TEXT NOT NULL,
        label TEXT NOT NULL,  -- JSON: a string, or a list for a multi-label model
        title TEXT,
        text TEXT NOT NULL
    )""",
    "CREATE INDEX labels ON feedback (model, label)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)
_SELECT_ROWS = "SELECT id, time, model, label, title, text FROM feedback"
_SELECT_LAST_ID = "SELECT ifnull(max(seq), 0) FROM sqlite_sequence"
_SELECT_ROW_COUNT = "SELECT count(*) FROM feedback"


class FeedbackError(NewsbayesError):
    """The feedback file cannot be read or written."""


class FeedbackFormatError(FeedbackError, InputError):
    """The file is another application's database, or has a newer format."""


class FeedbackFullError(FeedbackError):
    """Another correction would exceed a limit."""


@dataclass(frozen=True, slots=True)
class Feedback:
    """One correction. `label` is a tuple for a multi-label model."""

    id: int
    time: str
    model: str
    label: str | tuple[str, ...]
    title: str | None
    text: str

    @property
    def labels(self) -> tuple[str, ...]:
        return _to_labels(self.label)

    @property
    def document(self) -> Document:
        return Document(self.text, self.title)


class FeedbackChanges(NamedTuple):
    """How a model's corrections differ from an earlier state. A changed row is in both lists."""

    removed_ids: list[int]
    added: list[Feedback]  # oldest first
    row_hashes: dict[int, int]  # the new state, by id; valid only within this process


def read_feedback(path: str | PathLike[str]) -> list[Feedback]:
    """Return the latest correction of each model and text in the file at `path`, oldest first."""
    latest = {(row.model, row.document): row for row in FeedbackFile(path).read()}
    return sorted(latest.values(), key=lambda row: row.id)


def is_sqlite(path: str | PathLike[str]) -> bool:
    """Return whether the file at `path` starts with SQLite's signature."""
    with Path(path).open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


class FeedbackFile:
    """The feedback file at `path`. With `create`, a missing file is created.

    Each call opens its own connection, so any thread may call it and the file may be replaced at
    any time. Methods raise FeedbackError if the file is unreadable or of another format.
    """

    def __init__(self, path: str | PathLike[str], *, create: bool = False) -> None:
        self.path = Path(path).expanduser().absolute()
        self._highest_seen_id = 0
        if create:
            self._create_file()
        with self._open_transaction(write=create) as database:
            if create:  # a write, so that a read-only file fails now and not at the first request
                database.execute(f"PRAGMA user_version = {FORMAT}")

    def add(
        self,
        model: str,
        document: Document,
        label: str | tuple[str, ...],
        *,
        classes: Collection[str] = (),
        limit: int,
    ) -> int:
        """Store a correction durably and return its id.

        `classes` are the classes that `model` was trained with, and `limit` is the maximum row
        count. Raises FeedbackFullError if the correction would exceed any limit.
        """
        with self._open_transaction(write=True) as database:
            # A restored backup has an older sequence, but clients may still hold the later ids.
            id = max(_fetch_integer(database, _SELECT_LAST_ID), self._highest_seen_id) + 1
            database.execute(
                "INSERT INTO feedback (id, model, label, title, text) VALUES (?, ?, ?, ?, ?)",
                (id, model, json.dumps(label, ensure_ascii=False), document.title, document.text),
            )
            _check_limits(database, model, _to_labels(label), classes, limit)
            return id

    def delete(self, id: int) -> bool:
        """Erase the correction with this `id`, and return whether it existed."""
        with self._open_transaction(write=True) as database:
            return database.execute("DELETE FROM feedback WHERE id = ?", (id,)).rowcount > 0

    def read(self) -> list[Feedback]:
        """Return every correction, oldest first."""
        with self._open_transaction() as database:
            return list(map(_parse_row, database.execute(f"{_SELECT_ROWS} ORDER BY id")))

    def read_page(
        self,
        model: str | None,
        after: int,
        *,
        limit: int = MAX_PAGE_ROWS,
        newest_first: bool = False,
        search: str = "",
    ) -> tuple[list[Feedback], int | None]:
        """Return the page that follows the id `after`, and the next page's `after`.

        The first page follows 0. With `search`, a row's label, title or text must contain it.
        """
        comparison, order = ("<", "DESC") if newest_first else (">", "ASC")
        query = f"""{_SELECT_ROWS} WHERE id {comparison} ? AND model = ifnull(?, model)
            AND instr(lower(label || char(10) || ifnull(title, '') || char(10) || text), lower(?))
            ORDER BY id {order}"""
        parameters = MAX_ID if newest_first and not after else after, model, search
        page: list[Feedback] = []
        character_count = 0
        with self._open_transaction() as database:
            for row in map(_parse_row, database.execute(query, parameters)):
                if len(page) == limit or character_count > _MAX_PAGE_CHARACTERS:
                    return page, page[-1].id
                page.append(row)
                character_count += len(row.document.joined)
        return page, None

    def read_changes(self, model: str, old_hashes: Mapping[int, int]) -> FeedbackChanges:
        """Compare the corrections of `model` with `old_hashes`, an earlier result's `row_hashes`.

        Rows are compared by content, because a replaced file can use an id for another correction.
        """
        with self._open_transaction() as database:
            query = "SELECT id, label, title, CAST(text AS BLOB) FROM feedback WHERE model = ?"
            hashes = {row[0]: hash(row) for row in database.execute(query, (model,))}
            removed_ids = [id for id in old_hashes if old_hashes[id] != hashes.get(id)]
            added_ids = [id for id in hashes if hashes[id] != old_hashes.get(id)]
            query = f"{_SELECT_ROWS} WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id"
            added_rows = database.execute(query, (json.dumps(added_ids),))
            return FeedbackChanges(removed_ids, list(map(_parse_row, added_rows)), hashes)

    def read_version(self) -> tuple[int, ...]:
        """Return a value that changes with every insertion, deletion or replacement of the file."""
        with self._open_transaction() as database:
            last_id = _fetch_integer(database, _SELECT_LAST_ID)
            self._highest_seen_id = max(self._highest_seen_id, last_id)
            stat = self.path.stat()
            # Timestamps are too coarse to separate two transactions, so the counts are needed too.
            row_count = _fetch_integer(database, _SELECT_ROW_COUNT)
            return last_id, row_count, stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns

    def _create_file(self) -> None:
        try:
            if not self.path.exists():
                self.path.touch(0o600)  # it will hold users' text
        except OSError as error:
            raise FeedbackError(
                f"Cannot create {self.path}: {error.strerror}. Name a file in a writable directory."
            ) from None
        with self._open_transaction(write=True, check_format=False) as database:
            if not _fetch_integer(database, "SELECT count(*) FROM sqlite_master"):
                for statement in _CREATE_STATEMENTS:
                    database.execute(statement)

    @contextmanager
    def _open_transaction(
        self, *, write: bool = False, check_format: bool = True
    ) -> Iterator[sqlite3.Connection]:
        """Run one transaction. With the default journal mode, all committed data is in one file."""
        uri = f"{self.path.as_uri()}?mode=rw"  # never creates the file; falls back to read-only
        try:
            database = sqlite3.connect(uri, timeout=10, uri=True, isolation_level=None)
            with closing(database):
                if write:
                    database.execute("PRAGMA synchronous = EXTRA")
                    database.execute("PRAGMA secure_delete = ON")
                database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                if check_format:
                    _check_format(database, self.path)
                yield database
                database.execute("COMMIT")
        except (sqlite3.Error, OSError) as error:
            raise FeedbackError(f"Cannot use {self.path} as a feedback file: {error}.") from None


def _check_format(database: sqlite3.Connection, path: Path) -> None:
    if _fetch_integer(database, "PRAGMA application_id") != _APPLICATION_ID:
        raise FeedbackFormatError(f"{path} is not a feedback file of newsbayes. Name another file.")
    if _fetch_integer(database, "PRAGMA user_version") > FORMAT:
        raise FeedbackFormatError(f"{path} was saved by a newer newsbayes. Upgrade to open it.")


def _check_limits(
    database: sqlite3.Connection,
    model: str,
    labels: Iterable[str],
    classes: Collection[str],
    max_rows: int,
) -> None:
    if _fetch_integer(database, _SELECT_ROW_COUNT) > max_rows:
        raise _build_limit_error(f"{max_rows:,} corrections")
    page_count = _fetch_integer(database, "PRAGMA page_count")
    page_count -= _fetch_integer(database, "PRAGMA freelist_count")
    if page_count * _fetch_integer(database, "PRAGMA page_size") > MAX_FILE_BYTES:
        raise _build_limit_error(f"{MAX_FILE_BYTES:,} bytes of feedback")
    if any(label not in classes for label in labels):
        rows = database.execute("SELECT DISTINCT label FROM feedback WHERE model = ?", (model,))
        stored_labels = {label for (value,) in rows for label in _to_labels(json.loads(value))}
        if len(stored_labels.difference(classes)) > MAX_NEW_CLASSES:
            raise _build_limit_error(f"{MAX_NEW_CLASSES} new classes")


def _build_limit_error(limit: str) -> FeedbackFullError:
    return FeedbackFullError(
        f"The limit of {limit} is reached. "
        "Train a model on the file, and delete corrections that it has learned."
    )


def _fetch_integer(database: sqlite3.Connection, query: str) -> int:
    return int(database.execute(query).fetchone()[0])


def _parse_row(row: tuple[Any, ...]) -> Feedback:
    id, time, model, label_json, title, text = row
    label = json.loads(label_json)
    return Feedback(id, time, model, label if isinstance(label, str) else tuple(label), title, text)


def _to_labels(label: str | Iterable[str]) -> tuple[str, ...]:
    return (label,) if isinstance(label, str) else tuple(label)
