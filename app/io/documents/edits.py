"""The interface of an article file, and the edits that are written to it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from rapidfuzz.distance import Hamming, Levenshtein

from newsbayes.io.documents.spans import HIDDEN, TRANSPARENT, Prose, Range


class Edit(NamedTuple):
    """Replaces `Article.text[start:end]`, which is one character or none."""

    start: int
    end: int
    replacement: str
    # An insertion takes the formatting of the character at this offset.
    anchor: int


class Article(Protocol):
    """A parsed file.

    Attributes:
        text: The file's text.
        prose: The part of `text` that is proofread, at the same offsets.
        line_locations: For each line of `text`, its location for a reader, such as "line 3".
    """

    text: str
    prose: Prose
    line_locations: list[str]

    def apply_edits(self, edits: Sequence[Edit]) -> bytes:
        """Return the file's content with `edits`, which are in order, and no other change."""


def is_safe_edit(prose: Prose, start: int, end: int, replacement: str) -> bool:
    """Return whether `replacement` may replace `prose.text[start:end]` without a review.

    An edit is unsafe if it changes read-only text, or if it could empty an element. So is a
    deletion at an element's edge, where a repetition may be intended, as in a menu of links.
    """
    if overlaps_ranges(start, end, prose.read_only_ranges):
        return False
    original, edges = prose.text[start:end], prose.element_edges
    pieces = [piece for piece in original.split(TRANSPARENT) if piece]
    follows_markup = prose.text[start - 1 : start] == TRANSPARENT
    precedes_markup = prose.text[end : end + 1] == TRANSPARENT
    is_shorter = len(replacement) < sum(map(len, pieces))
    if not replacement:
        touches_edge = bisect_left(edges, start) < bisect_right(edges, end)
        return not (touches_edge or follows_markup or precedes_markup or TRANSPARENT in original)
    if TRANSPARENT in original:
        return not (is_shorter or len(pieces) > 2 or (follows_markup and precedes_markup))
    return not (is_shorter and bisect_right(edges, start) < bisect_left(edges, end))


def overlaps_ranges(start: int, end: int, ranges: Sequence[Range]) -> bool:
    """Return whether a span overlaps the sorted, disjoint `ranges`, or inserts next to one."""
    if start == end:
        start, end = start - 1, end + 1
    index = bisect_right(ranges, start, key=lambda bounds: bounds[1])
    return index < len(ranges) and ranges[index][0] < end


def compute_edits(prose: str, start: int, end: int, replacement: str) -> Iterator[Edit]:
    """Yield the one-character edits that turn `prose[start:end]` into `replacement`.

    Markup inside the range stays, and so does the formatting of each unchanged character.
    """
    offsets = [offset for offset in range(start, end) if prose[offset] != TRANSPARENT]
    original = "".join(prose[offset] for offset in offsets)
    replacement = replacement.replace(TRANSPARENT, "")
    # A transposition becomes two substitutions, because a deletion could empty an element.
    find_operations = Hamming.editops if len(original) == len(replacement) else Levenshtein.editops
    for operation in find_operations(original, replacement):
        character = "" if operation.tag == "delete" else replacement[operation.dest_pos]
        if operation.tag != "insert":
            offset = offsets[operation.src_pos]
            yield Edit(offset, offset + 1, character, offset)
        elif operation.src_pos:
            offset = offsets[operation.src_pos - 1]
            yield Edit(offset + 1, offset + 1, character, offset)
        else:
            follows_prose = not offsets and prose[start - 1 : start] not in f"\n\t{HIDDEN}"
            yield Edit(start, start, character, start - follows_prose)


def splice_edits(text: str, edits: Sequence[Edit], text_offset: int = 0) -> str:
    """Return `text`, which starts at `text_offset` in the article, with `edits` applied."""
    pieces, offset = [], 0
    for edit in edits:
        pieces += [text[offset : edit.start - text_offset], edit.replacement]
        offset = edit.end - text_offset
    return "".join(pieces) + text[offset:]
