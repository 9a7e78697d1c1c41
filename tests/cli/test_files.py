"""Whole files through the command line."""

import csv
import datetime
import json
import os
import resource
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from subprocess import PIPE

import openpyxl
import psutil
import pytest
from typer.testing import CliRunner

from newsbayes import NewsbayesError
from newsbayes.classify.classifier import Classification
from newsbayes.cli.main import app
from newsbayes.io.output import check_output, write_rows
from newsbayes.io.result_tables import get_fields

from support.examples import EXAMPLES, write_jsonl
from support.processes import COMMAND, run_command


def invoke_command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "in.csv"
    path.write_bytes("id;label;正文\r\n007;=1+1;女排夺冠\r\n-2;;\r\n3;x;央行降息\r\n".encode("gbk"))
    return path


def test_output_has_one_row_per_input_row(table, tmp_path):
    output = tmp_path / "out.csv"
    invoke_command("classify", "--input", table, "--output", output)
    assert output.read_bytes().startswith(b"\xef\xbb\xbfid,label,")
    rows = csv.DictReader(output.read_text("utf-8-sig").splitlines())
    assert [(row["id"], row["label"], row["predicted_label"]) for row in rows] == [
        ("007", "'=1+1", "体育"),
        ("-2", "", ""),
        ("3", "x", "财经"),
    ]


@pytest.mark.parametrize(
    ("command", "field"), [("keywords", "keywords"), ("spellcheck", "corrected")]
)
def test_write_json_lines(table, command, field):
    rows = [
        json.loads(line) for line in invoke_command(command, "--input", table).stdout.splitlines()
    ]
    assert [(row["id"], bool(row[field])) for row in rows] == [
        ("007", True),
        ("-2", False),
        ("3", True),
    ]


@pytest.mark.slow
def test_parallel_jobs_preserve_order_of_gbk_stdin():
    lines = "女排夺冠\n\n央行降息\n" * 3000
    command = [COMMAND, "classify", "--input", "-", "--jobs", "2"]
    stdout = subprocess.run(command, input=lines.encode("gbk"), capture_output=True).stdout
    assert [json.loads(line)["label"] for line in stdout.splitlines()] == [
        "体育",
        None,
        "财经",
    ] * 3000


