"""Per-character scores for names and nouns, which generalize to terms that no corpus contains."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from newsbayes.keywords import pos
from newsbayes.keywords.lexicon import (
    FOREIGN_NAME,
    GIVEN_NAME,
    MAX_CODE,
    NOUN_END,
    NOUN_START,
    STANDALONE,
    STANDALONE_TAG,
    SURNAME,
)
from newsbayes.numeric.arrays import Floats
from newsbayes.text.characters import to_codes
from newsbayes.text.normalization import normalize_text
from newsbayes.training.recipes.keywords.pos_tagger import SURNAMES, PosTagger

_DOT_CONTEXT = re.compile("([一-鿿]{2})·([一-鿿]{2})")
_NOUN_TAGS = {"n", "ns", "nt", "nz", "nr", "nrt"}


def build_character_table(tagger: PosTagger, texts: Iterable[str]) -> NDArray[np.uint8]:
    """Build `KeywordLexicon.characters` from jieba's dictionary and the dotted names in `texts`."""
    dictionary = tagger.dictionary
    tags = {word: tag for word, (_, tag) in dictionary.items() if len(word) > 1}
    people = [word for word, tag in tags.items() if tag in {"nr", "nrfg"} and len(word) == 3]
    chinese_names = [name for name in people if name[0] in SURNAMES]
    dot_bigrams = {
        normalize_text(bigram)
        for text in texts
        if "·" in text
        for bigrams in _DOT_CONTEXT.findall(text)
        for bigram in bigrams
    }
    # Exclude ordinary words, which are next to the dot in a heading.
    foreign = [bigram for bigram in dot_bigrams if tags.get(bigram, "nr") in {"nr", "nrt", "ns"}]
    foreign += [word for word, tag in tags.items() if tag == "nrt" and len(word) > 3]
    nouns = [word for word, tag in tags.items() if tag in _NOUN_TAGS]
    non_names = [word for word, tag in tags.items() if not tag.startswith(("nr", "ns"))]
    total_counts, standalone_counts = np.zeros((2, MAX_CODE + 1))
    for word, (count, _) in dictionary.items():
        for character in word:
            total_counts[min(ord(character), MAX_CODE)] += count
        standalone_counts[min(ord(word[0]), MAX_CODE)] += count * (len(word) == 1)

    columns = {
        FOREIGN_NAME: _estimate_posterior(foreign, non_names),
        SURNAME: _estimate_posterior((name[0] for name in people), non_names),
        GIVEN_NAME: _estimate_posterior((name[1:] for name in chinese_names), non_names),
        NOUN_START: _estimate_posterior((noun[0] for noun in nouns), tags),
        NOUN_END: _estimate_posterior((noun[-1] for noun in nouns), tags),
        STANDALONE: standalone_counts / (total_counts + 200),
    }
    table = np.zeros((MAX_CODE + 1, STANDALONE_TAG + 1), dtype=np.uint8)
    han = slice(ord("㐀"), MAX_CODE)
    for column, probabilities in columns.items():
        table[han, column] = np.round(255 * probabilities[han])
    for code in range(han.start, han.stop):
        is_word = chr(code) in dictionary
        table[code, STANDALONE_TAG] = tagger.tag_word(chr(code)) if is_word else pos.UNKNOWN
    return table


def _count_characters(words: Iterable[str]) -> Floats:
    """Return the number of occurrences in `words` of each code point up to MAX_CODE."""
    codes = np.minimum(to_codes("".join(words)), MAX_CODE)
    return np.bincount(codes, minlength=MAX_CODE + 1).astype(float)


def _estimate_posterior(words: Iterable[str], background_words: Iterable[str]) -> Floats:
    """Return each character's probability of coming from `words` and not `background_words`.

    The priors are equal, and smoothing moves a rare character's probability toward 0.
    """
    counts, background_counts = _count_characters(words), _count_characters(background_words)
    expected = (background_counts + 5) * counts.sum() / background_counts.sum()
    return np.asarray((counts + 0.1) / (counts + expected + 0.1))
