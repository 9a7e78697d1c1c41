"""Parsing word lists, jieba dictionaries and seed words."""

import csv
import re
from collections.abc import Iterable
from itertools import product
from unicodedata import normalize

from newsbayes.errors import InputError
from newsbayes.io.columns import count_cells
from newsbayes.io.comments import strip_comment
from newsbayes.text.names import normalize_name

# jieba's part-of-speech tags. Those in the first group are not the end of any ordinary phrase.
_DISTINCT_TAG = re.compile(r"[ijlnv]|n[grstwz]|nrt|nrfg|v[dginq]|a[dgn]|eng")
_TAG = re.compile(rf"{_DISTINCT_TAG.pattern}|[a-z]|[dmrtz]g|df|mq|r[rz]|u[dgjlvz]|xc")
_DELIMITERS = "\t,，;；|、"
_WORD_HEADING = re.compile(
    r"(?:关键|關鍵|停用|自定义|自定義|专有|專有|敏感|[单單名])?(?:[词詞][语語汇彙条條]?|名[词詞])"
    r"|关键字|關鍵字|术语|術語|名[称稱]"
    r"|(?:key|stop ?)?words?|terms?|phrases?|names?"
)
_QUOTED_TEXT = re.compile(r'"(?:[^"]|"")*"|“[^“”]*”')
# Stop lists have entries that are punctuation, so a separator counts only between two words.
_WORD_SEPARATOR = re.compile(
    rf"[\w)）》+#](?!(?<=\d),\d{{3}}\b) *+[{_DELIMITERS}｜][{_DELIMITERS} ]*+[\w(（《]"
    r"|[一-鿿][\s/／]++[一-鿿]"
)
_CONTROL_CHARACTER = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_SEED_COMMENT = re.compile(r"(?:^|\s)(?:[#＃]|//)")
_SEED_WORD = re.compile(r"[^\s,，、;；|/。\"“”]+")


def parse_words(lines: Iterable[str], file_name: str) -> tuple[str, ...]:
    """Return the entries of a word list, the words of a jieba dictionary, or a table's word column.

    Raises:
        InputError: If a line may hold several words, or if the lines could be either a word list
            or a dictionary.
    """
    lines = [normalize("NFC", line.rstrip("\r\n")) for line in lines]
    if (cells := _read_word_column(lines, file_name)) is not None:
        for number, cell in cells.items():
            _check_single_word(cell, f"{file_name}:{number}")
        return tuple(map(_unquote_word, cells.values()))
    entries = {
        number: entry for number, line in enumerate(lines, 1) if (entry := _clean_entry(line))
    }
    fields = {number: _split_dictionary_line(entry) for number, entry in entries.items()}
    is_dictionary = any(_is_dictionary_line(entries[number], *fields[number]) for number in entries)
    for number, (word, frequency, tag) in fields.items():
        if "\t" in word or not (is_dictionary and (frequency or tag)):  # else a field delimits it
            _check_single_word(word, f"{file_name}:{number}")
    if is_dictionary:
        return tuple(_unquote_word(word) for word, _, _ in fields.values())
    mostly_numbered = 2 * sum(bool(frequency) for _, frequency, _ in fields.values()) > len(fields)
    for number, (word, frequency, tag) in fields.items():
        if not word.isascii() and (tag or (frequency and mostly_numbered)):
            raise InputError(
                f"{file_name}:{number}: {entries[number][:80]!r} may be a phrase, or a word with "
                'its jieba frequency or tag. Put a phrase in double quotes, as in "小米 14". '
                "To mark a dictionary, give any one word both fields, as in 固态电池 500 nz."
            )
    return tuple(map(_unquote_word, entries.values()))


def _clean_entry(line: str) -> str:
    """Remove the comment, the padding, and the delimiters that empty columns leave after a word."""
    entry = strip_comment(line.strip()).strip()
    return entry.rstrip(_DELIMITERS + " ") if re.search(r"\w", entry) else entry


def _check_single_word(entry: str, location: str) -> None:
    """Raise an InputError if `entry` has a separator between two words, outside quotes."""
    if _WORD_SEPARATOR.search(_QUOTED_TEXT.sub("_", entry)):
        raise InputError(
            f"{location}: {entry[:80]!r} may be several words or columns. Write one word per line, "
            "and put a phrase with a separator in double quotes. In a table, name the column of "
            "words in a header, as in 词语,备注 or word,note."
        )


