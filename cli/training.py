"""`newsbayes train` and `newsbayes evaluate`."""

import gc
import json
import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from newsbayes.cli import options
from newsbayes.cli.terminal import print_messages, track_progress

if TYPE_CHECKING:
    from newsbayes.training.commands import TrainingSummary

# The keys of `training.fitting.algorithms.ALGORITHMS`, which is too slow to import for --help.
Algorithm = Literal["multinomial-nb", "complement-nb", "bernoulli-nb", "svm", "auto"]
Report = Annotated[Path | None, Option(metavar="HTML", help="Write a report. It quotes the texts.")]
Review = Annotated[
    Path | None, Option(metavar="FILE", help="Write the rows to look at: .xlsx, .csv or .jsonl.")
]
CorrectionsTo = Annotated[
    str | None,
    Option(metavar="NAME", help="If a feedback file is about several models, whose corrections."),
]


def train(
    output: options.OutputDirectory,
    data: Annotated[
        list[Path] | None, Argument(exists=True, help="Files or directories of labelled texts.")
    ] = None,
    seeds: Annotated[
        Path | None, Option(metavar="FILE", help="A class a line, as in 体育: 比赛 球队 冠军")
    ] = None,
    unlabelled: Annotated[
        list[Path] | None, Option(exists=True, metavar="DATA", help="Texts to learn from too.")
    ] = None,
    review_only: Annotated[
        bool, Option("--review-only", help="Choose rows to label from them, but do not learn.")
    ] = False,
    multi_label: options.MultiLabel = None,
    label_separator: options.LabelSeparator = None,
    word_vectors: Annotated[
        bool, Option(help="Without them, it is the plain textbook model.")
    ] = True,
    algorithm: Annotated[Algorithm, Option(help="auto compares them all.")] = "multinomial-nb",
    features: Literal["words", "chars", "both"] = "both",
    weighting: Literal["tfidf", "counts"] = "tfidf",
    word_ngrams: Annotated[str, Option(metavar="RANGE", help="Such as 1-2.")] = "1",
    char_ngrams: Annotated[
        str | None, Option(metavar="RANGE", help="[default: 1-2; 1-3 beside words for an SVM]")
    ] = None,
    max_features: Annotated[int, Option(min=1, help="Keep the commonest terms.")] = 500_000,
    min_df: Annotated[int, Option(min=1, help="Drop terms in fewer texts than this.")] = 1,
    max_df: Annotated[float, Option(min=0, max=1, help="Drop terms in a larger share.")] = 1.0,
    alpha: Annotated[float | None, Option(min=1e-9, help="Smoothing. [default: searched]")] = None,
    stop_words: options.StopWords = None,
    builtin_stop_words: Annotated[
        bool | None, Option(help="They include 不 and not. [default: on, but for svm and auto]")
    ] = None,
    user_words: options.UserWords = None,
    fold_digits: Annotated[bool, Option("--fold-digits", help="Count all digits alike.")] = False,
    text_column: options.TextColumn = None,
    title_column: options.TitleColumn = None,
    label_column: options.LabelColumn = None,
    encoding: options.Encoding = None,
    corrections_to: CorrectionsTo = None,
    report: Report = None,
    review: Review = None,
    jobs: Annotated[
        int | None, Option(help="Processes. [default: one per core, for a large corpus]")
    ] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler.")] = None,
) -> None:
    """Fit a classifier to labelled texts, seed words or both, and save it."""
    with _suspend_garbage_collection():
        from newsbayes.training.commands import LabeledFiles, ModelChoices, train_from_files
        from newsbayes.training.report.outputs import ReportFiles

    labeled_files = LabeledFiles(
        paths=data or [],
        text_column=text_column,
        title_column=title_column,
        label_column=label_column,
        encoding=encoding,
        multi_label=True if label_separator else multi_label,
        label_separator=label_separator,
        corrections_to=corrections_to,
    )
    choices = ModelChoices(
        algorithm=algorithm,
        alpha=alpha,
        word_vectors=word_vectors,
        features=features,
        weighting=weighting,
        word_ngrams=word_ngrams,
        char_ngrams=char_ngrams,
        fold_digits=fold_digits,
        user_words=user_words,
        max_features=max_features,
        min_df=min_df,
        max_df=max_df,
        stop_words=stop_words,
        builtin_stop_words=builtin_stop_words,
    )
    summary = train_from_files(
        output,
        labeled_files,
        choices,
        ReportFiles(report, review),
        seeds_path=seeds,
        unlabeled_paths=unlabelled or [],
        review_only=review_only,
        jobs=jobs,
        scheduler=scheduler,
        progress=track_progress,
        log=print_messages,
    )
    _print_summary(summary)
    print(f"Saved. Serve it with: newsbayes serve --model {shlex.quote(os.fspath(output))}")


def evaluate(
    data: options.Data,
    model: options.Model = None,
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
    multi_label: options.MultiLabel = None,
    label_separator: options.LabelSeparator = None,
    text_column: options.TextColumn = None,
    title_column: options.TitleColumn = None,
    label_column: options.LabelColumn = None,
    encoding: options.Encoding = None,
    corrections_to: CorrectionsTo = None,
    report: Report = None,
    review: Review = None,
) -> None:
    """Score a classifier on labelled texts."""
    with _suspend_garbage_collection():
        from newsbayes.training.commands import LabeledFiles, evaluate_on_files
        from newsbayes.training.report.outputs import ReportFiles
        from newsbayes.training.report.terminal import print_scores

    labeled_files = LabeledFiles(
        paths=data,
        text_column=text_column,
        title_column=title_column,
        label_column=label_column,
        encoding=encoding,
        multi_label=True if label_separator else multi_label,
        label_separator=label_separator,
        corrections_to=corrections_to,
    )
    report_files = ReportFiles(report, review)
    scores = evaluate_on_files(
        model, labeled_files, report_files, progress=track_progress, log=print_messages
    )
    if as_json:
        print(json.dumps(scores, ensure_ascii=False))
    else:
        print_scores(scores, "texts")


@contextmanager
def _suspend_garbage_collection() -> Iterator[None]:
    """Exempt the objects that the block imports from collection, now and at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _print_summary(summary: TrainingSummary) -> None:
    from newsbayes.training.report.terminal import print_scores, print_table

    rows = [
        [algorithm.name, f"{value:g}", f"{accuracy:.1%}", f"{log_loss:.3f}"]
        for algorithm, value, accuracy, log_loss in summary.result.trials
    ]
    if len(rows) > 1:
        print_table(["Algorithm", "alpha or C", "Tuning accuracy", "Log loss"], rows)
    inputs = [f"{count:,} {kind}" for kind, count in summary.input_counts.items() if count]
    algorithm = summary.result.fitted.metadata.algorithm + (f" ({rows[0][1]})" if rows else "")
    print(f"Fitted {algorithm} to {' and '.join(inputs)}.")
    if scores := summary.result.fitted.metadata.scores:
        print_scores(scores, "held-out texts")
    print_messages(*summary.warnings)
