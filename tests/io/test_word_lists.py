"""Reading word lists, jieba dictionaries and seed words."""

import pytest

from newsbayes import InputError
from newsbayes.io.sources import read_words
from newsbayes.training.corpus import read_seeds

from support.files import create_workbook


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("星海电池 500 nz\n固态电池 nz\nEdu Trust 20\n储能\n", "星海电池,固态电池,Edu Trust,储能"),
        ("星海电池\t500\n储能 20\n", "星海电池,储能"),
        ('iPhone 15\n"小米 14"\nvitamin c\n"维生素 c"\n', "iPhone 15,小米 14,vitamin c,维生素 c"),
        ("储能\n\n小米 14\n固态电池\n", "储能,小米 14,固态电池"),
        ("名称\t500\n储能\t20\n", "名称,储能"),
        ("内卷化 j\n储能\n", "内卷化,储能"),
        ('"小米 14" 500 nz\n极好 3 z\n', "小米 14,极好"),
    ],
)
def test_read_word_list_or_jieba_dictionary(write_file, content, words):
    assert read_words(write_file("words.txt", content)) == tuple(words.split(","))


def test_reject_workbook_as_word_list(tmp_path):
    create_workbook(path := tmp_path / "words.xlsx", [["央行"]])
    with pytest.raises(InputError, match="Save it as CSV"):
        read_words(path)


def test_read_seeds_with_mixed_punctuation(write_file):
    content = (
        "# 栏目\n体育：比赛、球队，冠军  # 还要加\n\nTech : C# AI\n体育: 比赛, 教练。\ntech\t芯片\n"
    )
    expected = {"体育": ["比赛", "球队", "冠军", "教练"], "Tech": ["C#", "AI", "芯片"]}
    assert read_seeds(write_file("seeds.txt", content, "gbk")) == expected
    assert read_seeds(write_file("seeds.txt", "财经: 股市\n其他：")) == {
        "财经": ["股市"],
        "其他": [],
    }
    for line in ("体育 比赛", "体育", "体育：\n其他:"):
        with pytest.raises(InputError, match=r"seeds\.txt:2"):
            read_seeds(write_file("seeds.txt", f"财经: 股市\n{line}"))


@pytest.mark.parametrize("content", ["小米 14\n华为 60\niPhone 15\n", "维生素 d\n储能\n固态电池\n"])
def test_reject_ambiguous_word_list(write_file, content):
    with pytest.raises(InputError, match=r"words\.txt:1.*double quotes"):
        read_words(write_file("words.txt", content))


def test_word_list_and_seeds_use_named_encoding(write_file):
    path = write_file("words.txt", "Café: Zürich", "cp1252")
    assert read_words(path, "cp1252") == ("Café: Zürich",)
    assert read_seeds(path, "cp1252") == {"Café": ["Zürich"]}


@pytest.mark.parametrize(
    "content",
    [
        "# 公司名单\n星澜科技 # 客户, 北京\n云帆电子＃供应商\n",
        '星澜科技,,\n"云帆电子",\n',
        "星澜科技 500 nz # 客户\n云帆电子\n",
        "词语,备注\n星澜科技,客户\n云帆电子,供应商\n",
        '名单;;\n\n序号;關鍵詞;备注\n1;星澜科技;"客户;\n北京"\n;;\n2;"云帆电子";\n',
        "Word\tCount\r\n星澜科技\t5\r\n云帆电子\t3\r\n",
    ],
)
def test_comments_and_other_columns_are_not_words(write_file, content):
    assert read_words(write_file("words.csv", content)) == ("星澜科技", "云帆电子")


@pytest.mark.parametrize("separator", [",", "，", "、", "; ", "|", "\t", " ", "/", ",,"])
def test_reject_several_words_on_one_line(write_file, separator):
    line = f"星澜科技{separator}云帆电子"
    for content in (f"储能\n{line}", f"储能 5 n\n{line}", f"词语,备注\n{line},客户"):
        with pytest.raises(InputError, match=r"words\.txt:2.*one word per.*double quotes"):
            read_words(write_file("words.txt", content))
    assert read_words(write_file("words.txt", f'"{line}"')) == (line,)


@pytest.mark.parametrize(
    "content", ['"星澜","云帆"', "星澜\txing lan\t100", '词语,备注\n星澜,"客户\n云帆,供应商']
)
def test_reject_table_with_unknown_words(write_file, content):
    with pytest.raises(InputError, match="one word per"):
        read_words(write_file("words.txt", content))


def test_punctuation_in_entries_is_kept(write_file):
    words = ("#", ",", "、", "//", "，也", "C#", "#话题#", "Room #5", "1,000", "TCP/IP", "词语")
    assert read_words(write_file("words.txt", "\n".join(words))) == words
    assert read_words(write_file("words.txt", "吃一堑，长一智 3 i")) == ("吃一堑，长一智",)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("東京の天気は晴れです。ニュース", "shift_jis"), ("Café à Zürich", "cp1252")],
)
def test_unsupported_encoding_error_lists_detected_encodings(write_file, text, encoding):
    with pytest.raises(InputError, match=r"UTF-8, UTF-16, GB18030 and Big5.*--encoding"):
        read_words(write_file("words.txt", f"{text}\n" * 20, encoding))
