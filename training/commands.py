"""What `newsbayes train` and `newsbayes evaluate` do, from input files to output files."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from newsbayes.classify.classifier import Classifier
from newsbayes.classify.features import Features
from newsbayes.classify.weighting import Weighting
from newsbayes.errors import InputError
from newsbayes.io.columns import Columns
from newsbayes.io.output import check_output
from newsbayes.io.rows import Corpus
from newsbayes.io.sources import read_words
from newsbayes.io.spool import Spool
from newsbayes.training.corpus import Example, read_examples, read_seeds
from newsbayes.training.data.counting import VocabularyRule
from newsbayes.training.data.folds import MIN_CLASS_SIZE
from newsbayes.training.data.seeds import list_seed_warnings, make_seed_examples
from newsbayes.training.evaluation.metrics import Predictions
from newsbayes.training.evaluation.scoring import evaluate
from newsbayes.training.fitting.cluster import connect_to_scheduler
from newsbayes.training.report.outputs import ReportFiles
from newsbayes.training.report.review import select_rows_to_label
from newsbayes.training.trainer import DEFAULT_FEATURES, Options, Progress, TrainingResult, train

_MIN_TEXTS_FOR_RELIABLE_SCORES = 50


@dataclass(frozen=True, kw_only=True)
class LabeledFiles:
    """Files of labeled texts, with the command's options for reading them."""

    paths: Sequence[Path]
    text_column: str | None
    title_column: str | None
    label_column: str | None
    encoding: str | None
    multi_label: bool | None  # None if neither --multi-label nor --single-label was passed
    label_separator: str | None
    corrections_to: str | None

    def open_corpus(self) -> Corpus:
        """Return a lazy reader of the files."""
        columns = Columns(self.text_column, self.title_column, self.label_column)
        return Corpus(list(self.paths), columns, self.encoding)

    def read_examples(
        self,
        corpus: Corpus,
        model_name: str,
        classes: Sequence[str] | None = None,
        is_multi_label_model: bool = False,
    ) -> Iterator[Example]:
        """Yield the examples of `corpus`. The options override the model's name and label mode."""
        return read_examples(
            corpus,
            classes,
            multi_label=is_multi_label_model if self.multi_label is None else self.multi_label,
            single_label=self.multi_label is False,
            model=self.corrections_to or model_name,
            label_separator=self.label_separator,
        )


@dataclass(frozen=True, kw_only=True)
class ModelChoices:
    """The options of `newsbayes train` that determine the model, under their own names."""

    algorithm: str
    alpha: float | None
    word_vectors: bool
    features: Literal["words", "chars", "both"]
    weighting: Weighting
    word_ngrams: str
    char_ngrams: str | None
    fold_digits: bool
    user_words: Path | None
    max_features: int
    min_df: int
    max_df: float
    stop_words: Path | None
    builtin_stop_words: bool | None

    def build_options(self, encoding: str | None, **other_options: Any) -> Options:
        """Validate the choices, read the word lists, and fill in the algorithm's defaults."""
        if self.features == "chars" and self.user_words:
            raise InputError(
                "--user-words guides the segmenter, which --features chars does not use."
            )
        if self.algorithm == "svm" and self.alpha:
            raise InputError("--alpha is Naive Bayes' smoothing. Omit it with --algorithm svm.")
        # An SVM gains from every additional term. Naive Bayes does not, and is faster with fewer.
        is_naive_bayes = self.algorithm not in ("svm", "auto")
        has_words, has_chars = self.features != "chars", self.features != "words"
        char_ngrams = self.char_ngrams or ("1-3" if has_words and not is_naive_bayes else "1-2")
        limits_chars = has_words and has_chars and is_naive_bayes
        features = Features(
            word_ngrams=_parse_range("--word-ngrams", self.word_ngrams) if has_words else (),
            char_ngrams=_parse_range("--char-ngrams", char_ngrams) if has_chars else (),
            char_ngrams_end=DEFAULT_FEATURES.char_ngrams_end if limits_chars else None,
            lead_ends=DEFAULT_FEATURES.lead_ends if self.weighting == "tfidf" else (),
            fold_digits=self.fold_digits,
            user_words=read_words(self.user_words, encoding),
            word_vectors=self.word_vectors and has_words,
        )
        use_builtin = is_naive_bayes if self.builtin_stop_words is None else self.builtin_stop_words
        vocabulary = VocabularyRule(
            max_features=self.max_features,
            min_df=self.min_df,
            max_df=self.max_df,
            stop_words=read_words(self.stop_words, encoding),
            builtin_stop_words=use_builtin,
        )
        return Options(
            algorithm=self.algorithm,
            alpha=self.alpha,
            features=features,
            weighting=self.weighting,
            vocabulary=vocabulary,
            **other_options,
        )


class TrainingSummary(NamedTuple):
    """What `newsbayes train` prints."""

    result: TrainingResult
    input_counts: dict[str, int]  # by kind of input
    warnings: list[str]


