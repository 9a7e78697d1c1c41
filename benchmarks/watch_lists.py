"""Watch lists against substring search, and the effect of unlabeled texts on several tasks."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import f1_score

from benchmarks import teaching
from benchmarks.measuring import print_table
from newsbayes.io.word_lists import parse_seeds
from newsbayes.training.corpus import Example
from newsbayes.training.data.labels import get_labels
from newsbayes.training.data.seeds import Seeds
from newsbayes.training.evaluation.selection import select_texts_to_label
from newsbayes.training.recipes import data
from newsbayes.training.trainer import Options, TrainingResult, train

BACKGROUND = "其他"
ROUND_COUNT, LABELS_PER_ROUND = 4, 50
# The trainer's constants were chosen on thirty other event types of `train`.
WATCH_LISTS = {
    name: parse_seeds(lines.split(";"), name)
    for name, lines in {
        "A": "召回: 召回 缺陷 隐患; 约谈: 约谈 整改 责令; 罚款: 罚款 处罚 罚单;"
        "裁员: 裁员 裁减 裁撤; 跌停: 跌停 跌停板 大跌; 起诉: 起诉 诉讼 状告",
        "B": "下架: 下架 下线 停售; 融资: 融资 领投 募资; 道歉: 道歉 致歉 歉意;"
        "起火: 起火 火灾 着火; 禁赛: 禁赛 停赛 禁令; 收购: 收购 出售 并购",
        "C": "涨停: 涨停 涨停板 大涨; 入狱: 入狱 判刑 有期徒刑; 地震: 地震 震级 震源;"
        "降价: 降价 下调 优惠; 停职: 停职 免职 停岗; 罢工: 罢工 停工 工会",
    }.items()
}


class Task(NamedTuple):
    """Training data, with a pool that may or may not be used, and the texts to score on."""

    name: str
    seeds: Seeds
    examples: list[Example]
    pool: list[Example]
    dev: list[Example]


def run_benchmark(data_directory: Path) -> None:
    rows = [
        [name, *row]
        for name, seeds in WATCH_LISTS.items()
        for row in measure_watch_list(seeds, *read_events(data_directory, seeds))
    ]
    header = ["Set", "Model", "Macro F1", "Multi-label", "Recall without a seed word"]
    print_table("Six rare event types, %", header, rows)
    header = ["Task", "Without the pool", "With it", "Learned from it"]
    rows = [measure_pool_effect(task) for task in iter_tasks(data_directory)]
    print_table("Macro F1 with unlabelled texts, %", header, rows)


def read_events(data_directory: Path, seeds: Seeds) -> list[list[Example]]:
    """Return `train` and `dev`, with each class of `seeds` that ends one of a text's labels."""

    def to_example(row: data.Row) -> Example:
        labels = (name for name in seeds if any(label.endswith(name) for label in row["label"]))
        return Example(row["text"], tuple(labels) or (BACKGROUND,))

    paths = (data_directory / f"events/duee/{split}.jsonl.gz" for split in ("train", "dev"))
    return [[*map(to_example, data.read_rows(path))] for path in paths]


def keep_first_labels(examples: Sequence[Example]) -> list[Example]:
    """Return `examples` as single-label examples."""
    return [Example(example.text, get_labels(example)[0]) for example in examples]


def remove_labels(examples: Sequence[Example]) -> list[Example]:
    """Return `examples` as unlabeled texts."""
    return [Example(example.text, ()) for example in examples]


def predict_labels(trained: TrainingResult, examples: Sequence[Example]) -> list[tuple[str, ...]]:
    """Return the labels that the service would give to each example."""
    model, texts = trained.fitted.model, [example.text for example in examples]
    classes, probabilities = np.array(model.classes), trained.fitted.predict_probabilities(texts)
    if model.head.multi_label:
        return [tuple(classes[row > 0.5]) for row in probabilities]
    return [(label,) for label in classes[probabilities.argmax(axis=1)]]


def compute_macro_f1(examples: Sequence[Example], predicted: Sequence[tuple[str, ...]]) -> float:
    """Return the mean F1 of the classes other than the background, in percent."""
    expected = [*map(get_labels, examples)]
    classes = sorted({label for labels in expected for label in labels} - {BACKGROUND})
    truth, decisions = (
        [[label in labels for label in classes] for labels in label_sets]
        for label_sets in (expected, predicted)
    )
    return 100 * float(f1_score(truth, decisions, average="macro"))


