"""Worker processes that exit with their parent and leave SIGINT to it."""

import os
import signal
import threading
import time
from multiprocessing import resource_tracker
from typing import Any

from joblib.externals.loky import get_reusable_executor
from joblib.parallel import LokyBackend, Parallel, get_active_backend


def create_parallel(jobs: int, **options: Any) -> Parallel:
    """Create a `joblib.Parallel` with `jobs` workers, on the Dask cluster if one is active."""
    backend = _SigintBlockingBackend() if _is_local() and os.name == "posix" else None
    return Parallel(jobs, backend, initializer=_watch_parent, initargs=(os.getpid(),), **options)


def stop_workers() -> None:
    """Free the memory of the local workers, which joblib would keep for five idle minutes."""
    if _is_local():
        get_reusable_executor(reuse=True).shutdown()


def _is_local() -> bool:
    return isinstance(get_active_backend()[0], LokyBackend)


class _SigintBlockingBackend(LokyBackend):
    """Blocks SIGINT while workers start, so they inherit the mask. An initializer runs too late."""

    def submit(self, func: Any, callback: Any = None) -> Any:
        resource_tracker.ensure_running()  # starting it later would clear the mask
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            return super().submit(func, callback)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _watch_parent(parent_pid: int) -> None:
    """Start a thread that terminates this process once its parent has exited."""

    def poll_parent() -> None:
        while os.getppid() == parent_pid:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=poll_parent, daemon=True).start()
