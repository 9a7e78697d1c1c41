"""Estimating the noisy channel from annotated texts."""

from collections import Counter

import numpy as np

from newsbayes.numeric.arrays import Floats, Ints, as_read_only
from newsbayes.numeric.hash_table import HashTable
from newsbayes.spelling.chinese.channel import NO_SIMILARITY, SIMILARITY_TYPES, CharacterChannel
from newsbayes.spelling.chinese.confusion_sets import SET_INDEX
from newsbayes.spelling.chinese.language_model import CODE_POINT_COUNT, LanguageModel
from newsbayes.text.characters import to_codes, to_text
from newsbayes.text.hashing import hash_words
from newsbayes.training.recipes.spelling_zh import indexes
from newsbayes.training.recipes.spelling_zh.corpora import AnnotatedText
from newsbayes.training.recipes.spelling_zh.language_model import to_cost
from newsbayes.training.recipes.spelling_zh.lexicon import HAN, WordEntry
from newsbayes.training.recipes.spelling_zh.similarity import compute_similarity_types

_MAX_CONFUSIONS, _MAX_RARE_CONFUSIONS, _COMMON_CHARACTER_COUNT = 110, 30, 3000
_PRIOR_STRENGTH = 400  # occurrences at which a character's own errors weigh as much as the prior
# Learners' errors (sighan) differ from native writers', and those of ecspell are synthetic.
_SOURCE_WEIGHTS = {"sighan": 0.4, "ecspell": 0.5}
# The probability that a character is dropped, and that one is inserted at a position.
_MISSING_RATE, _EXTRA_RATE = 2e-3, 4e-3


