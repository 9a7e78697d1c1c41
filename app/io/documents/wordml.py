"""WordprocessingML: the text of one XML part of a .docx file, and the elements that hold it."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from lxml import etree

from newsbayes.io.documents.languages import is_other_latin_language
from newsbayes.io.documents.spans import HIDDEN, Range

type Element = etree._Element

# Tracked deletions, text that was moved away, ruby readings, and formatting.
_SKIPPED_ELEMENTS = {"del", "moveFrom", "rt", "pPr", "rPr", "sdtPr"}
# Elements that display a character which no text element holds.
_CHARACTER_ELEMENTS = {
    **dict.fromkeys(("tab", "ptab", "br", "cr"), "\t"),
    **dict.fromkeys(("drawing", "pict", "object", "sym", "oMath"), HIDDEN),
    **dict.fromkeys(("footnoteReference", "endnoteReference"), HIDDEN),
    "noBreakHyphen": "‑",
    "softHyphen": "\xad",
}
# Run properties that exclude a run from proofreading. `vertAlign` covers typed note marks.
_EXCLUDING_PROPERTIES = ("noProof", "strike", "dstrike", "vanish", "vertAlign")
# What makes a run read-only. `_read_properties` and `StyleSheet` derive these.
_READ_ONLY_PROPERTIES = ("code_style", "monospaced_font", "other_language")
_CODE_STYLE = re.compile(
    "code|verbatim|preformatted|macro ?text|html ?(keyboard|sample|typewriter|variable)|代[码碼]",
    re.IGNORECASE,
)
# The font table's fixed pitch is no evidence, because most Chinese fonts have it.
_MONOSPACED_FONT = re.compile(
    r"mono(?!type)|courier|consol|menlo|monaco|\bcode\b|typewriter|fixedsys|iosevka|^hack$",
    re.IGNORECASE,
)
_LATIN_WORD = re.compile("[A-Za-z]+")
_DISABLED_VALUES = ("0", "false", "off", "baseline")
# The author types the result of these fields. Word generates that of any other.
_AUTHORED_FIELDS = ("HYPERLINK", "FORMTEXT")


class TextNode(NamedTuple):
    """A `w:t` element, whose parent is its run, and its range in the part's text."""

    element: Element
    start: int
    end: int


@dataclass(slots=True)
class _OpenField:
    start: int
    instruction: str = ""


def _get_attribute(element: Element | None, name: str) -> str | None:
    """Return an attribute in the element's own namespace, which differs in Strict OOXML."""
    if element is None:
        return None
    return element.get(f"{element.tag.rpartition('}')[0]}}}{name}")


def _read_properties(properties: Element | None) -> dict[str, bool]:
    """Return the excluding and read-only properties that a `w:rPr` element turns on or off."""
    if properties is None:
        return {}
    values = {
        name: _get_attribute(element, "val") not in _DISABLED_VALUES
        for element in properties.iterchildren("{*}*")
        if (name := element.tag.rpartition("}")[2]) in _EXCLUDING_PROPERTIES
    }
    if font := _get_attribute(properties.find("{*}rFonts"), "ascii"):
        values["monospaced_font"] = bool(_MONOSPACED_FONT.search(font))
    if language := _get_attribute(properties.find("{*}lang"), "val"):
        values["other_language"] = is_other_latin_language(language)
    return values


def _is_read_only_control(control: Element) -> bool:
    """Return whether a `w:sdt` is locked, or bound to data from which Word would restore it."""
    lock = _get_attribute(control.find("{*}sdtPr/{*}lock"), "val")
    return lock not in (None, "unlocked") or control.find("{*}sdtPr/{*}dataBinding") is not None


class StyleSheet:
    """The run properties of a document's styles.

    Attributes:
        has_other_language: Whether Latin text is by default in a language other than English.
    """

    _MAX_INHERITANCE_DEPTH = 20  # also ends a cycle

    def __init__(self, root: Element | None) -> None:
        elements = [] if root is None else root.findall("{*}style")
        self._styles = {_get_attribute(style, "styleId") or "": style for style in elements}
        self._resolved: dict[str | None, dict[str, bool]] = {}
        defaults = _read_properties(
            None if root is None else root.find("{*}docDefaults/{*}rPrDefault/{*}rPr")
        )
        for style in elements:
            if _get_attribute(style, "default") in ("1", "true", "on"):
                defaults |= _read_properties(style.find("{*}rPr"))
        self.has_other_language = defaults.get("other_language", False)

    def resolve_properties(self, reference: Element | None) -> dict[str, bool]:
        """Return the run properties of the style that a `w:pStyle` or `w:rStyle` names."""
        style_id = _get_attribute(reference, "val")
        if style_id not in self._resolved:
            properties: dict[str, bool] = {}
            ancestor_id = style_id
            for _ in range(self._MAX_INHERITANCE_DEPTH):
                if ancestor_id is None or (style := self._styles.get(ancestor_id)) is None:
                    break
                properties = _read_properties(style.find("{*}rPr")) | properties
                style_name = _get_attribute(style.find("{*}name"), "val")
                if _CODE_STYLE.search(f"{ancestor_id} {style_name}"):
                    properties["code_style"] = True
                ancestor_id = _get_attribute(style.find("{*}basedOn"), "val")
            self._resolved[style_id] = properties
        return self._resolved[style_id]


