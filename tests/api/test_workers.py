"""A server with two worker processes."""

import time

import pytest

from support.processes import run_server
from support.service import (
    list_workers,
    post_on_new_connection,
    sum_metric,
    suspend_process,
    wait_until,
)

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    options = ["--workers", 2, "--feedback", "feedback.db"]
    with run_server(tmp_path_factory.mktemp("workers"), *options) as client:
        wait_until(lambda: client.log.read_text().count("startup complete") == 2)
        yield client


def test_feedback_reaches_every_worker(server):
    body = {"text": "小麦亩产创新高，农民忙着收割"}

    def get_label():
        reply = post_on_new_connection(server, "/analyze", {"items": [body], "models": ["news"]})
        return reply.json()["results"][0]["classes"]["news"]["label"]

    first, second = list_workers(server.process.pid)
    # With one worker suspended, a new connection can only reach the other.
    with suspend_process(second):
        post_on_new_connection(server, "/feedback", body | {"label": "农业"}).raise_for_status()
    with suspend_process(first):
        wait_until(lambda: get_label() == "农业")


def test_metrics_cover_all_workers_and_a_dead_worker_is_replaced(server):
    for worker in list_workers(server.process.pid):
        with suspend_process(worker):
            for _ in range(5):
                post_on_new_connection(server, "/classify", {"text": "中国女排在决赛中夺得冠军"})
            post_on_new_connection(server, "/keywords", {"text": ""})  # follows the last count
    # If a worker dies with a ping unanswered, uvicorn waits out its health check's whole timeout.
    time.sleep(1)
    worker.kill()
    wait_until(lambda: server.log.read_text().count("startup complete") == 3)
    assert sum_metric(server, "newsbayes_requests_total", path="/classify", status="200") == 10
    assert sum_metric(server, "newsbayes_request_duration_seconds_count", path="/classify") == 10
    assert sum_metric(server, "newsbayes_predictions_total", label="体育") == 10
