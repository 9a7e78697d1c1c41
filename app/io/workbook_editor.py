"""Copying an .xlsx workbook with result columns appended to its sheets.

The package is edited as XML, one row at a time. Spreadsheet libraries load a whole workbook, and
drop what they do not model, such as the cached values of formulas, charts and images.
"""

import posixpath
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any, BinaryIO, NamedTuple

from lxml import etree
from xlsxwriter.utility import xl_cell_to_rowcol, xl_range, xl_range_abs, xl_rowcol_to_cell

from newsbayes.errors import InputError
from newsbayes.io.result_tables import OutputRow, ResultTables, Table
from newsbayes.io.workbook_cells import CellConverter, estimate_width, is_probability_column

Element = Any  # an lxml element

_WORKBOOK_PART = "xl/workbook.xml"
_XLSX_CONTENT_TYPE = b"spreadsheetml.sheet.main+xml"
_PERCENTAGE_FORMAT_ID = "10"  # the built-in 0.00%
_FILTER_NAME = "_xlnm._FilterDatabase"
# The elements that the schema puts before <autoFilter> and before <definedNames>.
_BEFORE_FILTER = ("sheetData", "sheetCalcPr", "sheetProtection", "protectedRanges", "scenarios")
_BEFORE_NAMES = ("sheets", "functionGroups", "externalReferences")
# OOXML writes these as _xHHHH_: characters that XML lacks, and the start of a literal escape.
_NEEDS_ESCAPE = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class _Area(NamedTuple):
    """A range of cells, by inclusive indexes from 0."""

    top: int
    left: int
    bottom: int
    right: int


def is_xlsx(path: Path) -> bool:
    """Return whether `path` is a regular file that is an .xlsx workbook, without macros."""
    if path.is_file():
        with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(path) as archive:
            content_types = archive.read("[Content_Types].xml")
            return _WORKBOOK_PART in archive.namelist() and _XLSX_CONTENT_TYPE in content_types
    return False


def extend_workbook(path: Path, tables: ResultTables, file: BinaryIO) -> None:
    """Copy the workbook at `path` to `file`, with each row's results to the right of its cells."""
    try:
        with (
            zipfile.ZipFile(path) as source,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as target,
        ):
            _WorkbookEditor(source, target).copy_workbook(tables)
    except InputError:
        raise
    except (etree.XMLSyntaxError, zipfile.BadZipFile, zlib.error, KeyError, ValueError) as error:
        raise InputError(
            f"Cannot copy {path}: {error}. Save it again as .xlsx, or write .csv or .jsonl."
        ) from None


