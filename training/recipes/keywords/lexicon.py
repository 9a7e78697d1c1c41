"""Building the lexicon's character, word and term tables from news of 2005 to 2026."""

import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from newsbayes.keywords import fields
from newsbayes.keywords.lexicon import KeywordLexicon
from newsbayes.numeric.arrays import Floats, as_read_only
from newsbayes.numeric.hash_table import HashTable
from newsbayes.text.document import Document
from newsbayes.text.hashing import hash_words
from newsbayes.training.fitting.keyword_lexicon import CorpusCounts, pack_table, to_commonness
from newsbayes.training.recipes import data
from newsbayes.training.recipes.keywords.characters import build_character_table
from newsbayes.training.recipes.keywords.pos_tagger import PosTagger

_MAX_TERMS = 490_000
_MAX_TEXT_LENGTH = 1200  # longer articles are truncated
_ENGLISH_WORD_COUNT = 20_000
# Headlines would inflate a plain document count, so IDF is per article of this nominal length.
_CHARACTERS_PER_ARTICLE, _WORDS_PER_ARTICLE = 1000, 400


def read_documents(data_directory: Path) -> Iterator[Document]:
    """Return the documents of the news training sets and the recent unlabeled texts."""
    sets = data.read_datasets(data_directory / "news", "train") | data.read_recent_text(
        data_directory
    )
    return (data.to_document(row) for rows in sets.values() for row in rows)


def read_corpus(data_directory: Path) -> list[Document]:
    """Return the documents truncated, deduplicated and shuffled."""
    documents = read_documents(data_directory)
    truncated = (Document(text[:_MAX_TEXT_LENGTH], title) for text, title in documents)
    corpus = list(dict.fromkeys(truncated))
    random.Random(0).shuffle(corpus)  # so that pruning rare terms affects all sources equally
    return corpus


def build_word_lexicon(corpus: list[Document]) -> KeywordLexicon:
    """Return a lexicon with empty term and label tables, which suffices to find a text's terms."""
    tagger = PosTagger()
    english_words = list(data.read_english_word_counts())[:_ENGLISH_WORD_COUNT]
    vocabulary = dict.fromkeys([*tagger.extra_words, *english_words, *tagger.dictionary])
    words = [word for word in vocabulary if word and not word[0].isdigit()]
    values = {
        fields.POS_TAG: np.array([tagger.tag_word(word) for word in words]),
        fields.IN_DICTIONARY: np.array([word in tagger.dictionary for word in words], dtype=int),
    }
    word_table = pack_table(hash_words(words), values, np.uint16)
    characters = build_character_table(tagger, (document.joined for document in corpus))
    empty_table = pack_table(hash_words([]), {})
    return KeywordLexicon(as_read_only(characters), word_table, empty_table, empty_table)


def build_term_table(counts: CorpusCounts) -> HashTable:
    """Build `KeywordLexicon.terms` from the best terms in `counts` and common English words."""
    terms = counts.terms
    # A name that contains a function word, such as 月之暗面, is often quoted or repeated.
    is_name = (terms["quoted"] > 2) | (terms["repeated"] > 3 + 0.3 * terms["texts"])
    terms = terms[(terms["texts"] > 2) & ((terms["content"] > 1) | is_name)]
    # Unlike accidental n-grams, real terms occur between delimiters, repeatedly, or in quotes.
    priority = np.minimum(terms["free_before"], terms["free_after"]) + terms["repeated"]
    priority = priority + terms["quoted"] + 0.1 * terms["texts"]
    terms = terms[np.argsort(-priority, kind="stable")[:_MAX_TERMS]]

    english = dict(list(data.read_english_word_counts().items())[:_ENGLISH_WORD_COUNT])
    english_keys = hash_words(list(english))
    zero_rows = np.zeros(len(english), terms.dtype)
    zero_rows["key"] = english_keys
    terms = np.sort(np.append(terms, zero_rows[~np.isin(english_keys, terms["key"])]), order="key")
    frequencies = terms["texts"] / (counts.character_count / _CHARACTERS_PER_ARTICLE)
    # Every English word is rare in Chinese news, so its frequency in English is a lower bound.
    expected_counts = _WORDS_PER_ARTICLE * np.array([*english.values()]) / sum(english.values())
    english_rows = terms["key"].searchsorted(english_keys)
    frequencies[english_rows] = np.maximum(frequencies[english_rows], -np.expm1(-expected_counts))

    def estimate_rate(numerator: str, denominator: str, prior: float) -> Floats:
        """Return the ratio of two count columns, smoothed toward `prior`."""
        return np.asarray((terms[numerator] + 3 * prior) / (terms[denominator] + 3))

    values = {
        fields.COMMONNESS: to_commonness(-np.log(frequencies)),
        fields.TITLE_RATE: 15 * np.sqrt(estimate_rate("in_both", "in_titled_body", 0.03)),
        fields.BURSTINESS: 15 * estimate_rate("repeated", "texts", 0.2),
        fields.FREE_BEFORE: 7 * estimate_rate("free_before", "texts", 0.3),
        fields.FREE_AFTER: 7 * estimate_rate("free_after", "texts", 0.3),
        fields.BOUND_BEFORE: 7.5 * terms["bound_before"] / np.maximum(terms["texts"], 1),
        fields.BOUND_AFTER: 7.5 * terms["bound_after"] / np.maximum(terms["texts"], 1),
        fields.QUOTE_RATE: 3.5 * np.sqrt(estimate_rate("quoted", "texts", 0)),
        fields.HEADLINE_RATE: 3.5 * estimate_rate("in_title", "texts", 0.3),
    }
    return pack_table(terms["key"], values)
