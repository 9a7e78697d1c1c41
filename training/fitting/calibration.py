"""Probability calibration: fitting a `Head` to the scores of held-out texts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from newsbayes.classify.head import KNOTS, Head
from newsbayes.numeric.arrays import Floats, Ints, Mask, softmax
from newsbayes.training.fitting.logistic import compute_log_loss, minimize_loss, to_log_odds

# Penalties are Gaussian priors, in units of one text's log loss. They determine the head for a
# dozen texts, and have little effect with thousands.
_ROUGHNESS_PENALTY = 8.0
_BIAS_PENALTY = 2.0
_REGRESSION_PENALTY = 2.0
_MAX_STEPS, _TOLERANCE = 60, 2e-5
# The approximate second derivative of one text's loss by a log scale, and by all mixing weights.
_SCALE_CURVATURE, _MIXING_CURVATURE = 0.2, 1.0
_KNOT_DIFFERENCES = np.diff(np.eye(len(KNOTS)), axis=0)
_ABSENT_CLASS_LOG_ODDS = -50

# The wording prior is tried only with fewer texts than this, and above this log loss per text.
_MAX_TEXTS_FOR_WORDING_PRIOR, _MIN_LOSS_FOR_WORDING_PRIOR = 1000, 0.2
_MIN_SUBJECT_GAIN = 0.06  # in log loss per text; word vectors gain far more on subject classes
# With fewer classes, a few texts are too easy to separate, so the regression starts lower.
_MIN_CLASSES_FOR_FULL_WEIGHT = 5


class _HeadPrior(NamedTuple):
    """The head's parameters in the absence of held-out texts."""

    scale: float
    scale_penalty: float
    regression_weight: float


_BAYES_PRIOR = _HeadPrior(1.0, 0.15, 0.0)  # Bayes' rule, unscaled
_SUBJECT_PRIOR = _HeadPrior(0.1, 0.03, 1.4)  # classes differ by subject, which vectors capture
_WORDING_PRIOR = _HeadPrior(1.0, 0.05, 0.2)  # classes differ by wording, as in spam or sentiment


class HeldOutScores(NamedTuple):
    """The head's inputs for texts that neither the scorer nor the regression was fitted to."""

    rows: Ints  # each text's index in the corpus
    scores: Floats  # shape (text_count, output_count)
    regression: Floats  # log-odds of shape (text_count, class_count); zeros without a regression
    masses: Floats  # the sum of each text's term weights
    is_answered: Mask  # whether the text has any known term or word vector

    def select_texts(self, selection: Ints | Mask | slice) -> HeldOutScores:
        """Return the scores of the texts at `selection`."""
        return HeldOutScores._make(array[selection] for array in self)

    def compute_probabilities(self, head: Head) -> Floats:
        """Apply `head`. The result has shape (text_count, class_count)."""
        scales = np.interp(self.masses, KNOTS, head.scales)[:, None]
        log_odds = scales * (self.scores @ head.mixing) + head.bias
        log_odds += head.regression_weight * self.regression
        probabilities = expit(log_odds) if head.multi_label else softmax(log_odds)
        return np.where(self.is_answered[:, None], probabilities, head.priors)


def fit_head(
    held_out: HeldOutScores,
    targets: Floats,
    priors: Floats,
    *,
    multi_label: bool,
    has_regression: bool,
    mixing_penalty: float,
) -> Head:
    """Return the head with the highest posterior probability, under the prior that fits best.

    `targets` has shape (text_count, class_count), and `priors` holds the classes' frequencies.
    """

    def fit_with_prior(prior: _HeadPrior) -> tuple[float, Head]:
        return _HeadObjective(held_out, targets, priors, multi_label, mixing_penalty, prior).fit()

    if not has_regression:
        return fit_with_prior(_BAYES_PRIOR)[1]
    fraction = 1 if multi_label else min(len(priors) / _MIN_CLASSES_FOR_FULL_WEIGHT, 1) ** 0.5
    weight, text_count = fraction * _SUBJECT_PRIOR.regression_weight, len(targets)
    loss, head = fit_with_prior(_SUBJECT_PRIOR._replace(regression_weight=weight))
    if (
        text_count < _MAX_TEXTS_FOR_WORDING_PRIOR
        and loss > _MIN_LOSS_FOR_WORDING_PRIOR * text_count
    ):
        wording_loss, wording_head = fit_with_prior(_WORDING_PRIOR)
        if wording_loss < loss + _MIN_SUBJECT_GAIN * text_count:
            return wording_head
    return head


