"""Writes a model directory atomically."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from newsbayes.errors import ModelError
from newsbayes.numeric.arrays import Arrays
from newsbayes.storage.model_directory import (
    FORMAT,
    MANIFEST,
    compute_file_checksum,
    compute_manifest_checksum,
    read_manifest,
)
from newsbayes.text import normalization


def check_destination(
    directory: Path, kind: str | None = None, inputs: Iterable[Path] = ()
) -> None:
    """Raise ModelError if `directory` contains one of `inputs`, or is not a model of `kind`.

    A missing or empty directory is accepted.
    """
    for path in inputs:
        if path.resolve().is_relative_to(directory.resolve()):
            raise ModelError(f"{directory} is replaced as a whole. Keep {path} outside it.")
    if not directory.exists() or (directory.is_dir() and not any(directory.iterdir())):
        return
    try:
        existing_kind = read_manifest(directory)["kind"]
    except ModelError:
        raise ModelError(
            f"{directory} exists and is not a model, so it was left alone. Choose a new directory."
        ) from None
    if kind and existing_kind != kind:
        raise ModelError(
            f"{directory} is a {existing_kind} model, so it was left alone. Choose a new directory."
        )


def save_model(
    directory: Path,
    *,
    kind: str,
    manifest: Mapping[str, Any],
    arrays: Arrays,
    extra_files: Mapping[str, bytes],
) -> None:
    """Create or replace the model in `directory`. An interrupted call leaves the old one intact.

    `arrays` are saved as NAME.npy and `extra_files` under their keys. The manifest gets the entries
    of `manifest`, the format version, `kind` and the checksums.
    """
    check_destination(directory, kind)
    directory = directory.resolve()
    directory.parent.mkdir(parents=True, exist_ok=True)
    # A sibling of `directory`, because a rename is atomic only within one file system.
    staging_directory = Path(tempfile.mkdtemp(prefix=f".{directory.name}-", dir=directory.parent))
    new_directory, old_directory = staging_directory / "new", staging_directory / "old"
    try:
        new_directory.mkdir()
        for name, array in arrays.items():
            np.save(new_directory / f"{name}.npy", np.ascontiguousarray(array))
        for name, content in extra_files.items():
            (new_directory / name).write_bytes(content)
        _write_manifest(
            new_directory,
            {"format": FORMAT, "kind": kind, "normaliser": normalization.VERSION, **manifest},
        )
        if directory.exists():
            _copy_user_files(directory, new_directory)
            directory.rename(old_directory)
        new_directory.rename(directory)
    finally:
        if old_directory.exists() and not directory.exists():
            old_directory.rename(directory)
        shutil.rmtree(staging_directory)


def _write_manifest(directory: Path, manifest: dict[str, Any]) -> None:
    manifest["files"] = {
        path.name: compute_file_checksum(path) for path in sorted(directory.iterdir())
    }
    manifest["checksum"] = compute_manifest_checksum(manifest)
    (directory / MANIFEST).write_text(json.dumps(manifest, ensure_ascii=False, indent=1), "utf-8")
    for path in directory.iterdir():
        with path.open("r+b") as file:
            os.fsync(file.fileno())


def _copy_user_files(old_directory: Path, new_directory: Path) -> None:
    """Copy the files of `old_directory` that belong to neither model, such as a user's notes."""
    if (old_directory / MANIFEST).exists():
        model_files = {
            MANIFEST,
            *read_manifest(old_directory)["files"],
            *(path.name for path in new_directory.iterdir()),
        }
        shutil.copytree(
            old_directory,
            new_directory,
            symlinks=True,
            dirs_exist_ok=True,
            ignore=lambda parent, _: model_files if Path(parent) == old_directory else (),
        )
