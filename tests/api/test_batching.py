"""Requests that arrive together share one call to the engine, and never affect each other."""

import asyncio
import json
from contextlib import ExitStack

import psutil
import pytest

from newsbayes.api.batching import RequestBatcher
from newsbayes.api.endpoints import Endpoint
from newsbayes.api.errors import ApiError
from newsbayes.api.schemas import ClassifyBatch, ClassifyRequest
from newsbayes.errors import InputError
from newsbayes.text.document import Document

from support.service import build_raw_post, open_socket, sum_metric, suspend_process


def echo_texts(body: ClassifyRequest, calls, items: list[Document]) -> list[str]:
    calls.append(texts := [item.text for item in items])
    if "invalid" in texts:
        raise InputError("invalid")
    if "crash" in texts:
        raise ZeroDivisionError
    return [f"{body.model}:{text}" for text in texts]


def echo_batch(body: ClassifyBatch, calls, items: list[Document]) -> list[str]:
    return echo_texts(body, calls, items)


SINGLE, MULTI = Endpoint("/a", "a", echo_texts), Endpoint("/b", "b", echo_batch)


def run_together(endpoint, bodies, cancelled_index=None):
    """Return each request's reply or exception, and the texts of each call to the function."""
    calls = []

    async def run_requests():
        batcher = RequestBatcher(calls)
        tasks = [
            asyncio.create_task(batcher.compute_reply(endpoint, endpoint.request_schema(**body)))
            for body in bodies
        ]
        if cancelled_index is not None:
            asyncio.get_running_loop().call_soon(tasks[cancelled_index].cancel)
        return await asyncio.gather(*tasks, return_exceptions=True)

    replies = asyncio.run(run_requests())
    return [
        reply if isinstance(reply, BaseException) else json.loads(reply.content)
        for reply in replies
    ], calls


def test_only_requests_with_equal_options_share_a_call():
    bodies = [{"text": text, "model": model} for text, model in ("1x", "2y", "3x")]
    assert run_together(SINGLE, bodies) == (["x:1", "y:2", "x:3"], [["1", "3"], ["2"]])


def test_results_are_split_between_multi_item_requests():
    bodies = [{"items": [{"text": text} for text in texts]} for texts in ("12", "", "3")]
    replies, calls = run_together(MULTI, bodies)
    assert [reply["results"] for reply in replies] == [["None:1", "None:2"], [], ["None:3"]]
    assert calls == [["1", "2", "3"]]


def test_error_affects_only_the_request_that_causes_it():
    replies, _ = run_together(SINGLE, [{"text": text} for text in ("1", "invalid", "crash", "2")])
    assert [*map(type, replies)] == [str, ApiError, ZeroDivisionError, str]
    assert (replies[0], replies[1].code, replies[3]) == ("None:1", "unusable_text", "None:2")


@pytest.mark.parametrize("index", range(3))
def test_cancelled_request_does_not_affect_others(index):
    replies, calls = run_together(SINGLE, [{"text": text} for text in "012"], index)
    assert isinstance(replies.pop(index), asyncio.CancelledError)
    assert (replies, len(calls)) == ([f"None:{text}" for text in "012" if text != str(index)], 1)


@pytest.mark.slow
@pytest.mark.parametrize("path", ["/classify", "/keywords", "/spellcheck", "/analyze"])
def test_simultaneous_requests_get_the_same_replies_as_separate_ones(client, path):
    items = [{"text": text} for text in ("女排夺冠", "", "我们因该提高效率", "央行宣布降息")]
    bodies = [{"items": [item]} if path == "/analyze" else item for item in items]
    bodies.insert(2, {"text": 7})
    expected = [client.post(path, json=body) for body in bodies]
    request_count = sum_metric(client, "newsbayes_requests_total", path=path, status="200")
    with ExitStack() as stack:
        with suspend_process(psutil.Process(client.process.pid)):
            disconnected, *connections = (
                stack.enter_context(open_socket(client)) for _ in range(1 + len(bodies))
            )
            disconnected.sendall(build_raw_post(path, json.dumps(bodies[0]).encode()))
            disconnected.close()
            for connection, body in zip(connections, bodies, strict=True):
                content = json.dumps(body).encode()
                connection.sendall(build_raw_post(path, content, "Connection: close"))
        replies = [connection.makefile("rb").read() for connection in connections]
    assert [(int(reply[9:12]), reply.partition(b"\r\n\r\n")[2]) for reply in replies] == [
        (reply.status_code, reply.content) for reply in expected
    ]
    count = sum_metric(client, "newsbayes_requests_total", path=path, status="200")
    assert count - request_count >= len(items)
