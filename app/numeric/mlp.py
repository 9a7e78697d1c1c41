"""A multilayer perceptron with one hidden layer over named features, used for ranking."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from newsbayes.errors import ModelError
from newsbayes.numeric.arrays import Arrays, Floats, Ints
from newsbayes.numeric.jit import jit


class MLP(NamedTuple):
    """The parameters of a perceptron with ReLU hidden units and one output."""

    weights: Floats  # shape (numeric_feature_count, unit_count)
    embeddings: Floats  # shape (category_count, unit_count)
    bias: Floats  # shape (unit_count,)
    output: Floats  # shape (unit_count + 1,); the last element is the output's bias

    def to_arrays(self, name: str, features: Sequence[str]) -> Arrays:
        """Return the arrays prefixed with `name`. `features` names the input columns in order."""
        arrays = {f"{name}_{field}": array for field, array in self._asdict().items()}
        return arrays | {f"{name}_features": np.array(features, dtype=str)}

    @classmethod
    def from_arrays(cls, name: str, arrays: Arrays, features: Sequence[str]) -> MLP:
        """Build the MLP from `to_arrays`. Raise ModelError unless it was fitted on `features`."""
        saved_features = arrays[f"{name}_features"].tolist() if f"{name}_features" in arrays else []
        if saved_features != list(features):
            differing = sorted({*saved_features} ^ {*features}) or ["their order"]
            raise ModelError(
                f"The model's {name} was fitted on other features than this newsbayes computes "
                f"({', '.join(differing[:5])}). Build the model again with this version."
            )
        return cls(*(arrays[f"{name}_{field}"] for field in cls._fields))


@jit
def compute_log_odds(mlp: MLP, numeric_features: Floats, categories: Ints) -> Floats:
    """Return the log-odds of each row, with shape (row_count,).

    `numeric_features` has shape (row_count, numeric_feature_count). `categories` has one row
    per input row too, and holds row indices of `mlp.embeddings`.
    """
    weights, embeddings, bias, output = mlp
    unit_count = len(bias)
    scores, hidden = np.empty(len(numeric_features), np.float32), np.empty(unit_count, np.float32)
    for row in range(len(numeric_features)):
        for unit in range(unit_count):
            hidden[unit] = bias[unit]
        for column in range(categories.shape[1]):
            category = categories[row, column]
            for unit in range(unit_count):
                hidden[unit] += embeddings[category, unit]
        # Four features at a time, as reading and writing `hidden` costs more than the sums do.
        values, column = numeric_features[row], 0
        while column + 4 <= len(weights):
            a, b, c, d = values[column], values[column + 1], values[column + 2], values[column + 3]
            for unit in range(unit_count):
                pair = a * weights[column, unit] + b * weights[column + 1, unit]
                hidden[unit] += pair + (
                    c * weights[column + 2, unit] + d * weights[column + 3, unit]
                )
            column += 4
        for feature in range(column, len(weights)):
            for unit in range(unit_count):
                hidden[unit] += values[feature] * weights[feature, unit]
        score = output[unit_count]
        for unit in range(unit_count):
            score += max(hidden[unit], np.float32(0)) * output[unit]
        scores[row] = score
    return scores
