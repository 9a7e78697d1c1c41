"""A `text` value, which has no declared format: plain text, HTML, escaped HTML or Markdown.

Only syntax that ordinary news text does not have counts as markup. Text without the characters
that start it skips the parsers, and markdown-it is imported on first use.
"""

import re

from newsbayes.io.documents.html import find_read_only_ranges, parse_escaped_html, parse_html
from newsbayes.io.documents.spans import (
    Prose,
    Span,
    SpanKind,
    hide_ranges,
    mask_spans,
    resolve_overlaps,
)
from newsbayes.io.documents.templates import EMOJI_CODE, find_template_spans

# The target must resemble a path or a URL, because `[记者]: 你好` is a line of an interview.
_REFERENCE_DEFINITION = re.compile(
    r"""^[ ]{0,3} \[([^\[\]\n^]++)\]: [ \t]*+ <?(?=[!-~]*?/|\S*?\.[a-z])\S++
        (?:[ \t]++["'(][^\n]*["')])? (?=[ \t\r]*+$)""",
    re.VERBOSE | re.MULTILINE,
)
# An excerpt may lack the definition. The label must be ASCII, because `![笑][哭]` is two emoticons.
_IMAGE_REFERENCE = re.compile(r"!\[[^\[\]\n]*+\]\[([\w .-]++)\]", re.ASCII)


def find_markup(text: str, any_attribute: bool = False) -> list[Span]:
    """Return the sorted, disjoint spans that classification and keywords must not see.

    These are HTML, Markdown images and link targets. `any_attribute` is as in `parse_html`.
    """
    if "]" in text and (links := _find_markdown(text, with_code=False)):
        remainder = hide_ranges(text, (span[:2] for span in links))
        return resolve_overlaps(links + _find_html(remainder, False, any_attribute))
    return _find_html(text, False, any_attribute) if "<" in text or "&" in text else []


def extract_prose(text: str) -> Prose:
    """Return the prose of `text` for proofreading, with markup, code and formulas masked."""
    # Only a Markdown document has front matter or links to its own headings.
    if text.startswith(("---\n", "---\r", "+++\n", "+++\r")) or ("]" in text and "](#" in text):
        from newsbayes.io.documents.markdown import parse_markdown

        return parse_markdown(text)
    spans: list[Span] = []
    remainder = text
    if "`" in text or "]" in text or "$" in text:
        spans = _find_markdown(text, with_code=True)
        remainder = hide_ranges(text, (span[:2] for span in spans))
    if "<" in text or "&" in text:
        spans += _find_html(remainder, True, False)
    if _may_have_template(text):
        spans += find_template_spans(remainder)
    if not spans:
        return Prose(text)
    return Prose(mask_spans(text, spans), find_read_only_ranges(remainder))


def _may_have_template(text: str) -> bool:
    """Return whether `text` needs `find_template_spans`. One-character searches are the fastest."""
    return (
        "{" in text
        or "]" in text
        or "\\" in text
        or ("<" in text and ("<%" in text or "<?" in text))
        or ("(" in text and "%" in text and "%(" in text)
        or (":" in text and EMOJI_CODE.search(text) is not None)
    )


def _find_markdown(text: str, with_code: bool) -> list[Span]:
    """Return the spans of images, link syntax and, if `with_code`, of code and math."""
    definitions = list(_REFERENCE_DEFINITION.finditer(text)) if "]:" in text else []
    labels = [match[1] for match in definitions] + _IMAGE_REFERENCE.findall(text)
    if not (labels or "](" in text or (with_code and ("`" in text or "$$" in text))):
        return []
    from newsbayes.io.documents.markdown import find_inline_spans

    spans = find_inline_spans(text, "links and code" if with_code else "links", labels)
    return spans + [Span(*match.span(), SpanKind.BREAK) for match in definitions]


def _find_html(text: str, verbatim: bool, any_attribute: bool) -> list[Span]:
    """Parse `text` as HTML, or as escaped HTML if it has no tag. Next to tags, `&lt;` is text."""
    spans = parse_html(text, verbatim=verbatim, any_attribute=any_attribute)
    if "&" in text and all(text[span.start] != "<" for span in spans):
        return parse_escaped_html(text, verbatim=verbatim) or spans
    return spans
