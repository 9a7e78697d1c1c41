"""Starts uvicorn for `newsbayes serve`."""

import gc
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from importlib import import_module

import uvicorn

from newsbayes.api.settings import ENVIRONMENT_PREFIX, read_settings
from newsbayes.errors import InputError


def run_server(overrides: Mapping[str, object]) -> None:
    """Serve until a signal arrives. `overrides` take precedence over the environment's settings."""
    if overrides.get("api_key") == "":  # an unset shell variable must not disable authentication
        raise InputError("--api-key is empty. Give a key, or leave the option out.")
    _export_settings(overrides)
    settings = read_settings()
    _check_address(settings.host, settings.port)
    # uvicorn finishes the active requests and then raises the signal again.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        if settings.workers > 1:
            from newsbayes.api.registry import ModelRegistry

            # Fail now on an invalid model, instead of restarting workers forever.
            ModelRegistry(settings, thorough=settings.thorough)
            metrics_directory = tempfile.TemporaryDirectory(prefix="newsbayes-metrics-")
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(metrics_directory)
        else:
            _import_application()
        # Imported last, because prometheus_client reads that variable on import.
        from newsbayes.api.logs import LOGGING_CONFIG

        uvicorn.run(
            "newsbayes.main:app",
            host=settings.host,
            port=settings.port,
            workers=settings.workers,
            http="newsbayes.api.protocol:Protocol",
            ws="none",
            log_config=LOGGING_CONFIG,
            access_log=False,
            proxy_headers=False,  # the client's address is never used
            timeout_keep_alive=75,  # longer than a load balancer's usual 60 s
            timeout_worker_healthcheck=60,  # on a busy machine, 5 s kills workers as they start
            timeout_graceful_shutdown=settings.stop_timeout,
        )


def _import_application() -> None:
    """Import the application's modules with the garbage collector paused, since they all stay."""
    gc.disable()
    import_module("newsbayes.api.application")
    gc.freeze()
    gc.enable()


def _export_settings(overrides: Mapping[str, object]) -> None:
    """Write `overrides` to the environment, from which the worker processes read their settings."""
    for name, value in overrides.items():
        text = ",".join(value) if isinstance(value, list | tuple) else str(value)
        os.environ[ENVIRONMENT_PREFIX + name.upper()] = text


def _check_address(host: str, port: int) -> None:
    """Raise InputError if the address cannot be bound. uvicorn would load every model first."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server(address, family=family).close()
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Give another --port or --host."
        ) from None
