"""Arranging input cells and results as tables whose columns are known before they are written."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, groupby
from typing import Any, NamedTuple

from newsbayes.io.columns import SheetPosition
from newsbayes.io.spool import Spool

_SAMPLE_ROW_COUNT = 200


class OutputRow(NamedTuple):
    """An input row's cells, its result, and its position if the input is a workbook."""

    cells: Mapping[str, Any]
    result: Mapping[str, Any]
    position: SheetPosition | None = None


def get_fields(value: Any) -> Any:
    """Return a result's fields as the service does, without optional fields that are None."""
    if (fields := getattr(value, "__dataclass_fields__", None)) is None:
        return value if isinstance(value, Mapping) else str(value)  # a cell may be a date
    return {
        name: getattr(value, name)
        for name, field in fields.items()
        if getattr(value, name) is not None or field.default is not None
    }


encode_json = json.JSONEncoder(ensure_ascii=False, default=get_fields, check_circular=False).encode


def make_unique_name(name: str, input_names: Collection[str]) -> str:
    """Prefix `name` with `predicted_` until it is not among the case-folded `input_names`."""
    while name.casefold() in input_names:
        name = f"predicted_{name}"
    return name


class Table:
    """The columns of one sheet: those of the input, then those of the results.

    Attributes:
        input_columns, result_columns: For each column, the start of its first non-empty values.
        last_position: The position of the last row, if the input is a workbook.
    """

    def __init__(self) -> None:
        self.input_columns: dict[str, list[Any]] = {}
        self.result_columns: dict[str, list[Any]] = {}
        self.last_position: SheetPosition | None = None

    def add_row(self, row: OutputRow) -> None:
        """Register the columns of `row`, and sample its values."""
        self.last_position = row.position
        for columns, cells in ((self.input_columns, row.cells), (self.result_columns, row.result)):
            for name, value in cells.items():
                sample = columns.setdefault(name, [])
                if len(sample) < _SAMPLE_ROW_COUNT and value is not None:
                    sample.append(str(value)[:100])

    def sort_columns(self) -> None:
        """Move the many P(class) columns to the end."""
        names = sorted(self.result_columns, key=lambda name: name.endswith(")"))
        self.result_columns = {name: self.result_columns[name] for name in names}

    def get_header(self) -> list[str]:
        """Return the names of all the columns."""
        input_names = {name.casefold() for name in self.input_columns}
        result_names = (make_unique_name(name, input_names) for name in self.result_columns)
        return [*self.input_columns, *result_names]

    def get_values(self, row: OutputRow) -> list[Any]:
        """Return the value of `row` in each column, or None."""
        return [*map(row.cells.get, self.input_columns), *map(row.result.get, self.result_columns)]


class ResultTables:
    """All the output rows, by sheet. They are spooled to disk, as a late row may add a column."""

    def __init__(self, batches: Iterable[list[OutputRow]]) -> None:
        self.tables: dict[str | None, Table] = {}  # by sheet name
        self._spool = Spool[list[OutputRow]]()
        for batch in batches:
            self._spool.append(batch)
            for sheet_name, rows in groupby(batch, _get_sheet_name):
                table = self.tables.setdefault(sheet_name, Table())
                for row in rows:
                    table.add_row(row)
        for table in self.tables.values():
            table.sort_columns()

    def __iter__(self) -> Iterator[tuple[Table, Iterator[OutputRow]]]:
        for sheet_name, rows in groupby(chain.from_iterable(self._spool), _get_sheet_name):
            yield self.tables[sheet_name], rows


def _get_sheet_name(row: OutputRow) -> str | None:
    return row.position.sheet_name if row.position else None
