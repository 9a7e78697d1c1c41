"""Reading delimited text: quoting, headers and column names."""

import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from newsbayes import InputError
from newsbayes.io.columns import Columns
from newsbayes.io.rows import Corpus
from newsbayes.training.corpus import read_examples

from support.files import (
    EXPECTED,
    FILES,
    ROWS,
    create_workbook,
    format_csv,
    format_lines,
    read_pairs,
    read_texts,
)

CELLS = st.text('ab,;"\n 1球，', min_size=1).filter(str.strip)


@given(
    st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1), st.sampled_from(",;|\t"), st.booleans()
)
def test_valid_csv_round_trips(tmp_path_factory, rows, separator, quote_all):
    path = tmp_path_factory.getbasetemp() / "valid.csv"
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
        csv.writer(file, delimiter=separator, quoting=quoting).writerows(
            [("label", "text", "note"), *rows]
        )
    assert [tuple(row.cells.values()) for row in Corpus([path]).iter_rows()] == rows


def test_quoted_cell_may_contain_row_like_lines(write_file):
    path = write_file("d.csv", 'label,text\n1,"理由,如下:\n1,好吃\n2,便宜"\n0,难吃\n')
    assert read_pairs(path) == [("理由,如下:\n1,好吃\n2,便宜", "1"), ("难吃", "0")]


@pytest.mark.parametrize("header", ["label\ttext\n", ""])
@pytest.mark.parametrize("last", ['屏幕 6.7"', '屏幕 6.7" 很大', "没有引号"])
def test_unmatched_quote_does_not_join_tsv_rows(write_file, header, last):
    rows = ['"新机今天发布', "央行宣布降息", "女排夺冠", last]
    path = write_file(
        "d.tsv", header + "".join(f"{'ab'[n % 2]}\t{t}\n" for n, t in enumerate(rows))
    )
    assert read_texts(path) == rows


def test_quoted_tsv_cell_may_span_lines(write_file):
    path = write_file("d.tsv", 'label\ttext\na\t"一段\n\t二段"\nb\t三\n')
    assert read_texts(path) == ["一段\n\t二段", "三"]


@pytest.mark.parametrize("delimiter", ",\t")
def test_find_header_above_long_cells(write_file, delimiter):
    article = "一段。\n" * 149 + "完"
    assert (
        read_texts(write_file("piped", f"id{delimiter}text\n" + f'1{delimiter}"{article}"\n' * 3))
        == [article] * 3
    )


def test_single_tsv_column_may_contain_commas(write_file):
    assert read_texts(write_file("d.tsv", "text\none, two\n")) == ["one, two"]


def test_unnamed_cells_stay_separate_from_text(write_file):
    rows = list(Corpus([write_file("d.csv", "title,content,\n女排,获胜。,体育\n")]).iter_rows())
    assert (rows[0].document, rows[0].cells["column_3"]) == (("获胜。", "女排"), "体育")
    with pytest.raises(InputError, match=r"e\.csv:3: not 2 cells"):
        read_texts(write_file("e.csv", "id,text\n1,one\n2,two, and more\n"))
    with pytest.raises(InputError, match=r"e\.csv:3: not 2 cells"):
        read_texts(write_file("e.csv", "id,text\n1,one\nand more\n"))


@pytest.mark.parametrize("index", range(4))
@pytest.mark.parametrize(
    "line",
    ["正文", "Good price, content, and delivery", "title, body, and all", "价格，内容，物流"],
)
def test_plain_line_is_not_mistaken_for_header(write_file, line, index):
    rows = ["女排夺冠", "Fast, cheap", "央行降息，股市大涨"]
    rows.insert(index, line)
    assert read_texts(write_file("lines.txt", "\n".join(rows))) == rows


def test_equal_comma_counts_do_not_imply_table(write_file):
    rows = ["Good price, content, and delivery", "Fast, cheap, and valid_bytes"]
    assert read_texts(write_file("lines.txt", "\n".join(rows))) == rows


def test_class_name_is_not_mistaken_for_csv_header(write_file):
    with pytest.raises(InputError, match="add a header"):
        read_texts(write_file("d.csv", "review,Too long\nnews,Rates fall\nreview,A fine film\n"))


