"""Running the service: plain-text bodies, limits, logs and signals."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.processes import run_server
from support.service import (
    get_error_message,
    list_workers,
    open_socket,
    post_on_new_connection,
    wait_until,
)

pytestmark = pytest.mark.slow

TEXT = "央行宣布降息，我们因该关注股市"
LARGE_BODY = {"text": "我们因该提高工作效率，会议讨论了明年的发展目标。" * 4000}


@pytest.mark.parametrize("charset", ["utf-8", "GBK", "utf-16"])
@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("/classify", {"explain": True}),
        ("/keywords", {"top_k": 2}),
        ("/spellcheck", {"ignore": ["因该"]}),
    ],
)
def test_plain_text_reply_equals_json_reply(client, path, options, charset):
    headers = {"content-type": f"text/plain; charset={charset}"}
    reply = client.post(path, content=TEXT.encode(charset), params=options, headers=headers)
    assert reply.json() == client.post(path, json={"text": TEXT, **options}).json()
    assert reply.status_code == 200


@pytest.mark.parametrize(
    ("path", "content_type", "body", "status", "cause"),
    [
        ("/classify", "text/plain", TEXT.encode("gbk"), 400, "charset=gbk"),
        ("/classify", "text/plain; charset=punycode", b"a", 415, "utf-8"),
        ("/classify", "text/plain", b'{"text": "a"}', 415, "application/json"),
        ("/keywords?topk=3", "text/plain", b"a", 422, "topk"),
        ("/keywords?topk=3", "application/json", b'{"text": "a"}', 422, "topk"),
    ],
    ids=range(5),
)
def test_invalid_plain_text_request_is_refused(client, path, content_type, body, status, cause):
    reply = client.post(path, content=body, headers={"content-type": content_type})
    assert (reply.status_code, cause in reply.json()["error"]["message"]) == (status, True)


@pytest.mark.parametrize(
    "start",
    [
        b"Content-Length: 999999999\r\n\r\n",
        b"Transfer-Encoding: chunked\r\n\r\n" + (b"100000\r\n" + b" " * 2**20 + b"\r\n") * 9,
    ],
    ids=["declared", "chunked"],
)
def test_oversized_body_is_refused_before_it_ends(client, start):
    with open_socket(client) as connection:
        connection.sendall(b"POST /classify HTTP/1.1\r\nHost: localhost\r\n" + start)
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_concurrent_requests_get_their_own_replies(client):
    bodies = [
        {"text": "中国女排在决赛中夺得冠军"},
        {"text": "央行宣布降息，股市上涨"},
        {"text": "回家吃饭", "model": "spam"},
    ] * 40
    with ThreadPoolExecutor(12) as threads:
        replies = threads.map(
            lambda body: client.post("/classify", json=body).json()["label"], bodies
        )
        assert list(replies) == ["体育", "财经", "ham"] * 40


def test_sigterm_finishes_active_requests(tmp_path):
    with run_server(tmp_path, "--stop-timeout", 60) as client, ThreadPoolExecutor() as threads:
        pending = threads.submit(post_on_new_connection, client, "/spellcheck", LARGE_BODY)
        [pool_process] = wait_until(lambda: list_workers(client.process.pid))
        client.process.terminate()
        assert pending.result().json()["corrected"].startswith("我们应该")
        assert client.process.wait(30) == 0
        assert not pool_process.is_running()


def test_logs_and_metrics_contain_no_user_data(client):
    client.post("/classify?title=secret", json={"text": "secret"}, headers={"x-request-id": "id-1"})
    reply = client.get("/secret", headers={"x-request-id": 'secret"'})
    wait_until(lambda: reply.headers["x-request-id"] in client.log.read_text())
    entries = [json.loads(line) for line in client.log.read_text().splitlines()]
    [entry] = [entry for entry in entries if entry.get("request_id") == "id-1"]
    assert (entry["path"], entry["status"]) == ("/classify", 200)
    assert "secret" not in client.log.read_text() + client.get("/metrics").text


def post_plain_text(client, path, text, charset="utf-8"):
    headers = {"content-type": f"text/plain; charset={charset}"}
    return client.post(path, content=text.encode(charset), headers=headers)


@pytest.mark.parametrize("path", ["/classify", "/keywords", "/spellcheck", "/wordcloud"])
@pytest.mark.parametrize(
    "text",
    [
        '{"explain":true,"text":"女排夺冠"}',
        '\n {\n "top_k": 3, "title": "女排夺冠"}\n',
        '{"items": [{"text": "女排夺冠"}]}',
        '[{"content": "女排夺冠"}]',
        '{"text": "女排夺',
    ],
    ids=range(5),
)
def test_json_sent_as_plain_text_is_refused(client, path, text):
    for charset in ("utf-8", "gbk"):
        reply = post_plain_text(client, path, text, charset)
        assert "application/json" in get_error_message(reply, 415)


@pytest.mark.parametrize("text", ["{女排夺冠}", '{"快讯": 1} 女排夺冠', '"女排夺冠"', "[1]", "{}"])
def test_text_that_resembles_json_stays_text(client, text):
    assert post_plain_text(client, "/spellcheck?threshold=1", text).json()["corrected"] == text
