"""Conversion of replacements to Traditional script, since the engines work in Simplified."""

from functools import cache
from typing import Any

from newsbayes.text.normalization import AlignedText

_DETECTION_RADIUS = 40  # characters
_CONVERSION_RADIUS = 3


def is_traditional(aligned: AlignedText, offset: int) -> bool:
    """Return whether the line has more Traditional than Simplified characters around `offset`."""
    start = max(offset - _DETECTION_RADIUS, 0)
    start = max(start, aligned.text.rfind("\n", start, offset) + 1)
    normalized = aligned.text[start : offset + _DETECTION_RADIUS].partition("\n")[0]
    source_offsets = aligned.starts[start : start + len(normalized)].tolist()
    original = [aligned.source[source_offset] for source_offset in source_offsets]
    traditional_count = sum(
        char != normalized_char and "\u3400" <= char <= "\u9fff"
        for char, normalized_char in zip(original, normalized, strict=True)
    )
    if not traditional_count:
        return False
    converted = _load_converter().convert(normalized)
    convertible_count = sum(
        char != converted_char for char, converted_char in zip(normalized, converted, strict=False)
    )
    return 2 * traditional_count > convertible_count


def convert_to_traditional(aligned: AlignedText, start: int, end: int, replacement: str) -> str:
    """Convert `replacement` for `aligned.text[start:end]` in context, as 发 may be 發 or 髮."""
    before = aligned.text[max(start - _CONVERSION_RADIUS, 0) : start]
    after = aligned.text[end : end + _CONVERSION_RADIUS]
    converted: str = _load_converter().convert(before + replacement + after)
    return converted[len(before) : len(converted) - len(after)]


@cache
def _load_converter() -> Any:
    from opencc import OpenCC

    return OpenCC("s2tw")
