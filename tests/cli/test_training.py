"""`newsbayes train` with its choices, its report, and a Dask cluster."""

import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from typing import get_args

import pytest

from newsbayes import Classifier
from newsbayes.cli.training import Algorithm
from newsbayes.training import load_pipeline
from newsbayes.training.corpus import Example
from newsbayes.training.fitting.algorithms import ALGORITHMS

from support.commands import invoke_command
from support.examples import EXAMPLES, write_jsonl
from support.processes import COMMAND


@pytest.fixture
def train(tmp_path):
    def run_training(*options, examples=EXAMPLES):
        data = write_jsonl(tmp_path / "data.jsonl", examples)
        return invoke_command("train", data, "-o", "model", "--jobs", 1, *options, cwd=tmp_path)

    return run_training


@pytest.mark.parametrize(
    "options",
    [
        "--features chars --char-ngrams 1-3 --algorithm svm",
        "--features words --word-ngrams 1-2 --weighting counts --alpha 0.5 --min-df 2 --max-df 0.9",
    ],
)
def test_choices_are_stored_and_served(train, tmp_path, options):
    assert train(*options.split()).returncode == 0
    text = "厨师的火锅和 pizza 球队"
    result = Classifier(tmp_path / "model").classify(text)
    assert result.label == "美食"
    expected = load_pipeline(tmp_path / "model").predict_proba([text]).max()
    assert result.confidence == pytest.approx(expected, abs=1e-5)


def test_algorithm_option_lists_every_algorithm():
    assert get_args(Algorithm) == (*ALGORITHMS, "auto")


def test_label_separator_implies_multi_label(train, tmp_path):
    examples = [example._replace(label=f"{example.label}+新闻") for example in EXAMPLES]
    train("--label-separator", "+", examples=examples)
    assert Classifier(tmp_path / "model").classes == ("体育", "新闻", "美食", "财经")


def test_encoding_applies_to_seeds_and_word_lists(tmp_path):
    """UTF-16 without a byte order mark is not detected in files this short."""
    files = {"seeds": "天气: 暴雨 降温", "stop-words": "火锅", "user-words": "烧烤甜品"}
    for name, content in files.items():
        (tmp_path / name).write_text(content, "utf-16-be")
    options = [argument for name in files for argument in (f"--{name}", name)]
    rows = "".join(f"{example.label}\t{example.text}\n" for example in EXAMPLES)
    (tmp_path / "data.txt").write_text(rows, "utf-16-be")
    invoke_command(
        "train", "data.txt", "-o", "m", "--encoding", "utf-16-be", *options, cwd=tmp_path
    )
    classifier = load_pipeline(tmp_path / "m")[-1]
    assert "天气" in classifier.classes_
    assert classifier.vocabulary.stop_words == ("火锅",)
    assert classifier.features.user_words == ("烧烤甜品",)


@pytest.mark.slow
def test_auto_prints_its_comparison(train):
    output = train("--algorithm", "auto").stdout
    assert all(name in output for name in ("multinomial-nb", "complement", "bernoulli", "svm"))


@pytest.mark.slow
def test_stop_words_and_user_words_are_applied(train, tmp_path):
    (tmp_path / "stop.txt").write_text("火锅\n", "utf-8")
    (tmp_path / "user.txt").write_text("烧烤甜品\n", "utf-8")
    options = ["--features", "words", "--stop-words", "stop.txt", "--user-words", "user.txt"]
    train(*options, examples=[*EXAMPLES, Example("烧烤甜品", "财经")])
    classifier = Classifier(tmp_path / "model")
    assert [classifier.classify(text).label for text in ("火锅", "烧烤甜品")] == [None, "财经"]


def test_a_user_word_is_matched_or_refused_by_name(train, tmp_path):
    (tmp_path / "user.txt").write_text("*ST海润\n", "utf-8")
    completed = train("--user-words", "user.txt")
    assert (completed.returncode, "*ST海润" in completed.stderr) == (1, True)


def test_six_english_sentences_train_a_model(train, tmp_path):
    good = ["I love this film", "A great, moving story", "Great acting. I love it"]
    bad = ["A boring waste of time", "Terrible and boring", "I hate this terrible film"]
    completed = train(
        examples=[Example(text, "pos" if text in good else "neg") for text in good + bad]
    )
    assert "so few texts" in completed.stderr
    results = Classifier(tmp_path / "model").classify_many(["Love the story", "boring!"])
    assert [result.label for result in results] == ["pos", "neg"]


def test_a_class_too_small_to_validate_is_named(train):
    assert "distinct texts: 天气." in train(examples=[*EXAMPLES, Example("下雨", "天气")]).stderr


@pytest.mark.slow
def test_report_escapes_the_corpus_and_stays_outside_the_model(train, tmp_path):
    assert "outside the model" in train("--report", "model/report.html").stderr
    renamed = [
        example._replace(label=example.label.replace("美食", "<i>[/b]")) for example in EXAMPLES
    ]
    assert "<i>[/b]" in train("--single-label", "--report", "train.html", examples=renamed).stdout
    wrong = Example("<p>&lt;img src=x onerror=alert(1)&gt; 球队夺得冠军", "财经")
    data = write_jsonl(tmp_path / "dev.jsonl", [wrong, *renamed])
    invoke_command("evaluate", data, "--model", "model", "--report", "dev.html", cwd=tmp_path)
    for name in ("train.html", "dev.html"):
        page = (tmp_path / name).read_text("utf-8")
        assert "&lt;i&gt;[/b]" in page
        assert page.count("data:image/png") == 3
        assert not any(markup in page for markup in ("<i>", "<img src=x", "http://", "https://"))
    assert "&lt;img src=x onerror=alert(1)&gt; 球队夺得冠军" in page


@pytest.mark.slow
def test_dask_gives_the_same_model_after_a_worker_is_killed(tmp_path):
    from distributed import Client

    long = [
        example._replace(text=f"{example.text}{n}，" * 300)
        for n in range(25)
        for example in EXAMPLES
    ]
    data = write_jsonl(tmp_path / "data.jsonl", long)
    with ExitStack() as stack:

        def start_process(*command):
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path))
            stack.callback(process.kill)
            return process

        dask = [sys.executable, "-m", "dask"]
        local_options = [
            "--host",
            "127.0.0.1",
            "--scheduler-file",
            "at.json",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        start_process(*dask, "scheduler", "--port", "0", *local_options)
        workers = {
            name: start_process(
                *dask, "worker", "--name", name, "--nthreads", "1", "--no-nanny", *local_options
            )
            for name in "ab"
        }
        client = stack.enter_context(Client(scheduler_file=tmp_path / "at.json", timeout=60))
        client.wait_for_workers(2, timeout=60)
        address = client.scheduler.address
        training = start_process(COMMAND, "train", data, "-o", "dask", "--scheduler", address)
        while not (busy := [worker for worker, tasks in client.processing().items() if tasks]):
            assert training.poll() is None, "no task reached the cluster"
            time.sleep(0.02)
        workers[client.scheduler_info()["workers"][busy[0]]["name"]].send_signal(signal.SIGKILL)
        assert training.wait(120) == 0
    invoke_command("train", data, "-o", tmp_path / "local")
    checksums = {Classifier(tmp_path / name).saved.checksum for name in ("dask", "local")}
    assert len(checksums) == 1
