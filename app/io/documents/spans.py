"""Spans of markup, and the masks that replace them for the engines."""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

# Masks a character that must not be edited. It separates the words on its two sides.
HIDDEN = "\ufffc"
# Masks markup that may be inside a word. Normalization drops it, which joins its two sides.
TRANSPARENT = "\0"

type Range = tuple[int, int]  # start and end


class Prose(NamedTuple):
    """The prose segments of a document, each at its source offset, with masks between them.

    Attributes:
        text: The source with everything that is not prose masked, at the same length.
        read_only_ranges: Sorted, disjoint ranges that are checked but must not be changed.
        element_edges: Sorted offsets at which a link or a content control starts or ends, in a
            format whose markup takes up no characters of `text`.
    """

    text: str
    read_only_ranges: Sequence[Range] = ()
    element_edges: Sequence[int] = ()


class SpanKind(Enum):
    """How a span affects the prose around it."""

    INLINE = auto()  # markup that may be inside a word, such as <b>
    BREAK = auto()  # markup that ends a line, such as <p>
    ENTITY = auto()  # a character reference
    VERBATIM = auto()  # content that is not proofread, such as code


class Span(NamedTuple):
    """`source[start:end]` is not prose. For an entity, `decoded` is the text it stands for."""

    start: int
    end: int
    kind: SpanKind
    decoded: str = ""


def resolve_overlaps(spans: Iterable[Span]) -> list[Span]:
    """Sort `spans` and make them disjoint. The earlier span wins, then the longer one."""
    disjoint, offset = [], 0
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if span.end > max(offset, span.start):
            is_whole = span.start >= offset
            disjoint.append(span if is_whole else Span(offset, span.end, SpanKind.VERBATIM))
            offset = span.end
    return disjoint


def make_disjoint(ranges: Iterable[Range]) -> list[Range]:
    """Return sorted, disjoint ranges that cover the same offsets as `ranges`."""
    spans = resolve_overlaps(Span(start, end, SpanKind.VERBATIM) for start, end in ranges)
    return [(span.start, span.end) for span in spans]


def replace_spans(source: str, spans: Iterable[Span], get_mask: Callable[[Span], str]) -> str:
    """Replace each of the sorted, disjoint `spans` of `source` with `get_mask(span)`."""
    pieces, offset = [], 0
    for span in spans:
        pieces += [source[offset : span.start], get_mask(span)]
        offset = span.end
    return "".join(pieces) + source[offset:]


def hide_ranges(source: str, ranges: Iterable[Range]) -> str:
    """Overwrite the (start, end) `ranges` of `source`, which may overlap, with HIDDEN."""
    spans = [Span(start, end, SpanKind.VERBATIM) for start, end in ranges]
    return mask_spans(source, spans) if spans else source


def mask_spans(source: str, spans: Iterable[Span]) -> str:
    """Return the prose of `source` for proofreading: the same length, with `spans` masked."""
    return replace_spans(source, resolve_overlaps(spans), _build_mask)


def _build_mask(span: Span) -> str:
    length = span.end - span.start
    if span.kind is SpanKind.INLINE:
        return TRANSPARENT * length
    if span.kind is SpanKind.BREAK:
        # With a line end on both sides, no insertion lands inside the markup.
        return f"\n{TRANSPARENT * (length - 2)}\n"[:length]
    return HIDDEN * length
