"""Decoding files in each supported encoding."""

import gzip

import pytest

from newsbayes import InputError
from newsbayes.io.rows import Corpus
from newsbayes.io.sources import decode_text, read_words

from support.files import EXPECTED, FILES, read_pairs, read_texts


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("name", FILES)
def test_read_every_format_in_every_encoding(tmp_path, name, encoding):
    content = FILES[name].encode(encoding)
    (tmp_path / name).write_bytes(content)
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(content))
    assert read_pairs(tmp_path / name) == read_pairs(tmp_path / f"{name}.gz") == EXPECTED


def test_detect_repetitive_utf8(tmp_path):
    text = "教练，球员，球队，比赛，球队，足球，比赛"
    (tmp_path / "one.txt").write_text(text + "\n", "utf-8")
    assert [document.text for document in Corpus([tmp_path / "one.txt"]).iter_documents()] == [text]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Düsseldorf und Zürich", "cp1252"),
    ],
)
def test_unsupported_encoding_requires_option(write_file, text, encoding):
    path = write_file("d.txt", text, encoding)
    with pytest.raises(InputError, match="--encoding"):
        read_texts(path)
    assert read_texts(path, encoding=encoding) == text.split("\n")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("颱風今晚登陸", "big5"),
        ("plain words", "utf-16-le"),
        ("储能", "gbk"),
        ("颱風今晚登陸臺灣", "gbk"),
        ("café £5 ação", "utf-8"),
        ("Москва", "utf-8"),
    ],
)
def test_detect_encoding_of_short_file(write_file, text, encoding):
    assert read_words(write_file("words.txt", text, encoding)) == (text,)


@pytest.mark.parametrize(("encoding", "named"), [("gbk", "gb18030"), ("utf-8", "utf-8")])
@pytest.mark.parametrize(("count", "end"), [(3, "\n"), (70_000, "\r")])
def test_reject_invalid_byte_with_line_number(write_file, encoding, named, count, end):
    valid_bytes = (f"央行今天宣布降息{end}" * count).encode(encoding)
    assert len(read_texts(write_file("good.txt", valid_bytes))) == count
    with pytest.raises(InputError, match=f"txt:{count + 1} is not {named}"):
        read_texts(write_file("bad.txt", valid_bytes + b"20\xff\n" + valid_bytes), encoding=named)


def test_read_long_cell_in_named_encoding(tmp_path):
    (tmp_path / "big.csv").write_bytes(f'label,text\n體育,"{"球" * 600_000}\n賽"\n'.encode("big5"))
    assert read_pairs(tmp_path / "big.csv", encoding="big5") == [("球" * 600_000 + "\n賽", "體育")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk", "big5"])
def test_decode_text_detects_encoding(encoding):
    text = "颱風今晚登陸，央行宣布降息"
    assert decode_text(text.encode(encoding)) == text


def test_named_encoding_overrides_detection_except_for_chinese_utf8():
    assert decode_text("学校".encode("gbk"), "gbk") == "学校"  # these bytes are valid UTF-8 too
    assert decode_text("学校医院".encode(), "gbk") == "学校医院"


@pytest.mark.parametrize("data", [b"\xff\xff\xff", bytes(range(256)), "Málaga".encode("cp1252")])
def test_decode_text_rejects_other_bytes(data):
    with pytest.raises(InputError, match="--encoding"):
        decode_text(data)


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "big5"])
@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_detect_encoding_after_long_ascii_prefix(write_file, encoding, compress):
    expected = ["plain words " * 1000] * 100 + ["颱風今晚登陸，央行宣布降息"]
    path = write_file("d.txt", compress("\r\n".join(expected).encode(encoding)))
    assert read_texts(path) == [text.strip() for text in expected]


def test_reject_encoding_change_within_file(write_file):
    line = "央行今天宣布降息" * 500 + "\n"
    with pytest.raises(InputError, match=r"d\.txt:101 is not utf-8"):
        read_texts(write_file("d.txt", line.encode() * 100 + line.encode("gbk")))
