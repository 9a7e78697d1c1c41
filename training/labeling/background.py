"""Runs a `Learner` in a subprocess, so that training never delays the page."""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from newsbayes.errors import NewsbayesError
from newsbayes.text.document import Document
from newsbayes.training.labeling.estimation import ClassEstimate
from newsbayes.training.labeling.learner import Learner, Queues, Snapshot

MIN_LABELS_TO_ESTIMATE = 20
_MAX_LABELS_BETWEEN_ESTIMATES = 20
_STOP_TIMEOUT_SECONDS = 5


class BackgroundTrainer:
    """A thread that runs one job at a time on the latest snapshot, and publishes the results.

    Attributes:
        queues: The texts to label next.
        estimates: The scores by class. Empty below `MIN_LABELS_TO_ESTIMATE` labels.
        saved_snapshot: The snapshot of the model that this session saved last.
        is_saving: Whether a requested save has not finished yet.
        training_error: Why the latest training failed, if it did.
        save_error: Why the latest save failed, if it did.
    """

    def __init__(self, pool: Sequence[Document], output_directory: Path) -> None:
        self.queues = Queues([], {})
        self.estimates: dict[str, ClassEstimate] = {}
        self.saved_snapshot: Snapshot | None = None
        self.is_saving = False
        self.training_error: str | None = None
        self.save_error: str | None = None
        self._pool, self._output_directory = pool, output_directory
        self._snapshot: Snapshot | None = None
        self._queued_snapshot: Snapshot | None = None
        self._estimated_snapshot: Snapshot | None = None
        self._condition = threading.Condition()
        self._process: _LearnerProcess | None = None
        self._is_closed = False
        threading.Thread(target=self._run_jobs, daemon=True).start()

    @property
    def is_training(self) -> bool:
        """Whether the queues or the estimates are older than the latest snapshot."""
        return not self._snapshot is self._queued_snapshot is self._estimated_snapshot

    def submit_snapshot(self, snapshot: Snapshot) -> None:
        """Retrain on `snapshot` after the current job, unless a later one replaces it."""
        with self._condition:
            self._snapshot = snapshot
            self._condition.notify()

    def request_save(self) -> None:
        """Save a model of the latest snapshot after the current job."""
        with self._condition:
            self.is_saving, self.save_error = True, None
            self._condition.notify()

    def close(self) -> None:
        """Stop the thread and the subprocess."""
        with self._condition:
            self._is_closed = True
            self._condition.notify()
        if process := self._process:
            process.stop_process()

    def _run_jobs(self) -> None:
        while True:
            with self._condition:
                self._condition.wait_for(
                    lambda: self._is_closed or self.is_saving or self.is_training
                )
                snapshot, should_save = self._snapshot, self.is_saving
            if self._is_closed:
                return
            assert snapshot
            if should_save:
                self._save_model(snapshot)
            else:
                self._retrain_model(snapshot)

    def _save_model(self, snapshot: Snapshot) -> None:
        try:
            self._call_learner(Learner.save_model, snapshot, self._output_directory)
            self.saved_snapshot = snapshot
        except NewsbayesError as error:
            self.save_error = str(error)
        self.is_saving = False

    def _retrain_model(self, snapshot: Snapshot) -> None:
        """Update the queues or, if they are current, the estimates."""
        estimated = self._estimated_snapshot
        new_count = len(snapshot.annotations) - (len(estimated.annotations) if estimated else 0)
        can_train = len(snapshot.seeds) > 1
        # Without the second condition, a fast user would never get an estimate.
        should_estimate = snapshot is self._queued_snapshot or (
            self._queued_snapshot is not estimated and new_count >= _MAX_LABELS_BETWEEN_ESTIMATES
        )
        try:
            if not should_estimate:
                if can_train:
                    self.queues = self._call_learner(Learner.build_queues, snapshot)
                self._queued_snapshot, self.training_error = snapshot, None
                return
            can_estimate = can_train and len(snapshot.annotations) >= MIN_LABELS_TO_ESTIMATE
            self.estimates = (
                self._call_learner(Learner.estimate_scores, snapshot) if can_estimate else {}
            )
        except NewsbayesError as error:
            self.training_error, self.estimates, self._queued_snapshot = str(error), {}, snapshot
        self._estimated_snapshot = snapshot

    def _call_learner[Result](self, method: Callable[..., Result], *arguments: Any) -> Result:
        """Call a method of `Learner` in the subprocess. Raises NewsbayesError if it fails."""
        for _ in range(2):  # the process may have died while it was idle
            try:
                with self._condition:
                    if self._is_closed:
                        break
                    is_new = self._process is None
                    process = self._process = self._process or _LearnerProcess()
                if is_new:
                    process.connection.send(self._pool)
                process.connection.send((method, arguments))
                result: Result | NewsbayesError = process.connection.recv()
            except EOFError, OSError:
                self._process = None
                continue
            if isinstance(result, NewsbayesError):
                raise result
            return result
        raise NewsbayesError("The training process was killed, perhaps for lack of memory.")


class _LearnerProcess:
    """A subprocess that receives a pool, and then answers calls, on `connection`."""

    def __init__(self) -> None:
        self.connection, child_connection = multiprocessing.Pipe()
        # A forked process would keep the listening socket and the lock open.
        self._process = multiprocessing.get_context("spawn").Process(
            target=_serve_calls, args=(child_connection,), daemon=True
        )
        self._process.start()
        child_connection.close()

    def stop_process(self) -> None:
        self._process.terminate()
        self._process.join(_STOP_TIMEOUT_SECONDS)
        self._process.kill()


def _serve_calls(connection: Connection) -> None:
    if sys.platform != "win32":
        os.setpgrp()  # the parent handles Ctrl-C
        os.nice(10)
    # Unwinding removes temporary files, and restores a model that was being replaced.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    threading.Thread(target=_terminate_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        learner = Learner(connection.recv())
        while True:
            method, arguments = connection.recv()
            try:
                result = method(learner, *arguments)
            except (NewsbayesError, OSError) as error:
                result = NewsbayesError(str(error))
            except Exception as error:
                traceback.print_exc()
                result = NewsbayesError(f"{type(error).__name__}. The terminal has the details.")
            connection.send(result)


def _terminate_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.raise_signal(signal.SIGTERM)
