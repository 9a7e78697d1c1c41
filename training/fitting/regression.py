"""A logistic regression over terms and embeddings, fitted by streaming gradient descent.

scikit-learn has no equivalent: `LogisticRegression` needs the whole corpus in memory, and
`SGDClassifier` has no softmax loss, no fractional targets and one learning rate for all features.
"""

from typing import NamedTuple

import numpy as np

from newsbayes.classify.model import Regression
from newsbayes.classify.naive_bayes import Linear
from newsbayes.numeric.arrays import Floats, Ints, as_read_only
from newsbayes.numeric.jit import jit_in_place, prefetch
from newsbayes.training.data.blocks import Block, Blocks
from newsbayes.training.data.labels import Labels
from newsbayes.training.fitting.logistic import to_log_odds

# The terms' learning rate grows with the corpus, up to this many texts. So the embedding dominates
# the fit of a small corpus, and the terms that of a large one.
_TEXTS_FOR_FULL_TERM_RATE = 3000
_TERM_RATE = 3.0
_EMBEDDING_RATE = 0.25
_BIAS_RATE = 0.02
_MIN_ERROR = 0.01  # a text whose errors are all smaller causes no update
_MIN_EPOCHS, _MAX_EPOCHS = 2, 24
STEP_BUDGET = 300_000  # sets the number of epochs between those bounds
_TERMS_PER_STEP = 200  # a text counts as one more step for each of this many terms
_PREFETCH_DISTANCE = 12  # in terms


class _Parameters(NamedTuple):
    terms: Floats  # shape (term_count, class_count)
    embedding: Floats  # shape (dimension_count, class_count)
    bias: Floats  # shape (class_count,)


class _Batch(NamedTuple):
    """A block in the types that the compiled loop takes. The first three form a CSR matrix."""

    values: Floats
    columns: Ints
    offsets: Ints
    embeddings: Floats
    targets: Floats


def fit_regression(
    blocks: Blocks, labels: Labels, with_terms: bool = True, step_budget: int = STEP_BUDGET
) -> Regression:
    """Fit at a learning rate that decays linearly to zero. The result's log-odds omit the prior.

    Without `with_terms`, only the weights of the embedding are fitted.
    """
    prior = to_log_odds(labels.compute_priors(), labels.multi_label)
    _, terms, embeddings = next(iter(blocks))
    parameters = _Parameters(
        np.zeros((terms.shape[1], len(prior)), np.float32),
        np.zeros((embeddings.shape[1], len(prior)), np.float32),
        prior.astype(np.float32),
    )
    text_count = np.count_nonzero(labels.weights)
    rate_fraction = min(1.0, float(labels.weights.sum()) / _TEXTS_FOR_FULL_TERM_RATE)
    term_rate = _TERM_RATE * with_terms * rate_fraction
    steps_per_epoch = text_count * (1 + terms.nnz / terms.shape[0] / _TERMS_PER_STEP)
    epoch_count = min(max(round(step_budget / steps_per_epoch), _MIN_EPOCHS), _MAX_EPOCHS)
    step, rng, errors = 0, np.random.default_rng(0), np.empty(len(prior), np.float32)
    for _ in range(epoch_count):
        for rows, terms, embeddings in blocks:
            weights = labels.weights[rows]
            order = rng.permutation(weights.nonzero()[0])
            decay = 1 - (step + np.arange(len(order))) / (epoch_count * text_count)
            batch = _Batch(
                terms.data,
                terms.indices.astype(np.int32, copy=False).view(np.uint32),
                terms.indptr.astype(np.uint32),
                embeddings,
                labels.targets[rows].toarray(),
            )
            rates = weights[order] * decay
            _run_steps(batch, order, rates, term_rate, labels.multi_label, parameters, errors)
            step += len(order)
    linear = Linear(as_read_only(parameters.terms), parameters.bias - prior)
    return Regression(linear, as_read_only(parameters.embedding))


def compute_log_odds(regression: Regression, block: Block) -> Floats:
    """Return the log-odds without the prior, of shape (text_count, class_count)."""
    log_odds = block.terms @ regression.terms.weights + block.embeddings @ regression.embedding
    return np.asarray(log_odds + regression.terms.intercept, np.float32)


@jit_in_place
def _run_steps(
    batch: _Batch,
    order: Ints,
    rates: Floats,
    term_rate: float,
    multi_label: bool,
    parameters: _Parameters,
    errors: Floats,
) -> None:
    """Update `parameters` once for each text in `order`. `errors` is a scratch buffer."""
    values, columns, offsets, embeddings, targets = batch
    term_weights, embedding_weights, bias = parameters
    for step in range(len(order)):
        text, rate = order[step], rates[step]
        start, end = offsets[text], offsets[text + 1]
        for label in range(len(errors)):
            errors[label] = bias[label]
        for entry in range(start, end):
            prefetch(term_weights, columns[min(entry + _PREFETCH_DISTANCE, end - 1)])
            _add_scaled(errors, values[entry], term_weights[columns[entry]])
        for dimension in range(len(embedding_weights)):
            _add_scaled(errors, embeddings[text, dimension], embedding_weights[dimension])
        if _convert_to_errors(errors, targets[text], multi_label) < _MIN_ERROR:
            continue
        _add_scaled(bias, _BIAS_RATE * rate, errors)
        for entry in range(start, end):
            _add_scaled(term_weights[columns[entry]], term_rate * rate * values[entry], errors)
        for dimension in range(len(embedding_weights)):
            factor = _EMBEDDING_RATE * rate * embeddings[text, dimension]
            _add_scaled(embedding_weights[dimension], factor, errors)


@jit_in_place
def _add_scaled(total: Floats, factor: float, addend: Floats) -> None:
    """Add `factor * addend` to `total`."""
    for index in range(len(total)):
        total[index] += np.float32(factor) * addend[index]


@jit_in_place
def _convert_to_errors(values: Floats, targets: Floats, multi_label: bool) -> float:
    """Replace each log-odds in `values` by target minus probability. Return the largest error."""
    max_value, total, max_error = -np.inf, 0.0, 0.0
    for value in values:
        max_value = max(max_value, value)
    for value in values:
        total += 0 if multi_label else np.exp(value - max_value)
    for label, value in enumerate(values):
        predicted = 1 / (1 + np.exp(-value)) if multi_label else np.exp(value - max_value) / total
        values[label] = targets[label] - predicted
        max_error = max(max_error, abs(values[label]))
    return max_error
