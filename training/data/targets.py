"""Validation of scikit-learn's `y`, in each of its forms."""

import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Real
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import column_or_1d

from newsbayes.classify.features import Features
from newsbayes.errors import InputError
from newsbayes.text.document import as_documents
from newsbayes.training.corpus import Example
from newsbayes.training.data.labels import get_labels
from newsbayes.training.data.seeds import match_texts, normalize_texts


class Targets(NamedTuple):
    """The labels in a `y`, with their original types."""

    label_lists: list[list[Any]]  # the labels of each text
    classes: list[Any]  # in column order for an indicator matrix, and otherwise sorted
    multi_label: bool
    is_matrix: bool

    def to_examples(self, texts: Iterable[Any]) -> list[Example]:
        """Pair the labels, as strings, with `texts`. Raises InputError if the counts differ."""
        documents = list(as_documents(texts))
        if len(documents) != len(self.label_lists):
            raise InputError(
                f"X has {len(documents):,} texts and y has {len(self.label_lists):,} labels. "
                "Give one for each."
            )
        return [
            Example(
                document.joined, tuple(map(str, labels)) if self.multi_label else str(labels[0])
            )
            for document, labels in zip(documents, self.label_lists, strict=True)
        ]

    def order_classes(self, labels: Iterable[Any]) -> list[Any]:
        """Return the distinct `labels` in the order of `classes_`: as given, or else sorted."""
        distinct = list(dict.fromkeys(labels))
        return distinct if self.is_matrix else sort_classes(distinct)


def parse_targets(y: Any) -> Targets:
    """Parse a label per text, a list of labels per text, or a dense or sparse indicator matrix."""
    if y is None:
        raise InputError("The classifier requires y to be passed, but the target y is None.")
    columns = getattr(y, "columns", None)
    if issparse(y):
        y = y.toarray()
    elif hasattr(y, "__array__") or _is_nested_matrix(y):
        y = np.asarray(y)
    if getattr(y, "ndim", 1) == 2:
        if y.shape[1] > 1:
            return _parse_matrix(y, range(y.shape[1]) if columns is None else columns)
        y = column_or_1d(y, warn=True)
    rows = list(y)
    is_list = [isinstance(row, list | tuple | set | frozenset | np.ndarray) for row in rows]
    label_lists = [
        list(dict.fromkeys(_check_label(label, index) for label in (row if many else [row])))
        for index, (row, many) in enumerate(zip(rows, is_list, strict=True))
    ]
    classes = sort_classes({label for labels in label_lists for label in labels})
    return Targets(label_lists, classes, any(is_list), is_matrix=False)


def sort_classes(classes: Collection[Any]) -> list[Any]:
    """Sort `classes`. Raises InputError if some are strings and others are numbers."""
    if len({isinstance(label, str) for label in classes}) > 1:
        raise InputError(
            f"Labels must be all strings or all numbers, got {sorted(classes, key=str)[:10]}."
        )
    return sorted(classes)


def match_seeds(
    seeds: Mapping[Any, Sequence[str]], labels: Sequence[Any], examples: Sequence[Example]
) -> dict[Any, Sequence[str]]:
    """Return `seeds`, keyed by labels of the same type as `labels`.

    `cross_val_predict` replaces string labels with their indexes in sorted order before it calls
    `fit`. String keys are replaced in the same way if `examples` confirm every pair, and are
    otherwise dropped with a warning.
    """
    by_name = {str(label): label for label in labels}
    seeds = {by_name.get(str(key), key): words for key, words in seeds.items()}
    names = sorted(key for key in seeds if isinstance(key, str))
    if not (names and labels) or isinstance(labels[0], str):
        return seeds
    if sorted(labels) == list(range(len(names))):
        by_index = {label: seeds[name] for label, name in zip(sorted(labels), names, strict=True)}
        if all(_is_confirmed(words, str(label), examples) for label, words in by_index.items()):
            return by_index
    warnings.warn(
        f"The seeds of {names} are ignored, because the labels in y are numbers, {labels[:10]}, "
        "and the texts do not confirm that those are the indexes of these names in sorted order. "
        "Key the seeds by the numbers.",
        stacklevel=3,
    )
    return {key: words for key, words in seeds.items() if key not in names}


def _is_confirmed(words: Sequence[str], label: str, examples: Sequence[Example]) -> bool:
    """Return whether `words` occur in a larger share of the texts of `label` than of any other."""
    if not (words := list(filter(None, normalize_texts(words, Features())))):
        return True  # the background class is the one that remains
    has_match = match_texts(words, (example.text for example in examples), Features()).any(axis=1)
    matches_by_label = defaultdict[str, list[bool]](list)
    for example, is_match in zip(examples, has_match.tolist(), strict=True):
        for name in get_labels(example):
            matches_by_label[name].append(is_match)
    shares = {name: fmean(matches) for name, matches in matches_by_label.items()}
    return shares.pop(label, 0) > max(shares.values(), default=0)


def _is_nested_matrix(y: Any) -> bool:
    """Return whether `y` is a list of equally long rows of 0s and 1s."""
    if not isinstance(y, list | tuple) or not all(isinstance(row, list | np.ndarray) for row in y):
        return False
    has_one_width = len({len(row) for row in y}) == 1 and len(y[0]) > 1
    return has_one_width and all(value in (0, 1) for row in y for value in row)


def _parse_matrix(matrix: Any, columns: Iterable[Any]) -> Targets:
    if not np.isin(matrix, (0, 1)).all():
        raise InputError(
            'Expected a column of labels or a table of 0s and 1s. Pick one: frame["label"].'
        )
    classes = list(columns)
    label_lists = [[classes[index] for index in row.nonzero()[0]] for row in matrix]
    return Targets(label_lists, classes, multi_label=True, is_matrix=True)


def _check_label(label: Any, row: int) -> Any:
    """Return `label` as a Python value. Raises InputError if it is missing or continuous."""
    label = label.item() if isinstance(label, np.generic) else label
    if not isinstance(label, str | Real) or label != label:
        raise InputError(f"Row {row} of y, counting from 0, has no label. Leave such rows out.")
    if isinstance(label, float) and not label.is_integer():
        raise InputError(f"Unknown label type: continuous. Row {row} of y is {label}, not a class.")
    return label