def train_from_files(
    output_directory: Path,
    data: LabeledFiles,
    choices: ModelChoices,
    report_files: ReportFiles,
    *,
    seeds_path: Path | None,
    unlabeled_paths: Sequence[Path],
    review_only: bool,
    jobs: int | None,
    scheduler: str | None,
    progress: Progress,
    log: Callable[..., None],
) -> TrainingSummary:
    """Train and save a model, and write the report files.

    With `review_only`, the unlabeled texts are only candidates for labeling. `log` gets the
    messages about skipped rows, even if training fails.
    """
    inputs = [*data.paths, *unlabeled_paths, seeds_path, choices.user_words, choices.stop_words]
    check_output(output_directory, "classifier", inputs)
    report_files.check_paths(output_directory, inputs)
    if not data.paths and not seeds_path:
        raise InputError("Give labelled texts, seed words with --seeds, or both.")
    if review_only and not (unlabeled_paths and report_files.is_requested):
        raise InputError("--review-only needs --unlabelled, and --review or --report.")
    options = choices.build_options(
        data.encoding,
        multi_label=bool(data.multi_label),
        score_all=report_files.is_requested,
        jobs=jobs or (-1 if scheduler else None),
    )
    seeds = read_seeds(seeds_path, data.encoding) if seeds_path else {}
    corpus = data.open_corpus()
    examples = data.read_examples(corpus, output_directory.name)
    pool_files = Corpus(
        list(unlabeled_paths), Columns(data.text_column, data.title_column), data.encoding
    )
    try:
        pool = Spool(
            Example(row.document.joined, (), row.location)
            for row in progress(pool_files.iter_rows(), "Reading unlabelled texts")
        )
        with connect_to_scheduler(scheduler) if scheduler else nullcontext():
            result = train(
                progress(examples, "Reading"),
                options,
                progress,
                seeds=seeds,
                unlabelled=() if review_only else pool,
            )
    finally:
        log(*(skipped := [*corpus.skipped.format_summary(), *pool_files.skipped.format_summary()]))
    result.save(output_directory)
    warnings = [
        *result.notes,
        *list_seed_warnings(seeds, result.fitted.model),
        *_list_size_warnings(result.held_out),
    ]
    text_count = result.unlabeled_rows.start - len([*make_seed_examples(seeds)])
    if report_files.is_requested:
        classifier, seed_paths = Classifier(output_directory), [seeds_path] if seeds_path else []
        report_files.write_files(
            classifier,
            result.held_out,
            result.examples,
            sources={"Data": data.paths, "Seeds": seed_paths, "Unlabelled": unlabeled_paths},
            warnings=skipped + warnings,
            to_label=select_rows_to_label(classifier, pool, islice(result.examples, text_count)),
        )
    input_counts = {
        "texts": text_count,
        "seed words": sum(map(len, seeds.values())),
        "unlabelled texts": len(result.unlabeled_rows),
    }
    return TrainingSummary(result, input_counts, warnings)


def evaluate_on_files(
    model: str | None,
    data: LabeledFiles,
    report_files: ReportFiles,
    *,
    progress: Progress,
    log: Callable[..., None],
) -> dict[str, Any]:
    """Return the scores of a model directory or bundled model, and write the report files.

    `log` gets the messages about skipped rows, even if evaluation fails.
    """
    classifier, corpus = Classifier(model), data.open_corpus()
    report_files.check_paths(classifier.saved.directory, data.paths)
    examples = data.read_examples(
        corpus, classifier.name, classifier.classes, classifier.multi_label
    )
    recorded = Spool[Example]()
    if report_files.is_requested:
        examples = recorded.record_items(examples)
    try:
        predictions = evaluate(classifier, progress(examples, "Reading"))
    finally:
        log(*(skipped := corpus.skipped.format_summary()))
    if report_files.is_requested:
        report_files.write_files(
            classifier, predictions, recorded, sources={"Data": data.paths}, warnings=skipped
        )
    return predictions.compute_scores() | {"skipped": corpus.skipped.counts.total()}


def _list_size_warnings(held_out: Predictions) -> Iterator[str]:
    """Yield warnings if the corpus or some of its classes are too small to score."""
    if not len(held_out.rows):
        yield "There are no scores, as no labelled text could be held out. Try it with `evaluate`."
        return
    sizes = zip(held_out.classes, held_out.truth.sum(axis=0), strict=True)
    if unscored := [label[:30] for label, size in sizes if not size]:
        yield (
            f"Too small to validate, with under {MIN_CLASS_SIZE} distinct texts: "
            f"{', '.join(unscored[:20])}. They are in the model, but not in the scores. "
            "Add texts, or check these labels for typos."
        )
    if len(held_out.rows) < _MIN_TEXTS_FOR_RELIABLE_SCORES:
        yield "With so few texts, scores and probabilities are rough. Each further one helps."


def _parse_range(option: str, value: str) -> tuple[int, ...]:
    """Return the n-gram lengths of a range such as "1-3"."""
    match = re.fullmatch(r"([1-5])(?:[-,]([1-5]))?", value)
    if not match or not (lengths := range(int(match[1]), int(match[2] or match[1]) + 1)):
        raise InputError(f"{option} must be an n-gram range up to 5, such as 1-3, got {value!r}.")
    return tuple(lengths)
