"""Classifiers that releases 0.1.0 and 0.2.0 trained give the same probabilities as they did."""

import json

import pytest

from newsbayes import Classifier, Document
from newsbayes.training import load_pipeline

from support.paths import FIXTURES

MODEL_DIRECTORIES = sorted(path.parent for path in FIXTURES.glob("classifiers-*/*/manifest.json"))


@pytest.mark.parametrize("directory", MODEL_DIRECTORIES, ids=lambda path: path.name)
def test_probabilities_are_unchanged(directory):
    answers = json.loads(directory.with_name("answers.json").read_text("utf-8"))
    expected = answers["probabilities"][directory.name]
    classifier = Classifier(directory)
    results = classifier.classify_many(answers["texts"], explain=True)
    from_pipeline = load_pipeline(directory).predict_proba(answers["texts"])
    for result, row, expected_row in zip(results, from_pipeline, expected, strict=True):
        actual = [result.probabilities[label] for label in classifier.classes]
        assert actual == pytest.approx(expected_row, abs=1e-5)
        assert row == pytest.approx(expected_row, abs=1e-4)


def test_model_accepts_corrections():
    classifier = Classifier(FIXTURES / "classifiers-format-1" / "default")
    classifier.update(1, Document("球队的厨师在决赛前做了饺子"), ["后勤"])
    texts = ["球队的厨师在决赛前做了很多饺子", "央行和利率"]
    assert [result.label for result in classifier.classify_many(texts)] == ["后勤", "财经"]
