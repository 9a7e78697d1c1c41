"""Writing result tables as a new .xlsx workbook."""

import re
import tempfile
from collections.abc import Iterable
from itertools import chain
from typing import Any, BinaryIO

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from newsbayes.io.result_tables import OutputRow, ResultTables, Table
from newsbayes.io.workbook_cells import (
    DATE_FORMATS,
    CellConverter,
    estimate_width,
    is_probability_column,
)

_MAX_SHEET_NAME_LENGTH = 31


def write_workbook(tables: ResultTables, file: BinaryIO) -> None:
    """Write a sheet for each table, with a frozen header, a filter and fitted column widths."""
    converter = CellConverter()
    with tempfile.TemporaryDirectory(prefix="newsbayes-") as directory:
        workbook = Workbook(file, {"constant_memory": True, "tmpdir": directory, "use_zip64": True})
        for table, rows in tables:
            _write_sheet(workbook, table, rows, converter)
        try:
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None
    converter.warn_about_overflow()


def _write_sheet(
    workbook: Any, table: Table, rows: Iterable[OutputRow], converter: CellConverter
) -> None:
    sheet, header = workbook.add_worksheet(_choose_sheet_name(workbook, table)), table.get_header()
    bold, percentage = map(workbook.add_format, ({"bold": True}, {"num_format": "0.00%"}))
    date_formats = {
        date_type: workbook.add_format({"num_format": number_format})
        for date_type, number_format in DATE_FORMATS.items()
    }
    samples = chain(table.input_columns.values(), table.result_columns.values())
    column_formats = {}
    for index, (name, sample) in enumerate(zip(header, samples, strict=True)):
        if is_probability := index >= len(table.input_columns) and is_probability_column(name):
            column_formats[index] = percentage
        sheet.set_column(index, index, estimate_width(name, () if is_probability else sample))
    row_index = 0
    for row_index, values in enumerate(chain([header], map(table.get_values, rows))):
        for index, value in enumerate(converter.convert_row(values, row_index + 1)):
            if not isinstance(value, str):
                cell_format = date_formats.get(type(value)) or column_formats.get(index)
                sheet.write(row_index, index, value, cell_format)
            elif value:
                sheet.write_string(row_index, index, value, None if row_index else bold)
    sheet.freeze_panes(1, 0)
    if header:
        sheet.autofilter(0, 0, row_index, len(header) - 1)


def _choose_sheet_name(workbook: Any, table: Table) -> str | None:
    """Return the input sheet's name, adjusted to Excel's rules, or None for the default."""
    if not table.last_position:
        return None
    stem = re.sub(r"[\[\]:*?/\\]", "_", table.last_position.sheet_name)
    used_names = {sheet.name.lower() for sheet in workbook.worksheets()}
    name, suffix = stem[:_MAX_SHEET_NAME_LENGTH].strip("'"), len(used_names)
    while not name or name.lower() in used_names:
        suffix += 1
        name = f"{stem[: _MAX_SHEET_NAME_LENGTH - 6]} {suffix}".lstrip("'")
    return name
