"""Fills the cache of compiled code by running every engine and the trainer once."""

import tempfile
from dataclasses import replace

from newsbayes.analysis import Analyzer
from newsbayes.classify.classifier import Classifier
from newsbayes.compilation import compile_spelling_in_background
from newsbayes.spelling.checker import SpellChecker
from newsbayes.text.document import Document

_SAMPLE_TEXT = "女排夺冠"


def compile_all() -> None:
    """Compile every `@jit` function that serving or training calls."""
    with compile_spelling_in_background():
        Analyzer(["news", "topics", "spam"], explain=True).analyze(_SAMPLE_TEXT)
        _compile_user_models()
    SpellChecker().check(_SAMPLE_TEXT)


def _compile_user_models() -> None:
    """Train and load tiny models, whose array types differ from those of the bundled ones."""
    # Imported late, so that the background process starts as early as possible.
    from newsbayes.training.corpus import Example
    from newsbayes.training.trainer import DEFAULT_FEATURES, Options, train

    examples = [Example(f"{word}{index}", word) for word in ("球队", "央行") for index in range(5)]
    for word_vectors in (True, False):
        features = replace(DEFAULT_FEATURES, word_vectors=word_vectors)
        with tempfile.TemporaryDirectory() as directory:
            train(examples, Options(features=features)).save(directory)
            Classifier(directory).update(1, Document(_SAMPLE_TEXT), ["排球"])
