"""The confusion sets: for each word, the words that it is most often mistyped for."""

import math
import string
from collections.abc import Iterator

import numpy as np

from newsbayes.numeric.arrays import Arrays, Keys
from newsbayes.spelling.english.candidates import DeletionIndex
from newsbayes.spelling.english.error_model import (
    LetterErrorModel,
    compute_log_likelihood,
    extract_edit_features,
)
from newsbayes.spelling.english.prior import EnglishVocabulary, to_letters
from newsbayes.spelling.english.unknown_words import HypothesisFeatures
from newsbayes.training.recipes.spelling_en.error_model import INVERSE_TEMPERATURE, list_candidates
from newsbayes.training.recipes.spelling_en.source_data import EnglishSourceData

_CONFUSIONS_PER_WORD = 4
# Cap the log-odds, so that low frequency alone never changes a dictionary word.
_MAX_LOG_ODDS, _MAX_HOMOPHONE_LOG_ODDS = 1.5, 3.0
# Relative to the writer's overall error rate. Many accurate writers omit apostrophes.
_MAX_EDIT_RATE, _HOMOPHONE_RATE, _MISSING_APOSTROPHE_RATE = 0.3, 0.5, 9.0
_REAL_WORD_FACTOR = 2.5  # a typo that forms a valid word more often survives proofreading


def build_confusions(
    sources: EnglishSourceData, vocabulary: EnglishVocabulary, index: DeletionIndex, fitted: Arrays
) -> Arrays:
    """Return the stored arrays of each word's confusions and their log-odds against it."""
    channel, scale = (
        LetterErrorModel.from_arrays(fitted),
        HypothesisFeatures(*fitted["weights"]).channel / INVERSE_TEMPERATURE,
    )

    def compute_likelihood(features: Keys) -> float:
        return math.exp(scale * compute_log_likelihood(channel, features))

    # The channel is known up to a constant: all single edits of a word should add up to about 1.
    sample = [word for word in [*vocabulary.word_ids][:400] if word.isalpha()]
    total = np.median([sum(map(compute_likelihood, _iter_single_edits(word))) for word in sample])
    contractions = sources.list_bare_contractions()
    word_ids = np.zeros((len(vocabulary.word_ids), _CONFUSIONS_PER_WORD), dtype=np.uint16)
    log_odds = np.full(word_ids.shape, -np.inf, dtype=np.float16)
    for word_id, original in enumerate(vocabulary.word_ids):
        # The bigrams have too few possessives to distinguish one from a plural.
        is_possessive = original.endswith("'s") and original.replace("'", "") not in contractions
        scored, pronunciations = [], sources.pronunciations.get(original, set())
        for intended, log_frequency, features, is_close in list_candidates(
            original, vocabulary, index
        ):
            if (
                is_possessive
                or len(original) < 2
                or not is_close
                or {original, intended} <= sources.regional
            ):
                continue
            odds = log_frequency - vocabulary.get_log_frequency(original)
            if intended.replace("'", "") == original:
                odds += math.log(_MISSING_APOSTROPHE_RATE)
                scored.append((odds, odds, intended))
            else:
                is_homophone = pronunciations & sources.pronunciations.get(intended, set())
                edit_rate = _REAL_WORD_FACTOR * min(
                    compute_likelihood(features) / total, _MAX_EDIT_RATE
                )
                odds += math.log(edit_rate + (_HOMOPHONE_RATE if is_homophone else 0))
                max_log_odds = _MAX_HOMOPHONE_LOG_ODDS if is_homophone else _MAX_LOG_ODDS
                scored.append((min(odds, max_log_odds), odds, intended))
        for column, (odds, _, intended) in enumerate(
            sorted(scored, reverse=True)[:_CONFUSIONS_PER_WORD]
        ):
            word_ids[word_id, column], log_odds[word_id, column] = (
                vocabulary.word_ids[intended],
                odds,
            )
    return {"rivals": word_ids, "rival_log_odds": log_odds}


def _iter_single_edits(word: str) -> Iterator[Keys]:
    """Yield the feature keys of every deletion, insertion and substitution in `word`."""
    for index in range(len(word)):
        head, tail = word[:index], word[index:]
        added = [head + letter + tail for letter in string.ascii_lowercase]
        replaced = [head + letter + tail[1:] for letter in string.ascii_lowercase]
        for original in {head + tail[1:], *added, *replaced} - {word}:
            yield extract_edit_features(to_letters(word), to_letters(original), 1)
