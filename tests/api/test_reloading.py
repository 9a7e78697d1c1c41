"""Model directories that change while the server runs."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from newsbayes.classify.features import Features
from newsbayes.storage.feedback import read_feedback
from newsbayes.storage.model_directory import BUNDLED_DIRECTORY
from newsbayes.training.trainer import Options, train

from support.examples import EXAMPLES, write_jsonl
from support.processes import run_command, run_server
from support.service import PADDING, list_workers, wait_until

pytestmark = pytest.mark.slow

NO_VECTORS = Options(features=Features())
# Points every Python process of the server at a private copy of the bundled models.
SITECUSTOMIZE = "from newsbayes import models; models.__file__ = {!r}"
TEXTS = ("球队", "球队" + PADDING)  # for the event loop and for the pool
WHEAT = {"text": "小麦亩产创新高，农民忙着收割", "model": "shop"}


def classify_texts(client, model):
    bodies = [{"text": text, "model": model} for text in TEXTS]
    return [client.post("/classify", json=body).raise_for_status().json() for body in bodies]


def list_labels(client, model):
    return [reply["label"] for reply in classify_texts(client, model)]


def write_frequencies(directory, examples):
    data = write_jsonl(directory / "texts.jsonl", examples)
    assert run_command("frequencies", data, "-o", directory / "words").returncode == 0


@pytest.fixture(scope="module")
def relabeled_model():
    examples = [example._replace(label=f"新{example.label}") for example in EXAMPLES]
    return train(examples, NO_VECTORS)


@pytest.fixture(scope="module")
def directory(tiny_model, tmp_path_factory):
    directory = tmp_path_factory.mktemp("reloading")
    shutil.copytree(BUNDLED_DIRECTORY, directory / "bundled")
    (directory / "sitecustomize.py").write_text(
        SITECUSTOMIZE.format(str(directory / "bundled/__init__.py"))
    )
    for name in ("retrained", "damaged"):
        shutil.copytree(tiny_model, directory / name)
    write_frequencies(directory, EXAMPLES[:20])
    yield directory
    shutil.rmtree(directory / "bundled")


@pytest.fixture(scope="module")
def server(directory):
    options = "--model retrained --model damaged --keywords-model words --heavy-processes 1"
    with run_server(directory, *options.split(), PYTHONPATH=str(directory)) as client:
        yield client


def test_retrained_model_is_served_and_no_request_fails(server, directory, relabeled_model):
    is_finished = threading.Event()

    def collect_labels(text):
        labels = []
        while True:
            was_finished = is_finished.wait(0.01)
            reply = server.post("/classify", json={"text": text}).raise_for_status()
            labels.append(reply.json()["label"])
            if was_finished:
                return list(dict.fromkeys(labels))

    assert list_labels(server, "retrained") == ["体育"] * 2
    with ThreadPoolExecutor() as threads:
        futures = [threads.submit(collect_labels, text) for text in TEXTS]
        try:
            relabeled_model.save(directory / "retrained")
            wait_until(lambda: list_labels(server, "retrained")[0] == "新体育")
        finally:
            is_finished.set()
        assert [future.result() for future in futures] == [["体育", "新体育"]] * 2


def test_overwritten_models_stay_in_use_until_a_valid_one_arrives(
    server, directory, relabeled_model, tmp_path
):
    def collect_replies():
        body = {"items": [{"text": "我们因该关注女排 and teh news"}], "spellcheck": True}
        large_body = body | {"items": body["items"] * 50}
        replies = [server.post("/analyze", json=item).json() for item in (body, large_body)]
        return [*replies, classify_texts(server, "damaged"), classify_texts(server, "spam")]

    expected = collect_replies()
    for path in [*directory.glob("damaged/*.npy"), *directory.glob("bundled/*/*.npy")]:
        path.write_bytes(b"")  # in place, as `cp` does first
    assert collect_replies() == expected
    [process] = list_workers(server.process.pid)
    process.kill()
    assert collect_replies() == expected  # from the replacement process
    assert list_workers(server.process.pid) != [process]

    (directory / "damaged/manifest.json").write_bytes(b"")
    wait_until(lambda: "damaged cannot be loaded, so the old model" in server.log.read_text())
    assert collect_replies() == expected

    relabeled_model.save(tmp_path / "new")
    for name, path in (("damaged", "damaged"), ("spam", "bundled/spam")):
        shutil.copytree(tmp_path / "new", directory / path, dirs_exist_ok=True)
        wait_until(lambda name=name: classify_texts(server, name)[0]["label"] == "新体育")
        assert list_labels(server, name) == ["新体育"] * 2


def test_keyword_model_is_reloaded(server, directory):
    body = {"text": "球队和银行", "method": "tfidf"}
    before = server.post("/keywords", json=body).json()
    write_frequencies(directory, EXAMPLES[20:])
    wait_until(lambda: server.post("/keywords", json=body).raise_for_status().json() != before)


def test_correction_survives_a_kill_and_a_new_model(tiny_model, tmp_path):
    directory = shutil.copytree(tiny_model, tmp_path / "shop")
    files = {path: path.read_bytes() for path in directory.iterdir()}
    options = ["--model", "shop", "--feedback", "feedback.db"]
    with run_server(tmp_path, *options) as client:
        client.post("/feedback", json=WHEAT | {"label": "农业"}).raise_for_status()
        client.process.kill()
    assert {path: path.read_bytes() for path in directory.iterdir()} == files
    assert [row.label for row in read_feedback(tmp_path / "feedback.db")] == ["农业"]
    with run_server(tmp_path, *options) as client:
        assert client.post("/classify", json=WHEAT).json()["label"] == "农业"
        train(EXAMPLES[20:], NO_VECTORS).save(directory)
        wait_until(lambda: "体育" not in client.post("/classify", json=WHEAT).text)
        for text in (WHEAT["text"], WHEAT["text"] + PADDING):
            assert client.post("/classify", json={"text": text}).json()["label"] == "农业"
