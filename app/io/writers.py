"""Serializing results as JSON Lines, CSV or a workbook. Users' text stays text in each."""

import csv
import io
import json
import pickle
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import is_dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from newsbayes.io.result_tables import (
    OutputRow,
    ResultTables,
    encode_json,
    get_fields,
    make_unique_name,
)

_FORMULA_START = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")
_ORJSON_OPTIONS = (
    orjson.OPT_APPEND_NEWLINE | orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_PASSTHROUGH_DATETIME
)


def serialize_batch(
    rows: Iterable[OutputRow], suffix: str, input_names: Collection[str] = ()
) -> bytes:
    """Do the costly part of writing `rows` to a file with `suffix`, which a worker can run.

    `input_names` are the case-folded input columns, which no result field may overwrite.
    """
    if suffix == ".xlsx":
        return pickle.dumps(
            [row._replace(result=dict(_flatten_fields(row.result))) for row in rows]
        )
    if suffix == ".csv":
        return pickle.dumps(
            [OutputRow(row.cells, dict(_encode_fields(row.result))) for row in rows]
        )
    get_output_name = cache(partial(make_unique_name, input_names=input_names))
    return b"".join(
        _encode_line({**cells, **{get_output_name(name): value for name, value in result.items()}})
        for cells, result, _ in rows
    )


def _encode_line(fields: dict[str, Any]) -> bytes:
    """Return a line of JSON. orjson formats probabilities several times as fast as `json` does."""
    try:
        return orjson.dumps(fields, _get_dataclass_fields, _ORJSON_OPTIONS)
    except TypeError:  # a cell holds a date, an integer over 64 bits or an unpaired surrogate
        line = json.dumps(fields, ensure_ascii=False, separators=(",", ":"), default=get_fields)
        return f"{line}\n".encode(errors="backslashreplace")  # the surrogate stays a JSON escape


def _get_dataclass_fields(value: Any) -> Any:
    if not is_dataclass(value):
        raise TypeError(f"Expected a dataclass, got {type(value).__name__}.")
    return get_fields(value)


def write_serialized(
    batches: Iterable[bytes], file: BinaryIO, suffix: str, input_path: Path | None = None
) -> None:
    """Write `batches` from `serialize_batch`. An .xlsx at `input_path` is extended in a copy."""
    if suffix not in (".xlsx", ".csv"):
        for lines in batches:
            file.write(lines)
            file.flush()
        return
    tables = ResultTables(map(pickle.loads, batches))
    if suffix == ".csv":
        _write_csv(tables, file)
        return
    from newsbayes.io.workbook_editor import extend_workbook, is_xlsx
    from newsbayes.io.workbook_writer import write_workbook

    if input_path and is_xlsx(input_path):
        extend_workbook(input_path, tables, file)
    else:
        write_workbook(tables, file)


def _write_csv(tables: ResultTables, file: BinaryIO) -> None:
    # Excel detects UTF-8 only by its byte-order mark.
    text_file = io.TextIOWrapper(file, "utf-8-sig", "backslashreplace", newline="")
    writer = csv.writer(text_file)
    for table, rows in tables:
        writer.writerow(map(_escape_csv_cell, table.get_header()))
        writer.writerows(map(_escape_csv_cell, table.get_values(row)) for row in rows)
    text_file.detach()


def _escape_csv_cell(value: Any) -> Any:
    if isinstance(value, dict | list):
        return encode_json(value)
    if isinstance(value, str) and _FORMULA_START.match(value) and not _NUMBER.fullmatch(value):
        return "'" + value  # otherwise a spreadsheet evaluates it
    return value


def _encode_fields(result: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield the CSV columns of `result`: labels are joined, and other nested values are JSON."""
    for name, value in result.items():
        if isinstance(value, list | tuple) and (name == "labels" or _is_string_tuple(value)):
            yield name, "、".join(value)
        else:
            yield name, value if isinstance(value, str | float | int | None) else encode_json(value)


def _is_string_tuple(items: Sequence[Any]) -> bool:
    return isinstance(items, tuple) and all(isinstance(item, str) for item in items)


def _flatten_fields(result: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the workbook columns of `result`, which hold only scalar values."""
    for name, value in result.items():
        if name == "classes":  # several models, whose probabilities would be too many columns
            for model_name, classification in value.items():
                fields = get_fields(classification)
                del fields["probabilities"], fields["model"]
                if "labels" in fields:  # the top label may be below the threshold
                    del fields["label"], fields["confidence"]
                yield from _flatten_fields(fields, f"{model_name}_")
        elif name == "probabilities":
            for label, probability in value.items():
                yield f"{prefix}P({label})", probability
        elif isinstance(value, list | tuple):
            yield prefix + name, "、".join(map(_format_item, value))
        elif isinstance(value, Mapping) or hasattr(value, "__dataclass_fields__"):
            yield from _flatten_fields(get_fields(value), f"{prefix}{name}_")
        else:
            yield prefix + name, value


def _format_item(item: Any) -> str:
    """Format a correction as original→replacement, and any other item as its first field."""
    if isinstance(fields := get_fields(item), str):
        return fields
    if "original" in fields:
        return f"{fields['original']}→{''.join(map(_format_item, fields['suggestions'][:1]))}"
    return str(next(iter(fields.values()), ""))
