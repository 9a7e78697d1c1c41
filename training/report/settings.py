"""A model's settings, described in words for the report."""

from collections.abc import Iterator, Sequence

from newsbayes.classify.classifier import Classifier
from newsbayes.classify.features import Features
from newsbayes.classify.weighting import WEIGHTINGS

_WEIGHTING_NAMES = {"tfidf": "TF-IDF", "counts": "Counts", "binary": "Presence or absence"}


def describe_settings(classifier: Classifier) -> dict[str, str]:
    """Return a description of each group of settings, by its caption."""
    model, settings = classifier.model, classifier.metadata.settings
    policy = model.early_exit
    parameters = [f"{name} = {settings[name]:g}" for name in ("alpha", "C") if name in settings]
    return {
        "Algorithm": ", ".join([classifier.metadata.algorithm, *parameters]),
        "Features": ", ".join(_describe_features(model.terms.features)).capitalize(),
        "Weighting": _WEIGHTING_NAMES[WEIGHTINGS[model.vectorizer.weighting]],
        "Vocabulary": f"{len(model.vectorizer.idf):,} terms",
        "Reads": f"Until it is {policy.sure:.0%} sure" if policy.stops else "The whole text",
    }


def _describe_features(features: Features) -> Iterator[str]:
    if features.word_ngrams == (1,):
        yield "words"
    elif features.word_ngrams:
        yield f"sequences of {_format_range(features.word_ngrams)} words"
    if features.char_ngrams:
        yield f"sequences of {_format_range(features.char_ngrams)} characters"
    if features.word_vectors:
        yield "word vectors"
    if features.user_words:
        yield f"{len(features.user_words):,} user words"
    if features.lead_ends:
        yield "with extra weight for the beginning of a text"
    if features.fold_digits:
        yield "with all digits read as 0"


def _format_range(lengths: Sequence[int]) -> str:
    return " to ".join(map(str, sorted({min(lengths), max(lengths)})))
