"""Loading an engine as a processor of batches. Each function imports only the engine it needs."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from newsbayes.io.result_tables import get_fields
from newsbayes.io.sources import read_words

if TYPE_CHECKING:
    from newsbayes.io.batches import Processor
    from newsbayes.keywords.extractor import KeywordExtractor


class WordLists(NamedTuple):
    """The user's terms and stop words."""

    user_words: tuple[str, ...]
    stop_words: tuple[str, ...]


def read_word_lists(
    user_words_path: Path | None, stop_words_path: Path | None, encoding: str | None
) -> WordLists:
    """Read both lists once, since either may be a pipe that a worker could not read again."""
    return WordLists(read_words(user_words_path, encoding), read_words(stop_words_path, encoding))


def load_extractor(model: str | None, word_lists: WordLists) -> KeywordExtractor:
    """Load the keywords model in the directory `model`, or the bundled one if it is None."""
    from newsbayes.keywords.extractor import KeywordExtractor

    return KeywordExtractor(
        model, user_words=word_lists.user_words, stop_words=word_lists.stop_words
    )


def load_classify_processor(model: str | None, explain: bool, feedback: Path | None) -> Processor:
    """Return a processor that gives each document's `Classification`.

    The model's corrections in the file `feedback` apply, as they do in the service.
    """
    from newsbayes.classify.classifier import Classifier
    from newsbayes.storage.feedback import read_feedback

    classifier = Classifier(model)
    for row in read_feedback(feedback) if feedback else ():
        if row.model == classifier.name and (row.labels or classifier.multi_label):
            classifier.update(row.id, row.document, row.labels)
    return partial(classifier.classify_many, explain=explain)


def load_keywords_processor(model: str | None, word_lists: WordLists, **options: Any) -> Processor:
    """Return a processor that gives each document's keywords. `options` go to `extract_many`."""
    extractor = load_extractor(model, word_lists)
    return lambda documents: [
        {"keywords": keywords} for keywords in extractor.extract_many(documents, **options)
    ]


def load_analyze_processor(
    models: list[str] | None, word_lists: WordLists, *, keywords: bool, top_k: int, spellcheck: bool
) -> Processor:
    """Return a processor that gives the fields of each document's `Analysis`."""
    from newsbayes.analysis import Analyzer
    from newsbayes.spelling.checker import SpellChecker

    analyzer = Analyzer(
        models or None,
        keywords=keywords and load_extractor(None, word_lists),
        spellcheck=spellcheck and SpellChecker(user_words=word_lists.user_words),
        top_k=top_k,
    )
    # A row's id is an input column, and those are copied to the output unchanged.
    return lambda documents: [
        {name: value for name, value in get_fields(analysis).items() if name != "id"}
        for analysis in analyzer.analyze_many(documents)
    ]
