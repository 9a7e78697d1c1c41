"""Converting rows of cells, from delimited text or a sheet, to records under their header."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from newsbayes.errors import InputError
from newsbayes.io.columns import (
    Columns,
    Record,
    SheetPosition,
    count_cells,
    make_column_names,
    score_header,
)
from newsbayes.io.sources import MAX_LINE_LENGTH

MAX_HEADER_ROW = 20
csv.field_size_limit(MAX_LINE_LENGTH)


class TableRow(NamedTuple):
    """A row's cells and the number of its first line, starting at 1."""

    number: int
    cells: Sequence[Any]


def split_rows(
    lines: Iterable[str], delimiter: str, file_name: str = "", **dialect: Any
) -> Iterator[TableRow]:
    """Parse `lines` as CSV. An unclosed quote is an error only if `file_name` is given."""
    consumed: list[str] = []  # the lines of the current row

    def record_line(line: str) -> str:
        consumed.append(line)
        return line

    reader = csv.reader(map(record_line, lines), delimiter=delimiter, strict=True, **dialect)
    while True:
        number = reader.line_num + 1
        try:
            if (cells := next(reader, None)) is None:
                return
        except csv.Error:
            cells = None
        # TSV often has no quoting, so a line with a full set of tabs is a row of its own.
        tab_count = 0
        if delimiter == "\t" and len(consumed) > 1:
            tab_count = min(consumed[index].lstrip().count("\t") for index in (0, -1))
        if cells is not None and not (tab_count and tab_count >= len(cells) - 1):
            yield TableRow(number, cells)
        elif len(consumed) == 1 or (file_name and delimiter == "\t"):
            for line_number, line in enumerate(consumed, number):
                yield TableRow(line_number, line.rstrip("\r\n").split(delimiter))
        elif file_name:
            raise InputError(
                f"{file_name}:{number} opens a quote that does not close. Correct that row."
            )
        consumed.clear()


def find_header(head: Sequence[TableRow], columns: Columns, is_table: bool) -> TableRow | None:
    """Return the row of `head` that names the most columns, if the other rows are consistent.

    `is_table` is True if the file's type guarantees a table, so that less evidence is needed.
    """
    filled_rows = [row for row in head if count_cells(row.cells)]
    candidates = [
        row
        for row in filled_rows[:MAX_HEADER_ROW]
        if _is_plausible_header(row, filled_rows, columns, is_table)
    ]
    return max(candidates, key=lambda row: score_header(columns, row.cells), default=None)


def _is_plausible_header(
    header: TableRow, rows: Sequence[TableRow], columns: Columns, is_table: bool
) -> bool:
    role_count, _, width = score_header(columns, header.cells)
    if not role_count:
        return False
    above = [cells for number, cells in rows if number < header.number]
    below = [cells for number, cells in rows if number > header.number and cells != header.cells]
    is_consistent = 2 * sum(len(cells) >= width for cells in below) >= len(below) + bool(above)
    if role_count > 1 or columns.text:
        return is_table or is_consistent
    # One name may be a coincidence: a word of a sentence, or a class that is called "review".
    repeated_names = {
        name
        for cells in below
        for cell, name in zip(cells, header.cells, strict=False)
        if cell == name
    }
    full_rows_above = sum(count_cells(cells) >= width for cells in above)
    if score_header(columns, list(repeated_names)).role_count or full_rows_above > (width == 1):
        return False
    is_prose = any(str(cell).startswith(" ") for cell in header.cells) or (width == 1 and above)
    return is_table or (is_consistent and not is_prose)


def build_records(
    rows: Iterable[TableRow],
    header: TableRow,
    columns: Columns,
    location_prefix: str,
    sheet_name: str | None = None,
) -> Iterator[Record]:
    """Yield a record for each of `rows`, with a skip reason for those that hold no data."""
    names, width = make_column_names(header.cells), count_cells(header.cells)
    is_text_first = score_header(columns, names[:1]).role_count > 0
    empty_numbers: list[int] = []  # in a single column they are empty texts, unless they end it

    def build_record(location: str, number: int, cells: Sequence[Any], cell_count: int) -> Record:
        position = SheetPosition(sheet_name, header.number, number) if sheet_name else None
        padded = [*cells, *[""] * width]
        named_cells = dict(zip(names[: max(cell_count, width)], padded, strict=False))
        return Record(location, named_cells, position=position)

    for row_number, (number, cells) in enumerate(rows, 1):
        # After a cell with line breaks, a spreadsheet's rows and the file's lines differ.
        location = f"{location_prefix}{number}" + f" (row {row_number})" * (row_number != number)
        cell_count = count_cells(cells)
        if number <= header.number:
            if cell_count and number < header.number:
                yield Record(location, {}, "above the header", is_row=False)
        elif not cell_count and width == 1:
            empty_numbers.append(number)
        elif not cell_count or cells == header.cells:  # files are often concatenated
            yield Record(location, {}, "the header again" if cell_count else "empty", is_row=False)
        elif cell_count > len(names) or (len(cells) == 1 and not is_text_first):
            yield Record(location, {}, f"not {width} cells, as in the header; quote the text")
        else:
            for empty_number in empty_numbers:
                yield build_record(f"{location_prefix}{empty_number}", empty_number, [], 0)
            empty_numbers.clear()
            yield build_record(location, number, cells, cell_count)
