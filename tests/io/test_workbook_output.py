"""Writing workbooks: the input's cells are preserved, and result columns are laid out."""

import datetime
import re
import zipfile

import openpyxl
import pytest
from python_calamine import CalamineWorkbook

from newsbayes.io.batches import process_rows
from newsbayes.io.output import write_rows
from newsbayes.io.rows import Corpus

from support.files import create_workbook, rewrite_parts
from support.paths import FIXTURES


def echo_documents(documents):
    return [{"label": document.text, "confidence": 0.25} for document in documents]


def process_file(path, output, processor=echo_documents):
    process_rows(lambda: processor, Corpus([]).read_rows(path, keep_all=True), path, output)
    return openpyxl.load_workbook(output)


def describe_cell(cell):
    return cell.value, cell.number_format, cell.font.b, cell.hyperlink and cell.hyperlink.target


def test_input_workbook_is_preserved(tmp_path):
    def prepare_sheet(workbook, sheet):
        sheet.merge_range("A1:J1", "导出")
        sheet.write("A4", 123, workbook.add_format({"num_format": "000000"}))
        sheet.write("C4", 0.15, workbook.add_format({"num_format": "0%", "bold": True}))
        sheet.write_url("D4", "https://example.com/a", string="原文")
        sheet.write_formula("E4", "=A4*2", None, 246)
        sheet.write_blank("F4", None, workbook.add_format({"bold": True}))
        sheet.write("C6", datetime.date(2026, 5, 1), workbook.add_format({"num_format": 14}))
        sheet.set_column("E:Z", 30)
        workbook.add_worksheet("说明").write("A1", "仅供参考")
        workbook.add_worksheet("it's 二").write_column("A2", ["text", "航母", None, "出海"])

    rows = [[], [], ["id", "text", "备注", "备注", "label"], [None, "降息"], [], [7, "夺冠"]]
    path = create_workbook(tmp_path / "in.xlsx", rows, prepare_sheet)
    before, after = openpyxl.load_workbook(path), process_file(path, tmp_path / "out.xlsx")
    assert after.sheetnames == before.sheetnames
    for sheet in before:
        for cell in (cell for row in sheet for cell in row if cell.value is not None):
            assert describe_cell(after[sheet.title][cell.coordinate]) == describe_cell(cell)
    first, _, last = after
    assert [[cell.value for cell in row] for row in first["F3:G6"]] == [
        ["predicted_label", "confidence"],
        ["降息", 0.25],
        [None, None],
        ["夺冠", 0.25],
    ]
    assert (first["G4"].number_format, first.auto_filter.ref) == ("0.00%", "A3:G6")
    assert (first.column_dimensions["E"].max, first.column_dimensions["F"].width) == (5, 19)
    assert [cell.value for cell in last["C"]] == [None, "confidence", 0.25, 0.25, 0.25]
    cached = openpyxl.load_workbook(tmp_path / "out.xlsx", read_only=True, data_only=True)
    assert list(cached.worksheets[0].values)[3][4:7] == (246, "降息", 0.25)


@pytest.mark.parametrize(
    ("prepare_sheet", "expected"),
    [
        (lambda _, sheet: sheet.autofilter("A1:B2"), "A1:D2"),
        (lambda _, sheet: sheet.add_table("A1:B2"), "C1:D2"),
    ],
)
def test_filter_extends_existing_one_and_avoids_table(tmp_path, prepare_sheet, expected):
    path = create_workbook(tmp_path / "in.xlsx", [["id", "text"], [1, "夺冠"]], prepare_sheet)
    assert process_file(path, tmp_path / "out.xlsx").active.auto_filter.ref == expected
    with zipfile.ZipFile(tmp_path / "out.xlsx") as archive:
        assert archive.read("xl/workbook.xml").count(b"_FilterDatabase") == 1


def test_extend_sheet_without_cell_references(tmp_path):
    path = create_workbook(tmp_path / "in.xlsx", [["id", "text"], [1, "夺冠"]])
    rewrite_parts(path, lambda part: re.sub(rb'(<c|<row) r="\w+"', rb"\1", part))
    assert list(process_file(path, tmp_path / "out.xlsx").active.values)[1] == (
        1,
        "夺冠",
        "夺冠",
        0.25,
    )


def test_appended_text_stays_text(tmp_path):
    text = "=1+1 <b>&\x01 _x0041_ "
    path, output = create_workbook(tmp_path / "in.xlsx", [["text"], ["一"]]), tmp_path / "out.xlsx"
    assert process_file(path, output, lambda _: [{"label": text}]).active["B2"].data_type == "s"
    assert [row.cells for row in Corpus([output]).iter_rows()] == [{"text": "一", "label": text}]


def test_new_workbook_has_sheet_name_widths_formats_and_filter(tmp_path):
    path = FIXTURES / "excel-97.xls"
    sheet = process_file(path, tmp_path / "out.xlsx").active
    assert sheet.title == CalamineWorkbook.from_path(path).sheet_names[0]
    assert (sheet.auto_filter.ref, sheet.freeze_panes) == (sheet.dimensions, "A2")
    confidence = sheet[2][-1]
    assert confidence.number_format == "0.00%"
    assert sheet.column_dimensions[confidence.column_letter].width > len("confidence")


@pytest.mark.parametrize(
    "text", ["😀" * 5 + "球" * 40_000, "😀" * 20_000, "球" * 32_767], ids=["mixed", "emoji", "full"]
)
def test_cell_limit_counts_utf16_units(tmp_path, text, caplog):
    write_rows([{"text": text}], tmp_path / "out.xlsx")
    _, parts = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert "".join(parts) == text
    assert max(len(part.encode("utf-16-le")) for part in parts) <= 2 * 32_767
    assert ("more text than" in caplog.text) == (len(parts) > 1) == ("😀" in text)
