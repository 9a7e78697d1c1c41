"""Runs the command and the server as subprocesses."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

COMMAND = str(Path(sys.executable).with_name("newsbayes"))


def run_command(*arguments, **options):
    command = [COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, **options)


@contextmanager
def run_server(directory, *arguments, **variables):
    """Run `newsbayes serve` on a free port, and yield a client with `.process` and `.log`."""
    log = directory / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [COMMAND, "serve", "--port", "0", *map(str, arguments)],
            cwd=directory,
            env=os.environ | variables,
            stdout=output,
            stderr=output,
        )
    try:
        deadline = time.monotonic() + 180  # it may have to compile first
        while not (address := re.search(r"http://127\.0\.0\.1:\d+", log.read_text())):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        # With several workers, the address is logged before the socket listens.
        transport = httpx.HTTPTransport(retries=8)
        with httpx.Client(base_url=address[0], timeout=60, transport=transport) as client:
            client.process, client.log = process, log
            yield client
    finally:
        process.terminate()
        process.wait(30)
