"""House rules: spellings that are always replaced, regardless of the models."""

import csv
import math
import re
from collections.abc import Iterator, Mapping
from os import PathLike
from unicodedata import normalize

import rjieba

from newsbayes.errors import InputError
from newsbayes.io.comments import strip_comment
from newsbayes.io.sources import read_lines
from newsbayes.spelling.findings import HIDDEN, Finding, Suggestion
from newsbayes.spelling.script import convert_to_traditional, is_traditional
from newsbayes.text.characters import to_codes
from newsbayes.text.glossary import Glossary
from newsbayes.text.normalization import AlignedText, normalize_text

_DELIMITERS = "\t,，;；|"
_HEADING_NOUN = (
    r"(?:的?(?:用?[词字]|词[语汇条]|写法|用法|用语|说法|表述|表达|拼写|名称|术语|内容)"
    r"|[ _-]?(?:word|term|spelling|form|usage|text)s?)"
)
_RIGHT_QUALIFIER = "正确|规范|标准|建议|推荐"
# The patterns of each side are in order of precedence, because a column of notes may match too.
_WRONG_HEADINGS, _RIGHT_HEADINGS = (
    [re.compile(f"(?:{qualifiers}){_HEADING_NOUN}?") for qualifiers in side]
    for side in (
        (
            "错误?|误|wrong|incorrect",
            f"[不非](?:{_RIGHT_QUALIFIER})|错别|易错|误用|禁用|慎用|避免|原|原文|原始|旧|查找"
            "|(?:替换|修改)前|avoid|banned|forbidden|deprecated|non-?standard|misspell(?:ed|ing)"
            "|typo|error|bad|original|old|before|find|from",
        ),
        (
            "正确?|right|correct",
            f"{_RIGHT_QUALIFIER}|首选|新|应为|改为|(?:替换|修改)[为后]?|preferred|recommended"
            "|standard|suggest(?:ed|ion)|correct(?:ed|ion)|replace(?:ment| with)?|use|good|new"
            "|after|to",
        ),
    )
)
_NUMERAL = "[0-9〇零一二两三四五六七八九十百千万亿]"
_NUMBER = re.compile(
    rf"(?:[几数](?=[十百千万亿]))?{_NUMERAL}+"
    rf"(?:(?:点|分之|(?<=\d)(?:[.:/~-](?=\d)|,(?=\d{{3}}))){_NUMERAL}+)*"
)
# The text before and after a match that makes it a part of a file name, a path or an identifier.
_FILE_NAME_PREFIX = re.compile(
    r"(?:[A-Za-z0-9]_[A-Za-z0-9-]*|[A-Za-z]:\\[\w\\.-]*|(?<![\w/])[~.]*/[A-Za-z0-9_./-]*)\Z"
)
_FILE_NAME_SUFFIX = re.compile(r"(?a)[\w-]*?(?:_[A-Za-z0-9]|\.(?:[a-z][a-z0-9]*|[A-Z][A-Z0-9]+)\b)")
_FILE_STEM = re.compile(r"(?a)[A-Za-z][\w-]+\.\Z")
_FILE_NAME_CONTEXT_LENGTH = 64
_CONTEXT_LENGTH = 12  # characters that are segmented on each side of a match
_JIEBA_TOKEN_COUNT = 60_000_000  # the sum of the frequencies in its dictionary
_MISSPELLING_LOG_PROBABILITY = math.log(0.1)
_CHINESE_RUN = re.compile("[一-鿿]*")

NumberedRow = tuple[int, list[str]]  # a line number and the line's cells


class HouseRules:
    """Replacements of wrong spellings, which `rules` maps to the right ones.

    A wrong spelling in normalized form matches any letter case, width and script. Any other
    matches only as written.
    """

    def __init__(self, rules: Mapping[str, str]) -> None:
        self._rules = {wrong.strip(): right for wrong, right in rules.items()}
        if not all(map(normalize_text, self._rules)):
            raise InputError("A house rule has no wrong spelling. Give one, or remove the rule.")
        self._wrong = Glossary(self._rules)
        self.right = Glossary(self._rules.values())

    def check(self, aligned: AlignedText, hidden: str) -> list[Finding]:
        """Return a finding for each match. The leftmost match wins, and then the longest.

        `hidden` is the source text with `HIDDEN` at each character that must not change.
        """
        starts, ends = self._wrong.find(to_codes(aligned.text))
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        findings, previous_end = [], 0
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            source_start, source_end = aligned.to_source_span(start, end)
            if start < previous_end or HIDDEN in hidden[source_start:source_end]:
                continue
            replacement = self._get_replacement(aligned, start, end)
            if (
                replacement is None
                or _splits_number(aligned.text, start, end, replacement)
                or _is_in_file_name(aligned.masked_source, source_start, source_end)
                or _crosses_word_boundary(aligned.text, start, end, replacement)
            ):
                continue
            previous_end = end
            if not _is_already_correct(replacement, aligned, start, end):
                suggestions = [Suggestion(replacement, 1.0)]
                findings.append(Finding(source_start, source_end, suggestions, "rule"))
        return findings

    def _get_replacement(self, aligned: AlignedText, start: int, end: int) -> str | None:
        """Return the right spelling in the match's letter case and script, if a rule applies."""
        original = aligned.get_source_text(start, end)
        if original in self._rules:
            return self._rules[original]
        if (right := self._rules.get(aligned.text[start:end])) is None:
            return None
        if right.islower() and right != original.lower() and original[0].isupper():
            return right.upper() if original.isupper() else right[0].upper() + right[1:]
        if is_traditional(aligned, start):
            return convert_to_traditional(aligned, start, end, right)
        return right