@pytest.mark.parametrize("name", ["d.txt", "d.tsv"])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "labels", ["内容 体育 内容 体育", "review a a b b a b a", "a 标题 b", "内容 体育 财经"]
)
def test_class_may_have_column_name(write_file, labels, order, name):
    rows = [(f"今天的第{n}条新闻讲了什么", label) for n, label in enumerate(labels.split())]
    assert (
        read_pairs(write_file(name, "".join("\t".join(row[::order]) + "\n" for row in rows)))
        == rows
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("one.csv", "text\n女排夺冠\n央行降息\n\n"),
        ("one.csv", "导出\n\n正文\n女排夺冠\n央行降息\n"),
        ("ids.txt", "id,text\n1,女排夺冠\n2,央行降息\n"),
        ("ids.tsv", "编号\t正文\n1000001\t女排夺冠\n1000002\t央行降息\n"),
        ("ids.txt", "id\ttext\n1\t女排夺冠\n2\t央行降息\n"),
        ("ids.csv", "导出,\nid,text\n1,女排夺冠\n,\n2,央行降息\n"),
        ("links.tsv", "text\turl\n女排夺冠\thttp://a.example/1\n央行降息\thttp://a.example/2\n"),
        ("titles.csv", "标题,链接\n女排夺冠,http://a.example/1\n央行降息,http://a.example/2\n"),
    ],
)
def test_find_header_with_one_known_name(write_file, name, content):
    assert read_texts(write_file(name, content)) == ["女排夺冠", "央行降息"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.csv", "标题,文章内容,类别\n女排,,体育\n降息,央行今天宣布降息,财经\n"),
        ("d.jsonl", '{"title":"降息","文章内容":"央行今天宣布降息","label":"财经"}'),
    ],
)
def test_reject_title_if_unknown_column_is_longer(write_file, name, content):
    with pytest.raises(InputError, match=r"文章内容.*--text-column"):
        read_pairs(write_file(name, content))
    examples = read_pairs(write_file(name, content), columns=Columns(text="文章内容"))
    assert examples[-1] == ("降息\n央行今天宣布降息", "财经")


def test_user_label_column_precedes_predicted_label(write_file):
    content = "类别,正文,label,confidence,model\n体育,女排夺冠,财经,0.9,news\n"
    assert read_pairs(write_file("d.csv", content)) == [("女排夺冠", "体育")]
    path = write_file("e.csv", "类别,正文,label\n体育,女排夺冠,财经\n")
    with pytest.raises(InputError, match=r"both 'label' and '类别'.*--label-column"):
        read_pairs(path)
    assert read_pairs(path, columns=Columns(label="类别")) == [("女排夺冠", "体育")]
    assert read_texts(path) == ["女排夺冠"]


@pytest.mark.parametrize("name", ["d.csv", "d.tsv", "d.jsonl", "d.xlsx"])
def test_error_names_missing_column(write_file, name):
    content = (
        format_lines('{{"label": "{}", "text": "一"}}') if name == "d.jsonl" else FILES["comma.csv"]
    )
    path = write_file(name, format_csv(["label", "text"], "\t") if name == "d.tsv" else content)
    if name == "d.xlsx":
        create_workbook(path, [["label", "text"], *ROWS])
    with pytest.raises(InputError, match=r"no column 'story'.*'label', 'text'"):
        read_pairs(path, columns=Columns(text="story"))


@pytest.mark.parametrize("separator", ",\t")
def test_unknown_columns_are_listed_and_selectable(tmp_path, separator):
    path = tmp_path / "data.txt.csv"
    path.write_text(format_csv(["kind", "story"], separator), "utf-8")
    with pytest.raises(InputError, match=r"'kind', 'story'.*--text-column and --label-column"):
        read_pairs(path)
    assert read_pairs(path, columns=Columns(text="Story", label="kind")) == EXPECTED


def test_location_has_line_and_row_after_multiline_cell(write_file):
    path = write_file("d.csv", 'label,text\na,"一\n二"\n\nb,三\n')
    locations = [
        example.location.removeprefix(str(path)) for example in read_examples(Corpus([path]))
    ]
    assert locations == [":2", ":5 (row 4)"]


def test_repeated_column_names_stay_distinct(write_file):
    [row] = Corpus([write_file("d.csv", "text,a_4,a,a\n一,1,2,3\n")]).iter_rows()
    assert list(row.cells.values()) == ["一", "1", "2", "3"]
