"""Markdown, parsed by markdown-it with tables, footnotes, front matter and math.

markdown-it reports the lines of a block but no offsets inside it, so its inline rules are wrapped
to record the range that each one consumes.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import Any, Literal
from urllib.parse import unquote

from markdown_it import MarkdownIt, rules_block
from markdown_it.common.utils import normalizeReference
from markdown_it.helpers import parseLinkLabel
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from newsbayes.io.documents.html import find_read_only_ranges, parse_html
from newsbayes.io.documents.spans import (
    Prose,
    Range,
    Span,
    SpanKind,
    hide_ranges,
    make_disjoint,
    mask_spans,
)
from newsbayes.io.documents.templates import find_template_spans

# "document" is a Markdown file. The others are for text that may or may not be Markdown.
type Dialect = Literal["document", "links", "links and code"]
type InlineRule = Callable[[StateInline, bool], bool]

_MAX_UNDECLARED_CODE_LENGTH = 200
_MAX_UNDECLARED_NESTING = 4  # lookahead costs this many steps for each `[`
_FRONT_MATTER = re.compile(
    r"(\s*+)(---|\+\+\+)( *\n.*?^)(?:\2|\.\.\.)(?= *$)", re.DOTALL | re.MULTILINE
)
_FRONT_MATTER_KEY = re.compile(r"""^[ "']*+[\w.-]++["']? *[:=]""", re.MULTILINE)
_FRAGMENT = re.compile(r"""#([^\s#"'()<>\[\]]++)|\[\[[^\[\]#]*+#([^\[\]|]++)""")
_CONTENT_PIECE = re.compile(r"[^\s|](?:[^|]*[^\s|])?")


@dataclass(slots=True)
class _InlineRecord:
    """What the inline rules found in one block, which starts at `offset` in the source."""

    offset: int
    tokens: list[Token] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)

    def add_span(self, start: int, end: int, kind: SpanKind) -> None:
        self.spans.append(Span(self.offset + start, self.offset + end, kind))


def parse_markdown(source: str) -> Prose:
    """Parse a Markdown document, including the HTML and the template syntax inside it.

    A heading that a link in `source` points to is read-only, because its text is its anchor.
    """
    # These replacements keep every offset.
    text = source.replace("\r\n", " \n").replace("\r", "\n").replace("\0", "\ufffd")
    text = _normalize_front_matter(text)
    environment: dict[str, Any] = {}
    blocks = _build_parser("document").parse(text, environment)
    fragments = _find_fragments(text)
    spans: list[Span] = []
    linked_headings = []
    offset = 0
    for previous, pieces in _locate_content(text, blocks):
        start, end = pieces[0][0], pieces[-1][1]
        content = []
        for piece_start, piece_end in pieces:
            spans += _find_block_syntax(text, offset, piece_start)
            content += [" " * (piece_start - max(offset, start)), text[piece_start:piece_end]]
            offset = piece_end
        record = _parse_inline("".join(content), start, "document", environment)
        spans += record.spans
        if previous.type == "heading_open" and _build_heading_key(record.tokens) in fragments:
            linked_headings.append((start, end))
    spans += _find_block_syntax(text, offset, len(text))
    remainder = _hide_markdown(text, spans)
    spans += [*parse_html(remainder, verbatim=True), *find_template_spans(remainder)]
    read_only_ranges = make_disjoint(linked_headings + find_read_only_ranges(remainder))
    return Prose(mask_spans(source, spans), read_only_ranges)


def find_inline_spans(source: str, dialect: Dialect, labels: Iterable[str]) -> list[Span]:
    """Return the spans of the inline Markdown in a text whose format is not declared.

    `labels` are the names that reference-style links and images may use.
    """
    references = {normalizeReference(label): {"href": "", "title": ""} for label in labels}
    return _parse_inline(source, 0, dialect, {"references": references}).spans


