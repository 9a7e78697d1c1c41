"""Reading the visible sheets of .xlsx, .xls and .ods files."""

import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

from lxml import etree
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from newsbayes.errors import InputError
from newsbayes.io.columns import Columns, Record, count_cells, make_header_error
from newsbayes.io.tables import MAX_HEADER_ROW, TableRow, build_records, find_header

CellRange = tuple[tuple[int, int], tuple[int, int]]  # (row, column) of its first and last cell

_HEAD_ROW_COUNT = 200
_ODS_NAMESPACE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read_workbook(name: str, file: IO[bytes], columns: Columns) -> Iterator[Record]:
    """Yield the records of each visible sheet of the seekable `file` that has a text column."""
    error: InputError | None = InputError(f"{name} has no visible rows. Save it again as .xlsx.")
    try:
        for sheet_name, rows in _iter_sheets(file):
            location = f"{name}, sheet {sheet_name}"
            if rows is None:
                yield Record(location, {}, "a hidden sheet", is_row=False)
                continue
            head = list(islice(rows, _HEAD_ROW_COUNT))
            if header := find_header(head, columns, is_table=True):
                error = None
                prefix = f"{location}, row "
                yield from build_records(chain(head, rows), header, columns, prefix, sheet_name)
            elif head:
                widest = max((row.cells for row in head[:MAX_HEADER_ROW]), key=count_cells)
                error = error and make_header_error(location, widest, columns)
                yield Record(location, {}, "a sheet with no text column", is_row=False)
    except (CalamineError, etree.XMLSyntaxError, zipfile.BadZipFile) as cause:
        error = InputError(f"Cannot read {name}: {cause}. Save it as .xlsx or CSV.")
    if error:
        raise error


def _iter_sheets(file: IO[bytes]) -> Iterator[tuple[str, Iterator[TableRow] | None]]:
    """Yield each sheet's name and its rows, which are None if it is hidden."""
    file.seek(0)
    is_ods = b"opendocument" in file.read(99)
    file.seek(0)
    workbook = CalamineWorkbook.from_filelike(file)
    ods_ranges = _read_ods_merged_ranges(file) if is_ods else {}
    for metadata in workbook.sheets_metadata:
        if metadata.visible != SheetVisibleEnum.Visible:
            yield metadata.name, None
            continue
        sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=not is_ods)
        merged_ranges = ods_ranges[metadata.name] if is_ods else sheet.merged_cell_ranges
        yield metadata.name, _iter_rows(sheet, merged_ranges or [])


def _iter_rows(sheet: CalamineSheet, merged_ranges: Iterable[CellRange]) -> Iterator[TableRow]:
    """Yield the rows from A1 on. A vertically merged cell repeats in each non-empty row."""
    if not sheet.end:
        return
    ranges_by_top = defaultdict[int, list[tuple[int, int]]](list)
    for (top, left), (bottom, _) in merged_ranges:
        if left <= sheet.end[1]:
            ranges_by_top[top].append((left, bottom))
    merged_cells: list[tuple[int, int, Any]] = []  # column index, last row index, value
    for row_index, values in enumerate(sheet.iter_rows()):
        cells: list[Any] = [""] * (sheet.end[1] + 1 - len(values))  # calamine omits the margin
        cells += (
            int(cell) if type(cell) is float and cell.is_integer() else cell for cell in values
        )
        if merged_cells and count_cells(cells):
            merged_cells = [cell for cell in merged_cells if cell[1] >= row_index]
            for column_index, _, value in merged_cells:
                cells[column_index] = value
        merged_cells += (
            (left, bottom, cells[left]) for left, bottom in ranges_by_top.get(row_index, ())
        )
        yield TableRow(row_index + 1, cells)


def _read_ods_merged_ranges(file: IO[bytes]) -> dict[str, list[CellRange]]:
    """Return each sheet's vertically merged cells, which calamine does not report for ODS."""

    def get_count(element: Any, name: str) -> int:
        value = element.get(f"{_ODS_NAMESPACE}number-{name}", "")
        return int(value) if value.isdecimal() else 1

    ranges, sheet_name, top = defaultdict[str, list[CellRange]](list), "", 0
    table_tag, row_tag = f"{_ODS_NAMESPACE}table", f"{_ODS_NAMESPACE}table-row"
    with zipfile.ZipFile(file) as archive, archive.open("content.xml") as xml:
        for event, element in etree.iterparse(xml, ("start", "end"), tag=(table_tag, row_tag)):
            if event == "start" and element.tag == table_tag:
                sheet_name, top = element.get(f"{_ODS_NAMESPACE}name"), 0
            elif event == "end" and element.tag == row_tag:
                left = 0
                for cell in element:
                    if (height := get_count(cell, "rows-spanned")) > 1:
                        ranges[sheet_name].append(((top, left), (top + height - 1, left)))
                    left += get_count(cell, "columns-repeated")
                top += get_count(element, "rows-repeated")
                element.clear()
    return ranges
