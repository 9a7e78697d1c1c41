"""The scores that the terminal, the manifest and the HTML report show, and those they withhold."""

import json
import re

import numpy as np
import pytest

from newsbayes.training.corpus import Example
from newsbayes.training.evaluation.metrics import Predictions

from support.commands import invoke_command
from support.examples import EXAMPLES


def train_with_report(directory, examples):
    """Return the command's output, the manifest's scores, and the report's body."""
    rows = (json.dumps({"text": example.text, "label": example.label}) for example in examples)
    (directory / "data.jsonl").write_text("\n".join(rows), "utf-8")
    command = "train data.jsonl -o model --report report.html --no-word-vectors"
    completed = invoke_command(*command.split(), cwd=directory)
    assert completed.returncode == 0, completed.stderr
    manifest = json.loads((directory / "model/manifest.json").read_text("utf-8"))
    page = (directory / "report.html").read_text("utf-8").partition("</style>")[2]
    return completed.stdout, manifest["scores"], page


def build_predictions(labels, class_count, **options):
    truth = np.eye(class_count, dtype=bool)[labels]
    rows, is_answered = np.arange(len(labels)), np.ones(len(labels), bool)
    return Predictions(
        "abcdefg"[:class_count], rows, truth, truth * 0.9, is_answered, False, **options
    )


@pytest.mark.parametrize(
    ("scored_count", "class_count", "has_overall_scores"),
    [(1, 2, False), (2, 7, False), (2, 3, False), (3, 4, True), (2, 2, True)],
)
def test_overall_scores_need_most_classes(scored_count, class_count, has_overall_scores):
    scores = build_predictions([*range(scored_count)] * 5, class_count).compute_scores()
    overall = [scores[name] for name in ("accuracy", "accuracy_interval", "macro_f1", "ece")]
    assert [value is not None for value in overall] == [has_overall_scores] * 4


def test_evaluation_of_one_class_has_accuracy_but_no_macro_f1():
    scores = build_predictions([0] * 5, 3, is_complete=True).compute_scores()
    assert (scores["accuracy"], scores["macro_f1"]) == (1, None)


def test_threshold_scores_match_a_manual_calculation():
    positive = np.array([0.85, 0.65, 0.45, 0.25, 0.99])
    truth, is_answered = np.eye(2, dtype=bool)[[0, 1, 0, 1, 0]], np.arange(5) < 4
    probabilities = np.column_stack([positive, 1 - positive])
    predictions = Predictions("ab", np.arange(5), truth, probabilities, is_answered, False)
    assert predictions.compute_threshold_scores(0)[1::4] == [
        (0.1, 2 / 4, 2 / 3),
        (0.3, 2 / 3, 2 / 3),
        (0.5, 1 / 2, 1 / 3),
        (0.7, 1, 1 / 3),
        (0.9, None, 0),
    ]


@pytest.mark.slow
def test_one_scored_class_gives_no_headline_score(tmp_path):
    examples = [example._replace(label="其他") for example in EXAMPLES[:48]]
    examples += [Example("车企召回缺陷车辆", "召回"), Example("平台被罚款", "罚款")]
    output, scores, page = train_with_report(tmp_path, examples)
    assert scores["accuracy"] is scores["macro_f1"] is scores["classes"]["其他"]["f1"] is None
    for text in (output, page):
        assert "no overall score" in text
        assert not re.search("accuracy|macro F1", text)


@pytest.mark.slow
def test_report_opens_with_scores_and_locates_a_mistyped_label(tmp_path):
    mislabeled = Example("球队比赛冠军教练", "财经")
    output, _, page = train_with_report(tmp_path, [*EXAMPLES, Example("球队", "体肓"), mislabeled])
    assert "only 3 of the model's 4 classes" in output
    sections = ["classes", "confusions", "thresholds", "reliability", "rows", "words", "settings"]
    assert re.findall(r'<h2 id="(\w+)"', page) == re.findall(r'href="#(\w+)"', page) == sections
    assert re.search(rf"体肓<td.*data\.jsonl\D+{len(EXAMPLES) + 1}\b", page)
    assert "<span>财经</span>" in page.partition('class="matrix"')[2]
    assert page.count('<polyline class="recall"') == 3
    assert not re.search("lead_ends|char_ngrams|min_df", page)


@pytest.mark.slow
def test_multi_label_report_gives_the_disputed_label_its_own_probability(tmp_path):
    examples = [example._replace(label=[example.label]) for example in EXAMPLES]
    examples.append(Example("球队比赛冠军教练", ["体育", "美食"]))
    _, scores, page = train_with_report(tmp_path, examples)
    first_row = page.partition('class="reviews"')[2].split("<li>")[1]
    [(verdict, label, percent)] = re.findall(r"(\w+)<dd><b>(\w+)</b> <small>\((.+)%", first_row)
    assert (verdict, label, float(percent) < 50) == ("Unlikely", "美食", True)
    food = scores["classes"]["美食"]
    missed_count = round(food["count"] * (1 - food["recall"]))
    assert re.search(rf">美食<td>.*<td>{food['count']}<td>{missed_count}<td>\d+\n", page)
