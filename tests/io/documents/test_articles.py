"""Reading, proofreading and writing back Markdown, HTML and Word articles."""

import io
import zipfile
from functools import cache
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from newsbayes import InputError, SpellChecker
from newsbayes.io.documents.articles import read_article
from newsbayes.io.documents.edits import compute_edits
from newsbayes.spelling.proofreading import proofread_article

# In a template, ¤ is prose that must be corrected, and § is the same error where it must stay.
ENGLISH = ("we recieve it", "we receive it")
CHINESE = ("我们因该提高工作效率", "我们应该提高工作效率")
NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)
STYLES = (
    '<w:style w:styleId="Raw"><w:rPr><w:noProof/></w:rPr></w:style>'
    '<w:style w:styleId="Listing"><w:basedOn w:val="Raw"/></w:style>'
    '<w:style w:styleId="a1"><w:name w:val="Source Code"/></w:style>'
    '<w:style w:styleId="a2"><w:rPr><w:rFonts w:ascii="Menlo"/></w:rPr></w:style>'
    '<w:style w:styleId="Cycle"><w:basedOn w:val="Cycle"/></w:style>'
)


def build_run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def build_paragraph(*children):
    return f"<w:p>{''.join(children)}</w:p>"


def build_field(instruction, result):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{result}{end}"


def build_text_box(text, fallback_text):
    choice, fallback = (
        f"<w:txbxContent>{build_paragraph(build_run(content))}</w:txbxContent>"
        for content in (text, fallback_text)
    )
    return build_paragraph(
        f"<w:r><mc:AlternateContent><mc:Choice><w:drawing>{choice}</w:drawing></mc:Choice>"
        f"<mc:Fallback><w:pict>{fallback}</w:pict></mc:Fallback></mc:AlternateContent></w:r>"
    )


def build_docx(body, kinds=("document.main",), styles=STYLES):
    """Return a package in which each part of `kinds` has the content `body`."""
    parts = dict.fromkeys(kinds, body) | {"styles": styles}
    prefix = "application/vnd.openxmlformats-officedocument.wordprocessingml"
    overrides = "".join(
        f'<Override PartName="/word/{kind}.xml" ContentType="{prefix}.{kind}+xml"/>'
        for kind in parts
    )
    declaration = "<?xml version='1.0' encoding='UTF-8' standalone='yes'?>\n"
    entries = {"[Content_Types].xml": f"<Types>{overrides}</Types>", "word/media/a.png": "image"}
    for kind, content in parts.items():
        content = content.replace("<w:rPr></w:rPr>", "")
        entries[f"word/{kind}.xml"] = f"{declaration}<w:root {NAMESPACES}>{content}</w:root>"
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as package:
        for name, content in entries.items():
            package.writestr(zipfile.ZipInfo(name), content)
    return output.getvalue()


