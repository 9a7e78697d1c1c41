"""Timing and printing, shared by every benchmark."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from newsbayes.text.document import Document
from newsbayes.training.recipes import data

COMMAND = Path(sys.executable).with_name("newsbayes")


def print_table(title: str, header: list[str], rows: Sequence[Sequence[Any]]) -> None:
    """Print `rows` as a Markdown table under the heading `title`."""
    table = data.format_markdown_table(header, [[*map(_format_cell, row)] for row in rows])
    print(f"\n### {title}\n\n{table}", flush=True)


def _format_cell(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    decimals = sum(value < bound for bound in (200, 3, 0.1))
    return f"{value:,.{decimals}f}"


def measure_rate(
    function: Callable[[Any], object], inputs: Sequence[Any], seconds: float = 2
) -> float:
    """Return calls per second over whole passes of `inputs`, after one warm-up call."""
    function(inputs[0])
    start, call_count = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds:
        for item in inputs:
            function(item)
        call_count += len(inputs)
    return call_count / elapsed


def read_articles(data_directory: Path) -> list[Document]:
    """Return `dev` articles of four sources, interleaved."""
    sets = data.read_datasets(data_directory / "news", "dev")
    sources = [sets[name] for name in ("thucnews", "sogou", "netease", "chinanews")]
    return [data.to_document(row) for rows in zip(*sources, strict=False) for row in rows]


def read_headlines(data_directory: Path) -> list[str]:
    """Return `dev` headlines of three sources, interleaved."""
    sets = data.read_datasets(data_directory / "news", "dev")
    sources = [sets[name] for name in ("cctv2023-titles", "people-titles", "caixin-titles")]
    return [row["text"] for rows in zip(*sources, strict=False) for row in rows]


def measure_command(*command: object, stdin: Path = Path(os.devnull)) -> tuple[float, float]:
    """Return the seconds that `command` takes, and its processes' peak resident memory in MB."""
    peak, start, discarded = 0, time.perf_counter(), subprocess.DEVNULL
    with stdin.open("rb") as source:
        process = subprocess.Popen(
            list(map(str, command)), stdin=source, stdout=discarded, stderr=discarded
        )
    waiter = threading.Thread(target=process.wait)
    waiter.start()
    while waiter.is_alive():
        with suppress(psutil.Error):
            root = psutil.Process(process.pid)
            processes = [root, *root.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in processes))
        waiter.join(0.1)
    if process.returncode:
        raise RuntimeError(f"{command} exited with status {process.returncode}")
    return time.perf_counter() - start, peak / 1e6
