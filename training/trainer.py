"""`train`, the one training path: the command, `TextClassifier` and the Pipeline all call it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Protocol

from newsbayes.classify.features import TermFinder
from newsbayes.classify.head import Head
from newsbayes.classify.model import ClassifierModel
from newsbayes.classify.weighting import Weighting
from newsbayes.errors import InputError
from newsbayes.io.spool import Spool
from newsbayes.training.corpus import Example
from newsbayes.training.data.blocks import make_blocks
from newsbayes.training.data.folds import FOLD_COUNT
from newsbayes.training.data.labels import Role
from newsbayes.training.data.seeds import Seeds, find_background, make_seed_examples
from newsbayes.training.evaluation.cross_validation import (
    FIRST_FOLD,
    NO_FOLD,
    CrossValidation,
    Trial,
)
from newsbayes.training.evaluation.metrics import Predictions
from newsbayes.training.evaluation.pool_gain import PoolTest
from newsbayes.training.fitting.algorithms import ALGORITHMS, Algorithm, select_algorithms
from newsbayes.training.fitting.early_exit_tuning import choose_policy, sample_long_texts
from newsbayes.training.fitting.fitted_model import FittedModel
from newsbayes.training.fitting.seed_weights import fit_match_weight
from newsbayes.training.fitting.self_training import SelfTraining
from newsbayes.training.options import DEFAULT_FEATURES, Options
from newsbayes.training.preparation import PreparedCorpus, Sources
from newsbayes.training.result import TrainingResult
from newsbayes.training.watch_list import train_watch_list

__all__ = ["DEFAULT_FEATURES", "Options", "Progress", "TrainingResult", "train"]


class Progress(Protocol):
    """Yields `items` and may show a progress bar."""

    def __call__[T](self, items: Iterable[T], description: str, /) -> Iterable[T]: ...


def train(
    examples: Iterable[Example],
    options: Options | None = None,
    progress: Progress = lambda items, _: items,
    *,
    seeds: Seeds | None = None,
    training_only: Iterable[Example] = (),
    unlabelled: Iterable[Example] = (),
) -> TrainingResult:
    """Count terms, tune and calibrate by cross-validation, and fit a model to all the texts.

    Each iterable is read once, and any of them may be empty.

    Args:
        examples: The labeled texts.
        options: The settings, or None for the defaults.
        progress: Wraps the steps of the search, to show a progress bar.
        seeds: The seed words by class. A class without words stands for everything else, and
            makes the model a watch list.
        training_only: Labeled texts that are fitted but never scored.
        unlabelled: The pool. A watch list learns from the seed words' matches in a sample of it.
            Another model learns from pseudo-labels, if that shows a gain.

    Raises:
        InputError: If the data or options are unusable.
    """
    options, seeds = options or Options(), seeds or {}
    # Invalid options and user words are rejected before the corpus is read.
    algorithms = select_algorithms(options.algorithm, options.alpha)
    TermFinder(options.features)
    sources = {
        Role.SCORED: examples,
        Role.TRAINING_ONLY: training_only,
        Role.SEED: list(make_seed_examples(seeds)),
    }
    if find_background(seeds) is not None:
        return train_watch_list(sources, seeds, unlabelled, options)

    def fit_sources(sources: Sources) -> TrainingResult:
        return _Trainer(PreparedCorpus(sources, seeds, options), options).fit(algorithms, progress)

    if options.self_training:
        return fit_sources(sources | {Role.UNLABELED: unlabelled})
    if not len(pool := Spool(unlabelled)):
        return fit_sources(sources)
    spools = {role: Spool[Example]() for role in sources}
    supervised = fit_sources({role: spools[role].record_items(sources[role]) for role in sources})
    test = PoolTest(supervised, pool)
    self_trained = fit_sources({**spools, Role.UNLABELED: test.iter_training_texts()})
    if reason := test.find_rejection_reason(self_trained):
        return replace(
            supervised, notes=(f"The unlabelled texts were not learned from: {reason}.",)
        )
    return self_trained


class _Trainer:
    """Tunes, calibrates and fits Naive Bayes or an SVM, with the regression beside it."""

    def __init__(self, corpus: PreparedCorpus, options: Options) -> None:
        self._corpus, self._options = corpus, options
        self._validations: dict[Weighting, CrossValidation] = {}

    def fit(self, algorithms: list[Algorithm], progress: Progress) -> TrainingResult:
        """Return the model of the best of `algorithms`."""
        corpus = self._corpus
        if corpus.supervision.labels.multi_label:
            algorithms = _filter_multi_label(algorithms)
        trials = [
            self._get_validation(algorithm).search_grid(algorithm)
            for algorithm in progress(algorithms, "Tuning")
        ]
        best, *_ = trials = sorted(trials, key=lambda trial: (-trial.accuracy, trial.log_loss))
        head, held_out = self._calibrate_model(best)
        if seeds := corpus.seeds:
            seeds, held_out = fit_match_weight(seeds, held_out, corpus.match_rows(held_out.rows))
        early_exit = choose_policy(
            lambda: replace(self._fit_model(best, head, FIRST_FOLD)[0], seeds=seeds),
            sample_long_texts(corpus.examples, corpus.supervision, FIRST_FOLD),
        )
        for validation in self._validations.values():
            validation.release_models()
        model, estimator = self._fit_model(best, head, NO_FOLD)
        metadata = corpus.build_metadata(
            best.algorithm.name,
            {best.algorithm.parameter: float(best.value)},
            next(iter(self._get_validation(best.algorithm).blocks)).embeddings,
            held_out,
        )
        fitted = FittedModel(
            replace(model, seeds=seeds, early_exit=early_exit), metadata, estimator
        )
        return TrainingResult(fitted, trials, held_out, corpus.examples, corpus.unlabeled_rows)

    def _calibrate_model(self, trial: Trial) -> tuple[Head, Predictions]:
        """Return the head for `trial`, and the out-of-fold predictions."""
        algorithm, validation = trial.algorithm, self._get_validation(trial.algorithm)
        folds = (
            range(FOLD_COUNT) if self._options.score_all else validation.select_calibration_folds()
        )
        held_out = validation.score_folds(algorithm, trial.value, folds)
        probabilities = validation.predict_out_of_fold(algorithm, held_out)
        return (
            validation.fit_head(algorithm, held_out),
            self._corpus.build_predictions(held_out.rows, probabilities, held_out.is_answered),
        )

    def _fit_model(
        self, trial: Trial, head: Head, excluded_fold: int
    ) -> tuple[ClassifierModel, Any]:
        """Fit on every fold except `excluded_fold`. Return the model and its fitted estimator."""
        validation = self._get_validation(trial.algorithm)
        estimator = validation.fit_estimator(trial.algorithm, trial.value, excluded_fold)
        model = self._corpus.build_model(
            validation.weighting,
            scorer=trial.algorithm.export_scorer(estimator),
            regression=validation.fit_regression(excluded_fold),
            head=head,
        )
        return model, estimator

    def _get_validation(self, algorithm: Algorithm) -> CrossValidation:
        """Return the cross-validation for the algorithm's weighting, vectorizing on first use."""
        corpus, weighting = self._corpus, algorithm.weighting or self._options.weighting
        if weighting not in self._validations:
            self._validations[weighting] = CrossValidation(
                make_blocks(corpus.counted, corpus.build_vectorizer(weighting)),
                corpus.supervision,
                weighting,
                corpus.features.word_vectors,
                self._options.self_training or SelfTraining(),
            )
        return self._validations[weighting]


def _filter_multi_label(algorithms: list[Algorithm]) -> list[Algorithm]:
    """Return the algorithms that support multi-label data. Raises InputError if none does."""
    if supported := [algorithm for algorithm in algorithms if algorithm.supports_multi_label]:
        return supported
    names = [name for name, algorithm in ALGORITHMS.items() if algorithm.supports_multi_label]
    raise InputError(
        f"For multi-label data, algorithm must be {' or '.join(names)}, got {algorithms[0].name}."
    )