TEMPLATES = {
    ".txt": ["<script> ¤", "<!-- ¤ -->", "`¤`", "<code>¤</code>", "![¤](a)", "{{ § }} ¤"],
    ".md": [
        "# ¤ {#recieve}",
        "¤\n===",
        "> - ¤\n>   ¤ `§`",
        "1. **¤**, _¤_, ~~§~~",
        "| ¤ | `§ \\| §` |\n| - | - |\n| ¤ \\| a | ¤ |",
        '[¤](<a)b §> "§") ![§](a.png) [¤][teh]\n\n[teh]: a "§"',
        "[¤](§.md)",
        "¤[^recieve]\n\n[^recieve]: ¤",
        "```\n§\n\n§\n```",
        "a\n\n    §",
        "$$\n§\n\n§\n$$",
        "¤\n$$\n§\n\n§\n$$",
        "$ § + 1 $, ¤",
        "¤ $§$, \\(§\\), $5 ¤ $6",
        "\\begin{equation}\n§\n\\end{equation}",
        "¤ :thumbsup: :recieve: [[§]]",
        '{{< figure src="§"\n  caption="x" >}} ¤ {% include § %}',
        "{{< highlight go >}}\n\n§\n\n{{< /highlight >}}",
        '<div title="§ *a* b">\n¤ <code>§</code>\n</div>',
        "<!-- §\n\n§ -->",
        "`<!--` ¤ `-->`",
        "<Code Geass> ¤",
        "¤ \\cite{§} \\citep[p. 1]{§}",
        '<span lang="de">§</span>, ¤',
    ],
    ".html": [
        '<p title="§ > a">¤</p>',
        '<a href="§">¤</a><br>',
        "<script>'<p>§</p>'</script><style>/* § */</style>",
        "<!-- § -->",
        "<pre><b>§</b></pre>",
        "<p>¤<sup>a</sup>, <s>§</s></p>",
        "<p>caf&eacute; &lt;b&gt; `¤`</p>",
        "<table><tr><td>¤<td>¤</table>",
        "<p><Style> ¤</p>",
        "<p>{% if § %}¤{% endif %} <%= § %> <?php $a->b(§) ?> ${§}</p>",
        '<div lang="fr"><p>§<p lang="en-GB">¤<p>§</div><p lang="zh-CN">¤</p>',
        '<ul><li class="a notranslate">§<li>¤<li TRANSLATE="No">§</ul>',
        '<p><img lang="fr"><a hreflang="fr">¤</a></p>',
    ],
    ".docx": [
        build_paragraph(build_run(escape("<script> `¤` <!--"))),
        *(
            build_paragraph(build_run("¤, "), build_run("§", properties))
            for properties in (
                *("<w:noProof/>", "<w:strike/>", "<w:dstrike/>", "<w:vanish/>"),
                *('<w:vertAlign w:val="superscript"/>', '<w:rStyle w:val="Listing"/>'),
                *('<w:rStyle w:val="a1"/>', '<w:rStyle w:val="a2"/>'),
                *('<w:rFonts w:ascii="Courier New"/>', '<w:lang w:val="fr-FR"/>'),
            )
        ),
        build_paragraph(build_run("¤", '<w:rStyle w:val="Raw"/><w:noProof w:val="0"/>')),
        build_paragraph(build_run("¤", '<w:rStyle w:val="Cycle"/>')),
        build_paragraph(build_run("¤", '<w:rFonts w:ascii="宋体"/><w:lang w:val="zh-CN"/>')),
        build_paragraph(build_run("¤", '<w:rStyle w:val="a2"/><w:rFonts w:ascii="Arial"/>')),
        build_paragraph('<w:pPr><w:pStyle w:val="a1"/></w:pPr>', build_run("§")),
        build_paragraph(build_run("¤ {{ "), build_run("§ }}")),
        *(
            f'<w:sdt><w:sdtPr><w:lock w:val="{lock}"/></w:sdtPr>'
            f"{build_paragraph(build_run(text))}</w:sdt>"
            for lock, text in (("sdtContentLocked", "§"), ("unlocked", "¤"))
        ),
        build_paragraph('<w:pPr><w:pStyle w:val="Raw"/></w:pPr>', build_run("§")),
        build_paragraph(build_run("¤"), '<w:r><w:footnoteReference w:id="1"/></w:r>'),
        build_paragraph(f'<w:hyperlink w:anchor="§">{build_run("¤")}</w:hyperlink>'),
        build_paragraph(build_field('HYPERLINK "§"', build_run("¤"))),
        build_paragraph(build_field("REF a", build_run("§"))),
        build_paragraph(f'<w:fldSimple w:instr="TITLE">{build_run("§")}</w:fldSimple>'),
        build_paragraph('<w:r><w:fldChar w:fldCharType="begin"/></w:r>', build_run("¤")),
        build_paragraph(
            f"<w:ins>{build_run('¤')}</w:ins><w:del><w:r><w:delText>§</w:delText></w:r></w:del>",
            f"<w:moveFrom>{build_run('§')}</w:moveFrom>",
        ),
        build_paragraph("<m:oMath><m:r><m:t>§</m:t></m:r></m:oMath>"),
        f"<w:sdt><w:sdtPr><w:dataBinding/></w:sdtPr>{build_paragraph(build_run('§'))}</w:sdt>",
        f"<w:tbl><w:tr><w:tc>{build_paragraph(build_run('¤'))}</w:tc></w:tr></w:tbl>",
        build_text_box("¤", "¤"),
        build_text_box("¤", "¤."),
    ],
}
# These affect the rest of a document, so they are not combined with other templates.
WHOLE_DOCUMENTS = [
    (".md", "---\n# draft\nslug: §\n---\n\n¤"),
    (".md", '+++\ntitle = "§"\n+++\n¤'),
    (".md", "[¤](#we-recieve-it) [a](#我们因该提高工作效率)\n\n## §\n\n## ¤ 2b"),
    (".md", "\n---\nslug: §\n...\n¤"),
    (".md", '{\n  "slug": "§"\n}\n\n¤'),
    (".md", "---\n\n¤\n\n---\n"),
    (".html", '<p lang="fr">§</p><p class="a notranslate">§</p><a href="x>¤</a>'),
    (".md", "[§] [§][]\n\n[§]: a"),
    *((".md", f"{opening}\n\n¤ `§`") for opening in ("```", "~~~ a", "<!--", "<script>", "$$")),
    *((".html", f"{opening} ¤<p>¤") for opening in ("<!--", "<style>", "<code>", "<a href='x")),
]


