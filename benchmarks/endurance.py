"""The service under sustained load, with large requests, model updates and a killed worker."""

import asyncio
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx
import psutil
import uvloop

from benchmarks.measuring import print_table, read_articles
from benchmarks.servers import (
    HOST,
    LoadResult,
    Server,
    build_batch_posts,
    build_post,
    generate_load,
    run_server,
)
from newsbayes.storage.model_directory import BUNDLED_DIRECTORY

MINUTES = 2
CORRECTION_COUNT = 200


def run_benchmark(data_directory: Path) -> None:
    documents = read_articles(data_directory)
    texts, titles = (
        [item.joined for item in documents],
        [item.title for item in documents if item.title],
    )
    small_requests = [build_post("/classify", {"text": title}) for title in titles]
    at_limit = "\n".join(texts)[:100_000]
    large_requests = [
        build_post(path, {"text": at_limit}) for path in ("/classify", "/keywords", "/spellcheck")
    ]
    large_requests += build_batch_posts("/classify/batch", texts, 1000)
    mixed_requests = []
    for index, text in enumerate(texts[:1000]):
        mixed_requests += [
            build_post("/classify", {"text": text}),
            build_post("/keywords", {"text": text}),
            build_post("/spellcheck", {"text": text[:100]}),
        ]
        if index % 100 == 0:
            mixed_requests += [
                build_post("/wordcloud", {"text": text}),
                large_requests[index // 100 % 3],
            ]
    with run_server() as server:
        uvloop.run(measure_mixed_sizes(server, small_requests, large_requests))
        uvloop.run(run_soak_test(server, mixed_requests))
    with tempfile.TemporaryDirectory() as directory:
        model = shutil.copytree(BUNDLED_DIRECTORY / "news", Path(directory, "desk"))
        variables = {
            "NEWSBAYES_MODEL": str(model),
            "NEWSBAYES_FEEDBACK": f"{directory}/feedback.db",
        }
        with run_server("newsbayes.main:app", "--workers", "2", **variables) as server:
            uvloop.run(
                measure_model_updates(server, mixed_requests, titles[:CORRECTION_COUNT], model)
            )
    with run_server("newsbayes.main:app", "--workers", "2") as server:
        uvloop.run(measure_worker_failure(server, small_requests))


def build_row(name: str, result: LoadResult) -> list[object]:
    return [
        name,
        result.statuses.total(),
        result.failures,
        result.get_latency_ms(0.5),
        result.get_latency_ms(0.99),
    ]


HEADER = ["Requests", "Failed", "Median, ms", "p99, ms"]


async def measure_mixed_sizes(
    server: Server, small_requests: list[bytes], large_requests: list[bytes]
) -> None:
    results = await asyncio.gather(
        generate_load(server.port, small_requests, 8, 15),
        generate_load(server.port, large_requests, 4, 15),
    )
    names = ["Small /classify, 8 connections", "At the size limits, 4 connections"]
    rows = list(map(build_row, names, results, strict=True))
    print_table("Small requests beside large ones", ["Load", *HEADER], rows)


async def run_soak_test(server: Server, requests: list[bytes]) -> None:
    rows = []
    for minute in range(1, MINUTES + 1):
        result = await generate_load(server.port, requests, 64, 60)
        rows.append(
            [
                *build_row(str(minute), result),
                server.process.memory_info().rss / 1e6,
                server.measure_megabytes(),
            ]
        )
    print_table(
        "Mixed load from 64 connections",
        ["Minute", *HEADER, "Worker, MB", "Largest process, MB"],
        rows,
    )


async def measure_model_updates(
    server: Server, requests: list[bytes], titles: list[str], model: Path
) -> None:
    """Post corrections and swap the model under load. Each probe opens a new connection."""
    limits = httpx.Limits(max_keepalive_connections=0)
    client = httpx.Client(base_url=f"http://{HOST}:{server.port}", limits=limits, timeout=60)

    def classify_title() -> dict[str, Any]:
        return client.post("/classify", json={"text": titles[-1]}).raise_for_status().json()

    def post_corrections() -> float:
        for title in titles:
            client.post("/feedback", json={"text": title, "label": "corrected"}).raise_for_status()
        return measure_delay(lambda: classify_title()["label"] == "corrected")

    def swap_model() -> float:
        new = shutil.copytree(BUNDLED_DIRECTORY / "spam", model.with_name("new"))
        model.rename(model.with_name("old"))
        new.rename(model)
        return measure_delay(lambda: {"ham", "corrected"} <= set(classify_title()["probabilities"]))

    rows = []
    await generate_load(server.port, requests, 16, 5)  # both workers and their pools start
    with client:
        for name, change in (
            (f"{len(titles)} corrections", post_corrections),
            ("A model swap", swap_model),
        ):
            change_task = asyncio.create_task(asyncio.to_thread(change))
            result = await generate_load(server.port, requests, 16, 15)
            rows.append([*build_row(name, result), await change_task])
    print_table(
        "Learning under mixed load, two workers", ["During", *HEADER, "In force after, s"], rows
    )


def measure_delay(condition: Callable[[], bool]) -> float:
    """Return the seconds until `condition` holds 20 times in a row, and so in every worker."""
    start = last_failure = time.perf_counter()
    while not all(condition() for _ in range(20)):
        if (last_failure := time.perf_counter()) > start + 60:
            raise RuntimeError("the change did not take effect")
    return last_failure - start


async def measure_worker_failure(server: Server, requests: list[bytes]) -> None:
    def list_workers() -> list[psutil.Process]:
        return [
            item for item in server.process.children() if "spawn_main" in " ".join(item.cmdline())
        ]

    await asyncio.sleep(3)  # the second worker may still be loading
    asyncio.get_running_loop().call_later(2, list_workers()[0].kill)
    rows = [
        [
            *build_row(name, await generate_load(server.port, requests, 64, seconds)),
            len(list_workers()),
        ]
        for name, seconds in (("With the kill", 8), ("Afterwards", 4))
    ]
    print_table(
        "One of two workers killed under load", ["Period", *HEADER, "Workers at its end"], rows
    )
