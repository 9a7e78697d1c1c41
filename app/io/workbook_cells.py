"""Excel's limits, and the layout of cells and columns that both workbook writers share."""

import datetime
import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from unicodedata import east_asian_width

from newsbayes.errors import InputError
from newsbayes.io.result_tables import encode_json

DATE_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
_MAX_ROWS, _MAX_COLUMNS, _MAX_DIGITS = 1_048_576, 16_384, 15
_MAX_CELL_UNITS = 32_767  # UTF-16 code units
_MIN_WIDTH, _MAX_WIDTH, _FILTER_BUTTON_WIDTH = 8, 60, 3

_logger = logging.getLogger(__name__)


class CellConverter:
    """Converts rows to the values that a sheet can hold, and tracks those that overflow a cell."""

    def __init__(self) -> None:
        self._overflow_count, self._first_overflow_row = 0, 0

    def convert_row(self, values: Sequence[Any], row_number: int, offset: int = 0) -> list[Any]:
        """Return numbers, dates and strings. Excess text follows the last of `values`.

        `offset` is the number of columns to the left of `values`.
        """
        cells, overflow = [], list[str]()
        for value in values:
            is_number = isinstance(value, int | float) and abs(value) < 10**_MAX_DIGITS
            if is_number or type(value) in DATE_FORMATS:
                cells.append(value)
            else:
                first, *rest = _split_text(_format_text(value))
                cells.append(first)
                overflow += rest
        if row_number > _MAX_ROWS or offset + len(cells) + len(overflow) > _MAX_COLUMNS:
            raise InputError(
                f"An Excel sheet holds at most {_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns. "
                "Write .csv or .jsonl."
            )
        if overflow:
            self._overflow_count += 1
            self._first_overflow_row = self._first_overflow_row or row_number
        return cells + overflow

    def warn_about_overflow(self) -> None:
        """Log how many rows continue to the right of the last column, if any do."""
        if self._overflow_count:
            _logger.warning(
                "%d rows, starting with row %d, have more text than an Excel cell holds. "
                "It continues to the right of the last column.",
                self._overflow_count,
                self._first_overflow_row,
            )


def _format_text(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        value = "、".join(map(str, value))
    text = encode_json(value) if isinstance(value, dict | list) else str(value)
    return text.encode(errors="backslashreplace").decode()


def _split_text(text: str) -> Iterator[str]:
    """Yield at least one part of `text`, each fitting a cell and splitting no surrogate pair."""
    offset = 0
    while 2 * (len(text) - offset) > _MAX_CELL_UNITS:
        units = text[offset : offset + _MAX_CELL_UNITS].encode("utf-16-le")
        part = units[: 2 * _MAX_CELL_UNITS].decode("utf-16-le", "ignore")
        if offset + len(part) == len(text):
            break
        yield part
        offset += len(part)
    yield text[offset:]


def is_probability_column(name: str) -> bool:
    """Return whether the result column `name` is displayed as a percentage."""
    return name.endswith(("confidence", "probability", ")"))


def estimate_width(name: str, sample: Iterable[str]) -> int:
    """Return a column width, in Latin characters, that fits the header and the `sample` values."""
    width = max(_measure_text(name) + _FILTER_BUTTON_WIDTH, *map(_measure_text, sample), _MIN_WIDTH)
    return min(width + 1, _MAX_WIDTH)


def _measure_text(text: str) -> int:
    return sum(2 if east_asian_width(char) in "WF" else 1 for char in text)
