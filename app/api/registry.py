"""The engines of a running service, synchronized with their model directories and the feedback."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from newsbayes.api.settings import Settings
from newsbayes.classify.classifier import Classifier
from newsbayes.compilation import compile_spelling_in_background
from newsbayes.errors import ModelError, NewsbayesError
from newsbayes.io.sources import read_words
from newsbayes.keywords.extractor import KeywordExtractor
from newsbayes.spelling.checker import SpellChecker
from newsbayes.spelling.rules import read_rules
from newsbayes.storage.feedback import FeedbackChanges, FeedbackError, FeedbackFile
from newsbayes.storage.model_directory import (
    BUNDLED_DIRECTORY,
    ModelSnapshot,
    open_model,
    read_directory_state,
    read_manifest,
)
from newsbayes.text.document import Document

_BUNDLED_CLASSIFIERS = ("news", "topics", "spam")
_POLL_INTERVAL_SECONDS = 0.5
_logger = logging.getLogger("newsbayes")


class EngineResources(NamedTuple):
    """Everything that the engines are built from. Processes that share it give equal answers."""

    snapshot: ModelSnapshot  # filled when the engines are first built
    user_words: tuple[str, ...]
    stop_words: tuple[str, ...]
    rules: dict[str, str]
    feedback: FeedbackFile | None


class ModelRegistry:
    """Holds the `classifiers` by name, the keyword `extractor` and the spelling `checker`.

    Without `resources` it reads the files that `settings` name, and creates the feedback file if
    it is missing. With `thorough`, the checker loads BERT.
    """

    def __init__(
        self,
        settings: Settings,
        resources: EngineResources | None = None,
        *,
        thorough: bool = False,
    ) -> None:
        self.settings, self._thorough = settings, thorough
        self.resources = resources or _read_resources(settings)
        with compile_spelling_in_background():
            # A request's model name is only ever a key of this dictionary, never a path.
            self.classifiers = self._build_classifiers(self.resources)
            self.extractor = self._build_extractor(self.resources)
        self.checker = self._build_checker(self.resources)
        self.default_model = next(iter(self.classifiers))
        self.feedback = self.resources.feedback
        self._applied_hashes: dict[Classifier, dict[int, int]] = {}  # of feedback rows, by id
        self._feedback_state: object = None  # the file's last version, or its last error
        self._update_lock = asyncio.Lock()
        if self.feedback:
            _load_correction_code(self.classifiers[self.default_model])
        self.sync_feedback()

    async def watch_files(self) -> None:
        """Poll the model directories and the feedback file on threads, until cancelled."""
        kinds = {
            model.directory: kind for (_, kind), model in self.resources.snapshot.models.items()
        }
        async with asyncio.TaskGroup() as tasks:
            for directory, kind in kinds.items():
                if kind != "vectors":  # which are loaded once per process
                    tasks.create_task(self._watch_directory(directory, kind))
            while self.feedback:
                await asyncio.sleep(_POLL_INTERVAL_SECONDS)
                with _log_errors("The feedback file cannot be synchronized"):
                    await self._sync_feedback_async()

    async def add_feedback(
        self, classifier: Classifier, document: Document, labels: Sequence[str]
    ) -> int:
        """Store a correction, apply it, and return its id."""
        assert self.feedback
        labels = tuple(dict.fromkeys(classifier.normalize_label(label.strip()) for label in labels))
        id = await asyncio.to_thread(
            self.feedback.add,
            classifier.name,
            document,
            labels if classifier.multi_label else labels[0],
            classes=classifier.model.classes,
            limit=self.settings.max_feedback,
        )
        await self._sync_feedback_async()
        return id

    async def delete_feedback(self, id: int) -> bool:
        """Delete and undo the correction with this `id`, and return whether it existed."""
        assert self.feedback
        existed = await asyncio.to_thread(self.feedback.delete, id)
        await self._sync_feedback_async()
        return existed

    def sync_feedback(self) -> None:
        """Apply the feedback file's current content, in a process that has no event loop."""
        for classifier, changes in self._poll_feedback().items():
            self._apply_changes(classifier, changes)

    async def _sync_feedback_async(self) -> None:
        async with self._update_lock:
            for classifier, changes in (await asyncio.to_thread(self._poll_feedback)).items():
                # Each step runs on the loop, so between two requests, and waiting ones go first.
                for _ in self._iter_change_steps(classifier, changes):
                    await asyncio.sleep(0)

    def _poll_feedback(self) -> dict[Classifier, FeedbackChanges]:
        """Return each classifier's pending changes, if the file changed since the last poll."""
        if not self.feedback:
            return {}
        previous_state = self._feedback_state
        try:
            self._feedback_state = self.feedback.read_version()
            if self._feedback_state == previous_state:
                return {}
            classifiers = self.classifiers.values()
            return {classifier: self._read_changes(classifier) for classifier in classifiers}
        except FeedbackError as error:
            if previous_state != str(error):
                _logger.error("%s The corrections learned so far stay in force.", error)
            self._feedback_state = str(error)
            return {}

    def _read_changes(self, classifier: Classifier) -> FeedbackChanges:
        assert self.feedback
        return self.feedback.read_changes(classifier.name, self._applied_hashes.get(classifier, {}))

    def _apply_changes(self, classifier: Classifier, changes: FeedbackChanges) -> None:
        for _ in self._iter_change_steps(classifier, changes):
            pass

    def _iter_change_steps(
        self, classifier: Classifier, changes: FeedbackChanges
    ) -> Iterator[None]:
        """Apply `changes`, and yield after each correction."""
        for id in changes.removed_ids:
            classifier.forget(id)
            yield
        for row in changes.added:
            # This can fail after a multi-label model was replaced by a single-label one.
            with _log_errors(f"Correction {row.id} does not fit {classifier.name}"):
                classifier.update(row.id, row.document, row.labels)
            yield
        self._applied_hashes[classifier] = changes.row_hashes

    async def _watch_directory(self, directory: Path, kind: str) -> None:
        """Reload `directory` whenever it has changed and then stayed the same for two polls."""
        attempted_state = previous_state = None
        while True:
            state = await asyncio.to_thread(read_directory_state, directory)
            if state == previous_state and state != attempted_state:
                attempted_state = state
                with _log_errors(f"{directory} cannot be loaded, so the old model stays in use"):
                    await self._reload_model(directory, kind)
            previous_state = state
            await asyncio.sleep(_POLL_INTERVAL_SECONDS)

    async def _reload_model(self, directory: Path, kind: str) -> None:
        """Rebuild the engines of this `kind`, then switch to them and their resources together."""
        manifest = await asyncio.to_thread(read_manifest, directory)
        loaded_models = self.resources.snapshot.models.values()
        if any(
            model.directory == directory and model.manifest == manifest for model in loaded_models
        ):
            return
        saved = await asyncio.to_thread(open_model, directory, kind=kind)
        async with self._update_lock:
            snapshot = self.resources.snapshot.replace_model(saved)
            resources = self.resources._replace(snapshot=snapshot)
            if kind == "classifier":
                self.classifiers = await asyncio.to_thread(self._rebuild_classifiers, resources)
            elif kind == "keywords":
                self.extractor = await asyncio.to_thread(self._build_extractor, resources)
            else:
                self.checker = await asyncio.to_thread(self._build_checker, resources)
            self.resources = resources
        _logger.info("Now serving the new model in %s, checksum %s", directory, saved.checksum)

    def _rebuild_classifiers(self, resources: EngineResources) -> dict[str, Classifier]:
        """Build new classifiers and apply the stored corrections to them."""
        classifiers = self._build_classifiers(resources)
        if self.feedback:
            changes = {new: self._read_changes(new) for new in classifiers.values()}
            self._applied_hashes.clear()
            for classifier in classifiers.values():
                self._apply_changes(classifier, changes[classifier])
        return classifiers

    def _build_classifiers(self, resources: EngineResources) -> dict[str, Classifier]:
        """Build the user's classifiers, then each bundled one whose name is still free."""
        classifiers: dict[str, Classifier] = {}
        with resources.snapshot.pin_models():
            for classifier in map(Classifier, self.settings.model):
                if duplicate := classifiers.get(classifier.name):
                    raise ModelError(
                        f"{duplicate.saved.directory} and {classifier.saved.directory} would "
                        f"both be served as {classifier.name!r}. Rename one of the directories."
                    )
                classifiers[classifier.name] = classifier
            for name in _BUNDLED_CLASSIFIERS:
                if name not in classifiers:
                    classifiers[name] = Classifier(BUNDLED_DIRECTORY / name)
        return classifiers

    def _build_extractor(self, resources: EngineResources) -> KeywordExtractor:
        with resources.snapshot.pin_models():
            return KeywordExtractor(
                self.settings.keywords_model,
                user_words=resources.user_words,
                stop_words=resources.stop_words,
            )

    def _build_checker(self, resources: EngineResources) -> SpellChecker:
        with resources.snapshot.pin_models():
            return SpellChecker(
                user_words=resources.user_words,
                rules=resources.rules,
                chinese=self.settings.chinese_model or None,
                english=self.settings.english_model or None,
                thorough=self._thorough and (self.settings.thorough_model or True),
            )


def _load_correction_code(classifier: Classifier) -> None:
    """Load the compiled code of corrections, so that the first one does not block the loop."""
    classifier.update(0, Document("预热"), ["预热"])  # the ids of stored corrections start at 1
    classifier.forget(0)


def _read_resources(settings: Settings) -> EngineResources:
    return EngineResources(
        ModelSnapshot(),
        read_words(settings.user_words, settings.encoding),
        read_words(settings.stop_words, settings.encoding),
        read_rules(settings.rules, settings.encoding),
        FeedbackFile(settings.feedback, create=True) if settings.feedback else None,
    )


@contextmanager
def _log_errors(consequence: str) -> Iterator[None]:
    """Log and suppress any exception from the block."""
    try:
        yield
    except Exception as error:
        # Another library's message may quote a user's text.
        cause = error if isinstance(error, NewsbayesError) else type(error).__name__
        _logger.error("%s: %s", consequence, cause)
