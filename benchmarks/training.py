"""Training on one set at a time, for accuracy, and on a large corpus, for time and memory."""

import json
import os
import random
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from benchmarks import peers
from benchmarks.measuring import COMMAND, measure_command, print_table
from newsbayes import Classifier
from newsbayes.io.rows import Corpus
from newsbayes.training.corpus import read_examples
from newsbayes.training.evaluation.scoring import evaluate

SETS = ["thucnews-titles", "sogou", "thucnews"]
# Corpus sizes, as in ARTICLES=9000,90000,900000. fastText runs on the first.
ARTICLES = [int(size) for size in os.environ.get("ARTICLES", "9000,90000").split(",")]


def run_benchmark(data_directory: Path) -> None:
    with tempfile.TemporaryDirectory() as work_directory:
        measure_accuracy(data_directory / "news", Path(work_directory))
        measure_scaling(data_directory / "news", Path(work_directory))


def measure_accuracy(news_directory: Path, work_directory: Path) -> None:
    rows = []
    for name in SETS:
        row: list[object] = [name]
        for options in ([], ["--no-word-vectors"]):
            data = news_directory / name / "train.jsonl.gz"
            measure_command(COMMAND, "train", data, "-o", work_directory / "m", *options)
            dev = read_examples(Corpus([news_directory / name / "dev.jsonl.gz"]))
            row.append(
                100 * evaluate(Classifier(work_directory / "m"), dev).compute_scores()["accuracy"]
            )
        rows.append(row)
    print_table(
        "Accuracy after training on one set, %", ["Set", "Default", "Without vectors"], rows
    )


def measure_scaling(news_directory: Path, work_directory: Path) -> None:
    rows, corpus = [], work_directory / "large.jsonl"
    for size in ARTICLES:
        write_corpus(news_directory, corpus, size)
        rows.append(
            [
                "newsbayes",
                size,
                *measure_command(COMMAND, "train", corpus, "-o", work_directory / "m"),
            ]
        )
        if size == ARTICLES[0]:
            rows.append(
                [
                    "rjieba and fastText",
                    size,
                    *measure_command(sys.executable, "-m", __name__, corpus),
                ]
            )
    print_table(
        "Training at scale", ["Trainer", "Articles", "Seconds", "Peak MB, all processes"], rows
    )


def write_corpus(news_directory: Path, path: Path, size: int) -> None:
    """Write `size` articles, repeating real ones with shuffled sentences and random characters."""
    paths = [news_directory / name / "train.jsonl.gz" for name in ("thucnews", "sogou", "netease")]
    examples, rng = list(read_examples(Corpus(paths))), random.Random(0)
    rng.shuffle(examples)
    with path.open("w", encoding="utf-8") as file:
        for text, label, _ in islice(cycle(examples), size):
            sentences = [*text.split("。"), "".join(rng.choices(text, k=20))]
            rng.shuffle(sentences)
            row = {"label": label, "text": "。".join(sentences)}
            print(json.dumps(row, ensure_ascii=False), file=file)


if __name__ == "__main__":
    corpus = Path(sys.argv[1])
    peers.train_fasttext(read_examples(Corpus([corpus])), corpus.with_suffix(".bin"))
