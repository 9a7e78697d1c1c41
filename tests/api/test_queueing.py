"""The order and the admission of requests that run in the process pool."""

import json
import re
from contextlib import ExitStack

import pytest
from hypothesis import given
from hypothesis import strategies as st

from newsbayes.api.fair_queue import FairQueue

from support.processes import run_server
from support.service import (
    PADDING,
    build_raw_post,
    list_workers,
    open_socket,
    suspend_process,
    wait_until,
)

LARGE_BODY = {"items": [{"text": "女排夺冠" + PADDING}]}
ARTICLE = {"text": "我们因该提高工作效率，会议讨论了明年的发展目标。" * 40}


@given(st.lists(st.sampled_from(["large", "ordinary", "pop"]), max_size=60))
def test_ordinary_job_waits_for_at_most_one_large_job(operations):
    queue, waiting, order = FairQueue(), {}, []  # `waiting` counts the large jobs that ran first
    for index, operation in enumerate(operations + ["pop"] * len(operations)):
        if operation != "pop":
            queue.push_job((operation, index), is_large=operation == "large")
            waiting[operation, index] = 0
        elif job := queue.pop_job():
            order.append(job)
            assert waiting.pop(job) <= 1 or job[0] == "large"
            waiting = {other: count + (job[0] == "large") for other, count in waiting.items()}
        else:
            assert not waiting
    for size in ("large", "ordinary"):
        indexes = [index for job_size, index in order if job_size == size]
        assert indexes == sorted(indexes)


def test_stream_of_ordinary_jobs_does_not_starve_large_jobs():
    queue, order = FairQueue(), []
    for _ in range(3):
        queue.push_job("large", is_large=True)
    for _ in range(12):
        queue.push_job("ordinary", is_large=False)
        order.append(queue.pop_job())
    assert order.count("large") == 3


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    options = ["--heavy-processes", 1, "--max-waiting", 10]
    with run_server(tmp_path_factory.mktemp("queueing"), *options) as client:
        client.post("/analyze", json=LARGE_BODY).raise_for_status()
        yield client


def send_request(stack, server, path, body, request_id):
    connection = stack.enter_context(open_socket(server))
    content = json.dumps(body).encode()
    connection.sendall(build_raw_post(path, content, f"X-Request-ID: {request_id}"))
    for _ in range(3):  # round trips, during which the event loop reads and queues the request
        server.get("/health")
    return connection


@pytest.mark.slow
def test_article_overtakes_a_full_queue_of_large_requests(server):
    [process] = list_workers(server.process.pid)
    with ExitStack() as stack:
        with suspend_process(process):
            connections = [
                send_request(stack, server, "/analyze", LARGE_BODY, "job-large") for _ in range(10)
            ]
            refused = server.post("/analyze", json=LARGE_BODY)
            assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
            assert server.post("/classify", json={"text": "央行降息"}).status_code == 200
            assert server.post("/classify", json={"text": "长" * 100_001}).status_code == 413
            connections.append(send_request(stack, server, "/spellcheck", ARTICLE, "job-article"))
        assert {connection.recv(12) for connection in connections} == {b"HTTP/1.1 200"}
    wait_until(lambda: server.log.read_text().count("job-") == 11)
    assert re.findall(r"job-(\w+)", server.log.read_text()).index("article") == 1


@pytest.mark.slow
def test_request_is_retried_when_its_process_dies(server):
    [process] = list_workers(server.process.pid)
    with ExitStack() as stack:
        process.suspend()
        connection = send_request(stack, server, "/analyze", LARGE_BODY, "retried")
        process.kill()
        assert connection.recv(12) == b"HTTP/1.1 200"
    assert server.post("/wordcloud", json={"text": "央行宣布降息"}).status_code == 200
