"""A text with its optional title, and batches of them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from numbers import Real
from typing import Any, NamedTuple

from newsbayes.errors import InputError

MAX_TEXT_LENGTH = 1_000_000


class Document(NamedTuple):
    """A text and its optional title."""

    text: str
    title: str | None = None

    @property
    def joined(self) -> str:
        """The text, preceded by the title as its first line if there is one."""
        if not isinstance(self.text, str):
            raise InputError(
                f"A text must be a str, not {type(self.text).__name__}. "
                "For several texts, or a Series with gaps, use the method that ends in _many."
            )
        return f"{self.title}\n{self.text}" if self.title else self.text

    def to_text_spans(self, joined_spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
        """Convert spans of `joined` to spans of `text`, dropping those in the title."""
        shift = len(self.title) + 1 if self.title else 0
        return [(start - shift, end - shift) for start, end in joined_spans if start >= shift]


def check_text_length(document: Document, location: str) -> Document:
    """Return `document`, or raise an InputError that names `location` if it is too long."""
    if len(document.text) + len(document.title or "") > MAX_TEXT_LENGTH:
        raise InputError(f"{location} has a text of over {MAX_TEXT_LENGTH:,} characters. Split it.")
    return document


def as_documents(texts: Iterable[str | Document]) -> Iterator[Document]:
    """Yield a document for each item of a list or a Series. A missing value is an empty text."""
    if hasattr(texts, "columns") or isinstance(texts, Mapping) or getattr(texts, "ndim", 1) > 1:
        raise InputError('Expected a column of texts, not a table. Pick one, as in frame["text"].')
    if isinstance(texts, str | bytes | Document) or not isinstance(texts, Iterable):
        raise InputError("Expected several texts, not one. Put the text in a list.")
    return (
        Document(item)
        if isinstance(item, str)
        else Document(_to_text(item.text, row), _to_text(item.title, row) or None)
        if isinstance(item, Document)
        else Document(_to_text(item, row))
        for row, item in enumerate(texts)
    )


def _to_text(value: Any, row: int) -> str:
    """Convert the cell `value` to a string. `row` is its index, for the error message."""
    if isinstance(value, str):
        return value
    if isinstance(value, Real):  # as pandas reads a cell that holds only digits
        return "" if value != value else str(value)
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    raise InputError(f"Row {row}, counting from 0, is a {type(value).__name__}, not a text.")


def iter_batches[T](
    items: Iterable[T], get_size: Callable[[T], int], limit: int
) -> Iterator[list[T]]:
    """Group items in order, closing each batch once its sizes add up to `limit`."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += get_size(item) + 1
        if total >= limit:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
