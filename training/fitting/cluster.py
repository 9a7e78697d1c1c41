"""A Dask cluster as the joblib backend. Only the first pass, which counts terms, runs on it."""

from collections.abc import Iterator
from contextlib import contextmanager

import joblib

from newsbayes.errors import InputError

_CONNECT_TIMEOUT_SECONDS = 20


@contextmanager
def connect_to_scheduler(address: str) -> Iterator[None]:
    """Run joblib tasks on the Dask scheduler at `address` within the block."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask. In a clone, run: pip install ".[dask]"') from None
    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT_SECONDS)
    except OSError, ValueError:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start `dask scheduler`."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_TIMEOUT_SECONDS)
        except TimeoutError:
            raise InputError(f"{address} has no workers. Start `dask worker {address}`.") from None
        with joblib.parallel_config(backend="dask"):
            yield
