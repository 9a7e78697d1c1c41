"""Weighted training examples for the error model, both collected and generated."""

import math
import random
import string
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import OSA

from newsbayes.spelling.english.error_model import ADJACENT_KEYS
from newsbayes.spelling.english.neologisms import has_same_phonetic_key
from newsbayes.spelling.english.prior import EnglishVocabulary
from newsbayes.training.recipes.spelling_en.source_data import EnglishSourceData

# The collected misspellings are mostly children's, by hand. Adults at a keyboard make fewer
# edits, so examples are weighted to these shares of one, two, and three or more edits.
_EDIT_SHARES = {1: 0.72, 2: 0.2, 3: 0.08}
_TYPO_SHARE, _JOIN_SHARE, _APOSTROPHE_SHARE, _NEW_WORD_SHARE = 0.4, 0.04, 0.02, 0.02
_WRONG_ENDING_WEIGHT = 0.4  # a wrong final sound is overrepresented in children's writing


class SpellingExample(NamedTuple):
    """A word as written, the intended word, and a sample weight."""

    original: str  # the same as `intended`, for a correct new word
    intended: str
    weight: float


def weight_misspellings(
    pairs: Sequence[tuple[str, str]], vocabulary: EnglishVocabulary
) -> list[SpellingExample]:
    """Weight (original, intended) `pairs` to match running text rather than spelling tests."""
    usable = [
        (original, intended)
        for original, intended in pairs
        if intended in vocabulary.word_ids and original not in vocabulary.word_ids
    ]
    repeats = Counter(intended for _, intended in usable)
    by_edits = defaultdict(list)
    for original, intended in usable:
        weight = _compute_frequency_weight(intended, vocabulary) / math.sqrt(repeats[intended])
        if original[-1] != intended[-1] and not has_same_phonetic_key(original, intended):
            weight *= _WRONG_ENDING_WEIGHT
        by_edits[min(OSA.distance(original, intended), 3)].append(
            SpellingExample(original, intended, weight)
        )
    return [
        example
        for edits, examples in by_edits.items()
        for example in _normalize_weights(examples, _EDIT_SHARES[edits] * len(usable))
    ]


def generate_examples(
    sources: EnglishSourceData, vocabulary: EnglishVocabulary, total: int
) -> list[SpellingExample]:
    """Generate typos, missing spaces and apostrophes, and new words, scaled to `total`."""
    rng = random.Random(0)
    words = [word for word in vocabulary.word_ids if len(word) > 2 and word.isalpha()]
    weights = [sources.frequencies.get(word, 1e-9) ** 0.8 for word in words]
    variants = [
        SpellingExample(_generate_typo(w, rng), w, 1)
        for w in rng.choices(words, weights, k=total // 2)
    ]
    pairs = rng.choices([*sources.pair_counts], [*sources.pair_counts.values()], k=1500)
    joins = [SpellingExample(pair.replace(" ", ""), pair, 1) for pair in pairs]
    contractions = [word for word in vocabulary.word_ids if "'" in word]
    bare = [
        SpellingExample(word.replace("'", ""), word, _compute_frequency_weight(word, vocabulary))
        for word in contractions
    ]
    new = sorted((sources.obscure | sources.novel) - vocabulary.word_ids.keys())
    names = sorted(name for name in sources.names - vocabulary.word_ids.keys() if len(name) > 2)
    unchanged = [
        SpellingExample(word, word, 1)
        for words, count in ((new, total // 4), (names, total // 24))
        for word in rng.choices(
            words, [sources.frequencies.get(word, 1e-9) ** 0.5 for word in words], k=count
        )
    ]
    return [
        example
        for share, examples in (
            (_TYPO_SHARE, variants),
            (_JOIN_SHARE, joins),
            (_APOSTROPHE_SHARE, bare),
            (_NEW_WORD_SHARE, unchanged),
        )
        for example in _normalize_weights(
            [e for e in examples if e.original not in vocabulary.word_ids], share * total
        )
    ]


def _generate_typo(word: str, rng: random.Random) -> str:
    """Delete, transpose, substitute or insert one letter, usually with an adjacent key."""
    index = rng.randrange(rng.random() > 0.3, len(word))
    head, key, tail = word[:index], word[index], word[index + 1 :]
    other = rng.choice([*ADJACENT_KEYS[key], key, rng.choice(string.ascii_lowercase)])
    variants = [
        tail,
        tail[:1] + key + tail[1:],
        other + tail,
        other + key + tail,
        key + other + tail,
    ]
    return head + rng.choices(variants, [3, 2, 2, 1, 1])[0]


def _compute_frequency_weight(word: str, vocabulary: EnglishVocabulary) -> float:
    """Return the square root of the capped frequency of `word`."""
    return math.exp(0.5 * min(vocabulary.get_log_frequency(word), -6))


def _normalize_weights(examples: list[SpellingExample], total: float) -> list[SpellingExample]:
    """Scale the weights of `examples` to sum to `total`."""
    current_total = sum(example.weight for example in examples)
    return [example._replace(weight=example.weight * total / current_total) for example in examples]
