"""Detecting a file's format from its content, and reading it as a stream of records."""

import re
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from newsbayes.errors import InputError
from newsbayes.io.columns import (
    Columns,
    HeaderScore,
    Record,
    count_cells,
    make_header_error,
    match_columns,
    score_header,
)
from newsbayes.io.json_records import read_json_array, read_json_lines
from newsbayes.io.sources import OFFICE_SIGNATURES, Source, open_source, read_lines
from newsbayes.io.tables import MAX_HEADER_ROW, build_records, find_header, split_rows
from newsbayes.io.workbooks import read_workbook

_MARKUP_SUFFIXES = (".xml", ".rss", ".atom", ".opml", ".html", ".htm", ".xhtml", ".mht", ".mhtml")
_MARKUP_START = re.compile(
    r"""\s*+(?><!--.*?-->\s*+)*+
        <(?:\?xml|!doctype|(?:html|head|body|meta|rss|feed|rdf:rdf|channel|opml|doc)[\s>])""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_JSON_FEED_START = re.compile(r'\s*+\{.*?"version"\s*:\s*"https?:[\\/]+jsonfeed\.org', re.DOTALL)
# A comma belongs to a fastText label, unless the file uses commas to end its labels.
_FASTTEXT_LABEL = re.compile(r"(?<![^\s,，])__label__(\S+?)(?:\s?,(?!\S)|,(?=__label__)|(?!\S))")
_FASTTEXT_COMMA_LABEL = re.compile(r"(?<![^\s,，])__label__([^\s,，]+)\s?[,，]?")


def read_file(path: Path, columns: Columns, encoding: str | None) -> Iterator[Record]:
    """Yield the records of a file in any supported format. `-` is standard input."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".doc", ".docx"):
        raise InputError(f"{path} is a Word document, and not rows of texts. Save it as .txt.")
    with open_source(path, encoding) as source:
        if source.start.startswith(OFFICE_SIGNATURES) or suffix == ".xlsx":
            with tempfile.TemporaryFile() as file:  # a pipe is not seekable
                file.writelines(source.iter_bytes())
                yield from read_workbook(source.name, file, columns)
        else:
            yield from _read_text(source, suffix, columns)


def _read_text(source: Source, suffix: str, columns: Columns) -> Iterator[Record]:
    head = source.peek_lines()
    prefix = "".join(head)
    if suffix in _MARKUP_SUFFIXES or _MARKUP_START.match(prefix) or _JSON_FEED_START.match(prefix):
        raise InputError(
            f"{source.name} is a feed, an HTML page or another XML document, which cannot be read "
            "as rows. Extract its texts to CSV or JSON Lines, with a row for each item."
        )
    if re.match(r"\s*\[\s*\{", prefix):
        return read_json_array(source)
    if _matches_most(r'^\s*\{\s*"', head) or suffix in {".jsonl", ".ndjson", ".json"}:
        return read_json_lines(source)
    if _matches_most(_FASTTEXT_LABEL, head):
        has_commas = _matches_most(r"__label__[^\s,，]++[,，](?!__label__)", head)
        pattern = _FASTTEXT_COMMA_LABEL if has_commas else _FASTTEXT_LABEL
        return (_parse_fasttext_line(*line, pattern) for line in _locate_lines(source))
    return _read_delimited(source, head, suffix, columns)


def _read_delimited(
    source: Source, head: list[str], suffix: str, columns: Columns
) -> Iterator[Record]:
    """Read a table with a header, tab-separated lines without one, or else a text per line."""
    filled_lines, is_table = [line for line in head if line.strip()], suffix in {".csv", ".tsv"}
    lines, has_tabs = _locate_lines(source), _matches_most("\t", head)
    delimiters = "\t,;|，" if suffix == ".tsv" else ",\t;|，"  # the first wins a tie
    tables = {delimiter: list(split_rows(head, delimiter)) for delimiter in delimiters}
    headers = {
        delimiter: header
        for delimiter, rows in tables.items()
        if (header := find_header(rows, columns, is_table))
    }
    scores = {delimiter: score_header(columns, row.cells) for delimiter, row in headers.items()}
    delimiter = max(scores, key=scores.__getitem__, default="")
    score = scores.get(delimiter, HeaderScore(0, False, 0))
    is_certain = score.role_count > 1 or bool(delimiter and columns.text)
    if has_tabs and not (is_certain or columns.text) and (names := _infer_columns(filled_lines)):
        return (_parse_tabbed_line(*line, names) for line in lines if line[1].strip())
    if is_certain or (delimiter not in ("", "，") and (score.width > 1 or suffix != ".txt")):
        is_padded = any(cell.startswith(" ") for cell in headers[delimiter].cells)
        rows = split_rows(source.iter_lines(), delimiter, source.name, skipinitialspace=is_padded)
        return build_records(rows, headers[delimiter], columns, f"{source.name}:")
    if filled_lines and (is_table or columns.text or has_tabs):
        list(islice(lines, MAX_HEADER_ROW))  # raises if a wrong encoding is the cause
        delimiter = max(",\t;|", key=lambda char: sum(char in line for line in filled_lines))
        first_rows = (row.cells for row in tables[delimiter][:MAX_HEADER_ROW])
        raise make_header_error(source.name, max(first_rows, key=count_cells, default=()), columns)
    return (Record(location, {"text": line}) for location, line in lines)


def _locate_lines(source: Source) -> Iterator[tuple[str, str]]:
    """Yield each line's location and its text without the line end."""
    for number, line in enumerate(source.iter_lines(), 1):
        yield f"{source.name}:{number}", line.rstrip("\r\n")


def _matches_most(pattern: str | re.Pattern[str], lines: list[str]) -> bool:
    """Return whether `pattern` occurs in more than half of the non-empty `lines`."""
    matches = [bool(re.search(pattern, line)) for line in lines if line.strip()]
    return 2 * sum(matches) > len(matches)


def _parse_fasttext_line(location: str, line: str, label_pattern: re.Pattern[str]) -> Record:
    labels, text = label_pattern.findall(line), label_pattern.sub("", line).strip()
    return Record(location, {"label": labels if len(labels) > 1 else "".join(labels), "text": text})


def _infer_columns(lines: list[str]) -> list[str] | None:
    """Return the columns of tab-separated `lines`, or None if the first may be a header."""
    rows = [line.rstrip().split("\t") for line in lines if "\t" in line.strip()]
    if 2 * sum(len(row) >= 4 and "http" in row[2][:5] for row in rows) > len(rows):
        return ["label", "title", "url", "text"]  # the Sogou corpus
    if 2 * len(pairs := [row for row in rows if len(row) == 2]) <= len(rows):
        return None
    first_column, second_column = zip(*pairs, strict=True)
    labels, texts = sorted(  # labels repeat, or else are shorter
        (first_column, second_column),
        key=lambda cells: (2 * len(set(cells)) > len(cells), len("".join(cells))),
    )
    is_label_reserved, is_text_reserved = (
        any(match_columns(Columns(), (cells[0].strip('" '),))[:2]) for cells in (labels, texts)
    )
    is_short = len(texts[0]) < min(16, sorted(map(len, texts))[len(texts) // 2] / 2)
    is_name = labels.count(labels[0]) == 1 and (is_short or re.fullmatch(r"(?a)\w+|..", texts[0]))
    if is_text_reserved or (is_name and (is_label_reserved or len(pairs) > 2 * len(set(labels)))):
        return None
    return ["label", "text"] if labels is first_column else ["text", "label"]


def _parse_tabbed_line(location: str, line: str, names: list[str]) -> Record:
    """Split `line` into the columns `names`. Any further tabs belong to the text."""
    cells = (line.split if names[-1] == "text" else line.rsplit)("\t", len(names) - 1)
    if len(cells) < len(names):
        return Record(location, {}, f"not {' <TAB> '.join(names)}")
    return Record(location, dict(zip(names, map(_unquote_cell, cells), strict=True)))


def _unquote_cell(cell: str) -> str:
    cell = cell.strip()
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def read_directory(root: Path, encoding: str | None) -> Iterator[Record]:
    """Yield a record for each .txt file under `root`, labeled with its top-level directory."""
    for path in _iter_files(root):
        name = path.relative_to(root)
        cells = {"file": name.as_posix(), "label": name.parts[0] if name.parent.name else None}
        if path.suffix.lower() != ".txt":
            yield Record(str(path), {}, "not a .txt file", is_row=False)
            continue
        try:
            yield Record(str(path), cells | {"text": "".join(read_lines(path, encoding))})
        except InputError:
            expected = encoding or "UTF-8, UTF-16, GB18030 or Big5"
            yield Record(str(path), {}, f"not readable as {expected}")


def _iter_files(directory: Path) -> Iterator[Path]:
    for path in sorted(directory.iterdir()):
        if not path.name.startswith((".", "__MACOSX")):
            yield from _iter_files(path) if path.is_dir() else [path]
