"""Seed words as substring matches, and the log-odds that a match adds to its class."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from newsbayes.classify.early_exit import Predictions
from newsbayes.numeric.arrays import Codes, Floats, Ints, Mask
from newsbayes.storage.manifest_settings import ManifestSettings
from newsbayes.text.characters import to_text
from newsbayes.text.tokens import END, START

_RUN_PATTERNS = ("[a-z\u00df-\u1fff]", "[0-9]")  # a match cannot start or end inside such a run
_MAX_LOG_ODDS = 300  # keeps the odds finite


@dataclass(frozen=True, kw_only=True)
class SeedWeights(ManifestSettings):
    """What seed words add to a model's log-odds. The field names are those of the manifest.

    Attributes:
        words: The normalized seed words of all classes.
        word_classes: The index of each word's class.
        word_weights: What each word adds to its class if it occurs, however often.
        class_weights: What is added to each class if any of its words occurs.
        background: The index of the class that stands for everything else, or None.
    """

    words: tuple[str, ...]
    word_classes: tuple[int, ...]
    word_weights: tuple[float, ...]
    class_weights: tuple[float, ...]
    background: int | None = None

    @cached_property
    def membership(self) -> Mask:
        """Whether each word belongs to each class, of shape (word_count, class_count)."""
        return np.eye(len(self.class_weights), dtype=bool)[list(self.word_classes)]

    def compute_log_odds(self, matches: Mask) -> Floats:
        """Convert the result of `match_words` to log-odds of shape (span_count, class_count)."""
        by_word = (matches * np.array(self.word_weights)) @ self.membership
        return np.asarray(by_word + (matches @ self.membership) * np.array(self.class_weights))

    def adjust_probabilities(
        self, probabilities: Floats, matches: Mask, multi_label: bool
    ) -> Floats:
        """Add the log-odds of `matches` to `probabilities`, of shape (span_count, class_count)."""
        log_odds = self.compute_log_odds(matches).clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS)
        adjusted: Floats = probabilities * np.exp(log_odds)
        if not multi_label:
            return np.asarray(adjusted / adjusted.sum(axis=1, keepdims=True))
        adjusted /= adjusted + (1 - probabilities)
        if self.background is not None:
            adjusted[:, self.background] = 0
            adjusted[:, self.background] = 1 - adjusted.max(axis=1)
        return adjusted

    def adjust_predictions(
        self, predictions: Predictions, codes: Codes, multi_label: bool
    ) -> Predictions:
        """Apply the seed words in the predictions' spans of `codes`.

        With a background class, every span that is not empty gets an answer.
        """
        spans, probabilities, has_known_terms = predictions
        matches = match_words(self.words, codes, spans)
        has_answer = (
            matches.any(axis=1) if self.background is None else spans[:, END] > spans[:, START]
        )
        probabilities = self.adjust_probabilities(probabilities, matches, multi_label)
        return Predictions(spans, probabilities, has_known_terms | has_answer)

    def attribute_to_characters(self, codes: Codes, contrast: Floats) -> Floats:
        """Return each character's share of the seed words' `log_odds @ contrast` in `codes`."""
        shares, coverage = np.zeros(len(codes)), np.zeros((len(self.words), len(codes)), bool)
        for word, start, end in _iter_occurrences(self.words, to_text(codes)):
            coverage[word, start:end] = True
        matches = coverage.any(axis=1)
        match_counts = matches.astype(int) @ self.membership
        for word in matches.nonzero()[0].tolist():
            label = self.word_classes[word]
            weight = self.word_weights[word] + self.class_weights[label] / match_counts[label]
            shares[coverage[word]] += contrast[label] * weight / coverage[word].sum()
        return shares


def match_words(words: Sequence[str], codes: Codes, spans: Ints) -> Mask:
    """Return which normalized words occur in each span, of shape (span_count, word_count)."""
    text, matches = to_text(codes), np.zeros((len(spans), len(words)), bool)
    joined = "\n".join([text[start:end] for _, start, end in spans.tolist()])
    if occurrences := list(_iter_occurrences(words, joined)):
        columns, starts, _ = np.array(occurrences).T
        span_ends = (spans[:, END] - spans[:, START] + 1).cumsum()
        matches[span_ends.searchsorted(starts, "right"), columns] = True
    return matches


def _iter_occurrences(words: Sequence[str], text: str) -> Iterator[tuple[int, int, int]]:
    """Yield the word's index and the start and end offsets of each occurrence in `text`."""
    for index, word in enumerate(words):
        if word in text:
            yield from ((index, *match.span()) for match in _compile_word(word).finditer(text))


@lru_cache(maxsize=4096)
def _compile_word(word: str) -> re.Pattern[str]:
    """Return a pattern that finds `word` anywhere in Chinese, but does not find "ai" in "said"."""
    pattern = literal = re.escape(word)
    for run in _RUN_PATTERNS:
        # The literal comes first, which lets the engine skip to its occurrences.
        pattern += f"(?<!{run}{literal})" if re.match(run, word[0]) else ""
        pattern += f"(?!{run})" if re.match(run, word[-1]) else ""
    return re.compile(pattern)
