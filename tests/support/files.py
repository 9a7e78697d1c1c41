"""Sample files in each input format, and shortcuts that read them."""

import csv
import io
import json
import re
import zipfile

import xlsxwriter

from newsbayes.io.rows import Corpus
from newsbayes.training.corpus import read_examples

ROWS = [
    ("体育", '"女排"夺冠, 球迷; 欢呼'),
    ("财经", "央行宣布降息，股市大涨"),
    ("体育", "国足获胜"),
] * 2


EXPECTED = [(text, label) for label, text in ROWS]


def format_csv(header, separator=","):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([header, *ROWS])
    return file.getvalue()


def format_lines(pattern):
    return "".join(pattern.format(label, text) + "\n" for label, text in ROWS)


OBJECTS = [{"Label": label, "content": text} for label, text in ROWS]


FILES = {
    "comma.csv": format_csv(["label", "text"]),
    "semicolon.csv": "sep=;\n" + format_csv([" Category", "TEXT "], ";"),
    "titled.csv": "新闻导出,\n,\n\n" + format_csv(["类别", "正文"]).replace("\r\n", "\r\n\r\n"),
    "pipe.txt": format_csv(["类别", "内容"], "|"),
    "quoted.tsv": format_csv(["label", "text"], "\t"),
    "unquoted.tsv": "label\ttext\n" + format_lines("{}\t{}"),
    "spaced.csv": "label, text\n" + re.sub("(体育|财经),", r"\1, ", format_csv([])),
    "joined.csv": format_csv(["label", "text"]).replace("财经", "label,text\r\n财经"),
    "cnews.txt": format_lines("{}\t{}"),
    "all-quoted.tsv": "\n".join(f'"{a}"\t"{b.replace(chr(34), 2 * chr(34))}"' for a, b in ROWS),
    "label-last.txt": format_lines("{1}\t{0}"),
    "sogou.txt": format_lines("{}\t\thttp://example.com/a\t{}"),
    "fasttext.txt": format_lines("__label__{} {}"),
    "lines.jsonl": "\n\n".join(json.dumps(item, ensure_ascii=False) for item in OBJECTS),
    "array.json": json.dumps(OBJECTS, indent=1),
}


def read_pairs(path, **options):
    return [example[:2] for example in read_examples(Corpus([path], **options))]


def read_texts(path, **options):
    """Return the texts that `--input` would process."""
    return [
        row.document.joined.strip() for row in Corpus([], **options).read_rows(path, keep_all=True)
    ]


def read_labels(path, *arguments, **options):
    return [example.label for example in read_examples(Corpus([path]), *arguments, **options)]


def create_workbook(path, rows, prepare_sheet=lambda workbook, sheet: None):
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        prepare_sheet(workbook, sheet)
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return path


def rewrite_parts(path, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, change(content))
    return path