def test_late_column_appears_in_csv(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.jsonl").write_text('{"text": "a"}\n{"text": "b", "note": "late"}\n')
    invoke_command("keywords", "-i", "in.jsonl", "-o", "out.csv")
    assert (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()[-1].startswith("b,late,")


def test_input_is_never_overwritten(table, tmp_path):
    before = table.read_bytes()
    (tmp_path / "link.csv").symlink_to(table)
    assert "part of the input" in str(
        invoke_command("classify", "-i", table, "-o", tmp_path / "link.csv").exception
    )
    assert table.read_bytes() == before


def test_failed_run_keeps_previous_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.jsonl").write_text('{"text": "a"}\n' * 5000 + '{"text": \n')
    (tmp_path / "out.jsonl").write_text("old")
    result = invoke_command("classify", "-i", "in.jsonl", "-o", "out.jsonl")
    assert (result.exit_code, "in.jsonl:5001" in str(result.exception)) == (1, True)
    assert (tmp_path / "out.jsonl").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


def read_sheet(path):
    header, *rows = openpyxl.load_workbook(path).active.iter_rows()
    assert not any(cell.data_type == "f" or cell.hyperlink for row in rows for cell in row)
    return [
        {name.value: cell.value for name, cell in zip(header, row, strict=True)} for row in rows
    ]


def test_workbook_output_has_scalar_columns(table, tmp_path):
    invoke_command("classify", "-i", table, "-o", tmp_path / "out.xlsx", "--explain")
    first, blank, _ = read_sheet(tmp_path / "out.xlsx")
    assert (first["id"], first["label"], first["predicted_label"]) == ("007", "=1+1", "体育")
    assert first["P(体育)"] == first["confidence"]
    assert "女排" in first["evidence"].split("、")
    assert blank["predicted_label"] is None


def test_analyze_writes_columns_for_each_model(table, tmp_path, tiny_model):
    options = ["-i", table, "--model", "news", "--model", tiny_model, "--model", "topics"]
    invoke_command("analyze", *options, "--spellcheck", "-o", tmp_path / "out.xlsx")
    row = read_sheet(tmp_path / "out.xlsx")[2]
    assert (row["id"], row["news_label"], row["tiny_label"]) == ("3", "财经", "财经")
    assert "topics_labels" in row and "topics_label" not in row
    assert ("降息" in row["keywords"], row["spelling_corrected"]) == (True, "央行降息")
    row = json.loads(invoke_command("analyze", *options, "--no-keywords").stdout.splitlines()[0])
    assert (list(row), list(row["classes"])) == (
        ["id", "label", "正文", "classes"],
        ["news", "tiny", "topics"],
    )


def test_workbook_preserves_cell_values(tmp_path):
    row = {"long": "12345678901234567890", "day": datetime.date(2026, 5, 1), "link": "http://a.b"}
    row |= {"markup": "<r>a&b</r>", "array": "{=1+1}"}
    write_rows([row | {"long": int(row["long"]), "odd": "\ud800"}], tmp_path / "out.xlsx")
    expected = row | {"day": datetime.datetime(2026, 5, 1), "odd": "\\ud800"}
    assert read_sheet(tmp_path / "out.xlsx") == [expected]


def test_long_text_continues_in_next_cells(tmp_path):
    write_rows([{"text": "球" * 70_000, "id": "7"}], tmp_path / "out.xlsx")
    _, (text, id, *rest) = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert (text + "".join(rest), id) == ("球" * 70_000, "7")


def test_labels_and_reason_appear_in_each_format(tmp_path):
    multi_label = Classification("军事", 0.9, {"军事": 0.9}, "m", labels=["军事", "体育"])
    null = Classification(None, None, {"军事": 0.1}, "m", labels=[], reason="no_known_terms")
    for name in ("a.xlsx", "a.csv", "a.jsonl"):
        write_rows(map(get_fields, [multi_label, null]), tmp_path / name)
    lines = (tmp_path / "a.csv").read_text("utf-8-sig").splitlines()
    for first, second in (read_sheet(tmp_path / "a.xlsx"), csv.DictReader(lines)):
        assert (first["labels"], second["reason"]) == ("军事、体育", "no_known_terms")
    first = json.loads((tmp_path / "a.jsonl").read_text("utf-8").splitlines()[0])
    assert (first["labels"], "reason" in first) == (["军事", "体育"], False)


@pytest.mark.slow
def test_predicted_label_does_not_fill_missing_input_label():
    stdout = run_command(
        "classify", "-i", "-", input='{"text":"a"}\n{"text":"b","label":"x"}\n'
    ).stdout
    assert ["label" in json.loads(line) for line in stdout.splitlines()] == [False, True]


@pytest.mark.parametrize(
    "command",
    [
        "frequencies data.jsonl -o model",
        "train data.jsonl -o model --report data.csv",
        "train data.jsonl -o model --report words.txt --user-words words.txt",
        "train model/notes.jsonl -o model",
        "evaluate data.jsonl --model model --report data.jsonl",
        "keywords 女排 --stop-words words.csv -o words.csv",
        "wordcloud 女排 -o words",
        "classify 女排 -o words.txt",
        "classify 女排 -o model/manifest.json",
        "classify -i - -o data.jsonl < data.jsonl",
        "classify -i data.jsonl >> data.jsonl",
    ],
)
@pytest.mark.slow
def test_output_never_overwrites_other_file(tmp_path, tiny_model, command):
    write_jsonl(shutil.copytree(tiny_model, tmp_path / "model") / "notes.jsonl")
    write_jsonl(tmp_path / "data.jsonl")
    for name in ("words", "words.txt", "words.csv", "data.csv"):
        (tmp_path / name).write_text("女排\n", "utf-8")

    def read_files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = read_files()
    result = subprocess.run(f"{COMMAND} {command}", shell=True, cwd=tmp_path, capture_output=True)
    assert (result.returncode, result.stderr[:7], read_files() == before) == (1, b"Error: ", True)


def test_replaced_output_keeps_permissions(tmp_path):
    (path := tmp_path / "out.jsonl").touch(0o600)
    write_rows([{"a": 1}], path)
    assert (path.read_text(), path.stat().st_mode & 0o777) == ('{"a":1}\n', 0o600)


def test_output_replaces_previous_output_with_any_suffix(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "news").mkdir()
    check_output(tmp_path / "news" / "out.csv", "rows", ["news"])  # the bundled model
    write_rows([{"a": 1}], path := tmp_path / "results.txt")
    check_output(path, "rows", [])
    with pytest.raises(NewsbayesError, match="another type"):
        check_output(path, "report", [])


@pytest.mark.slow
def test_read_pipes_and_append_to_log(tmp_path):
    script = f"""echo old > log
        {COMMAND} classify -i <(echo 女排夺冠) -o /dev/stdout >> log
        echo 央行降息 | gzip | {COMMAND} classify -i /dev/stdin -o /dev/fd/3 3>> log"""
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, check=True)
    old, *rows = (tmp_path / "log").read_text("utf-8").splitlines()
    assert [old, *(json.loads(row)["label"] for row in rows)] == ["old", "体育", "财经"]


@contextmanager
def start_command(*arguments, **options):
    """Start a command that waits on its standard input, in its own process group."""
    pipes = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, "encoding": "utf-8", "bufsize": 1}
    command = [COMMAND, *map(str, arguments)]
    # A shell starts background jobs with SIGINT ignored, and children would inherit that.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, start_new_session=True, **pipes, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def classify_line(process, line):
    process.stdin.write(line + "\n")
    return json.loads(process.stdout.readline())["label"]