def _normalize_front_matter(text: str) -> str:
    """Rewrite the delimiters, at the same length, so that the plugin takes only real metadata.

    The plugin knows neither TOML nor leading blank lines, and would take prose between two rules.
    """
    if not (match := _FRONT_MATTER.match(text)):
        return text
    if not _FRONT_MATTER_KEY.search(match[3]):
        return "***" + text[3:] if text.startswith("---") else text
    return f"---{' ' * len(match[1])}{match[3]}---{text[match.end() :]}"


def _hide_markdown(text: str, markdown_spans: list[Span]) -> str:
    """Return `text` without its code and link targets, for the HTML and template parsers."""
    # Emphasis delimiters and escapes stay, because they may be part of an attribute or a formula.
    ranges = [
        (start, end)
        for start, end, *_ in markdown_spans
        if end - start > 2 or text[start] not in "*_\\>|"
    ]
    return hide_ranges(text, ranges)


def _locate_content(text: str, blocks: list[Token]) -> Iterator[tuple[Token, list[Range]]]:
    """Yield the opening token of each block with inline content, and the content's ranges.

    The content is the block's lines without container prefixes. A table cell has also lost the
    backslash of each `\\|`, so the pieces between pipes are located one by one.
    """
    line_starts = [0, *(match.end() for match in re.finditer("\n", text)), len(text)]
    offset = 0
    for previous, block in pairwise(blocks):
        if block.type != "inline" or not block.map:
            continue
        pieces = []
        for line_index, line in enumerate(block.content.split("\n"), block.map[0]):
            offset, line_end = max(offset, line_starts[line_index]), line_starts[line_index + 1]
            is_cell = previous.type in ("th_open", "td_open")
            # Searching a whole line from its end skips a prefix that equals the content.
            find = text.find if is_cell else text.rfind
            for piece in _CONTENT_PIECE.findall(line) if is_cell else [line.strip()]:
                if piece and (start := find(piece, offset, line_end)) >= 0:
                    offset = start + len(piece)
                    pieces.append((start, offset))
        if pieces:
            yield previous, pieces


def _find_block_syntax(text: str, start: int, end: int) -> list[Span]:
    """Return a span for `text[start:end]`, which lies between contents, unless it is blank."""
    gap = text[start:end]
    if not (stripped := gap.lstrip()):
        return []
    return [Span(end - len(stripped), start + len(gap.rstrip()), SpanKind.BREAK)]


def _find_fragments(text: str) -> set[str]:
    """Return the keys of the URL fragments in `text`, with and without a duplicate's `-1`."""
    fragments = (unquote(match[1] or match[2]) for match in _FRAGMENT.finditer(text))
    return {
        _build_key(variant)
        for fragment in fragments
        for variant in (fragment, fragment.rstrip("0123456789"))
    }


def _build_heading_key(tokens: list[Token]) -> str:
    visible = (token for token in tokens if token.type in ("text", "text_special", "code_inline"))
    return _build_key("".join(token.content for token in visible))


def _build_key(text: str) -> str:
    """Reduce a heading or a fragment to what the slugs of all renderers have in common."""
    return "".join(filter(str.isalnum, text.casefold()))


def _parse_inline(
    content: str, offset: int, dialect: Dialect, environment: dict[str, Any]
) -> _InlineRecord:
    parser = _build_parser(dialect)
    record = environment["record"] = _InlineRecord(offset)
    parser.inline.parse(content, parser, environment, record.tokens)
    struck_starts = []
    for token in record.tokens:
        if (position := token.meta.get("position")) is None or token.content:
            continue  # the parser empties a delimiter that it has paired
        if token.type == "s_open":
            struck_starts.append(position)
        elif token.type == "s_close" and struck_starts:
            record.add_span(struck_starts.pop(), position + 2, SpanKind.VERBATIM)
        else:
            record.add_span(position, position + 1, SpanKind.INLINE)
    return record


