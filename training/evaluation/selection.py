"""Active learning: selects the texts to label next, so that rare classes fill up first."""

import numpy as np

from newsbayes.numeric.arrays import Floats, Ints

_COUNT_SMOOTHING = 3  # added to each label count


def select_texts_to_label(probabilities: Floats, label_counts: Ints, count: int) -> list[int]:
    """Return the indexes of up to `count` distinct texts, the most useful first.

    A class's share of the texts is inversely proportional to its label count, and shrinks once it
    has no uncertain text left. It gets the texts nearest to a probability of 0.5, and if it has no
    labels, first its most probable text. Ties go to the lower index.

    Args:
        probabilities: Of the unlabeled texts, single-label or multi-label, with the shape
            (text_count, class_count).
        label_counts: The number of labeled texts of each class, with the shape (class_count,).
        count: The maximum number of texts to select.
    """
    count = min(count, len(probabilities))
    if not count:
        return []
    uncertainties = 4 * probabilities * (1 - probabilities)
    # A text just below the threshold may teach a new wording, so it is worth more than one above.
    values = np.where(probabilities > 0.5, uncertainties**2, uncertainties)
    unseen = (label_counts == 0).nonzero()[0]
    likeliest = probabilities[:, unseen].argmax(axis=0)
    values[likeliest, unseen] += 4 * probabilities[likeliest, unseen]
    # The shape of both arrays is (count, class_count).
    candidates = np.argsort(-values, axis=0, kind="stable")[:count]
    relevance = np.sqrt(np.take_along_axis(values, candidates, axis=0))
    # Dividing by the rank interleaves the classes in proportion to their shares.
    ranks = np.arange(1, count + 1)[:, None]
    priorities = relevance / (label_counts + _COUNT_SMOOTHING) / ranks
    ordered = candidates.ravel()[np.argsort(-priorities.ravel(), kind="stable")]
    return list(dict.fromkeys(ordered.tolist()))[:count]
