"""Reads a model directory: `manifest.json` and the arrays whose checksums it lists.

Each file is read once, and the arrays are views of the bytes that were verified. Nothing is
memory-mapped, so overwriting a directory cannot affect a model that is already loaded.
"""

import hashlib
import io
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from newsbayes import models
from newsbayes.errors import ModelError
from newsbayes.numeric.arrays import Arrays
from newsbayes.text import normalization

FORMAT = 2  # written unless a model needs a later one
MAX_FORMAT = 3
MANIFEST = "manifest.json"
BUNDLED_DIRECTORY = Path(models.__file__).parent

# The name, inode, size and change time of each file in a directory.
DirectoryState = list[tuple[str, int, int, int]]

_REMEDY = "Copy the model directory again, or train the model again."
_ALIGNMENT = 64  # a cache line; an .npy header is padded to a multiple of it
_MAX_NPY_HEADER_BYTES = 65_546  # in version 1.0 of the .npy format, which `np.save` writes


@dataclass(frozen=True, slots=True)
class SavedModel:
    """The verified content of a model directory. Its arrays are in memory and read-only."""

    name: str
    directory: Path
    manifest: dict[str, Any]
    arrays: Arrays

    @property
    def checksum(self) -> str:
        """The SHA-256 digest that identifies the whole model."""
        return str(self.manifest["checksum"])

    def __fspath__(self) -> str:
        """Return the directory, so that an engine accepts this object wherever it takes a path."""
        return str(self.directory)


@dataclass(frozen=True, eq=False)
class ModelSnapshot:
    """The models that some engines were built from, keyed by the requested path and the kind.

    Build the engines inside `pin_models` and pickle the snapshot. Another process that builds them
    inside `pin_models` gets identical models, whatever their directories contain by then.
    """

    models: dict[tuple[str, str], SavedModel] = field(default_factory=dict)

    @contextmanager
    def pin_models(self) -> Iterator[None]:
        """Make `open_model` return this snapshot's models, and add any other that it reads."""
        token = _active_snapshot.set(self)
        try:
            yield
        finally:
            _active_snapshot.reset(token)

    def replace_model(self, replacement: SavedModel) -> ModelSnapshot:
        """Return a copy in which `replacement` supersedes the model from the same directory."""
        return ModelSnapshot(
            {
                key: replacement if model.directory == replacement.directory else model
                for key, model in self.models.items()
            }
        )


_active_snapshot = ContextVar[ModelSnapshot | None]("active_snapshot", default=None)


def open_model(model: str | PathLike[str], *, kind: str) -> SavedModel:
    """Read and verify a model of the given `kind`, without executing any code from it.

    `model` is a directory, the name of a bundled model, or a `SavedModel`, which is returned as is.
    Raises ModelError if the model is missing, damaged, of another kind or of a newer format.
    """
    if isinstance(model, SavedModel):
        return model
    pinned_models = (_active_snapshot.get() or ModelSnapshot()).models
    if (key := (os.fspath(model), kind)) not in pinned_models:
        pinned_models[key] = _read_model(_locate_directory(model, kind), kind)
    return pinned_models[key]


@cache
def load_bundled_vectors() -> SavedModel:
    """Open the bundled word vectors, once per process."""
    return open_model(BUNDLED_DIRECTORY / "vectors", kind="vectors")


def read_manifest(directory: Path) -> dict[str, Any]:
    """Parse the manifest in `directory`, without verifying its checksums."""
    path = directory / MANIFEST
    remedy = "Give a directory that `newsbayes train` wrote."
    try:
        manifest = json.loads(path.read_bytes())
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}. {remedy}") from None
    except ValueError:
        raise ModelError(f"{path} is damaged: it is not valid JSON. {_REMEDY}") from None
    match manifest:
        case {"format": int(), "kind": str(), "files": dict()}:
            return dict(manifest)
    raise ModelError(f"{path} is not a model's manifest. {remedy}")


