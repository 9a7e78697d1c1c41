"""Identifying the text, title and label columns of a table."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from newsbayes.errors import InputError
from newsbayes.text.names import normalize_name

_DEFAULT_NAMES = (
    "text content body article sentence message review 正文 内容 文本 新闻内容 內容",
    "title headline subject 标题 新闻标题 標題",
    "label labels category class topic 类别 分类 标签 栏目 類別 分類 標籤",
)
_MAX_NAME_LENGTH = 200
_LABEL_STUDIO_METADATA = frozenset(
    ["id", "annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement"]
)


class SheetPosition(NamedTuple):
    """The position of a row in a workbook. Row numbers start at 1."""

    sheet_name: str
    header_number: int
    row_number: int


class Record(NamedTuple):
    """The cells of one row by column name, or the reason why it has none."""

    location: str  # for messages, such as data.csv:12
    cells: dict[str, Any]
    skip_reason: str | None = None
    is_row: bool = True  # False for a title above the header, or an unrelated file or sheet
    position: SheetPosition | None = None
    label_columns: list[str] | None = None  # if the format itself identifies them


class Columns(NamedTuple):
    """The column names that the user specified. None selects the default names."""

    text: str | None = None
    title: str | None = None
    label: str | None = None


class ColumnMatches(NamedTuple):
    """The candidate columns for each role, in order of preference."""

    text: list[str]
    title: list[str]
    label: list[str]


class HeaderScore(NamedTuple):
    """How much a row resembles a header. The higher score wins."""

    role_count: int
    has_text: bool
    width: int


@lru_cache(maxsize=256)
def match_columns(columns: Columns, names: tuple[str, ...]) -> ColumnMatches:
    """Return the `names` that could be the text, the title and the label column."""
    specified = {normalize_name(name) for name in columns if name}
    keys_by_role = [
        [normalize_name(name)] if name else [key for key in keys.split() if key not in specified]
        for name, keys in zip(columns, _DEFAULT_NAMES, strict=True)
    ]
    keyed_names = [(normalize_name(name), name) for name in names if len(name) < _MAX_NAME_LENGTH]
    texts, titles, labels = (
        [name for role_key in role_keys for key, name in keyed_names if key == role_key]
        for role_keys in keys_by_role
    )
    if {"confidence", "model"} <= set(names):  # the output of `classify`: prefer the user's labels
        labels = [name for name in labels if name not in ("label", "labels")] or labels
    if not (texts or columns.text) and {"id", "data", "label"} <= set(names):
        texts = ["data"]  # older doccano exports
    if not (labels or columns.label) and {"accept", "answer"} <= set(names):
        labels = ["accept"]  # Prodigy's choice interface
    if not (labels or columns.label) and {"annotation_id", "annotator"} <= set(names):
        # Label Studio names the column after the project's control tag.
        others = set(names) - _LABEL_STUDIO_METADATA - {*texts, *titles}
        labels = list(others) if len(others) == 1 else []
    return ColumnMatches(texts, titles[:1], labels)


def score_header(columns: Columns, cells: Sequence[Any]) -> HeaderScore:
    """Score `cells` as a header. Roles count only if the text or the title is among them."""
    matches = match_columns(columns, tuple(make_column_names(cells)))
    has_content = matches.text or (matches.title and not columns.text)
    role_count = sum(map(bool, matches)) if has_content else 0
    return HeaderScore(role_count, bool(matches.text), count_cells(cells))


def make_column_names(header: Sequence[Any]) -> list[str]:
    """Return unique names. An empty or repeated name gets its column number as a suffix."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = format_cell(cell).strip()
        while not name or name in names:
            name = f"{name or 'column'}_{number}"
        names[name] = None
    return list(names)


def count_cells(cells: Sequence[Any]) -> int:
    """Return the length of `cells` without the empty ones that spreadsheets leave at the end."""
    return next((count for count in range(len(cells), 0, -1) if str(cells[count - 1]).strip()), 0)


def make_header_error(location: str, names: Iterable[Any], columns: Columns) -> InputError:
    """Return the error for a table in which no row names the text column."""
    cause = f"no column {columns.text!r}" if columns.text else "no known text column"
    return make_column_error(location, names, cause)


def make_column_error(location: str, names: Iterable[Any], cause: str) -> InputError:
    """Return an error that states `cause` and lists the column `names`."""
    listing = ", ".join(repr(str(name)[:30]) for name in list(names)[:30])
    return InputError(
        f"{location} has {cause}. Its columns are: {listing}. Name the right ones with "
        "--text-column and --label-column, or add a header line if there is none."
    )


def format_cell(cell: Any) -> str:
    """Convert a cell to text. The items of a nested value become lines."""
    if isinstance(cell, (list, dict)):
        return "\n".join(map(format_cell, cell.values() if isinstance(cell, dict) else cell))
    return "" if cell is None else cell if type(cell) is str else str(cell).removesuffix(".0")
