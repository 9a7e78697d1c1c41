"""Parsing label cells, annotation exports and feedback files."""

import csv
import io
import json

import pytest

from newsbayes import Document, InputError
from newsbayes.io.columns import Columns
from newsbayes.io.rows import Corpus
from newsbayes.storage.feedback import FeedbackFile
from newsbayes.training.corpus import read_examples

from support.files import (
    read_labels,
    read_pairs,
)


def test_native_lists_need_no_option(write_file):
    rows = [{"text": "a", "label": label} for label in (["军事", "体育", "军事"], ["体育"], [])]
    path = write_file("d.jsonl", "\n".join(map(json.dumps, rows)))
    assert read_labels(path) == [("军事", "体育"), ("体育",), ()]
    assert read_labels(write_file("d.txt", "__label__a __label__b one\n__label__a two")) == [
        ("a", "b"),
        "a",
    ]
    assert read_labels(write_file("d.csv", 'text,label\none,"[""a"", ""b""]"')) == [("a", "b")]


@pytest.mark.parametrize(
    "cell", ["军事、体育", "军事, 体育", "军事/体育", "军事 体育", "军事#体育", "军事+体育"]
)
def test_joined_labels_require_option(write_file, cell):
    path = write_file("d.csv", f'text,label\na,Sci/Tech\nb,"{cell}"\nc,\n')
    with pytest.raises(InputError, match=r"d\.csv:3.*--multi-label.*--single-label"):
        read_labels(path)
    assert read_labels(path, multi_label=True) == [("Sci/Tech",), ("军事", "体育")]
    assert (
        read_labels(path, single_label=True)
        == read_labels(path, ["Sci/Tech", cell])
        == ["Sci/Tech", cell]
    )


def test_labels_use_model_spelling_and_unknown_are_counted(write_file):
    corpus = Corpus([write_file("d.csv", "text,label\na,sport\nb,art\nc,SPORT;art\n")])
    examples = [
        (e.label, e.location[-7:]) for e in read_examples(corpus, ["Sport"], multi_label=True)
    ]
    assert examples == [(("Sport",), "d.csv:2"), (("Sport",), "d.csv:4")]
    assert corpus.skipped.counts == {"'art' is not a class of the model": 2}


def test_read_corrections_of_one_model(tmp_path):
    store = FeedbackFile(path := tmp_path / "any-name", create=True)
    store.add("topics", Document("小麦丰收"), ("三农", "粮食"), limit=9)
    store.add("news", Document("丰收", "小麦"), "农业", limit=9)
    store.add("news", Document("女排夺冠"), "体育", limit=9)
    corpus = Corpus([path])
    with pytest.raises(InputError, match="corrections to news and topics"):
        next(read_examples(corpus, model="mine"))
    assert [example[:2] for example in read_examples(corpus, model="news")] == [
        ("小麦\n丰收", "农业"),
        ("女排夺冠", "体育"),
    ]
    assert "a correction to topics" in corpus.skipped.format_summary()[0]
    assert next(read_examples(corpus, model="topics"))[:2] == ("小麦丰收", ("三农", "粮食"))


def test_correction_replaces_row_with_same_text(write_file, tmp_path):
    FeedbackFile(path := tmp_path / "db", create=True).add(
        "m", Document("丰收", "麦"), "农", limit=9
    )
    corpus = Corpus([path, write_file("d.csv", "label,title,text\n财经,麦,丰收 \n体育,,夺冠\n")])
    assert [example.label for example in read_examples(corpus)] == ["体育", "农"]
    assert corpus.skipped.counts == {"replaced by a correction": 1}


def format_label_csv(*cells):
    file = io.StringIO()
    csv.writer(file).writerows([("text", "label"), *(("新闻", cell) for cell in cells)])
    return file.getvalue()


