"""Streaming the rows of a file through a processor in batches, in one process or several."""

import gc
import os
import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from newsbayes.io.output import get_suffix, write_batches
from newsbayes.io.result_tables import OutputRow, get_fields
from newsbayes.io.rows import Row
from newsbayes.io.writers import serialize_batch
from newsbayes.text.document import Document, check_text_length, iter_batches

Processor = Callable[[list[Document]], Sequence[Any]]  # returns a dict or dataclass per document
ProcessorLoader = Callable[[], Processor]  # picklable, so that each worker can call it

_BATCH_CHARACTERS = 256_000
_ROW_OVERHEAD_CHARACTERS = 50
_MAX_QUEUED_ROWS = 2_000
_PIPE_TIMEOUT_SECONDS = 0.02


class _Task(NamedTuple):
    rows: list[Row]
    suffix: str  # of the output
    input_names: set[str]  # the case-folded input columns so far


def process_document(processor: Processor, document: Document, output: Path | None) -> None:
    """Write the result for one `document` to `output`, or to standard output if it is None."""
    row = Row("", {}, check_text_length(document, "The input"))
    write_batches([_run_task(processor, _Task([row], get_suffix(output), set()))], output)


def process_rows(
    load_processor: ProcessorLoader,
    rows: Iterator[Row],
    input_path: Path,
    output: Path | None,
    jobs: int = 1,
) -> None:
    """Write each of `rows` with its result, in order.

    Args:
        load_processor: Loads the engine, before the first row is read.
        rows: The rows of `input_path`. Those of a pipe are processed as they arrive.
        input_path: The file, directory or pipe that is being read.
        output: The file to write, or None for standard output.
        jobs: The number of processes that run the engine. Zero or -1 is one per core, and -2 is
            one fewer.
    """
    if input_path.is_file() or input_path.is_dir():
        batches = iter_batches(rows, _measure_row, _BATCH_CHARACTERS)
    else:
        batches = _iter_pipe_batches(rows)
    tasks = _build_tasks(batches, get_suffix(output))
    if jobs < 1:
        jobs = max((os.process_cpu_count() or 1) + 1 + min(jobs, -1), 1)
    load_function = partial(_load_task_function, load_processor)
    if jobs == 1:
        write_batches(map(load_function(), filter(None, tasks)), output, input_path)
        return
    from newsbayes.io.worker_pool import start_pool

    with start_pool(load_function, jobs) as pool:
        write_batches(pool.map_tasks(tasks), output, input_path)


def _load_task_function(load_processor: ProcessorLoader) -> Callable[[_Task], bytes]:
    processor = load_processor()
    # Otherwise each full collection would traverse the engine, and a forked worker would copy it.
    gc.freeze()
    return partial(_run_task, processor)


def _measure_row(row: Row) -> int:
    """Return the characters that `row` holds in memory, counting columns other than the text."""
    text_cells = (cell for cell in row.cells.values() if type(cell) is str)
    return max(len(row.document.text), sum(map(len, text_cells))) + _ROW_OVERHEAD_CHARACTERS


def _build_tasks(batches: Iterable[list[Row]], suffix: str) -> Iterator[_Task | None]:
    """Pair each batch with all the input columns so far, since a JSON row may lack some.

    An empty batch, which signals that a pipe has paused, becomes None.
    """
    input_names: set[str] = set()
    for rows in batches:
        batch_names = set[str]().union(*(row.cells for row in rows))
        input_names = input_names | set(map(str.casefold, batch_names))
        yield _Task(rows, suffix, input_names) if rows else None


def _run_task(processor: Processor, task: _Task) -> bytes:
    results = processor([row.document for row in task.rows])
    output_rows = (
        OutputRow(row.cells, get_fields(result), row.position)
        for row, result in zip(task.rows, results, strict=True)
    )
    return serialize_batch(output_rows, task.suffix, task.input_names)


def _iter_pipe_batches(rows: Iterator[Row]) -> Iterator[list[Row]]:
    """Yield the rows that arrive together. An empty batch signals that the writer has paused."""
    row_queue: queue.Queue[Row | Exception] = queue.Queue(_MAX_QUEUED_ROWS)

    def fill_queue() -> None:
        try:
            while True:
                row_queue.put(next(rows))
        except Exception as error:  # including StopIteration
            row_queue.put(error)

    threading.Thread(target=fill_queue, daemon=True).start()
    while True:
        batch, size, item = [], 0, row_queue.get()
        deadline = time.monotonic() + _PIPE_TIMEOUT_SECONDS
        with suppress(queue.Empty):
            while not isinstance(item, Exception):
                batch.append(item)
                if (size := size + _measure_row(item)) >= _BATCH_CHARACTERS:
                    break
                item = row_queue.get(timeout=max(deadline - time.monotonic(), 0))
        yield batch
        if isinstance(item, StopIteration):
            return
        if isinstance(item, Exception):
            raise item
        if row_queue.empty():
            yield []
