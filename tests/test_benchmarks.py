"""A smoke test of the benchmark harness, on a tiny data directory."""

import gzip
import importlib
import json
import runpy
import sys

import pytest

from support.examples import EXAMPLES
from support.paths import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:::jieba")]

NEWS_SETS = "thucnews sogou netease chinanews cctv2023-titles people-titles caixin-titles"


@pytest.fixture(autouse=True)
def importable_benchmarks(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    monkeypatch.chdir(ROOT)


def write_rows(path, rows):
    path.parent.mkdir(parents=True)
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("benchmarks/[a-z]*.py")))
def test_module_imports(name):
    assert importlib.import_module(f"benchmarks.{name}").__doc__


def test_keywords_section_prints_its_table(tmp_path, monkeypatch, capsys):
    rows = [{"title": row.text, "text": row.text, "keywords": [row.text[:2]]} for row in EXAMPLES]
    for name in NEWS_SETS.split():
        write_rows(tmp_path / "news" / name / "dev.jsonl.gz", rows)
    write_rows(tmp_path / "keywords/cctv2021/dev.jsonl.gz", rows)
    monkeypatch.setattr(sys, "argv", ["benchmarks", str(tmp_path), "--only", "keywords"])
    runpy.run_module("benchmarks", run_name="__main__")
    assert "| jieba.analyse |" in capsys.readouterr().out


def test_load_generator_counts_successes_and_rejects_failures():
    from benchmarks.servers import build_post, measure_request_rate, run_server

    with run_server("benchmarks.peers:create_app", "--factory") as server:
        assert measure_request_rate(server, [build_post("/classify", {"text": "女排"})], 2, 0.2) > 0
        with pytest.raises(RuntimeError, match="422"):
            measure_request_rate(server, [build_post("/classify", {})], 2, 0.2)