@pytest.mark.parametrize("separator", "|、,;#\n")
def test_one_separator_applies_to_whole_file(write_file, separator):
    cells = ["财经/股市", *["体育"] * 500, f"体育{separator}财经/股市", "C#"]
    labels = read_labels(write_file("d.csv", format_label_csv(*cells)), multi_label=True)
    assert labels == [("财经/股市",), *[("体育",)] * 500, ("体育", "财经/股市"), ("C#",)]


@pytest.mark.parametrize(
    "cells",
    [["体育|农、林"], ["体育|农", "农;林"], ["体育 农/林"], ["体育|农", "林", "农/林"]],
)
def test_two_separators_require_option(write_file, cells):
    path = write_file("d.csv", format_label_csv(*cells))
    with pytest.raises(InputError, match=r"two possible separators.*--label-separator"):
        read_labels(path, multi_label=True)
    assert read_labels(path, label_separator="| ")[0][0] == "体育"


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize(
    "cell",
    [
        "[体育, 财经]",
        "['体育', '财经']",
        "['体育' '财经']",
        "('体育', '财经')",
        "{体育,财经}",
        '{"choices": ["体育", "财经"]}',
        '[{"taxonomy": [["体育"], ["财经"]]}]',
    ],
)
def test_bracketed_cell_is_list(write_file, cell, multi_label):
    path = write_file("d.csv", format_label_csv("[体育]", cell, "[]"))
    first_label = ("体育",) if multi_label else "体育"
    assert read_labels(path, multi_label=multi_label) == [first_label, ("体育", "财经"), ()]
    with pytest.raises(InputError, match=r"d\.csv:3.*Leave out --single-label"):
        read_labels(path, single_label=True)


@pytest.mark.parametrize(
    "cell", ['{"体育": 1}', "{'体育': 0.9}", '[[0, 2, "ORG"]]', '{"choices": [}']
)
def test_reject_structured_cell_without_class_names(write_file, cell):
    with pytest.raises(InputError, match="must be a name"):
        read_labels(write_file("d.csv", format_label_csv(cell)), multi_label=True)


@pytest.mark.parametrize(
    "cells",
    [([0, 1], [1, 1]), ([True, False], [False, True]), ("[1 0 0]", "[0 1 0]"), ("0,1", "1,0")],
)
def test_reject_indicator_vectors(write_file, cells):
    content = "\n".join(json.dumps({"text": "a", "labels": cell}) for cell in cells)
    with pytest.raises(InputError, match=r"indicator vectors.*class names"):
        read_labels(write_file("d.jsonl", content), multi_label=True)


def test_numeric_class_ids_are_not_indicator_vectors(write_file):
    content = "\n".join(json.dumps({"text": "a", "labels": cell}) for cell in ([1, 0], [2]))
    assert read_labels(write_file("d.jsonl", content)) == [("1", "0"), ("2",)]


def make_annotation(*choices, control="topic", **fields):
    result = {"from_name": control, "type": "choices", "value": {"choices": list(choices)}}
    return {"result": [result], **fields}


def format_tasks(*annotation_lists):
    tasks = [
        {"id": 1, "data": {"text": "新闻", "label": "旧"}, "annotations": annotations}
        for annotations in annotation_lists
    ]
    return json.dumps(tasks)


def test_read_label_studio_json(write_file):
    content = format_tasks(
        [],
        [make_annotation("体育")],
        [make_annotation("体育", "农、林"), make_annotation("娱乐", was_cancelled=True)],
        [make_annotation("体育"), make_annotation("财经")],
        [make_annotation("体育"), make_annotation("财经", ground_truth=True)],
    )
    corpus = Corpus([write_file("d.json", content)])
    labels = [example.label for example in read_examples(corpus)]
    assert labels == ["体育", ("体育", "农、林"), "财经"]
    assert corpus.skipped.counts == {"no label": 2}