def build_file(suffix, template, prose, verbatim):
    text = template.replace("¤", prose).replace("§", verbatim)
    return build_docx(text) if suffix == ".docx" else text.encode()


@cache
def load_rule_checker(wrong, right):
    return SpellChecker(rules={wrong: right})


@pytest.fixture(scope="module")
def checker():
    return SpellChecker()


@pytest.fixture(scope="module")
def parse_content(tmp_path_factory):
    directory = tmp_path_factory.mktemp("articles")

    def write_and_read(suffix, content):
        (directory / f"a{suffix}").write_bytes(content)
        return read_article(directory / f"a{suffix}")

    return write_and_read


@pytest.mark.parametrize("spellings", [ENGLISH, CHINESE], ids=["english", "chinese"])
@pytest.mark.parametrize(
    ("suffix", "template"),
    [(suffix, template) for suffix in TEMPLATES for template in TEMPLATES[suffix]]
    + WHOLE_DOCUMENTS,
)
def test_only_prose_is_corrected(checker, parse_content, suffix, template, spellings):
    wrong, right = spellings
    article = parse_content(suffix, build_file(suffix, template, wrong, wrong))
    corrected = proofread_article(checker, article).build_corrected_file()
    assert corrected == build_file(suffix, template, right, wrong)


@st.composite
def generate_template(draw):
    suffix = draw(st.sampled_from([".md", ".html", ".docx"]))
    blocks = draw(st.lists(st.sampled_from(TEMPLATES[suffix]), min_size=1, max_size=8))
    line_end = draw(st.sampled_from(["\n", "\r\n", "\r"]))
    return suffix, "\n\n".join(blocks).replace("\n", "" if suffix == ".docx" else line_end)


@pytest.mark.slow
@given(generate_template(), st.sampled_from([ENGLISH, CHINESE]))
def test_generated_documents_change_only_in_their_prose(parse_content, generated, spellings):
    (suffix, template), (wrong, right) = generated, spellings
    article = parse_content(suffix, build_file(suffix, template, wrong, wrong))
    checker = load_rule_checker(wrong, right)
    corrected = proofread_article(checker, article, threshold=1).build_corrected_file()
    assert corrected == build_file(suffix, template, right, wrong)


@given(generate_template())
def test_no_applied_edit_returns_the_same_content(checker, parse_content, generated):
    suffix, template = generated
    content = build_file(suffix, template, ENGLISH[0], CHINESE[0])
    result = proofread_article(checker, parse_content(suffix, content), threshold=1)
    assert result.build_corrected_file() == content


FRAGMENTS = [*"<>[]()*_`$|#\\&\"'\n\r\t -!{}:", "<b>", "</b>", "<!--", "-->", "```", "&amp;", "甲"]


@given(st.sampled_from([".md", ".html"]), st.lists(st.sampled_from(FRAGMENTS), max_size=30))
def test_an_edit_to_malformed_markup_changes_one_character(parse_content, suffix, fragments):
    source = "正文内容" + "".join(fragments)
    article = parse_content(suffix, source.encode())
    assert len(article.prose.text) == len(source)
    for offset in (index for index, char in enumerate(article.prose.text) if char == "甲"):
        edits = list(compute_edits(article.prose.text, offset, offset + 1, "乙"))
        assert article.apply_edits(edits).decode() == f"{source[:offset]}乙{source[offset + 1 :]}"


