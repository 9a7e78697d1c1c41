"""Writing results: atomically, and never over an input, a model or a file of another type."""

import os
import secrets
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from newsbayes.errors import InputError
from newsbayes.io.documents.suffixes import ARTICLE_SUFFIXES
from newsbayes.io.result_tables import OutputRow
from newsbayes.io.writers import serialize_batch, write_serialized


class FileType(NamedTuple):
    """How an output file of one kind is recognized."""

    suffixes: tuple[str, ...]
    signature: tuple[bytes, ...]  # how a file of this type starts, whatever its name


_FILE_TYPES = {
    "rows": FileType((".xlsx", ".csv", ".jsonl", ".ndjson"), (b'{"',)),
    "report": FileType((".html", ".htm"), (b"<!doctype html",)),
    "picture": FileType((".png",), (b"\x89png",)),
    "article": FileType(ARTICLE_SUFFIXES, ()),
}
# These suffixes imply a file type. Any other, as in results.txt, is accepted for every type.
_RESERVED_SUFFIXES = (
    ".csv .tsv .xls .xlsx .xlsm .ods .jsonl .gz .zip .html .png .jpg .jpeg .svg .pdf .docx"
)


def check_output(output: Path | None, kind: str, inputs: Iterable[Path | str | None]) -> None:
    """Refuse an output that would destroy an input, a model or a file of another type.

    `kind` is a file type, or the kind of model that the directory `output` will hold.
    """
    paths = [Path(path).expanduser() for path in inputs if path and not _is_bundled(path)]
    for path in paths:
        if _is_same_file(output or 1, 0 if str(path) == "-" else path):
            name = output or "Standard output"
            raise InputError(f"{name} is part of the input. Write the output elsewhere.")
    if output is None or (kind in _FILE_TYPES and _is_stream(output)):
        return
    if kind in _FILE_TYPES:
        _check_file(output, _FILE_TYPES[kind], paths)
        return
    from newsbayes.storage.model_writer import check_destination

    check_destination(output, kind, paths)


def _is_bundled(model: Path | str) -> bool:
    """Return whether `model` names a bundled model, even if a directory has that name."""
    return isinstance(model, str) and model.isalpha() and not Path(model, "manifest.json").exists()


def _check_file(output: Path, file_type: FileType, inputs: list[Path]) -> None:
    target = output.resolve()
    for path in inputs:
        if target.is_relative_to(path.resolve()):
            raise InputError(
                f"{output} is, or lies in, {path}. Write it outside the model and the data."
            )
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"Cannot write {output}. Name a file in a directory that exists.")
    remedy = f"Name a {' or '.join(file_type.suffixes[:3])} file."
    suffix = output.suffix.lower()
    if suffix in _RESERVED_SUFFIXES.split() and suffix not in file_type.suffixes:
        raise InputError(f"Cannot write {output} as {suffix}. {remedy}")
    if target.exists() and target.stat().st_size:
        with target.open("rb") as file:
            has_signature = file.read(16).lower().startswith(file_type.signature)
        if not has_signature and target.suffix.lower() not in file_type.suffixes:
            raise InputError(
                f"{output} is a file of another type, so it was not replaced. {remedy}"
            )
        if _is_model_file(target):
            raise InputError(f"{output} is part of a model. Write the output elsewhere.")


def _is_model_file(path: Path) -> bool:
    from newsbayes.errors import ModelError
    from newsbayes.storage.model_directory import MANIFEST, read_manifest

    with suppress(ModelError):
        return path.name in {MANIFEST, *read_manifest(path.parent)["files"]}
    return False


def _is_same_file(first: Path | int, second: Path | int) -> bool:
    """Return whether two paths or file descriptors refer to the same regular file."""
    with suppress(OSError):
        status = os.stat(first)  # noqa: PTH116
        return stat.S_ISREG(status.st_mode) and os.path.samestat(status, os.stat(second))  # noqa: PTH116
    return False


def _is_stream(path: Path) -> bool:
    """Return whether `path` is a device, a pipe, or an inherited descriptor like /dev/stdout."""
    if path.exists() and not path.is_file():
        return not path.is_dir()
    is_descriptor = path.parent.resolve() == Path("/dev/fd").resolve()
    return is_descriptor or _is_same_file(path, 1) or _is_same_file(path, 2)


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `path` if the block succeeds. Append to a stream."""
    if _is_stream(path):
        with path.open("ab") as file:
            yield file
        return
    path = path.resolve()
    temporary_path = path.with_name(f".newsbayes-{secrets.token_hex(4)}")
    try:
        temporary_path.touch(path.stat().st_mode if path.exists() else 0o666)
        with temporary_path.open("wb") as file:
            yield file
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def write_rows(rows: Iterable[Mapping[str, Any]], output: Path | None) -> None:
    """Write a workbook, CSV or JSON Lines, by the suffix of `output`. None is standard output."""
    suffix = get_suffix(output)
    write_batches((serialize_batch([OutputRow({}, row)], suffix) for row in rows), output)


def write_batches(
    batches: Iterable[bytes], output: Path | None, input_path: Path | None = None
) -> None:
    """Write `batches` from `serialize_batch`, whose rows were read from `input_path`."""
    if output is None:
        write_serialized(batches, sys.stdout.buffer, "")
        return
    with write_atomically(output) as file:
        write_serialized(batches, file, get_suffix(output), input_path)


def get_suffix(output: Path | None) -> str:
    """Return the lowercase suffix of `output`, or "" for standard output."""
    return output.suffix.lower() if output else ""
