"""Reading and writing model directories."""

import json
import pickle
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from newsbayes import Classifier, ModelError
from newsbayes.storage.model_directory import ModelSnapshot, open_model
from newsbayes.storage.model_writer import save_model
from newsbayes.training.trainer import train

from support.examples import EXAMPLES
from support.processes import run_command


@pytest.fixture
def directory(tiny_model, tmp_path):
    return shutil.copytree(tiny_model, tmp_path / "model")


@pytest.fixture(scope="module")
def two_class_model():
    return train(EXAMPLES[:40])


def test_truncated_file_is_refused_by_name(directory):
    paths = sorted(directory.iterdir())
    assert {"manifest.json", "pipeline.joblib", "weights.npy"} <= {path.name for path in paths}
    for path in paths:
        content = path.read_bytes()
        for size in (0, len(content) // 2, len(content) - 1):
            path.write_bytes(content[:size])
            with pytest.raises(ModelError, match=f"{re.escape(str(path))}.*again"):
                Classifier(directory)
        path.write_bytes(content)


def test_pickle_is_optional_but_arrays_are_required(directory):
    (directory / "pipeline.joblib").unlink()
    assert Classifier(directory).classify("火锅").label == "美食"
    (directory / "idf.npy").unlink()
    with pytest.raises(ModelError, match=r"idf\.npy"):
        Classifier(directory)


@pytest.mark.parametrize(
    ("change", "remedy"),
    [({"format": 99}, "Upgrade"), ({"normaliser": 99}, "Upgrade"), ({"classes": ["a"]}, "changed")],
)
def test_newer_or_edited_manifest_is_refused(directory, change, remedy):
    path = directory / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change))
    with pytest.raises(ModelError, match=remedy):
        Classifier(directory)


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
def test_damaged_model_stops_server_startup(directory, workers):
    (directory / "weights.npy").write_bytes(b"")
    result = run_command("serve", "--port", 0, "--workers", workers, "--model", directory)
    assert result.returncode == 1
    assert "weights.npy is damaged" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("name", ["thesis.txt", "manifest.json"])
def test_non_model_directory_is_never_overwritten(tmp_path, two_class_model, name):
    (tmp_path / name).write_text('{"name": "my web app"}')
    with pytest.raises(ModelError, match="not a model"):
        two_class_model.save(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_replacing_a_model_keeps_user_files(directory, two_class_model):
    (directory / "notes.txt").write_text("mine")
    two_class_model.save(directory)
    assert len(Classifier(directory).classes) == 2
    assert (directory / "notes.txt").read_text() == "mine"
    assert list(directory.parent.iterdir()) == [directory]


def test_interrupted_save_keeps_old_model(directory, two_class_model, monkeypatch):
    rename = Path.rename

    def interrupt_final_rename(source, target):
        if source.name == "new":
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", interrupt_final_rename)
    with pytest.raises(KeyboardInterrupt):
        two_class_model.save(directory)
    assert len(Classifier(directory).classes) == 3
    assert list(directory.parent.iterdir()) == [directory]


def test_local_directory_takes_precedence_over_bundled_name(tiny_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny_model, "news")
    assert Classifier("news").classes == ("体育", "美食", "财经")
    assert len(Classifier().classes) == 15


def test_loaded_model_is_unaffected_by_overwritten_files(directory):
    classifier = Classifier(directory)
    expected = classifier.classify("球队夺冠", explain=True)
    for path in directory.iterdir():
        path.write_bytes(bytes(path.stat().st_size))
    assert classifier.classify("球队夺冠", explain=True) == expected


def test_arrays_round_trip_and_are_read_only(tmp_path):
    arrays = {
        "matrix": np.arange(6, dtype=np.float16).reshape(2, 3).T,
        "empty": np.zeros((0, 4), np.int8),
        "words": np.array(["女排", "a"]),
    }
    save_model(tmp_path / "model", kind="test", manifest={}, arrays=arrays, extra_files={})
    for name, array in open_model(tmp_path / "model", kind="test").arrays.items():
        np.testing.assert_array_equal(array, arrays.pop(name), strict=True)
        assert array.flags.aligned and not array.flags.writeable
    assert not arrays


def test_pickled_snapshot_pins_the_model(directory, two_class_model):
    snapshot = ModelSnapshot()
    with snapshot.pin_models():
        expected = Classifier(directory).classify("火锅")
    two_class_model.save(directory)
    with pickle.loads(pickle.dumps(snapshot)).pin_models():
        assert Classifier(directory).classify("火锅") == expected
    assert len(Classifier(directory).classes) == 2
