"""The steps that every kind of model shares: counting terms, and finding classes and folds."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from newsbayes.classify.features import TermFinder
from newsbayes.classify.model import ClassifierModel
from newsbayes.classify.weighting import WEIGHTINGS, Vectorizer, Weighting
from newsbayes.numeric.arrays import Floats, Ints, Mask
from newsbayes.storage.classifier_format import ClassifierMetadata
from newsbayes.training.corpus import Example
from newsbayes.training.data.collector import ExampleCollector
from newsbayes.training.data.counting import CountedTexts
from newsbayes.training.data.labels import Role, build_supervision, find_classes, to_targets
from newsbayes.training.data.seeds import Seeds, index_seeds, match_texts
from newsbayes.training.evaluation.metrics import Predictions
from newsbayes.training.fitting.fitted_model import fit_whitening
from newsbayes.training.options import Options

type Sources = Mapping[Role, Iterable[Example]]  # UNLABELED must be the last role

_MAX_WEIGHTS = 20_000_000  # terms × classes, which bounds the memory for very many classes


class PreparedCorpus:
    """The examples of `sources`, which are read once, with their term counts and vocabulary.

    Attributes:
        seeds: The seed words with weights of zero, or None if there are none.
        unlabeled_rows: The indexes of the unlabeled examples, which come last.
    """

    def __init__(self, sources: Sources, seeds: Seeds, options: Options) -> None:
        collector, self._rule = ExampleCollector(options.multi_label), options.vocabulary
        self.counted = CountedTexts(
            collector.collect_texts(sources),
            options.features,
            self._rule,
            options.jobs,
            options.shard_characters,
        )
        self.examples, self.roles = collector.examples, np.array(collector.roles)
        self._labels = collector.known_labels
        self.unlabeled_rows = range(len(self._labels), len(self.counted))
        self.classes = find_classes(self._labels)
        self.supervision = build_supervision(
            to_targets(collector.labels, self.classes),
            collector.roles,
            self.counted.fingerprints,
            collector.multi_label,
        )
        max_terms = min(self._rule.max_features, _MAX_WEIGHTS // len(self.classes))
        self._vocabulary = self.counted.build_vocabulary(max_terms)
        # The word vectors are Chinese, and would mislead a small model of another language.
        has_vectors = options.features.word_vectors and collector.is_chinese()
        self.features = replace(options.features, word_vectors=has_vectors)
        self._word_vectors = self._rule.load_word_vectors() if has_vectors else None
        self.seeds = index_seeds(seeds, self.classes, self.features) if seeds else None

    def build_vectorizer(self, weighting: Weighting) -> Vectorizer:
        """Return the vocabulary with `weighting`."""
        return Vectorizer(*self._vocabulary, WEIGHTINGS.index(weighting), self._word_vectors)

    def match_rows(self, rows: Iterable[int]) -> Mask:
        """Return the seed matches of the texts at `rows`, of shape (row_count, word_count)."""
        texts = (self.examples[row].text for row in rows)
        return match_texts(self.seeds.words if self.seeds else (), texts, self.features)

    def build_model(self, weighting: Weighting, **parts: Any) -> ClassifierModel:
        """Return a model of this corpus's terms. `parts` are its fitted fields."""
        terms, vectorizer = TermFinder(self.features), self.build_vectorizer(weighting)
        return ClassifierModel(classes=self.classes, terms=terms, vectorizer=vectorizer, **parts)

    def build_predictions(
        self, rows: Ints, probabilities: Floats, is_answered: Mask
    ) -> Predictions:
        """Pair the `probabilities` of the texts at `rows` with their labels."""
        targets, _, multi_label = self.supervision.labels
        truth = targets[rows].astype(bool).toarray()
        return Predictions(self.classes, rows, truth, probabilities, is_answered, multi_label)

    def build_metadata(
        self, algorithm: str, settings: dict[str, Any], embeddings: Floats, held_out: Predictions
    ) -> ClassifierMetadata:
        """Describe a model, its training data and its scores. `embeddings` is a random sample."""
        class_sizes = Counter(label for labels in self._labels for label in labels)
        return ClassifierMetadata(
            algorithm=algorithm,
            settings=settings | self._rule.to_json(),
            whitening=fit_whitening(embeddings),
            text_count=len(self._labels),
            class_sizes=dict(sorted(class_sizes.items())),
            scores=held_out.compute_scores() if len(held_out.rows) else None,
        )
