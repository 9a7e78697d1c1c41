"""The selection of texts to label."""

import numpy as np
import pytest

from newsbayes.training.evaluation.selection import select_texts_to_label


def make_probabilities(*columns):
    """Return a block of texts for each column, in which the other classes are improbable."""
    identity = np.eye(len(columns))
    return np.vstack([np.outer(column, row) for column, row in zip(columns, identity, strict=True)])


def test_class_with_fewer_labels_gets_more_texts():
    column = np.linspace(0.4, 1, 100)
    selected = select_texts_to_label(make_probabilities(column, column), np.array([40, 2]), 30)
    assert selected[0] >= 100
    assert 24 <= sum(index >= 100 for index in selected) < 30


def test_class_without_probable_texts_does_not_take_the_batch():
    probabilities = make_probabilities(np.full(100, 0.5), np.full(100, 0.0001))
    selected = select_texts_to_label(probabilities, np.array([30, 0]), 30)
    assert sum(index < 100 for index in selected) > 20


@pytest.mark.parametrize(("label_count", "expected"), [(0, 2), (100, 1)])
def test_selection_moves_from_probable_to_uncertain_texts(label_count, expected):
    probabilities = make_probabilities([0.1, 0.5, 0.95])
    assert select_texts_to_label(probabilities, np.array([label_count]), 1) == [expected]


@pytest.mark.parametrize("text_count", [0, 1, 7])
def test_small_pool_is_selected_once(text_count):
    probabilities = np.random.default_rng(0).dirichlet([1, 1, 1], text_count)
    selected = select_texts_to_label(probabilities, np.array([0, 5, 9]), 20)
    assert sorted(selected) == list(range(text_count))
