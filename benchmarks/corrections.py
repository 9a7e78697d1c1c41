"""What corrections carry over to other texts, what they must not carry, and what they cost."""

import random
import tempfile
import time
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks import watch_lists
from benchmarks.measuring import print_table
from newsbayes import Classifier, Document
from newsbayes.training.corpus import Example
from newsbayes.training.data.labels import get_labels
from newsbayes.training.recipes import data

CASES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
NEW_CLASS = "关注"
CORRECTION_COUNT = 10_000
DRAW_COUNT = 5


def run_benchmark(data_directory: Path) -> None:
    tnews = data.read_rows(data_directory / "news/tnews-titles/dev.jsonl.gz")
    headlines = [row["text"] for row in tnews]
    rows = [*measure_opposites(), *measure_boilerplate(headlines)]
    print_table("Texts that follow a correction", ["Texts", "Count", "Follow, %"], rows)
    header = ["Set", "Corrected texts", "Before", "After, mean", "After, worst draw"]
    print_table(
        "Macro F1 of a watch list, with 50 corrections", header, measure_watch_lists(data_directory)
    )
    header = ["Texts", "Without, µs", "With, µs", "Ratio"]
    print_table("CPU time a text, with 10,000 corrections", header, measure_cost(data_directory))


def find_followers(news: Classifier, corrected: Sequence[str], texts: Sequence[str]) -> list[bool]:
    """Correct `corrected` to NEW_CLASS, return whether each of `texts` gets it, and undo that."""
    for key, text in enumerate(corrected):
        news.update(key, Document(text), [NEW_CLASS])
    results = news.classify_many(texts)
    for key in range(len(corrected)):
        news.forget(key)
    return [result.label == NEW_CLASS for result in results]


def measure_opposites() -> list[list[Any]]:
    news, rows = Classifier("news"), []
    for key, suffix in (("triples", ", tuning set"), ("held_out_triples", ", held out")):
        followers = [find_followers(news, texts[:1], texts[1:]) for texts in CASES[key]]
        for column, name in enumerate(["The opposite", "The same statement about something else"]):
            rows.append(
                [name + suffix, len(followers), 100 * mean(row[column] for row in followers)]
            )
    return rows


def measure_boilerplate(headlines: list[str]) -> list[list[Any]]:
    """Wrap random headlines in boilerplate. Skip those that would follow without it too."""
    news, rng, rows = Classifier("news"), random.Random(0), []
    for correction_count in (1, 20):
        followers = []
        for template in CASES["boilerplate"] * 5:
            sample = rng.sample(headlines, correction_count + 20)
            plain, wrapped = (
                find_followers(news, texts[:correction_count], texts[correction_count:])
                for texts in (sample, [*map(template.format, sample)])
            )
            followers += [new for old, new in zip(plain, wrapped, strict=True) if not old]
        name = f"Other news in the boilerplate of {correction_count} corrected"
        rows.append([name, len(followers), 100 * mean(followers)])
    return rows


def measure_watch_lists(data_directory: Path) -> list[list[Any]]:
    """Give the model with 200 labels up to 50 right labels of `train`, and score it on `dev`."""
    rows = []
    for name, seeds in watch_lists.WATCH_LISTS.items():
        pool, dev = map(
            watch_lists.keep_first_labels, watch_lists.read_events(data_directory, seeds)
        )
        *_, (_, trained) = watch_lists.iter_stages(seeds, pool, multi_label=False)
        with tempfile.TemporaryDirectory() as directory:
            trained.save(directory)
            classifier = Classifier(directory)
            results = classifier.classify_many([example.text for example in pool])
            errors = [
                row for row, result in zip(pool, results, strict=True) if result.label != row.label
            ]
            before = _score_with_corrections(classifier, [], dev)
            for kind, source in (("Its errors", errors), ("Random", pool)):
                samples = (
                    random.Random(draw).sample(source, min(50, len(source)))
                    for draw in range(DRAW_COUNT)
                )
                scores = [_score_with_corrections(classifier, sample, dev) for sample in samples]
                rows.append([name, kind, before, mean(scores), min(scores)])
    return rows


def _score_with_corrections(
    classifier: Classifier, corrections: list[Example], dev: list[Example]
) -> float:
    for key, example in enumerate(corrections):
        classifier.update(key, Document(example.text), get_labels(example))
    results = classifier.classify_many([example.text for example in dev])
    for key in range(len(corrections)):
        classifier.forget(key)
    return watch_lists.compute_macro_f1(dev, [(result.label or "",) for result in results])


def measure_cost(data_directory: Path) -> list[list[Any]]:
    """Correct texts to random classes, and classify other texts of the same source."""
    rows = []
    for name, source in (("Headlines", "thucnews-titles"), ("Articles", "chinanews")):
        rng, plain, corrected = random.Random(0), Classifier("news"), Classifier("news")
        path = data_directory / "news" / source / "train.jsonl.gz"
        documents = [*map(data.to_document, data.read_rows(path))]
        rng.shuffle(documents)
        queries = documents[:1000]
        for key, document in enumerate(documents[1000:][:CORRECTION_COUNT]):
            corrected.update(key, document, [rng.choice([*plain.classes, NEW_CLASS])])
        for mode, classify in (("in a batch", _classify_together), ("singly", _classify_singly)):
            times = [
                [_measure_cpu_time(classify, model, queries) for model in (plain, corrected)]
                for _ in range(5)
            ]
            before, after = map(min, zip(*times, strict=True))
            rows.append([f"{name}, {mode}", before, after, f"{after / before:.2f}"])
    return rows


def _classify_together(classifier: Classifier, documents: list[Document]) -> None:
    classifier.classify_many(documents)


def _classify_singly(classifier: Classifier, documents: list[Document]) -> None:
    for text, title in documents:
        classifier.classify(text, title=title)


def _measure_cpu_time(
    classify: Callable[[Classifier, list[Document]], None],
    classifier: Classifier,
    documents: list[Document],
) -> float:
    """Return the microseconds per document."""
    start = time.process_time()
    classify(classifier, documents)
    return 1e6 * (time.process_time() - start) / len(documents)
