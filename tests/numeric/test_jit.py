import os
import subprocess
import sys

import numba
import pytest

from newsbayes import compilation

from support.paths import FIXTURES, ROOT

pytestmark = pytest.mark.slow

LOOPS = """
from numba.core.event import install_recorder
from newsbayes.numeric.jit import jit
from step import step

@jit
def twice(number):
    return step(step(number))

with install_recorder("numba:compile") as recorder:
    print(twice(1), twice(0.5), "compiled" if recorder.buffer else "loaded")
"""
STEP = """
from newsbayes.numeric.jit import jit

@jit
def step(number):
    return number + {}
"""


@pytest.fixture
def source(tmp_path):
    directory = tmp_path / "source"
    directory.mkdir()
    (directory / "loops.py").write_text(LOOPS)
    (directory / "step.py").write_text(STEP.format(1))
    return directory


def run_script(source):
    home = {name: str(source.with_name("home")) for name in ("HOME", "XDG_CACHE_HOME")}
    command = [sys.executable, "-B", source / "loops.py"]
    return subprocess.check_output(command, env=os.environ | home, text=True).strip()


def test_cache_is_invalidated_when_a_callee_changes(source):
    assert run_script(source) == "3 2.5 compiled"
    assert run_script(source) == "3 2.5 loaded"
    (source / "step.py").write_text(STEP.format(2))
    assert run_script(source) == "5 4.5 compiled"
    cache_files = list((source / "__pycache__").iterdir())
    assert len(cache_files) == 2
    cache_files[0].write_bytes(cache_files[0].read_bytes()[:100])  # as after a power cut
    assert run_script(source) == "5 4.5 compiled"


def test_read_only_install_compiles_once(source):
    (source / "__pycache__").touch()  # which stops root too
    assert run_script(source) == "3 2.5 compiled"
    assert run_script(source) == "3 2.5 loaded"


def test_compile_command_covers_every_serving_function(tiny_model, tmp_path):
    released = FIXTURES / "classifiers-format-1" / "default"
    (words := tmp_path / "words.txt").write_text("应声大涨\n华夏", "utf-8")
    (rules := tmp_path / "rules.csv").write_text("降息,减息", "utf-8")
    settings = {
        "NEWSBAYES_MODEL": f"{tiny_model},{released}",
        "NEWSBAYES_USER_WORDS": str(words),
        "NEWSBAYES_STOP_WORDS": str(words),
        "NEWSBAYES_RULES": str(rules),
    }
    command = [sys.executable, ROOT / "tests/support/list_uncompiled.py"]
    assert subprocess.check_output(command, env=os.environ | settings, text=True) == ""


def test_background_compilation_starts_only_on_a_cache_miss(monkeypatch, tmp_path):
    marker = tmp_path / "marker"
    monkeypatch.setattr(compilation, "_COMMAND", ["sh", "-c", f"sleep 0.5; echo >> '{marker}'"])
    double = numba.njit(lambda number: 2 * number)
    for _ in range(2):
        with compilation.compile_spelling_in_background():
            double(1), double(0.5)
        assert marker.read_text() == "\n"
