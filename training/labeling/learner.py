"""The expensive steps of a labeling session: training, choosing texts, and estimating scores."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from newsbayes.classify.classifier import Classifier
from newsbayes.numeric.arrays import Floats, Mask
from newsbayes.text.document import Document, iter_batches
from newsbayes.training.corpus import Example
from newsbayes.training.evaluation.selection import select_texts_to_label
from newsbayes.training.labeling.classes import Seeds
from newsbayes.training.labeling.estimation import (
    ClassEstimate,
    compute_sampling_probabilities,
    estimate_class,
)
from newsbayes.training.labeling.store import Annotation
from newsbayes.training.trainer import Options, TrainingResult, train

_FOLD_COUNT = 3
_QUEUE_LENGTH = 300
_MAX_SELF_TRAINING_TEXTS = 5000
_BATCH_CHARACTERS = 100_000


class Snapshot(NamedTuple):
    """The user's work at one moment."""

    seeds: Seeds
    annotations: dict[Document, Annotation]
    multi_label: bool

    def resolve_classes(self, class_names: Sequence[str]) -> Sequence[str]:
        """Return `class_names`, or the background class for a multi-label text that has none."""
        return class_names or [name for name, words in self.seeds.items() if not words]


class Queues(NamedTuple):
    """The texts to label next, as indexes into the pool, in order."""

    selected: list[int]  # by active learning
    sampled: dict[int, float]  # at random, each with its sampling probability


class Learner:
    """Trains models for one pool, which must have distinct documents in a random order."""

    def __init__(self, pool: Sequence[Document]) -> None:
        self._pool, self._rng = pool, np.random.default_rng()

    def save_model(self, snapshot: Snapshot, output_directory: Path) -> None:
        """Train on all the labels, and write the model."""
        self._train_model(snapshot).save(output_directory)

    def build_queues(self, snapshot: Snapshot) -> Queues:
        """Train on all the labels, and choose the next texts with that model."""
        probabilities, is_predicted = _classify_documents(
            self._train_model(snapshot), self._pool, snapshot
        )
        is_labeled, is_positive, _ = self._tabulate_labels(snapshot)
        unlabeled = np.flatnonzero(~is_labeled)
        if not len(unlabeled):
            return Queues([], {})
        selected = select_texts_to_label(
            probabilities[unlabeled], is_positive.sum(axis=0), _QUEUE_LENGTH
        )
        # The other classes' least probable strata already sample the background class.
        has_seeds = [bool(words) for words in snapshot.seeds.values()]
        distribution = compute_sampling_probabilities(
            probabilities[:, has_seeds], is_predicted[:, has_seeds], ~is_labeled
        )
        draws = self._rng.choice(len(self._pool), _QUEUE_LENGTH, p=distribution).tolist()
        sampled = {index: float(distribution[index]) for index in draws}
        return Queues(unlabeled[selected].tolist(), sampled)

    def estimate_scores(self, snapshot: Snapshot) -> dict[str, ClassEstimate]:
        """Return each class's estimate, from predictions by models that never saw the text."""
        shape = len(self._pool), len(snapshot.seeds)
        probabilities, is_predicted = np.zeros(shape), np.zeros(shape, bool)
        for fold in range(_FOLD_COUNT):
            rows = slice(fold, None, _FOLD_COUNT)
            model = self._train_model(snapshot, excluded=frozenset(self._pool[rows]))
            probabilities[rows], is_predicted[rows] = _classify_documents(
                model, self._pool[rows], snapshot
            )
        is_labeled, is_positive, weights = self._tabulate_labels(snapshot)
        columns = zip(snapshot.seeds, probabilities.T, is_predicted.T, is_positive.T, strict=True)
        return {
            name: estimate_class(scores, predictions, is_labeled, positives, weights)
            for name, scores, predictions, positives in columns
        }

    def _train_model(
        self, snapshot: Snapshot, excluded: frozenset[Document] = frozenset()
    ) -> TrainingResult:
        examples = [
            Example(document.joined, annotation.label)
            for document, annotation in snapshot.annotations.items()
            if document not in excluded
        ]
        # With a background class, `train` takes its own stratified sample of the pool.
        limit = _MAX_SELF_TRAINING_TEXTS if all(snapshot.seeds.values()) else None
        unlabeled = [
            Example(document.joined, ())
            for document in self._pool[:limit]
            if document not in excluded and document not in snapshot.annotations
        ]
        options = Options(multi_label=snapshot.multi_label, score_watch_list=False)
        return train(examples, options, seeds=snapshot.seeds, unlabelled=unlabeled)

    def _tabulate_labels(self, snapshot: Snapshot) -> tuple[Mask, Mask, Floats]:
        """Return `is_labeled`, `is_positive` with a column per class, and the sampling weights."""
        is_labeled, weights = np.zeros(len(self._pool), bool), np.zeros(len(self._pool))
        is_positive = np.zeros((len(self._pool), len(snapshot.seeds)), bool)
        for index, document in enumerate(self._pool):
            if annotation := snapshot.annotations.get(document):
                is_labeled[index] = True
                class_names = snapshot.resolve_classes(annotation.class_names)
                is_positive[index] = [name in class_names for name in snapshot.seeds]
                weights[index] = 1 / (annotation.sampling_probability or np.inf)
        return is_labeled, is_positive, weights


def _classify_documents(
    model: TrainingResult, documents: Sequence[Document], snapshot: Snapshot
) -> tuple[Floats, Mask]:
    """Return the served probabilities and predictions, of shape (text_count, class_count)."""
    with tempfile.TemporaryDirectory(prefix="newsbayes-") as directory:
        model.save(Path(directory, "model"))
        classifier = Classifier(Path(directory, "model"))
    probabilities, is_predicted = [], []
    for batch in iter_batches(documents, lambda document: len(document.text), _BATCH_CHARACTERS):
        for result in classifier.classify_many(batch):
            labels = [result.label] if result.labels is None else result.labels
            probabilities.append([result.probabilities.get(name, 0) for name in snapshot.seeds])
            is_predicted.append([name in labels for name in snapshot.seeds])
    shape = len(documents), len(snapshot.seeds)
    return np.array(probabilities, float).reshape(shape), np.array(is_predicted, bool).reshape(
        shape
    )
