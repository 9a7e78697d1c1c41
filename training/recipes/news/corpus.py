"""The texts that `news` and `topics` learn from, beside the model-labelled ones."""

import random
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from newsbayes.text.normalization import normalize_text
from newsbayes.training.recipes import data
from newsbayes.training.recipes.news.boilerplate import strip_boilerplate
from newsbayes.training.trainer import DEFAULT_FEATURES

# Digits are folded together, because they leak a source's year.
FEATURES = replace(DEFAULT_FEATURES, char_ngrams_end=40, fold_digits=True)
_MAX_TEXT_LENGTH = 600


def clean_text(row: data.Row) -> str:
    """Return the normalized beginning of a row's text, without boilerplate."""
    return strip_boilerplate(
        normalize_text(data.to_document(row).joined[:_MAX_TEXT_LENGTH])
    ).strip()


def iter_unlabeled_texts(
    data_directory: Path, labeled_rows: list[data.Row], max_per_label: int, max_unlabeled: int
) -> Iterator[tuple[str, str | None, str]]:
    """Yield the source, label and text of distinct rows that are not in `labeled_rows`.

    Each source contributes at most `max_per_label` rows per label and `max_unlabeled` without one.
    """
    seen_keys = {_make_duplicate_key(clean_text(row)) for row in labeled_rows}
    sets = data.read_datasets(data_directory / "news", "train") | data.read_recent_text(
        data_directory
    )
    for source, rows in sets.items():
        random.Random(0).shuffle(rows)
        label_counts = Counter[str | None]()
        for row in rows:
            label_counts[label := row.get("label")] += 1
            if label_counts[label] <= (max_per_label if label else max_unlabeled):
                text = clean_text(row)
                if (key := _make_duplicate_key(text)) not in seen_keys:
                    seen_keys.add(key)
                    yield source, label, text


def _make_duplicate_key(text: str) -> str:
    """Return the first 20 word characters, by which duplicates are detected."""
    return re.sub(r"\W", "", text[:60])[:20]
