"""English spelling correction: converts the hypotheses of each passage into findings."""

import math
from functools import partial
from itertools import groupby
from operator import itemgetter
from os import PathLike

import numpy as np

from newsbayes.errors import ModelError
from newsbayes.numeric.arrays import Ints
from newsbayes.numeric.jit import bind_signature
from newsbayes.spelling.english.candidates import DeletionIndex
from newsbayes.spelling.english.countries import CountryNames
from newsbayes.spelling.english.error_model import EditFeatures, LetterErrorModel
from newsbayes.spelling.english.language_filter import LanguageFilter, is_clearly_english
from newsbayes.spelling.english.migration import migrate_arrays
from newsbayes.spelling.english.names import is_possible_name
from newsbayes.spelling.english.neologisms import has_same_phonetic_key, is_plausible_word
from newsbayes.spelling.english.passages import find_passages, is_fragment, normalize_hyphens
from newsbayes.spelling.english.pinyin import PinyinDetector
from newsbayes.spelling.english.posterior import NoisyChannelModel, score_passage
from newsbayes.spelling.english.prior import EnglishVocabulary
from newsbayes.spelling.english.real_words import Hypothesis, WordConfusions
from newsbayes.spelling.english.repeated_words import estimate_repetition_error
from newsbayes.spelling.english.tokens import (
    CASE,
    END,
    IS_TERM,
    LOWER,
    SENTENCE_INITIAL,
    START,
    WORD_ID,
)
from newsbayes.spelling.english.unknown_words import HypothesisFeatures
from newsbayes.spelling.findings import MAX_SUGGESTIONS, MIN_LISTED_PROBABILITY, Finding, Suggestion
from newsbayes.storage.model_directory import BUNDLED_DIRECTORY, open_model

KIND = "spelling-en"
FEATURE_NAMES = [*HypothesisFeatures._fields, *EditFeatures._fields]
_MIN_SUGGESTION_RATIO = 0.001  # relative to the first suggestion's probability
_PADDING = "  "  # lets the tokenizer read neighboring characters without bounds checks


