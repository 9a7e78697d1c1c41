"""Build the bundled news model: `python -m newsbayes.training.recipes.news DATA`.

It is the trainer's default model. The model-labelled texts define the classes. All other texts
are unlabeled data for self-training, with the publisher's own section as a hint.
"""

import random
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from newsbayes.classify.early_exit import EarlyExitPolicy
from newsbayes.training.corpus import Example
from newsbayes.training.data.counting import VocabularyRule
from newsbayes.training.fitting.self_training import SelfTraining
from newsbayes.training.recipes import data, editor
from newsbayes.training.recipes.bundling import publish_classifier
from newsbayes.training.recipes.news import scoring
from newsbayes.training.recipes.news.corpus import FEATURES, clean_text, iter_unlabeled_texts
from newsbayes.training.recipes.news.page_boilerplate import generate_boilerplate
from newsbayes.training.trainer import Options, TrainingResult, train

OPTIONS = Options(
    alpha=0.03,
    features=FEATURES,
    vocabulary=VocabularyRule(max_features=250_000, min_df=3),
    self_training=SelfTraining(rounds=1, weight=7),
    jobs=None,
)
# Chosen on `dev`. Nearly every article is decided by its title and first sentence or two.
EARLY_EXIT = EarlyExitPolicy(stops=(90, 350, 900), sure=0.6, certain=0.85, sample=40, support=0.06)
SUSPECT_CLASSES = {"财经"}  # investment disclaimers, in many wordings, resemble this class
SCALE_FACTOR = 0.8  # Naive Bayes is less accurate on an unseen publisher
# These are organized by region or desk, not by subject, so their hints have less weight.
_NOISY_SOURCES = {"people-titles", "weibo-hot", "taiwan2026", "verticals-titles"}
_NOISY_LABELS = {"国内", "国际", "国际要闻", "news_world"}
_NOISY_SECTIONS = {("chinanews", "社会"), ("chinanews", "财经")}
_CATCH_ALL_SECTIONS = {("weibo-hot", "社会"), ("weibo-hot", "时事")}
_LEAD_LENGTH = 200


def iter_hinted_examples(data_directory: Path, labeled_rows: list[data.Row]) -> Iterator[Example]:
    """Yield the unlabeled examples. A label is repeated to give its hint more weight."""
    classes = editor.map_labels_to_classes(data_directory)
    for source, label, text in iter_unlabeled_texts(data_directory, labeled_rows, 3000, 7000):
        hint: tuple[str, ...] = ()
        if label in classes and (source, label) not in _CATCH_ALL_SECTIONS:
            is_noisy = (
                source in _NOISY_SOURCES
                or label in _NOISY_LABELS
                or (source, label) in _NOISY_SECTIONS
            )
            hint = (classes[label or ""],) * (1 if is_noisy else 4)
        # In service the model usually reads the lead, and sometimes a later passage.
        yield Example(text[:_LEAD_LENGTH], hint)
        if hint and len(text) > 2 * _LEAD_LENGTH:
            yield Example(text[_LEAD_LENGTH:], hint)


def remove_source_bias(trained: TrainingResult) -> TrainingResult:
    """Reset the head's bias and mixing, which are specific to the training sources."""
    head = trained.fitted.model.head
    head = head._replace(
        scales=SCALE_FACTOR * head.scales, mixing=np.eye(len(head.bias)), bias=np.log(head.priors)
    )
    classes = trained.fitted.model.classes
    suspect = tuple(index for index, label in enumerate(classes) if label in SUSPECT_CLASSES)
    return trained.with_model(head=head, early_exit=replace(EARLY_EXIT, suspect=suspect))


def main() -> None:
    arguments = data.build_recipe_parser("news").parse_args()
    rows = editor.read_training_rows(arguments.data)
    # Calibrating on the rows that were selected as hard would make the model underconfident.
    spread, hard = (
        [Example(clean_text(row), row["sections"][0]) for row in rows if row["picked"] == picked]
        for picked in ("spread", "hard")
    )
    rng = random.Random(0)
    hard += [Example(generate_boilerplate(rng), example.label) for example in spread[::5]]
    unlabeled = iter_hinted_examples(arguments.data, rows)
    trained = remove_source_bias(train(spread, OPTIONS, training_only=hard, unlabelled=unlabeled))
    measure = partial(scoring.measure_model, arguments.data, len(trained.unlabeled_rows))
    publish_classifier(__file__, arguments.output, trained, measure, filter="news-filter")


if __name__ == "__main__":
    main()
