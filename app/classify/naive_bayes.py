"""Naive Bayes at serving time: log P(text | class) = Σ term value · log P(term | class).

scikit-learn fits the weights. The head adds the prior and normalizes the scores.
"""

from typing import NamedTuple

from newsbayes.numeric.arrays import Floats, Ints
from newsbayes.numeric.jit import jit_in_place


class Linear(NamedTuple):
    """A linear model. For multinomial Naive Bayes, the weights are log P(term | class)."""

    weights: Floats  # shape (term_count, output_count)
    intercept: Floats  # shape (output_count,)
    unit: float = 1.0  # the multiplier of `weights`, which bundled models quantize to int8


@jit_in_place
def compute_scores(columns: Ints, values: Floats, model: Linear, scores: Floats) -> None:
    """Write the scores of one sparse vector to `scores`, of shape (output_count,).

    `columns` holds the vector's term indices and `values` their weights in the text.
    """
    weights, size = model.weights, len(columns)
    for output in range(len(scores)):
        scores[output] = 0
    # Four terms at a time, as loading and storing `scores` costs more than the arithmetic.
    for cell in range(0, size - 3, 4):
        a, b, c, d = values[cell], values[cell + 1], values[cell + 2], values[cell + 3]
        row_a, row_b = weights[columns[cell]], weights[columns[cell + 1]]
        row_c, row_d = weights[columns[cell + 2]], weights[columns[cell + 3]]
        for output in range(len(scores)):
            pair = a * row_a[output] + b * row_b[output]
            scores[output] += pair + (c * row_c[output] + d * row_d[output])
    for cell in range(size - size % 4, size):
        for output in range(len(scores)):
            scores[output] += values[cell] * weights[columns[cell], output]
    for output in range(len(scores)):
        scores[output] = scores[output] * model.unit + model.intercept[output]
