"""Parsing label cells: one class name, a list, or names joined by the file's one separator."""

import ast
import json
import re
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from newsbayes.errors import InputError
from newsbayes.io.columns import format_cell
from newsbayes.io.json_records import parse_choices
from newsbayes.io.label_names import clean_label, make_label_key, remove_invisible
from newsbayes.io.rows import Row
from newsbayes.io.spool import Spool

Labels = str | tuple[str, ...]  # one name, which is empty for an empty cell, or a list of names

_SEPARATORS = {
    name: re.compile(pattern)
    for name, pattern in {
        ",": "[、，,]",
        ";": "[;；]",
        "|": "[|｜]",
        "#": r"(?<=[^#])#(?=[^#\s])",  # doccano's, but not the # of C#
        "\n": r"[\r\n\t]",
    }.items()
}
# These also occur in names, so they separate only Chinese, and only in a file without the above.
_WEAK_SEPARATORS = {
    name: re.compile(f"(?<=[一-鿿]){pattern}(?=[一-鿿])")
    for name, pattern in {
        "/": " *[/／] *",
        "+": " *[+＋] *",
        "&": " *[&＆] *",
        " ": r"[^\S\r\n\t]+",
    }.items()
}
_ALL_SEPARATORS = _SEPARATORS | _WEAK_SEPARATORS
_COLLECTION = re.compile(
    r"""[\[【][^\[\]【】]*[\]】]|\[\s*[\[{"'].*\]|\{.*\}|\(\s*["'].*\)""", re.DOTALL
)
_ENCLOSED_NAME = re.compile(r"[\[［【〖《「『“（(<][^\]］】〗》」』”）)>]+[\]］】〗》」』”）)>]")
_ENCLOSED_NAMES = re.compile(rf"(?:{_ENCLOSED_NAME.pattern}[\s、，,;；|｜/]*){{2,}}")
_HASHTAG = re.compile(r"[#＃]([^\W\d][^#＃、，,;；|｜]*+)")
_HASHTAGS = re.compile(rf"(?:{_HASHTAG.pattern}[#＃]??[\s、，,;；|｜]*+)+")
_ADJACENT_STRINGS = re.compile(r"""(?<=['"])\s+(?=['"])""")  # NumPy prints ['a' 'b']
_INDICATOR = re.compile(r"(?i)[01](?:\.0?)?|true|false")
_SPACED_INDICATORS = re.compile(r"[01]\.?(?: +[01]\.?)+")
# Annotation tools export a list even in a single-label project, and [] for no annotation.
_EXPORT_FIELDS = ({"id", "Comments"}, {"id", "data"}, {"annotations"}, {"accept", "answer"})
_MAX_COLLECTION_LENGTH = 10_000


class LabelSyntax(NamedTuple):
    """The options that determine how a cell of text is read."""

    multi_label: bool = False  # split a cell at the file's separator
    single_label: bool = False  # never split a cell
    separator: str | None = None  # the characters to split at, instead of detecting them
    class_keys: Container[str] = ()  # the `make_label_key` of names that are never split


class _JoinedLabels(str):
    """A cell that contains a possible separator."""

    __slots__ = ()


def parse_labels(rows: Iterable[Row], syntax: LabelSyntax) -> Iterator[tuple[Row, Labels]]:
    """Yield each row of one file with its labels.

    From the first cell whose meaning depends on the other cells, rows wait in a temporary file.
    """
    locations: dict[Labels, str] = {}  # the first location of each distinct cell
    parsed_rows = _parse_cells(rows, syntax, locations)
    for row, labels in parsed_rows:
        if isinstance(labels, _JoinedLabels) or _is_indicator_vector(labels):
            break
        yield row, labels
    else:
        return
    spool = Spool[tuple[Row, Labels]]()
    for item in chain([(row, labels)], parsed_rows):
        spool.append(item)
    separator = _choose_separator(locations)
    resolved = {cell: _split_labels(cell, separator) for cell in locations}
    _reject_indicator_vectors({resolved[cell]: locations[cell] for cell in reversed(locations)})
    yield from ((row, resolved[labels]) for row, labels in spool)


def _parse_cells(
    rows: Iterable[Row], syntax: LabelSyntax, locations: dict[Labels, str]
) -> Iterator[tuple[Row, Labels]]:
    """Parse each row's cell on its own, and record each distinct result in `locations`."""
    cache: dict[str, Labels] = {}
    for row in rows:
        if isinstance(row.label, list | dict):
            labels: Labels = _flatten_labels(row.label, row.location)
            is_export = any(row.cells.keys() >= fields for fields in _EXPORT_FIELDS)
            if len(labels) <= 1 and not syntax.multi_label and (is_export or syntax.single_label):
                labels = "".join(labels)
        elif (cell := format_cell(row.label)) in cache:
            labels = cache[cell]
        else:
            labels = cache[cell] = _parse_text(remove_invisible(cell), syntax, row.location)
        locations.setdefault(labels, row.location)
        yield row, labels