def test_two_label_studio_controls_require_option(write_file):
    content = format_tasks([make_annotation("体育")], [make_annotation("正面", control="tone")])
    with pytest.raises(InputError, match=r"both 'topic' and 'tone'.*--label-column"):
        read_pairs(path := write_file("d.json", content))
    assert read_pairs(path, columns=Columns(label="tone")) == [("新闻", "正面")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("studio.csv", "annotation_id,annotator,id,lead_time,tone,text\n1,1,1,2.5,体育,夺冠\n"),
        ("doccano.jsonl", '{"id": 1, "data": "夺冠", "label": ["体育"]}'),
        (
            "doccano.jsonl",
            '{"id": 1, "text": "夺冠", "label": ["体育"], "Comments": []}\n'
            '{"id": 2, "text": "降息", "label": [], "Comments": []}',
        ),
    ],
)
def test_read_single_label_export(write_file, name, content):
    assert read_pairs(write_file(name, content)) == [("夺冠", "体育")]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.0", "1", "2", "2.00", "1.5", "Web 2.0"], ["1", "1", "2", "2", "1.5", "Web 2.0"]),
        (["\u200b体育", "體育", "体育\u200b", "【体育】", "\ufeff[体育]"], ["体育"] * 5),
        (["體育", "体育"], ["體育", "體育"]),
        (["<a>", "<b>", "C", "C#", "C++", "😀", "😡", "01", "1", "None", "N/A"], None),
    ],
)
def test_spellings_of_label_are_one_class(write_file, cells, expected):
    assert read_labels(write_file("d.csv", format_label_csv(*cells))) == (expected or cells)


def test_exact_model_class_takes_precedence(write_file):
    path = write_file("d.csv", format_label_csv("体育", "體育", "1", "財經"))
    assert read_labels(path, ["体育", "體育", "1.0", "财经"]) == ["体育", "體育", "1.0", "财经"]


@pytest.mark.parametrize("multi_label", [False, True])
def test_null_marker_is_empty_cell(write_file, multi_label):
    markers = ["NULL", "nan", "NaN", r"\N", "<NA>", "#N/A", "#REF!", "\u200b", '["nan"]']
    corpus = Corpus([write_file("d.csv", format_label_csv("体育", *markers))])
    assert len(list(read_examples(corpus, multi_label=multi_label))) == 1
    assert corpus.skipped.counts == {"no label": len(markers)}


@pytest.mark.parametrize(
    "cell",
    [
        "【体育】【娱乐】",
        "[体育] [娱乐]",
        "【体育】、【娱乐】",
        "【体育、娱乐】",
        "#体育# #娱乐#",
        "#体育##娱乐#",
        "#体育 #娱乐",
        "体育|NULL|娛樂",
    ],
)
def test_split_enclosed_labels(write_file, cell):
    path = write_file("d.csv", format_label_csv("【娱乐】", cell))
    assert read_labels(path, multi_label=True) == [("娱乐",), ("体育", "娱乐")]


def test_enclosed_labels_require_option(write_file):
    path = write_file("d.csv", format_label_csv("《三体》", "《三体》《活着》"))
    with pytest.raises(InputError, match=r"d\.csv:3.*--multi-label.*--single-label"):
        read_labels(path)
    assert read_labels(path, multi_label=True) == [("《三体》",), ("《三体》", "《活着》")]
    assert read_labels(path, single_label=True) == ["《三体》", "《三体》《活着》"]


@pytest.mark.parametrize("fields", [{"label": "体育"}, {"accept": ["体育"]}])
def test_only_accepted_prodigy_rows_are_labeled(write_file, fields):
    answers = ["accept", "reject", "ignore"]
    rows = [{"text": "夺冠", **fields, "answer": answer} for answer in answers]
    corpus = Corpus([path := write_file("d.jsonl", "\n".join(map(json.dumps, rows)))])
    assert [example.label for example in read_examples(corpus)] == ["体育"]
    assert corpus.skipped.counts == {"its answer is 'reject'": 1, "its answer is 'ignore'": 1}
    assert [label for _, label in read_pairs(path, columns=Columns(label="answer"))] == answers
