"""Writes one JSON line per event. Logging never includes a user's text and never blocks."""

import json
import logging
import os
import threading
import time
import traceback
from collections import deque
from functools import lru_cache

from newsbayes.api.metrics import LOST_LINES
from newsbayes.errors import NewsbayesError

_MAX_QUEUED_LINES = 10_000
_WRITE_INTERVAL_SECONDS = 0.05
_LINES_PER_WRITE = 16  # small enough for an atomic pipe write, so workers' lines never interleave


class JsonLogHandler(logging.Handler):
    """Writes to a file descriptor from a background thread, since a full pipe blocks its writer."""

    def __init__(self, descriptor: int) -> None:
        super().__init__()
        self._descriptor, self._lines = descriptor, deque[str]()
        threading.Thread(target=self._write_lines, daemon=True).start()

    def log_request(self, id: str, method: str, path: str, status: int, seconds: float) -> None:
        """Log a request without the cost of a LogRecord. No argument may need JSON escaping."""
        self._enqueue_line(
            f'{{"time": "{_format_timestamp(int(time.time()))}", "level": "info", '
            f'"request_id": "{id}", "method": "{method}", "path": "{path}", '
            f'"status": {status}, "milliseconds": {1000 * seconds:.2f}}}\n'
        )

    def emit(self, record: logging.LogRecord) -> None:
        entry = {"time": _format_timestamp(int(record.created)), "level": record.levelname.lower()}
        self._enqueue_line(json.dumps(entry | {"message": self.format(record)}) + "\n")

    def flush(self) -> None:
        deadline = time.monotonic() + 1
        while self._lines and time.monotonic() < deadline:
            time.sleep(0.01)

    def _enqueue_line(self, line: str) -> None:
        if len(self._lines) < _MAX_QUEUED_LINES:
            self._lines.append(line)
        else:
            LOST_LINES.inc()

    def _write_lines(self) -> None:
        while True:
            time.sleep(_WRITE_INTERVAL_SECONDS)
            for remaining_count in range(len(self._lines), 0, -_LINES_PER_WRITE):
                lines = [
                    self._lines[index] for index in range(min(remaining_count, _LINES_PER_WRITE))
                ]
                try:
                    os.write(self._descriptor, "".join(lines).encode())
                except OSError:
                    LOST_LINES.inc(len(lines))
                for _ in lines:  # after the write, so that `flush` waits for it
                    self._lines.popleft()


# Sends uvicorn's and the application's messages to standard error.
LOGGING_CONFIG = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"()": JsonLogHandler, "descriptor": 2}},
    "root": {"handlers": ["stderr"], "level": "INFO"},
}


def log_exception(request_id: str, error: Exception) -> None:
    """Log the traceback of `error`, but no other library's message, which may quote a text."""
    cause = repr(error) if isinstance(error, NewsbayesError) else type(error).__name__
    frames = "".join([*traceback.format_tb(error.__traceback__), *getattr(error, "frames", ())])
    logging.getLogger("newsbayes").error("Request %s failed with %s\n%s", request_id, cause, frames)


@lru_cache(maxsize=1)
def _format_timestamp(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(second))
