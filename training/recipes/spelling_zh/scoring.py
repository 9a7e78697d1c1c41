"""Scoring a spell checker on Chinese. The card and the benchmark both take their figures here."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from newsbayes.spelling.checker import Checked
from newsbayes.text.normalization import normalize_text
from newsbayes.training.evaluation.metrics import Bin, compute_reliability_bins
from newsbayes.training.recipes import data
from newsbayes.training.recipes.spelling_zh import error_injection
from newsbayes.training.recipes.spelling_zh.corpora import MEASURED

Check = Callable[[Sequence[str]], list[Checked]]
INJECTED_ERRORS: dict[str, error_injection.ErrorFunction] = {
    "A doubled character": error_injection.insert_duplicate_character,
    "Two characters swapped within a word": error_injection.swap_characters,
    "A character dropped from a word of three or more": error_injection.drop_from_long_word,
}
_INJECTED_ERROR_COUNT = 300
_SCORED_BY_ALL = ("cctc", "cscd-ns", "lemon-news", "clean-news", "chinanews")


class Score(NamedTuple):
    """Counts of correct predictions, predictions and true errors. Its metrics are percentages."""

    hits: int
    predictions: int
    errors: int

    @property
    def precision(self) -> float:
        return 100 * self.hits / max(self.predictions, 1)

    @property
    def recall(self) -> float:
        return 100 * self.hits / max(self.errors, 1)

    @property
    def f1(self) -> float:
        return 200 * self.hits / max(self.predictions + self.errors, 1)


def score_sentences(
    original: Sequence[str],
    corrected: Sequence[str],
    expected: Sequence[str],
    lenient: bool = False,
) -> Score:
    """Score whole sentences. A hit is an erroneous sentence that became exactly `expected`.

    Every changed sentence is a prediction. With `lenient`, only changed clean sentences are false
    positives.
    """
    sources, outputs, targets = (
        np.array(texts, dtype=object) for texts in (original, corrected, expected)
    )
    hits = (sources != targets) & (outputs == targets)
    changed = sources != outputs
    broken = (sources == targets) & (sources != outputs)
    return Score(
        hits.sum(), (hits | broken if lenient else changed).sum(), (sources != targets).sum()
    )


def score_edits(rows: Sequence[data.Row], results: Sequence[Checked]) -> Score:
    """Score edits. A hit is an applied correction that gives the same text as an annotated edit."""
    hits = predictions = 0
    for row, result in zip(rows, results, strict=True):
        text = row["source"]
        expected_texts = {
            text[:start] + replacement + text[end:] for start, end, replacement, _ in row["edits"]
        }
        for correction in result.corrections:
            corrected = (
                text[: correction.start] + correction.suggestions[0].text + text[correction.end :]
            )
            hits += correction.applied and corrected in expected_texts
            predictions += correction.applied
    return Score(hits, predictions, sum(len(row["edits"]) for row in rows))


def build_tables(checks: dict[str, Check], directory: Path) -> dict[str, str]:
    """Return the card's Markdown tables for the data in `directory`, keyed by placeholder.

    Each of `checks` has its own rows or column. Only the first is scored on the large sets.
    """
    sets = data.read_datasets(directory / "spell-zh", "dev")
    clean = [row["source"] for row in sets.pop("clean-news")]
    published = {"clean-news": clean}
    for name in MEASURED:
        rows = data.read_rows(directory / name / "dev.jsonl.gz")
        published[Path(name).name] = [data.to_document(row).joined for row in rows]
    first_label = next(iter(checks))

    def should_score(check: str, name: str) -> bool:
        return check == first_label or name in _SCORED_BY_ALL

    scores = [
        [name, len(rows), label, *format_scores(check, rows)]
        for name, rows in sets.items()
        for label, check in checks.items()
        if should_score(label, name)
    ]
    false_alarms = [
        [name, len(texts), round(sum(map(len, texts)) / len(texts))]
        + [
            f"{measure_change_rate(check, texts):.1f}" if should_score(label, name) else ""
            for label, check in checks.items()
        ]
        for name, texts in published.items()
    ]
    recalls = [
        [
            name,
            *(
                f"{measure_injected_recall(check, error_function, clean):.0f}"
                for check in checks.values()
            ),
        ]
        for name, error_function in INJECTED_ERRORS.items()
    ]
    sentence_rows = [row for name in ("cscd-ns", "lemon-news") for row in sets.get(name, [])]
    return {
        "scores": data.format_markdown_table(
            ["Set", "Texts", "Mode", "Precision", "Recall", "F1", "Lenient F1"], scores
        ),
        "alarms": data.format_markdown_table(
            ["Published", "Texts", "Mean length", *checks], false_alarms
        ),
        "injected_errors": data.format_markdown_table(["Error", *checks], recalls),
        "reliability": data.format_reliability_table(
            measure_calibration(checks[first_label], sentence_rows)
        ),
    }


def format_scores(check: Check, rows: list[data.Row]) -> list[str]:
    """Return precision, recall, F1 and lenient F1 on `rows`, formatted as table cells."""
    original = [row["source"] for row in rows]
    if "edits" in rows[0]:
        score, lenient = score_edits(rows, check(original)), ""
    else:
        columns = (
            original,
            [result.corrected for result in check(original)],
            [row["target"] for row in rows],
        )
        score = score_sentences(*columns)
        lenient = f"{score_sentences(*columns, lenient=True).f1:.1f}"
    return [*(f"{metric:.1f}" for metric in (score.precision, score.recall, score.f1)), lenient]


def measure_change_rate(check: Check, texts: list[str]) -> float:
    """Return the percentage of `texts` that `check` changes."""
    results = zip(check(texts), texts, strict=True)
    return 100 * sum(result.corrected != text for result, text in results) / len(texts)


def measure_injected_recall(
    check: Check, error_function: error_injection.ErrorFunction, clean: list[str]
) -> float:
    """Return the percentage of errors injected into `clean` that `check` corrects exactly."""
    rng = random.Random(0)
    injected = (
        error_injection.inject_errors(normalize_text(text), [error_function], rng)
        for text in clean[: 2 * _INJECTED_ERROR_COUNT]
    )
    examples = [example for example in injected if example.edits][:_INJECTED_ERROR_COUNT]
    original = [example.original for example in examples]
    expected = [example.corrected for example in examples]
    return score_sentences(
        original, [result.corrected for result in check(original)], expected
    ).recall


def measure_calibration(check: Check, rows: list[data.Row]) -> list[Bin]:
    """Return reliability bins of first suggestions, on `rows` with only substitutions."""
    probabilities, is_correct = [], []
    for row, result in zip(rows, check([row["source"] for row in rows]), strict=True):
        for correction in result.corrections:
            best = correction.suggestions[0]
            probabilities.append(best.probability)
            is_correct.append(best.text == row["target"][correction.start : correction.end] != "")
    return compute_reliability_bins(np.array(probabilities), np.array(is_correct))