def wait_until(get_value):
    deadline = time.monotonic() + 90
    while not (value := get_value()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def list_workers(process):
    children = psutil.Process(process.pid).children()
    return [child for child in children if "resource_tracker" not in str(child.cmdline())]


def has_exited(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.slow
def test_pipe_is_processed_line_by_line():
    with start_command("classify", "--input", "-") as process:
        assert [classify_line(process, "女排夺冠"), classify_line(process, "央行降息")] == [
            "体育",
            "财经",
        ]


@pytest.mark.slow
def test_workers_exit_with_killed_parent():
    with start_command("classify", "--input", "-", "--jobs", 2) as process:
        assert [classify_line(process, "女排夺冠"), classify_line(process, "央行降息")] == [
            "体育",
            "财经",
        ]
        children = psutil.Process(process.pid).children()
        assert len(children) >= 2
        process.kill()
        wait_until(lambda: all(map(has_exited, children)))


@pytest.mark.parametrize(
    ("command", "message"),
    [("classify -i", "worker"), ("train", "worker"), ("train", "Interrupted")],
)
@pytest.mark.slow
def test_killed_worker_and_sigint_give_one_line_error(tmp_path, command, message):
    long = [example._replace(text=example.text * 400) for example in EXAMPLES] * 40
    data = write_jsonl(tmp_path / "data.jsonl", long)
    with start_command(*command.split(), data, "-o", tmp_path / "out", "--jobs", 2) as process:
        worker = wait_until(lambda: list_workers(process))[0]
        if message == "worker":
            worker.kill()
        else:
            wait_until(lambda: worker.cpu_times().user > 0.05)
            os.killpg(process.pid, signal.SIGINT)  # as a terminal does, while the worker starts
        errors = process.communicate(timeout=90)[1]
    assert (process.returncode > 0, len(errors.splitlines())) == (True, 1), errors
    assert message in errors
    assert list(tmp_path.iterdir()) == [data]


@pytest.mark.parametrize("command", ["train {} -o out --jobs 1", "classify -i {} -o out.xlsx"])
@pytest.mark.slow
def test_full_disk_gives_one_line_error(tmp_path, command):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    data = write_jsonl(tmp_path / "data.jsonl")
    result = run_command(
        *command.format(data.name).split(), cwd=tmp_path, preexec_fn=limit_file_size
    )
    assert result.stderr.startswith("Error: There is no space left"), result.stderr
    assert (len(result.stderr.splitlines()), list(tmp_path.iterdir())) == (1, [data])


def test_encoding_option_applies_to_word_lists(tmp_path):
    (path := tmp_path / "words.txt").write_bytes("学校".encode("gbk"))  # also valid as UTF-8
    arguments = ["keywords", "学校今天开学", "--method", "tfidf"]
    assert "学校" in invoke_command(*arguments).stdout
    result = invoke_command(*arguments, "--stop-words", path, "--encoding", "gbk")
    assert (result.exit_code, "学校" in result.stdout) == (0, False)


@pytest.mark.parametrize("cell", ["2.5", str(2**70), '"\\ud83d"', '{"a":[null,true]}'])
def test_json_cell_is_copied_unchanged(tmp_path, cell):
    (path := tmp_path / "in.jsonl").write_text(f'{{"id": {cell}, "text": "女排夺冠"}}', "utf-8")
    line = invoke_command("classify", "-i", path, "--explain").stdout
    assert line.startswith(f'{{"id":{cell},"text":"女排夺冠","label":"体育",')
    assert json.loads(line)["evidence"]
