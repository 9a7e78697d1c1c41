"""The word lists and counts of the English sources, and the prior that is built from them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import product

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel

from newsbayes.numeric.arrays import Arrays, Floats
from newsbayes.numeric.hash_table import HashTable
from newsbayes.spelling.english import prior
from newsbayes.spelling.english.neologisms import has_same_phonetic_key
from newsbayes.text.hashing import hash_words
from newsbayes.training.recipes.spelling_en.bigrams import BigramList, mix_bigrams

# A word of prose, and not a piece of an address or of code.
WORD = re.compile(r"(?<![\w@#/.?'])[a-z]++(?:'[a-z]++)?(?![\w@/]|[.?]\w)", re.ASCII | re.IGNORECASE)
_PAIR = re.compile(r"(?<![a-z'])(?=([a-z']+ [a-z']+))")
_CONTRACTION = re.compile(r"\w+'(?:t|m|d|ll|re|ve)|(?:it|s?he|who|what|that|t?here|let)'s")
_MAX_COMMON_WORDS = 45_000
_FULL_STOP_FREQUENCY = 0.05
_MIN_NAME_FREQUENCY, _MIN_SHORT_NAME_FREQUENCY = 1.5e-6, 1e-5  # to be accepted in lowercase
_MIN_FREQUENCY = 2e-8
_BOOK_BIGRAM_TOTAL = 2e13  # the approximate size of the corpus behind the bigram counts
_PRIOR_WORD_COUNT = 3e6  # a user's text of this many words weighs as much as all other sources


@dataclass
class EnglishSourceData:
    """The lowercase word lists, frequencies and bigram counts that the recipe reads."""

    frequencies: dict[str, float]  # includes common misspellings
    pair_counts: dict[str, int] = field(default_factory=dict)
    book_counts: dict[str, int] = field(default_factory=dict)
    syllables: set[str] = field(default_factory=set)  # of pinyin
    pronunciations: dict[str, set[str]] = field(default_factory=dict)
    spellings: dict[str, str] = field(default_factory=dict)  # of names, with their capitals
    words: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    well_known_names: set[str] = field(default_factory=set)
    terms: set[str] = field(default_factory=set)  # accepted, but never suggested
    obscure: set[str] = field(default_factory=set)  # in large dictionaries only
    established: set[str] = field(default_factory=set)  # obscure, but still in use
    novel: set[str] = field(default_factory=set)  # seen in edited text
    regional: set[str] = field(default_factory=set)  # has a regional spelling variant

    def copy_regional_bigrams(self) -> None:
        """Copy bigram counts between regional variants, as from "colour" to "color"."""
        regional = sorted(self.regional & self.words)
        counted = [word for word in regional if word in self.book_counts]
        variants = defaultdict(list)
        for word in regional:
            match = process.extractOne(word, counted, scorer=Indel.distance, score_cutoff=2)
            if match and match[0] != word and has_same_phonetic_key(match[0], word):
                variants[match[0]].append(word)
                self.book_counts[word] = self.book_counts[match[0]]
        for pair, count in list(self.pair_counts.items()):
            for variant_pair in product(
                *([word, *variants.get(word, [])] for word in pair.split())
            ):
                self.pair_counts.setdefault(" ".join(variant_pair), count)

    def add_text(self, texts: Iterable[str]) -> None:
        """Add the words and bigrams that occur at least twice in a user's correct `texts`."""
        counts: Counter[str] = Counter()
        pairs: Counter[str] = Counter()
        for text in (text.lower().replace("’", "'") for text in texts):
            counts.update(word.removesuffix("'s") for word in WORD.findall(text))
            pairs.update(_PAIR.findall(text))
        scale = _PRIOR_WORD_COUNT + counts.total()
        prior_weight = _PRIOR_WORD_COUNT / scale
        books = sum(self.book_counts.values())
        self.frequencies = {
            word: frequency * prior_weight for word, frequency in self.frequencies.items()
        }
        self.pair_counts = {pair: round(n * prior_weight) for pair, n in self.pair_counts.items()}
        for word, count in counts.items():
            if count > 1:
                self.words.add(word)
                self.frequencies[word] = self.frequencies.get(word, 0) + count / scale
                added = round(count * books / _PRIOR_WORD_COUNT)
                self.book_counts[word] = self.book_counts.get(word, 0) + added
        for pair, count in pairs.items():
            if count > 1:
                added = round(count * _BOOK_BIGRAM_TOTAL / scale)
                self.pair_counts[pair] = self.pair_counts.get(pair, 0) + added

    def list_bare_contractions(self) -> set[str]:
        """Return contractions without their apostrophe, such as "im", whose counts are inflated."""
        return {word.replace("'", "") for word in self.words if _CONTRACTION.fullmatch(word)}

    def get_spelling(self, word: str) -> str:
        """Return the lowercase `word` in dictionary case."""
        if re.match("i('|$)", word):
            return word.capitalize()
        return word if word in self.words else self.spellings.get(word, word.capitalize())

    def get_log_frequency(self, word: str) -> float:
        """Return the log frequency of `word`, or the minimum if it has no count."""
        return (
            math.log(self.frequencies[word])
            if word in self.frequencies
            else prior.MIN_LOG_FREQUENCY
        )


