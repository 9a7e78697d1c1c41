"""The spell checker that Python callers, the command line and the service all use."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from os import PathLike

from newsbayes.errors import InputError
from newsbayes.io.documents.edits import is_safe_edit, overlaps_ranges
from newsbayes.io.documents.mixed import extract_prose
from newsbayes.io.documents.spans import HIDDEN, TRANSPARENT, Prose, Range, hide_ranges
from newsbayes.spelling.chinese.speller import ChineseSpeller
from newsbayes.spelling.english.passages import has_latin_word
from newsbayes.spelling.english.speller import EnglishSpeller
from newsbayes.spelling.findings import Finding, Kind, Suggestion
from newsbayes.spelling.rules import HouseRules
from newsbayes.spelling.sic import find_sic_ranges
from newsbayes.text.addresses import find_addresses
from newsbayes.text.batch import PreparedBatch, prepare_batches
from newsbayes.text.document import Document
from newsbayes.text.glossary import Glossary
from newsbayes.text.normalization import AlignedBatch, AlignedText

DEFAULT_THRESHOLD = 0.5
# Plain English skips normalization, which takes as long as checking it.
_NEEDS_NORMALIZATION = re.compile("[^\x01-\x7f‘’“”–—]")
_NO_PROSE = Prose("")


@dataclass(slots=True)
class Correction:
    """`text[start:end] == original` in code points. If `applied`, the first suggestion is used."""

    start: int
    end: int
    original: str
    applied: bool
    suggestions: list[Suggestion]
    kind: Kind


@dataclass(slots=True)
class Checked:
    """`corrected` is the text with the applied corrections, and with no other change."""

    corrected: str
    corrections: list[Correction]
    title: Checked | None = None


@dataclass(slots=True)
class _Options:
    """The validated options of one call."""

    protected_words: list[Glossary]
    threshold: float
    thorough: bool


@dataclass(slots=True)
class _ParsedDocument:
    """A document with the prose of its text and title. `joined_prose` masks `document.joined`."""

    document: Document
    text_prose: Prose
    title_prose: Prose
    joined_prose: str
    has_markup: bool


class SpellChecker:
    """Checks Chinese, English and their mixture.

    Args:
        user_words: Words that are never changed.
        rules: Maps wrong spellings to their replacements, which are applied at any threshold.
        chinese: A model directory that replaces the bundled Chinese model.
        english: A model directory that replaces the bundled English model.
        thorough: Loads BERT for the calls that ask for it: from the hub if True, or from a
            directory.
    """

    def __init__(
        self,
        *,
        user_words: Iterable[str] = (),
        rules: Mapping[str, str] | None = None,
        chinese: str | PathLike[str] | None = None,
        english: str | PathLike[str] | None = None,
        thorough: bool | str | PathLike[str] = False,
    ) -> None:
        self._chinese, self._english = ChineseSpeller(chinese, thorough), EnglishSpeller(english)
        self.saved = [self._chinese.saved, self._english.saved]
        self.thorough = bool(thorough)
        self._user_words = [glossary] if (glossary := Glossary(user_words)) else []
        self._rules = HouseRules(rules) if rules else None

    def check(
        self,
        text: str,
        title: str | None = None,
        *,
        ignore: Iterable[str] = (),
        threshold: float = DEFAULT_THRESHOLD,
        thorough: bool = False,
    ) -> Checked:
        """Check one text. Its markup is neither checked nor changed.

        Args:
            text: Plain text, HTML or Markdown.
            title: A headline, which is checked together with `text`.
            ignore: Words that this call does not change.
            threshold: A suggestion with a higher probability is applied. Others are only listed.
            thorough: Whether BERT rescores doubtful sentences.

        Returns:
            The corrected text and its corrections. The title's are in `title`.
        """
        options = self._build_options(ignore, threshold, thorough)
        return self._check_documents(PreparedBatch([Document(text, title)]), options)[0]

    def check_many(
        self,
        texts: Iterable[str | Document],
        *,
        ignore: Iterable[str] = (),
        threshold: float = DEFAULT_THRESHOLD,
        thorough: bool = False,
    ) -> list[Checked]:
        """Return one result for each of `texts`, in order. The options are those of `check`."""
        options = self._build_options(ignore, threshold, thorough)
        return [
            checked
            for batch in prepare_batches(texts)
            for checked in self._check_documents(batch, options)
        ]

    def check_batch(
        self,
        batch: PreparedBatch,
        *,
        ignore: Iterable[str] = (),
        threshold: float = DEFAULT_THRESHOLD,
        thorough: bool = False,
    ) -> list[Checked]:
        """Like `check_many`, for a `batch` whose normalization other engines share."""
        return self._check_documents(batch, self._build_options(ignore, threshold, thorough))

    def check_prose(
        self,
        prose: Prose,
        title: str | None = None,
        *,
        threshold: float = DEFAULT_THRESHOLD,
        thorough: bool = False,
    ) -> Checked:
        """Like `check`, for a parsed document. Nothing in `prose` is treated as markup."""
        options = self._build_options((), threshold, thorough)
        batch = PreparedBatch([Document(prose.text, title)])
        return self._check_documents(batch, options, prose)[0]

    def _build_options(self, ignore: Iterable[str], threshold: float, thorough: bool) -> _Options:
        if not 0 <= threshold <= 1:
            raise InputError(f"threshold must be a probability from 0 to 1, got {threshold}.")
        if thorough and not self.thorough:
            raise InputError(
                "Thorough checking is not loaded. Start the server with --thorough, "
                "or in Python use SpellChecker(thorough=True)."
            )
        words = ignore if isinstance(ignore, str) else list(ignore)  # Glossary rejects a bare str
        protected_words = [*self._user_words, Glossary(words)] if words else self._user_words
        return _Options(protected_words, threshold, thorough)

    def _check_documents(
        self, batch: PreparedBatch, options: _Options, prose: Prose | None = None
    ) -> list[Checked]:
        """Check every document of `batch`. For a batch of one, `prose` may give the parsed text."""
        documents = [_parse_document(document, prose) for document in batch.documents]
        findings: dict[int, list[Finding]] = {}
        indices_to_normalize = []
        for index, document in enumerate(documents):
            joined = document.joined_prose
            if options.protected_words or self._rules or _NEEDS_NORMALIZATION.search(joined):
                indices_to_normalize.append(index)
            elif has_latin_word(joined):
                masked = hide_ranges(joined, find_addresses(joined.lower()))
                findings[index] = self._check_english(masked)
        if indices_to_normalize:
            findings |= self._find_errors(batch, documents, indices_to_normalize, options)
        return [
            _build_result(document, findings.get(index, []), options.threshold)
            for index, document in enumerate(documents)
        ]

    def _find_errors(
        self,
        batch: PreparedBatch,
        documents: list[_ParsedDocument],
        indices: list[int],
        options: _Options,
    ) -> dict[int, list[Finding]]:
        """Return the findings of the `documents` at `indices`, by index. Some may have no entry."""
        findings = {}
        for aligned, rows in _align_documents(batch, documents, indices):
            chinese = self._chinese.check_batch(aligned, list(rows), options.thorough)
            for row, index in rows.items():
                has_english = has_latin_word(documents[index].joined_prose)
                if has_english or self._rules or chinese.get(row):
                    findings[index] = self._merge_findings(
                        aligned[row], chinese.get(row, []), has_english, options
                    )
        return findings

    def _merge_findings(
        self, aligned: AlignedText, chinese: list[Finding], has_english: bool, options: _Options
    ) -> list[Finding]:
        """Return the `chinese`, English and house rule findings, sorted and disjoint."""
        addresses = [aligned.to_source_span(*span) for span in find_addresses(aligned.text)]
        protected = addresses + _find_occurrences(aligned, options.protected_words)
        masked = hide_ranges(aligned.source, protected)
        findings = []
        if self._rules:
            findings = self._rules.check(aligned, masked)
            matches = [(finding.start, finding.end) for finding in findings]
            masked = hide_ranges(masked, matches + _find_occurrences(aligned, [self._rules.right]))
        # The Chinese speller sees protected words, because they are context for other words.
        findings += [finding for finding in chinese if not _overlaps_hidden(finding, masked)]
        if has_english:
            findings += self._check_english(masked)
        return sorted(findings, key=lambda finding: (finding.start, finding.end))

    def _check_english(self, masked: str) -> list[Finding]:
        return self._english.check(masked.replace(TRANSPARENT, HIDDEN).replace("\xa0", " "))


def _parse_document(document: Document, prose: Prose | None) -> _ParsedDocument:
    """Extract the prose of `document`. Its text is parsed unless `prose` is given."""
    joined = document.joined  # validates the type of the text
    prose = prose or extract_prose(document.text)
    if not document.title:
        return _ParsedDocument(document, prose, _NO_PROSE, prose.text, prose.text != joined)
    title_prose = extract_prose(document.title)
    joined_prose = f"{title_prose.text}\n{prose.text}"
    return _ParsedDocument(document, prose, title_prose, joined_prose, joined_prose != joined)


def _align_documents(
    batch: PreparedBatch, documents: list[_ParsedDocument], indices: list[int]
) -> Iterator[tuple[AlignedBatch, dict[int, int]]]:
    """Yield the normalized prose of the `documents` at `indices`, in at most two batches.

    Each comes with a map from its rows to indices of `documents`. Documents without markup use the
    alignment of `batch`. Proofreading masks markup differently, so the others are normalized again.
    """
    shared = {
        index: index
        for index in indices
        if not documents[index].has_markup
        and documents[index].joined_prose == batch.get_alignment().masked_sources[index]
    }
    if shared:
        yield batch.get_alignment(), shared
    if len(shared) < len(indices):
        others = [index for index in indices if index not in shared]
        texts = [documents[index].joined_prose for index in others]
        yield AlignedBatch(texts, {}), dict(enumerate(others))


def _find_occurrences(aligned: AlignedText, glossaries: list[Glossary]) -> list[Range]:
    """Return the source range of each occurrence of a term of `glossaries`."""
    return [
        aligned.to_source_span(*span)
        for glossary in glossaries
        for span in zip(*glossary.find(aligned.codes), strict=True)
    ]


def _overlaps_hidden(finding: Finding, masked: str) -> bool:
    """Return whether `finding` covers a hidden character, or inserts next to one."""
    if finding.start == finding.end:
        return HIDDEN in masked[finding.start - 1 : finding.end + 1]
    return HIDDEN in masked[finding.start : finding.end]


def _restore_markup(
    suggestions: list[Suggestion], source: str, masked: str, start: int, end: int
) -> list[Suggestion]:
    """Return `suggestions` with the inline markup of `source[start:end]` added to their text.

    Replacing the span would otherwise delete that markup, which `masked` shows as TRANSPARENT. It
    is appended, so `<b>示</b>表` becomes `<b>表示</b>`. If markup follows the span and none
    precedes it, the markup inside opens an element and is prepended, so `示<b>表</b>` gives the
    same result.
    """
    markup = "".join(source[index] for index in range(start, end) if masked[index] == TRANSPARENT)
    is_opening = masked[end : end + 1] == TRANSPARENT != masked[start - 1 : start]
    prefix, suffix = (markup, "") if is_opening else ("", markup)
    return [
        Suggestion(prefix + suggestion.text + suffix, suggestion.probability)
        for suggestion in suggestions
    ]


def _build_result(parsed: _ParsedDocument, findings: list[Finding], threshold: float) -> Checked:
    """Build the result of a document from `findings`, which have offsets in its joined prose."""
    text, title = parsed.document
    if not findings:
        return Checked(text, [], None if title is None else Checked(title, []))
    text_offset = len(parsed.joined_prose) - len(text)
    checked = _apply_findings(text, parsed.text_prose, text_offset, findings, threshold)
    if title is not None:
        title_findings = findings if title else []
        checked.title = _apply_findings(title, parsed.title_prose, 0, title_findings, threshold)
    return checked


def _apply_findings(
    source: str, prose: Prose, source_offset: int, findings: list[Finding], threshold: float
) -> Checked:
    """Build the result for `source`, the title or the text.

    `findings` have offsets in the joined title and text, where `source` starts at `source_offset`.
    """
    corrections, pieces, offset = [], [], 0
    sic_ranges = find_sic_ranges(prose.text)
    for start, end, suggestions, kind, may_apply in findings:
        start, end = start - source_offset, end - source_offset
        if not 0 <= start <= end <= len(source):
            continue
        original, masked = source[start:end], prose.text[start:end]
        if "\n" in masked:  # possibly the mask of a block's markup
            continue
        is_marked_sic = overlaps_ranges(start, end, sic_ranges)
        if is_marked_sic and original.lower() == "sic":
            continue
        applied = (
            (kind == "rule" or (may_apply and suggestions[0].probability > threshold))
            and is_safe_edit(prose, start, end, suggestions[0].text)
            and not is_marked_sic
        )
        if TRANSPARENT in masked:
            suggestions = _restore_markup(suggestions, source, prose.text, start, end)
        corrections.append(Correction(start, end, original, applied, suggestions, kind))
        if applied:
            pieces += [source[offset:start], suggestions[0].text]
            offset = end
    return Checked("".join(pieces) + source[offset:], corrections)
