"""Text that an editor has marked as quoted exactly, with [sic] or （原文如此）."""

import re

from newsbayes.io.documents.spans import HIDDEN, TRANSPARENT, Range

_MAX_MARKED_LENGTH = 200
_FORMATTING = f"[ \xa0*_{TRANSPARENT}]"
# In Markdown, an escaped bracket is hidden.
_MARKER = re.compile(
    rf"[\[(（【［〔{HIDDEN}]{_FORMATTING}*+(?:sic\b|原文如此|原文照[录錄])", re.IGNORECASE
)
# Chinese has no spaces that would delimit the marked word, so the whole clause is taken.
_MARKED_TEXT = re.compile(
    rf"""(?: “[^“”\n]*+” | ‘[^‘\n]*’ | 「[^「」\n]*+」 | "[^"\n]*+"
           | [A-Za-z'’{TRANSPARENT}-]++ | [\u3400-\u9fff][\w{TRANSPARENT}*]*+ )
         (?:{_FORMATTING}|[{HIDDEN},.!?，。！？])*+\Z""",
    re.VERBOSE,
)


def find_sic_ranges(prose: str) -> list[Range]:
    """Return the sorted, disjoint range of each marker with its word, clause or quotation."""
    ranges, previous_end = [], 0
    for marker in _MARKER.finditer(prose):
        window_start = max(marker.start() - _MAX_MARKED_LENGTH, previous_end)
        marked = _MARKED_TEXT.search(prose, window_start, marker.start())
        ranges.append(((marked or marker).start(), marker.end()))
        previous_end = marker.end()
    return ranges