class EnglishSpeller:
    """Finds English spelling errors. `model` is a model directory, or None for the bundled one."""

    def __init__(self, model: str | PathLike[str] | None = None) -> None:
        self.saved = open_model(BUNDLED_DIRECTORY / KIND if model is None else model, kind=KIND)
        arrays = self.saved.arrays
        if "established_slots" not in arrays:
            bundled = open_model(BUNDLED_DIRECTORY / KIND, kind=KIND).arrays
            arrays = migrate_arrays(arrays, self.saved.manifest["format"], bundled)
        if arrays["features"].tolist() != FEATURE_NAMES:
            raise ModelError(
                f"{self.saved.directory} was fitted on other features than this version computes. "
                "Build the model again with this version."
            )
        self._vocabulary = vocabulary = EnglishVocabulary(arrays)
        self._pinyin = PinyinDetector(arrays, vocabulary.word_ids)
        self._countries = CountryNames(vocabulary)
        self._language_filter = LanguageFilter(arrays, vocabulary)
        parameters = NoisyChannelModel(
            vocabulary.prior,
            DeletionIndex.from_vocabulary(vocabulary),
            LetterErrorModel.from_arrays(arrays),
            HypothesisFeatures(*arrays["weights"].tolist()),
            WordConfusions(arrays["rivals"], arrays["rival_log_odds"].astype(np.float32)),
        )
        loop = bind_signature(score_passage, parameters, _encode_passage(""), True)
        self._score_passage = partial(loop, parameters)
        # These calls load the other compiled functions.
        self.check("Recieve it")
        has_same_phonetic_key("a", "a")

    def check(self, text: str) -> list[Finding]:
        """Return the findings of `text`, sorted and disjoint. Lines are checked independently."""
        findings: list[Finding] = []
        text = normalize_hyphens(text)
        for start, end, is_prose in find_passages(text):
            findings += self._check_passage(text, start, end, is_prose)
        return findings

    def _check_passage(self, text: str, start: int, end: int, is_prose: bool) -> list[Finding]:
        """Return the findings of `text[start:end]`, with offsets into `text`."""
        tokens, hypotheses = self._score_passage(_encode_passage(text[start:end]), is_prose)
        hypotheses.sort(reverse=True)  # by descending token index, then descending probability
        # A single word is a dictionary query, so even improbable suggestions are listed.
        min_probability = 0 if len(tokens) == 1 and is_prose else MIN_LISTED_PROBABILITY
        offset = start - len(_PADDING)
        findings: list[Finding] = []
        flagged_tokens = []
        for (first, last), group in groupby(hypotheses, itemgetter(0, 1)):
            best = list(group)[:MAX_SUGGESTIONS]
            if best[0][2] >= min_probability:
                span_tokens = tokens[first : last + 1].tolist()
                finding = self._build_finding(text, offset, span_tokens, best)
                if finding and finding.suggestions[0].probability >= min_probability:
                    _add_finding(finding, findings)
                    flagged_tokens += span_tokens
        findings.reverse()
        if not findings or is_clearly_english(tokens, flagged_tokens):
            return findings
        return self._language_filter.filter_findings(text, start, end, findings, min_probability)

    def _build_finding(
        self, text: str, offset: int, tokens: list[list[int]], hypotheses: list[Hypothesis]
    ) -> Finding | None:
        """Build the finding for one or two `tokens`, or None if their context rules out an error.

        `offset` converts token offsets to offsets in `text`. `hypotheses` has the best one first.
        """
        spellings, head, tail = self._vocabulary.spellings, tokens[0], tokens[-1]
        start, end = offset + head[START], offset + tail[END]
        _, _, best_probability, word_id, _, total_odds = hypotheses[0]
        weight = self._estimate_word_probability(text, offset, tokens, total_odds)
        if not weight:
            return None
        if head is not tail:
            if head[IS_TERM] or head[CASE] > SENTENCE_INITIAL or tail[CASE] != LOWER:
                return None
            if word_id == tail[WORD_ID]:
                deletion = Suggestion("", weight * estimate_repetition_error(spellings[word_id]))
                return Finding(offset + head[END], end, [deletion], "extra")
        original, min_probability = text[start:end], _MIN_SUGGESTION_RATIO * best_probability
        suggestions = [
            Suggestion(
                f"{spellings[first_id]} {spellings[second_id]}".rstrip(), weight * probability
            )
            for _, _, probability, first_id, second_id, _ in hypotheses
            if probability >= min_probability
        ]
        best = suggestions[0].text
        if not (original.islower() and original.isascii()):
            for suggestion in suggestions:
                suggestion.text = _copy_case(original, suggestion.text)
        letters = original.lower().replace("’", "'")
        is_unknown = head is tail and not head[WORD_ID]
        is_protected = (
            is_possible_name(text, start, end, head, best, self._vocabulary)
            or self._countries.is_changed(original, best)
            or (is_unknown and is_plausible_word(letters, best.lower(), self._vocabulary))
        )
        return Finding(start, end, suggestions, "wrong", not is_protected)

    def _estimate_word_probability(
        self, text: str, offset: int, tokens: list[list[int]], total_odds: float
    ) -> float:
        """Return the probability that `tokens` are whole words and are not pinyin.

        `total_odds` is the sum of the odds of all hypotheses other than pinyin.
        """
        probability = 1.0
        for token in tokens:
            start, end = offset + token[START], offset + token[END]
            pinyin_odds = self._pinyin.estimate_odds(text, start, end)
            if pinyin_odds == math.inf or is_fragment(text, start, end, self._vocabulary.word_ids):
                return 0
            probability /= 1 + pinyin_odds / total_odds
        return probability


def _encode_passage(passage: str) -> Ints:
    """Return the padded ASCII codes of `passage`, with "?" for any other character."""
    padded = f"{_PADDING}{passage}{_PADDING}".replace("’", "'").replace("“", '"')
    return np.frombuffer(padded.encode("ascii", "replace"), np.uint8)


def _add_finding(finding: Finding, later_findings: list[Finding]) -> None:
    """Append `finding`, unless it overlaps one of a higher rank; remove those that it outranks."""
    overlapping = [other for other in later_findings[-2:] if other.start < finding.end]
    if all(_rank_finding(finding) > _rank_finding(other) for other in overlapping):
        later_findings[len(later_findings) - len(overlapping) :] = [finding]


def _rank_finding(finding: Finding) -> tuple[float, int]:
    """Return a sort key: the probability, capped at 0.5, and then the length."""
    return min(finding.suggestions[0].probability, 0.5), finding.end - finding.start


def _copy_case(original: str, replacement: str) -> str:
    """Return `replacement` with the letter case and apostrophe style of `original`."""
    if "’" in original:
        replacement = replacement.replace("'", "’")
    if original.isupper():
        return replacement.upper()
    return replacement[0].upper() + replacement[1:] if original[0].isupper() else replacement
