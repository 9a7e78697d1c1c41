"""Seed words: a few words that describe a class, instead of examples or in addition to them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from newsbayes.classify.features import Features, get_term_finder
from newsbayes.classify.model import ClassifierModel
from newsbayes.classify.seeds import SeedWeights, match_words
from newsbayes.errors import InputError
from newsbayes.io.label_names import make_label_key
from newsbayes.numeric.arrays import Mask
from newsbayes.text.batch import prepare_batches
from newsbayes.text.characters import to_text
from newsbayes.text.tokens import TokenBatch
from newsbayes.training.corpus import Example
from newsbayes.training.data.counting import count_text_terms

Seeds = Mapping[str, Sequence[str]]  # by class; the background class has no words


def find_background(seeds: Seeds) -> str | None:
    """Return the class that has no words, if there is one. Raises InputError if several do."""
    labels = [label for label, words in seeds.items() if not len(words)]
    if len(labels) > 1:
        raise InputError(
            f"Only one class can stand for everything else, but {' and '.join(labels)} have no "
            "seed words. Give words to all but one."
        )
    return labels[0] if labels else None


def make_seed_examples(seeds: Seeds) -> Iterator[Example]:
    """Yield an example for each seed word, and one for each class with all its words.

    The only example of the background class is an empty text.
    """
    for label, words in seeds.items():
        if isinstance(words, str):
            raise InputError(f"seeds[{label!r}] must be a list of words, got the string {words!r}.")
        for text in dict.fromkeys([*words, "，".join(words)]):
            yield Example(text, label, "a seed")


def index_seeds(seeds: Seeds, classes: Sequence[str], features: Features) -> SeedWeights:
    """Return the normalized `seeds` with their indexes in `classes`, and weights of zero."""
    indexes = {make_label_key(label): index for index, label in enumerate(classes)}
    pairs = dict.fromkeys(
        (word, indexes[make_label_key(label)])
        for label, words in seeds.items()
        for word in normalize_texts(words, features)
        if word
    )
    background = find_background(seeds)
    return SeedWeights(
        words=tuple(word for word, _ in pairs),
        word_classes=tuple(index for _, index in pairs),
        word_weights=(0.0,) * len(pairs),
        class_weights=(0.0,) * len(classes),
        background=None if background is None else indexes[make_label_key(background)],
    )


def get_model_seeds(model: ClassifierModel) -> Seeds | None:
    """Return the normalized seed words that `model` was trained with, if it has any."""
    if not (weights := model.seeds):
        return None
    seeds: dict[str, list[str]] = {}
    for word, index in zip(weights.words, weights.word_classes, strict=True):
        seeds.setdefault(model.classes[index], []).append(word)
    return seeds if weights.background is None else seeds | {model.classes[weights.background]: []}


def normalize_texts(texts: Iterable[str], features: Features) -> Iterator[str]:
    """Yield each text in the form in which seed words are matched."""
    for tokens in _iter_tokens(texts, features):
        yield from (to_text(tokens.codes[start:end]) for _, start, end in tokens.find_leads())


def match_texts(words: Sequence[str], texts: Iterable[str], features: Features) -> Mask:
    """Return which normalized words occur in each text, of shape (text_count, word_count)."""
    batches = [
        match_words(words, tokens.codes, tokens.find_leads())
        for tokens in _iter_tokens(texts, features)
    ]
    return np.concatenate([np.zeros((0, len(words)), bool), *batches])


def remove_seed_words(words: Sequence[str], texts: Iterable[str], features: Features) -> list[str]:
    """Return the normalized texts with a comma in place of each of the normalized words."""
    pattern = re.compile("|".join(map(re.escape, sorted(words, key=len, reverse=True))))
    return [pattern.sub(",", text) for text in normalize_texts(texts, features)]


def list_seed_warnings(seeds: Seeds, model: ClassifierModel) -> Iterator[str]:
    """Yield warnings about the seed words for which `model` has no term or no word vector."""
    all_words = [word for words in seeds.values() for word in words]
    term_counts = count_text_terms(model.terms.features, all_words)
    without_terms, without_vectors = [], []
    for word, (keys, counts) in zip(all_words, term_counts, strict=True):
        vector = model.vectorizer.vectorize_counts(keys, counts)
        if not vector.mass:
            without_terms.append(word)
        elif model.regression and not vector.embedding.any():
            without_vectors.append(word)
    if without_terms:
        yield (
            "These seeds match nearly any text or none, being stop words or no words: "
            f"{', '.join(without_terms)}."
        )
    if without_vectors:
        yield (
            "These seeds have no word vector, so they count only where they are written: "
            f"{', '.join(without_vectors)}. Add more common words."
        )


def _iter_tokens(texts: Iterable[str], features: Features) -> Iterator[TokenBatch]:
    return map(get_term_finder(features).get_tokens, prepare_batches(texts))
