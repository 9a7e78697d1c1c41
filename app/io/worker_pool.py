"""Applies a function that is expensive to load, such as an engine, to tasks in subprocesses."""

import multiprocessing
import pickle
import signal
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, cast

from newsbayes.storage.model_directory import ModelSnapshot

type FunctionLoader[Task, Result] = Callable[[], Callable[[Task], Result]]

_MAX_PENDING_TASKS_PER_WORKER = 4  # bounds the results that wait in memory behind a slow task


class WorkerPool[Task, Result]:
    """Sends each task to an idle worker, and returns the results in the order of the tasks.

    It starts no thread, and reads at most one task ahead. ProcessPoolExecutor needs /dev/shm, and
    hangs if a worker is killed while it sends a large result.
    """

    def __init__(self, connections: list[Connection]) -> None:
        self._idle_connections = list(connections)
        self._max_pending_count = _MAX_PENDING_TASKS_PER_WORKER * len(connections)
        self._task_indexes: dict[Connection, int] = {}  # of the busy workers
        self._results: dict[int, Result | Exception] = {}  # by task index
        self._sent_count = self._yielded_count = 0

    def map_tasks(self, tasks: Iterable[Task | None]) -> Iterator[Result]:
        """Yield each task's result. At a None, yield all pending results before reading on."""
        for task in tasks:
            if task is None:
                yield from self._iter_results(max_pending_count=0)
                continue
            message = pickle.dumps(task)  # while the workers are still busy
            if not self._idle_connections:
                self._receive_results()
            connection = self._idle_connections.pop()
            with _detect_worker_exit():
                connection.send_bytes(message)
            self._task_indexes[connection] = self._sent_count
            self._sent_count += 1
            yield from self._iter_results(self._max_pending_count)
        yield from self._iter_results(max_pending_count=0)

    def _iter_results(self, max_pending_count: int) -> Iterator[Result]:
        """Yield the results that are next in order. Wait while over `max_pending_count` remain."""
        while True:
            if self._yielded_count in self._results:
                result = self._results.pop(self._yielded_count)
                self._yielded_count += 1
                if isinstance(result, Exception):
                    raise result
                yield result
            elif self._sent_count - self._yielded_count > max_pending_count:
                self._receive_results()
            else:
                return

    def _receive_results(self) -> None:
        """Wait until at least one busy worker has finished, and store its result."""
        for connection in cast(list[Connection], wait(self._task_indexes)):
            with _detect_worker_exit():
                self._results[self._task_indexes.pop(connection)] = connection.recv()
            self._idle_connections.append(connection)


@contextmanager
def start_pool[Task, Result](
    load_function: FunctionLoader[Task, Result], worker_count: int
) -> Iterator[WorkerPool[Task, Result]]:
    """Start `worker_count` workers that run the function from `load_function`, then kill them.

    The function is loaded here first, so an invalid model fails before any worker starts. Forked
    workers inherit it and share its memory. Spawned ones call `load_function`, which must be
    picklable, on a snapshot of the same models. No worker reads a model directory.
    """
    snapshot = ModelSnapshot()
    function = _load_from_snapshot(load_function, snapshot)
    context: Any = multiprocessing.get_context("fork" if _is_fork_safe() else "spawn")
    if context.get_start_method() == "fork":
        load_in_worker = lambda: function  # noqa: E731
    else:
        load_in_worker = partial(_load_from_snapshot, load_function, snapshot)
        if sys.platform != "win32":
            resource_tracker.ensure_running()  # starting it later would clear the signal mask
    connections: list[Connection] = []
    with ExitStack() as stack:
        for _ in range(worker_count):
            connection, worker_connection = context.Pipe()
            connections.append(stack.enter_context(connection))
            arguments = load_in_worker, worker_connection, connections
            process = context.Process(target=_serve_tasks, args=arguments)
            with worker_connection, _block_sigint():
                process.start()
                stack.callback(process.join)
                stack.callback(process.kill)
        yield WorkerPool(connections)


def _is_fork_safe() -> bool:
    """Return whether this is Linux and no other thread runs, such as one of ONNX Runtime's."""
    return sys.platform == "linux" and len(list(Path("/proc/self/task").glob("*"))) == 1


def _load_from_snapshot[Function](
    load_function: Callable[[], Function], snapshot: ModelSnapshot
) -> Function:
    with snapshot.pin_models():
        return load_function()


@contextmanager
def _block_sigint() -> Iterator[None]:
    """Block SIGINT, so that a new worker inherits the mask and leaves Ctrl-C to this process."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield


@contextmanager
def _detect_worker_exit() -> Iterator[None]:
    try:
        yield
    except EOFError, OSError:
        raise BrokenExecutor("A worker process exited before it returned its result.") from None


def _serve_tasks(
    load_function: FunctionLoader[Any, Any],
    connection: Connection,
    parent_connections: list[Connection],
) -> None:
    """Run tasks in a worker until the parent exits, which closes `connection`."""
    for parent_connection in parent_connections:
        parent_connection.close()  # an inherited copy would keep the connection open
    function = load_function()
    with suppress(EOFError, OSError):
        while True:
            task = connection.recv()
            try:
                result = function(task)
            except Exception as error:
                error.add_note("".join(traceback.format_tb(error.__traceback__)))
                result = error
            connection.send(result)
