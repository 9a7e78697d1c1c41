"""Fitting an `MLP` with Adam on the cross-entropy loss, with an L2 penalty.

scikit-learn's MLPClassifier has no embeddings, and is many times slower on one-hot columns.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit

from newsbayes.numeric.arrays import Floats, Ints, Mask, as_read_only
from newsbayes.numeric.mlp import MLP

_BATCH_SIZE = 512
_LEARNING_RATE = 0.008  # the initial rate, which decays linearly to 0


def fit_mlp(
    numbers: Floats,
    categories: Ints,
    truth: Mask | Floats,
    *,
    category_count: int,
    weights: Floats | None = None,
    members: int = 4,
    units: int = 16,
    epochs: int = 15,
    penalty: float = 0.1,
) -> MLP:
    """Fit an ensemble of `members` networks of `units` hidden units, merged into one `MLP`.

    `numbers` has shape (row_count, feature_count). `categories` has shape (row_count, column_count)
    and values below `category_count`. `truth` holds labels or probabilities, and `weights` sample
    weights, both of shape (row_count,). `penalty` scales the L2 term.

    An ensemble of small networks has a lower error than one large network.
    """
    rng = np.random.default_rng(0)
    mean, deviation = numbers.mean(axis=0, dtype=float), numbers.std(axis=0, dtype=float)
    deviation[deviation == 0] = 1
    standardized: NDArray[Any] = (numbers - mean.astype(np.float32)) / deviation.astype(np.float32)
    weights = np.ones(len(truth)) if weights is None else weights
    weights = (weights / weights.mean()).astype(np.float32)
    width = members * units
    initial_values = (
        rng.normal(0, (numbers.shape[1] + units) ** -0.5, (numbers.shape[1], width)),
        rng.normal(0, 0.02, (category_count, width)),
        np.zeros(width),
        rng.normal(0, units**-0.5, (members, units)),
        np.zeros(members),
    )
    parameters = [values.astype(np.float32) for values in initial_values]

    batch_count = -(-len(truth) // _BATCH_SIZE)
    adam = _Adam(parameters, steps=epochs * batch_count)
    for _ in range(epochs):
        for rows in np.array_split(rng.permutation(len(truth)), batch_count):
            batch = standardized[rows], categories[rows], truth[rows], weights[rows]
            adam.apply_gradients(_compute_gradients(parameters, *batch, penalty / 1000))

    input_weights, embeddings, bias, output, output_bias = parameters
    input_weights = input_weights / deviation[:, None]
    parts = (
        input_weights,
        embeddings,
        bias - mean @ input_weights,
        np.append(output / members, output_bias.mean()),
    )
    return MLP(*(as_read_only(part.astype(np.float32)) for part in parts))


def _compute_gradients(
    parameters: list[Floats],
    numbers: Floats,
    categories: Ints,
    truth: Mask | Floats,
    weights: Floats,
    decay: float,
) -> list[Floats]:
    """Return the gradient of each of `parameters`. Each member has its own units and loss."""
    input_weights, embeddings, bias, output, output_bias = parameters
    row_count, column_count = categories.shape
    one_hot = csr_array(
        (
            np.ones(categories.size, np.float32),
            categories.ravel(),
            np.arange(row_count + 1) * column_count,
        ),
        shape=(row_count, len(embeddings)),
    )
    hidden = np.maximum(numbers @ input_weights + one_hot @ embeddings + bias, 0)
    by_member = hidden.reshape(row_count, *output.shape)
    probabilities = expit(np.einsum("rmu,mu->rm", by_member, output) + output_bias)
    errors = (probabilities - truth[:, None]) * (weights[:, None] / row_count)
    hidden_errors = (errors[:, :, None] * output).reshape(row_count, -1) * (hidden > 0)
    return [
        numbers.T @ hidden_errors + decay * input_weights,
        one_hot.T @ hidden_errors + decay * embeddings,
        hidden_errors.sum(axis=0),
        np.einsum("rmu,rm->mu", by_member, errors) + decay * output,
        errors.sum(axis=0),
    ]


class _Adam:
    """The Adam optimizer, which updates `parameters` in place over `steps` steps."""

    def __init__(self, parameters: list[Floats], steps: int) -> None:
        self._state = [
            (parameter, np.zeros_like(parameter), np.zeros_like(parameter))
            for parameter in parameters
        ]
        self._step_count, self._step_index = steps, 0

    def apply_gradients(self, gradients: list[Floats]) -> None:
        rate = _LEARNING_RATE * (1 - self._step_index / self._step_count)
        self._step_index += 1
        rate *= (1 - 0.999**self._step_index) ** 0.5 / (1 - 0.9**self._step_index)
        for (parameter, mean, square), gradient in zip(self._state, gradients, strict=True):
            # The small constants keep idle parameters from denormal floats, which are slow.
            mean += 0.1 * (gradient - mean + 1e-15)
            square += 0.001 * (gradient * gradient - square + 1e-20)
            parameter -= rate * mean / (np.sqrt(square) + 1e-8)