@pytest.mark.parametrize(
    "runs",
    [
        [("This was shown by the study", ""), ("a", '<w:vertAlign w:val="superscript"/>')],
        [("Revenue", ""), ("b", '<w:vertAlign w:val="superscript"/>'), (" rose by a lot.", "")],
        [("Please read ", ""), ("the ", "<w:strike/>"), ("the report now.", "")],
        [("法国总统说：“", ""), ("Le gouvernement est avec vous.", "<w:noProof/>"), ("”", "")],
    ],
)
def test_excluded_runs_do_not_affect_adjacent_words(checker, parse_content, runs):
    content = build_docx(build_paragraph(*(build_run(*run) for run in runs)))
    assert proofread_article(checker, parse_content(".docx", content)).corrections == []


def test_every_part_is_corrected_and_a_text_box_is_reported_once(checker, parse_content):
    kinds = ("document.main", "footnotes", "endnotes", "header", "footer")
    original, expected = (build_docx(build_text_box(text, text), kinds) for text in CHINESE)
    result = proofread_article(checker, parse_content(".docx", original))
    locations = [located.location for located in result.corrections]
    assert locations == ["paragraph 2", *(f"{kind}, paragraph 2" for kind in kinds[1:])]
    assert result.build_corrected_file() == result.build_corrected_file() == expected


def test_default_language_protects_only_latin_text(checker, parse_content):
    language = '<w:rPr><w:lang w:val="de-DE"/></w:rPr>'
    styles = f"<w:docDefaults><w:rPrDefault>{language}</w:rPrDefault></w:docDefaults>"
    body = build_paragraph(build_run(f"{CHINESE[0]}。{ENGLISH[0]}"))
    body += build_paragraph(build_run(ENGLISH[0], '<w:lang w:val="en-US"/>'))
    result = proofread_article(checker, parse_content(".docx", build_docx(body, styles=styles)))
    assert [located.correction.applied for located in result.corrections] == [True, False, True]


def build_link(text):
    return f"<w:hyperlink>{build_run(text)}</w:hyperlink>"


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        (".html", '<nav><a href="/a">新闻</a><a href="/b">新闻中心</a></nav>'),
        (".html", "<nav><span>新闻</span><span>新闻中心</span></nav>"),
        (".html", '这是我们的<a href="a.html">的</a>目标。'),
        (".md", "这是我们的**的**目标。"),
        (".md", "这是我们的[的](a.html)目标。"),
        (".docx", build_paragraph(build_link("新闻"), build_link("新闻中心"))),
        (".docx", build_paragraph(build_run("这是我们的"), build_link("的"), build_run("目标。"))),
    ],
)
def test_a_deletion_at_the_edge_of_an_element_is_a_query(checker, parse_content, suffix, source):
    result = proofread_article(checker, parse_content(suffix, build_file(suffix, source, "", "")))
    assert [located.correction.applied for located in result.corrections] == [False]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("**这是我们的的目标**。", "**这是我们的目标**。"),
        ("有关负责人示[表](a)，问题已经解决。", "有关负责人表[示](a)，问题已经解决。"),
        ("有关负责人[示](a)表，问题已经解决。", "有关负责人[表](a)示，问题已经解决。"),
    ],
)
def test_an_edit_that_empties_no_element_is_applied(checker, parse_content, source, expected):
    result = proofread_article(checker, parse_content(".md", source.encode()))
    assert result.build_corrected_file().decode() == expected


def test_a_linked_heading_gets_a_query(checker, parse_content):
    source = f"[见下](#{CHINESE[0]})\n\n## {CHINESE[0]}\n"
    [located] = proofread_article(checker, parse_content(".md", source.encode())).corrections
    assert (located.location, located.correction.applied) == ("line 3", False)
    assert checker.check(source).corrected == source


@pytest.mark.parametrize(
    ("suffix", "expected"), [(".txt", "<i>*"), (".md", "\\<i>\\*"), (".html", "&lt;i&gt;*")]
)
def test_a_replacement_does_not_become_markup(parse_content, suffix, expected):
    result = proofread_article(load_rule_checker("xyz", "<i>*"), parse_content(suffix, b"xyz"))
    assert result.build_corrected_file().decode() == expected


def test_a_damaged_image_is_reported_when_writing(checker, parse_content):
    content = build_docx(build_paragraph(build_run(CHINESE[0]))).replace(b"image", b"imagf")
    result = proofread_article(checker, parse_content(".docx", content))
    with pytest.raises(InputError, match=r"not a whole \.docx"):
        result.build_corrected_file()
