"""Offline work: fitting, calibrating and scoring models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from newsbayes.training.estimator import TextClassifier
    from newsbayes.training.pipeline import load_pipeline

__all__ = ["TextClassifier", "load_pipeline"]

_MODULES_BY_NAME = {"TextClassifier": ".estimator", "load_pipeline": ".pipeline"}


def __getattr__(name: str) -> Any:
    """Import the public names lazily, because importing scikit-learn takes a second."""
    if name not in _MODULES_BY_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES_BY_NAME[name], __name__), name)
