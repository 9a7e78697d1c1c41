"""The /feedback endpoints, and changes to the feedback file while serving."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from newsbayes import Document
from newsbayes.classify.features import Features
from newsbayes.storage.feedback import FeedbackFile
from newsbayes.training.trainer import Options, train

from support.examples import EXAMPLES
from support.processes import run_server
from support.service import (
    PADDING,
    get_error_message,
    sum_metric,
    wait_until,
)

pytestmark = pytest.mark.slow

NO_VECTORS = Options(features=Features())  # without word vectors
WHEAT = {"title": "夏粮丰收", "text": "小麦亩产创新高，农民忙着收割"}
FARMING = WHEAT | {"label": "农业"}


def classify_text(client, body=WHEAT, **options):
    return client.post("/classify", json=body | options).raise_for_status().json()


def classify_in_pool(client):
    return classify_text(client, WHEAT | {"text": WHEAT["text"] + PADDING})


def post_feedback(client, body=FARMING, **options):
    return client.post("/feedback", json=body | options).raise_for_status().json()["id"]


@pytest.fixture(scope="module")
def server(tiny_model, tmp_path_factory):
    directory = tmp_path_factory.mktemp("feedback")
    examples = [
        example._replace(label=(example.label, "新闻")[: 1 + n % 2])
        for n, example in enumerate(EXAMPLES)
    ]
    train(examples, NO_VECTORS).save(directory / "multi")
    options = [
        "--feedback",
        "feedback.db",
        "--max-feedback",
        3,
        "--cors-origins",
        "*,https://cms.example",
    ]
    with run_server(directory, "--model", tiny_model, "--model", "multi", *options) as client:
        yield client


@pytest.fixture
def feedback_client(server):
    yield server
    for row in server.get("/feedback").json()["feedback"]:
        server.delete(f"/feedback/{row['id']}")


def test_feedback_is_off_by_default(client):
    replies = [
        client.post("/feedback", json=FARMING),
        client.get("/feedback"),
        client.delete("/feedback/1"),
    ]
    assert all("--feedback" in get_error_message(reply, 404) for reply in replies)
    assert client.get("/models").json()["feedback"] is False


@pytest.mark.parametrize("model", ["tiny", "news"])
def test_correction_applies_immediately_and_deletion_restores_answers(feedback_client, model):
    large = WHEAT | {"text": WHEAT["text"] + PADDING}
    before = [classify_text(feedback_client, body, model=model) for body in (WHEAT, large)]
    id = post_feedback(feedback_client, model=model)
    assert [
        classify_text(feedback_client, body, model=model)["label"] for body in (WHEAT, large)
    ] == ["农业"] * 2
    assert (
        classify_text(feedback_client, {"text": "球队在决赛中夺得冠军"}, model=model)["label"]
        == "体育"
    )
    models = feedback_client.get("/models").json()["models"]
    assert [info["name"] for info in models if "农业" in info["classes"]] == [model]
    assert (
        sum_metric(feedback_client, "newsbayes_predictions_total", model=model, label="农业") == 2
    )
    [listed] = feedback_client.get("/feedback").json()["feedback"]
    assert listed == FARMING | {"id": id, "model": model, "time": listed["time"]}
    assert feedback_client.delete(f"/feedback/{id}").status_code == 204
    assert [classify_text(feedback_client, body, model=model) for body in (WHEAT, large)] == before
    assert "id" in get_error_message(feedback_client.delete(f"/feedback/{id}"), 404)


def test_latest_correction_of_a_text_wins(feedback_client):
    post_feedback(feedback_client)
    latest = post_feedback(feedback_client, label=" 美食 ")
    assert classify_text(feedback_client)["label"] == "美食"
    feedback_client.delete(f"/feedback/{latest}")
    assert classify_text(feedback_client)["label"] == "农业"


@pytest.mark.parametrize("label", ["體育", " 体育\u3000", "体\u200b育"])
def test_variant_of_a_class_name_creates_no_class(feedback_client, label):
    post_feedback(feedback_client, label=label, create_classes=False)
    assert feedback_client.get("/feedback").json()["feedback"][0]["label"] == "体育"


def test_feedback_can_be_searched_and_listed_newest_first(feedback_client):
    def list_ids(**parameters):
        page = feedback_client.get("/feedback", params=parameters).json()
        return [row["id"] for row in page["feedback"]], page["next"]

    first = post_feedback(feedback_client)
    second, third = (
        post_feedback(feedback_client, {"text": text, "label": "天气"})
        for text in ("台风登陆", "PM2.5下降5%")
    )
    assert list_ids(newest_first=True, limit=2) == ([third, second], second)
    assert list_ids(newest_first=True, limit=2, after=second) == ([first], None)
    expected = {"夏粮": [first], "天气": [second, third], "pm2": [third], "%": [third], "雪": []}
    assert {search: list_ids(search=search)[0] for search in expected} == expected


def test_reply_names_the_deciding_correction(feedback_client):
    assert "correction" not in classify_text(feedback_client)
    id = post_feedback(feedback_client)
    reply = classify_text(feedback_client, explain=True)
    assert (reply["correction"], reply["evidence"]) == ({"match": "same_text", "id": id}, [])
    analysis = feedback_client.post("/analyze", json={"items": [WHEAT]}).json()["results"][0]
    assert analysis["classes"]["tiny"]["correction"] == reply["correction"]


def test_multi_label_feedback(feedback_client):
    post_feedback(feedback_client, WHEAT, model="multi", labels=["农业", "美食", "农业"])
    assert sorted(classify_text(feedback_client, model="multi")["labels"]) == ["农业", "美食"]
    for label in ("农业", "美食"):
        assert (
            sum_metric(feedback_client, "newsbayes_predictions_total", model="multi", label=label)
            == 1
        )
    post_feedback(feedback_client, WHEAT, model="multi", labels=[])
    reply = classify_text(feedback_client, model="multi")
    assert (reply["label"], reply["confidence"], reply["labels"]) == (None, None, [])
    listed = feedback_client.get("/feedback", params={"model": "multi"}).json()["feedback"]
    assert [entry["label"] for entry in listed] == [["农业", "美食"], []]
    models = feedback_client.get("/models").json()["models"]
    assert [entry["multi_label"] for entry in models[:2]] == [False, True]


@pytest.mark.parametrize(
    ("changes", "status", "cause"),
    [
        ({"label": None}, 422, "label"),
        ({"label": " "}, 422, "blank"),
        ({"label": "a\nb"}, 422, "one line"),
        ({"label": "长" * 65}, 422, "64"),
        ({"labels": ["a"]}, 422, "either"),
        ({"label": None, "labels": ["a", "b"]}, 422, "one label"),
        ({"text": " ", "title": None}, 422, "blank"),
        ({"text": '<img src="a.png">', "title": None}, 422, "markup"),
        ({"text": "&nbsp;\u200b<!-- 注释 -->", "title": "<br>"}, 422, "markup"),
        ({"create_classes": False}, 404, "create_classes"),
        ({"text": "长" * 100_001}, 413, "100,000"),
        ({"model": "other"}, 404, "tiny"),
    ],
    ids=range(12),
)
def test_invalid_correction_is_refused_and_not_stored(feedback_client, changes, status, cause):
    assert cause in get_error_message(
        feedback_client.post("/feedback", json=FARMING | changes), status
    )
    assert feedback_client.get("/feedback").json() == {"feedback": [], "next": None}


def test_feedback_enforces_row_limit_and_paginates(feedback_client):
    ids = [post_feedback(feedback_client, text="麦" * 99_999) for _ in range(3)]
    assert "3 corrections" in get_error_message(
        feedback_client.post("/feedback", json=FARMING), 409
    )
    file = FeedbackFile(feedback_client.log.with_name("feedback.db"))
    ids += [file.add("retired", Document("麦" * 400_000), "农业", limit=9) for _ in range(3)]
    first = feedback_client.get("/feedback").json()
    second = feedback_client.get("/feedback", params={"after": first["next"]}).json()
    assert [row["id"] for row in first["feedback"] + second["feedback"]] == ids
    assert second["next"] is None
    file.delete(ids[-1])


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "https://other.example"}, 403),
        ({"origin": "null"}, 403),
        ({"origin": "http://desk:81", "host": "desk:80"}, 403),
        ({"origin": "http://desk", "host": "desk", "sec-fetch-site": "cross-site"}, 403),
        ({"origin": "https://blog.desk.example", "sec-fetch-site": "same-site"}, 403),
        ({"origin": "http://desk", "host": "desk"}, 200),
        ({"origin": "http://desk", "x-forwarded-host": "desk"}, 200),
        ({"origin": "https://desk", "sec-fetch-site": "same-origin"}, 200),
        ({"origin": "https://cms.example", "sec-fetch-site": "cross-site"}, 200),
    ],
    ids=range(9),
)
def test_cross_origin_requests_are_refused(feedback_client, headers, status):
    assert feedback_client.post("/feedback", json=FARMING, headers=headers).status_code == status
    assert feedback_client.get("/feedback", headers=headers).status_code == status


@pytest.mark.parametrize("origin", ["http://desk.other.example", "http://desk:81", "http://des"])
def test_origin_similar_to_host_is_refused(server, origin):
    assert server.get("/feedback", headers={"origin": origin, "host": "desk"}).status_code == 403


def test_deleting_a_correction_keeps_later_ones(feedback_client):
    corrections = {"女排夺得世锦赛冠军": "农业", "央行宣布下调利率": "天气"}
    first, _ = (
        feedback_client.post(
            "/feedback", json={"text": text, "label": label, "model": "news"}
        ).json()["id"]
        for text, label in corrections.items()
    )
    feedback_client.delete(f"/feedback/{first}")
    labels = [
        feedback_client.post("/classify", json={"text": text, "model": "news"}).json()["label"]
        for text in corrections
    ]
    assert labels == ["体育", "天气"]


def list_labels(client):
    return [classify_text(client)["label"], classify_in_pool(client)["label"]]


@pytest.mark.parametrize("restore", [shutil.copyfile, os.replace])
def test_restored_backup_is_in_force_and_ids_are_not_reused(feedback_client, restore, tmp_path):
    client, path = feedback_client, feedback_client.log.with_name("feedback.db")
    original_labels = list_labels(client)
    backup = shutil.copyfile(path, tmp_path / "backup.db")
    lost_id = post_feedback(client)
    assert list_labels(client) == ["农业"] * 2
    restore(backup, path)
    assert post_feedback(client, {"text": "台风登陆", "label": "天气"}) > lost_id
    assert classify_text(client, {"text": "台风登陆"})["label"] == "天气"
    assert list_labels(client) == original_labels


@pytest.mark.parametrize("restore", [shutil.copyfile, os.replace])
def test_replacement_file_with_equal_ids_is_in_force(feedback_client, restore, tmp_path):
    client, path = feedback_client, feedback_client.log.with_name("feedback.db")
    post_feedback(client)
    assert list_labels(client) == ["农业"] * 2
    replacement = shutil.copyfile(path, tmp_path / "replacement.db")
    with closing(sqlite3.connect(replacement, autocommit=True)) as database:
        database.execute("UPDATE feedback SET label = ?", ['"天气"'])
    restore(replacement, path)
    wait_until(lambda: list_labels(client) == ["天气"] * 2)


def test_corrections_stay_in_force_while_the_file_is_missing(feedback_client, tmp_path):
    client, path = feedback_client, feedback_client.log.with_name("feedback.db")
    post_feedback(client)
    assert list_labels(client) == ["农业"] * 2
    path.rename(tmp_path / "moved.db")
    try:
        assert "log" in get_error_message(client.post("/feedback", json=FARMING), 503)
        wait_until(lambda: "stay in force" in client.log.read_text())
        assert list_labels(client) == ["农业"] * 2
        assert "小麦" not in client.log.read_text()
    finally:
        (tmp_path / "moved.db").rename(path)
