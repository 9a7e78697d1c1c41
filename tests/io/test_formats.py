"""Format detection, directories, JSON, and files that are rejected."""

import gzip
import json

import pytest

from newsbayes import InputError
from newsbayes.io.rows import Corpus
from newsbayes.training.corpus import read_examples

from support.files import FILES, read_pairs, read_texts


def test_read_file_per_class(write_file):
    write_file("d/财经.TXT", "央行降息\n", "gbk")
    directory = write_file("d/体育.txt", "女排夺冠\n\n国足获胜\n").parent
    assert read_pairs(directory) == [
        ("女排夺冠", "体育"),
        ("国足获胜", "体育"),
        ("央行降息", "财经"),
    ]
    assert len(read_texts(directory)) == 2  # with no need of labels, a file is a text
    with pytest.raises(InputError, match="has columns"):
        read_pairs(write_file("d/train.txt", FILES["cnews.txt"]).parent)
    with pytest.raises(InputError, match="a directory per class"):
        read_pairs(
            max(write_file(f"articles/{number}.txt", "女排夺冠") for number in range(3)).parent
        )


def test_read_directory_per_class(tmp_path):
    files = {"体育/1.txt": "女排夺冠", "体育/old/2.TXT": "国足获胜", "财经/3.txt": "股市大涨"}
    for name, text in (files | {"财经/photo.jpg": "", "财经/.DS_Store": ""}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode("gbk"))
    corpus = Corpus([tmp_path])
    assert [example[:2] for example in read_examples(corpus)] == [
        (text, name[:2]) for name, text in files.items()
    ]
    assert corpus.skipped.counts == {"not a .txt file": 1}


def test_count_skipped_rows_with_reason_and_line(tmp_path):
    rows = ['{"text":"a"}', '{"text":"b","label":"Sport"}', "{oops", '{"text":null,"label":"x"}']
    (tmp_path / "d.jsonl").write_text("\n".join([*rows, '{"text":"c","label":" sport"}']))
    corpus = Corpus([tmp_path / "d.jsonl"])
    assert [example[:2] for example in read_examples(corpus)] == [("b", "Sport"), ("c", "Sport")]
    assert [line.replace(str(tmp_path), "") for line in corpus.skipped.format_summary()] == [
        "Skipped 1 (no label): /d.jsonl:1",
        "Skipped 1 (not one whole JSON object): /d.jsonl:3",
        "Skipped 1 (no text): /d.jsonl:4",
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cut.jsonl.gz", gzip.compress(FILES["lines.jsonl"].encode())[:-12], "gzip"),
        ("fake.xlsx", b"label,text", "xlsx"),
        ("binary.txt", bytes(range(128, 256)) + b"\xff", "--encoding"),
        ("plain.txt", b"no labels here", "--label-column"),
        ("open.csv", b'label,text\na,"one\nb,two\n', r"csv:2 opens a quote"),
        ("first.csv", b'"a,b\nc,d\n', "header"),
        ("cut.json", b'[{"text": "a"},\n{"te', "not valid JSON"),
        ("deep.jsonl", b'{"text":"a","x":' + b"[" * 900 + b"]" * 900 + b"}", "nested"),
        ("deeper.json", b'[{"text":' + b"[" * 90_000, "nested"),
        ("half.jsonl", rb'{"text":"a","label":"a\ud800"}', "not plain text"),
        ("object.jsonl", b'{"text":"a","label":{"a":1}}', "must be a name"),
        ("long.txt.gz", gzip.compress(b"a" * 30_000_000), "8,000,000 characters"),
        ("long.csv", b"label,text\na," + b"a" * 1_000_001, "1,000,000 characters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_reject_malformed_file(write_file, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read_pairs(write_file(name, content))


@pytest.mark.parametrize(
    ("name", "content", "encoding", "cause"),
    [
        ("d.txt", "体育: 比赛 球队\n".encode(), None, "--seeds"),
        ("d.csv", "类别,正文\n体育,夺冠\n".encode("gbk"), "utf-8", ":1 is not utf-8"),
        ("d.docx", b"PK\3\4", None, "Word document"),
    ],
)
def test_error_names_actual_file_type(tmp_path, name, content, encoding, cause):
    (path := tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        list(read_examples(Corpus([path], encoding=encoding)))


@pytest.mark.parametrize("name", ["feed.txt", "feed", "feed.csv"])
@pytest.mark.parametrize(
    "content",
    [
        '<?xml version="1.0"?>\n<rss>\n<item><title>女排夺冠</title></item>\n</rss>',
        '\ufeff<feed xmlns="http://www.w3.org/2005/Atom"><entry>女排夺冠</entry></feed>',
        "\n<!-- saved from url -->\n<!DOCTYPE html>\n<p>女排夺冠</p>",
        "<HTML>\n<body>女排夺冠</body></HTML>",
        '{"version": "https://jsonfeed.org/version/1.1", "title": "新闻", "items": []}',
    ],
    ids=["rss", "atom", "doctype", "html", "json-feed"],
)
def test_reject_feed_or_html_page(write_file, name, content):
    for read_file in (read_texts, read_pairs):
        with pytest.raises(InputError, match=r"a feed, an HTML page.*CSV or JSON Lines"):
            read_file(write_file(name, content))


def test_html_fragments_are_texts(write_file):
    lines = ["<p>女排夺冠</p>", "<Style> 杂志创刊"]
    assert read_texts(write_file("d.txt", "\n".join(lines))) == lines


def test_json_array_is_streamed(write_file):
    items = [{"text": f"{number}" + "球" * 5000} for number in range(100)]
    content = json.dumps(items, indent=1)
    assert read_texts(write_file("d.json", content)) == [item["text"] for item in items]
    rows = Corpus([write_file("truncated.json", content[:-100])]).iter_rows()
    assert next(rows).cells == items[0]
    with pytest.raises(InputError, match="item 100 is not valid JSON"):
        list(rows)
    with pytest.raises(InputError, match="item 100 is not valid JSON"):
        read_texts(write_file("twice.json", content * 2))


@pytest.mark.parametrize("delimiter", [" ", "\t", ",", ", ", " , ", "，"])
def test_fasttext_label_ends_at_space_or_comma(write_file, delimiter):
    content = f"__label__体育{delimiter}男篮 加时,获胜\n__label__财经{delimiter}央行 降息\n"
    expected = [("男篮 加时,获胜", "体育"), ("央行 降息", "财经")]
    assert read_pairs(write_file("d.txt", content)) == expected
