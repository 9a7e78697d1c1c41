"""The log loss of single-label and multi-label models, and its minimization by L-BFGS."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from threadpoolctl import ThreadpoolController

from newsbayes.numeric.arrays import Floats

Objective = Callable[[Floats], tuple[float, Floats]]  # returns a loss and its gradient

_BIAS_STEP = 0.2  # every row contributes to the bias, so it needs smaller steps than the weights
_THREAD_POOLS = ThreadpoolController()


def fit_logistic(
    inputs: Any, targets: Floats, *, multi_label: bool, penalty: float, steps: int = 40
) -> tuple[Floats, Floats]:
    """Fit a logistic regression. Unlike scikit-learn's, it accepts fractional `targets`.

    `inputs` has shape (row_count, input_count) and `targets` (row_count, class_count). Returns
    the coefficients, of shape (input_count, class_count), and the bias of each class.
    """
    class_count, weights = targets.shape[1], np.ones(len(targets), np.float32)
    prior = to_log_odds((targets.sum(axis=0) + 0.5) / (len(targets) + 1), multi_label)

    def unpack_parameters(parameters: Floats) -> tuple[Floats, Floats]:
        bias, coefficients = np.split(parameters.astype(np.float32), [class_count])
        return coefficients.reshape(-1, class_count), prior + _BIAS_STEP * bias

    def compute_objective(parameters: Floats) -> tuple[float, Floats]:
        coefficients, bias = unpack_parameters(parameters)
        log_odds = inputs @ coefficients + bias.astype(np.float32)
        loss, errors = compute_log_loss(log_odds, targets, weights, multi_label)
        gradient = np.append(_BIAS_STEP * errors.sum(axis=0), inputs.T @ errors)
        return loss + penalty / 2 * float(parameters @ parameters), gradient + penalty * parameters

    parameter_count = (inputs.shape[1] + 1) * class_count
    return unpack_parameters(minimize_loss(compute_objective, parameter_count, steps)[1])


def compute_log_loss(
    log_odds: Floats, targets: Floats, weights: Floats, multi_label: bool
) -> tuple[float, Floats]:
    """Return the weighted sum of the rows' losses, and its gradient, shaped like `log_odds`."""
    if multi_label:
        probabilities = expit(log_odds)
        losses = np.maximum(log_odds, 0) - np.log(np.maximum(probabilities, 1 - probabilities))
        losses -= log_odds * targets
    else:
        shifted = log_odds - log_odds.max(axis=1, keepdims=True)
        probabilities = np.exp(shifted)
        totals = probabilities.sum(axis=1, keepdims=True)
        probabilities /= totals
        losses = (np.log(totals) - shifted) * targets
    loss = losses.sum(axis=1, dtype=float) @ weights
    return float(loss), (probabilities - targets) * weights[:, None].astype(log_odds.dtype)


def to_log_odds(probabilities: Floats, multi_label: bool) -> Floats:
    """Invert the sigmoid if `multi_label`, and otherwise the softmax."""
    return np.log(probabilities / (1 - probabilities) if multi_label else probabilities)


def minimize_loss(
    objective: Objective, parameter_count: int, max_steps: int, tolerance: float = 1e-9
) -> tuple[float, Floats]:
    """Return the minimum and its parameters, starting from zeros.

    The search ends early when a step reduces the loss by less than the fraction `tolerance`.
    """
    options = {"maxiter": max_steps, "maxcor": 6, "ftol": tolerance}
    # One thread is faster on matrices this narrow, and sums in the same order on any machine.
    with _THREAD_POOLS.limit(limits=1):
        initial = np.zeros(parameter_count)
        result = minimize(objective, initial, jac=True, method="L-BFGS-B", options=options)
    return float(result.fun), result.x
