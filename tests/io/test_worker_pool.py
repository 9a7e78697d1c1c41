"""The workers of `--jobs`, forked and spawned."""

import json
import shutil
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

# A script, because a process forks only while it has one thread, and pytest-xdist adds another.
SCRIPT = """
import json, os, shutil, sys, threading, time
from functools import partial
from newsbayes.io.worker_pool import start_pool
from newsbayes.storage.model_directory import open_model

def run_task(checksum, loader_pid, task):
    if task == 40:
        raise KeyError(task)
    time.sleep(0.2 * (task == 1))
    return task, checksum, loader_pid == os.getpid()

def load_function(directory):
    checksum = open_model(directory, kind="classifier").checksum
    shutil.rmtree(directory, ignore_errors=True)
    return partial(run_task, checksum, os.getpid())

if __name__ == "__main__":
    if sys.argv[2] == "spawn":
        threading.Thread(target=threading.Event().wait, daemon=True).start()
    read_tasks = []
    with start_pool(partial(load_function, sys.argv[1]), 2) as pool:
        try:
            for result in pool.map_tasks(read_tasks.append(task) or task for task in range(99)):
                print(json.dumps([*result, len(read_tasks)]))
        except KeyError as error:
            print(error)
"""


@pytest.mark.parametrize("method", ["fork", "spawn"] if sys.platform == "linux" else ["spawn"])
def test_workers_keep_order_model_and_bounded_read_ahead(tmp_path, tiny_model, monkeypatch, method):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    (script := tmp_path / "script.py").write_text(SCRIPT)
    directory = shutil.copytree(tiny_model, tmp_path / "model")
    checksum = json.loads((directory / "manifest.json").read_bytes())["checksum"]
    output = subprocess.check_output([sys.executable, script, directory, method], timeout=120)
    *rows, failed_task = map(json.loads, output.splitlines())
    assert [row[:3] for row in rows] == [[task, checksum, method == "spawn"] for task in range(40)]
    assert max(read_count - task for task, *_, read_count in rows) <= 9
    assert failed_task == 40
