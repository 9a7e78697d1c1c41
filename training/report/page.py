"""The HTML report: one file, with no scripts and nothing to fetch."""

import base64
import io
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from fontTools import subset, ttLib
from jinja2 import Environment

from newsbayes.errors import InputError
from newsbayes.io.spool import Spool
from newsbayes.keywords.cloud import FONT_PATH, SIMPLIFIED_FACE_INDEX, draw_cloud
from newsbayes.numeric.arrays import Ints
from newsbayes.training.corpus import Example
from newsbayes.training.data.labels import get_labels
from newsbayes.training.evaluation.metrics import Predictions
from newsbayes.training.report.review import ReviewRow
from newsbayes.training.report.terminal import describe_coverage, format_percent
from newsbayes.training.report.words import SAMPLE_PER_CLASS, find_top_words

_MAX_ROWS, _MAX_PAIRS = 40, 10
_MAX_CLOUDS = 60
_MAX_LOCATIONS = 3  # of the rows of a class that could not be scored
_FONT_PLACEHOLDER = "/* font */"


class Report(NamedTuple):
    """The contents of the page."""

    name: str
    details: Mapping[str, str]  # the input files and the settings, by caption
    warnings: Sequence[str]
    predictions: Predictions
    examples: Spool[Example]
    label_errors: Sequence[ReviewRow]
    to_label: Sequence[ReviewRow]


def render_page(report: Report, workbook: bytes) -> str:
    """Return the HTML. `workbook` is the review sheet as .xlsx, which the page embeds."""
    predictions = report.predictions
    words, clouds = find_top_words(predictions, report.examples), {}
    for label, class_words in list(words.items())[:_MAX_CLOUDS]:
        with suppress(InputError):  # a class may have no words to draw
            clouds[label] = _encode_base64(draw_cloud(class_words.by_tf_idf, width=480, height=270))
    confusion = predictions.compute_confusion_matrix()
    # Labels and texts are user input, so every value is escaped.
    template = Environment(autoescape=True).from_string(
        Path(__file__).with_name("page.html").read_text("utf-8")
    )
    scores = predictions.compute_scores() if len(predictions.rows) else None
    truth, predicted = predictions.truth, predictions.predicted
    page = template.render(
        **report._asdict(),
        classes=predictions.classes,
        scores=scores,
        coverage=scores and describe_coverage(scores),
        unscored_classes=_locate_unscored_classes(report),
        false_negatives=(truth & ~predicted).sum(axis=0).tolist(),
        false_positives=(predicted & ~truth).sum(axis=0).tolist(),
        threshold_scores={
            predictions.classes[index]: predictions.compute_threshold_scores(index)
            for index in truth.any(axis=0).nonzero()[0].tolist()
        },
        disputes=_find_disputed_labels(report),
        format_percent=format_percent,
        confusion=confusion.tolist(),
        pairs=_find_confused_pairs(confusion[:, :-1]),
        bins=predictions.compute_reliability(),
        max_rows=_MAX_ROWS,
        workbook=_encode_base64(workbook),
        top_words=words,
        clouds=clouds,
        sample_size=SAMPLE_PER_CLASS,
    )
    return page.replace(_FONT_PLACEHOLDER, _build_font_face(page), 1)


def _locate_unscored_classes(report: Report) -> dict[str, list[str]]:
    """Return the locations of the first rows of each class that has no held-out text."""
    predictions = report.predictions
    if predictions.is_complete or not len(predictions.rows):
        return {}
    unscored = (~predictions.truth.any(axis=0)).nonzero()[0].tolist()
    locations: dict[str, list[str]] = {predictions.classes[index]: [] for index in unscored}
    for example in report.examples if locations else ():
        for label in get_labels(example):
            if label in locations and example.location and len(locations[label]) < _MAX_LOCATIONS:
                locations[label].append(example.location)
    return locations


def _find_disputed_labels(report: Report) -> dict[str, dict[str, float]]:
    """Return the probability of each label that a listed row and the model disagree on.

    The result is keyed by the row's location.
    """
    predictions, disputes = report.predictions, {}
    locations = {row.place for row in report.label_errors[:_MAX_ROWS]}
    is_disputed = predictions.truth != predictions.predicted
    for index in is_disputed.any(axis=1).nonzero()[0]:
        if (location := report.examples[predictions.rows[index]].location) in locations:
            disputes[location] = {
                predictions.classes[column]: float(predictions.probabilities[index, column])
                for column in is_disputed[index].nonzero()[0].tolist()
            }
    return disputes


def _find_confused_pairs(confusion: Ints) -> list[tuple[int, int]]:
    """Return the pairs of class indexes with the most errors in both directions."""
    error_counts = np.triu(confusion + confusion.T, 1)
    pairs = zip(*error_counts.nonzero(), strict=True)
    return sorted(pairs, key=lambda pair: -error_counts[pair])[:_MAX_PAIRS]


def _build_font_face(page: str) -> str:
    """Return a CSS rule that embeds the glyphs of the page's Chinese characters."""
    subsetter = subset.Subsetter(subset.Options(layout_features=[], hinting=False))
    subsetter.populate(unicodes=[ord(char) for char in set(page) if char >= "\u2e80"])
    buffer = io.BytesIO()
    with ttLib.TTFont(FONT_PATH, fontNumber=SIMPLIFIED_FACE_INDEX, lazy=True) as font:
        subsetter.subset(font)
        font.save(buffer)
    source = f"url(data:font/otf;base64,{_encode_base64(buffer.getvalue())})"
    return f"@font-face {{ font-family: Embedded; font-weight: 100 900; src: {source} }}"


def _encode_base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
