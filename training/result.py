"""The result of training."""

from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Any, Self

from sklearn.pipeline import Pipeline

from newsbayes.io.spool import Spool
from newsbayes.training.corpus import Example
from newsbayes.training.evaluation.cross_validation import Trial
from newsbayes.training.evaluation.metrics import Predictions
from newsbayes.training.fitting.fitted_model import FittedModel


@dataclass(frozen=True)
class TrainingResult:
    """A fitted model and its cross-validation results."""

    fitted: FittedModel  # fitted on every text
    trials: list[Trial]  # the best of each algorithm, the selected one first; none for a watch list
    held_out: Predictions
    examples: Spool[Example]  # indexed by `held_out.rows`; unlabeled examples come last
    unlabeled_rows: range  # those that the model learned from
    notes: tuple[str, ...] = ()  # for the user, on what was made of the unlabeled texts

    @cached_property
    def pipeline(self) -> Pipeline:
        """The model as a fitted scikit-learn Pipeline."""
        from newsbayes.training.pipeline import build_pipeline  # that module imports `train`

        return build_pipeline(self.fitted)

    def with_model(self, **changes: Any) -> Self:
        """Return a copy in which these fields of the `ClassifierModel` are replaced."""
        model = replace(self.fitted.model, **changes)
        return replace(self, fitted=replace(self.fitted, model=model))

    def save(self, directory: str | PathLike[str]) -> None:
        """Write a model directory for `Classifier` and `newsbayes serve`."""
        from newsbayes.training.pipeline import save_classifier

        save_classifier(directory, self.fitted)