def compute_manifest_checksum(manifest: dict[str, Any]) -> str:
    """Return a digest of the whole model, since the manifest holds the checksum of every file."""
    content = {key: value for key, value in manifest.items() if key != "checksum"}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def compute_file_checksum(path: Path) -> str:
    """Return the hexadecimal SHA-256 digest of the file at `path`."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_directory_state(directory: Path) -> DirectoryState:
    """Return a value that changes whenever a file in `directory` does. It is empty on an error."""
    try:
        files = [(path.name, path.lstat()) for path in sorted(directory.iterdir())]
    except OSError:
        return []
    return [(name, stat.st_ino, stat.st_size, stat.st_ctime_ns) for name, stat in files]


def _read_model(directory: Path, kind: str) -> SavedModel:
    manifest = read_manifest(directory)
    path = directory / MANIFEST
    if manifest["format"] > MAX_FORMAT or manifest.get("normaliser", 0) > normalization.VERSION:
        raise ModelError(f"{path} was saved by a newer newsbayes. Upgrade newsbayes to load it.")
    if manifest.get("checksum") != compute_manifest_checksum(manifest):
        raise ModelError(f"{path} was changed after it was saved. {_REMEDY}")
    if manifest["kind"] != kind:
        raise ModelError(f"{directory} is a {manifest['kind']} model. Give a {kind} model here.")
    checksums = {directory / name: checksum for name, checksum in manifest["files"].items()}
    try:
        contents = _read_files([path for path in checksums if path.suffix == ".npy"])
        for path, checksum in checksums.items():
            if path in contents:
                _verify_checksum(path, hashlib.sha256(contents[path]).hexdigest(), checksum)
            elif path.exists():  # the pickle and the model card are optional, but must be intact
                _verify_checksum(path, compute_file_checksum(path), checksum)
    except OSError as error:
        name = error.filename or directory
        raise ModelError(f"Cannot read {name}: {error.strerror}. {_REMEDY}") from None
    arrays = {path.stem: _parse_array(content) for path, content in contents.items()}
    return SavedModel(directory.name, directory, manifest, arrays)


def _read_files(paths: list[Path]) -> dict[Path, memoryview]:
    """Read `paths` into one buffer, since NumPy requests huge pages only for a large one."""
    sizes = [path.stat().st_size for path in paths]
    buffer = np.empty(sum(sizes) + _ALIGNMENT * len(sizes), np.uint8)
    contents, offset = {}, 0
    for path, size in zip(paths, sizes, strict=True):
        offset += -(buffer.ctypes.data + offset) % _ALIGNMENT
        with path.open("rb") as file:
            size = file.readinto(buffer.data[offset : offset + size])
        contents[path] = buffer.data[offset : offset + size].toreadonly()
        offset += size
    return contents


def _verify_checksum(path: Path, checksum: str, expected_checksum: str) -> None:
    if checksum != expected_checksum:
        raise ModelError(f"{path} is damaged: its checksum is wrong. {_REMEDY}")


def _parse_array(content: memoryview) -> NDArray[Any]:
    """Return a view of the array in the .npy file `content`. `np.load` would copy it."""
    header = io.BytesIO(content[:_MAX_NPY_HEADER_BYTES])
    np.lib.format.read_magic(header)
    shape, is_fortran_order, dtype = np.lib.format.read_array_header_1_0(header)
    values = np.frombuffer(content, dtype, offset=header.tell())  # rejects pickled objects
    return values.reshape(shape, order="F" if is_fortran_order else "C")


def _locate_directory(model: str | PathLike[str], kind: str) -> Path:
    """Resolve `model`. A local model directory takes precedence over a bundled model's name."""
    directory = Path(model).expanduser()
    bundled_names = sorted(path.parent.name for path in BUNDLED_DIRECTORY.glob(f"*/{MANIFEST}"))
    if model in bundled_names and not (directory / MANIFEST).exists():
        return BUNDLED_DIRECTORY / directory
    if not directory.is_dir():
        names = [
            name
            for name in bundled_names
            if read_manifest(BUNDLED_DIRECTORY / name)["kind"] == kind
        ]
        raise ModelError(
            f"There is no model directory at {directory}. Give the directory of a {kind} model, "
            f"or the name of a bundled model: {', '.join(names)}."
        )
    # Symbolic links stay unresolved, because the model is named after the path as given.
    return directory.resolve() if directory.name == ".." else directory.absolute()
