"""Markup in a `text` value, as each engine sees it."""

import html

import pytest

from newsbayes import KeywordExtractor
from newsbayes.io.documents.mixed import extract_prose
from newsbayes.io.documents.spans import HIDDEN, TRANSPARENT
from newsbayes.text.normalization import align_text, normalize_text, strip_markup

ESCAPED_HTML = html.escape('<p style="text-align:center"><strong>央行宣布降息</strong></p>', False)


@pytest.fixture(scope="module")
def extractor():
    return KeywordExtractor()


@pytest.mark.parametrize(
    "text",
    [
        "<Code Geass> 是动画",
        "<Style> 杂志",
        "<TIME>封面和<Vogue>",
        "<Big Bang>回归",
        "若 a<b 且 c>d",
        "if a<b and c>d",
        "<!-- 未完",
        "if a<b",
        "while t<time",
        "[记者]: 你好![笑][哭]",
        "I </3 you > </> <!> <?>",
        "<li@example.com>",
        "[独家](附名单)[视频](记者 张三)",
        "AT&T 和 S&P500",
    ],
)
def test_text_that_resembles_markup_stays_text(text):
    assert strip_markup(text) == text
    assert strip_markup(f"<p>{text}<b>后</b>文</p>") == f"\n{text}后文\n"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('<img alt="a>b<c" src=x>文', "\n文"),
        ("<!DOCTYPE html><?xml v='1'?><o:p></o:p><BR><Br/>文", "\n" * 6 + "文"),
        ("<SCRIPT>if(a<b)c()</script>文<style>p{}</style>", "\n文\n"),
        ("<Style>杂志<style>p{}</style>文", "<Style>杂志\n文"),
        ("<script src=a.js>文", "\n文"),
        ("<o:p>文", "\n文"),
        ('<a href="x>甲</a><a href="y">乙</a>', "甲乙"),
        ("<video controls>甲</video><td nowrap>乙", "\n甲\n\n乙"),
        ("<![CDATA[<b>甲</b>]]>", "\n甲\n"),
        ("&lt;b&gt;甲&amp;nbsp;乙&lt;/b&gt;&quot;", '甲\xa0乙"'),
        ("<p>&lt;b&gt;是标签</p>", "\n<b>是标签\n"),
        ("&lt;红楼梦&gt;", "<红楼梦>"),
        ("&amp;lt;p&amp;gt;甲&amp;nbsp;乙&amp;lt;/p&amp;gt;", "\n甲\xa0乙\n"),
        ("甲&amp;amp;quot;R&amp;D; &amp;copy", '甲"R&D; &copy'),
        ('甲<img src="a.png" alt="', "甲\n"),
        ('<b>甲</b><p class=a hidden style="color: red; fo', "甲\n"),
        ('甲<img src="a.png" al...', "甲\n"),
        ("甲&lt;img src=&quot;a.p", "甲\n"),
        ("<p>甲</", "\n甲\n"),
        ("甲<stro", "甲\n"),
        ("<a href='x 未完的正文", "\n 未完的正文"),
        ("<ruby>央<rt>yang</rt>行<rp>(</rp><rt><b>hang</b><rp>)</ruby>降息", "央行降息"),
        ("甲<rt>乙", "甲乙"),
        ("甲![图][logo]乙", "甲\n乙"),
        ('![图][图一][甲][1][乙]\n[图一]: a.png "题"\n[1]: /b\n[乙]: /c', "\n甲乙" + "\n" * 6),
        ('[![徽章](a.svg)](b)[央行](https://a.cn/(b) "题")降息', "\n央行降息"),
    ],
)
def test_markup_is_removed(source, expected):
    assert strip_markup(source) == expected
    assert align_text(source).text == normalize_text(source)


def test_version_1_treats_a_bracketed_title_as_a_tag():
    assert normalize_text("<NBA 湖人夺冠>快讯", version=1) == "\n快讯"


def test_offsets_in_escaped_html_point_to_the_source():
    aligned = align_text(ESCAPED_HTML)
    start, end = aligned.to_source_span(aligned.text.index("央"), aligned.text.index("息") + 1)
    assert ESCAPED_HTML[start:end] == "央行宣布降息"


@pytest.mark.parametrize(
    ("text", "label"),
    [("<Style> 杂志：中国女排3比1逆转巴西队夺冠", "体育"), (ESCAPED_HTML, "财经")],
)
def test_classifier_sees_the_prose(news, extractor, text, label):
    assert news.classify(text).label == label
    assert extractor.extract(text)


@pytest.mark.parametrize(
    "text", [ESCAPED_HTML, "央行宣布降息。![](assets/banner.jpg)", "[央行](assets/a.html)宣布降息"]
)
def test_keywords_contain_no_markup(extractor, text):
    words = [keyword.word for keyword in extractor.extract(text)]
    assert "降息" in words
    assert all(word in "央行宣布降息" for word in words)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a `b` c ```\nd\n``` e", "a c e"),
        ("a ` b\nc ` d", "a b c d"),
        ("```\na", "a"),
        ("a <code>b</code> <pre>c", "a c"),
        ("a<sup>b</sup> <del>c</del> <span translate=no>d</span>", "a"),
        ("the caf&eacute;s don&rsquo;t&nbsp;x", "the x"),
        ('a :thumbsup: {{< ref "b" >}} $$c$$ 12:30:45', "a 12:30:45"),
        ("a {usernmae} {0.nmae:>3} %(amout)s ${recieve} \\ref{teh} b", "a b"),
        ("a %(amout).2f b", "a b"),
        ("a <%= recieve %> b", "a b"),
        ("up 5%(about) {a set of words} {集合}", "up 5%(about) {a set of words} {集合}"),
        ("costs $5 or $6 [sic]", "costs $5 or $6 [sic]"),
    ],
)
def test_only_prose_is_proofread(text, expected):
    prose = extract_prose(text).text
    assert len(prose) == len(text)
    assert prose.replace(HIDDEN, " ").replace(TRANSPARENT, "").split() == expected.split()
