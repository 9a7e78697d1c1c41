"""The endpoints, against a server process."""

import json
from dataclasses import asdict

import pytest

from support.processes import run_server
from support.service import PADDING, get_error_message, list_workers, sum_metric

pytestmark = pytest.mark.slow

LONG_TEXT = "球队在决赛中夺得冠军。" * 5000  # too expensive for the event loop
ITEM = {"title": "央行的布署", "text": "我们因该关注甲乙丙丁基金，银行和股市今天上涨。"}


def as_json(result):
    """Return `result` as a reply has it: without None values, except label and confidence."""
    fields = {
        name: value
        for name, value in asdict(result).items()
        if value is not None or name in ("label", "confidence")
    }
    return json.loads(json.dumps(fields))


@pytest.fixture(scope="module")
def custom_client(tiny_model, tmp_path_factory):
    """A server with a custom model, word lists and rules in GB18030, and low limits."""
    directory = tmp_path_factory.mktemp("own")
    files = {"user-words": "甲乙丙丁基金", "stop-words": "银行", "rules": "布署,安排"}
    options = ["--model", tiny_model, "--max-spellcheck-characters", 90_000, "--encoding", "gbk"]
    for name, content in files.items():
        (directory / name).write_text(content, "gb18030")
        options += [f"--{name}", name]
    with run_server(directory, *options) as client:
        yield client


@pytest.mark.parametrize("text", ["央行宣布降息", "", LONG_TEXT], ids=["short", "blank", "long"])
@pytest.mark.parametrize("title", [None, "新款手机发布，搭载自研芯片"])
def test_classify_reply_equals_library_result(client, news, text, title):
    expected = as_json(news.classify(text, title=title, explain=True))
    reply = client.post("/classify", json={"text": text, "title": title, "explain": True}).json()
    assert reply == expected
    assert list(reply["probabilities"]) == list(expected["probabilities"])


def test_large_request_keeps_title_and_options(client):
    body = {"text": PADDING, "title": "中国女排夺得冠军", "explain": True}
    reply = client.post("/classify", json=body).json()
    assert reply["label"] == "体育"
    assert any("女排" in evidence["term"] for evidence in reply["evidence"])
    assert "evidence" not in client.post("/classify", json=body | {"explain": False}).json()


@pytest.mark.parametrize("repeats", [1, 333])
def test_blank_item_keeps_its_index_in_a_batch(client, repeats):
    items = [
        {"text": "中国女排夺得冠军"},
        {"text": " "},
        {"text": "股市大涨", "title": "央行宣布降息"},
    ] * repeats
    results = client.post("/classify/batch", json={"items": items}).json()["results"]
    assert [result["label"] for result in results] == ["体育", None, "财经"] * repeats


def test_health_and_models(client, news):
    assert client.get("/health").json()["status"] == "ok"
    default = client.get("/models").json()["models"][0]
    assert (default["name"], default["default"]) == ("news", True)
    assert default["classes"] == list(news.classes)
    assert default["checksum"] == news.saved.checksum
    assert default["scores"]["count"] > 0


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (rb'{"text":"secret\ud800"}', 400, "JSON"),
        (b'{"text":NaN}', 422, "text"),
        (b'{"text":"secret', 400, "JSON"),
        (b'{"text":"secret\xff"}', 400, "UTF-8"),
        (b'{"text":' + b"[" * 100_000, 400, "JSON"),
        (b"", 400, "JSON"),
        (b'["secret"]', 422, "object"),
        (b'{"title":null}', 422, "text: Field required"),
        (b'{"text":"secret","explian":true}', 422, "explian"),
        (b'{"text":"secret","model":"../secret"}', 404, "news"),
        (b'{"text":"' + b"secret" * 20_000 + b'"}', 413, "100,000"),
    ],
    ids=range(11),
)
def test_invalid_body_error_names_cause_without_echo(client, body, status, cause):
    reply = client.post("/classify", content=body, headers={"content-type": "application/json"})
    assert cause in get_error_message(reply, status)
    assert "secret" not in reply.text


def test_too_many_items_are_refused(client):
    reply = client.post("/classify/batch", json={"items": [{"text": ""}] * 1001})
    assert "1,000" in get_error_message(reply, 413)


def test_json_with_form_content_type_is_accepted(client):
    headers = {"content-type": "application/x-www-form-urlencoded"}
    reply = client.post("/classify", content='{"text": "中国女排夺得冠军"}', headers=headers)
    assert reply.json()["label"] == "体育"