class _WorkbookEditor:
    """Copies the parts of the package `source` to `target`, and edits those that need it."""

    def __init__(self, source: zipfile.ZipFile, target: zipfile.ZipFile) -> None:
        self._source, self._target, self._converter = source, target, CellConverter()
        self._workbook: Element = etree.fromstring(source.read(_WORKBOOK_PART))
        self._sheet_parts: dict[str, str] = {}  # by sheet name, in the workbook's order
        self._percentage_style: str | None = None
        self._edited_parts: dict[str, Element] = {_WORKBOOK_PART: self._workbook}
        parts_by_id: dict[Any, str] = {}
        for relationship in etree.fromstring(source.read("xl/_rels/workbook.xml.rels")):
            part = posixpath.normpath(posixpath.join("/xl", relationship.get("Target", "")))[1:]
            parts_by_id[relationship.get("Id")] = part
            if relationship.get("Type", "").endswith("/styles"):
                self._add_percentage_style(part)
        for sheet in self._workbook.iterfind("{*}sheets/{*}sheet"):
            ids = (value for key, value in sheet.items() if str(key).endswith("}id"))
            self._sheet_parts[sheet.get("name", "")] = parts_by_id.get(next(ids, None), "")

    def copy_workbook(self, tables: ResultTables) -> None:
        """Write every part, with the results in `tables` added to their sheets."""
        extended_parts = {self._sheet_parts[name] for name in tables.tables if name}
        for part in dict.fromkeys(self._source.namelist()):
            if part not in extended_parts and part not in self._edited_parts:
                with self._source.open(part) as reader, self._open_target(part) as writer:
                    shutil.copyfileobj(reader, writer)
        for table, rows in tables:
            self._extend_sheet(table, rows)
        for part, root in self._edited_parts.items():
            self._target.writestr(part, _serialize_part(root))
        self._converter.warn_about_overflow()

    def _open_target(self, part: str) -> IO[bytes]:
        # Results may multiply a sheet's size. Some readers reject Zip64 in a small file.
        is_large = self._source.getinfo(part).file_size > 1 << 26
        return self._target.open(part, "w", force_zip64=is_large)

    def _add_percentage_style(self, part: str) -> None:
        styles: Element = etree.fromstring(self._source.read(part))
        self._edited_parts[part] = styles
        if (formats := styles.find("{*}cellXfs")) is not None and len(formats):
            self._percentage_style = str(len(formats))
            attributes = {**formats[0].attrib, "numFmtId": _PERCENTAGE_FORMAT_ID}
            _append_child(formats, "xf", **attributes | {"applyNumberFormat": "1"})
            formats.set("count", str(len(formats)))

    def _extend_sheet(self, table: Table, rows: Iterator[OutputRow]) -> None:
        assert table.last_position
        sheet_name, header_number, last_number = table.last_position
        part = self._sheet_parts[sheet_name]
        names = table.get_header()[len(table.input_columns) :]
        with self._source.open(part) as reader:
            root, column_count, row_count = _read_skeleton(reader, header_number)
        area = _Area(
            header_number - 1, column_count, last_number - 1, column_count + len(names) - 1
        )
        if (dimension := root.find("{*}dimension")) is not None:
            dimension.set("ref", xl_range(0, 0, max(row_count, last_number) - 1, area.right))
        widths = [
            estimate_width(name, () if is_probability_column(name) else sample)
            for name, sample in zip(names, table.result_columns.values(), strict=True)
        ]
        _set_widths(root, area.left, widths)
        self._define_filter_name(sheet_name, _set_filter(root, area))
        styles = [self._percentage_style if is_probability_column(name) else None for name in names]
        results = (
            (row.position.row_number, list(map(row.result.get, table.result_columns)))
            for row in rows
            if row.position
        )
        root.find("{*}sheetData").append(marker := etree.ProcessingInstruction("rows", "here"))
        prefix, suffix = _serialize_part(root).split(etree.tostring(marker))
        with self._source.open(part) as reader, self._open_target(part) as writer:
            writer.write(prefix)
            for number, row, values in _join_rows(reader, chain([(header_number, names)], results)):
                if values is not None:
                    cells = self._converter.convert_row(values, number, area.left)
                    is_header = number == header_number
                    _append_cells(row, number, area.left, cells, None if is_header else styles)
                writer.write(etree.tostring(row, encoding="utf-8", with_tail=False))
            writer.write(suffix)

    def _define_filter_name(self, sheet_name: str, area: _Area) -> None:
        """Set the hidden defined name in which Excel repeats the range of a sheet's filter."""
        sheet_index = str(list(self._sheet_parts).index(sheet_name))
        names = _ensure_child(self._workbook, "definedNames", _BEFORE_NAMES)
        for name in list(names):
            if (name.get("name"), name.get("localSheetId")) == (_FILTER_NAME, sheet_index):
                names.remove(name)
        name = _append_child(
            names, "definedName", name=_FILTER_NAME, localSheetId=sheet_index, hidden="1"
        )
        name.text = "'{}'!{}".format(sheet_name.replace("'", "''"), xl_range_abs(*area))


def _iter_rows(parser: Any) -> Iterator[tuple[int, Element]]:
    """Yield each <row> with its number, and then remove it from the parser's tree."""
    number = 0
    for _, row in parser:
        if row.getparent().tag.endswith("sheetData"):  # an anchor of a control has a <row> too
            number = int(row.get("r", number + 1))
            yield number, row
            row.getparent().remove(row)


def _iter_cells(row: Element) -> Iterator[tuple[int, Element]]:
    """Yield each <c> of `row` with its column index. A cell's reference is optional."""
    index = -1
    for cell in row.findall("{*}c"):
        index = _parse_reference(cell.get("r"))[1] if cell.get("r") else index + 1
        yield index, cell


def _read_skeleton(reader: IO[bytes], header_number: int) -> tuple[Element, int, int]:
    """Return a sheet's XML without its rows, and the numbers of columns and rows in use."""
    parser: Any = etree.iterparse(reader, tag="{*}row")
    column_count = row_count = 0
    for number, row in _iter_rows(parser):
        used_columns = [index + 1 for index, cell in _iter_cells(row) if len(cell)]
        column_count, row_count = max([column_count, *used_columns]), number
    for merged_cell in parser.root.iterfind("{*}mergeCells/{*}mergeCell"):
        if (area := _parse_area(merged_cell.get("ref", ""))).bottom >= header_number - 1:
            column_count = max(column_count, area.right + 1)
    return parser.root, column_count, row_count