def _parse_text(cell: str, syntax: LabelSyntax, location: str) -> Labels:
    if syntax.class_keys and make_label_key(cell) in syntax.class_keys:
        return cell
    if _COLLECTION.fullmatch(cell) or _SPACED_INDICATORS.fullmatch(cell):
        labels = _flatten_labels(_parse_collection(cell), location)
        if syntax.single_label and len(labels) > 1:
            raise InputError(
                f"{location}: the label {cell[:60]!r} is a list. Leave out --single-label."
            )
        is_one_name = len(labels) == 1 and not re.match(r'\[\s*"', cell)  # a JSON list stays a list
        return "".join(labels) if syntax.single_label or is_one_name else labels
    if not clean_label(cell):
        return ""
    if syntax.separator:
        return _split_names(cell, re.compile(f"[{re.escape(syntax.separator)}]")) or ""
    if syntax.multi_label and _HASHTAGS.fullmatch(cell):
        return tuple(map(clean_label, _HASHTAG.findall(cell)))
    is_enclosed = _ENCLOSED_NAMES.fullmatch(cell)
    is_joined = is_enclosed or any(pattern.search(cell) for pattern in _ALL_SEPARATORS.values())
    if syntax.single_label or not is_joined:
        return clean_label(cell)
    if not syntax.multi_label:
        raise InputError(
            f"{location}: the label {cell[:60]!r} looks like a list. "
            "Give --multi-label if it is one, --single-label if it is the name of one class, "
            "or --label-column if the labels are in another column."
        )
    if is_enclosed:
        return tuple(map(clean_label, _ENCLOSED_NAME.findall(cell)))
    return _JoinedLabels(cell)


def _parse_collection(cell: str) -> Any:
    """Parse JSON, a Python literal, or unquoted names between brackets."""
    content = cell.strip("[]【】{}()").strip()
    if _SPACED_INDICATORS.fullmatch(content):
        return content.split()
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    if content.startswith(("'", '"')) and len(cell) < _MAX_COLLECTION_LENGTH:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = ast.literal_eval(_ADJACENT_STRINGS.sub(",", cell))
            return sorted(value) if isinstance(value, set) else value
    if not content:
        return []
    if re.search(r"[\[\]{}]|['\"]\s*:", cell[1:-1]):
        return None
    return [name.strip(" '\"‘’“”") for name in re.split("[、，,;；|｜]", cell[1:-1])]


def _flatten_labels(value: Any, location: str) -> tuple[str, ...]:
    """Return the names in a list, or in the objects in which Label Studio exports choices."""
    labels = []
    for item in value if isinstance(value, list | tuple) else [value]:
        if (choices := parse_choices(item)) is not None:
            labels += choices
        elif value is None or isinstance(item, list | tuple | dict):
            raise InputError(
                f"{location}: a label must be a name, or a list of names. "
                "Correct it, or name another column with --label-column."
            )
        else:
            labels.append(format_cell(item))
    return tuple(map(clean_label, labels))


def _choose_separator(locations: dict[Labels, str]) -> re.Pattern[str] | None:
    """Return the file's one separator. Raise an InputError if there is evidence for two."""
    cells = [cell for cell in locations if isinstance(cell, _JoinedLabels)]
    examples = {
        name: example
        for name, pattern in _ALL_SEPARATORS.items()
        if (example := next(filter(pattern.search, cells), None))
    }
    if not examples:
        return None
    chosen, *others = examples
    class_names = {name for cell in locations for name in _split_all(cell, _ALL_SEPARATORS[chosen])}
    for other in others:
        pattern = _ALL_SEPARATORS[other]
        joins_classes = any(
            class_names.issuperset(_split_names(name, pattern))
            for name in filter(pattern.search, class_names)
        )
        if joins_classes or (other in _SEPARATORS) == (chosen in _SEPARATORS):
            raise InputError(
                f"{locations[examples[other]]}: the labels have two possible separators, "
                f"as in {examples[chosen][:60]!r} and {examples[other][:60]!r}. "
                "Use one throughout the file, or name it with --label-separator."
            )
    return _ALL_SEPARATORS[chosen]


def _split_all(cell: Labels, separator: re.Pattern[str]) -> tuple[str, ...]:
    labels = _split_labels(cell, separator)
    return (labels,) if isinstance(labels, str) else labels


def _split_labels(cell: Labels, separator: re.Pattern[str] | None) -> Labels:
    if separator and isinstance(cell, _JoinedLabels):
        return _split_names(cell, separator) or ""
    return cell


def _split_names(cell: str, separator: re.Pattern[str]) -> tuple[str, ...]:
    return tuple(filter(None, map(clean_label, separator.split(str(cell)))))


def _is_indicator_vector(labels: Labels) -> bool:
    return isinstance(labels, tuple) and len(labels) > 1 and all(map(_INDICATOR.fullmatch, labels))


def _reject_indicator_vectors(locations: dict[Labels, str]) -> None:
    """Raise an InputError if every cell is a vector of 0 and 1, which names no class."""
    if all(map(_is_indicator_vector, cells := list(filter(None, locations)))) and cells:
        raise InputError(
            f"{locations[cells[-1]]}: the labels are indicator vectors, such as "
            f"[{', '.join(cells[-1][:10])}], which do not name the classes. Replace each with a "
            "list of class names, or name another column with --label-column."
        )
