"""Helpers for the tests that run the service as a real process."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

# Markup makes a request expensive enough for the pool, and changes no answer.
PADDING = "<br>" * 20_000
PLAIN_HOST = "playground.test"  # loopback, under a name that is not a secure context


@contextmanager
def start_server(command, stdout=subprocess.DEVNULL, **variables):
    """Run any server `command`, with `--port` appended, and yield a client with `.process`."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with (
        subprocess.Popen(
            [*map(str, command), "--port", str(port)],
            env=os.environ | variables,
            stdout=stdout,
            stderr=subprocess.STDOUT,
        ) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as client,
    ):

        def is_ready():
            assert process.poll() is None
            with suppress(httpx.ConnectError):
                return client.get("/health")

        try:
            wait_until(is_ready)
            client.process = process
            yield client
        finally:
            process.kill()


def get_error_message(reply, status):
    assert reply.status_code == status
    assert set(reply.json()) == {"error"}
    assert set(reply.json()["error"]) == {"code", "message"}
    return reply.json()["error"]["message"]


def sum_metric(client, name, **labels):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def list_workers(pid):
    """Return a server's workers, or a worker's pool processes."""
    workers = []
    for child in psutil.Process(pid).children():
        with suppress(psutil.NoSuchProcess):
            workers += [child] * ("spawn_main" in " ".join(child.cmdline()))
    return workers


@contextmanager
def suspend_process(process):
    process.suspend()
    try:
        yield
    finally:
        process.resume()


def post_on_new_connection(client, path, body):
    with httpx.Client(base_url=client.base_url, timeout=60, verify=False) as other:
        return other.post(path, json=body)


def open_socket(client):
    return socket.create_connection((client.base_url.host, client.base_url.port), 30)


def build_raw_post(path, body, *headers):
    lines = [f"POST {path} HTTP/1.1", "Host: localhost", f"Content-Length: {len(body)}", *headers]
    return "\r\n".join([*lines, "", ""]).encode() + body