def _splits_number(text: str, start: int, end: int, replacement: str) -> bool:
    """Return whether `text[start:end]` takes part of a number, as 5% does in 2.5%.

    Chinese numerals also occur in words, so those that `replacement` keeps do not count: 唯一 may
    replace 惟一 in 惟一一个.
    """
    for number in _NUMBER.finditer(text, max(start - _CONTEXT_LENGTH, 0), end + _CONTEXT_LENGTH):
        overlap = text[max(start, number.start()) : min(end, number.end())]
        for offset, has_affix in ((start, str.startswith), (end, str.endswith)):
            if number.start() < offset < number.end() and (
                overlap.isascii() or not has_affix(normalize_text(replacement), overlap)
            ):
                return True
    return False


def _is_in_file_name(source: str, start: int, end: int) -> bool:
    """Return whether `source[start:end]` is a part of a file name, a path or an identifier."""
    context_start = max(start - _FILE_NAME_CONTEXT_LENGTH, 0)
    return bool(
        _FILE_NAME_SUFFIX.match(source, end, end + _FILE_NAME_CONTEXT_LENGTH)
        or _FILE_NAME_PREFIX.search(source, context_start, start)
        or ("a" <= source[start] <= "z" and _FILE_STEM.search(source, context_start, start))
    )


def _crosses_word_boundary(text: str, start: int, end: int, replacement: str) -> bool:
    """Return whether `text[start:end]` takes part of another word, as 人大 does in 人/大概."""
    match = text[start:end]
    before = _get_chinese_prefix(text[max(start - _CONTEXT_LENGTH, 0) : start][::-1])[::-1]
    after = _get_chinese_prefix(text[end : end + _CONTEXT_LENGTH])
    words = _cut_words(before + match + after)
    offset, match_start, match_end = 0, len(before), len(before) + len(match)
    for word in words:
        word_start, offset = offset, offset + len(word)
        if word_start <= match_start and match_end <= offset:
            # Inside a compound: 人大 is a part of 人大代表, but not of 成人大学.
            prefix, suffix = word[: match_start - word_start], word[match_end - word_start :]
            return bool(
                (prefix and not _is_word(prefix) and _is_word(prefix[-1] + match[0]))
                or (suffix and not _is_word(suffix) and _is_word(match[-1] + suffix[0]))
            )
        if word_start < match_start < offset or word_start < match_end < offset:
            # jieba does not know a misspelling, and may cut through it, as in 必/竟是. Compare that
            # with the segmentation in which the match is one word, 必竟/是, that stands for 毕竟.
            match_score = _score_words([normalize_text(replacement)]) + _MISSPELLING_LOG_PROBABILITY
            context_score = _score_words([*_cut_words(before), *_cut_words(after)])
            return match_score + context_score <= _score_words(words)
    return False


def _get_chinese_prefix(text: str) -> str:
    match = _CHINESE_RUN.match(text)
    return match[0] if match else ""


def _cut_words(text: str) -> list[str]:
    """Segment `text` into dictionary words. jieba's HMM would join a misspelling to a neighbor."""
    return list(rjieba.cut(text, False))


def _score_words(words: list[str]) -> float:
    """Return the log probability of `words` in jieba's unigram model."""
    frequencies = (rjieba.suggest_freq(word) if word else 1 for word in words)
    return sum(math.log(frequency / _JIEBA_TOKEN_COUNT) for frequency in frequencies)


def _is_word(text: str) -> bool:
    return len(text) > 1 and len(_cut_words(text)) == 1


def _is_already_correct(right: str, aligned: AlignedText, start: int, end: int) -> bool:
    """Return whether the match is part of the `right` spelling, as 人大 is of 全国人大."""
    normalized = normalize_text(right)
    if len(normalized) <= end - start:
        return aligned.get_source_text(start, end) == right
    return normalized in aligned.text[max(end - len(normalized), 0) : start + len(normalized)]