def build_prior(sources: EnglishSourceData) -> Arrays:
    """Build the stored arrays of the vocabulary, the frequencies and the n-grams."""
    names = {w for w in sources.names if sources.frequencies.get(w, 0) >= _MIN_NAME_FREQUENCY}
    # Short names are mostly abbreviations, which resemble typos of common words.
    names -= sources.list_bare_contractions()
    trusted = sources.words | {name for name in names if len(name) > 4}
    common = sorted(trusted, key=lambda word: (-sources.get_log_frequency(word), word))
    words = [
        "",
        prior.FULL_STOP,
        *[w for w in common if len(w) <= prior.MAX_WORD_LENGTH][:_MAX_COMMON_WORDS],
    ]
    log_frequencies = np.array([*map(sources.get_log_frequency, words)], dtype=np.float32)
    log_frequencies[1] = math.log(_FULL_STOP_FREQUENCY)
    return {
        **prior.build_word_arrays([*map(sources.get_spelling, words)]),
        "log_frequencies": log_frequencies,
        "trigrams": _fit_letter_trigrams(words[2:]),
        "syllables": prior.pack_strings(sorted(sources.syllables)),
        **_build_rare_table(sources, set(words)),
        **build_established_table(sources.established),
        **mix_bigrams(
            words, np.exp(log_frequencies), _compute_written_bigrams(sources, words)
        ).to_arrays(),
    }


def _build_rare_table(sources: EnglishSourceData, common: set[str]) -> Arrays:
    """Build the rare-word table. It includes common words that are also names, such as Smith."""
    seen = {word for word, frequency in sources.frequencies.items() if frequency >= _MIN_FREQUENCY}
    accepted = sources.words | sources.terms
    accepted |= {
        w for w in sources.names if sources.frequencies.get(w, 0) >= _MIN_SHORT_NAME_FREQUENCY
    }
    bare = sources.list_bare_contractions() - sources.words
    rare = sorted((seen | accepted | sources.names) - (common - sources.well_known_names) - bare)
    entries = [
        max(round((sources.get_log_frequency(word) - prior.MIN_LOG_FREQUENCY) / prior.LOG_STEP), 0)
        | prior.IS_WORD * (word in accepted)
        | prior.IS_NAME * (word in sources.names)
        for word in rare
    ]
    keys, firsts = np.unique(hash_words(rare), return_index=True)
    return HashTable.build(keys, np.array(entries, dtype=np.uint16)[firsts]).to_arrays("rare")


def build_established_table(words: set[str]) -> Arrays:
    """Build the hash set of `words`. Its values have 16 bits, and so have its fingerprints."""
    keys = np.unique(hash_words(sorted(words)))
    return HashTable.build(keys, np.ones(len(keys), np.uint16)).to_arrays("established")


def _compute_written_bigrams(sources: EnglishSourceData, words: list[str]) -> BigramList:
    """Compute the PMI of each counted bigram of `words`."""
    # The bigram counts are lowercased, so they are unreliable for names, "I" and contractions.
    counted = sources.words - sources.list_bare_contractions()
    word_ids = {
        word: word_id
        for word_id, word in enumerate(words)
        if word in counted and "'" not in word and (len(word) > 1 or word == "a")
    }
    rows = []
    for pair, count in sources.pair_counts.items():
        left, right = pair.split()
        if left in word_ids and right in word_ids:
            rows.append((word_ids[left], word_ids[right], count))
    firsts, seconds, counts = np.array(rows, dtype=np.int64).reshape(-1, 3).T
    joint = counts / _BOOK_BIGRAM_TOTAL
    marginals = np.array([sources.book_counts.get(word, 0) for word in words])
    marginals = marginals / max(sum(sources.book_counts.values()), 1)
    for side in (firsts, seconds):
        marginals = np.maximum(marginals, np.bincount(side, joint, len(words)))
    return BigramList(firsts, seconds, np.log(joint / marginals[firsts] / marginals[seconds]))


def _fit_letter_trigrams(words: list[str]) -> Floats:
    """Return smoothed log P(letter | two previous letters) over `words`, flattened."""
    codes = prior.LETTER_CODES[prior.to_letters("".join(f"  {word} " for word in words))]
    first, second, third = codes[:-2], codes[1:-1], codes[2:]
    seen = ((first * prior.ALPHABET_SIZE + second) * prior.ALPHABET_SIZE + third)[
        second + third > 0
    ]
    counts = (
        np.bincount(seen, minlength=prior.ALPHABET_SIZE**3).reshape(-1, prior.ALPHABET_SIZE) + 0.1
    )
    return np.asarray(np.log(counts / counts.sum(axis=1, keepdims=True)), np.float16).ravel()
