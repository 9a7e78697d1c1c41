"""`newsbayes spellcheck` on articles."""

import csv
import json
import zipfile
from functools import cache

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from typer.testing import CliRunner

from newsbayes import InputError
from newsbayes.cli import spelling
from newsbayes.cli.main import app

MISSPELLED, CORRECTED = "我们因该提高工作效率。", "我们应该提高工作效率。"
load_cached_checker = cache(spelling._load_checker)


@pytest.fixture
def spellcheck(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(spelling, "_load_checker", load_cached_checker)

    def run_spellcheck(*arguments):
        arguments = ["spellcheck", *map(str, arguments)]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    return run_spellcheck


def test_findings_are_shown_in_context(spellcheck, tmp_path):
    (tmp_path / "a.txt").write_text(
        f"\x1b[2J标题\n\n{MISSPELLED}\nHe flew to Malysia today.\n", "utf-8"
    )
    title, fix, query, summary = spellcheck("a.txt", "--title", "teh news").splitlines()
    assert title.startswith("title: fix   [teh→the] news")
    assert fix.startswith("line 3: fix   我们[因→应]该提高工作效率。")
    assert query.startswith("line 4: query He flew to [Malysia→Malaysia] today.")
    assert summary.startswith("2 to fix, 1 to query.")


@pytest.mark.parametrize(
    ("encoding", "byte_order_mark", "line_end"),
    [
        ("utf-8", "", "\n"),
        ("utf-8", "\ufeff", "\r\n"),
        ("gb18030", "", "\r\n"),
        ("utf-16-le", "\ufeff", "\r\n"),
        ("utf-16-be", "\ufeff", "\r"),
    ],
)
@pytest.mark.parametrize("arguments", [["a.txt", "-o"], ["--input", "a.txt", "--output"]])
def test_text_file_keeps_encoding_and_line_ends(
    spellcheck, tmp_path, arguments, encoding, byte_order_mark, line_end
):
    def build_content(chinese, english):
        return (byte_order_mark + line_end.join([chinese, "", english, "今天天气很好。"])).encode(
            encoding
        )

    (tmp_path / "a.txt").write_bytes(build_content(MISSPELLED, "on teh mat sat a a cat"))
    spellcheck(*arguments, "fixed.txt")
    assert (tmp_path / "fixed.txt").read_bytes() == build_content(CORRECTED, "on the mat sat a cat")


MARKDOWN = """\
---
title: teh end
---
# {0}

We **{1}** it, _{1}_ it and [{1} it] too, but not `recieve`, ``a ` recieve``,
[{1} it](recieve "recieve it"), ![recieve](a_(b).png), [{1}][teh], [teh] or <ftp:recieve>.

~~~
we recieve it
~~~

    we recieve it

- we {1} it

  ```
  we recieve it
  ```

我们**{2}**该提高工作效率。

[teh]: recieve 'we recieve it'
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "  \n"])
def test_markdown_code_and_link_targets_are_unchanged(spellcheck, tmp_path, line_end):
    def build_content(*spellings):
        return MARKDOWN.format(*spellings).replace("\n", line_end).encode()

    (tmp_path / "a.md").write_bytes(build_content(MISSPELLED, "recieve", "因"))
    spellcheck("a.md", "-o", "fixed.md")
    assert (tmp_path / "fixed.md").read_bytes() == build_content(CORRECTED, "receive", "应")


@pytest.fixture
def word_file(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("我们")
    paragraph.add_run("因").bold = True
    paragraph.add_run("该提高工作效率。")
    paragraph = document.add_paragraph("The gover")
    paragraph.add_run("ment said the").italic = True
    paragraph.add_run(" the news\tis good. ")
    for extra in (
        '<w:hyperlink {} w:anchor="top"><w:r><w:t>We recieve it.</w:t></w:r></w:hyperlink>',
        '<w:del {} w:id="1" w:author="A"><w:r><w:delText>teh</w:delText></w:r></w:del>',
    ):
        paragraph._p.append(parse_xml(extra.format(nsdecls("w"))))
    box = "<w:txbxContent><w:p><w:r><w:t>teh box</w:t></w:r></w:p></w:txbxContent>"
    paragraph._p.append(parse_xml(f"<w:r {nsdecls('w')}><w:pict>{box}</w:pict></w:r>"))
    document.add_table(1, 2).cell(0, 1).text = MISSPELLED
    document.sections[0].header.paragraphs[0].text = "on teh mat"
    document.save(tmp_path / "a.docx")
    return tmp_path / "a.docx"


@pytest.mark.parametrize("arguments", [["a.docx", "-o"], ["--input", "a.docx", "--output"]])
def test_a_word_file_keeps_its_formatting(spellcheck, word_file, arguments):
    stdout = spellcheck(*arguments, "fixed.docx")
    assert "paragraph 2: fix   The [goverment→government]" in stdout
    assert "header, paragraph 1: fix   on [teh→the] mat" in stdout
    fixed = docx.Document("fixed.docx")
    chinese, english = fixed.paragraphs
    assert [(run.text, run.bold) for run in chinese.runs] == [
        ("我们", None),
        ("应", True),
        ("该提高工作效率。", None),
    ]
    assert [(run.text, run.italic) for run in english.runs] == [
        ("The govern", None),
        ("ment said the", True),
        (" news\tis good. ", None),
        ("", None),
    ]
    assert english.hyperlinks[0].text == "We receive it."
    assert ">the box</w:t>" in english._p.xml
    assert ">teh</w:delText>" in english._p.xml
    assert fixed.tables[0].cell(0, 1).text == CORRECTED
    assert fixed.sections[0].header.paragraphs[0].text == "on the mat"
    with zipfile.ZipFile(word_file) as old, zipfile.ZipFile("fixed.docx") as new:
        assert old.namelist() == new.namelist()
        changed = {name for name in old.namelist() if old.read(name) != new.read(name)}
    assert changed == {"word/document.xml", "word/header1.xml"}


def test_house_rules_add_and_drop_characters_in_their_runs(spellcheck, tmp_path):
    document = docx.Document()
    document.add_paragraph("他在").add_run("人大常委").bold = True
    document.save(tmp_path / "a.docx")
    (tmp_path / "rules.csv").write_text("人大常委,全国人大常委会\n", "utf-8")
    assert "house rule" in spellcheck("a.docx", "--rules", tmp_path / "rules.csv", "-o", "b.docx")
    runs = docx.Document("b.docx").paragraphs[0].runs
    assert [run.text for run in runs] == ["他在", "全国人大常委会"]


def test_encoding_applies_to_the_article_and_the_word_lists(spellcheck, tmp_path):
    for name, text in {"a.txt": "café teh mat", "rules.csv": "café,thé", "words": "é\nteh"}.items():
        (tmp_path / name).write_text(text, "cp1252")
    lists = ["--rules", tmp_path / "rules.csv", "--user-words", tmp_path / "words"]
    spellcheck("a.txt", *lists, "--encoding", "cp1252", "-o", "b.txt")
    assert (tmp_path / "b.txt").read_text("cp1252") == "thé teh mat"


def test_html_page_is_written_back(spellcheck, tmp_path):
    page = f'<p title="{MISSPELLED}">{{}}</p>'
    (tmp_path / "a.html").write_text(page.format(MISSPELLED), "utf-8")
    spellcheck("a.html", "-o", "b.html")
    assert (tmp_path / "b.html").read_text("utf-8") == page.format(CORRECTED)


def test_findings_are_written_as_rows(spellcheck, word_file):
    spellcheck("a.docx", "-o", "findings.csv")
    with word_file.with_name("findings.csv").open(encoding="utf-8-sig") as file:
        first = next(csv.DictReader(file))
    assert (first["place"], first["original"], first["suggestion"]) == ("paragraph 1", "因", "应")


def test_texts_and_rows_still_give_json(spellcheck, tmp_path):
    assert json.loads(spellcheck("see teh file a.txt"))["corrected"] == "see the file a.txt"
    titled = json.loads(spellcheck("fine", "--title", "teh end"))
    assert titled["title"]["corrected"] == "the end"
    (tmp_path / "lines.txt").write_text(f"{MISSPELLED}\nteh end\n", "utf-8")
    rows = map(json.loads, spellcheck("--input", "lines.txt").splitlines())
    assert [row["corrected"] for row in rows] == [CORRECTED, "the end"]
    (tmp_path / "rows.csv").write_text("head,text\nteh end,fine\n", "utf-8")
    row = json.loads(spellcheck("--input", "rows.csv", "--title-column", "head"))
    assert row["title"]["corrected"] == "the end"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a.docx", "-o", "a.docx"], "part of the input"),
        (["a.docx", "-o", "b.txt"], "keeps its type"),
        (["a.txt", "-o", "b.docx"], "keeps its type"),
        (["a.txt", "--rules", "rules.txt", "-o", "rules.txt"], "part of the input"),
        (["absent.docx"], "Cannot read absent.docx"),
        (["damaged.docx"], "not a whole .docx"),
        (["."], "is a directory"),
        (["a.txt", "-o", "b.html"], "Name a"),
        (["old.doc"], "Save it as .docx"),
    ],
)
def test_rejected_arguments_change_no_file(spellcheck, word_file, tmp_path, arguments, cause):
    (tmp_path / "a.txt").write_text(MISSPELLED, "utf-8")
    (tmp_path / "rules.txt").write_text("a,b")
    (tmp_path / "damaged.docx").write_bytes(word_file.read_bytes()[:5000])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match=cause):
        spellcheck(*arguments)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
