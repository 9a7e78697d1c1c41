"""Few-shot learning, seed words, multi-label data, corrections and label error detection."""

import random
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks import peers
from benchmarks.measuring import print_table
from newsbayes import Classifier, Document
from newsbayes.training.corpus import Example
from newsbayes.training.evaluation.scoring import evaluate
from newsbayes.training.recipes import data, editor
from newsbayes.training.report.review import find_label_errors
from newsbayes.training.trainer import TrainingResult, train

SETS = ["qq2018", "people-titles", "tnews-titles", "cctv2023-titles"]
DRAW_COUNT = 3
SEEDS = {
    "娱乐": ["明星", "电影", "电视剧"],
    "汽车": ["汽车", "车型", "发动机"],
    "科技": ["互联网", "手机", "人工智能"],
    "体育": ["比赛", "球队", "冠军"],
    "财经": ["股市", "银行", "经济"],
    "旅行": ["旅游", "景区", "游客"],
    "军事": ["军队", "导弹", "武器"],
    "国际": ["美国", "总统", "联合国"],
    "政务": ["政府", "政策", "会议"],
}


def run_benchmark(data_directory: Path) -> None:
    sets = data.read_datasets(data_directory / "news", "dev")
    rows = [[name, *measure_few_shot(sets[name])] for name in SETS]
    rows.append(["Mean", *map(mean, zip(*(row[1:] for row in rows), strict=True))])
    header = ["Headlines", "Ten", "Its calibration error", "Five", "fastText, fifty"]
    print_table("Accuracy by examples a class, %", header, rows)
    figures = [*measure_seeds(sets["qq2018"]), *measure_corrections(sets["tnews-titles"])]
    figures += [measure_multi_label(data_directory), measure_label_errors(sets["sogou"])]
    print_table("Other ways to teach", ["Measure", "Value"], figures)


def score_model(trained: TrainingResult, examples: list[Example]) -> dict[str, Any]:
    """Save and load the model, and return its scores on `examples`."""
    with tempfile.TemporaryDirectory() as directory:
        trained.save(directory)
        return evaluate(Classifier(directory), examples).compute_scores()


def measure_few_shot(rows: list[data.Row]) -> list[float]:
    """Use the classes with 60 rows or more, and score on the rows after their first 50."""
    by_class = defaultdict(list)
    for row in rows:
        by_class[row["label"]].append(Example(row.get("title") or row["text"], row["label"]))
    classes, results = [group for group in by_class.values() if len(group) >= 60], []
    for draw in range(DRAW_COUNT):
        for examples in classes:
            random.Random(draw).shuffle(examples)
        fifty, ten, five = (
            [example for group in classes for example in group[:size]] for size in (50, 10, 5)
        )
        rest = [example for group in classes for example in group[50:]]
        with tempfile.TemporaryDirectory() as directory:
            peers.train_fasttext(
                random.sample(fifty, len(fifty)), path := Path(directory, "model.bin")
            )
            predict = peers.load_peer(path, "rjieba")
        fasttext_accuracy = mean(
            peers.get_best_label(predict(example.text)) == example.label for example in rest
        )
        by_ten, by_five = score_model(train(ten), rest), score_model(train(five), rest)
        results.append(
            [
                100 * by_ten["accuracy"],
                by_ten["ece"],
                100 * by_five["accuracy"],
                100 * fasttext_accuracy,
            ]
        )
    return [*map(mean, zip(*results, strict=True))]


def measure_seeds(rows: list[data.Row]) -> list[list[Any]]:
    whole = [Example(data.to_document(row).joined, row["label"]) for row in rows]
    titles = [Example(row.get("title") or row["text"], row["label"]) for row in rows]
    seeds_only = train([], seeds=SEEDS)
    unlabeled = [Example(example.text, ()) for example in whole[::2]]
    self_trained = train([], seeds=SEEDS, unlabelled=unlabeled)
    return [
        ["Three seed words a class, on qq2018", 100 * score_model(seeds_only, whole)["accuracy"]],
        ["The same, on its headlines alone", 100 * score_model(seeds_only, titles)["accuracy"]],
        [
            "With half of it unlabelled, on the rest",
            100 * score_model(self_trained, whole[1::2])["accuracy"],
        ],
    ]


def measure_corrections(rows: list[data.Row]) -> list[list[Any]]:
    farming = [row["text"] for row in rows if row["label"] == "农业"]
    others = [row["text"] for row in rows if row["label"] != "农业"]
    news, recalls, changes = Classifier("news"), [], []
    before = news.classify_many(others)
    for draw in range(2 * DRAW_COUNT):
        random.Random(draw).shuffle(farming)
        for key, text in enumerate(farming[:20]):
            news.update(key, Document(text), ["农业"])
        recalls.append(mean(result.label == "农业" for result in news.classify_many(farming[20:])))
        after = news.classify_many(others)
        changes.append(mean(old.label != new.label for old, new in zip(before, after, strict=True)))
    return [
        ["Twenty corrections that add 农业 to `news`: recall on tnews", 100 * mean(recalls)],
        ["Other answers that they change", 100 * mean(changes)],
    ]


def measure_multi_label(data_directory: Path) -> list[Any]:
    training_set, dev = (
        [Example(data.to_document(row).joined, tuple(row["topics"])) for row in rows]
        for rows in (editor.read_editor_rows(data_directory, part) for part in ("train", "dev"))
    )
    return [
        "51 model-labelled topics, micro F1",
        100 * score_model(train(training_set), dev)["micro_f1"],
    ]


def measure_label_errors(rows: list[data.Row]) -> list[Any]:
    examples, rng = (
        [Example(data.to_document(row).joined, row["label"]) for row in rows],
        random.Random(0),
    )
    classes = sorted({row["label"] for row in rows})
    for row in rng.sample(range(len(rows)), 20):
        wrong = rng.choice([label for label in classes if label != rows[row]["label"]])
        examples[row] = Example(examples[row].text, wrong, "injected")
    trained = train(examples)
    top_rows = [*find_label_errors(trained.held_out, trained.examples)][:40]
    return [
        "Of 20 wrong labels put into sogou, in the report's first 40",
        sum(row.place == "injected" for row in top_rows),
    ]