def read_rules(path: str | PathLike[str] | None, encoding: str | None = None) -> dict[str, str]:
    """Return the right spelling for each wrong one, from a file of `wrong,right` lines.

    A `path` of None gives no rules. An `encoding` of None is detected.
    """
    rules: dict[str, str] = {}
    for number, cells in _select_pairs(list(_read_rows(path, encoding)), path) if path else []:
        if len(cells) != 2 or not all(cells):
            raise InputError(
                f"Line {number} of {path} is not a pair. Write wrong,right on each line, and quote "
                "a spelling that contains a comma or #. A title or a column of notes needs the "
                "header wrong,right."
            )
        wrong, right = cells
        if rules.setdefault(wrong, right) != right:
            raise InputError(f"Line {number} of {path} gives {wrong} a second spelling. Keep one.")
    return rules


def _select_pairs(rows: list[NumberedRow], path: str | PathLike[str]) -> list[NumberedRow]:
    """Keep the two columns that a header names, or else each row's non-empty cells."""
    for header_index, (header_number, header) in enumerate(rows):
        headings = list(map(_normalize_heading, header))
        wrong_indexes = _find_columns(headings, _WRONG_HEADINGS)
        right_indexes = _find_columns(headings, _RIGHT_HEADINGS)
        if len(wrong_indexes) == len(right_indexes) == 1:
            indexes = wrong_indexes[0], right_indexes[0]
            return [
                (number, [cells[index] for index in indexes if index < len(cells)])
                for number, cells in rows[header_index + 1 :]
                if cells != header
            ]
        if sum(map(bool, header)) > 1:  # only a title may be above the header
            if _resembles_header([heading for heading in headings if heading]):
                raise InputError(
                    f"Line {header_number} of {path} looks like a header, but does not identify "
                    "one column of wrong spellings and one of right spellings. Name them wrong and "
                    "right, or 错误 and 正确. If the line is a rule, add that header above it."
                )
            break
    return [(number, [cell for cell in cells if cell]) for number, cells in rows]


def _normalize_heading(cell: str) -> str:
    """Return the normalized `cell`, without a final note in parentheses."""
    return re.sub(r"\([^()]*\)$", "", normalize_text(cell).strip()).strip()


def _is_reversed_header(comment: str) -> bool:
    """Return whether `comment` names two columns, with the right spellings first."""
    headings = list(map(_normalize_heading, re.split(f"[{_DELIMITERS}]", comment.lstrip("#＃ \t"))))
    return bool(
        _find_columns(headings[:1], _RIGHT_HEADINGS)
        and _find_columns(headings[1:], _WRONG_HEADINGS)
    )


def _find_columns(headings: list[str], patterns: list[re.Pattern[str]]) -> list[int]:
    """Return the indexes of the `headings` that match the first of `patterns` that matches any."""
    for pattern in patterns:
        if indexes := [index for index, name in enumerate(headings) if pattern.fullmatch(name)]:
            return indexes
    return []


def _resembles_header(headings: list[str]) -> bool:
    """Return whether a first row is unlikely to be a rule.

    A heading of right spellings in the second column is no evidence, as in the rule 建义,建议.
    """
    return bool(
        _find_columns(headings, _WRONG_HEADINGS)
        or _find_columns(headings[:1], _RIGHT_HEADINGS)
        or all(re.search(f".{_HEADING_NOUN}$", heading) for heading in headings)
    )


def _read_rows(path: str | PathLike[str], encoding: str | None) -> Iterator[NumberedRow]:
    """Split each non-empty line at a delimiter in it, preferring that of the previous line."""
    delimiters, is_first_row = list(_DELIMITERS), True
    for number, line in enumerate(read_lines(path, encoding), 1):
        if line.lstrip().startswith(("#", "＃")):
            if is_first_row and _is_reversed_header(line):
                raise InputError(
                    f"Line {number} of {path} is a header in a comment, which would be ignored. "
                    "Remove its #, or remove the line if the wrong spellings come first."
                )
            continue
        if line.lower().startswith("sep="):
            continue
        line = strip_comment(line.strip("\r\n"))
        try:
            splits = [
                next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                for delimiter in delimiters
            ]
        except csv.Error as error:
            raise InputError(f"Line {number} of {path} is not a pair: {error}.") from None
        chosen_index = next((index for index, cells in enumerate(splits) if len(cells) > 1), 0)
        delimiters.insert(0, delimiters.pop(chosen_index))
        cells = [normalize("NFC", cell.strip()) for cell in splits[chosen_index]]
        if any(cells):
            is_first_row = False
            yield number, cells
