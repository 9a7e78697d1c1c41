"""The corrections to one model, kept in tables that each change updates in place.

The answers depend only on which corrections are present, never on the order of the changes.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal, NamedTuple, get_args

import numpy as np

from newsbayes.classify.corrections import postings
from newsbayes.classify.corrections.groups import Group, GroupTotals, encode_contribution
from newsbayes.classify.corrections.leads import (
    MAX_LEAD_LENGTH,
    Lead,
    SubjectEncoder,
    allocate_buffers,
    encode_subject,
    write_lead,
)
from newsbayes.classify.corrections.polarity import find_polarity, find_predicates, load_lexicon
from newsbayes.classify.corrections.postings import InvertedIndex
from newsbayes.classify.corrections.voting import Rows, Thresholds, VoteTables, combine_votes
from newsbayes.classify.model import ClassifierModel, predict_texts
from newsbayes.errors import InputError
from newsbayes.numeric.arrays import Floats, Ints, as_read_only
from newsbayes.numeric.embeddings import WordVectors
from newsbayes.numeric.jit import bind_signature
from newsbayes.storage.classifier_format import Whitening
from newsbayes.text.batch import PreparedBatch
from newsbayes.text.characters import CHARACTER_KINDS
from newsbayes.text.document import Document
from newsbayes.text.hashing import hash_span

Match = Literal["same_text", "similar_text", "subject"]
_MATCHES = get_args(Match)


@dataclass(slots=True)
class CorrectionMatch:
    """The correction that decided an answer.

    `id` is its key. It is null for a `subject`, which several corrections have in common.
    """

    match: Match
    id: int | None


class Decision(NamedTuple):
    """A text for which corrections changed the labels, or at least outvoted the model."""

    text: int  # an index in the batch
    correction: CorrectionMatch
    is_changed: bool


class _Correction(NamedTuple):
    key: int
    text_hash: int
    lead: Lead
    prediction: Floats  # the model's probabilities for the corrected text
    labels: tuple[str, ...]


class Corrections:
    """The corrections to one model.

    Attributes:
        classes: The model's classes, followed by those that corrections added, in sorted order.
    """

    def __init__(self, model: ClassifierModel, whitening: Whitening | None) -> None:
        self.classes = model.classes
        self._model, self._whitening = model, whitening
        self._text_hashes: dict[int, int] = {}  # by a correction's key
        # By a text's hash and then by key. The correction with the highest key is in force.
        self._by_text: dict[int, dict[int, _Correction]] = {}
        self._label_counts = Counter[str]()

    @cached_property
    def _tables(self) -> _Tables:
        return _Tables(self._model, _build_encoder(self._model, self._whitening))

    def add(self, key: int, document: Document, labels: Sequence[str]) -> None:
        """Record that `document` has `labels`, replacing any correction with this `key`.

        Raises InputError if the text is empty, or if a single-label model gets no label.
        """
        batch, lead = PreparedBatch([document]), np.empty(MAX_LEAD_LENGTH, np.uint16)
        codes = self._model.terms.get_tokens(batch).codes
        if not len(codes):
            raise InputError("A corrected text must not be blank, or consist only of markup.")
        if not labels and not self._model.head.multi_label:
            raise InputError("labels must not be empty for a single-label model.")
        self.remove(key)
        lead = lead[: write_lead(codes, CHARACTER_KINDS, lead)].copy()
        [prediction] = predict_texts(self._model, batch).probabilities
        text_hash = self._text_hashes[key] = int(hash_span(codes, 0, len(codes)))
        correction = _Correction(key, text_hash, lead, prediction, tuple(sorted(set(labels))))
        self._by_text.setdefault(text_hash, {})[key] = correction
        self._label_counts.update(correction.labels)
        self._update_tables(text_hash)

    def remove(self, key: int) -> None:
        """Undo the correction with this `key`, if there is one."""
        if (text_hash := self._text_hashes.pop(key, None)) is not None:
            self._label_counts -= Counter(self._by_text[text_hash].pop(key).labels)
            if not self._by_text[text_hash]:
                del self._by_text[text_hash]
            self._update_tables(text_hash)

    def apply(self, batch: PreparedBatch, predictions: Floats) -> tuple[Floats, list[Decision]]:
        """Combine the model's `predictions` for `batch` with the corrections.

        Return the probabilities, with shape (len(batch), len(classes)), and the decisions.
        """
        if not self._by_text:
            return predictions, []
        tokens, tables = self._model.terms.get_tokens(batch), self._tables
        probabilities = np.zeros((len(predictions), len(self.classes)))
        decisions = tables.combine_votes(tokens.codes, tokens.offsets, predictions, probabilities)
        return probabilities, [
            Decision(text, CorrectionMatch(_MATCHES[match], tables.get_key(row)), bool(is_changed))
            for text, match, row, is_changed in decisions.tolist()
        ]

    def _update_tables(self, text_hash: int) -> None:
        """Put the latest correction of one text in force, if it has any."""
        added_classes = sorted(self._label_counts.keys() - self._model.classes)
        self.classes = (*self._model.classes, *added_classes)
        self._tables.remove_text(text_hash)
        self._tables.set_classes(self.classes)
        if corrections := self._by_text.get(text_hash):
            self._tables.add_correction(corrections[max(corrections)])
        elif not self._by_text:
            del self._tables


class _Tables:
    """The corrections in force, at most one for each text, in the form that voting needs."""

    def __init__(self, model: ClassifierModel, encoder: SubjectEncoder) -> None:
        self._model, self._classes, self._encoder = model, model.classes, encoder
        subject_size, class_count = len(encoder.matrix), len(model.classes)
        self._rows = Rows(
            np.zeros(0, np.uint64),
            np.zeros((0, MAX_LEAD_LENGTH), np.uint16),
            np.zeros(0, np.int32),
            np.zeros(0, np.int64),
            np.zeros(0, np.int32),
            np.zeros((0, subject_size), np.float32),
            np.zeros((0, class_count), np.float32),
            np.zeros((0, class_count), bool),
        )
        self._corrections: dict[int, _Correction] = {}  # by row
        self._contributions: dict[int, Ints] = {}  # to `_groups`, by row
        self._row_indices: dict[int, int] = {}  # by text hash
        self._free_rows: list[int] = []
        self._bigrams = InvertedIndex(postings.BIGRAM_BITS)
        self._clauses = InvertedIndex(postings.CLAUSE_BITS)
        self._groups = GroupTotals(subject_size, class_count)
        self._buffers = allocate_buffers(encoder)
        inputs = np.empty(0, np.uint32), np.empty(0, np.int64), np.empty((0, 0)), np.empty((0, 0))
        self._combine_votes = bind_signature(combine_votes, self._build_vote_tables(), *inputs)
        self._encode_subject = partial(
            bind_signature(
                encode_subject, encoder, np.empty(0, np.uint16), self._buffers, np.empty(0, "f")
            ),
            encoder,
        )

    @cached_property
    def combine_votes(self) -> Callable[..., Ints]:
        """`voting.combine_votes`, bound to the current tables."""
        return partial(self._combine_votes, self._build_vote_tables())

    def get_key(self, row: int) -> int | None:
        """Return the key of the correction in `row`, or None if there is no such row."""
        return self._corrections[row].key if row in self._corrections else None

    def set_classes(self, classes: tuple[str, ...]) -> None:
        """Rearrange the label columns for `classes`, which include every label in force."""
        if classes != self._classes:
            columns = {label: column for column, label in enumerate(self._classes)}
            padded = np.pad(self._rows.labels, ((0, 0), (0, 1)))
            labels = padded.take([columns.get(label, -1) for label in classes], axis=1)
            self._classes, self._rows = classes, self._rows._replace(labels=labels)
        vars(self).pop("combine_votes", None)

    def add_correction(self, correction: _Correction) -> None:
        """Put `correction` in force. Its text must have no other."""
        row, lead = self._allocate_row(), correction.lead
        self._corrections[row], self._row_indices[correction.text_hash] = correction, row
        rows, bigrams = self._rows, _list_buckets(postings.sample_bigrams, lead)
        rows.text_hashes[row], rows.predictions[row] = correction.text_hash, correction.prediction
        rows.leads[row, : len(lead)], rows.lead_lengths[row] = lead, len(lead)
        rows.labels[row] = [label in correction.labels for label in self._classes]
        rows.sample_sizes[row], rows.predicates[row] = len(bigrams), find_predicates(lead)
        self._encode_subject(lead, self._buffers, rows.subjects[row])
        for bucket in bigrams:
            self._bigrams.add_row(row, bucket, rows.text_hashes)
        affected_rows = {row}
        for bucket in _list_clause_buckets(correction):
            if len(other_rows := self._clauses.get_rows(bucket)) == 1:  # it becomes boilerplate
                affected_rows.add(other_rows.item())
            self._clauses.add_row(row, bucket, rows.text_hashes)
        self._update_contributions(affected_rows)

    def remove_text(self, text_hash: int) -> None:
        """Remove the correction in force for this text, if there is one."""
        if (row := self._row_indices.pop(text_hash, None)) is None:
            return
        correction, affected_rows = self._corrections.pop(row), set()
        if row in self._contributions:
            self._groups.add_contribution(
                self._find_groups(correction), -self._contributions.pop(row)
            )
        for bucket in _list_buckets(postings.sample_bigrams, correction.lead):
            self._bigrams.remove_row(row, bucket)
        for bucket in _list_clause_buckets(correction):
            self._clauses.remove_row(row, bucket)
            if len(other_rows := self._clauses.get_rows(bucket)) == 1:
                affected_rows.add(other_rows.item())
        self._free_rows.append(row)
        self._update_contributions(affected_rows)

    def _update_contributions(self, rows: set[int]) -> None:
        """Recompute what `rows` add to their groups, from the clauses that no other row has."""
        for row in rows:
            correction = self._corrections[row]
            if not (groups := self._find_groups(correction)):
                continue
            lead, subject = np.empty_like(correction.lead), self._rows.subjects[row].copy()
            size = postings.remove_boilerplate(correction.lead, self._clauses.postings, 1, lead)
            if size < len(lead):
                self._encode_subject(lead[:size], self._buffers, subject)
            axes, _, sides, _ = find_polarity(load_lexicon(), correction.lead)
            contribution = encode_contribution(subject, correction.prediction, axes, sides)
            self._groups.add_contribution(groups, contribution - self._contributions.get(row, 0))
            self._contributions[row] = contribution

    def _find_groups(self, correction: _Correction) -> list[Group]:
        """Return the errors of the model that `correction` fixes."""
        prediction, multi_label = correction.prediction, self._model.head.multi_label
        indices = (prediction > 0.5).nonzero()[0] if multi_label else [prediction.argmax()]
        predicted = {self._model.classes[index] for index in indices}
        groups = [(label, True) for label in correction.labels if label not in predicted]
        if multi_label:
            groups += [(label, False) for label in predicted.difference(correction.labels)]
        return groups

    def _allocate_row(self) -> int:
        if not self._free_rows:
            size = len(self._rows.leads)
            old_rows, capacity = self._rows, 2 * size or 16
            self._rows = Rows._make(
                np.zeros((capacity, *array.shape[1:]), array.dtype) for array in old_rows
            )
            for array, old_array in zip(self._rows, old_rows, strict=True):
                array[:size] = old_array
            self._free_rows.extend(reversed(range(size, capacity)))
        return self._free_rows.pop()

    def _build_vote_tables(self) -> VoteTables:
        return VoteTables(
            self._rows,
            self._groups.build_subjects(self._classes),
            self._bigrams.postings,
            self._clauses.postings,
            self._encoder,
            load_lexicon(),
            CHARACTER_KINDS,
            Thresholds(),
            self._model.head.multi_label,
        )


def _list_buckets(write_buckets: Callable[[Lead, Ints], int], lead: Lead) -> set[int]:
    buckets = np.empty(len(lead), np.int64)
    return set(buckets[: write_buckets(lead, buckets)].tolist())


def _list_clause_buckets(correction: _Correction) -> set[int]:
    text_bucket = postings.to_clause_bucket(np.uint64(correction.text_hash))
    return _list_buckets(postings.list_clauses, correction.lead) | {text_bucket}


def _build_encoder(model: ClassifierModel, whitening: Whitening | None) -> SubjectEncoder:
    """Return the model's encoder. Its arrays have the same types for every model."""
    if whitening is None or (vectors := model.vectorizer.word_vectors) is None:
        no_rows, no_scales = np.empty((0, 0), np.int8), np.empty(0, np.float32)
        vectors = WordVectors(load_lexicon(), as_read_only(no_rows), as_read_only(no_scales))
        return SubjectEncoder(vectors, np.empty(0, np.float32), np.empty((0, 0), np.float32))
    matrix = np.array(whitening.matrix.T, np.float32, order="C")
    return SubjectEncoder(vectors, np.array(whitening.center, np.float32), matrix)