class ChannelFitter:
    """Fits channels over the characters of `language`, with indexes from `words` and `text`.

    Its matrices have one row per original character and one column per replacement.
    """

    def __init__(self, language: LanguageModel, words: list[WordEntry], text: str) -> None:
        self.characters = (0x4E00 + language.symbols[0x4E00:0xA000].nonzero()[0]).astype(np.uint32)
        self._rows = np.full(CODE_POINT_COUNT, -1)
        self._rows[self.characters] = np.arange(len(self.characters))
        self.frequency = np.exp(language.unigrams[0, language.symbols[self.characters]])
        self._similarity = compute_similarity_types(list(to_text(self.characters)))
        np.fill_diagonal(self._similarity, NO_SIMILARITY)
        # Within one similarity type, more frequent characters are typed more often.
        self._shares = np.zeros(self._similarity.shape, dtype=np.float32)
        for similarity_type in range(NO_SIMILARITY):
            weights = (self._similarity == similarity_type) * self.frequency[:, None] ** 0.6
            self._shares += weights / (weights.sum(axis=0) + 0.01)
        common = indexes.filter_common_words(words)
        self.syllables = indexes.build_syllable_table()
        self._homophones = indexes.index_homophones(common, self.syllables)
        self._gaps = indexes.index_gaps(common, text)

    def fit(self, examples: list[AnnotatedText]) -> CharacterChannel:
        """Return the channel estimated from `examples`."""
        likelihoods, observed_counts = self.estimate_likelihoods(examples)
        # Keep the confusions that would account for most errors.
        importance = likelihoods * self.frequency**0.7 + (observed_counts > 0)
        is_rare = (-self.frequency).argsort().argsort() >= _COMMON_CHARACTER_COUNT
        sizes, columns = np.zeros(CODE_POINT_COUNT + 1, np.int64), []
        for row, code in enumerate(self.characters):
            best = (-importance[row]).argsort()[
                : _MAX_RARE_CONFUSIONS if is_rare[row] else _MAX_CONFUSIONS
            ]
            same_set = (SET_INDEX[self.characters] == SET_INDEX[code]) & (SET_INDEX[code] > 0)
            kept = np.union1d(best[importance[row, best] > 0], same_set.nonzero()[0])
            kept = kept[kept != row]
            columns.append(kept[(-likelihoods[row, kept]).argsort(kind="stable")])
            sizes[code + 1] = len(columns[-1])
        entries = np.arange(len(columns)).repeat([*map(len, columns)]), np.concatenate(columns)
        lists = (
            sizes.cumsum().astype(np.int32),
            self.characters[entries[1]].astype(np.uint16),
            to_cost(likelihoods[entries] + 1e-9),
            self._similarity[entries]
            | np.minimum(observed_counts[entries], 31).astype(np.uint8) << 3,
            np.array([*self._estimate_indel_costs(examples), self.syllables], dtype=np.uint16),
        )
        bounds, replacements, costs, attested, by_character = map(as_read_only, lists)
        tables = (*self._homophones, self._gaps, _count_contexts(examples))
        return CharacterChannel(bounds, replacements, costs, attested, by_character, *tables)

    def estimate_likelihoods(self, examples: list[AnnotatedText]) -> tuple[Floats, Floats]:
        """Return matrices of P(original | replacement), and of each confusion's observed count."""
        errors, observed_counts = np.zeros_like(self._shares), np.zeros_like(self._shares)
        for example in examples:
            for start, end, replacement in example.edits:
                if end - start == len(replacement) and sorted(replacement) != sorted(
                    example.original[start:end]
                ):
                    rows = self._rows.take(
                        to_codes(example.original[start:end] + replacement), mode="clip"
                    )
                    for row, column in rows.reshape(2, -1).T.tolist():
                        if row != column and min(row, column) >= 0:
                            errors[row, column] += _SOURCE_WEIGHTS.get(example.source, 1)
                            observed_counts[row, column] += 1
        occurrences = self._count_characters(examples)
        error_indices = errors.nonzero()
        rates = (
            np.bincount(
                self._similarity[error_indices], errors[error_indices], len(SIMILARITY_TYPES)
            )
            / occurrences.sum()
        )
        # A confusion that was observed in one direction is plausible in the other.
        prior = rates.astype(np.float32)[self._similarity] * self._shares
        prior[observed_counts.T > 0] += 3e-5
        smoothed = (0.6 * errors + _PRIOR_STRENGTH * prior) / (occurrences + _PRIOR_STRENGTH)
        return smoothed + 0.2 * prior, observed_counts

    def _count_characters(self, examples: list[AnnotatedText]) -> Floats:
        """Return the weighted count of each character in the corrected texts."""
        occurrences = np.zeros(CODE_POINT_COUNT, dtype=np.float32)
        codes = to_codes("".join(example.corrected for example in examples)).clip(
            max=CODE_POINT_COUNT - 1
        )
        weights = [_SOURCE_WEIGHTS.get(example.source, 1) for example in examples]
        np.add.at(
            occurrences, codes, np.repeat(weights, [len(example.corrected) for example in examples])
        )
        return occurrences[self.characters]

    def _estimate_indel_costs(self, examples: list[AnnotatedText]) -> Ints:
        """Return insertion and deletion costs, with shape (2, CODE_POINT_COUNT)."""
        counts = np.zeros((2, CODE_POINT_COUNT))
        for example in examples:
            for start, end, replacement in example.edits:
                if (
                    HAN.fullmatch(char := example.original[start:end] + replacement)
                    and len(char) == 1
                ):
                    counts[len(replacement), ord(char)] += 1
        extra, missing = counts[:, self.characters]
        expected = self.frequency * missing.sum()
        probabilities = np.full((2, CODE_POINT_COUNT), 1e-8)
        probabilities[0, self.characters] = (
            _EXTRA_RATE * (extra + 300 * self.frequency) / (extra.sum() + 300)
        )
        probabilities[1, self.characters] = _MISSING_RATE * (missing + 3) / (expected + 3)
        return to_cost(probabilities)


def _count_contexts(examples: list[AnnotatedText]) -> HashTable:
    """Count how often each bigram and trigram is correct, and how often it overlaps an error."""
    correct_counts: Counter[str] = Counter()
    error_counts: Counter[str] = Counter()
    for example in examples:
        original, corrected = f"\n{example.original}\n", f"\n{example.corrected}\n"
        correct_counts.update(
            corrected[offset : offset + n]
            for n in (2, 3)
            for offset in range(len(corrected) - n + 1)
        )
        for start, end, _ in example.edits:
            error_counts.update(
                {original[start : start + 2], original[end : end + 2], original[start : end + 2]}
            )
    ngrams = sorted(
        {ngram for ngram, count in correct_counts.items() if count > len(ngram) - 1}
        | {*error_counts}
    )
    values = [
        min(correct_counts[ngram], 255) | min(error_counts[ngram], 255) << 8 for ngram in ngrams
    ]
    return HashTable.build(hash_words(ngrams), np.array(values, dtype=np.uint16))
