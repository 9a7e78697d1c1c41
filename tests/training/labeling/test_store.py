"""The labels file and the stored classes."""

import os

import pytest

from newsbayes.errors import InputError
from newsbayes.io.rows import Corpus
from newsbayes.text.document import Document
from newsbayes.training.corpus import read_examples, read_seeds
from newsbayes.training.labeling.classes import ClassList
from newsbayes.training.labeling.store import Annotation, LabelStore

FIRST, SECOND = Document("甲公司召回汽车"), Document("乙公司被罚款", "标题")


@pytest.fixture
def store(tmp_path):
    return LabelStore(tmp_path / "labels.jsonl")


@pytest.mark.parametrize("label", ["召回", ("召回", "罚款"), ("召回",), ()])
@pytest.mark.parametrize(
    "text",
    ["=1+1", '<b>"甲"</b>\r\n{"text": "乙"}', "甲\u2028乙\x85丙\x0b\0", " 😀\\ ", "甲\ud83d"],
)
def test_text_and_label_are_read_back_unchanged(store, text, label):
    annotations = {SECOND: Annotation(label), Document(text): Annotation(label, 0.25)}
    for document, annotation in annotations.items():
        store.set_annotation(document, annotation)
    assert LabelStore(store.path).annotations == annotations
    examples = [example[:2] for example in read_examples(Corpus([store.path]))]
    assert examples == [("标题\n乙公司被罚款", label), (text, label)]


def test_edits_keep_one_row_per_text_and_other_rows_unchanged(store):
    other_row = '{"id":7,"label":"其他","text":"旧的一行"}'
    store.path.write_text("\ufeff" + other_row, "utf-8")
    store = LabelStore(store.path)
    for document, label in [(FIRST, "罚款"), (SECOND, "罚款"), (FIRST, "召回")]:
        store.set_annotation(document, Annotation(label))
    store.set_annotation(SECOND, None)
    expected = [other_row, '{"text": "甲公司召回汽车", "label": "召回"}']
    assert store.path.read_text("utf-8").splitlines() == expected


def test_interrupted_append_loses_only_its_row(store):
    store.set_annotation(FIRST, Annotation("召回"))
    first_row = store.path.read_bytes()
    for length in range(1, len(first_row) - 1):
        store.path.write_bytes(first_row + first_row[:length])
        LabelStore(store.path).set_annotation(SECOND, Annotation("罚款"))
        assert list(LabelStore(store.path).annotations) == [FIRST, SECOND]


def test_failed_write_is_not_counted_as_stored(store, monkeypatch):
    store.set_annotation(FIRST, Annotation("召回"))
    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(os, "fsync", lambda _: os.close(-1))
        store.set_annotation(SECOND, Annotation("罚款"))
    assert list(store.annotations) == [FIRST]
    store.set_annotation(SECOND, Annotation("其他"))
    assert [example.label for example in read_examples(Corpus([store.path]))] == ["召回", "其他"]


@pytest.mark.parametrize("row", ["text,label", '{"text": "甲"}', '{"text": "甲", "lab\n', "[]"])
def test_file_of_another_format_is_refused(store, row):
    store.path.write_text("\n" + row, "utf-8")
    with pytest.raises(InputError, match=r"labels\.jsonl:2 is not"):
        LabelStore(store.path)


def test_classes_merge_the_stored_file_the_seeds_and_the_labels(tmp_path):
    path = tmp_path / "seeds.txt"
    classes = ClassList(path, {"IPO": ["上市"], "其他": []}, [])
    classes.add_words("IPO", "招股，挂牌")
    classes.remove_word("IPO", "挂牌")
    classes.add_class("product recall")
    resumed = ClassList(path, {"ipo": ["首发"]}, ["Ipo", "罚款"])
    assert resumed.seeds == read_seeds(path)
    assert resumed.seeds == {
        "IPO": ["上市", "招股", "首发"],
        "其他": [],
        "product recall": ["product", "recall"],
        "罚款": ["罚款"],
    }


@pytest.mark.parametrize(
    "name", ["甲:乙", "#甲", "甲\n乙", "甲、乙", "[甲]", "。", "其他", "甲\ud83d"]
)
def test_class_name_that_train_would_misread_is_refused(tmp_path, name):
    classes = ClassList(tmp_path / "seeds.txt", {}, [])
    with pytest.raises(InputError):
        classes.add_class(name)
    assert read_seeds(classes.path) == {"其他": []}


def test_only_the_background_class_can_lack_seed_words(tmp_path):
    classes = ClassList(tmp_path / "seeds.txt", {}, ["召回"])
    with pytest.raises(InputError, match="cannot be removed"):
        classes.remove_word("召回", "召回")
    assert ClassList(classes.path, {"无关": []}, []).seeds == {"召回": ["召回"], "无关": []}