def _join_rows(
    reader: IO[bytes], results: Iterator[tuple[int, Sequence[Any]]]
) -> Iterator[tuple[int, Element, Sequence[Any] | None]]:
    """Yield each <row> with its number and its values from `results`, which are in row order."""
    result = next(results, None)
    for number, row in _iter_rows(etree.iterparse(reader, tag="{*}row")):
        while result and result[0] < number:  # an empty row may have no element
            yield result[0], etree.Element(row.tag, r=str(result[0]), nsmap=row.nsmap), result[1]
            result = next(results, None)
        if result and result[0] == number:
            yield number, row, result[1]
            result = next(results, None)
        else:
            yield number, row, None


def _append_cells(
    row: Element, number: int, left: int, values: list[Any], styles: list[str | None] | None
) -> None:
    """Write `values` from column `left`. Without `styles`, copy that of the last input cell."""
    row.attrib.pop("spans", None)
    last_style = None
    for index, cell in _iter_cells(row):
        if index >= left:
            row.remove(cell)  # it has a style, but no value
        elif len(cell):
            last_style = cell.get("s")
    for offset, value in enumerate(values):
        if value == "":
            continue
        cell = _append_child(row, "c", r=xl_rowcol_to_cell(number - 1, left + offset))
        if style := last_style if styles is None else offset < len(styles) and styles[offset]:
            cell.set("s", style)
        if isinstance(value, int | float):
            cell.set("t", "b" if isinstance(value, bool) else "n")
            _append_child(cell, "v").text = str(+value)
        else:
            cell.set("t", "inlineStr")
            text = _append_child(_append_child(cell, "is"), "t")
            text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
            text.text = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", str(value))


def _set_widths(root: Element, left: int, widths: list[int]) -> None:
    """Replace the definitions of the columns from index `left` on."""
    if (columns := root.find("{*}cols")) is None:
        root.find("{*}sheetData").addprevious(columns := _append_child(root, "cols"))
    for column in columns.findall("{*}col"):
        if int(column.get("min", "")) > left:
            columns.remove(column)
        else:
            column.set("max", str(min(int(column.get("max", "")), left)))
    for number, width in enumerate(widths, left + 1):
        attributes = {"min": str(number), "max": str(number), "width": str(width)}
        _append_child(columns, "col", customWidth="1", **attributes)


def _set_filter(root: Element, results: _Area) -> _Area:
    """Extend or add the sheet's filter so that it covers `results`, and return its range."""
    auto_filter = _ensure_child(root, "autoFilter", _BEFORE_FILTER)
    if reference := auto_filter.get("ref"):
        area = _parse_area(reference)._replace(bottom=results.bottom, right=results.right)
    elif root.find("{*}tableParts/{*}tablePart") is not None:
        area = results  # an Excel table has its own filter, which no other may overlap
    else:
        area = results._replace(left=0)
    auto_filter.set("ref", xl_range(*area))
    return area


def _parse_area(reference: str) -> _Area:
    first, _, last = reference.partition(":")
    return _Area(*_parse_reference(first), *_parse_reference(last or first))


def _parse_reference(reference: str) -> tuple[int, int]:
    """Return the row and column indexes of a cell reference such as B7."""
    if not re.fullmatch(r"\$?[A-Za-z]{1,3}\$?[0-9]+", reference):
        raise ValueError(f"{reference[:30]!r} is not a cell reference")
    row_index, column_index = xl_cell_to_rowcol(reference.upper())
    return row_index, column_index


def _append_child(parent: Element, tag: str, /, **attributes: Any) -> Element:
    """Append an element in the namespace of `parent`."""
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, tag), attributes)


def _ensure_child(parent: Element, tag: str, preceding_tags: Sequence[str]) -> Element:
    """Return the child `tag`, which is inserted after all of `preceding_tags` if it is missing."""
    if (child := parent.find(f"{{*}}{tag}")) is None:
        *_, previous = parent.iterchildren(*(f"{{*}}{name}" for name in preceding_tags))
        previous.addnext(child := _append_child(parent, tag))
    return child


def _serialize_part(root: Element) -> bytes:
    return bytes(etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True))
