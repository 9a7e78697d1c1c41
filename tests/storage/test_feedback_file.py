"""The file that holds users' corrections."""

import sqlite3
from contextlib import closing

import pytest

from newsbayes import Document, NewsbayesError
from newsbayes.storage import feedback
from newsbayes.storage.feedback import FeedbackFile, FeedbackFullError, read_feedback

from support.paths import FIXTURES


@pytest.fixture
def file(tmp_path):
    return FeedbackFile(tmp_path / "反馈 #1?.db", create=True)


def test_latest_correction_of_a_text_is_in_force(file):
    file.add("news", Document("小麦丰收", "夏粮"), "财经", limit=9)
    file.add("topics", Document("小麦丰收", "夏粮"), ("三农", "粮食"), limit=9)
    last = file.add("news", Document("小麦丰收", "夏粮"), "农业", limit=9)
    assert [row.label for row in read_feedback(file.path)] == [("三农", "粮食"), "农业"]
    assert file.delete(last) and not file.delete(last)
    assert [row.label for row in read_feedback(file.path)] == ["财经", ("三农", "粮食")]


def test_version_tracks_changes_and_deleted_text_is_erased(file):
    versions = [file.read_version()]
    first = file.add("news", Document("secret"), "a", limit=9)
    versions.append(file.read_version())
    hashes = file.read_changes("news", {}).row_hashes
    file.delete(first)
    versions.append(file.read_version())
    second = file.add("news", Document("b"), "a", limit=9)
    assert len({*versions, file.read_version()}) == 4
    removed_ids, [added], _ = file.read_changes("news", hashes)
    assert (removed_ids, added.id, added.text) == ([first], second, "b")
    assert b"secret" not in file.path.read_bytes()


def test_limits_are_enforced(file, monkeypatch):
    monkeypatch.setattr(feedback, "MAX_NEW_CLASSES", 1)
    monkeypatch.setattr(feedback, "MAX_FILE_BYTES", 100_000)
    file.add("news", Document("a"), "new", classes=["old"], limit=2)
    with pytest.raises(FeedbackFullError, match="new classes"):
        file.add("news", Document("b"), "newer", classes=["old"], limit=2)
    with pytest.raises(FeedbackFullError, match="bytes"):
        file.add("news", Document("b" * 100_000), "old", classes=["old"], limit=2)
    file.add("news", Document("b"), "old", classes=["old"], limit=2)
    with pytest.raises(FeedbackFullError, match="2 corrections"):
        file.add("news", Document("c"), "old", classes=["old"], limit=2)
    assert [row.text for row in file.read()] == ["a", "b"]


def test_foreign_files_are_refused_and_unchanged(file, tmp_path):
    (tmp_path / "rows.csv").write_text("label,text\n" * 50)
    changes = {tmp_path / "other.db": "CREATE TABLE t (x)", file.path: "PRAGMA user_version = 2"}
    for path, statement in changes.items():
        with closing(sqlite3.connect(path)) as database:
            database.execute(statement)
    causes = {"rows.csv": "not a database", "other.db": "not a feedback", file.path.name: "newer"}
    for name, cause in causes.items():
        before = (tmp_path / name).read_bytes()
        with pytest.raises(NewsbayesError, match=cause):
            FeedbackFile(tmp_path / name, create=True)
        assert (tmp_path / name).read_bytes() == before
    with pytest.raises(NewsbayesError, match=r"missing\.db"):
        read_feedback(tmp_path / "missing.db")
    assert not (tmp_path / "missing.db").exists()


def test_format_1_file_opens():
    rows = read_feedback(FIXTURES / "feedback-format-1.db")
    assert [(row.model, row.label, row.document) for row in rows] == [
        ("news", "农业", ("小麦丰收", "夏粮")),
        ("topics", ("三农", "股市"), ("种业股上涨", None)),
    ]


def test_replaced_file_is_compared_by_content(file, tmp_path):
    other = FeedbackFile(tmp_path / "other.db", create=True)
    for store, text in ((file, "小麦"), (other, "水稻")):
        store.add("news", Document("相同"), "农业", limit=9)
        store.add("news", Document(text), "农业", limit=9)
    version, hashes = file.read_version(), file.read_changes("news", {}).row_hashes
    other.path.replace(file.path)
    removed_ids, [added], _ = file.read_changes("news", hashes)
    assert (removed_ids, added.id, added.text) == ([2], 2, "水稻")
    assert file.read_version() != version


def test_newer_format_is_refused_after_opening(file):
    with closing(sqlite3.connect(file.path)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(feedback.FeedbackError, match="newer"):
        file.add("news", Document("小麦"), "农业", limit=9)
