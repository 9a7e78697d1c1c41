"""Removal of the findings that are in a language other than English."""

import math
from functools import partial

import numpy as np
from rapidfuzz.distance import OSA

from newsbayes.numeric.arrays import Arrays, Ints
from newsbayes.numeric.jit import bind_signature
from newsbayes.spelling.english.language_id import (
    LanguageTables,
    compute_english_probabilities,
)
from newsbayes.spelling.english.prior import EnglishVocabulary
from newsbayes.spelling.english.tokens import NEXT_ID, PREVIOUS_ID, WORD_ID
from newsbayes.spelling.findings import Finding
from newsbayes.text.characters import NORMALIZED_CODES, to_codes

# The minimum P(English) of an applied finding. It is lower for a passage of one word, which has no
# context that could confirm its language.
_MIN_ENGLISH_PROBABILITY, _MIN_SINGLE_WORD_PROBABILITY = 0.7, 0.1
# The frequency of one misspelling relative to its word, and the factor for each further edit.
_TYPO_RATE, _EXTRA_EDIT_FACTOR = 3e-4, 0.1
_MAX_CORE_WORD_ID, _MAX_NEIGHBOR_ID = 500, 5000  # ids are frequency ranks


def is_clearly_english(tokens: Ints, flagged_tokens: list[list[int]]) -> bool:
    """Return whether a passage needs no language identification. This is a fast path.

    That holds if half of its `tokens` are core English words, and each of the `flagged_tokens` is
    between two frequent ones.
    """
    for token in flagged_tokens:
        if not (
            0 < token[PREVIOUS_ID] < _MAX_NEIGHBOR_ID and 0 < token[NEXT_ID] < _MAX_NEIGHBOR_ID
        ):
            return False
    core_count = sum(0 < word_id < _MAX_CORE_WORD_ID for word_id in tokens[:, WORD_ID].tolist())
    return 2 * core_count >= len(tokens)


class LanguageFilter:
    """Identifies the language at each finding, from the model's `arrays` and its `vocabulary`."""

    def __init__(self, arrays: Arrays, vocabulary: EnglishVocabulary) -> None:
        prior = vocabulary.prior
        tables = LanguageTables.from_arrays(arrays), prior.common, prior.rare, prior.log_frequencies
        arguments = *tables, NORMALIZED_CODES
        loop = bind_signature(compute_english_probabilities, *arguments, to_codes(""), np.zeros(0))
        self._compute_probabilities = partial(loop, *arguments)
        self._vocabulary = vocabulary

    def filter_findings(
        self, text: str, start: int, end: int, findings: list[Finding], min_probability: float
    ) -> list[Finding]:
        """Return the `findings` of the passage `text[start:end]` that may be English errors.

        A finding that may be in another language is never applied. It is dropped if the
        probability that it is both English and an error is below `min_probability`.
        """
        typo_frequencies = np.zeros(end - start)
        for finding in findings:
            typo_frequencies[finding.start - start] = self._estimate_typo_frequency(text, finding)
        probabilities = self._compute_probabilities(to_codes(text[start:end]), typo_frequencies)
        has_context = " " in text[start:end].strip()
        threshold = _MIN_ENGLISH_PROBABILITY if has_context else _MIN_SINGLE_WORD_PROBABILITY
        remaining = []
        for finding in findings:
            english_probability = probabilities.item(finding.start - start)
            if english_probability >= threshold:
                remaining.append(finding)
            elif english_probability * finding.suggestions[0].probability >= min_probability:
                remaining.append(finding._replace(may_apply=False))
        return remaining

    def _estimate_typo_frequency(self, text: str, finding: Finding) -> float:
        """Return the expected frequency of the finding's text as a typo of its first suggestion."""
        replacement = finding.suggestions[0].text.lower()
        word_id = self._vocabulary.word_ids.get(replacement.partition(" ")[0], 0)
        edit_count = OSA.distance(text[finding.start : finding.end].lower(), replacement)
        frequency = math.exp(self._vocabulary.prior.log_frequencies.item(word_id))
        return (
            frequency * _TYPO_RATE * _EXTRA_EDIT_FACTOR ** (edit_count - 1 + (" " in replacement))
        )