def test_wrong_path_and_method_use_error_format(client):
    assert "/docs" in get_error_message(client.get("/nowhere"), 404)
    assert "POST" in get_error_message(client.get("/classify"), 405)


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/classify", ITEM | {"explain": True}),
        ("/classify/batch", {"items": [ITEM, {"text": ""}], "model": "spam", "explain": True}),
        ("/keywords", ITEM | {"top_k": 3, "stop_words": ["股市"]}),
        ("/keywords/batch", {"items": [ITEM], "method": "tfidf"}),
        ("/spellcheck", ITEM | {"ignore": ["因该"]}),
        ("/spellcheck/batch", {"items": [ITEM], "threshold": 1}),
        ("/analyze", {"items": [ITEM | {"id": 1}, 5], "spellcheck": True}),
    ],
)
def test_pool_reply_equals_inline_reply(custom_client, path, body):
    inline_reply = custom_client.post(path, json=body).raise_for_status()
    # A pool process may only start now, and must not need the user's files.
    for name in ("user-words", "stop-words", "rules"):
        custom_client.log.with_name(name).unlink(missing_ok=True)
    if path.startswith("/spellcheck"):
        pool_reply = custom_client.post(
            path, json=body | {"ignore": body.get("ignore", []) + ["啊"] * 999}
        )
    else:
        pool_reply = custom_client.post(path, content=json.dumps(body) + " " * 1_000_000)
    assert pool_reply.json() == inline_reply.json()
    assert list_workers(custom_client.process.pid)


def test_custom_model_words_and_rules_apply(custom_client):
    assert custom_client.post("/classify", json=ITEM).json()["model"] == "tiny"
    words = [
        keyword["word"] for keyword in custom_client.post("/keywords", json=ITEM).json()["keywords"]
    ]
    assert "甲乙丙丁基金" in words and "银行" not in words
    title = custom_client.post("/spellcheck", json=ITEM).json()["title"]
    assert (title["corrected"], title["corrections"][0]["kind"]) == ("央行的安排", "rule")


def test_spellcheck_limit_counts_titles(custom_client):
    items = [{"text": "长" * 50_000}, {"title": "长" * 50_000}]
    assert "90,000" in get_error_message(
        custom_client.post("/spellcheck/batch", json={"items": items}), 413
    )
    assert "90,000" in get_error_message(
        custom_client.post("/analyze", json={"items": items, "spellcheck": True}), 413
    )


def test_thorough_requires_server_option(client):
    reply = client.post("/spellcheck", json=ITEM | {"thorough": True})
    assert "--thorough" in get_error_message(reply, 422)
    assert client.get("/models").json()["thorough"] is False


def test_analyze_equals_separate_endpoints(custom_client):
    before = sum_metric(custom_client, "newsbayes_predictions_total", model="spam")
    body = {"items": [ITEM | {"id": "a"}], "models": ["tiny", "spam"], "spellcheck": True}
    [result] = custom_client.post("/analyze", json=body).json()["results"]
    assert sum_metric(custom_client, "newsbayes_predictions_total", model="spam") == before + 1
    assert result == {
        "id": "a",
        "classes": {
            name: custom_client.post("/classify", json=ITEM | {"model": name}).json()
            for name in body["models"]
        },
        "keywords": custom_client.post("/keywords", json=ITEM).json()["keywords"],
        "spelling": custom_client.post("/spellcheck", json=ITEM).json(),
    }


def test_analyze_reports_error_per_invalid_item(custom_client):
    items = [
        {"id": 2**70, "text": 5},
        "球队",
        {"id": "b", "text": "长" * 100_001},
        {"id": 0, "title": "球队"},
    ]
    body = {"items": items, "keywords": False, "spellcheck": True}
    *invalid_results, valid_result = custom_client.post("/analyze", json=body).json()["results"]
    assert [(result["id"], result["error"]["code"], len(result)) for result in invalid_results] == [
        (2**70, "invalid_request", 2),
        (None, "invalid_request", 2),
        ("b", "text_too_long", 2),
    ]
    assert (
        valid_result["id"],
        valid_result["classes"]["tiny"]["label"],
        "keywords" in valid_result,
    ) == (0, "体育", False)
    assert "tiny" in get_error_message(
        custom_client.post("/analyze", json=body | {"models": ["other"]}), 404
    )


@pytest.mark.parametrize(("length", "status"), [(100_000, 200), (100_001, 413)])
def test_title_has_the_text_length_limit(client, length, status):
    body = {"text": "央行降息", "title": "a" * length}
    assert client.post("/classify", json=body).status_code == status


@pytest.mark.parametrize("padding", ["", PADDING], ids=["inline", "pool"])
def test_analyze_reports_unpaired_surrogate_on_its_item(client, padding):
    items = [
        {"id": 1, "text": "女排\ud83d"},
        {"id": 2, "title": "\ude00女排"},
        {"id": "\ud83d", "text": "女排"},
        {"id": 4, "text": "女排", "\ud83d": 1},
        {"id": 5, "text": "中国女排夺得冠军😀" + padding},
    ]
    reply = client.post("/analyze", content=json.dumps({"items": items}))
    *invalid_results, valid_result = reply.json()["results"]
    assert [(result["id"], result["error"]["code"]) for result in invalid_results] == [
        (id, "invalid_request") for id in (1, 2, None, 4)
    ]
    assert "surrogate" in invalid_results[0]["error"]["message"]
    assert valid_result["classes"]["news"]["label"] == "体育"


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (rb'{"items": [], "models": ["\ud83d"]}', 422),
        (rb'{"items": [], "\ud83d": 1}', 422),
        (rb'{"items": [{"text": "\ud83d"}', 400),
        (b'{"items":' + b"[" * 100_000, 400),
    ],
    ids=range(4),
)
def test_analyze_refuses_errors_outside_items(client, body, status):
    assert get_error_message(client.post("/analyze", content=body), status)
