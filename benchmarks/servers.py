"""Starting servers on loopback, and generating load on them with little CPU time."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any

import psutil
import uvloop

HOST = "127.0.0.1"


@dataclass
class Server:
    """A running server."""

    port: int
    process: psutil.Process
    seconds_to_start: float

    def measure_megabytes(self) -> float:
        """Return the resident memory of its largest process."""
        processes = [self.process, *self.process.children(recursive=True)]
        return float(max(process.memory_info().rss for process in processes) / 1e6)


@contextmanager
def run_server(
    app: str = "newsbayes.main:app", *options: str, **variables: str
) -> Iterator[Server]:
    """Run `app` under uvicorn, with the same settings for newsbayes and the peers."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "uvicorn", app, "--port", str(port), "--no-access-log"]
    start = time.perf_counter()
    process = subprocess.Popen(
        [*command, "--log-level", "warning", *options],
        env=os.environ | variables,
        stdout=subprocess.DEVNULL,
    )
    try:
        while not _is_listening(port):
            if process.poll() is not None or time.perf_counter() - start > 120:
                raise RuntimeError(f"{app} did not start")
            time.sleep(0.01)
        yield Server(port, psutil.Process(process.pid), time.perf_counter() - start)
    finally:
        process.terminate()
        process.wait()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def build_post(path: str, body: dict[str, Any]) -> bytes:
    """Return the bytes of an HTTP request that posts `body` as JSON."""
    content = json.dumps(body, ensure_ascii=False).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: {HOST}\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content


def build_batch_posts(path: str, texts: Sequence[str], size: int) -> list[bytes]:
    """Return a request for each full batch of `size` texts."""
    batches = (texts[start : start + size] for start in range(0, len(texts) - size + 1, size))
    return [build_post(path, {"items": [{"text": text} for text in batch]}) for batch in batches]


@dataclass
class LoadResult:
    """The latencies and status codes of a load run."""

    seconds: float = 0.0
    latencies: list[float] = field(default_factory=list)
    statuses: Counter[int] = field(default_factory=Counter)  # 0 for a broken connection

    @property
    def failures(self) -> int:
        """The number of requests with any status but 200."""
        return self.statuses.total() - self.statuses[200]

    def get_latency_ms(self, quantile: float) -> float:
        """Return the `quantile` of the latencies."""
        return 1000 * sorted(self.latencies)[int(quantile * len(self.latencies))]


async def generate_load(
    port: int, requests: Sequence[bytes], connections: int, seconds: float
) -> LoadResult:
    """Cycle through `requests` for `seconds`, with one outstanding request per connection."""
    result, request_cycle, start = LoadResult(), cycle(requests), time.perf_counter()

    async def send_requests() -> None:
        reader, writer = await asyncio.open_connection(HOST, port)
        try:
            while (send_time := time.perf_counter()) < start + seconds:
                writer.write(next(request_cycle))
                head = await reader.readuntil(b"\r\n\r\n")
                await reader.readexactly(int(head.split(b"content-length:")[1].split(b"\r")[0]))
                result.latencies.append(time.perf_counter() - send_time)
                result.statuses[int(head[9:12])] += 1
        finally:
            writer.close()

    async def run_client() -> None:
        while time.perf_counter() < start + seconds:
            try:
                await send_requests()
            except OSError, asyncio.IncompleteReadError:
                result.statuses[0] += 1
                await asyncio.sleep(0.1)

    await asyncio.gather(*(run_client() for _ in range(connections)))
    result.seconds = time.perf_counter() - start
    return result


def measure_request_rate(
    server: Server, requests: Sequence[bytes], connections: int = 32, seconds: float = 1.5
) -> float:
    """Return requests per second, after a warm-up. Raises RuntimeError if any fails."""
    uvloop.run(
        generate_load(server.port, requests, connections, 0.2)
    )  # warm up, and start the pool
    result = uvloop.run(generate_load(server.port, requests, connections, seconds))
    if result.failures:
        raise RuntimeError(f"requests failed: {result.statuses}")
    return result.statuses[200] / result.seconds
