"""Proofreading an article file: its findings in context, and the corrected file."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from newsbayes.errors import replace_control_characters
from newsbayes.io.documents.articles import LINE_END
from newsbayes.io.documents.edits import Article, compute_edits
from newsbayes.io.documents.spans import HIDDEN, TRANSPARENT
from newsbayes.spelling.checker import DEFAULT_THRESHOLD, Correction, SpellChecker

_CONTEXT_LENGTH = 20  # characters on each side


class LocatedCorrection(NamedTuple):
    """A correction with its location and context. All of its strings are printable."""

    location: str
    before: str
    original: str
    replacement: str
    after: str
    correction: Correction

    def to_row(self) -> dict[str, Any]:
        """Return this correction as a row of a findings file."""
        return {
            "place": self.location,
            "context": f"{self.before}[{self.original}]{self.after}",
            "original": self.original,
            "suggestion": self.replacement,
            "probability": self.correction.suggestions[0].probability,
            "kind": self.correction.kind,
            "applied": self.correction.applied,
        }


@dataclass(frozen=True, slots=True)
class ProofreadingResult:
    """The corrections of an article and of its title, each in reading order."""

    article: Article
    corrections: list[LocatedCorrection]
    title_corrections: list[LocatedCorrection]

    def build_corrected_file(self) -> bytes:
        """Return the article's file with the applied corrections."""
        prose = self.article.prose.text
        corrections = (located.correction for located in self.corrections)
        edits = [
            edit
            for correction in corrections
            if correction.applied
            for edit in compute_edits(
                prose, correction.start, correction.end, correction.suggestions[0].text
            )
        ]
        return self.article.apply_edits(edits)


def proofread_article(
    checker: SpellChecker,
    article: Article,
    title: str | None = None,
    *,
    threshold: float = DEFAULT_THRESHOLD,
    thorough: bool = False,
) -> ProofreadingResult:
    """Check `article` as one text. The other parameters are those of `SpellChecker.check`."""
    checked = checker.check_prose(article.prose, title, threshold=threshold, thorough=thorough)
    corrections = _locate_corrections(article.text, article.line_locations, checked.corrections)
    title_corrections = []
    if title and checked.title:
        locations = ["title"] * (len(title) + 1)
        title_corrections = list(_locate_corrections(title, locations, checked.title.corrections))
    return ProofreadingResult(article, list(corrections), title_corrections)


def _locate_corrections(
    text: str, line_locations: Sequence[str], corrections: list[Correction]
) -> Iterator[LocatedCorrection]:
    line_ends = [match.end() for match in LINE_END.finditer(text)]
    for correction in corrections:
        start, end = correction.start, correction.end
        before = LINE_END.split(text[max(start - _CONTEXT_LENGTH, 0) : start])[-1]
        after = LINE_END.split(text[end : end + _CONTEXT_LENGTH])[0]
        yield LocatedCorrection(
            line_locations[bisect(line_ends, start)],
            _make_printable(before),
            _make_printable(correction.original),
            _make_printable(correction.suggestions[0].text),
            _make_printable(after),
            correction,
        )


def _make_printable(text: str) -> str:
    """Drop the masks in `text`, and replace its white space and control characters."""
    unmasked = text.replace(TRANSPARENT, "").replace(HIDDEN, "")
    return replace_control_characters(re.sub(r"\s", " ", unmasked))
