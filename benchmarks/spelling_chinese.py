"""Benchmark Chinese spelling: the model card's tables, and throughput."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from benchmarks.measuring import measure_rate, print_table
from newsbayes import SpellChecker
from newsbayes.training.recipes import data
from newsbayes.training.recipes.spelling_zh.scoring import build_tables


def run_benchmark(directory: Path) -> None:
    checker = SpellChecker(thorough=find_spec("onnxruntime") is not None)
    for name, table in build_tables({"default": checker.check_many}, directory).items():
        print(f"\n### Chinese spelling: {name}\n\n{table}")

    rows = data.read_rows(directory / "news/chinanews/dev.jsonl.gz")
    articles = [data.to_document(row).joined for row in rows]
    headlines = [row["title"] for row in rows if row.get("title")]
    # Each trial is a function, the input of each call, and all the texts in those inputs.
    repetition = [20_000 * "的"]
    trials: dict[str, tuple[Callable[[Any], object], list[Any], list[str]]] = {
        "Articles, check_many": (checker.check_many, [articles], articles),
        "Headlines, check_many": (checker.check_many, [headlines], headlines),
        "Articles, check": (checker.check, articles, articles),
        "Headlines, check": (checker.check, headlines, headlines),
        "的, 20,000 times": (checker.check, repetition, repetition),
    }
    if checker.thorough:
        sample = articles[:40]
        trials["Articles, thorough"] = partial(checker.check, thorough=True), sample, sample
    speeds = []
    for name, (check, inputs, texts) in trials.items():
        pass_seconds = len(inputs) / measure_rate(check, inputs)
        speeds.append([name, sum(map(len, texts)) / pass_seconds, 1e6 * pass_seconds / len(texts)])
    print_table("Chinese spelling", ["Texts", "Characters/s", "µs per text"], speeds)