def iter_stages(
    seeds: Seeds, pool: list[Example], multi_label: bool
) -> Iterator[tuple[str, TrainingResult]]:
    """Yield a model of the seeds, one with the pool, and one after the review rounds."""
    seeds = {**seeds, BACKGROUND: []}
    options = Options(multi_label=multi_label, score_watch_list=False)
    yield "Seeds alone", train([], options, seeds=seeds)
    trained = train([], options, seeds=seeds, unlabelled=remove_labels(pool))
    yield "With the pool unlabelled", trained
    labeled, remaining = list[Example](), list(pool)
    for _ in range(ROUND_COUNT):
        counts = [
            sum(label in get_labels(example) for example in labeled)
            for label in trained.fitted.model.classes
        ]
        probabilities = trained.fitted.predict_probabilities(example.text for example in remaining)
        selected = select_texts_to_label(probabilities, np.array(counts), LABELS_PER_ROUND)
        labeled += [remaining.pop(index) for index in sorted(selected, reverse=True)]
        trained = train(labeled, options, seeds=seeds, unlabelled=remove_labels(remaining))
    yield f"And {len(labeled)} labels", trained


def measure_watch_list(seeds: Seeds, pool: list[Example], dev: list[Example]) -> list[list[Any]]:
    """Return a row for substring search and for each stage of training."""
    matches = [
        tuple(label for label, words in seeds.items() if any(word in text for word in words))
        for text, *_ in dev
    ]
    single = keep_first_labels(dev)
    first_matches = [labels[:1] for labels in matches]
    results = [("Substring search", first_matches, matches)] + [
        (name, predict_labels(single_model, dev), predict_labels(multi_model, dev))
        for (name, single_model), (_, multi_model) in zip(
            iter_stages(seeds, keep_first_labels(pool), multi_label=False),
            iter_stages(seeds, pool, multi_label=True),
            strict=True,
        )
    ]
    unmatched = [i for i, row in enumerate(single) if row.label != BACKGROUND and not matches[i]]
    return [
        [
            name,
            compute_macro_f1(single, labels),
            compute_macro_f1(dev, label_sets),
            f"{sum(labels[i] == (single[i].label,) for i in unmatched)} of {len(unmatched)}",
        ]
        for name, labels, label_sets in results
    ]


def sample_by_class(examples: Sequence[Example], size: int) -> list[Example]:
    """Return up to `size` random examples of each class."""
    by_class = defaultdict(list)
    for example in random.Random(0).sample(examples, len(examples)):
        by_class[example.label].append(example)
    return [example for group in by_class.values() for example in group[:size]]


def iter_tasks(data_directory: Path) -> Iterator[Task]:
    """Yield balanced and rare tasks, taught by examples, by seeds or by both."""
    for name in teaching.SETS:
        rows = data.read_rows(data_directory / "news" / name / "dev.jsonl.gz")
        examples = [Example(row.get("title") or row["text"], row["label"]) for row in rows]
        pool, dev = examples[::2], examples[1::2]
        yield Task(f"{name}, ten a class", {}, sample_by_class(pool, 10), pool, dev)
        if name == "qq2018":
            yield Task(f"{name}, seeds", teaching.SEEDS, [], pool, dev)
            articles = [Example(data.to_document(row).joined, row["label"]) for row in rows]
            yield Task(f"{name} articles, seeds", teaching.SEEDS, [], articles[::2], articles[1::2])
    for name, seeds in WATCH_LISTS.items():
        pool, dev = map(keep_first_labels, read_events(data_directory, seeds))
        few, many = sample_by_class(pool, 10), random.Random(0).sample(pool, 1500)
        yield Task(f"{name}, ten a class", {}, few, pool, dev)
        yield Task(f"{name}, 1,500 random labels", {}, many, pool, dev)
        worded_seeds = {**seeds, BACKGROUND: ["比赛", "发布", "结婚", "死亡", "电影"]}
        yield Task(f"{name}, five seeds for {BACKGROUND}", worded_seeds, [], pool, dev)
        watch_list = {**seeds, BACKGROUND: []}
        yield Task(f"{name}, watch list and ten a class", watch_list, few, pool, dev)
        yield Task(f"{name}, watch list and 1,500 labels", watch_list, many, pool, dev)


def measure_pool_effect(task: Task) -> list[Any]:
    """Return the task's scores without and with its pool, and whether the pool was used."""
    labeled_texts = {example.text for example in task.examples}
    pool = remove_labels([example for example in task.pool if example.text not in labeled_texts])
    options = Options(score_watch_list=False)
    models = [
        train(task.examples, options, seeds=task.seeds, unlabelled=texts) for texts in ([], pool)
    ]
    scores = [compute_macro_f1(task.dev, predict_labels(model, task.dev)) for model in models]
    return [task.name, *scores, "yes" if models[1].unlabeled_rows else "no"]
