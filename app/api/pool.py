"""Runs expensive requests in subprocesses, so that they never block the event loop."""

import asyncio
import gc
import logging
import multiprocessing
import os
import pickle
import sys
import threading
import traceback
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from newsbayes.api.errors import ApiError
from newsbayes.api.fair_queue import FairQueue
from newsbayes.api.registry import EngineResources, ModelRegistry
from newsbayes.api.settings import Settings


class _Job(NamedTuple):
    future: Future[Any]  # first, so that comparing two jobs never compares their arguments
    function: Callable[..., Any]
    arguments: tuple[Any, ...]


class ProcessPool:
    """A pool in which each thread drives one subprocess, which starts on first use.

    ProcessPoolExecutor needs /dev/shm, runs cancelled jobs, and fails every job when one process
    dies. With `thorough`, the subprocesses also load BERT.
    """

    def __init__(self, registry: ModelRegistry, *, thorough: bool = False) -> None:
        self._registry, self._thorough = registry, thorough
        self._threads = ThreadPoolExecutor(registry.settings.heavy_processes)
        self._processes: dict[int, _PoolProcess] = {}  # by thread id
        self._queue, self._queue_lock = FairQueue[_Job](), threading.Lock()
        self._job_counts = Counter[bool]()  # waiting or running, by `is_large`
        self._is_closed = False

    async def run_job[Result](
        self, function: Callable[..., Result], *arguments: Any, is_large: bool
    ) -> Result:
        """Return `function(registry, *arguments)`. Cancelling drops the job if it still waits.

        Each size class has its own limit, so large jobs cannot get an ordinary one refused.
        """
        if self._job_counts[is_large] >= self._registry.settings.max_waiting:
            raise ApiError("overloaded", cause="Too many large requests are waiting")
        future = Future[Result]()
        job = _Job(future, function, arguments)
        self._job_counts[is_large] += 1
        try:
            with self._queue_lock:
                self._queue.push_job(job, is_large=is_large)
            self._threads.submit(self._run_next_job)
            return await asyncio.wrap_future(future)
        finally:
            self._job_counts[is_large] -= 1
            with self._queue_lock:
                self._queue.remove_job(job)

    def has_waiting_jobs(self) -> bool:
        """Return whether any job is waiting for a process."""
        return len(self._queue) > 0

    def start_process(self) -> None:
        """Start one subprocess now, and raise any error that it meets in loading its engines."""
        try:
            self._threads.submit(self._call_in_process, bool, ()).result()
        except BaseException:  # such as Ctrl-C during a download
            self.close()
            raise

    def close(self) -> None:
        """Kill the subprocesses and stop the threads."""
        self._is_closed = True
        for process in list(self._processes.values()):
            process.kill_process()
        self._threads.shutdown(cancel_futures=True)

    def _run_next_job(self) -> None:
        """Run the job that the queue selects now, which may not be the one that was submitted."""
        with self._queue_lock:
            job = self._queue.pop_job()
        if job and job.future.set_running_or_notify_cancel():
            try:
                job.future.set_result(self._call_in_process(job.function, job.arguments))
            except Exception as error:
                job.future.set_exception(error)

    def _call_in_process(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        thread_id = threading.get_ident()
        for _ in range(2):  # a process may have died while it was idle
            if self._is_closed:
                break
            if thread_id not in self._processes:
                self._processes[thread_id] = _PoolProcess(self._registry.settings, self._thorough)
            process = self._processes[thread_id]
            try:
                result = process.call_function(self._registry.resources, function, arguments)
            except EOFError, OSError:
                self._processes.pop(thread_id).kill_process()
                continue
            if isinstance(result, Exception):
                raise result
            return result
        raise ApiError("overloaded", cause="The process that had the request died")


class _PoolProcess:
    """A subprocess that gets its models from the worker, and never reads their directories."""

    def __init__(self, settings: Settings, thorough: bool) -> None:
        self._sent_resources: EngineResources | None = None
        self._connection, child_connection = multiprocessing.Pipe()
        # A forked process would keep the clients' sockets open.
        self._process = multiprocessing.get_context("spawn").Process(
            target=_serve_jobs, args=(child_connection, settings, thorough), daemon=True
        )
        self._process.start()
        child_connection.close()

    def call_function(
        self, resources: EngineResources, function: Callable[..., Any], arguments: tuple[Any, ...]
    ) -> Any:
        """Return the function's result or exception. `resources` are sent only if they changed."""
        new_resources = None if resources is self._sent_resources else resources
        self._sent_resources = resources
        _send_message(self._connection, (new_resources, function, arguments))
        return self._connection.recv()

    def kill_process(self) -> None:
        self._process.kill()
        self._process.join()


def _send_message(connection: Connection, message: object) -> None:
    """Send `message` with its arrays out of band, so that neither side copies the models."""
    buffers: list[pickle.PickleBuffer] = []
    pickled = pickle.dumps(message, protocol=5, buffer_callback=buffers.append)
    connection.send((pickled, len(buffers)))
    for buffer in buffers:
        connection.send_bytes(buffer.raw())


def _receive_message(connection: Connection) -> Any:
    """Receive from `_send_message`. Arrays are read-only, as the compiled functions expect."""
    pickled, buffer_count = connection.recv()
    return pickle.loads(pickled, buffers=[connection.recv_bytes() for _ in range(buffer_count)])


def _serve_jobs(connection: Connection, settings: Settings, thorough: bool) -> None:
    """Run jobs in a pool process until the worker exits, which closes `connection`."""
    if sys.platform != "win32":
        os.setpgrp()  # ignore Ctrl-C: the worker finishes its requests and then kills this process
        os.nice(10)  # on few cores, the event loop goes first
    logging.disable()  # the worker meets the same errors, and logs them
    gc.freeze()  # otherwise each full collection would traverse every imported module
    with suppress(EOFError, OSError):
        while True:
            new_resources, function, arguments = _receive_message(connection)
            if new_resources:
                resources, registry = new_resources, None
            try:
                registry = registry or ModelRegistry(settings, resources, thorough=thorough)
                registry.sync_feedback()
                result = function(registry, *arguments)
            except Exception as error:
                vars(error)["frames"] = traceback.format_tb(error.__traceback__)  # for the log
                result = error
            connection.send(result)
