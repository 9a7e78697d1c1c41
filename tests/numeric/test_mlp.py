import numpy as np
import pytest

from newsbayes import ModelError
from newsbayes.numeric.mlp import MLP, compute_log_odds
from newsbayes.training.fitting.mlp import fit_mlp

INPUT_NAMES = ("size", "noise")


def generate_data(seed, row_count=3000):
    """Return data that is not linearly separable, with features far from unit scale."""
    rng = np.random.default_rng(seed)
    numbers = rng.normal([500, 0], [100, 0.01], (row_count, 2)).astype(np.float32)
    categories = rng.integers([0, 2], [2, 5], (row_count, 2))
    return numbers, categories, (numbers[:, 0] > 500) ^ (categories[:, 0] == 1)


@pytest.fixture(scope="module")
def network():
    return fit_mlp(*generate_data(0), category_count=5, members=2, epochs=60)


def test_mlp_learns_interaction_of_numeric_and_categorical_features(network):
    numbers, categories, truth = generate_data(1)
    assert np.mean((compute_log_odds(network, numbers, categories) > 0) == truth) > 0.95


def test_sample_weights_shift_log_odds():
    numbers, categories, _ = generate_data(0)
    truth = np.arange(len(numbers)) % 2 == 0
    weighted = fit_mlp(
        numbers, categories, truth, category_count=5, weights=1 + 2.0 * truth, epochs=60, members=1
    )
    assert compute_log_odds(weighted, numbers, categories).mean() == pytest.approx(
        np.log(3), abs=0.15
    )


def test_from_arrays_rejects_different_features(network):
    arrays, inputs = network.to_arrays("ranker", INPUT_NAMES), generate_data(1)[:2]
    loaded = MLP.from_arrays("ranker", arrays, INPUT_NAMES)
    assert (compute_log_odds(loaded, *inputs) == compute_log_odds(network, *inputs)).all()
    with pytest.raises(ModelError, match="their order"):
        MLP.from_arrays("ranker", arrays, INPUT_NAMES[::-1])
    with pytest.raises(ModelError, match="length, size"):
        MLP.from_arrays("ranker", arrays, ("length", "noise"))
