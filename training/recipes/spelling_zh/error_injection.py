"""Injecting synthetic errors into clean text, for error types that are rare in the real data."""

import random
from collections import defaultdict
from collections.abc import Callable
from itertools import accumulate

import numpy as np

from newsbayes.text.segmentation import get_segmenter
from newsbayes.training.recipes.spelling_zh.channel import ChannelFitter
from newsbayes.training.recipes.spelling_zh.corpora import AnnotatedText, Edit
from newsbayes.training.recipes.spelling_zh.lexicon import HAN

# Returns the word with an error, or None if this error type does not apply to the word.
ErrorFunction = Callable[[str, random.Random], str | None]


def insert_duplicate_character(word: str, rng: random.Random) -> str:
    offset = rng.randrange(len(word))
    return word[: offset + 1] + word[offset:]


def insert_duplicate_word(word: str, rng: random.Random) -> str | None:
    return 2 * word if 2 <= len(word) <= 4 else None


def swap_characters(word: str, rng: random.Random) -> str | None:
    if len(word) < 2:
        return None
    offset = rng.randrange(len(word) - 1)
    return word[:offset] + word[offset + 1] + word[offset] + word[offset + 2 :]


def drop_character(word: str, rng: random.Random) -> str | None:
    offset = rng.randrange(len(word))
    return word[:offset] + word[offset + 1 :] if len(word) > 1 else None


def drop_from_long_word(word: str, rng: random.Random) -> str | None:
    return drop_character(word, rng) if len(word) > 2 else None


def replace_particle(word: str, rng: random.Random) -> str | None:
    """Replace 地 or 得 with 的, which is far more common than the reverse error."""
    return "的" if word in ("地", "得") else None


class ErrorGenerator:
    """Generates substitutions according to the channel that `fitter` estimates from `examples`."""

    def __init__(self, fitter: ChannelFitter, examples: list[AnnotatedText]) -> None:
        likelihoods, _ = fitter.estimate_likelihoods(examples)
        self._confusions = {}
        self._homophones = defaultdict(list)
        for column, code in enumerate(fitter.characters.tolist()):
            rows = likelihoods[:, column].nonzero()[0]
            probabilities = likelihoods[rows, column].astype(float)
            if len(rows):
                self._confusions[chr(code)] = (
                    fitter.characters[rows],
                    np.cumsum(probabilities).tolist(),
                )
                is_homophone = fitter.syllables[fitter.characters[rows]] == fitter.syllables[code]
                top_indices = (-probabilities[is_homophone]).argsort()[:4]
                self._homophones[chr(code)] = [
                    *map(chr, fitter.characters[rows][is_homophone][top_indices])
                ]

    def replace_character(self, word: str, rng: random.Random) -> str | None:
        """Replace one character of `word` with a sample from the channel."""
        offset = rng.randrange(len(word))
        if word[offset] not in self._confusions:
            return None
        codes, cumulative_weights = self._confusions[word[offset]]
        return (
            word[:offset]
            + chr(rng.choices(codes, cum_weights=cumulative_weights)[0])
            + word[offset + 1 :]
        )

    def replace_two_characters(self, word: str, rng: random.Random) -> str | None:
        """Replace two characters of `word` with homophones, usually only in a long word."""
        if len(word) < 2 or (len(word) < 4 and rng.random() < 0.9):
            return None
        chars = list(word)
        for offset in rng.sample(range(len(word)), 2):
            if not self._homophones[word[offset]]:
                return None
            chars[offset] = rng.choice(self._homophones[word[offset]])
        return "".join(chars)


def inject_errors(
    text: str, error_functions: list[ErrorFunction], rng: random.Random
) -> AnnotatedText:
    """Apply each of `error_functions` to one eligible word, away from the other errors."""
    words = get_segmenter().cut(text)
    mistyped: dict[int, str] = {}
    for error_function in error_functions:
        for index in rng.sample(range(len(words)), min(len(words), 60)):
            word = words[index]
            is_eligible = HAN.fullmatch(word) and all(
                abs(index - other_index) > 2 for other_index in mistyped
            )
            if is_eligible and (original := error_function(word, rng)) and original != word:
                mistyped[index] = original
                break
    pieces = [mistyped.get(index, word) for index, word in enumerate(words)]
    edges = [0, *accumulate(map(len, pieces))]
    edits = tuple(Edit(edges[index], edges[index + 1], words[index]) for index in sorted(mistyped))
    return AnnotatedText("synthetic", "".join(pieces), edits)