def _read_word_column(lines: list[str], file_name: str) -> dict[int, str] | None:
    """Return the cells under a word heading by line number, or None if there is no header.

    A title may precede the header. A cell that is quoted in the file stays quoted.
    """
    indexes = [index for index, line in enumerate(lines) if _clean_entry(line).strip(_DELIMITERS)]
    for index, delimiter in product(indexes[:-1][:2], _DELIMITERS.removesuffix("、")):
        header = [normalize_name(cell).strip('"') for cell in lines[index].split(delimiter)]
        column = next((i for i, name in enumerate(header) if _WORD_HEADING.fullmatch(name)), None)
        if column is None or len(header) == 1 or any(map(str.isdecimal, header)):
            continue
        cells, number = {}, index + 2
        reader = csv.reader(
            (line + "\n" for line in lines[index + 1 :]),
            delimiter=delimiter,
            skipinitialspace=True,
            strict=True,
        )
        try:
            for row in reader:
                cell = "".join(row[column : column + 1])
                quoted = '"' + cell.replace('"', '""') + '"'
                if cell.strip() and not lines[number - 1].startswith("# "):
                    if count_cells(row) > len(header) or "\n" in cell:
                        raise csv.Error("its cells do not fit the header")
                    cells[number] = quoted if quoted in lines[number - 1] else _clean_entry(cell)
                number = index + 2 + reader.line_num
        except csv.Error as error:
            raise InputError(
                f"{file_name}:{number} is not a valid row: {error}. Write one word per row, and "
                "put a cell with a separator in a pair of double quotes."
            ) from None
        return {number: cell for number, cell in cells.items() if cell}
    return None


def _split_dictionary_line(line: str) -> tuple[str, str, str]:
    """Split `line` into a word, an optional frequency and an optional tag, as jieba does."""
    word, suffixes = line, []
    for is_field in (_TAG.fullmatch, str.isdecimal):
        *rest, last = word.rsplit(maxsplit=1)
        word, suffix = (rest[0], last) if rest and is_field(last) else (word, "")
        suffixes.append(suffix)
    return word, suffixes[1], suffixes[0]


def _is_dictionary_line(line: str, word: str, frequency: str, tag: str) -> bool:
    """Return whether `line`, which has these fields, cannot be a phrase."""
    if "\t" in line[len(word) :]:
        return True
    is_distinct = bool(_DISTINCT_TAG.fullmatch(tag))
    return bool(is_distinct and frequency if word.isascii() else is_distinct or (frequency and tag))


def _unquote_word(word: str) -> str:
    is_quoted = len(word) > 2 and word[0] + word[-1] in ('""', "“”")
    return word[1:-1].replace('""', '"') if is_quoted else word


def parse_seeds(lines: Iterable[str], file_name: str) -> dict[str, list[str]]:
    """Return the seed words by class, from lines such as `体育: 比赛 球队 冠军`.

    One line may have no words, as in `其他:`. Its class stands for everything else.
    """
    seeds: dict[str, list[str]] = {}
    labels_by_key: dict[str, str] = {}
    locations: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        if not (line := _SEED_COMMENT.split(normalize("NFC", line))[0].strip()):
            continue
        location = f"{file_name}:{number}"
        label, *rest = re.split("[:：]" if re.search("[:：]", line) else "\t", line, maxsplit=1)
        if not (label := label.strip()) or not rest:
            raise InputError(f"{location} is not a class and its words, as in 体育: 比赛 球队")
        check_label(label, location)
        label = labels_by_key.setdefault(normalize_name(label), label)
        seeds[label] = list(dict.fromkeys([*seeds.get(label, []), *_SEED_WORD.findall(rest[0])]))
        locations[label] = location
    if len(empty := [locations[label] for label, words in seeds.items() if not words]) > 1:
        raise InputError(
            f"{' and '.join(empty)} have no words. Only one class can stand for everything else."
        )
    if not seeds:
        raise InputError(
            f"{file_name} has no seed words. Write one class per line, as in 体育: 比赛 球队"
        )
    return seeds


def check_label(label: str, location: str) -> None:
    """Raise an InputError if `label` has a control character or a lone surrogate."""
    if _CONTROL_CHARACTER.search(label):
        raise InputError(f"{location}: the label {label[:30]!r} is not plain text. Correct it.")
