"""The `newsbayes` entry point, as a process."""

import gzip
import json
import subprocess
import sys

import pytest

from support.examples import write_jsonl
from support.paths import ROOT
from support.processes import run_command


@pytest.mark.slow
def test_classify_prints_json():
    assert json.loads(run_command("classify", "女排夺冠").stdout)["label"] == "体育"


@pytest.mark.slow
def test_train_then_evaluate(tmp_path):
    plain = write_jsonl(tmp_path / "data.jsonl")
    gzipped = tmp_path / "data.jsonl.gz"
    gzipped.write_bytes(gzip.compress(plain.read_bytes()))
    assert run_command("train", gzipped, "-o", tmp_path / "model").returncode == 0
    scores = json.loads(
        run_command("evaluate", plain, "--model", tmp_path / "model", "--json").stdout
    )
    assert (scores["accuracy"], scores["macro_f1"], scores["count"]) == (1, 1, 60)
    assert 0 < scores["ece"] < 0.3


@pytest.mark.slow
def test_run_training_module_from_checkout(tmp_path):
    command = [sys.executable, "-m", "training", write_jsonl(tmp_path / "data.jsonl"), "-o"]
    subprocess.run([*command, tmp_path / "model"], cwd=ROOT, check=True)
    assert (tmp_path / "model" / "pipeline.joblib").exists()


@pytest.mark.slow
def test_error_is_one_line_with_remedy():
    result = run_command("classify", "你好", "--model", "nowhere")
    assert result.returncode == 1
    assert result.stderr.startswith("Error: There is no model directory at nowhere.")


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("main", "sklearn scipy.sparse"),
        ("cli.main", "numpy numba fastapi joblib rich"),
        ("cli.batches", "numpy joblib xlsxwriter chardet"),
    ],
)
@pytest.mark.slow
def test_heavy_imports_are_lazy(module, heavy):
    check = f"import sys, newsbayes.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", check], text=True).split()
    assert not set(heavy.split()) & set(loaded)
