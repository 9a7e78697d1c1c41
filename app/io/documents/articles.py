"""Reading an article file by its suffix, and the formats that are stored as text."""

import html
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from newsbayes.errors import InputError
from newsbayes.io.documents.docx import WordArticle
from newsbayes.io.documents.edits import Article, Edit, splice_edits
from newsbayes.io.documents.html import find_read_only_ranges, parse_html
from newsbayes.io.documents.markdown import parse_markdown
from newsbayes.io.documents.spans import Prose, hide_ranges, mask_spans
from newsbayes.io.documents.suffixes import HTML_SUFFIXES, MARKDOWN_SUFFIXES, WORD_SUFFIX
from newsbayes.io.documents.templates import find_placeholders, find_template_spans
from newsbayes.io.sources import detect_encoding

LINE_END = re.compile("\r\n?|\n")
_BYTE_ORDER_MARK = "\ufeff"
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<|]")


def read_article(path: Path, encoding: str | None = None) -> Article:
    """Parse the file at `path`. `encoding` overrides detection for a text format."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    suffix = path.suffix.lower()
    if suffix == WORD_SUFFIX:
        return WordArticle(content, path)
    if suffix in MARKDOWN_SUFFIXES:
        return TextArticle(content, path, encoding, parse_markdown, _escape_markdown)
    if suffix in HTML_SUFFIXES:
        return TextArticle(content, path, encoding, _parse_html_page, _escape_html)
    return TextArticle(content, path, encoding, _parse_plain_text, str)


class TextArticle:
    """A plain text, Markdown or HTML file. It implements `Article`."""

    def __init__(
        self,
        content: bytes,
        path: Path,
        encoding: str | None,
        parse: Callable[[str], Prose],
        escape: Callable[[str], str],
    ) -> None:
        """Decode `content` and `parse` it. `escape` keeps inserted text from becoming markup."""
        self._content, self._path, self._escape = content, path, escape
        self._encoding = detect_encoding(content, encoding, str(path))
        if self._encoding == "utf-16":  # that codec would write the platform's byte order
            self._encoding += "-be" if content.startswith(b"\xfe") else "-le"
        try:
            decoded = content.decode(self._encoding)
        except UnicodeError:
            raise InputError(
                f"{path} is not {self._encoding} text. "
                "Save the file as UTF-8, or name its encoding with --encoding."
            ) from None
        self.text = decoded.removeprefix(_BYTE_ORDER_MARK)
        self._prefix = decoded[: len(decoded) - len(self.text)]
        self.prose = parse(self.text)
        line_count = len(LINE_END.findall(self.text)) + 1
        self.line_locations = [f"line {index + 1}" for index in range(line_count)]

    def apply_edits(self, edits: Sequence[Edit]) -> bytes:
        """Return the file with `edits`, in its own encoding and with its own line ends."""
        if not edits:
            return self._content
        # Some Big5 characters have two encodings, of which Python writes one.
        if self._encode_text(self.text) != self._content:
            raise InputError(
                f"{self._path} has characters that {self._encoding} cannot write back unchanged. "
                "Save the article as UTF-8."
            )
        escaped = [edit._replace(replacement=self._escape(edit.replacement)) for edit in edits]
        return self._encode_text(splice_edits(self.text, escaped))

    def _encode_text(self, text: str) -> bytes:
        try:
            return (self._prefix + text).encode(self._encoding)
        except UnicodeEncodeError as error:
            raise InputError(
                f"A correction needs {error.object[error.start]}, which {self._encoding} lacks. "
                "Save the article as UTF-8."
            ) from None


def _parse_plain_text(source: str) -> Prose:
    return Prose(hide_ranges(source, find_placeholders(source)))


def _parse_html_page(source: str) -> Prose:
    spans = [*parse_html(source, verbatim=True), *find_template_spans(source)]
    return Prose(mask_spans(source, spans), find_read_only_ranges(source))


def _escape_html(text: str) -> str:
    return html.escape(text, quote=False)


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text)