@cache
def _build_parser(dialect: Dialect) -> MarkdownIt:
    if dialect == "document":
        # HTML is left to `parse_html`, since here an unclosed comment would take the rest.
        parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
        parser.use(front_matter_plugin).use(amsmath_plugin)
        parser.use(footnote_plugin, inline=False, move_to_end=False)
        interrupted = ["paragraph", "reference", "blockquote", "list"]
        parser.block.ruler.at("fence", _parse_closed_fence, {"alt": interrupted})
        parser.core.ruler.enableOnly(["block"])
    else:
        parser = MarkdownIt("zero", {"maxNesting": _MAX_UNDECLARED_NESTING})
        parser.enable(["link", "image"])
    if dialect != "links":
        parser.enable(["backticks", "autolink"])
        parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    parser.inline.ruler2.disable("fragments_join")  # keeps one token for each delimiter
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    ruler = parser.inline.ruler
    for name, rule in list(zip(ruler.get_active_rules(), ruler.getRules(""), strict=True)):
        if name not in ("text", "newline", "entity"):
            ruler.at(name, _wrap_rule(name, rule, dialect))
    return parser


def _parse_closed_fence(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """Run the fence rule, but let a fence that is open at the end of the input be one line."""
    if not rules_block.fence(state, start_line, end_line, True):
        return False
    if silent:
        return True
    start = state.bMarks[start_line] + state.tShift[start_line]
    opening = state.src[start : start + 8]
    marker = opening[: len(opening) - len(opening.lstrip(opening[0]))]
    unclosed_markers = state.env.setdefault("unclosed_markers", set())  # avoids rescanning
    if marker not in unclosed_markers:
        rules_block.fence(state, start_line, end_line, False)
        content = state.tokens[-1].content
        line_count = content.count("\n") + (content[-1:] not in ("", "\n"))
        if state.line - start_line == line_count + 2 or state.line < len(state.bMarks) - 1:
            return True
        unclosed_markers.add(marker)
    state.line = start_line + 1
    return True


def _wrap_rule(name: str, rule: InlineRule, dialect: Dialect) -> InlineRule:
    """Return an inline rule that runs `rule` and records the spans that it consumes."""

    def run_rule(state: StateInline, silent: bool) -> bool:
        start, token_count = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        record: _InlineRecord = state.env["record"]
        if silent or state.tokens is not record.tokens:  # lookahead, or an image's description
            return True
        if name in ("link", "image"):
            _record_link(state, record, start, dialect)
        elif name in ("emphasis", "strikethrough"):
            position = state.pos
            for token in reversed(state.tokens[token_count:]):
                position -= len(token.content)
                if position >= start:
                    token.meta["position"] = position
        elif dialect == "document" or _is_plausible_code(state.src[start : state.pos]):
            record.add_span(start, state.pos, SpanKind.VERBATIM)
        else:  # the opening delimiter was a stray one
            state.pos = start + 1
            record.add_span(start, state.pos, SpanKind.VERBATIM)
        return True

    return run_rule


def _is_plausible_code(consumed: str) -> bool:
    is_short = len(consumed) <= _MAX_UNDECLARED_CODE_LENGTH + 2 and "\n" not in consumed
    return is_short or consumed.startswith(("```", "$$"))


def _record_link(state: StateInline, record: _InlineRecord, start: int, dialect: Dialect) -> None:
    """Record the link or image from `start` to `state.pos`. A link's text remains prose."""
    end, is_image = state.pos, state.src[start] == "!"
    label_end = parseLinkLabel(state, start + is_image)
    target = state.src[label_end + 1 : end]
    is_certain = dialect == "document" or is_image or not target.startswith("(")
    if not (is_certain or target.isascii() or any(map(target.__contains__, "/.#"))):
        return  # a headline's tag and a remark, as in [独家](附名单)
    if is_image:
        record.add_span(start, end, SpanKind.BREAK)
    elif label_end < 0 or (target in ("", "[]") and dialect != "links"):
        # The text is also the reference's name, so it must not be edited.
        record.add_span(start, end, SpanKind.VERBATIM)
    else:
        record.add_span(start, start + 1, SpanKind.INLINE)
        record.add_span(label_end, end, SpanKind.INLINE)
