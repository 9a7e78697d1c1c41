"""Reading .xlsx, .xls and .ods workbooks."""

import datetime
import zipfile

import pytest

from newsbayes import InputError
from newsbayes.io.rows import Corpus
from newsbayes.training.corpus import read_examples

from support.files import create_workbook, read_pairs, read_texts, rewrite_parts
from support.paths import FIXTURES


def test_read_visible_cells_of_workbook(tmp_path):
    def prepare_sheet(workbook, sheet):
        sheet.write_formula("C7", "=NA()", None, "#N/A")
        sheet.write_number("D4", 46143, workbook.add_format({"num_format": 31}))  # 2026年5月1日
        sheet.write_blank("A5000", None, workbook.add_format({"bold": True}))
        workbook.add_worksheet("说明").write("A1", "仅供参考")
        hidden = workbook.add_worksheet("旧")
        hidden.write_column("A1", ["正文", "秘密"])
        hidden.hide()

    rows = [["导出"], [], ["标题", "正文", "类别", "日期"], ["女排", "夺冠\r\n了", 1], []]
    rows += [[None, 2026, 2.0, None, "备注"], [None, "待定"]]
    corpus = Corpus([create_workbook(tmp_path / "d.xlsx", rows, prepare_sheet)])
    assert [example[:2] for example in read_examples(corpus)] == [
        ("女排\n夺冠\r\n了", "1"),
        ("2026", "2"),
    ]
    assert corpus.skipped.counts == dict.fromkeys(
        ["above the header", "empty", "no label", "a sheet with no text column", "a hidden sheet"],
        1,
    )
    cells = [row.cells for row in corpus.read_rows(corpus.paths[0], keep_all=True)]
    assert (len(cells), cells[1]["column_5"]) == (3, "备注")
    assert cells[0]["日期"] == datetime.date(2026, 5, 1)


def test_merged_label_applies_to_each_row(tmp_path):
    rows = [["类别", "正文"], ["体育", "一"], [None, "二"], ["财经", "三"], [None, "四"]]
    path = create_workbook(
        tmp_path / "d.xlsx", rows, lambda _, sheet: sheet.merge_range("A2:A3", "")
    )
    assert read_pairs(path) == [("一", "体育"), ("二", "体育"), ("三", "财经")]


def test_read_unusual_workbook_and_reject_corrupt_one(tmp_path):
    def read_edited(old, new):
        path = create_workbook(tmp_path / "d.xlsx", [["text"], ["女排夺冠"]])
        return read_texts(rewrite_parts(path, lambda part: part.replace(old, new)))

    strict = b"http://purl.oclc.org/ooxml/spreadsheetml/main"
    assert read_edited(b"http://schemas.openxmlformats.org/spreadsheetml/2006/main", strict) == [
        "女排夺冠"
    ]
    assert read_edited(b'<fill><patternFill patternType="none"/></fill>', b"<fill/>") == [
        "女排夺冠"
    ]
    for old, new in [(b"</sheetData>", b"<"), (b"<v>1</v>", b"<v>9</v>"), (b"<sheet ", b"<x ")]:
        with pytest.raises(InputError, match="Save it"):
            read_edited(old, new)


def test_read_ods_with_merged_label(tmp_path):
    def format_cell(text, attributes=""):
        kind = 'office:value-type="string"'
        return f"<table:table-cell {kind} {attributes}><text:p>{text}</text:p></table:table-cell>"

    margin = '<table:table-cell table:number-columns-repeated="2"/>'
    rows = [
        format_cell("类别") + format_cell("正文"),
        format_cell("体育", 'table:number-rows-spanned="2"') + format_cell("一"),
        "<table:covered-table-cell/>" + format_cell("二"),
        "<table:table-cell/>" + format_cell("三"),
    ]
    body = f'<table:table-row table:number-rows-repeated="2">{margin}</table:table-row>'
    body += "".join(f"<table:table-row>{margin}{row}</table:table-row>" for row in rows)
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(tmp_path / "d.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml", f'<table:table {namespaces} table:name="a">{body}</table:table>'
        )
    assert read_pairs(tmp_path / "d.ods") == [("一", "体育"), ("二", "体育")]


def test_read_xls_with_title_merged_label_and_hidden_sheet():
    path = FIXTURES / "excel-97.xls"
    assert read_pairs(path) == [("女排夺冠", "体育"), ("国足获胜", "体育"), ("央行降息", "2026")]
