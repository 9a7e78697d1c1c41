"""Classification, keywords and spelling correction for Chinese news."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from newsbayes.errors import InputError, ModelError, NewsbayesError

if TYPE_CHECKING:
    from newsbayes.analysis import Analyzer
    from newsbayes.classify.classifier import Classifier
    from newsbayes.keywords.cloud import draw_cloud
    from newsbayes.keywords.extractor import KeywordExtractor
    from newsbayes.spelling.checker import SpellChecker
    from newsbayes.text.document import Document

__all__ = [
    "Analyzer",
    "Classifier",
    "Document",
    "InputError",
    "KeywordExtractor",
    "ModelError",
    "NewsbayesError",
    "SpellChecker",
    "draw_cloud",
]

# Imported on first use, so that `newsbayes --help` loads no NumPy.
_HOMES = {
    "Analyzer": ".analysis",
    "Classifier": ".classify.classifier",
    "Document": ".text.document",
    "KeywordExtractor": ".keywords.extractor",
    "SpellChecker": ".spelling.checker",
    "draw_cloud": ".keywords.cloud",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
