"""The scikit-learn estimators that the trainer can fit.

To add one, subclass `Algorithm` and put an instance in `ALGORITHMS`. Then add its name to the
choices of `--algorithm` in `cli/training.py`. The service needs no change, since it loads
only the weights and intercept of a linear model.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array, hstack, vstack
from sklearn.base import clone
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from sklearn.svm import LinearSVC

from newsbayes.classify.naive_bayes import Linear
from newsbayes.classify.weighting import Weighting
from newsbayes.errors import InputError
from newsbayes.numeric.arrays import Floats, Ints, as_read_only
from newsbayes.text.document import iter_batches
from newsbayes.training.data.blocks import Blocks
from newsbayes.training.data.labels import Labels

# Each partial_fit smooths the whole table of weights, so it gets several blocks at once.
_BATCH_ENTRIES = 4_000_000
# It also expands `y` to a dense matrix of shape (sample_count, class_count).
_MAX_LABEL_MATRIX_SIZE = 4_000_000

type Samples = tuple[csr_array, Ints, Floats]  # scikit-learn's X, y and sample_weight


@dataclass(frozen=True)
class Algorithm(ABC):
    """A linear scikit-learn classifier, and how to tune it, fit it and export its weights."""

    name: str
    estimator: Any  # unfitted; every fit clones it
    grid: tuple[float, ...]  # ascending values of `parameter`; the search starts in the middle

    parameter: ClassVar[str]
    mixing_penalty: ClassVar[float] = 100.0  # the L2 penalty on the head's mixing matrix
    weighting: ClassVar[Weighting | None] = None  # if the estimator supports only one
    supports_multi_label: ClassVar[bool] = False

    def create_estimator(self, value: float) -> Any:
        """Return an unfitted estimator with `parameter` set to `value`."""
        return clone(self.estimator).set_params(**{self.parameter: value})

    @abstractmethod
    def fit_estimator(self, blocks: Blocks, labels: Labels, value: float) -> Any:
        """Return a new estimator, fitted with `parameter` set to `value`."""

    def refit_estimator(self, estimator: Any, blocks: Blocks, labels: Labels, value: float) -> Any:
        """Like `fit_estimator`. It may reuse `estimator`, which was fitted to the same data."""
        return self.fit_estimator(blocks, labels, value)

    @abstractmethod
    def get_coefficients(self, estimator: Any) -> tuple[Floats, Floats]:
        """Return the weights, of shape (class_count, term_count), and the intercept."""

    def export_scorer(self, estimator: Any) -> Linear:
        """Return the linear model of a fitted estimator, as the service takes it.

        It is centered across classes, which keeps sums accurate in single precision.
        """
        coefficients, intercept = self.get_coefficients(estimator)
        weights = np.empty(coefficients.shape[::-1], np.float32)
        np.subtract(coefficients.T, coefficients.mean(axis=0)[:, None], out=weights)
        return Linear(as_read_only(weights), intercept - intercept.mean())


class _NaiveBayes(Algorithm):
    """Streams the corpus through `partial_fit`. The class prior is left to the head."""

    parameter = "alpha"

    def fit_estimator(self, blocks: Blocks, labels: Labels, value: float) -> Any:
        estimator = self.create_estimator(value)
        classes = np.arange(labels.targets.shape[1] + labels.multi_label)
        max_samples = _MAX_LABEL_MATRIX_SIZE // len(classes)
        for batch in iter_batches(
            _iter_samples(blocks, labels, max_samples),
            lambda samples: samples[0].nnz + len(samples[1]) * len(classes),
            _BATCH_ENTRIES,
        ):
            terms, y, sample_weight = _concatenate_samples(batch)
            batch.clear()
            estimator.partial_fit(terms, y, classes, sample_weight)
        return estimator

    def refit_estimator(self, estimator: Any, blocks: Blocks, labels: Labels, value: float) -> Any:
        """Smooth the existing counts again, by adding an empty text of negligible weight."""
        empty_text = csr_array((1, estimator.n_features_in_))
        return estimator.set_params(alpha=value).partial_fit(
            empty_text, [0], sample_weight=[np.finfo(float).tiny]
        )

    def get_coefficients(self, estimator: Any) -> tuple[Floats, Floats]:
        return estimator.feature_log_prob_, np.zeros(len(estimator.classes_))


class _Multinomial(_NaiveBayes):
    supports_multi_label = True


class _Bernoulli(_NaiveBayes):
    weighting = "binary"

    def get_coefficients(self, estimator: Any) -> tuple[Floats, Floats]:
        log_absent = np.log1p(-np.exp(estimator.feature_log_prob_))
        return estimator.feature_log_prob_ - log_absent, log_absent.sum(axis=1)


class _Svm(Algorithm):
    """LinearSVC has no `partial_fit`, so this holds every vector in memory."""

    parameter = "C"
    mixing_penalty = 3000.0  # the SVM has already learned which classes are confused

    def fit_estimator(self, blocks: Blocks, labels: Labels, value: float) -> Any:
        samples = _concatenate_samples([*_iter_samples(blocks, labels, len(labels.weights))])
        return self.create_estimator(value).fit(*samples)

    def get_coefficients(self, estimator: Any) -> tuple[Floats, Floats]:
        coefficients = estimator.coef_
        intercept = np.zeros(len(coefficients)) + estimator.intercept_
        if len(coefficients) == 1:  # a binary SVM stores only the second class
            return np.vstack([-coefficients, coefficients]), np.append(-intercept, intercept)
        return coefficients, intercept


_ALPHAS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
ALGORITHMS: dict[str, Algorithm] = {
    algorithm.name: algorithm
    for algorithm in (
        _Multinomial("multinomial-nb", MultinomialNB(fit_prior=False), _ALPHAS),
        _NaiveBayes("complement-nb", ComplementNB(), _ALPHAS),
        _Bernoulli("bernoulli-nb", BernoulliNB(fit_prior=False), _ALPHAS),
        _Svm("svm", LinearSVC(dual=True, tol=0.1, random_state=0), (0.3, 1.0, 3.0)),
    )
}


def wrap_estimator(estimator: Any) -> Algorithm:
    """Return an algorithm that fits `estimator` with its own parameters and tunes none."""
    by_type = {type(algorithm.estimator): algorithm for algorithm in ALGORITHMS.values()}
    if not (algorithm := by_type.get(type(estimator))):
        names = ", ".join(estimator_type.__name__ for estimator_type in by_type)
        raise InputError(f"estimator must be one of {names}, got {estimator!r}.")
    return replace(algorithm, estimator=estimator, grid=(getattr(estimator, algorithm.parameter),))


def select_algorithms(choice: str | Algorithm, alpha: float | None) -> list[Algorithm]:
    """Return the algorithms for a name, or all for "auto". An `alpha` replaces its search."""
    if isinstance(choice, Algorithm):
        return [choice]
    if choice not in (names := [*ALGORITHMS, "auto"]):
        raise InputError(f"algorithm must be one of {', '.join(names)}, got {choice!r}.")
    if alpha is not None and not alpha > 0:
        raise InputError(f"alpha must be greater than 0, got {alpha}.")
    return [
        replace(algorithm, grid=(alpha,)) if alpha and algorithm.parameter == "alpha" else algorithm
        for name, algorithm in ALGORITHMS.items()
        if choice in (name, "auto")
    ]


def _iter_samples(blocks: Blocks, labels: Labels, max_samples: int) -> Iterator[Samples]:
    """Yield up to `max_samples` at a time. A text is one sample for each of its classes.

    In a multi-label model, an extra last class has every text, as the baseline for the others.
    """
    targets = labels.targets
    if labels.multi_label:
        targets = hstack([targets, csr_array(np.ones((targets.shape[0], 1), np.float32))])
    weighted_targets = csr_array(targets * labels.weights[:, None])
    weighted_targets.eliminate_zeros()
    for rows, terms, _ in blocks:
        entries = weighted_targets[rows].tocoo()
        for start in range(0, entries.nnz, max_samples):
            chunk = slice(start, start + max_samples)
            yield terms[entries.row[chunk]], entries.col[chunk], entries.data[chunk]


def _concatenate_samples(parts: list[Samples]) -> Samples:
    terms, y, sample_weights = zip(*parts, strict=True)
    return vstack(terms, format="csr"), np.concatenate(y), np.concatenate(sample_weights)