class _HeadObjective:
    """The penalized log loss of a head, as a function of its offsets from `prior`.

    The parameter vector holds the log scale at each knot, the log of the regression's weight, the
    biases and the mixing matrix. Each part is preconditioned by its approximate curvature.
    """

    def __init__(
        self,
        held_out: HeldOutScores,
        targets: Floats,
        class_priors: Floats,
        multi_label: bool,
        mixing_penalty: float,
        prior: _HeadPrior,
    ) -> None:
        self._held_out, self._targets, self._multi_label = held_out, targets, multi_label
        self._class_priors, self._prior, self._mixing_penalty = class_priors, prior, mixing_penalty
        text_count, class_count = len(targets), len(class_priors)
        self._weights = held_out.is_answered.astype(np.float32)
        self._prior_bias = to_log_odds(class_priors, multi_label)
        # A multi-label model subtracts the last score, that of all texts, from each label's.
        baseline = -np.ones((int(multi_label), class_count))
        self._prior_mixing = np.vstack([np.eye(class_count), baseline])
        # Bernoulli scores run into the thousands and an SVM's stay near one.
        self._prior_scale = prior.scale / max(float(held_out.scores.std()) if text_count else 0, 1)
        # A class too small to be held out is never a target here, which must not lower its bias.
        self._absent_offsets = np.where(targets.any(axis=0), 0, _ABSENT_CLASS_LOG_ODDS)
        # Interpolation is linear in the scales: it is a product with this matrix.
        identity = np.eye(len(KNOTS))
        self._interpolation = np.column_stack(
            [np.interp(held_out.masses, KNOTS, knot) for knot in identity]
        )
        self._scale_precision = (
            prior.scale_penalty * identity
            + _ROUGHNESS_PENALTY * _KNOT_DIFFERENCES.T @ _KNOT_DIFFERENCES
        )
        curvature = _SCALE_CURVATURE * self._interpolation.T @ self._interpolation
        self._scale_step = np.linalg.inv(np.linalg.cholesky(self._scale_precision + curvature)).T
        self._weight_step = (_REGRESSION_PENALTY + _SCALE_CURVATURE * text_count) ** -0.5
        self._bias_step = (_BIAS_PENALTY + _SCALE_CURVATURE * text_count / class_count) ** -0.5
        self._mixing_step = (mixing_penalty + _MIXING_CURVATURE * text_count / class_count) ** -0.5

    def fit(self) -> tuple[float, Head]:
        """Return the minimum of the objective, and the head that attains it."""
        count = len(KNOTS) + 1 + len(self._class_priors) + self._prior_mixing.size
        loss, parameters = minimize_loss(self._compute_loss, count, _MAX_STEPS, _TOLERANCE)
        log_scales, log_weight, bias, mixing = self._unpack_parameters(parameters)
        if (masses := self._held_out.masses).any():
            # Scores grow with the mass. Beyond the observed masses, the confidence must not.
            last = min(int(KNOTS.searchsorted(np.quantile(masses, 0.99))), len(KNOTS) - 1)
            log_scales[last:] = log_scales[last] - np.log(KNOTS[last:] / KNOTS[last])
        return loss, self._build_head(log_scales, log_weight, bias, mixing)

    def _unpack_parameters(self, parameters: Floats) -> tuple[Floats, float, Floats, Floats]:
        bias_start = len(KNOTS) + 1
        mixing_start = bias_start + len(self._class_priors)
        return (
            self._scale_step @ parameters[: len(KNOTS)],
            self._weight_step * float(parameters[len(KNOTS)]),
            self._bias_step * parameters[bias_start:mixing_start],
            self._mixing_step * parameters[mixing_start:].reshape(self._prior_mixing.shape),
        )

    def _build_head(
        self, log_scales: Floats, log_weight: float, bias: Floats, mixing: Floats
    ) -> Head:
        return Head(
            self._prior_scale * np.exp(log_scales),
            self._prior_mixing + mixing,
            self._prior_bias + bias,
            self._class_priors,
            self._prior.regression_weight * float(np.exp(log_weight)),
            self._multi_label,
        )

    def _compute_loss(self, parameters: Floats) -> tuple[float, Floats]:
        """Return the objective and its gradient."""
        log_scales, log_weight, bias, mixing = self._unpack_parameters(parameters)
        head = self._build_head(log_scales, log_weight, bias, mixing)
        scores, regression = self._held_out.scores, self._held_out.regression
        text_scales = (self._interpolation @ head.scales).astype(np.float32)[:, None]
        mixed = scores @ head.mixing.astype(np.float32)
        log_odds = text_scales * mixed + head.regression_weight * regression
        log_odds += (head.bias + self._absent_offsets).astype(np.float32)
        loss, errors = compute_log_loss(log_odds, self._targets, self._weights, self._multi_label)

        scale_gradient = self._scale_precision @ log_scales
        penalty = (
            scale_gradient @ log_scales
            + _REGRESSION_PENALTY * log_weight**2
            + _BIAS_PENALTY * bias @ bias
            + self._mixing_penalty * np.vdot(mixing, mixing)
        )
        scale_gradient += (errors * mixed).sum(axis=1) @ self._interpolation * head.scales
        weight_gradient = np.vdot(errors, regression) * head.regression_weight
        mixing_gradient = scores.T @ (text_scales * errors) + self._mixing_penalty * mixing
        gradient: list[ArrayLike] = [
            scale_gradient @ self._scale_step,
            [self._weight_step * (weight_gradient + _REGRESSION_PENALTY * log_weight)],
            self._bias_step * (errors.sum(axis=0) + _BIAS_PENALTY * bias),
            self._mixing_step * mixing_gradient.ravel(),
        ]
        return loss + float(penalty) / 2, np.hstack(gradient)
