"""Sample news from every source, for the models that must distinguish news from other text."""

import random
from collections.abc import Iterator
from pathlib import Path

from newsbayes.training.recipes import data


def sample_news(data_directory: Path, split: str, rows_per_source: int) -> Iterator[data.Row]:
    """Yield a seeded random sample of up to `rows_per_source` rows of `split` from each source."""
    datasets = data.read_datasets(data_directory / "news", split)
    if split == "train":
        datasets |= data.read_recent_text(data_directory)
    for rows in datasets.values():
        yield from random.Random(0).sample(rows, min(rows_per_source, len(rows)))
