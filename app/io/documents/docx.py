"""Word articles: the .docx package, of which only the edited text elements change.

Writing has three steps: `locate_edits` assigns edits to text elements, `_replace_text` changes one
element, and `_write_package` stores the changed parts. Tracked changes and comments would replace
the second step only.
"""

import copy
import io
import zipfile
import zlib
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from newsbayes.errors import InputError
from newsbayes.io.documents.edits import Edit, splice_edits
from newsbayes.io.documents.spans import Prose, Range, hide_ranges, make_disjoint
from newsbayes.io.documents.templates import find_placeholders
from newsbayes.io.documents.wordml import Element, PartText, StyleSheet, TextNode

MAX_PART_BYTES = 100_000_000  # of one XML part, uncompressed
MAX_PACKAGE_BYTES = 1_000_000_000  # of all parts, uncompressed
# The parts with prose, in reading order: the end of the content type, and the location prefix.
_LOCATION_PREFIXES = {
    "document.main": "",
    "footnotes": "footnotes, ",
    "endnotes": "endnotes, ",
    "header": "header, ",
    "footer": "footer, ",
}
_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_PACKAGE_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, etree.XMLSyntaxError),
    *(EOFError, KeyError, OSError, RuntimeError, ValueError),  # zipfile raises these too
)


class _Part(NamedTuple):
    name: str
    root: Element
    nodes: list[TextNode]  # with offsets in the article's text


class WordArticle:
    """A .docx file. It implements `Article`."""

    def __init__(self, content: bytes, path: Path) -> None:
        """Parse `content`. `path` names the file in error messages."""
        self._content, self._path = content, path
        self._parts: list[_Part] = []
        self.line_locations: list[str] = []
        self.text = prose = ""
        read_only_ranges: list[Range] = []
        element_edges: list[int] = []
        with self._open_package() as package:
            parts = list(self._parse_parts(package))
        for name, prefix, root, part in parts:
            offset = len(self.text)
            nodes = [
                TextNode(element, start + offset, end + offset)
                for element, start, end in part.nodes
            ]
            self._parts.append(_Part(name, root, nodes))
            read_only_ranges += [
                (start + offset, end + offset) for start, end in part.read_only_ranges
            ]
            element_edges += [edge + offset for edge in part.element_edges]
            self.text += part.text + "\n"
            prose += (
                hide_ranges(part.text, part.hidden_ranges + find_placeholders(part.text)) + "\n"
            )
            paragraph_count = 0
            for line in part.text.split("\n"):
                paragraph_count += bool(line)
                self.line_locations.append(f"{prefix}paragraph {paragraph_count}")
        self.prose = Prose(prose, make_disjoint(read_only_ranges), sorted(element_edges))

    def apply_edits(self, edits: Sequence[Edit]) -> bytes:
        """Return the package with `edits`. Each character keeps the formatting of its run."""
        changed_parts = {}
        for part in self._parts:
            if located := list(locate_edits(part.nodes, edits)):
                # Editing a copy leaves this article valid for another call.
                root = copy.deepcopy(part.root)
                copies = dict(zip(part.root.iter("{*}t"), root.iter("{*}t"), strict=True))
                for node, node_edits in located:
                    _replace_text(node._replace(element=copies[node.element]), node_edits)
                changed_parts[part.name] = etree.tostring(root, encoding="UTF-8", standalone=True)
        return self._write_package(changed_parts) if changed_parts else self._content

    @contextmanager
    def _open_package(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(io.BytesIO(self._content)) as package:
                if sum(entry.file_size for entry in package.infolist()) > MAX_PACKAGE_BYTES:
                    raise InputError(
                        f"{self._path} unpacks to over {MAX_PACKAGE_BYTES:,} bytes. Split it."
                    )
                yield package
        except InputError:
            raise
        except _PACKAGE_ERRORS:
            raise InputError(
                f"{self._path} is not a whole .docx file, or it has a password. "
                "Save it again from Word."
            ) from None

    def _parse_parts(
        self, package: zipfile.ZipFile
    ) -> Iterator[tuple[str, str, Element, PartText]]:
        """Yield the name, location prefix, root element and text of each part with prose."""
        content_types = self._parse_xml(package, "[Content_Types].xml")

        def find_names(kind: str) -> list[str]:
            names = (
                entry.get("PartName", "/word/document.xml").removeprefix("/")
                for entry in content_types.iterchildren("{*}*")
                if entry.get("ContentType", "").endswith(f"wordprocessingml.{kind}+xml")
            )
            return list(dict.fromkeys(names))

        if not find_names("document.main"):
            raise InputError(f"{self._path} is not a Word document. Save it again from Word.")
        # The glossary part, which holds building blocks, has a style sheet of its own.
        style_names = [name for name in find_names("styles") if "glossary/" not in name]
        styles = StyleSheet(self._parse_xml(package, style_names[0]) if style_names else None)
        for kind, prefix in _LOCATION_PREFIXES.items():
            for name in find_names(kind):
                root = self._parse_xml(package, name)
                yield name, prefix, root, PartText(root, styles)

    def _parse_xml(self, package: zipfile.ZipFile, name: str) -> Element:
        if package.getinfo(name).file_size > MAX_PART_BYTES:
            raise InputError(
                f"{self._path} has over {MAX_PART_BYTES:,} bytes of XML in {name}. Split it."
            )
        parser = etree.XMLParser(resolve_entities=False, huge_tree=True)
        return etree.fromstring(package.read(name), parser)

    def _write_package(self, changed_parts: Mapping[str, bytes]) -> bytes:
        output = io.BytesIO()
        with self._open_package() as package, zipfile.ZipFile(output, "w") as new_package:
            for entry in package.infolist():
                content = changed_parts.get(entry.filename) or package.read(entry)
                new_package.writestr(copy.copy(entry), content)
        return output.getvalue()


def locate_edits(
    nodes: Sequence[TextNode], edits: Sequence[Edit]
) -> Iterator[tuple[TextNode, Sequence[Edit]]]:
    """Yield each text element that has edits, with those edits in order."""
    anchors = [edit.anchor for edit in edits]
    for node in nodes:
        if node_edits := edits[bisect_left(anchors, node.start) : bisect_left(anchors, node.end)]:
            yield node, node_edits


def _replace_text(node: TextNode, edits: Sequence[Edit]) -> None:
    text = splice_edits(node.element.text or "", edits, node.start)
    try:
        node.element.text = text
    except ValueError:
        raise InputError(
            f"A correction gives {text[:80]!r}, but a .docx file cannot hold control characters. "
            "Remove them from the house rules."
        ) from None
    node.element.set(_XML_SPACE, "preserve")
