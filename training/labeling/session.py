"""The state of a labeling session, and the actions of its page."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from newsbayes.text.document import Document
from newsbayes.training.labeling.background import BackgroundTrainer
from newsbayes.training.labeling.classes import ClassList
from newsbayes.training.labeling.errors import LabelingError
from newsbayes.training.labeling.learner import Snapshot
from newsbayes.training.labeling.store import Annotation, LabelStore


class Candidate(NamedTuple):
    """A text to display, with its sampling probability if it was drawn at random."""

    text_id: int
    sampling_probability: float | None = None


class _UndoEntry(NamedTuple):
    candidate: Candidate
    previous: Annotation | None


class Session:
    """Applies the user's actions. It is not thread-safe, and no method waits for training.

    Attributes:
        documents: The pool, followed by the labeled texts that are not in it. A text's id is its
            index here.
        snapshot: The current labels and seeds.
        current: The displayed text, or None if there is none left.
        query: The search that restricts the displayed texts, or an empty string.
        matches: The ids of the texts that match `query`.
    """

    def __init__(
        self,
        pool: Sequence[Document],
        store: LabelStore,
        classes: ClassList,
        trainer: BackgroundTrainer,
        multi_label: bool,
    ) -> None:
        self.store, self.classes, self.trainer = store, classes, trainer
        self.multi_label = multi_label
        self.documents = list(dict.fromkeys(chain(pool, store.annotations)))
        self.text_ids = {document: index for index, document in enumerate(self.documents)}
        self.query, self.matches = "", list[int]()
        self.skipped_ids: set[int] = set()
        self.undo_stack = [
            _UndoEntry(Candidate(self.text_ids[document], annotation.sampling_probability), None)
            for document, annotation in store.annotations.items()
        ]
        self.submit_changes()
        self.current = self._find_next_text()

    def submit_changes(self) -> None:
        """Update `snapshot`, and retrain on it in the background."""
        # A labels file from elsewhere may spell a class differently.
        labels = {annotation.label: annotation for annotation in self.store.annotations.values()}
        canonical = {key: self._make_label(value.class_names) for key, value in labels.items()}
        annotations = {
            document: Annotation(canonical[label], sampling_probability)
            for document, (label, sampling_probability) in self.store.annotations.items()
        }
        self.snapshot = Snapshot(self.classes.seeds, annotations, self.multi_label)
        self.trainer.submit_snapshot(self.snapshot)

    def count_labels(self) -> Counter[str]:
        """Return the number of labeled texts of each class."""
        annotations = self.snapshot.annotations.values()
        resolved = (self.snapshot.resolve_classes(item.class_names) for item in annotations)
        return Counter(chain.from_iterable(resolved))

    def label_text(self, text_id: int, class_names: Sequence[str]) -> None:
        """Store the text's label, replacing any earlier one, and display the next text."""
        if not self.multi_label and len(class_names) != 1:
            raise LabelingError(
                "invalid_request", f"labels must have one class, got {len(class_names)}."
            )
        candidate, label = self._get_candidate(text_id), self._make_label(class_names)
        previous = self.store.annotations.get(self.documents[text_id])
        probability = (previous or candidate).sampling_probability
        self.store.set_annotation(self.documents[text_id], Annotation(label, probability))
        self.undo_stack.append(_UndoEntry(candidate, previous))
        self.submit_changes()
        self.current = self._find_next_text()

    def skip_text(self, text_id: int) -> None:
        """Display the next text, and do not offer this one again in this session."""
        candidate = self._get_candidate(text_id)
        previous = self.store.annotations.get(self.documents[text_id])
        self.undo_stack.append(_UndoEntry(candidate, previous))
        self.skipped_ids.add(text_id)
        self.current = self._find_next_text()

    def undo_action(self) -> None:
        """Revert the latest label or skip, and display its text again."""
        if not self.undo_stack:
            return
        candidate, previous = self.undo_stack[-1]
        document = self.documents[candidate.text_id]
        if self.store.annotations.get(document) != previous:
            for name in previous.class_names if previous else ():
                if not self.classes.find_class(name):  # it was removed once it had no labels
                    self.classes.add_class(name)
            self.store.set_annotation(document, previous)
            self.submit_changes()
        self.undo_stack.pop()
        self.skipped_ids.discard(candidate.text_id)
        self.current = candidate

    def open_text(self, text_id: int) -> None:
        """Display a text, which may have a label."""
        self.current = self._get_candidate(text_id)

    def search_texts(self, query: str) -> None:
        """Display only texts that contain every word of `query`. An empty one ends the search."""
        self.query = query.strip()
        self.matches = list(range(len(self.documents))) if self.query else []
        for word in self.query.split():
            search = re.compile(re.escape(word), re.IGNORECASE).search
            self.matches = [index for index in self.matches if search(self.documents[index].joined)]
        self.current = self._find_next_text()

    def remove_class(self, name: str) -> None:
        """Remove a class that no text is labeled with."""
        if self.count_labels()[name]:
            raise LabelingError("requiredEntry", f"The class {name!r} has labeled texts.")
        self.classes.remove_class(name)

    def _make_label(self, class_names: Sequence[str]) -> str | tuple[str, ...]:
        names = tuple(dict.fromkeys(map(self.classes.require_class, class_names)))
        return names if self.multi_label else names[0]

    def _get_candidate(self, text_id: int) -> Candidate:
        if not 0 <= text_id < len(self.documents):
            raise LabelingError("invalid_request", f"There is no text with the id {text_id}.")
        is_current = self.current and self.current.text_id == text_id
        return self.current if self.current and is_current else Candidate(text_id)

    def _find_next_text(self) -> Candidate | None:
        for candidate in self._iter_candidates():
            is_labeled = self.documents[candidate.text_id] in self.store.annotations
            if not is_labeled and candidate.text_id not in self.skipped_ids:
                return candidate
        return None

    def _iter_candidates(self) -> Iterator[Candidate]:
        """Yield texts in order of preference. Selected and sampled texts alternate."""
        if self.query:
            yield from map(Candidate, self.matches)
            return
        selected, sampled = self.trainer.queues
        if len(self.store.annotations) % 2 == 0:
            yield from map(Candidate, selected)
        yield from map(Candidate._make, sampled.items())
        yield from map(Candidate, chain(selected, range(len(self.documents))))