class PartText:
    """The text of one part as a reader sees it, with one paragraph on each line.

    Attributes:
        text: The text.
        nodes: Its text elements. Those of a text box and of its fallback copy share their ranges.
        hidden_ranges: Ranges that are not proofread.
        read_only_ranges: Ranges that are proofread but cannot be edited.
        element_edges: The offsets at which links, fields and content controls start and end.
    """

    def __init__(self, root: Element, styles: StyleSheet) -> None:
        self.nodes: list[TextNode] = []
        self.hidden_ranges: list[Range] = []
        self.read_only_ranges: list[Range] = []
        self.element_edges: list[int] = []
        self._namespace = root.tag.rpartition("}")[0]
        self._styles = styles
        self._characters: list[str] = []
        self._open_fields: list[_OpenField] = []
        self._read_element(root, {})
        self.text = "".join(self._characters)

    def _read_element(self, element: Element, properties: dict[str, bool]) -> None:
        """Append the text of `element`, which inherits the run properties `properties`."""
        namespace, _, name = element.tag.rpartition("}")
        start = len(self._characters)
        if name == "AlternateContent":
            self._read_alternatives(element)
            return
        if namespace != self._namespace and name != "oMath":
            name = ""  # a drawing's element, which may contain a text box
        if name in _SKIPPED_ELEMENTS:
            return
        if name in _CHARACTER_ELEMENTS:
            self._characters.append(_CHARACTER_ELEMENTS[name])
            self.read_only_ranges.append((start, start + 1))
        match name:
            case "oMath":
                return
            case "t":
                self._read_text(element, properties)
            case "p":
                properties = self._styles.resolve_properties(element.find("{*}pPr/{*}pStyle"))
            case "r" if (direct := element.find("{*}rPr")) is not None:
                style = self._styles.resolve_properties(direct.find("{*}rStyle"))
                properties = properties | style | _read_properties(direct)
            case "txbxContent":  # anchored in the middle of a paragraph
                self._characters.append("\n")
            case "fldChar":
                self._read_field_character(element)
            case "instrText" if self._open_fields and not self._open_fields[-1].instruction:
                self._open_fields[-1].instruction = (element.text or "").strip()
        for child in element.iterchildren("{*}*"):
            self._read_element(child, properties)
        if name in ("hyperlink", "sdt"):
            self.element_edges += [start, len(self._characters)]
        match name:
            case "p":
                self._characters.append("\n")
            case "fldSimple":
                self._close_field(_OpenField(start, _get_attribute(element, "instr") or ""))
            case "sdt" if element.find("{*}sdtPr/{*}showingPlcHdr") is not None:
                self.hidden_ranges.append((start, len(self._characters)))
            case "sdt" if _is_read_only_control(element):
                self.read_only_ranges.append((start, len(self._characters)))

    def _read_text(self, element: Element, properties: dict[str, bool]) -> None:
        """Append the text of a `w:t` element, whose run has `properties`."""
        text = (element.text or "").replace("\n", " ").replace("\r", " ")
        start, end = len(self._characters), len(self._characters) + len(text)
        self._characters += text
        self.nodes.append(TextNode(element, start, end))
        if any(map(properties.get, _EXCLUDING_PROPERTIES)):
            self.hidden_ranges.append((start, end))
        elif any(map(properties.get, _READ_ONLY_PROPERTIES)):
            self.read_only_ranges.append((start, end))
        elif self._styles.has_other_language and "other_language" not in properties:
            # The default follows the author's installation, and says nothing about Chinese text.
            self.read_only_ranges += [
                (start + word.start(), start + word.end()) for word in _LATIN_WORD.finditer(text)
            ]

    def _read_field_character(self, element: Element) -> None:
        kind = _get_attribute(element, "fldCharType")
        if kind == "begin":
            self._open_fields.append(_OpenField(len(self._characters)))
        elif kind == "end" and self._open_fields:
            self._close_field(self._open_fields.pop())

    def _close_field(self, field: _OpenField) -> None:
        """Hide a generated result. A field that is never closed hides nothing."""
        self.element_edges += [field.start, len(self._characters)]
        if not field.instruction.strip().upper().startswith(_AUTHORED_FIELDS):
            self.hidden_ranges.append((field.start, len(self._characters)))

    def _read_alternatives(self, element: Element) -> None:
        """Read each alternative, and map one that repeats the first onto the first's range."""
        first_start = len(self._characters)
        first: list[str] | None = None
        for alternative in element.iterchildren("{*}*"):
            start, node_count = len(self._characters), len(self.nodes)
            edge_count = len(self.element_edges)
            hidden_count, read_only_count = len(self.hidden_ranges), len(self.read_only_ranges)
            self._read_element(alternative, {})
            if first is None:
                first = self._characters[start:]
            elif self._characters[start:] == first:
                shift = start - first_start
                self.nodes[node_count:] = [
                    TextNode(node.element, node.start - shift, node.end - shift)
                    for node in self.nodes[node_count:]
                ]
                del self._characters[start:]
                del self.hidden_ranges[hidden_count:]
                del self.read_only_ranges[read_only_count:]
                del self.element_edges[edge_count:]
